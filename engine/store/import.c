#include "engine/store/import.h"

#include "engine/names/names.h"
#include "engine/store/sink_state.h"
#include "schema/labels.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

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
        if (!sink_write(sink, kind, &state->held.events[i], err))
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
                        .wanted = kinds,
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
