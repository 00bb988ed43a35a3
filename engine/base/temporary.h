/* Files that must not outlive the process, however it ends short of SIGKILL. */
#ifndef GPUAN_BASE_TEMPORARY_H
#define GPUAN_BASE_TEMPORARY_H

#include "engine/base/error.h"

/* Makes a private file from a mkstemp template, which must stay in place until it is forgotten. */
int temporary_create(char *path_template);
/* Stops tracking the file, and deletes it if `remove`. */
void temporary_forget(const char *path, bool remove);
/* For a forked child: leaves the files tracked so far to its parent. */
void temporary_disown_all(void);
/* Deletes every tracked file. Safe in a signal handler. */
void temporary_remove_all(void);

#endif
