/* Builds the frames that schema/views.h describes, out of deferred columns. */
#include "engine/store/store_parts.h"
#include "schema/database.h"

/* What a deferred column of a segment needs to load itself. */
struct promise {
    struct segment *segment;
    struct view_column description;
};

static enum value_type value_type_of(const struct view_column *description)
{
    return description->type == FIELD_TEXT ? TYPE_TEXT : TYPE_INT;
}

static struct column *follow_reference(const struct promise *promise, struct error *err)
{
    const struct view_column *description = &promise->description;
    struct store *store = promise->segment->store;
    const struct frame *target = store_view(store, (int)description->view, err);
    if (!target)
        return NULL;
    return column_lookup(&store->space, frame_find(promise->segment->parts[PART_FACT], description->key),
                         frame_find(target, description->column));
}

static struct column *keep_promise(void *context, struct error *err)
{
    const struct promise *promise = context;
    const struct view_column *description = &promise->description;
    struct segment *segment = promise->segment;
    switch (description->origin) {
    case FROM_REFERENCE:
        return follow_reference(promise, err);
    case FROM_ENTITY:
        return describe_by_entity(segment->store, segment->parts[PART_PLACE], description->view,
                                  description->column, err);
    case FROM_ENGINE:
        return (description->part == PART_FACT ? links_solve : describe_dimension)(segment, description->name,
                                                                                   err);
    default:
        return store_read(segment, description->name, value_type_of(description),
                          segment->sizes[description->part], err);
    }
}

static struct column *promise_column(struct segment *segment, const struct view_column *description)
{
    struct workspace *space = &segment->store->space;
    size_t rows = segment->parts[description->part]->rows;
    if (!rows)
        return column_constant(space, value_type_of(description), 0, VALUE_NULL);
    struct promise *promise = pool_zeroed(&space->pool, 1, sizeof *promise);
    *promise = (struct promise){segment, *description};
    return column_deferred(space, value_type_of(description), rows, keep_promise, promise);
}

static bool is_of_stored_events(const struct view_column *description)
{
    return description->origin == FROM_FIELD || description->part != PART_FACT;
}

/* Every stored event, with its fields and its dimensions' columns. */
static void add_stored_columns(struct segment *segment, const struct view *view)
{
    struct workspace *space = &segment->store->space;
    for (enum field_part part = 0; part < PART_COUNT; part++)
        segment->parts[part] = frame_new(space, segment->sizes[part]);
    for (size_t i = 0; i < view->count; i++)
        if (is_of_stored_events(&view->columns[i]))
            frame_put(segment->parts[view->columns[i].part], view->columns[i].name,
                      promise_column(segment, &view->columns[i]));
    for (enum field_part part = PART_PLACE; part < PART_COUNT; part++) {
        const struct view_column entry = {.name = database_part_name(part), .origin = FROM_FIELD};
        frame_put_lookups(segment->parts[PART_FACT], "", segment->parts[part],
                          promise_column(segment, &entry));
    }
}

static void add_row_columns(struct segment *segment, const struct view *view)
{
    struct workspace *space = &segment->store->space;
    const struct frame *stored = segment->parts[PART_FACT];
    struct frame *frame = segment->parts[PART_FACT] = frame_new(space, stored->rows);
    for (size_t i = 0; i < view->count; i++) {
        const struct view_column *description = &view->columns[i];
        struct column *column;
        if (is_of_stored_events(description))
            column = frame_find(stored, description->name);
        else if (description->origin == FROM_ROW_NUMBER)
            column = column_sequence(space, frame->rows);
        else if (description->origin == FROM_SUM)
            column = column_formula(space, frame_find(frame, description->key), OP_ADD,
                                    frame_find(frame, description->column));
        else
            column = promise_column(segment, description);
        frame_put(frame, description->name, column);
    }
}

static struct segment *open_with_frames(struct store *store, enum event_kind owner, bool of_losses,
                                        struct error *err)
{
    struct segment *segment = store_open_segment(store, owner, of_losses, err);
    if (!segment)
        return NULL;
    struct view view;
    view_describe((int)segment->kind, &view);
    add_stored_columns(segment, &view);
    if (segment->kind == EVENT_API_CALL) {
        const struct column *distinct =
            store_remember(segment, "distinct", segment->sizes[PART_FACT], links_distinct_calls, err);
        if (!distinct)
            return NULL;
        segment->parts[PART_FACT] = frame_where(&store->space, segment->parts[PART_FACT], distinct);
    }
    add_row_columns(segment, &view);
    return segment;
}

struct segment *store_segment(struct store *store, enum event_kind kind, struct error *err)
{
    if (!store->segments[kind])
        store->segments[kind] = open_with_frames(store, kind, false, err);
    return store->segments[kind];
}

const struct frame *store_losses(struct store *store, enum event_kind kind, struct error *err)
{
    const struct segment *segment = store_segment(store, kind, err);
    if (!segment)
        return NULL;
    if (!segment->sizes[SIZE_LOSSES])
        return frame_new(&store->space, 0);
    if (!store->losses[kind])
        store->losses[kind] = open_with_frames(store, kind, true, err);
    return store->losses[kind] ? store->losses[kind]->parts[PART_FACT] : NULL;
}

static const struct frame *all_diagnostics(struct store *store, struct error *err)
{
    const struct segment *stored =
        store_import(store, ALL_KINDS, err) ? store_segment(store, EVENT_DIAGNOSTIC, err) : NULL;
    if (!stored)
        return NULL;
    const struct frame *parts[1 + EVENT_KIND_COUNT] = {stored->parts[PART_FACT]};
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
        parts[1 + kind] = store_losses(store, kind, err);
        if (!parts[1 + kind])
            return NULL;
    }
    struct frame *whole = frame_concat(&store->space, parts, COUNT_OF(parts), err);
    if (whole)
        frame_put(whole, "id", column_sequence(&store->space, whole->rows));
    return whole;
}

static const struct frame *all_gpu_ops(struct store *store, struct error *err)
{
    if (!store_import(store, GPU_OP_KINDS, err))
        return NULL;
    const struct frame *parts[EVENT_KIND_COUNT];
    size_t count = 0;
    for (int kind = 0; kind < EVENT_KIND_COUNT; kind++) {
        if (!(GPU_OP_KINDS & KIND_BIT(kind)))
            continue;
        parts[count] = store_view(store, kind, err);
        if (!parts[count++])
            return NULL;
    }
    const struct frame *whole = frame_concat(&store->space, parts, count, err);
    if (!whole)
        return NULL;
    struct view view;
    view_describe(VIEW_GPU_OPS, &view);
    struct frame *ops = frame_new(&store->space, whole->rows);
    for (size_t i = 0; i < view.count; i++)
        frame_put(ops, view.columns[i].name, frame_find(whole, view.columns[i].name));
    return ops;
}

const struct frame *store_view(struct store *store, int view, struct error *err)
{
    if (store->job || view == VIEW_GPU_OPS || view == EVENT_DIAGNOSTIC) {
        if (!store->combined[view])
            store->combined[view] = view == VIEW_GPU_OPS ? all_gpu_ops(store, err)
                                    : store->job         ? job_view(store, (enum event_kind)view, err)
                                                         : all_diagnostics(store, err);
        return store->combined[view];
    }
    const struct segment *segment = store_segment(store, (enum event_kind)view, err);
    return segment ? segment->parts[PART_FACT] : NULL;
}

bool store_complete(struct store *store, struct error *err)
{
    bool ok = store_import(store, ALL_KINDS, err);
    for (int kind = 0; ok && kind < EVENT_KIND_COUNT; kind++) {
        struct view view;
        view_describe(kind, &view);
        const struct frame *frame = store_view(store, kind, err);
        ok = frame != NULL;
        for (size_t i = 0; ok && i < view.count; i++)
            if (view.columns[i].origin == FROM_ENGINE && view.columns[i].part == PART_FACT)
                ok = frame_load(frame, view.columns[i].name, err) != NULL;
    }
    return ok;
}

bool store_setting(struct store *store, const char *name, const char **value, struct error *err)
{
    const struct frame *settings = store_view(store, EVENT_SETTING, err);
    struct column *columns[2];
    if (!settings || !frame_load_all(settings, NAMES("name", "value"), columns, err))
        return false;
    int64_t wanted = dictionary_add_string(store->space.texts, name);
    *value = NULL;
    for (int64_t row = 0; !*value && row < (int64_t)settings->rows; row++)
        if (column_at(columns[0], row) == wanted)
            *value = dictionary_text(store->space.texts, column_at(columns[1], row));
    return true;
}
