#include "engine/io/paths.h"

#include <string.h>
#include <sys/stat.h>

const char *path_without_suffix(const char *path, const char *suffix, struct pool *pool)
{
    size_t size = strlen(path), suffix_size = strlen(suffix);
    return size > suffix_size && strcmp(path + size - suffix_size, suffix) == 0
               ? pool_format(pool, "%.*s", (int)(size - suffix_size), path)
               : NULL;
}

bool path_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}
