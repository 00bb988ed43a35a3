#include "engine/io/temporary.h"

#include "engine/base/memory.h"
#include "engine/base/temporary_names.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_NAMED = 256, NAMING_TRIES = 100 };

static const char *volatile named[MAX_NAMED];

/* For NULL, a free place. */
static const char *volatile *place_of(const char *path)
{
    for (size_t i = 0; i < MAX_NAMED; i++)
        if (named[i] == path)
            return &named[i];
    errno = EMFILE;
    return NULL;
}

static void forget_name(struct temporary *file)
{
    const char *volatile *place = place_of(file->path);
    if (place)
        *place = NULL;
    file->is_named = false;
}

/* Such a file is reached through /proc, which a container may lack. */
static bool open_unnamed(struct temporary *file)
{
    file->fd = open(file->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (file->fd < 0)
        return false;
    file->path = memory_format("/proc/self/fd/%d", file->fd);
    if (access(file->path, R_OK | W_OK) == 0)
        return true;
    close(file->fd);
    free(file->path);
    return false;
}

static bool open_named(struct temporary *file)
{
    file->path = memory_format("%s" TEMPORARY_PREFIX "XXXXXX", file->folder);
    const char *volatile *place = place_of(NULL);
    file->fd = place ? mkostemp(file->path, O_CLOEXEC) : -1;
    if (file->fd < 0)
        return false;
    *place = file->path;
    file->is_named = true;
    return true;
}

struct temporary *temporary_create(const char *folder)
{
    struct temporary *file = memory_zeroed(1, sizeof *file);
    file->folder = folder ? memory_string(folder) : memory_format("%s/", temporary_folder());
    if (open_unnamed(file) || open_named(file))
        return file;
    temporary_close(file);
    return NULL;
}

static bool link_at(const struct temporary *file, const char *path)
{
    return linkat(AT_FDCWD, file->path, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

bool temporary_name(struct temporary *file)
{
    static unsigned serial;
    const char *volatile *place = place_of(NULL);
    for (int tries = 0; place && !file->is_named && tries < NAMING_TRIES; tries++) {
        char *name = memory_format("%s" TEMPORARY_PREFIX "%d-%u", file->folder, getpid(), serial++);
        if (link_at(file, name)) {
            free(file->path);
            *place = file->path = name;
            file->is_named = true;
            break;
        }
        int cause = errno;
        free(name);
        errno = cause;
        if (cause != EEXIST)
            break;
    }
    return file->is_named;
}

static bool rename_to(const struct temporary *file, const char *path, bool overwrite)
{
    if (!overwrite && renameat2(AT_FDCWD, file->path, AT_FDCWD, path, RENAME_NOREPLACE) == 0)
        return true;
    /* Network file systems lack RENAME_NOREPLACE. */
    return (overwrite || errno != EEXIST) && rename(file->path, path) == 0;
}

/* A link cannot replace a file, so for that the draft needs a name for a moment. */
bool temporary_publish(struct temporary *file, const char *path, bool overwrite)
{
    if (!file->is_named && link_at(file, path))
        return true;
    if (!temporary_name(file) || !rename_to(file, path, overwrite))
        return false;
    forget_name(file);
    return true;
}

void temporary_close(struct temporary *file)
{
    if (!file)
        return;
    int cause = errno;
    if (file->is_named) {
        unlink(file->path);
        forget_name(file);
    }
    if (file->fd >= 0)
        close(file->fd);
    free(file->folder);
    free(file->path);
    free(file);
    errno = cause;
}

void temporary_disown_all(void)
{
    for (size_t i = 0; i < MAX_NAMED; i++)
        named[i] = NULL;
}

void temporary_remove_all(void)
{
    for (size_t i = 0; i < MAX_NAMED; i++)
        if (named[i])
            unlink(named[i]);
}
