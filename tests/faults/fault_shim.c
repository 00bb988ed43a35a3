/* For LD_PRELOAD: numbers a program's calls of one sort, its forked workers' included, and spoils some.
 *
 *   FAULT_KIND   memory, read, write or thread: fail such calls; kill or stop: signal before a call on a file
 *   FAULT_FIRST  the number of the first call to spoil, from 1
 *   FAULT_LAST   the number of the last
 *   FAULT_PATHS  a file that receives, for each call, 8 bytes that tell how the program came to make it
 *   FAULT_NEAR   if set, those bytes tell only the direct caller, which is much quicker
 *   FAULT_NAMED  if set, O_TMPFILE is refused, as on NFS
 *   FAULT_LOCKS  an errno with which every lock fails, as on some NFS and Lustre mounts
 *   FAULT_UNDER  if set, only the locks of files under this folder fail
 */
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum sort { ALLOCATES = 1, READS = 2, NEEDS_ROOM = 4, TIDIES = 8, STARTS_THREAD = 16 };
enum { MAX_FRAMES = 64, INNER_FRAMES = 5, PROGRAM_FRAMES = 6, PAGE_BYTES = 4096 };

static const struct kind {
    const char *name;
    unsigned sorts;
    int error, signal;
} kinds[] =
    {
        {"memory", ALLOCATES, ENOMEM, 0}, {"read", READS, EIO, 0},
        {"write", NEEDS_ROOM, ENOSPC, 0}, {"kill", NEEDS_ROOM | TIDIES, 0, SIGKILL},
        {"stop", READS, 0, SIGSTOP},      {"thread", STARTS_THREAD, EAGAIN, 0},
},
  *kind;

static atomic_ullong *calls;
static unsigned long long first, last;
static int paths = -1;
static bool is_near;
static uintptr_t program_start, program_end;

static int find_program(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size, (void)context;
    program_start = info->dlpi_addr;
    for (size_t i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_LOAD)
            program_end = program_start + info->dlpi_phdr[i].p_vaddr + info->dlpi_phdr[i].p_memsz;
    return 1; /* the program comes first */
}

static unsigned long long number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : 0;
}

__attribute__((constructor)) static void arm(void)
{
    const char *name = getenv("FAULT_KIND"), *log = getenv("FAULT_PATHS");
    calls = mmap(NULL, sizeof *calls, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    first = number_in("FAULT_FIRST");
    last = number_in("FAULT_LAST");
    if (log) {
        is_near = getenv("FAULT_NEAR") != NULL;
        paths = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
        dl_iterate_phdr(find_program, NULL);
        backtrace((void *[1]){NULL}, 1); /* the first call allocates */
    }
    for (size_t i = 0; name && i < sizeof kinds / sizeof *kinds; i++)
        if (strcmp(kinds[i].name, name) == 0)
            kind = &kinds[i];
}

/* Two calls came the same way if their innermost callers agree, and so do those within the program.
 * Only the part of an address that is the same in every run counts. */
static void log_path(void *caller)
{
    void *frames[MAX_FRAMES] = {caller};
    int count = is_near ? 1 : backtrace(frames, MAX_FRAMES);
    uint64_t hash = 0;
    for (int i = 0, own = 0; i < count && own < PROGRAM_FRAMES; i++) {
        uintptr_t at = (uintptr_t)frames[i];
        bool is_own = at >= program_start && at < program_end;
        own += is_own;
        if (is_own || i < INNER_FRAMES)
            hash = (hash ^ (is_own ? at - program_start : at % PAGE_BYTES)) * UINT64_C(0x100000001b3);
    }
    syscall(SYS_write, paths, &hash, sizeof hash);
}

#define FAILS(sort) fails(sort, __builtin_return_address(0))

static bool fails(enum sort sort, void *caller)
{
    if (!kind || !(kind->sorts & sort))
        return false;
    unsigned long long number = ++*calls;
    if (paths >= 0)
        log_path(caller);
    if (number < first || number > last)
        return false;
    if (kind->signal) {
        raise(kind->signal);
        return false;
    }
    errno = kind->error;
    return true;
}

static bool refuses_locks(int fd)
{
    int error = (int)number_in("FAULT_LOCKS");
    if (!error)
        return false;
    const char *folder = getenv("FAULT_UNDER");
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (folder && (readlink(link, path, sizeof path - 1) < 0 || strncmp(path, folder, strlen(folder)) != 0))
        return false;
    errno = error;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses): glibc's names
 * are reserved, and the macro takes lists of parameters. */
#define SPOIL(type, name, parameters, arguments, condition, failure) \
    type name parameters                                             \
    {                                                                \
        static type(*next) parameters;                               \
        if (!next)                                                   \
            *(void **)&next = dlsym(RTLD_NEXT, #name);               \
        return (condition) ? failure : next arguments;               \
    }

/* clang-format off */
SPOIL(void *, malloc, (size_t size), (size), FAILS(ALLOCATES), NULL)
SPOIL(void *, calloc, (size_t count, size_t size), (count, size), FAILS(ALLOCATES), NULL)
SPOIL(void *, realloc, (void *block, size_t size), (block, size), size && FAILS(ALLOCATES), NULL)

SPOIL(ssize_t, read, (int fd, void *to, size_t size), (fd, to, size), FAILS(READS), -1)
SPOIL(ssize_t, pread64, (int fd, void *to, size_t size, off64_t at), (fd, to, size, at), FAILS(READS), -1)
SPOIL(FILE *, fopen64, (const char *path, const char *mode), (path, mode), FAILS(READS), NULL)

SPOIL(ssize_t, write, (int fd, const void *from, size_t size), (fd, from, size),
      fd > STDERR_FILENO && FAILS(NEEDS_ROOM), -1)
SPOIL(ssize_t, pwrite64, (int fd, const void *from, size_t size, off64_t at), (fd, from, size, at),
      FAILS(NEEDS_ROOM), -1)
SPOIL(int, ftruncate64, (int fd, off64_t size), (fd, size), FAILS(NEEDS_ROOM), -1)
SPOIL(int, posix_fallocate64, (int fd, off64_t at, off64_t size), (fd, at, size), FAILS(NEEDS_ROOM), ENOSPC)
SPOIL(int, fdatasync, (int fd), (fd), FAILS(NEEDS_ROOM), -1)
SPOIL(int, mkdir, (const char *path, mode_t mode), (path, mode), FAILS(NEEDS_ROOM), -1)
SPOIL(int, mkostemp64, (char *path, int flags), (path, flags), FAILS(NEEDS_ROOM), -1)
SPOIL(int, rename, (const char *from, const char *to), (from, to), FAILS(NEEDS_ROOM), -1)
SPOIL(int, renameat2, (int here, const char *from, int there, const char *to, unsigned flags),
      (here, from, there, to, flags), FAILS(NEEDS_ROOM), -1)
SPOIL(int, linkat, (int here, const char *from, int there, const char *to, int flags),
      (here, from, there, to, flags), FAILS(NEEDS_ROOM), -1)
SPOIL(int, unlink, (const char *path), (path), FAILS(TIDIES), -1)
SPOIL(int, flock, (int fd, int operation), (fd, operation), refuses_locks(fd), -1)

SPOIL(int, pthread_create, (pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *), void *context),
      (thread, how, run, context), FAILS(STARTS_THREAD), EAGAIN)
/* clang-format on */

int open64(const char *path, int flags, ...)
{
    bool is_unnamed = (flags & O_TMPFILE) == O_TMPFILE, creates = is_unnamed || flags & O_CREAT;
    va_list rest;
    va_start(rest, flags);
    mode_t mode = creates ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (is_unnamed && getenv("FAULT_NAMED")) {
        errno = EOPNOTSUPP;
        return -1;
    }
    return FAILS(creates ? NEEDS_ROOM : READS) ? -1 : (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

#if !__GLIBC_PREREQ(2, 28)
int fcntl64(int fd, int command, ...);
#endif

int fcntl64(int fd, int command, ...)
{
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    bool is_lock = command == F_GETLK || command == F_SETLK || command == F_SETLKW;
    return is_lock && refuses_locks(fd) ? -1 : (int)syscall(SYS_fcntl, fd, command, argument);
}

/* So that two runs write the same bytes. */
ssize_t getrandom(void *bytes, size_t size, unsigned flags)
{
    (void)flags;
    memset(bytes, 1, size);
    return (ssize_t)size;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses) */
