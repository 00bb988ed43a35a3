/* Questions about the names of files. */
#ifndef GPUAN_IO_PATHS_H
#define GPUAN_IO_PATHS_H

#include "engine/base/memory.h"

/* What comes before `suffix` at the end of `path`; NULL if it does not end so. */
const char *path_without_suffix(const char *path, const char *suffix, struct pool *pool);
bool path_is_folder(const char *path);

#endif
