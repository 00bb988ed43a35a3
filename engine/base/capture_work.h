/* Importing a capture and loading its columns. The report that first reads them sets this work off, but it
 * serves them all, so no report's limits count it. */
#ifndef GPUAN_BASE_CAPTURE_WORK_H
#define GPUAN_BASE_CAPTURE_WORK_H

#include <stdbool.h>

/* For the main thread. They nest. */
void capture_work_begin(void);
void capture_work_end(void);

/* Safe on any thread, and in a signal handler. */
bool capture_work_is_running(void);
/* `watch` hears when the outermost work begins and ends. */
void capture_work_watch(void (*watch)(bool begins));

#endif
