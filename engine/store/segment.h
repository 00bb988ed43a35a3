/* A segment is one kind's events in the cache, complete in itself. Under its name and a dot it keeps:
 *
 *   sizes          the numbers of enum segment_size; written last, so it marks the segment as whole
 *   place, shape   for each event, its row in that dimension
 *   each field     a row an event, or a row a dimension entry
 *   text           the NUL-terminated strings that its TEXT fields number
 *
 * Rows of other kinds may be attached to it, as segments named KIND+OTHER: the diagnostics that say what
 * importing it lost, and the rows of each interned kind that its events refer to, numbered from 0. So each
 * kind can be imported alone, in any order. */
#ifndef GPUAN_STORE_SEGMENT_H
#define GPUAN_STORE_SEGMENT_H

#include "engine/base/tuple_set.h"
#include "engine/store/cache.h"
#include "schema/event_batch.h"

/* The first PART_COUNT sizes are the rows of each part. */
enum segment_size {
    SIZE_TEXT_BYTES = PART_COUNT,
    SIZE_ATTACHED, /* plus a kind: how many rows of that kind are attached */
    SEGMENT_SIZE_COUNT = SIZE_ATTACHED + EVENT_KIND_COUNT,
};

struct entry_name {
    char text[128];
};

/* The name of the segment of `owner`'s own events, or of the rows of `kind` that are attached to it. */
struct entry_name segment_name(enum event_kind owner, enum event_kind kind, bool is_attached);
struct entry_name segment_entry(const char *segment, const char *entry);

/* What the rows of a batch's lookup table have become in a dimension. */
struct known_entries {
    const int64_t *index; /* the table's; NULL unless one table has all of the dimension's fields */
    int64_t *entries;     /* for each of its rows; negative until an event uses that row */
    size_t capacity;
};

bool segment_has_room(const struct event_type *type, size_t rows, struct error *err);

struct segment_writer {
    struct cache *cache;
    struct entry_name name;
    const struct event_type *type;
    size_t rows;
    size_t fields[PART_COUNT][EVENT_MAX_FIELDS]; /* the fields of each part */
    size_t field_count[PART_COUNT];
    struct tuple_set dimensions[PART_COUNT]; /* for PART_PLACE and PART_SHAPE */
    size_t last_entry[PART_COUNT];
    struct known_entries known[PART_COUNT];
    int64_t *chunk; /* CACHE_CHUNK_ROWS values for each FACT field, then for place, then for shape */
    size_t held;
    size_t attached[EVENT_KIND_COUNT]; /* for the caller to set before it finishes: see SIZE_ATTACHED */
};

struct segment_writer *segment_writer_new(struct cache *cache, struct entry_name name, enum event_kind kind);
bool segment_writer_add(struct segment_writer *writer, const union event *event, struct error *err);
/* To add events of a batch, call the first once, and the second for each run of them. Between the calls only
 * the batch's FACT fields may change. The segment is the same as if they had been added one by one. */
void segment_writer_start_batch(struct segment_writer *writer, const struct event_batch *batch);
bool segment_writer_add_run(struct segment_writer *writer, const struct event_batch *batch, size_t first,
                            size_t end, struct error *err);
/* Calls `amend` on an event that has only the SHAPE fields of each distinct shape, and keeps its changes. */
void segment_writer_amend_shapes(struct segment_writer *writer, void (*amend)(void *, union event *),
                                 void *context);
/* `texts` is what the TEXT fields were numbered by. */
bool segment_writer_finish(struct segment_writer *writer, const struct dictionary *texts, struct error *err);
void segment_writer_free(struct segment_writer *writer);

#endif
