#include "engine/store/sink.h"

#include "engine/names/operator_name.h"
#include "engine/store/sink_state.h"
#include "schema/labels.h"

bool sink_wants(const struct sink *sink, enum event_kind kind)
{
    return sink->kinds[kind].writer != NULL;
}

bool sink_has_room(enum event_kind kind, size_t count, struct error *err)
{
    return segment_has_room(&event_types[kind], count, err);
}

int64_t sink_text(struct sink *sink, const char *text, size_t size)
{
    return dictionary_add(&sink->texts, text, size);
}

int64_t sink_string(struct sink *sink, const char *text)
{
    return dictionary_add_string(&sink->texts, text);
}

int64_t sink_intern(struct sink *sink, enum event_kind kind, const union event *row)
{
    return interned_add(&sink->trees[kind], row);
}

int64_t sink_attribute(struct sink *sink, int64_t set, struct ev_attribute attribute)
{
    union event row;
    row.attribute = attribute;
    row.attribute.set_id = set;
    return sink_intern(sink, EVENT_ATTRIBUTE, &row);
}

int64_t sink_frame(struct sink *sink, struct ev_stack_frame frame)
{
    union event row;
    row.stack_frame = frame;
    return sink_intern(sink, EVENT_STACK_FRAME, &row);
}

void sink_clock(struct sink *sink, int64_t origin_ns, int64_t end_ns)
{
    sink->origin_ns = origin_ns;
    sink->end_ns = end_ns < TIME_LIMIT / 2 ? end_ns : VALUE_NULL;
}

void sink_progress(struct sink *sink, uint64_t done, uint64_t total)
{
    if (sink->options->progress && total)
        sink->options->progress(sink->options->context, sink->wanted,
                                done < total ? (double)done / (double)total : 1);
}

static void merge_entity(struct kind_state *state, const union event *event)
{
    const struct segment_writer *writer = state->writer;
    int64_t key[EVENT_MAX_FIELDS];
    for (size_t i = 0; i < writer->field_count[PART_PLACE]; i++)
        key[i] = event->field[writer->fields[PART_PLACE][i]];
    size_t row = tuple_set_add(&state->entity_keys, key);
    if (row == state->held.count)
        event_list_add(&state->held, event);
    for (size_t i = 0; i < writer->type->field_count; i++)
        if (event->field[i] != VALUE_NULL)
            state->held.events[row].field[i] = event->field[i];
}

void sink_setting(struct sink *sink, const char *name, const char *value)
{
    if (!value || !sink_wants(sink, EVENT_SETTING))
        return;
    union event event = event_unknown;
    event.setting.name = sink_string(sink, name);
    event.setting.value = sink_string(sink, value);
    merge_entity(&sink->kinds[EVENT_SETTING], &event);
}

static struct interned_use *use_of(struct sink *sink, enum event_kind kind, enum event_kind target)
{
    struct kind_state *state = &sink->kinds[kind];
    if (!state->uses)
        state->uses = memory_zeroed(EVENT_KIND_COUNT, sizeof *state->uses);
    if (!state->uses[target].writer)
        state->uses[target] = (struct interned_use){
            .tree = &sink->trees[target],
            .texts = &sink->texts,
            .writer = segment_writer_new(sink->cache, segment_name(kind, target, true), target)};
    return &state->uses[target];
}

/* Replaces a known id with its number in the segment, and adds the rows that it stands for. */
static bool write_reference(struct sink *sink, enum event_kind kind, struct reference *reference, int64_t *id,
                            struct error *err)
{
    reference->cut_count += interned_is_cut(*id);
    enum event_kind target = FIELD_TARGET(event_types[kind].fields[reference->field].type);
    return interned_store(use_of(sink, kind, target), id, err);
}

/* Adds the event to its segment, and with it whatever it refers to. */
static bool write_event(struct sink *sink, enum event_kind kind, const union event *event, struct error *err)
{
    struct kind_state *state = &sink->kinds[kind];
    union event renumbered;
    for (size_t i = 0; i < state->reference_count; i++) {
        struct reference *reference = &state->references[i];
        if (event->field[reference->field] == VALUE_NULL)
            continue;
        if (event != &renumbered)
            event_copy(kind, &renumbered, event);
        event = &renumbered;
        if (!write_reference(sink, kind, reference, &renumbered.field[reference->field], err))
            return false;
    }
    return segment_writer_add(state->writer, event, err);
}

static bool is_known_plain(const struct sink *sink, int64_t domain, int64_t name)
{
    const struct plain_range *plain = &sink->plain_ranges[(uint64_t)name % RECENT_RANGES];
    return plain->is_set && plain->name == name && plain->domain == domain;
}

/* Adds the operator that the range stands for, if any. */
static bool write_operator(struct sink *sink, const struct ev_range *range, struct error *err)
{
    if (!sink_wants(sink, EVENT_OPERATOR) || is_known_plain(sink, range->domain, range->name))
        return true;
    struct operator_name parsed;
    if (!operator_name_parse(dictionary_text(&sink->texts, range->domain),
                             dictionary_text(&sink->texts, range->name), &parsed)) {
        sink->plain_ranges[(uint64_t)range->name % RECENT_RANGES] =
            (struct plain_range){range->domain, range->name, true};
        return true;
    }
    union event event;
    event.operator_call = (struct ev_operator_call){
        .start_ns = range->start_ns,
        .duration_ns = range->duration_ns,
        .process = range->process,
        .tid = range->tid,
        .name = sink_text(sink, parsed.name, parsed.name_size),
        .framework = sink_string(sink, parsed.framework),
        .from_range = 1,
        .attributes = range->attributes,
        .sequence = parsed.sequence < 0 ? range->sequence : parsed.sequence,
        .forward_thread = range->forward_thread,
    };
    if (parsed.shapes)
        event.operator_call.attributes =
            sink_attribute(sink, range->attributes,
                           attribute_text(sink_string(sink, ATTRIBUTE_SHAPES),
                                          sink_text(sink, parsed.shapes, parsed.shapes_size)));
    return write_event(sink, EVENT_OPERATOR, &event, err);
}

bool sink_write(struct sink *sink, enum event_kind kind, const union event *event, struct error *err)
{
    return write_event(sink, kind, event, err) &&
           (kind != EVENT_RANGE || write_operator(sink, &event->range, err));
}

static bool times_are_valid(enum event_class class, int64_t start, int64_t duration)
{
    return start > -TIME_LIMIT / 2 && duration >= 0 && duration < TIME_LIMIT &&
           start < TIME_LIMIT / 2 - duration && (class != CLASS_CUPTI || start || duration);
}

bool sink_event(struct sink *sink, enum event_kind kind, const union event *event, struct error *err)
{
    struct kind_state *state = &sink->kinds[kind];
    enum event_class class = event_types[kind].class;
    if (!state->writer || class == CLASS_INTERNED)
        return true;
    if (kind == EVENT_OPERATOR && event->operator_call.from_range == 1)
        return true; /* an export's copy of what its range gives again */
    if (class == CLASS_ENTITY) {
        merge_entity(state, event);
        return true;
    }
    if (class != CLASS_LOG && state->start_field >= 0) {
        int64_t start = event->field[state->start_field];
        int64_t duration = state->duration_field < 0 ? 0 : event->field[state->duration_field];
        bool is_open = duration == VALUE_NULL && kind == EVENT_RANGE;
        if (duration == VALUE_NULL && (is_open || kind == EVENT_PAGE_FAULT))
            duration = 0;
        if (!times_are_valid(class, start, duration)) {
            state->invalid++;
            return true;
        }
        if (kind == EVENT_RANGE && start + duration > sink->latest_ns)
            sink->latest_ns = start + duration;
        if (is_open) {
            event_list_add(&state->held, event);
            return true;
        }
    }
    return sink_write(sink, kind, event, err);
}

static size_t skip_valid_times(const struct kind_state *state, const struct event_batch *batch, size_t number)
{
    const enum event_class class = event_types[batch->kind].class;
    const size_t count = batch->count;
    if (state->start_field < 0)
        return count;
    const struct batch_field *starts = &batch->fields[state->start_field];
    const struct batch_field *durations =
        state->duration_field < 0 ? NULL : &batch->fields[state->duration_field];
    if (!starts->values || starts->index || (durations && (!durations->values || durations->index)))
        return number;
    while (number < count &&
           times_are_valid(class, starts->values[number], durations ? durations->values[number] : 0))
        number++;
    return number;
}

/* The first event from `number` on that needs more than to be written as it is; `end` at the latest. Those
 * before `end` have valid times. */
static size_t skip_ordinary(struct sink *sink, const struct event_batch *batch, size_t number, size_t end)
{
    const struct batch_field *fields = batch->fields;
    if (batch->kind == EVENT_OPERATOR) {
        while (number < end && batch_field_at(&fields[FIELD_INDEX(operator_call, from_range)], number) != 1)
            number++;
        return number;
    }
    if (batch->kind != EVENT_RANGE)
        return end;
    const struct batch_field domains = fields[FIELD_INDEX(range, domain)],
                             names = fields[FIELD_INDEX(range, name)];
    const int64_t *starts = fields[FIELD_INDEX(range, start_ns)].values;
    const int64_t *durations = fields[FIELD_INDEX(range, duration_ns)].values;
    int64_t latest = sink->latest_ns;
    for (; number < end &&
           is_known_plain(sink, batch_field_at(&domains, number), batch_field_at(&names, number));
         number++)
        if (starts[number] + durations[number] > latest)
            latest = starts[number] + durations[number];
    sink->latest_ns = latest;
    return number;
}

/* As write_event. `renumbered` is `batch` with each reference's `numbers` in place of its ids. */
static bool write_run(struct sink *sink, const struct event_batch *batch,
                      const struct event_batch *renumbered, size_t first, size_t end, struct error *err)
{
    struct kind_state *state = &sink->kinds[batch->kind];
    for (size_t i = 0; i < state->reference_count; i++) {
        struct reference *reference = &state->references[i];
        const struct batch_field *ids = &batch->fields[reference->field];
        for (size_t number = first; ids->values && number < end; number++) {
            int64_t *id = &reference->numbers[number];
            *id = batch_field_at(ids, number);
            if (*id != VALUE_NULL && !write_reference(sink, batch->kind, reference, id, err))
                return false;
        }
    }
    return segment_writer_add_run(state->writer, renumbered, first, end, err);
}

bool sink_batch(struct sink *sink, const struct event_batch *batch, struct error *err)
{
    struct kind_state *state = &sink->kinds[batch->kind];
    if (!state->writer || !batch->count)
        return true;
    struct event_batch renumbered = *batch;
    for (size_t i = 0; i < state->reference_count; i++) {
        struct reference *reference = &state->references[i];
        if (!batch->fields[reference->field].values)
            continue;
        reference->numbers =
            memory_reserve(reference->numbers, &reference->capacity, batch->count, sizeof(int64_t));
        renumbered.fields[reference->field] = (struct batch_field){reference->numbers, NULL, batch->count};
    }
    segment_writer_start_batch(state->writer, batch);
    union event event = event_unknown;
    for (size_t first = 0, valid_end = 0, end; first < batch->count; first = end + 1) {
        if (valid_end <= first)
            valid_end = TIMED_KINDS & KIND_BIT(batch->kind) ? skip_valid_times(state, batch, first) : first;
        end = skip_ordinary(sink, batch, first, valid_end);
        if (end > first && !write_run(sink, batch, &renumbered, first, end, err))
            return false;
        if (end == batch->count)
            break;
        event_batch_read(batch, end, &event);
        if (!sink_event(sink, batch->kind, &event, err))
            return false;
    }
    return true;
}
