/* The field numbers are those of xplane.proto, in XLA's profiler. */
#include "importers/xplane/plane.h"

#include "importers/conventions.h"

#include <stdlib.h>

enum {
    PLANE_LINE = WIRE_BYTES(3),
    PLANE_EVENT_TYPE = WIRE_BYTES(4),
    PLANE_STAT_TYPE = WIRE_BYTES(5),
    PLANE_STAT = WIRE_BYTES(6),
    ENTRY_KEY = WIRE_NUMBER(1),
    ENTRY_VALUE = WIRE_BYTES(2),
    TYPE_NAME = WIRE_BYTES(2),
    TYPE_DISPLAY_NAME = WIRE_BYTES(4),
    TYPE_STAT = WIRE_BYTES(5),
    LINE_ID = WIRE_NUMBER(1),
    LINE_NAME = WIRE_BYTES(2),
    LINE_START_NS = WIRE_NUMBER(3),
    LINE_EVENT = WIRE_BYTES(4),
    XEVENT_TYPE = WIRE_NUMBER(1),
    XEVENT_OFFSET_PS = WIRE_NUMBER(2),
    XEVENT_DURATION_PS = WIRE_NUMBER(3),
    XEVENT_STAT = WIRE_BYTES(4),
    XEVENT_OCCURRENCES = WIRE_NUMBER(5),
    XSTAT_TYPE = WIRE_NUMBER(1),
    XSTAT_UNSIGNED = WIRE_NUMBER(3),
    XSTAT_SIGNED = WIRE_NUMBER(4),
    XSTAT_TEXT = WIRE_BYTES(5),
    XSTAT_REFERENCE = WIRE_NUMBER(7),
};

enum { PS_A_NS = 1000, PROGRESS_BYTES = 1 << 20 };

/* A stat's type is also how a text is stored once: other stats refer to it for its name. */
struct stat_type {
    int64_t name;
    enum xplane_stat stat; /* STAT_COUNT for one that is not read */
};

struct event_type_info {
    int64_t name, display_name;
    struct xplane_stats *stats; /* those that all its events have; mostly NULL */
};

int64_t xplane_sink_text(struct xplane_reader *reader, int64_t text)
{
    if (text == VALUE_NULL)
        return VALUE_NULL;
    reader->sink_texts = xplane_grow(reader->sink_texts, &reader->sink_text_capacity, (size_t)text + 1,
                                     sizeof *reader->sink_texts);
    if (!reader->sink_texts[text])
        reader->sink_texts[text] = sink_string(reader->sink, xplane_string(reader, text)) + 1;
    return reader->sink_texts[text] - 1;
}

struct xplane_memo *xplane_recall(struct xplane_reader *reader, enum xplane_memo_use use, int64_t text,
                                  int64_t second, int64_t third)
{
    size_t place = text == VALUE_NULL ? 0 : (size_t)text + 1;
    reader->memos[use] =
        xplane_grow(reader->memos[use], &reader->memo_counts[use], place + 1, sizeof(struct xplane_memo));
    struct xplane_memo *memo = &reader->memos[use][place];
    if (memo->others[0] != second || memo->others[1] != third)
        *memo = (struct xplane_memo){.others = {second, third}};
    return memo;
}

void xplane_note_damage(struct xplane_reader *reader, uint64_t at)
{
    if (!reader->damaged_count++ || at < reader->first_damage_at)
        reader->first_damage_at = at;
}

static int64_t read_text(struct xplane_reader *reader, struct wire_span bytes)
{
    size_t size;
    const char *text = wire_text(&reader->wire, bytes, &size);
    return dictionary_add(&reader->texts, text, size);
}

/* False if it is there already. */
static bool add_id(struct id_map *ids, int64_t id)
{
    size_t count = ids->all.count;
    if (tuple_set_add(&ids->all, &id) != count)
        return false;
    if ((uint64_t)id < DIRECT_IDS) {
        ids->direct = xplane_grow(ids->direct, &ids->direct_count, (size_t)id + 1, sizeof *ids->direct);
        ids->direct[id] = (uint32_t)count + 1;
    }
    return true;
}

/* Its number, or -1. */
static inline int64_t find_id(const struct id_map *ids, int64_t id)
{
    if ((uint64_t)id < ids->direct_count && ids->direct[id])
        return ids->direct[id] - 1;
    return tuple_set_find(&ids->all, &(int64_t){id});
}

static inline const struct stat_type *find_stat_type(const struct xplane_plane *plane, int64_t id)
{
    int64_t number = plane->stat_types ? find_id(&plane->stat_ids, id) : -1;
    return number < 0 ? NULL : &plane->stat_types[number];
}

/* False if it is damaged. */
static inline bool read_stat(struct xplane_reader *reader, const struct xplane_plane *plane,
                             struct wire_span bytes, struct xplane_stats *stats)
{
    const struct stat_type *type = NULL;
    struct wire_field field, value = {0};
    while (wire_next(&reader->wire, &bytes, &field)) {
        if (field.key != XSTAT_TYPE) {
            value = field;
            continue;
        }
        type = find_stat_type(plane, field.number);
        if (!type || type->stat == STAT_COUNT)
            return type != NULL;
    }
    if (!type && !(type = find_stat_type(plane, 0))) /* an id of 0 is not written */
        return false;
    if (type->stat == STAT_COUNT || bytes.is_damaged)
        return !bytes.is_damaged;
    uint64_t bit = UINT64_C(1) << type->stat;
    const struct stat_type *referred =
        value.key == XSTAT_REFERENCE ? find_stat_type(plane, value.number) : NULL;
    if (value.key == XSTAT_UNSIGNED || value.key == XSTAT_SIGNED) {
        stats->value[type->stat] = value.number;
        stats->numbers |= bit;
        stats->texts &= ~bit;
    } else if (value.key == XSTAT_TEXT || referred) {
        stats->value[type->stat] = referred ? referred->name : read_text(reader, value.bytes);
        stats->texts |= bit;
        stats->numbers &= ~bit;
    }
    return referred || value.key != XSTAT_REFERENCE;
}

/* Splits an entry of a map. False if it is damaged, or repeats a key, which it otherwise adds to `ids`. */
static bool read_entry(struct xplane_reader *reader, struct wire_span entry, struct id_map *ids,
                       struct wire_span *value)
{
    int64_t key = 0;
    *value = (struct wire_span){0};
    for (struct wire_field field; wire_next(&reader->wire, &entry, &field);) {
        if (field.key == ENTRY_KEY)
            key = field.number;
        else if (field.key == ENTRY_VALUE)
            *value = field.bytes;
    }
    struct wire_span rest = *value;
    for (struct wire_field field; wire_next(&reader->wire, &rest, &field);)
        ;
    return !entry.is_damaged && !rest.is_damaged && add_id(ids, key);
}

static void add_stat_type(struct xplane_reader *reader, struct xplane_plane *plane, struct wire_span bytes)
{
#define AS_STAT_NAME(NAME, name) name,
    static const char *const names[] = {XPLANE_STATS(AS_STAT_NAME)};
    struct stat_type type = {VALUE_NULL, 0};
    for (struct wire_field field; wire_next(&reader->wire, &bytes, &field);)
        if (field.key == TYPE_NAME)
            type.name = read_text(reader, field.bytes);
    while (type.stat < STAT_COUNT && strcmp(xplane_string(reader, type.name), names[type.stat]) != 0)
        type.stat++;
    plane->declared_stats |= UINT64_C(1) << type.stat;
    size_t count = plane->stat_ids.all.count;
    plane->stat_types = memory_reserve(plane->stat_types, &plane->stat_capacity, count, sizeof type);
    plane->stat_types[count - 1] = type;
}

static void add_event_type(struct xplane_reader *reader, struct xplane_plane *plane, struct wire_span bytes)
{
    struct event_type_info type = {VALUE_NULL, VALUE_NULL, NULL};
    struct xplane_stats stats = {0};
    for (struct wire_field field; wire_next(&reader->wire, &bytes, &field);) {
        if (field.key == TYPE_NAME)
            type.name = read_text(reader, field.bytes);
        else if (field.key == TYPE_DISPLAY_NAME)
            type.display_name = read_text(reader, field.bytes);
        else if (field.key == TYPE_STAT && !read_stat(reader, plane, field.bytes, &stats))
            xplane_note_damage(reader, field.bytes.at);
    }
    if (stats.numbers || stats.texts) {
        type.stats = memory_resize(NULL, 1, sizeof stats);
        *type.stats = stats;
    }
    size_t count = plane->event_ids.all.count;
    plane->event_types = memory_reserve(plane->event_types, &plane->event_capacity, count, sizeof type);
    plane->event_types[count - 1] = type;
}

int64_t xplane_plane_name(struct xplane_reader *reader, struct wire_span bytes, bool *has_lines)
{
    struct wire_span name = {0};
    *has_lines = false;
    for (struct wire_field field; wire_next(&reader->wire, &bytes, &field);) {
        *has_lines |= field.key == PLANE_LINE;
        if (field.key == PLANE_NAME)
            name = field.bytes;
    }
    if (bytes.is_damaged)
        xplane_note_damage(reader, bytes.at);
    return bytes.is_damaged ? VALUE_NULL : read_text(reader, name);
}

/* The types are written after the lines and stats that need them, so this walks the plane twice. Damage is
 * counted only `with_events`, so that it is counted once. */
void xplane_plane_open(struct xplane_reader *reader, struct wire_span bytes, bool with_events,
                       struct xplane_plane *plane)
{
    *plane = (struct xplane_plane){.bytes = bytes, .stat_ids.all.width = 1, .event_ids.all.width = 1};
    struct wire_span value;
    struct wire_field field;
    for (struct wire_span rest = bytes; wire_next(&reader->wire, &rest, &field);) {
        if (field.key != PLANE_STAT_TYPE)
            continue;
        if (read_entry(reader, field.bytes, &plane->stat_ids, &value))
            add_stat_type(reader, plane, value);
        else if (with_events)
            xplane_note_damage(reader, field.bytes.at);
    }
    for (struct wire_span rest = bytes; wire_next(&reader->wire, &rest, &field);) {
        bool is_whole = field.key != PLANE_STAT || read_stat(reader, plane, field.bytes, &plane->stats);
        if (field.key == PLANE_EVENT_TYPE && with_events) {
            is_whole = read_entry(reader, field.bytes, &plane->event_ids, &value);
            if (is_whole)
                add_event_type(reader, plane, value);
        }
        if (!is_whole && with_events)
            xplane_note_damage(reader, field.bytes.at);
    }
}

void xplane_plane_close(struct xplane_plane *plane)
{
    for (size_t i = 0; i < plane->event_ids.all.count; i++)
        free(plane->event_types[i].stats);
    tuple_set_clear(&plane->stat_ids.all);
    tuple_set_clear(&plane->event_ids.all);
    free(plane->stat_ids.direct);
    free(plane->event_ids.direct);
    free(plane->stat_types);
    free(plane->event_types);
}

/* Most files count from the profile's start, and some from 1970. */
static int64_t from_origin(struct xplane_reader *reader, int64_t time_ns)
{
    if (time_ns <= -TIME_LIMIT || time_ns >= TIME_LIMIT)
        return -TIME_LIMIT; /* which the sink refuses */
    if (time_ns < EPOCH_SIZED_NS)
        return time_ns;
    if (!reader->zero_ns)
        reader->zero_ns = origin_before(time_ns);
    return time_ns - reader->zero_ns;
}

bool xplane_next_line(struct xplane_reader *reader, struct xplane_plane *plane, struct xplane_line *line)
{
    struct wire_field field = {0};
    while (field.key != PLANE_LINE)
        if (!wire_next(&reader->wire, &plane->bytes, &field))
            return false;
    *line = (struct xplane_line){.name = VALUE_NULL, .rest = field.bytes};
    /* Every writer puts fields in the order of their numbers, so these come before the events. */
    for (struct wire_span rest = line->rest;
         wire_next(&reader->wire, &rest, &field) && field.key != LINE_EVENT; line->rest = rest) {
        if (field.key == LINE_ID)
            line->id = field.number;
        else if (field.key == LINE_NAME)
            line->name = read_text(reader, field.bytes);
        else if (field.key == LINE_START_NS)
            line->start_ns = from_origin(reader, field.number);
    }
    return true;
}

static void add_shared_stats(struct xplane_stats *stats, const struct xplane_stats *shared)
{
    uint64_t own = stats->numbers | stats->texts;
    for (enum xplane_stat stat = 0; stat < STAT_COUNT; stat++)
        if (!(own >> stat & 1))
            stats->value[stat] = shared->value[stat];
    stats->numbers |= shared->numbers & ~own;
    stats->texts |= shared->texts & ~own;
}

/* False if it is left out, and has been counted. */
static bool read_event(struct xplane_reader *reader, const struct xplane_plane *plane, int64_t line_start_ns,
                       struct wire_span bytes, struct xplane_event *event)
{
    int64_t id = 0, offset_ps = 0, duration_ps = 0, end_ps;
    uint64_t at = bytes.at;
    bool is_whole = true, is_aggregated = false;
    event->stats.numbers = event->stats.texts = 0;
    for (struct wire_field field; is_whole && wire_next(&reader->wire, &bytes, &field);) {
        if (field.key == XEVENT_STAT)
            is_whole = read_stat(reader, plane, field.bytes, &event->stats);
        else if (field.key == XEVENT_TYPE)
            id = field.number;
        else if (field.key == XEVENT_OFFSET_PS)
            offset_ps = field.number;
        else if (field.key == XEVENT_DURATION_PS)
            duration_ps = field.number;
        else
            is_aggregated |= field.key == XEVENT_OCCURRENCES;
    }
    int64_t number = plane->event_types ? find_id(&plane->event_ids, id) : -1;
    if (!is_whole || bytes.is_damaged || number < 0 ||
        __builtin_add_overflow(offset_ps, duration_ps, &end_ps)) {
        xplane_note_damage(reader, at);
        return false;
    }
    const struct event_type_info *type = &plane->event_types[number];
    if (type->stats)
        add_shared_stats(&event->stats, type->stats);
    event->name = type->name;
    event->display_name = type->display_name;
    event->start_ns = line_start_ns + offset_ps / PS_A_NS;
    /* Rounding both ends keeps nested events nested. */
    event->duration_ns = duration_ps < 0 ? -1 : end_ps / PS_A_NS - offset_ps / PS_A_NS;
    reader->aggregated_count += is_aggregated;
    return !is_aggregated;
}

bool xplane_next_event(struct xplane_reader *reader, const struct xplane_plane *plane,
                       struct xplane_line *line, struct xplane_event *event)
{
    for (struct wire_field field; wire_next(&reader->wire, &line->rest, &field);) {
        if (field.bytes.at / PROGRESS_BYTES != field.bytes.end / PROGRESS_BYTES)
            sink_progress(reader->sink, field.bytes.end, reader->wire.file_size);
        if (field.key == LINE_EVENT && read_event(reader, plane, line->start_ns, field.bytes, event))
            return true;
        if (field.key == LINE_ID || field.key == LINE_START_NS) /* too late for the events before it */
            xplane_note_damage(reader, field.bytes.at);
    }
    if (line->rest.is_damaged)
        xplane_note_damage(reader, line->rest.at);
    return false;
}
