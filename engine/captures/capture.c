#include "engine/captures/capture.h"

#include "engine/captures/input_list.h"
#include "engine/captures/ncu_report.h"
#include "engine/captures/nsys_report.h"
#include "engine/captures/prefetch.h"
#include "importers/importer.h"
#include "importers/rocm/table_set.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

const char *capture_stem(const char *path, struct pool *pool)
{
    size_t size = strlen(path);
    if (size > 1 && path[size - 1] == '/') /* a folder of captures */
        return pool_format(pool, "%.*s", (int)size - 1, path);
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *dot = strrchr(name, '.');
    return dot && dot > name ? pool_format(pool, "%.*s", (int)(dot - path), path) : path;
}

/* A report may import several times, so each import is named after its first kind. */
static void forward_progress(void *context, kind_set kinds, double fraction)
{
    const struct capture_member *member = context;
    enum event_kind first = 0;
    while (first + 1 < EVENT_KIND_COUNT && !(kinds & KIND_BIT(first)))
        first++;
    char *what = memory_format("%s%s of %s", event_types[first].view,
                               kinds == KIND_BIT(first) ? "" : " and more", member->input.path);
    listener_progress(member->listener, what, fraction);
    free(what);
}

static void forward_notice(void *context, const char *message)
{
    const struct capture_member *member = context;
    listener_notice(member->listener, "%s", message);
}

/* A script written for nsys names run.nsys-rep or run.sqlite, where gpuan profile wrote run.qdz. */
static void suggest_other_extension(const char *path, struct error *err)
{
    static const char *const extensions[] = {".qdz", (".qdz" PARTS_SUFFIX), ".nsys-rep", ".qdrep", ".sqlite"};
    if (access(path, F_OK) == 0 || errno != ENOENT || input_is_stream(path))
        return;
    struct pool pool = {0};
    const char *stems[] = {path, capture_stem(path, &pool)}, *found = NULL;
    for (size_t i = 0; !found && i < COUNT_OF(stems) * COUNT_OF(extensions); i++) {
        const char *other =
            pool_format(&pool, "%s%s", stems[i / COUNT_OF(extensions)], extensions[i % COUNT_OF(extensions)]);
        found = access(other, F_OK) == 0 ? other : NULL;
    }
    if (found && strcmp(found, pool_format(&pool, "%s" PARTS_SUFFIX, path)) != 0)
        error_fill(err, ERROR_FAILED, "%s: %s; did you mean %s?", path, strerror(ENOENT), found);
    pool_clear(&pool);
}

static bool open_input(struct input *input, const char *path, const struct capture_options *options,
                       struct error *err)
{
    struct pool pool = {0};
    struct string_list set = table_set_files(path, &pool);
    bool is_open = set.count ? input_open_set(input, path, &set, err) : input_open(input, path, err);
    pool_clear(&pool);
    if (!is_open) {
        suggest_other_extension(path, err);
        return false;
    }
    bool is_of_nsys = nsys_report_probe(input);
    if (options->sqlite && !is_of_nsys)
        return error_usage(err, "--sqlite is for a .nsys-rep or .qdrep input, which %s is not", path);
    if (!is_of_nsys && !ncu_report_probe(input))
        return true;
    struct input report = *input;
    *input = (struct input){0};
    bool ok = (is_of_nsys ? nsys_report_open : ncu_report_open)(&report, options, input, err);
    input_close(&report);
    return ok;
}

static bool open_member(struct capture *capture, const char *path, const char *source,
                        const struct capture_options *options, struct error *err)
{
    struct capture_member *member = &capture->members[capture->member_count++];
    member->listener = options->listener;
    const struct importer *importer =
        open_input(&member->input, path, options, err) ? importer_for(&member->input, err) : NULL;
    if (!importer)
        return false;
    member->store =
        store_open(&(struct store_options){.input = &member->input,
                                           .decode = importer->decode,
                                           .is_one_pass = importer->is_one_pass,
                                           .import_afresh = options->import_afresh,
                                           .source = source,
                                           .texts = options->texts ? options->texts : &capture->texts,
                                           .context = member,
                                           .progress = forward_progress,
                                           .notice = forward_notice},
                   err);
    return member->store != NULL;
}

static bool open_alone(struct capture *capture, const char *path, const struct capture_options *options,
                       struct error *err)
{
    capture->members = pool_zeroed(&capture->pool, 1, sizeof *capture->members);
    if (!open_member(capture, path, options->source, options, err))
        return false;
    capture->name = capture->members->input.path;
    capture->store = capture->members->store;
    return true;
}

bool capture_open(struct capture *capture, const char *path, const struct capture_options *options,
                  struct error *err)
{
    *capture = (struct capture){.listener = options->listener};
    struct string_list paths = {0};
    if (!input_list_files(&(struct string_list){&path, 1}, &paths, options->listener, &capture->pool, err))
        return false;
    if (paths.count > 1)
        return error_set(err, "%s: is a folder of %zu captures, such as %s; name one of them", path,
                         paths.count, paths.items[0]);
    return open_alone(capture, paths.items[0], options, err);
}

static void prefetch_members(void *context, kind_set kinds)
{
    const struct capture *capture = context;
    prefetch_kinds(&capture->paths, kinds, &(struct capture_options){.listener = capture->listener});
}

static bool open_ranks(struct capture *capture, struct capture_options options, struct error *err)
{
    const struct string_list *paths = &capture->paths;
    if (options.sqlite)
        return error_usage(err, "--sqlite names the export of one input, and there are %zu", paths->count);
    if (!input_list_check_distinct(paths, err))
        return false;
    if (prefetch_kinds(paths, METADATA_KINDS, &options))
        options.import_afresh = false; /* the workers saw to that */
    const char **sources = input_list_sources(paths, &capture->pool);
    struct store **stores = pool_zeroed(&capture->pool, paths->count, sizeof(struct store *));
    capture->members = pool_zeroed(&capture->pool, paths->count, sizeof *capture->members);
    capture->name = pool_format(&capture->pool, "%zu inputs", paths->count);
    for (size_t i = 0; i < paths->count; i++) {
        if (!open_member(capture, paths->items[i], sources[i], &options, err))
            return false;
        stores[i] = capture->members[i].store;
        store_release_cache(stores[i]);
    }
    capture->store = store_open_job(stores, paths->count, prefetch_members, capture, err);
    return capture->store != NULL;
}

bool capture_open_job(struct capture *capture, const struct string_list *operands,
                      const struct capture_options *options, struct error *err)
{
    *capture = (struct capture){.listener = options->listener};
    if (!input_list_files(operands, &capture->paths, options->listener, &capture->pool, err))
        return false;
    return capture->paths.count == 1 ? open_alone(capture, capture->paths.items[0], options, err)
                                     : open_ranks(capture, *options, err);
}

bool capture_join_counters(struct capture *capture, const struct string_list *operands,
                           const struct capture_options *options, struct error *err)
{
    struct capture *profile = capture->counters = pool_zeroed(&capture->pool, 1, sizeof *profile);
    const struct capture_options own = {
        .import_afresh = options->import_afresh, .listener = options->listener, .texts = &capture->texts};
    if (!capture_open_job(profile, operands, &own, err))
        return false;
    for (const struct capture_member *member = profile->members;
         member < profile->members + profile->member_count; member++) {
        const struct frame *counters = store_view(member->store, EVENT_COUNTER, err);
        if (!counters)
            return false;
        if (!counters->rows)
            return error_set(err, "%s: has no counters; --counters takes a CSV or a report of Nsight Compute",
                             member->input.path);
        store_release_cache(member->store);
    }
    const struct frame *counters = store_view(profile->store, EVENT_COUNTER, err);
    if (counters)
        store_replace_view(capture->store, EVENT_COUNTER, counters);
    return counters != NULL;
}

bool capture_protect(const struct capture *capture, const char *path, struct error *err)
{
    for (size_t i = 0; i < capture->member_count; i++)
        if (input_contains(&capture->members[i].input, path))
            return error_set(err, "%s: is the input; choose another output", path);
    return !capture->counters || capture_protect(capture->counters, path, err);
}

void capture_close(struct capture *capture)
{
    if (capture->member_count > 1)
        store_close(capture->store);
    for (size_t i = 0; i < capture->member_count; i++) {
        store_close(capture->members[i].store);
        input_close(&capture->members[i].input);
    }
    if (capture->counters)
        capture_close(capture->counters);
    dictionary_free(&capture->texts);
    pool_clear(&capture->pool);
    *capture = (struct capture){0};
}
