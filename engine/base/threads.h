/* Doing numbered tasks on several threads. The calling thread is one of them, and the others last only as
 * long as the call, so it is always safe to fork. Tasks that start tasks do those alone. If a thread cannot
 * be started, the rest do its share. A task must return, so it cannot raise a Lua error. */
#ifndef GPUAN_BASE_THREADS_H
#define GPUAN_BASE_THREADS_H

#include <stdbool.h>
#include <stddef.h>

/* How many threads or processes may work at once, or 0 for one a processor, up to 16. */
extern size_t threads_limit;
/* What that comes to for the calling thread: at least 1. */
size_t threads_allowed(void);

/* How many threads `tasks` get: at least 1. */
size_t threads_for(size_t tasks);

/* `worker` is below threads_for(tasks), and no two tasks have the same one at once. Each worker's tasks come
 * in ascending order. */
typedef void thread_task(void *context, size_t task, size_t worker);
void threads_run(size_t tasks, thread_task *run, void *context);

/* How many results threads_in_order holds at once: at least 1. */
size_t threads_slots(size_t tasks);

/* Calls `make` for each task, on any thread, and then `take` on the calling thread, in the tasks' order.
 * From one to the other the task has `slot`, which is below threads_slots(tasks), to itself. If `take`
 * returns false, so does this, and later tasks may have been made but are not taken. The other threads soon
 * wait for a slow `take`, so tasks that it starts get threads of their own. */
bool threads_in_order(size_t tasks, void (*make)(void *context, size_t task, size_t slot),
                      bool (*take)(void *context, size_t task, size_t slot), void *context);

#endif
