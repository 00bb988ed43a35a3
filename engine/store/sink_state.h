/* What sink.c, sink_diagnostics.c and import.c share. */
#ifndef GPUAN_STORE_SINK_STATE_H
#define GPUAN_STORE_SINK_STATE_H

#include "engine/store/import.h"
#include "engine/store/interned.h"
#include "engine/store/sink.h"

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
    kind_set wanted;
    struct dictionary texts;
    struct kind_state kinds[EVENT_KIND_COUNT];
    struct interned_tree trees[EVENT_KIND_COUNT]; /* of interned kinds */
    int64_t origin_ns, end_ns, latest_ns;
    int64_t *demangled; /* by mangled name's id: the demangled one's, plus one */
    struct buffer name;
    struct plain_range plain_ranges[RECENT_RANGES]; /* by name's id; spares parsing it again */
};

static inline union event *event_list_add(struct event_list *list, const union event *event)
{
    list->events = memory_reserve(list->events, &list->capacity, list->count + 1, sizeof *event);
    list->events[list->count] = *event;
    return &list->events[list->count++];
}

/* Writes an event that needs no more checks, and for a range the operator that it stands for. */
bool sink_write(struct sink *sink, enum event_kind kind, const union event *event, struct error *err);

#endif
