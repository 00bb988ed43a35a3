/* The files that lie beside a capture and are none themselves, or only part of one. */
#include "engine/captures/input_list.h"

#include "engine/base/dictionary.h"
#include "engine/captures/profile_folders.h"
#include "engine/io/paths.h"
#include "engine/store/cache.h"
#include "importers/rocm/table_set.h"

#include <unistd.h>

static bool is_companion(const char *path, const struct dictionary *named, struct pool *pool)
{
    const char *stem = path_without_suffix(path, ".sqlite", pool);
    return path_without_suffix(path, CACHE_SUFFIX, pool) ||
           path_without_suffix(path, CACHE_SUFFIX "-journal", pool) ||
           dictionary_find(named, path_without_suffix(path, PARTS_SUFFIX, pool)) != VALUE_NULL ||
           (stem && (dictionary_find(named, pool_format(pool, "%s.nsys-rep", stem)) != VALUE_NULL ||
                     dictionary_find(named, pool_format(pool, "%s.qdrep", stem)) != VALUE_NULL));
}

/* JAX and TensorFlow write these beside host.xplane.pb, and from it. */
static bool is_drawn_from_xplane(const char *path, const struct dictionary *named, bool has_xplane,
                                 struct pool *pool)
{
    static const char *const suffixes[] = {".trace.json.gz",     ".memory_profile.json.gz",
                                           ".input_pipeline.pb", ".kernel_stats.pb",
                                           ".overview_page.pb",  ".tensorflow_stats.pb"};
    for (size_t i = 0; has_xplane && i < COUNT_OF(suffixes); i++) {
        const char *stem = path_without_suffix(path, suffixes[i], pool);
        if (stem && dictionary_find(named, pool_format(pool, "%s" XPLANE_SUFFIX, stem)) != VALUE_NULL)
            return true;
    }
    return has_xplane && strcmp(basename(path), "perfetto_trace.json.gz") == 0;
}

/* Puts its set in the place of the first of several tables of one run of rocprofv3, and leaves out the
 * others. Where the run's database is there too, that stands for them all. */
static struct string_list gather_tables(const struct string_list *paths, const struct dictionary *named,
                                        struct pool *pool)
{
    struct dictionary seen = {0}, shared = {0}, placed = {0};
    const char **sets = pool_zeroed(pool, paths->count, sizeof *sets);
    for (size_t i = 0; i < paths->count; i++) {
        sets[i] = access(paths->items[i], F_OK) == 0 ? table_set_of(paths->items[i], pool) : NULL;
        dictionary_add_string(dictionary_find(&seen, sets[i]) == VALUE_NULL ? &seen : &shared, sets[i]);
    }
    struct string_list kept = {0};
    for (size_t i = 0; i < paths->count; i++) {
        const char *stem = sets[i] ? path_without_suffix(sets[i], TABLE_SET_SUFFIX, pool) : NULL;
        if (stem && dictionary_find(named, pool_format(pool, "%s_results.db", stem)) != VALUE_NULL)
            continue;
        if (dictionary_find(&shared, sets[i]) == VALUE_NULL)
            string_list_add(&kept, paths->items[i], pool);
        else if (dictionary_find(&placed, sets[i]) == VALUE_NULL)
            string_list_add(&kept, sets[i], pool);
        dictionary_add_string(&placed, sets[i]);
    }
    dictionary_free(&seen);
    dictionary_free(&shared);
    dictionary_free(&placed);
    return kept;
}

/* rocprofv3's other tables, such as 42_kernel_stats.csv, share the prefix of those that are read. */
static bool is_unread_table(const char *path, const struct dictionary *named, struct pool *pool)
{
    static const char *const suffixes[] = {"_domain_stats.csv",
                                           "_kernel_stats.csv",
                                           "_hip_api_stats.csv",
                                           "_hsa_api_stats.csv",
                                           "_marker_api_stats.csv",
                                           "_memory_copy_stats.csv",
                                           "_memory_allocation_stats.csv",
                                           "_rccl_api_stats.csv",
                                           "_counter_collection.csv",
                                           "_memory_allocation_trace.csv",
                                           "_scratch_memory_trace.csv",
                                           "_scratch_memory_stats.csv"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const char *stem = path_without_suffix(path, suffixes[i], pool);
        if (stem && dictionary_find(named, pool_format(pool, "%s_agent_info.csv", stem)) != VALUE_NULL)
            return true;
    }
    return false;
}

struct string_list input_list_without_companions(const struct string_list *operands, struct pool *pool)
{
    struct dictionary named = {0};
    struct string_list kept = {0};
    bool has_xplane = false;
    for (size_t i = 0; i < operands->count; i++) {
        dictionary_add_string(&named, operands->items[i]);
        has_xplane |= path_without_suffix(operands->items[i], XPLANE_SUFFIX, pool) != NULL;
    }
    for (size_t i = 0; i < operands->count; i++) {
        const char *path = operands->items[i],
                   *recording = path_without_suffix(path, ".qdz" PARTS_SUFFIX, pool);
        if (!is_companion(path, &named, pool) && !is_drawn_from_xplane(path, &named, has_xplane, pool) &&
            !is_unread_table(path, &named, pool))
            string_list_add(&kept, recording ? pool_format(pool, "%s.qdz", recording) : path, pool);
    }
    kept = gather_tables(&kept, &named, pool);
    dictionary_free(&named);
    return kept.count ? kept : *operands;
}
