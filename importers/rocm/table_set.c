#include "importers/rocm/table_set.h"

#include "engine/io/paths.h"

#include <string.h>
#include <unistd.h>

/* Agents come first, and then calls, which tell what process a kernel's thread is of. */
static const char *const tables[] = {"agent_info",     "hip_api_trace", "hsa_api_trace", "marker_api_trace",
                                     "rccl_api_trace", "regions_trace", "kernel_trace",  "memory_copy_trace"};
static const char *const extensions[] = {".csv", ".csv.gz", ".csv.zst"};

const char *table_set_of(const char *path, struct pool *pool)
{
    for (size_t i = 0; strstr(path, ".csv") && i < COUNT_OF(tables) * COUNT_OF(extensions); i++) {
        const char *stem = path_without_suffix(path,
                                               pool_format(pool, "_%s%s", tables[i / COUNT_OF(extensions)],
                                                           extensions[i % COUNT_OF(extensions)]),
                                               pool);
        if (stem)
            return pool_format(pool, "%s" TABLE_SET_SUFFIX, stem);
    }
    return NULL;
}

struct string_list table_set_files(const char *name, struct pool *pool)
{
    struct string_list files = {0};
    const char *stem = path_without_suffix(name, TABLE_SET_SUFFIX, pool);
    for (size_t table = 0; stem && access(name, F_OK) != 0 && table < COUNT_OF(tables); table++) {
        for (size_t i = 0; i < COUNT_OF(extensions); i++) {
            const char *path = pool_format(pool, "%s_%s%s", stem, tables[table], extensions[i]);
            if (access(path, F_OK) == 0) {
                string_list_add(&files, path, pool);
                break;
            }
        }
    }
    return files;
}

bool table_set_has_counters(const char *name)
{
    struct pool pool = {0};
    const char *stem = path_without_suffix(name, TABLE_SET_SUFFIX, &pool);
    bool found = false;
    for (size_t i = 0; stem && !found && i < COUNT_OF(extensions); i++)
        found = access(pool_format(&pool, "%s_counter_collection%s", stem, extensions[i]), F_OK) == 0;
    pool_clear(&pool);
    return found;
}
