#include "recorder/host/sampler/perf_map.h"

#include "engine/base/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Anyone can leave a file in /tmp, so it must be the process's owner's. */
static FILE *open_map(struct perf_map *map)
{
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d", (int)map->pid);
    if (stat(path, &status) == 0 && status.st_uid != 0) /* which it also is for a zombie */
        map->owner = status.st_uid;
    snprintf(path, sizeof path, "/tmp/perf-%d.map", (int)map->pid);
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    bool is_its_own = fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
                      (status.st_uid == map->owner || status.st_uid == geteuid()) &&
                      status.st_mtime >= map->born;
    FILE *file = is_its_own ? fdopen(fd, "r") : NULL;
    if (!file && fd >= 0)
        close(fd);
    return file;
}

/* Python writes "py::FUNCTION:PATH". The path's folders can name a user. */
static int64_t name_of(char *name, struct dictionary *texts)
{
    char *path = starts_with(name, "py::") ? strchr(name + strlen("py::"), ':') : NULL;
    const char *slash = path ? strrchr(path, '/') : NULL;
    if (slash)
        memmove(path + 1, slash + 1, strlen(slash + 1) + 1);
    return dictionary_add_string(texts, name);
}

static void read_new_lines(struct perf_map *map, struct dictionary *texts)
{
    if (!map->file && !(map->file = open_map(map)))
        return;
    char *line = NULL;
    size_t capacity = 0;
    clearerr(map->file);
    for (ssize_t size; (size = getline(&line, &capacity, map->file)) > 0;) {
        if (line[size - 1] != '\n') { /* it is still being written */
            fseek(map->file, -size, SEEK_CUR);
            break;
        }
        line[strcspn(line, "\r\n")] = '\0';
        char *after_start, *name;
        uint64_t start = strtoull(line, &after_start, 16), length = strtoull(after_start, &name, 16);
        if (after_start > line && *name == ' ' && name[1])
            regions_put(
                &map->functions,
                (struct region){.start = start, .end = start + length, .name = name_of(name + 1, texts)});
    }
    free(line);
}

const struct region *perf_map_find(struct perf_map *map, uint64_t address, uint64_t turn,
                                   struct dictionary *texts)
{
    if (map->tried_turn != turn) {
        map->tried_turn = turn;
        read_new_lines(map, texts);
    }
    return regions_find(&map->functions, address);
}

void perf_map_inherit(struct perf_map *map, struct perf_map *parent, struct dictionary *texts)
{
    read_new_lines(parent, texts);
    regions_put_all(&map->functions, &parent->functions);
}

void perf_map_close(struct perf_map *map)
{
    if (map->file)
        fclose(map->file);
    regions_clear(&map->functions);
    *map = (struct perf_map){.pid = map->pid, .born = map->born};
}
