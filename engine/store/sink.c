#include "engine/store/sink.h"

#include "engine/names/names.h"
#include "engine/names/operator_name.h"
#include "engine/store/import.h"
#include "engine/store/interned.h"
#include "schema/labels.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct event_list {
    union event *events;
    size_t count, capacity;
};

/* A field that refers to an interned kind. */
struct reference {
    size_t field;
    int64_t cut_count; /* events whose set or stack was too long */
    int64_t *numbers;  /* of a batch's events, in the segment */
    size_t capacity;
};

struct kind_state {
    struct segment_writer *writer; /* NULL unless the kind is wanted */
    int start_field, duration_field;
    int64_t invalid;
    struct event_list held; /* entities, to be merged; or open ranges, to be closed */
    struct tuple_set entity_keys;
    struct event_list losses;
    struct reference references[EVENT_MAX_FIELDS];
    size_t reference_count;
    struct interned_use *uses; /* by kind; NULL until an event refers to something */
};

enum { RECENT_RANGES = 1024 };

/* The texts of a range that stands for no operator. */
struct plain_range {
    int64_t domain, name;
    bool is_set;
};

struct sink {
    const struct store_options *options;
    struct cache *cache;
    struct dictionary texts;
    struct kind_state kinds[EVENT_KIND_COUNT];
    struct interned_tree trees[EVENT_KIND_COUNT]; /* of interned kinds */
    int64_t origin_ns, end_ns, latest_ns;
    int64_t *demangled; /* by mangled name's id: the demangled one's, plus one */
    struct buffer name;
    struct plain_range plain_ranges[RECENT_RANGES]; /* by name's id; spares parsing it again */
};

static union event *list_add(struct event_list *list, const union event *event)
{
    list->events = memory_reserve(list->events, &list->capacity, list->count + 1, sizeof *event);
    list->events[list->count] = *event;
    return &list->events[list->count++];
}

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
        sink->options->progress(sink->options->context, done < total ? (double)done / (double)total : 1);
}

static void add_diagnostic(struct sink *sink, enum event_kind kind, const char *severity, const char *code,
                           int64_t count, const char *message, bool lost)
{
    if (!sink_wants(sink, kind))
        return;
    bool of_whole_capture = KIND_BIT(kind) & METADATA_KINDS;
    struct ev_diagnostic *diagnostic =
        &list_add(&sink->kinds[of_whole_capture ? EVENT_DIAGNOSTIC : kind].losses, &event_unknown)
             ->diagnostic;
    diagnostic->severity = sink_string(sink, severity);
    diagnostic->origin = sink_string(sink, "import");
    diagnostic->code = sink_string(sink, code);
    diagnostic->message = sink_string(sink, message);
    diagnostic->subject = sink_string(sink, of_whole_capture ? NULL : event_types[kind].view);
    diagnostic->count = count;
    diagnostic->lost = lost;
}

void sink_loss(struct sink *sink, enum event_kind kind, const char *code, int64_t count, const char *format,
               ...)
{
    char message[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    add_diagnostic(sink, kind, "warning", code, count, message, true);
}

void sink_caveat(struct sink *sink, enum event_kind kind, const char *code, const char *message)
{
    add_diagnostic(sink, kind, "warning", code, VALUE_NULL, message, false);
}

void sink_note(struct sink *sink, enum event_kind kind, const char *code, const char *message)
{
    add_diagnostic(sink, kind, "info", code, VALUE_NULL, message, false);
}

static void merge_entity(struct kind_state *state, const union event *event)
{
    const struct segment_writer *writer = state->writer;
    int64_t key[EVENT_MAX_FIELDS];
    for (size_t i = 0; i < writer->field_count[PART_PLACE]; i++)
        key[i] = event->field[writer->fields[PART_PLACE][i]];
    size_t row = tuple_set_add(&state->entity_keys, key);
    if (row == state->held.count)
        list_add(&state->held, event);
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

void sink_format(struct sink *sink, const char *description, kind_set holds)
{
    if (holds & KIND_BIT(EVENT_RANGE))
        holds |= KIND_BIT(EVENT_OPERATOR);
    kind_set lacks = TIMED_KINDS & ~holds & ~KIND_BIT(EVENT_COUNTER); /* no one misses those in a trace */
    if (!lacks)
        return;
    struct buffer views = {0};
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++)
        if (lacks & KIND_BIT(kind))
            buffer_format(&views, "%s%s", views.size ? "," : "", event_types[kind].view);
    sink_setting(sink, "format.name", description);
    sink_setting(sink, "format.lacks", buffer_string(&views));
    buffer_free(&views);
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

static bool write_with_operator(struct sink *sink, enum event_kind kind, const union event *event,
                                struct error *err)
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
            list_add(&state->held, event);
            return true;
        }
    }
    return write_with_operator(sink, kind, event, err);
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

static void complete_kernel_names(void *context, union event *event)
{
    struct sink *sink = context;
    struct ev_kernel *kernel = &event->kernel;
    const char *mangled = dictionary_text(&sink->texts, kernel->mangled_name);
    if (kernel->name == VALUE_NULL && mangled) {
        int64_t *known = &sink->demangled[kernel->mangled_name];
        if (!*known)
            *known =
                1 + (name_demangle(mangled, &sink->name) ? sink_text(sink, sink->name.data, sink->name.size)
                                                         : kernel->mangled_name);
        kernel->name = *known - 1;
    }
    if (kernel->name == VALUE_NULL)
        kernel->name =
            kernel->base_name != VALUE_NULL ? kernel->base_name : sink_string(sink, "[unnamed kernel]");
    const char *name = dictionary_text(&sink->texts, kernel->name);
    if (kernel->base_name == VALUE_NULL && name) {
        size_t size;
        const char *base = name_base(name, &size);
        kernel->base_name = sink_text(sink, base, size);
    }
}

static void add_clock_setting(struct sink *sink, const char *name, int64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, value);
    sink_setting(sink, name, value == VALUE_NULL ? NULL : text);
}

static bool write_losses(struct sink *sink, enum event_kind kind, struct error *err)
{
    const struct event_list *losses = &sink->kinds[kind].losses;
    if (!losses->count)
        return true;
    struct segment_writer *writer =
        segment_writer_new(sink->cache, segment_name(kind, EVENT_DIAGNOSTIC, true), EVENT_DIAGNOSTIC);
    bool ok = true;
    for (size_t i = 0; ok && i < losses->count; i++)
        ok = segment_writer_add(writer, &losses->events[i], err);
    ok = ok && segment_writer_finish(writer, &sink->texts, err);
    segment_writer_free(writer);
    sink->kinds[kind].writer->attached[EVENT_DIAGNOSTIC] = losses->count;
    return ok;
}

static bool finish_references(struct sink *sink, enum event_kind kind, struct error *err)
{
    struct kind_state *state = &sink->kinds[kind];
    for (size_t i = 0; i < state->reference_count; i++) {
        const struct reference *reference = &state->references[i];
        enum event_kind target = FIELD_TARGET(event_types[kind].fields[reference->field].type);
        if (reference->cut_count)
            sink_loss(sink, kind, "over_limit", reference->cut_count,
                      "%" PRId64 " of the %s had more than %zu %s; only the first are kept",
                      reference->cut_count, event_types[kind].view, event_kind_max_depth(target),
                      event_types[target].view);
    }
    for (enum event_kind target = 0; state->uses && target < EVENT_KIND_COUNT; target++) {
        struct segment_writer *writer = state->uses[target].writer;
        if (writer && !segment_writer_finish(writer, &sink->texts, err))
            return false;
        state->writer->attached[target] = writer ? writer->rows : 0;
    }
    return true;
}

static bool finish_kind(struct sink *sink, enum event_kind kind, struct error *err)
{
    struct kind_state *state = &sink->kinds[kind];
    if (state->invalid)
        sink_loss(sink, kind, "invalid_records", state->invalid,
                  "%" PRId64 " invalid record%s left out of %s: the times are zero, or end before they start",
                  state->invalid, state->invalid == 1 ? "" : "s", event_types[kind].view);
    if (kind == EVENT_SETTING) {
        add_clock_setting(sink, SETTING_ORIGIN, sink->origin_ns);
        add_clock_setting(sink, SETTING_END, sink->end_ns);
    }
    for (size_t i = 0; kind == EVENT_RANGE && i < state->held.count; i++) {
        struct ev_range *range = &state->held.events[i].range;
        range->duration_ns =
            (sink->end_ns > sink->latest_ns ? sink->end_ns : sink->latest_ns) - range->start_ns;
        range->unfinished = 1;
    }
    if (kind == EVENT_KERNEL) {
        sink->demangled = memory_zeroed(sink->texts.count, sizeof *sink->demangled);
        segment_writer_amend_shapes(state->writer, complete_kernel_names, sink);
    }
    for (size_t i = 0; i < state->held.count; i++)
        if (!write_with_operator(sink, kind, &state->held.events[i], err))
            return false;
    return finish_references(sink, kind, err) && write_losses(sink, kind, err) &&
           segment_writer_finish(state->writer, &sink->texts, err);
}

static void start_kind(struct sink *sink, enum event_kind kind)
{
    struct kind_state *state = &sink->kinds[kind];
    state->writer = segment_writer_new(sink->cache, segment_name(kind, kind, false), kind);
    state->start_field = event_field_by_type(kind, FIELD_TIME);
    state->duration_field = event_field_by_type(kind, FIELD_DURATION);
    state->entity_keys.width = state->writer->field_count[PART_PLACE];
    for (size_t i = 0; i < event_types[kind].field_count; i++)
        if (FIELD_IS_REFERENCE(event_types[kind].fields[i].type))
            state->references[state->reference_count++].field = i;
}

static void free_kind(struct kind_state *state)
{
    segment_writer_free(state->writer);
    tuple_set_clear(&state->entity_keys);
    free(state->held.events);
    free(state->losses.events);
    for (size_t i = 0; i < state->reference_count; i++)
        free(state->references[i].numbers);
    for (enum event_kind target = 0; state->uses && target < EVENT_KIND_COUNT; target++)
        interned_use_free(&state->uses[target]);
    free(state->uses);
}

bool import_kinds(const struct store_options *options, struct cache *cache, kind_set kinds, struct error *err)
{
    struct sink sink = {.options = options,
                        .cache = cache,
                        .origin_ns = VALUE_NULL,
                        .end_ns = VALUE_NULL,
                        .latest_ns = VALUE_NULL};
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
        sink.trees[kind].kind = kind;
        if (kinds & KIND_BIT(kind))
            start_kind(&sink, kind);
    }
    bool ok = options->decode(options->input, &sink, err);
    for (enum event_kind kind = 0; ok && kind < EVENT_KIND_COUNT; kind++)
        ok = !sink.kinds[kind].writer || finish_kind(&sink, kind, err);
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
        free_kind(&sink.kinds[kind]);
        interned_tree_free(&sink.trees[kind]);
    }
    dictionary_free(&sink.texts);
    buffer_free(&sink.name);
    free(sink.demangled);
    return ok;
}
