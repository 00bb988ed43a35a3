#include "engine/captures/prefetch.h"

#include "engine/base/threads.h"
#include "engine/captures/workers.h"

#include <stdlib.h>

struct prefetch {
    const struct string_list *paths;
    kind_set kinds;
    struct capture_options options;
};

static bool import_one(const void *context, size_t number)
{
    const struct prefetch *prefetch = context;
    const char *path = prefetch->paths->items[number];
    if (input_is_stream(path)) /* it can be read only once */
        return false;
    struct capture capture;
    struct error ignored;
    bool ok = capture_open(&capture, path, &prefetch->options, &ignored) &&
              store_import(capture.store, prefetch->kinds, &ignored);
    capture_close(&capture);
    return ok;
}

bool prefetch_kinds(const struct string_list *paths, kind_set kinds, const struct capture_options *options)
{
    if (threads_for(paths->count) < 2)
        return false;
    struct prefetch prefetch = {paths, kinds, *options};
    prefetch.options.listener = NULL;
    prefetch.options.texts = NULL; /* a worker may not change what is spilled */
    enum task_outcome *outcomes = memory_zeroed(paths->count, sizeof *outcomes);
    workers_run(&(struct work){import_one, &prefetch, paths->count, true, options->listener}, outcomes);
    bool is_whole = true;
    for (size_t i = 0; i < paths->count; i++)
        is_whole &= outcomes[i] == TASK_DONE;
    free(outcomes);
    return is_whole;
}
