#include "engine/io/whole_file.h"

#include "engine/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot_write(const char *name, struct error *err)
{
    int cause = errno;
    const char *remedy = cause == ENOSPC || cause == EDQUOT || cause == EFBIG
                             ? "free some space or write elsewhere"
                         : cause == ENOENT ? "create its folder first"
                                           : "write elsewhere";
    error_fill(err, ERROR_FAILED, "%s: cannot write: %s; %s", name, strerror(cause), remedy);
    errno = cause;
    return false;
}

static int open_draft(struct whole_file *file, mode_t mode)
{
    const char *slash = strrchr(file->path, '/');
    char *folder = memory_format("%s%.*s", *file->path == '/' ? "" : "./",
                                 slash ? (int)(slash + 1 - file->path) : 0, file->path);
    file->draft = temporary_create(folder);
    free(folder);
    if (!file->draft)
        return -1;
    fchmod(file->draft->fd, mode);
    return file->draft->fd;
}

bool whole_file_open(struct whole_file *file, const char *path, bool overwrite, const char *overwrite_flag,
                     struct error *err)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISREG(status.st_mode) && !overwrite)
        return error_set(err, "%s: already exists; pass %s to replace it", path, overwrite_flag);
    char *target = exists && S_ISREG(status.st_mode) ? realpath(path, NULL) : NULL; /* write through a link */
    if (exists && S_ISREG(status.st_mode) && !target)
        return cannot_write(path, err);
    *file = (struct whole_file){.path = target ? target : memory_string(path), .overwrite = overwrite};
    mode_t mask = umask(0);
    umask(mask);
    if (exists && !S_ISREG(status.st_mode))
        file->fd = open(path, O_WRONLY | O_CLOEXEC);
    else
        file->fd = open_draft(file, exists ? status.st_mode & 0777 : 0666 & ~mask);
    if (file->fd >= 0)
        return true;
    cannot_write(path, err);
    free(file->path);
    return false;
}

bool whole_file_close(struct whole_file *file, bool ok, struct error *err)
{
    if (!file->draft) {
        if (close(file->fd) != 0 && ok)
            ok = cannot_write(file->path, err);
    } else if (ok && ((fdatasync(file->fd) != 0 && errno != EINVAL) ||
                      !temporary_publish(file->draft, file->path, file->overwrite))) {
        ok = cannot_write(file->path, err);
    }
    temporary_close(file->draft);
    free(file->path);
    return ok;
}

static write_watcher *watcher;

void write_all_watch(write_watcher *watch)
{
    watcher = watch;
}

static bool write_bytes(int fd, const void *bytes, size_t size, const char *name, struct error *err)
{
    for (const char *at = bytes; size;) {
        ssize_t written = write(fd, at, size);
        if (written < 0 && errno != EINTR)
            return cannot_write(name, err);
        if (written > 0) {
            at += written;
            size -= (size_t)written;
        }
    }
    return true;
}

bool write_all(int fd, const void *bytes, size_t size, const char *name, struct error *err)
{
    if (!watcher || !size)
        return write_bytes(fd, bytes, size, name, err);
    char last_byte = ((const char *)bytes)[size - 1];
    watcher(fd, false, last_byte);
    bool ok = write_bytes(fd, bytes, size, name, err);
    int cause = errno;
    watcher(fd, true, last_byte);
    errno = cause;
    return ok;
}
