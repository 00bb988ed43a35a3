#include "cli/inputs/prefetch.h"

#include "cli/inputs/workers.h"

#include <stdlib.h>

struct prefetch {
    const struct string_list *paths;
    kind_set kinds;
    const struct capture_options *options;
};

static bool import_one(const void *context, size_t number)
{
    const struct prefetch *prefetch = context;
    const char *path = prefetch->paths->items[number];
    if (input_is_stream(path)) /* it can be read only once */
        return false;
    struct capture capture;
    struct error ignored;
    bool ok = capture_open(&capture, path, prefetch->options, &ignored) &&
              store_import(capture.store, prefetch->kinds, &ignored);
    capture_close(&capture);
    return ok;
}

bool prefetch_kinds(const struct string_list *paths, kind_set kinds, const struct capture_options *options)
{
    if (paths->count < 2 || workers_for(options->jobs) < 2)
        return false;
    const struct prefetch prefetch = {paths, kinds, options};
    enum task_fate *fates = memory_zeroed(paths->count, sizeof *fates);
    workers_run(&(struct work){import_one, &prefetch, paths->count, true}, options->jobs, fates);
    bool is_whole = true;
    for (size_t i = 0; i < paths->count; i++)
        is_whole &= fates[i] == TASK_DONE;
    free(fates);
    return is_whole;
}
