#include "engine/base/large_blocks.h"

#include "engine/base/background.h"
#include "engine/base/memory_bound.h"
#include "engine/base/temporary_names.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <pthread.h>
#include <search.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { WATCH_MICROSECONDS = 4000, LEAST_DROPPED_BYTES = 16 << 20 };

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static void *list; /* a search tree */
static bool is_watched;

static void lock(void)
{
    pthread_mutex_lock(&list_lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&list_lock);
}

static int compare_starts(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t)((const struct large_block *)a)->start,
              right = (uintptr_t)((const struct large_block *)b)->start;
    return (left > right) - (left < right);
}

/* The block, once for each that is spilled; else NULL. */
static const struct large_block *spilled_at(const void *node, VISIT visit)
{
    const struct large_block *block = *(struct large_block *const *)node;
    return (visit == leaf || visit == postorder) && block->is_spilled ? block : NULL;
}

static void drop_pages(const void *node, VISIT visit, int depth)
{
    (void)depth;
    const struct large_block *block = spilled_at(node, visit);
    if (block)
        madvise(block->start, block->bytes, MADV_DONTNEED);
}

static void forbid_writing(const void *node, VISIT visit, int depth)
{
    (void)depth;
    const struct large_block *block = spilled_at(node, visit);
    if (block)
        mprotect(block->start, block->bytes, PROT_READ);
}

/* A mapped page counts as resident from its first use, and some batch systems kill by that count. Dropping it
 * loses nothing: it stays in the file, and in the system's cache while there is room. */
static void *watch_resident_size(void *unused)
{
    int fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (char text[128] = ""; pread(fd, text, sizeof text - 1, 0) > 0; usleep(WATCH_MICROSECONDS)) {
        char *rest = text + strcspn(text, " ");
        size_t resident = strtoul(rest, &rest, 10) * page, mapped = strtoul(rest, NULL, 10) * page;
        if (resident < memory_bound / 4 * 3 || mapped < LEAST_DROPPED_BYTES)
            continue;
        lock();
        twalk(list, drop_pages);
        unlock();
    }
    return unused;
}

/* A child has no copy of spilled blocks. It must die rather than change its parent's. */
static void enter_child(void)
{
    twalk(list, forbid_writing);
    is_watched = false;
    unlock();
}

static void prepare_for_forks(void)
{
    pthread_atfork(lock, unlock, enter_child);
}

bool large_blocks_add(struct large_block block)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_for_forks);
    struct large_block *entry = malloc(sizeof *entry);
    if (!entry)
        return false;
    *entry = block;
    lock();
    bool is_added = tsearch(entry, &list, compare_starts) != NULL;
    if (block.is_spilled && !is_watched)
        is_watched = background_start(watch_resident_size);
    unlock();
    if (!is_added)
        free(entry);
    return is_added;
}

struct large_block large_blocks_take(const void *start)
{
    struct large_block block = {.start = (void *)start};
    lock();
    struct large_block **node = tfind(&block, &list, compare_starts), *entry = node ? *node : NULL;
    if (entry) {
        block = *entry;
        tdelete(entry, &list, compare_starts);
    }
    unlock();
    free(entry);
    return block;
}

static bool is_in_memory(const char *folder)
{
    struct statfs status;
    return statfs(folder, &status) == 0 && (status.f_type == TMPFS_MAGIC || status.f_type == RAMFS_MAGIC);
}

static int open_unnamed(const char *folder)
{
    int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0 || (errno != EOPNOTSUPP && errno != EISDIR))
        return fd;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" TEMPORARY_PREFIX "XXXXXX", folder);
    fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

/* Returns 0, or the cause. */
static int map_in(const char *folder, size_t bytes, void **start)
{
    int fd = open_unnamed(folder), cause;
    if (fd < 0)
        return errno;
    while ((cause = posix_fallocate(fd, 0, (off_t)bytes)) == EINTR)
        continue;
    if (!cause && (*start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)) == MAP_FAILED)
        cause = errno;
    close(fd);
    return cause;
}

void *large_blocks_map(size_t bytes, struct error *err)
{
    const char *folder = is_in_memory(temporary_folder()) ? "/var/tmp" : temporary_folder();
    void *start = NULL;
    int cause = is_in_memory(folder) ? ENOTBLK : map_in(folder, bytes, &start);
    if (!cause) {
        madvise(start, bytes, MADV_SEQUENTIAL);
        return start;
    }
    if (cause == ENOMEM)
        error_fill(err, ERROR_FAILED,
                   "out of memory or address space; raise ulimit -v, or use a shorter capture");
    else
        error_fill(
            err, ERROR_FAILED,
            "%s: cannot spill what does not fit in %.0f MB of memory: %s; set TMPDIR to a folder on a disk "
            "with room",
            folder, (double)memory_bound / 1e6,
            cause == ENOTBLK ? "that folder is in memory too" : strerror(cause));
    return NULL;
}
