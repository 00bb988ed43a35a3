#include "engine/base/threads.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

enum {
    MOST_BY_DEFAULT = 16, /* a login node has many processors, and many users */
    MOST_THREADS = 256,
    STACK_BYTES = 2 << 20, /* the usual 8 MB would all count against `ulimit -d` */
    SLOTS_A_THREAD = 2,
};

size_t threads_limit;
static _Thread_local bool is_working;

size_t threads_allowed(void)
{
    if (is_working)
        return 1;
    if (threads_limit)
        return threads_limit;
    cpu_set_t usable;
    size_t processors = sched_getaffinity(0, sizeof usable, &usable) == 0 ? (size_t)CPU_COUNT(&usable) : 1;
    return processors < MOST_BY_DEFAULT ? processors : MOST_BY_DEFAULT;
}

size_t threads_for(size_t tasks)
{
    size_t count = tasks > 1 ? threads_allowed() : 1;
    count = count < MOST_THREADS ? count : MOST_THREADS;
    return tasks && tasks < count ? tasks : count;
}

struct worker {
    pthread_t thread;
    void (*work)(void *shared, size_t number);
    void *shared;
    size_t number;
    const cpu_set_t *usable; /* or NULL, if it did not start on fewer processors */
};

/* Linux often queues a new thread behind its creator, and moves it only after longer than most tasks take.
 * So it starts on another processor. Returns whether there is one. */
static bool start_elsewhere(pthread_attr_t *attributes, cpu_set_t *usable)
{
    int here = sched_getcpu();
    if (here < 0 || sched_getaffinity(0, sizeof *usable, usable) != 0)
        return false;
    cpu_set_t others = *usable;
    CPU_CLR((size_t)here, &others);
    return CPU_COUNT(&others) && pthread_attr_setaffinity_np(attributes, sizeof others, &others) == 0;
}

static void *start_worker(void *argument)
{
    const struct worker *worker = argument;
    if (worker->usable)
        sched_setaffinity(0, sizeof *worker->usable, worker->usable);
    is_working = true;
    worker->work(worker->shared, worker->number);
    return NULL;
}

/* Runs `work` on up to `count` threads. Number 0 is the caller's, and only it handles signals from
 * outside. */
static void work_together(size_t count, void (*work)(void *shared, size_t number), void *shared)
{
    struct worker workers[MOST_THREADS];
    sigset_t outside, before;
    sigemptyset(&outside);
    sigaddset(&outside, SIGINT);
    sigaddset(&outside, SIGTERM);
    sigaddset(&outside, SIGHUP);
    sigaddset(&outside, SIGVTALRM); /* the time limit's */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    cpu_set_t processors;
    const cpu_set_t *usable = start_elsewhere(&attributes, &processors) ? &processors : NULL;
    pthread_sigmask(SIG_BLOCK, &outside, &before);
    size_t started = 1;
    for (; started < count; started++) {
        workers[started] =
            (struct worker){.work = work, .shared = shared, .number = started, .usable = usable};
        if (pthread_create(&workers[started].thread, &attributes, start_worker, &workers[started]) != 0)
            break;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    is_working = true;
    work(shared, 0);
    is_working = false;
    while (--started)
        pthread_join(workers[started].thread, NULL);
}

struct task_list {
    thread_task *run;
    void *context;
    size_t count;
    atomic_size_t next;
};

static void run_listed(void *shared, size_t worker)
{
    struct task_list *list = shared;
    for (size_t task; (task = list->next++) < list->count;)
        list->run(list->context, task, worker);
}

void threads_run(size_t tasks, thread_task *run, void *context)
{
    struct task_list list = {run, context, tasks, 0};
    size_t count = threads_for(tasks);
    if (count > 1)
        work_together(count, run_listed, &list);
    else
        run_listed(&list, 0);
}

size_t threads_slots(size_t tasks)
{
    size_t count = threads_for(tasks);
    return count > 1 ? count * SLOTS_A_THREAD : 1;
}

struct pipeline {
    void (*make)(void *context, size_t task, size_t slot);
    bool (*take)(void *context, size_t task, size_t slot);
    void *context;
    size_t tasks, slots;
    pthread_mutex_t lock; /* of all below */
    pthread_cond_t changed;
    size_t begun, taken;
    bool is_refused;
    bool is_made[MOST_THREADS * SLOTS_A_THREAD];
};

/* These two are entered and left with the lock held. */
static void make_next(struct pipeline *line)
{
    size_t task = line->begun++;
    pthread_mutex_unlock(&line->lock);
    line->make(line->context, task, task % line->slots);
    pthread_mutex_lock(&line->lock);
    line->is_made[task % line->slots] = true;
    pthread_cond_broadcast(&line->changed);
}

static void take_next(struct pipeline *line)
{
    size_t task = line->taken;
    pthread_mutex_unlock(&line->lock);
    bool was_working = is_working;
    is_working &= line->slots == 1;
    bool is_taken = line->take(line->context, task, task % line->slots);
    is_working = was_working;
    pthread_mutex_lock(&line->lock);
    line->is_made[task % line->slots] = false;
    line->taken++;
    line->is_refused = !is_taken;
    pthread_cond_broadcast(&line->changed);
}

static void run_pipeline(void *shared, size_t worker)
{
    struct pipeline *line = shared;
    pthread_mutex_lock(&line->lock);
    while (!line->is_refused && (worker ? line->begun : line->taken) < line->tasks) {
        if (!worker && line->is_made[line->taken % line->slots])
            take_next(line);
        else if (line->begun < line->tasks && line->begun < line->taken + line->slots)
            make_next(line);
        else
            pthread_cond_wait(&line->changed, &line->lock);
    }
    pthread_mutex_unlock(&line->lock);
}

bool threads_in_order(size_t tasks, void (*make)(void *context, size_t task, size_t slot),
                      bool (*take)(void *context, size_t task, size_t slot), void *context)
{
    struct pipeline line = {.make = make,
                            .take = take,
                            .context = context,
                            .tasks = tasks,
                            .slots = threads_slots(tasks),
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER};
    if (line.slots > 1)
        work_together(line.slots / SLOTS_A_THREAD, run_pipeline, &line);
    else
        run_pipeline(&line, 0);
    pthread_mutex_destroy(&line.lock);
    pthread_cond_destroy(&line.changed);
    return !line.is_refused;
}
