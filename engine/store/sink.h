/* What an importer writes to. The sink checks each event, normalizes it and packs it into the cache,
 * in memory that grows with the distinct texts, sets and stacks, but not with the number of events. It is not
 * thread-safe. */
#ifndef GPUAN_STORE_SINK_H
#define GPUAN_STORE_SINK_H

#include "engine/base/error.h"
#include "schema/event_batch.h"

struct sink;

/* Whether this import is for `kind`. Events of other kinds are ignored, so don't decode them. */
bool sink_wants(const struct sink *sink, enum event_kind kind);
/* For a format that states its counts: refuses at once what would be refused after billions of events. */
bool sink_has_room(enum event_kind kind, size_t count, struct error *err);

/* The value for a TEXT field, good for any kind until the import ends. Costs one hash of the text. */
int64_t sink_text(struct sink *sink, const char *text, size_t size);
/* The same for a C string; a NULL pointer gives VALUE_NULL. */
int64_t sink_string(struct sink *sink, const char *text);

/* The value for an `attributes` field: `set`, which is VALUE_NULL to start one, with one more attribute.
 *
 *     int64_t key = sink_string(sink, "bytes");
 *     event.range.attributes = sink_attribute(sink, VALUE_NULL, attribute_integer(key, 8));
 *
 * Order does not matter, but for a key that is given twice, whose later value counts. Equal sets are stored
 * once, and only if an event uses them. Like a text's, the value is good for any kind until the import ends.
 */
int64_t sink_attribute(struct sink *sink, int64_t set, struct ev_attribute attribute);
/* The same for a `stack` field: `frame`, called from the stack `frame.parent_id`, or outermost for
 * VALUE_NULL. */
int64_t sink_frame(struct sink *sink, struct ev_stack_frame frame);
/* Either of those, for code that handles any interned kind. What goes past MAX_SET_ATTRIBUTES or
 * MAX_STACK_FRAMES is left out, and is a loss of each kind that uses the result. */
int64_t sink_intern(struct sink *sink, enum event_kind kind, const union event *row);

/* Copies `event`. One whose times cannot be right is counted in `diagnostics` and skipped. A range
 * with an unknown duration is closed at the capture's end and flagged. A kernel needs only one of its
 * three names. A range that stands for an operator (see operator_name.h) also makes that operator.
 * Fails only if the cache does; return that error unchanged. */
bool sink_event(struct sink *sink, enum event_kind kind, const union event *event, struct error *err);
/* The same as sink_event for each of the batch's events, and several times as fast. */
bool sink_batch(struct sink *sink, const struct event_batch *batch, struct error *err);

/* The capture's origin in nanoseconds since 1970, and its end from that origin. Either may be
 * VALUE_NULL. Call it in every import, whatever the kinds. */
void sink_clock(struct sink *sink, int64_t origin_ns, int64_t end_ns);

/* Records that data of `kind` was lost, or for EVENT_DIAGNOSTIC data of the capture as a whole.
 * `count` may be VALUE_NULL. Every report that reads the kind prints the message after the input's
 * name. Ignored unless the kind is wanted, so that each loss is stored once. */
void sink_loss(struct sink *sink, enum event_kind kind, const char *code, int64_t count, const char *format,
               ...) PRINTF_LIKE(5, 6);

/* The same for a warning that is no loss, such as that sizes are approximate. */
void sink_caveat(struct sink *sink, enum event_kind kind, const char *code, const char *message);

/* The same for information, which is in `diagnostics` but which reports do not print. */
void sink_note(struct sink *sink, enum event_kind kind, const char *code, const char *message);

/* Stores a setting of the whole capture; nothing for a NULL value. */
void sink_setting(struct sink *sink, const char *name, const char *value);
/* Says what the input is, as in "an nvprof trace CSV", and which timed kinds its format holds, so that a
 * report can explain the absence of any other. Stores nothing for a format that holds them all. */
void sink_format(struct sink *sink, const char *description, kind_set holds);

/* How far the import has come, in any unit. Cheap enough to call every few thousand events. */
void sink_progress(struct sink *sink, uint64_t done, uint64_t total);

#endif
