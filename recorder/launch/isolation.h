/* Child processes for calls into NVIDIA's libraries, which can crash, hang or print. */
#ifndef GPUAN_RECORDER_LAUNCH_ISOLATION_H
#define GPUAN_RECORDER_LAUNCH_ISOLATION_H

#include "engine/base/memory.h"

#include <sys/types.h>

/* For a new child of `parent`: it will die with that parent, print nothing and leave no core file. */
void isolation_enter(pid_t parent);
/* A fork whose child has done that. It works in a hidden fork too. */
pid_t isolation_fork(void);

/* Runs `work` in a child, on a copy of `state` that comes back however far the child got. Returns NULL if
 * the child exited with 0, or else what became of it, such as "crashed (Aborted)". */
const char *isolation_run(void (*work)(void *state), void *state, size_t size, double timeout_seconds,
                          struct pool *pool);

#endif
