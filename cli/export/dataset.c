/* Each input is written by itself, so that neither memory nor a task has to hold the whole job. */
#include "cli/export/dataset.h"

#include "cli/console.h"
#include "cli/export/dataset_folder.h"
#include "engine/base/activity.h"
#include "engine/base/nearest.h"
#include "engine/captures/input_list.h"
#include "engine/export/parquet_views.h"

#include <unistd.h>

struct dataset {
    struct dataset_folder folder;
    struct reporting_context *context;
    const char **sources;
    int64_t *origin_ns; /* VALUE_NULL until this process has needed it */
};

static bool choose_views(struct dataset_folder *folder, const struct string_list *lists, struct error *err)
{
    for (int view = 0; view < VIEW_COUNT; view++)
        folder->has_view[view] = !lists->count;
    for (size_t i = 0; i < lists->count; i++) {
        char *rest = pool_format(folder->pool, "%s", lists->items[i]);
        for (const char *name; (name = strsep(&rest, ","));) {
            if (view_by_name(name) >= 0) {
                folder->has_view[view_by_name(name)] = true;
                continue;
            }
            struct nearest nearest = {.wanted = name};
            for (int view = 0; view < VIEW_COUNT; view++)
                nearest_offer(&nearest, view_name(view));
            return error_usage(err, "--views: unknown view '%s'%s (see gpuan schema)", name,
                               nearest_hint(&nearest));
        }
    }
    return true;
}

static bool check_inputs(const struct string_list *inputs, struct error *err)
{
    for (size_t i = 0; inputs->count > 1 && i < inputs->count; i++)
        if (input_is_stream(inputs->items[i]))
            return error_usage(err, "%s: a pipe cannot be one of a dataset's inputs; save it to a file",
                               inputs->items[i]);
    return input_list_check_distinct(inputs, err);
}

static bool read_origin(const char *path, const struct listener *listener, int64_t *origin_ns,
                        struct error *err)
{
    struct capture capture;
    int64_t end_ns;
    bool ok = capture_open(&capture, path, &(struct capture_options){.listener = listener}, err) &&
              store_clock(capture.store, origin_ns, &end_ns, err);
    capture_close(&capture);
    return ok || error_prefix(err, "the dataset's times count from its first input: ");
}

/* Times count from the origin of the first input that has one. To find the earliest, as pooling does, every
 * task would have to read every input. */
static bool find_place(const struct dataset *dataset, const struct capture *capture,
                       struct dataset_place *place, struct error *err)
{
    const struct string_list *inputs = &dataset->folder.share.inputs;
    int64_t own_ns, end_ns;
    if (!store_clock(capture->store, &own_ns, &end_ns, err))
        return false;
    if (own_ns == VALUE_NULL) {
        if (inputs->count > 1)
            console_warning("%s has no time of day, so start times cannot be compared between inputs",
                            capture->name);
        return true;
    }
    for (size_t i = 0; *dataset->origin_ns == VALUE_NULL; i++) {
        if (i == place->index)
            *dataset->origin_ns = own_ns;
        else if (!read_origin(inputs->items[i], capture->listener, dataset->origin_ns, err))
            return false;
    }
    place->origin_ns = *dataset->origin_ns;
    place->shift_ns = own_ns - place->origin_ns;
    return true;
}

static kind_set kinds_in(const struct dataset_folder *folder)
{
    kind_set kinds = METADATA_KINDS | (folder->has_view[VIEW_GPU_OPS] ? GPU_OP_KINDS : 0);
    for (int kind = 0; kind < EVENT_KIND_COUNT; kind++)
        kinds |= folder->has_view[kind] ? KIND_BIT(kind) : 0;
    return kinds;
}

/* None of an input's files appears until all are written. */
static bool write_files(const struct dataset *dataset, struct capture *capture,
                        const struct dataset_place *place, struct error *err)
{
    const struct dataset_folder *folder = &dataset->folder;
    struct whole_file drafts[VIEW_COUNT];
    const struct whole_file *files[VIEW_COUNT] = {NULL};
    bool ok = dataset_folder_make(folder, err);
    for (int view = 0; ok && view < VIEW_COUNT; view++) {
        if (!folder->has_view[view])
            continue;
        ok = whole_file_open(&drafts[view], dataset_file(folder, view, place->index), true, NULL, err);
        files[view] = ok ? &drafts[view] : NULL;
    }
    activity_set((struct activity){.doing = "writing"});
    ok = ok && export_parquet_views(capture->store, &dataset->context->options, place, files, err) &&
         capture_warn(capture, err);
    if (ok && capture->lost_data && dataset->context->reporting->strict)
        ok = error_set(err, "has lost data, so --strict leaves it out");
    if (!ok && !err->is_about_input)
        error_prepend(err, "%s: ", capture->name);
    if (ok)
        dataset_folder_unmark(folder);
    for (int view = 0; view < VIEW_COUNT; view++)
        if (files[view])
            ok = whole_file_close(&drafts[view], ok, err);
    return ok;
}

static bool export_input(const void *context, size_t input, const struct listener *listener)
{
    const struct dataset *dataset = context;
    const struct string_list *inputs = &dataset->folder.share.inputs;
    const struct capture_options options = {.listener = listener,
                                            .source = inputs->count > 1 ? dataset->sources[input] : NULL};
    struct dataset_place place = {input, inputs->count, VALUE_NULL, 0};
    struct capture capture;
    struct error err;
    bool ok = capture_open(&capture, inputs->items[input], &options, &err) &&
              store_import(capture.store, kinds_in(&dataset->folder), &err) &&
              find_place(dataset, &capture, &place, &err) && write_files(dataset, &capture, &place, &err);
    if (!ok)
        console_fail(&err);
    capture_close(&capture);
    return ok;
}

int dataset_export(const struct dataset_request *request, struct reporting_context *context,
                   struct command_line *line)
{
    int64_t origin_ns = VALUE_NULL;
    struct dataset dataset = {
        .folder = {.path = request->folder, .overwrite = context->reporting->overwrite, .pool = &line->pool},
        .context = context,
        .origin_ns = &origin_ns};
    struct dataset_folder *folder = &dataset.folder;
    struct error err;
    if (!choose_views(folder, &request->views, &err))
        return console_fail(&err);
    int status = share_find(&folder->share, request->share, line);
    if (status != EXIT_DONE)
        return status;
    if (!check_inputs(&folder->share.inputs, &err) || !dataset_folder_claim(folder, &err))
        return console_fail(&err);
    dataset.sources = input_list_sources(&folder->share.inputs, &line->pool);
    bool existed = access(folder->path, F_OK) == 0;
    const char *done = pool_format(&line->pool, "wrote to %s", folder->path);
    if (share_run(&folder->share, export_input, &dataset, done))
        return dataset_folder_finish(folder, &err) ? EXIT_DONE : console_fail(&err);
    if (!existed)
        dataset_folder_abandon(folder);
    if (folder->share.inputs.count > 1 && access(folder->path, F_OK) == 0) {
        dataset_folder_unmark(folder);
        console_warning("%s is incomplete, and has no " DATASET_MARKER "; mend or leave out the inputs that "
                        "failed, and export again with --force-overwrite true",
                        folder->path);
    }
    return EXIT_FAILED;
}
