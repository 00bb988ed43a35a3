#include "recorder/launch/host.h"

#include "recorder/spool/clock.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Losing the processor between two readings can only lower the difference. */
int64_t host_clock_offset_ns(void)
{
    int64_t highest = INT64_MIN;
    for (int tries = 0; tries < 3; tries++) {
        int64_t offset = clock_ns(CLOCK_REALTIME);
        offset -= clock_ns(CLOCK_MONOTONIC);
        highest = offset > highest ? offset : highest;
    }
    return highest;
}

const char *host_name(struct pool *pool)
{
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, sizeof name - 1);
    return pool_format(pool, "%s", name);
}

const char *host_file_value(const char *path, const char *key, struct pool *pool)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    const char *value = NULL;
    char *line = NULL;
    size_t capacity = 0, key_size = strlen(key);
    while (!value && getline(&line, &capacity, file) > 0)
        if (strncmp(line, key, key_size) == 0) {
            const char *start = line + key_size + strspn(line + key_size, " \t:=\"");
            value = pool_format(pool, "%.*s", (int)strcspn(start, "\"\n"), start);
        }
    free(line);
    fclose(file);
    return value;
}

const char *host_perf_paranoid(struct pool *pool)
{
    return host_file_value("/proc/sys/kernel/perf_event_paranoid", "", pool);
}

struct string_list host_gpu_models(struct pool *pool)
{
    static const char folder[] = "/proc/driver/nvidia/gpus";
    struct string_list models = {0};
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const char *model = host_file_value(
            pool_format(pool, "%s/%s/information", folder, entries[i]->d_name), "Model:", pool);
        if (model)
            string_list_add(&models, model, pool);
        free(entries[i]);
    }
    free(entries);
    return models;
}
