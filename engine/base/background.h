/* Threads that watch the process, for as long as it lasts. */
#ifndef GPUAN_BASE_BACKGROUND_H
#define GPUAN_BASE_BACKGROUND_H

#include <stdbool.h>

/* Returns whether it started. The thread has a small stack and takes no signals. A fork does not copy it. */
bool background_start(void *(*run)(void *unused));

#endif
