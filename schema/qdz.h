/* Writing .qdz captures; docs/reference/qdz-format.md is the specification, and qdz_reader.h the other half.
 *
 * This code runs inside profiled programs: it checks every allocation, keeps no global state and
 * does no I/O of its own.
 *
 * Attributes and stacks. Set an event's `attributes` or `stack` to any number of your own, and give the
 * callback of that name, which turns the number into an array. The writer calls it during the call that is
 * handed the event and never later, so the number need mean nothing afterwards, and one scratch array will
 * do:
 *
 *     self->scratch[0] = attribute_integer(text_id("bytes"), 4096);
 *     self->scratch[1] = attribute_real(text_id("loss"), 0.25);
 *     self->scratch_count = 2;
 *     event.range.attributes = 0;        // `attributes` returns self->scratch for it
 *     qdz_writer_add(writer, EVENT_RANGE, &event);
 *
 * Keys and text values are ids for `text`, like any TEXT field. The writer finds the repeats, and puts each
 * distinct set and stack once in each block that uses it, so its memory is bounded and blocks stay
 * independent. */
#ifndef GPUAN_SCHEMA_QDZ_H
#define GPUAN_SCHEMA_QDZ_H

#include "schema/events.h"

struct qdz_writer_options {
    uint64_t writer_id;      /* random; it scopes pids */
    uint32_t first_sequence; /* 0, unless this continues another writer's blocks */
    int64_t origin_ns;       /* since 1970, or VALUE_NULL */
    int zstd_level;
    bool will_close;  /* promises qdz_writer_close, so that readers can tell a cut between blocks */
    bool is_observer; /* its processes may have writers of their own, with the same origin */
    void *context;
    /* The text of a TEXT field's value, which is any number from 0 up that the caller chose. */
    const char *(*text)(void *context, int64_t id, size_t *size);
    /* Optional: without one, the field is written as unknown. Each gives `count` rows, whose first field is
     * not read. Frames go from the outermost. Rows past MAX_SET_ATTRIBUTES or MAX_STACK_FRAMES are left out.
     */
    const struct ev_attribute *(*attributes)(void *context, int64_t id, size_t *count);
    const struct ev_stack_frame *(*stack)(void *context, int64_t id, size_t *count);
    /* Receives each finished block, whole. Returning false fails the call that finished it. */
    bool (*write)(void *context, const void *bytes, size_t size, enum event_kind kind, size_t events);
};

/* Gathers events into one block a kind, and writes a block when it is full. Not thread-safe. Functions
 * fail when memory or `write` does; the block concerned is then lost, and the writer can go on. */
struct qdz_writer;

struct qdz_writer *qdz_writer_new(const struct qdz_writer_options *options);
/* `kind` is not an interned one. */
bool qdz_writer_add(struct qdz_writer *writer, enum event_kind kind, const union event *event);
/* Writes every part-filled block. After it, text ids given earlier are not asked for again. */
bool qdz_writer_flush(struct qdz_writer *writer);
/* Flushes, then writes the ranges that are open now (duration unknown), replacing the set written
 * before. A reader keeps those of the last set that no later range closes. */
bool qdz_writer_open_ranges(struct qdz_writer *writer, const union event *ranges, size_t count);
/* Says that the capture ran at least until `end_ns`; blocks written from now on carry it. */
void qdz_writer_reach(struct qdz_writer *writer, int64_t end_ns);
/* Flushes, then writes an empty block that marks the end. The writer can still be used afterwards. */
bool qdz_writer_close(struct qdz_writer *writer);
/* Does not flush. */
void qdz_writer_free(struct qdz_writer *writer);

#endif
