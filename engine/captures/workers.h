/* Doing numbered tasks in several processes. Tasks pass nothing back but whether they worked. */
#ifndef GPUAN_CAPTURES_WORKERS_H
#define GPUAN_CAPTURES_WORKERS_H

#include "engine/base/listener.h"

#include <stddef.h>

struct work {
    bool (*task)(const void *context, size_t number);
    const void *context;
    size_t count;
    bool is_silent;                  /* the workers' standard error is dropped */
    const struct listener *listener; /* hears the progress of all, in the parent; or NULL */
};

enum task_outcome { TASK_UNDONE, TASK_DONE, TASK_FAILED };

/* Starts a worker for each thread that the tasks would get, and fills in an outcome for each task. One is
 * undone if no worker could be started, or if its worker was killed. */
void workers_run(const struct work *work, enum task_outcome *outcomes);

#endif
