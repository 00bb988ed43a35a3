/* Filling the cache on demand, and reading from it whatever befalls it. */
#include "engine/base/capture_work.h"
#include "engine/store/import.h"
#include "engine/store/store_parts.h"

#include <stdlib.h>

/* Whether a failed step may be tried again, on another cache. Importers are deterministic, so what
 * was read from the last one stays good. */
static bool recovered(struct store *store, struct error *err)
{
    if (err->code == ERROR_CACHE && !cache_recover(store->cache))
        error_fill(err, ERROR_FAILED, "%s: cannot import: %s", store->options.input->path, err->message);
    if (err->code != ERROR_CACHE) {
        err->is_about_input = true;
        return false;
    }
    store->imported = 0;
    if (!cache_is_on_disk(store->cache) && store->options.notice) {
        error_fill(err, ERROR_CACHE, "%s; going on without a cache", err->message);
        store->options.notice(store->options.context, err->message);
    }
    return true;
}

static bool drop_cached(struct store *store, kind_set *kinds, struct error *err)
{
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
        bool has = false;
        if (*kinds & ~store->imported & KIND_BIT(kind) &&
            !cache_has(store->cache, segment_entry(event_types[kind].name, "sizes").text, &has, err))
            return false;
        if (has)
            store->imported |= KIND_BIT(kind);
    }
    *kinds &= ~store->imported;
    return true;
}

static bool try_import(struct store *store, kind_set kinds, struct error *err)
{
    const struct store_options *options = &store->options;
    kinds |= options->is_one_pass ? ALL_KINDS : METADATA_KINDS;
    const kind_set made_together = KIND_BIT(EVENT_RANGE) | KIND_BIT(EVENT_OPERATOR);
    if (kinds & made_together)
        kinds |= made_together;
    if (!drop_cached(store, &kinds, err))
        return false;
    if (!kinds)
        return true;
    if (!cache_begin(store->cache, err))
        return false;
    if (options->progress)
        options->progress(options->context, kinds, 0);
    /* Another command may have done the work while this one waited for the lock. */
    bool ok = drop_cached(store, &kinds, err) && (!kinds || import_kinds(options, store->cache, kinds, err));
    if (options->progress)
        options->progress(options->context, kinds, -1);
    ok = input_check_unchanged(options->input, err) && ok;
    if (!cache_end(store->cache, ok, err))
        return false;
    store->imported |= kinds;
    return true;
}

bool store_has(struct store *store, kind_set kinds)
{
    struct error ignored; /* the import that follows will meet it again */
    return drop_cached(store, &kinds, &ignored) && !kinds;
}

static bool import_with_recovery(struct store *store, kind_set kinds, struct error *err)
{
    while (!try_import(store, kinds, err))
        if (!recovered(store, err))
            return false;
    return true;
}

bool store_import(struct store *store, kind_set kinds, struct error *err)
{
    capture_work_begin();
    bool ok = store->job ? job_import(store->job, kinds, err) : import_with_recovery(store, kinds, err);
    capture_work_end();
    return ok;
}

static struct column *load_numbers(struct segment *segment, const char *entry, size_t rows, struct error *err)
{
    struct store *store = segment->store;
    struct column *column = NULL;
    while (store_import(store, KIND_BIT(segment->owner), err)) {
        column = cache_load(store->cache, &store->space, segment_entry(segment->name, entry).text, rows, err);
        if (column || !recovered(store, err))
            break;
    }
    return column;
}

static bool load_texts(struct segment *segment, struct error *err)
{
    struct store *store = segment->store;
    struct buffer bytes = {0};
    bool ok = false;
    while (store_import(store, KIND_BIT(segment->owner), err)) {
        ok = cache_load_bytes(store->cache, segment_entry(segment->name, "text").text,
                              segment->sizes[SIZE_TEXT_BYTES], &bytes, err);
        if (ok || !recovered(store, err))
            break;
    }
    int64_t *ids = NULL;
    size_t count = 0, capacity = 0;
    for (const char *text = buffer_string(&bytes); ok && text < bytes.data + bytes.size;
         text += strlen(text) + 1) {
        ids = memory_reserve(ids, &capacity, count + 1, sizeof *ids);
        ids[count++] = dictionary_add_string(store->space.texts, text);
    }
    if (ok)
        segment->text_ids = column_from_values(&store->space, TYPE_TEXT, ids, count);
    free(ids);
    buffer_free(&bytes);
    return ok;
}

struct column *store_read(struct segment *segment, const char *entry, enum value_type type, size_t rows,
                          struct error *err)
{
    struct workspace *space = &segment->store->space;
    struct column *column = load_numbers(segment, entry, rows, err);
    if (!column || type == TYPE_INT)
        return column;
    if (type == TYPE_REAL) { /* the cache keeps a real's code as it does an integer */
        column->type = TYPE_REAL;
        return column;
    }
    if (!segment->text_ids && !load_texts(segment, err))
        return NULL;
    return column_materialize(space, column_lookup(space, column, segment->text_ids));
}

struct segment *store_open_segment(struct store *store, enum event_kind owner, enum event_kind kind,
                                   bool is_attached, struct error *err)
{
    struct segment *segment = pool_zeroed(&store->space.pool, 1, sizeof *segment);
    *segment = (struct segment){.store = store, .kind = kind, .owner = owner};
    segment->name = pool_format(&store->space.pool, "%s", segment_name(owner, kind, is_attached).text);
    const struct column *sizes = load_numbers(segment, "sizes", SEGMENT_SIZE_COUNT, err);
    for (int i = 0; sizes && i < SEGMENT_SIZE_COUNT; i++)
        segment->sizes[i] = (size_t)column_at(sizes, i);
    return sizes ? segment : NULL;
}

struct column *store_remember(struct segment *segment, const char *entry, size_t rows, row_solver *solve,
                              struct error *err)
{
    struct store *store = segment->store;
    struct entry_name name = segment_entry(segment->name, entry);
    if (!rows)
        return column_sequence(&store->space, 0);
    struct error cache_error;
    bool has = false;
    if (cache_has(store->cache, name.text, &has, &cache_error) && has) {
        struct column *column = cache_load(store->cache, &store->space, name.text, rows, &cache_error);
        if (column)
            return column;
        recovered(store, &cache_error);
    }
    struct workspace scratch = {.texts = store->space.texts};
    struct column *column = solve(&scratch, segment, err);
    column = column ? column_materialize(&store->space, column) : NULL;
    pool_clear(&scratch.pool);
    /* Failing to save costs only time, next time. */
    if (column && cache_is_on_disk(store->cache) && cache_begin(store->cache, &cache_error))
        cache_end(store->cache,
                  cache_has(store->cache, name.text, &has, &cache_error) && !has &&
                      cache_append_column(store->cache, name.text, column, &cache_error),
                  &cache_error);
    return column;
}

struct store *store_open(const struct store_options *options, struct error *err)
{
    struct cache *cache = cache_open(options->input, options->import_afresh, err);
    if (!cache)
        return NULL;
    struct store *store = memory_zeroed(1, sizeof *store);
    store->options = *options;
    store->cache = cache;
    store->space.texts = options->texts ? options->texts : &store->own_texts;
    store->space.is_of_capture = true;
    return store;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    cache_close(store->cache);
    pool_clear(&store->space.pool);
    dictionary_free(&store->own_texts);
    free(store);
}

struct dictionary *store_texts(struct store *store)
{
    return store->space.texts;
}

bool store_is_kept(const struct store *store)
{
    return cache_is_on_disk(store->cache);
}

void store_release_cache(struct store *store)
{
    cache_release(store->cache);
}

kind_set store_kinds_read(const struct store *store)
{
    kind_set kinds = 0;
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++)
        kinds |= store->segments[kind] || store->combined[kind] ? KIND_BIT(kind) : 0;
    return kinds;
}
