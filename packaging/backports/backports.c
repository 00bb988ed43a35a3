/* The functions of backports.h, and those of later glibcs that Debian's static libraries call. */
#include "backports.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Linux has the call from 3.17. */
long getrandom(void *bytes, size_t size, unsigned flags)
{
    long got = syscall(SYS_getrandom, bytes, size, flags);
    int fd = got < 0 && errno == ENOSYS ? open("/dev/urandom", O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0) {
        got = read(fd, bytes, size);
        close(fd);
    }
    return got;
}

/* Linux has the call from 3.17. The file that stands in cannot be sealed. */
int memfd_create(const char *name, unsigned flags)
{
    int fd = (int)syscall(SYS_memfd_create, name, flags);
    if (fd >= 0 || errno != ENOSYS)
        return fd;
    char path[] = "/dev/shm/gpuan-XXXXXX";
    fd = mkostemp(path, flags & MFD_CLOEXEC ? O_CLOEXEC : 0);
    if (fd >= 0)
        unlink(path);
    return fd;
}

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
    return (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
}

int statx(int folder, const char *path, int flags, unsigned mask, struct statx *status)
{
    return (int)syscall(SYS_statx, folder, path, flags, mask, status);
}

int fcntl64(int fd, int cmd, ...)
{
    va_list arguments;
    va_start(arguments, cmd);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    return fcntl(fd, cmd, argument);
}

void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
    size_t bytes;
    if (!__builtin_mul_overflow(nmemb, size, &bytes))
        return realloc(ptr, bytes);
    errno = ENOMEM;
    return NULL;
}
