#include "engine/captures/input_list.h"

#include "engine/captures/capture.h"
#include "engine/captures/ncu_report.h"
#include "engine/captures/nsys_report.h"
#include "engine/captures/profile_folders.h"
#include "engine/io/paths.h"
#include "importers/importer.h"
#include "importers/rocm/table_set.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

/* A folder stands for its files of the highest rank. Beside captures of another form, tables are most likely
 * reports on them, and Nsight Compute's files are for --counters. */
enum file_rank { RANK_NONE, RANK_COUNTERS, RANK_TABLE, RANK_CAPTURE };

/* One that cannot be opened is kept if its name says that it is one, so that it fails aloud. */
static enum file_rank rank_of(const char *path, struct pool *pool)
{
    static const char *const suffixes[] = {".qdz",    ".sqlite",  ".nsys-rep",   ".qdrep",        ".nvvp",
                                           ".nvprof", ".json.gz", XPLANE_SUFFIX, TABLE_SET_SUFFIX};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (path_without_suffix(path, suffixes[i], pool))
            return RANK_CAPTURE;
    struct stat status;
    struct input input;
    struct error ignored;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !input_open(&input, path, &ignored))
        return RANK_NONE;
    const struct importer *importer = importer_for(&input, &ignored);
    bool is_table = path_without_suffix(path, ".csv", pool) || path_without_suffix(path, ".tsv", pool);
    enum file_rank rank = RANK_NONE;
    if (importer == &ncu_importer || ncu_report_probe(&input))
        rank = RANK_COUNTERS;
    else if (importer || nsys_report_probe(&input))
        rank = is_table ? RANK_TABLE : RANK_CAPTURE;
    input_close(&input);
    return rank;
}

static int is_visible(const struct dirent *entry)
{
    return *entry->d_name != '.';
}

/* Adds nothing, in silence, for a folder with no capture directly in it. */
static bool add_captures_in(const char *folder, struct string_list *paths, const struct listener *listener,
                            struct pool *pool, struct error *err)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, versionsort);
    if (count < 0)
        return error_set(err, "%s: %s; check the path and its permissions", folder, strerror(errno));
    struct string_list listed = {0};
    for (int i = 0; i < count; i++) {
        const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
        string_list_add(&listed, pool_format(pool, "%s%s%s", folder, slash, entries[i]->d_name), pool);
        free(entries[i]);
    }
    free(entries);
    listed = input_list_without_companions(&listed, pool);
    size_t before = paths->count, skipped = 0;
    const char *first_skipped = NULL;
    enum file_rank *ranks = pool_zeroed(pool, listed.count, sizeof *ranks), highest = RANK_COUNTERS;
    for (size_t i = 0; i < listed.count; i++) {
        ranks[i] = rank_of(listed.items[i], pool);
        highest = ranks[i] > highest ? ranks[i] : highest;
    }
    for (size_t i = 0; i < listed.count; i++) {
        if (ranks[i] == highest)
            string_list_add(paths, listed.items[i], pool);
        else if (!skipped++)
            first_skipped = listed.items[i];
    }
    if (paths->count == before)
        return true;
    if (skipped > 1)
        listener_notice(listener,
                        "left out %s and %zu more, which are not captures, or are tables beside them",
                        first_skipped, skipped - 1);
    else if (skipped)
        listener_notice(listener, "left out %s, which is not a capture, or is a table beside some",
                        first_skipped);
    return true;
}

/* Any JSON or table passes for a capture until it is read, and a log folder often has a config.json. */
static bool may_be_no_capture(const char *path, struct pool *pool)
{
    return rank_of(path, pool) != RANK_CAPTURE ||
           (path_without_suffix(path, ".json", pool) && !strstr(basename(path), "trace"));
}

static bool add_folder(const char *folder, struct string_list *paths, const struct listener *listener,
                       struct pool *pool, struct error *err)
{
    size_t before = paths->count;
    if (!add_captures_in(folder, paths, listener, pool, err))
        return false;
    size_t doubtful = before;
    while (doubtful < paths->count && may_be_no_capture(paths->items[doubtful], pool))
        doubtful++;
    bool is_log_folder =
        doubtful == paths->count && path_is_folder(pool_format(pool, "%s/plugins/profile", folder));
    struct string_list below = {0};
    if ((paths->count == before || is_log_folder) &&
        !profile_folders_find(folder, &below, listener, pool, err))
        return false;
    if (below.count && paths->count > before) {
        listener_notice(listener, "left out %s, and any other file beside the folder plugins",
                        paths->items[before]);
        paths->count = before;
    }
    for (size_t i = 0; i < below.count; i++)
        if (!add_captures_in(below.items[i], paths, listener, pool, err))
            return false;
    return paths->count > before ||
           error_set(err, "%s: is a folder with no capture directly in it; name a capture file", folder);
}

bool input_list_files(const struct string_list *operands, struct string_list *paths,
                      const struct listener *listener, struct pool *pool, struct error *err)
{
    const struct string_list named = input_list_without_companions(operands, pool);
    for (size_t i = 0; i < named.count; i++) {
        if (!path_is_folder(named.items[i]))
            string_list_add(paths, named.items[i], pool);
        else if (!add_folder(named.items[i], paths, listener, pool, err))
            return false;
    }
    return named.count || error_usage(err, "name a capture to read");
}

bool input_list_check_distinct(const struct string_list *paths, struct error *err)
{
    struct dictionary files = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < paths->count; i++) {
        struct stat status;
        const char *identity =
            stat(paths->items[i], &status) == 0
                ? pool_format(&files.pool, "%jx/%jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino)
                : paths->items[i];
        size_t first = (size_t)dictionary_add_string(&files, identity);
        ok = first == i || error_usage(err, "%s and %s are one file, which would count twice; name it once",
                                       paths->items[first], paths->items[i]);
    }
    dictionary_free(&files);
    return ok;
}

const char **input_list_sources(const struct string_list *paths, struct pool *pool)
{
    const char **sources = pool_zeroed(pool, paths->count, sizeof *sources);
    struct dictionary names = {0};
    for (size_t i = 0; i < paths->count; i++) {
        sources[i] = *basename(paths->items[i]) ? basename(paths->items[i]) : paths->items[i];
        dictionary_add_string(&names, sources[i]);
    }
    bool are_distinct = names.count == paths->count;
    dictionary_free(&names);
    return are_distinct ? sources : paths->items;
}
