#include "engine/base/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_TRACKED = 8 };

static const char *volatile tracked[MAX_TRACKED];

int temporary_create(char *path_template)
{
    for (size_t i = 0; i < MAX_TRACKED; i++) {
        if (tracked[i])
            continue;
        int fd = mkostemp(path_template, O_CLOEXEC);
        tracked[i] = fd < 0 ? NULL : path_template;
        return fd;
    }
    errno = EMFILE;
    return -1;
}

void temporary_forget(const char *path, bool remove)
{
    for (size_t i = 0; path && i < MAX_TRACKED; i++) {
        if (tracked[i] != path)
            continue;
        if (remove)
            unlink(path);
        tracked[i] = NULL;
    }
}

void temporary_disown_all(void)
{
    for (size_t i = 0; i < MAX_TRACKED; i++)
        tracked[i] = NULL;
}

void temporary_remove_all(void)
{
    for (size_t i = 0; i < MAX_TRACKED; i++)
        if (tracked[i])
            unlink(tracked[i]);
}
