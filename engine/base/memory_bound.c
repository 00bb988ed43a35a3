#include "engine/base/memory_bound.h"

#include "engine/base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

size_t memory_bound = SIZE_MAX;

static void lower_to(double bytes)
{
    if (bytes > 0 && bytes < (double)memory_bound)
        memory_bound = (size_t)bytes;
}

/* Gives an empty text for a file that cannot be read. */
static char *read_start(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);
    if (fd >= 0)
        close(fd);
    text[length > 0 ? length : 0] = '\0';
    return text;
}

/* A batch system sets its limit on the job, several levels above the task. Shortens `group`. */
static void lower_to_groups(const char *root, char *group, const char *file)
{
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        char path[PATH_MAX], limit[32];
        *end = '\0';
        snprintf(path, sizeof path, "%s%s/%s", root, group, file);
        lower_to(strtod(read_start(path, limit, sizeof limit), NULL));
    }
}

static void lower_to_control_groups(void)
{
    char text[4096], *rest = read_start("/proc/self/cgroup", text, sizeof text);
    for (char *line; (line = strsep(&rest, "\n"));) {
        char *version_1 = strstr(line, ":memory:");
        if (version_1)
            lower_to_groups("/sys/fs/cgroup/memory", version_1 + strlen(":memory:"), "memory.limit_in_bytes");
        else if (starts_with(line, "0::"))
            lower_to_groups("/sys/fs/cgroup", line + 3, "memory.max");
    }
}

bool memory_bound_find(struct error *err)
{
    struct rlimit data;
    if (getrlimit(RLIMIT_DATA, &data) == 0)
        lower_to((double)data.rlim_cur);
    lower_to((double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE));
    lower_to_control_groups();
    const char *chosen = getenv("GPUAN_MEMORY");
    if (!chosen || !*chosen)
        return true;
    char *end;
    double megabytes = strtod(chosen, &end);
    if (*end || !(megabytes > 0))
        return error_set_code(err, ERROR_USAGE, "GPUAN_MEMORY is '%s'; give a number of MB, such as 4000",
                              chosen);
    lower_to(megabytes * 1e6);
    return true;
}
