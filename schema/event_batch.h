/* Events of one kind, held by field. What repeats from event to event can be held once, so that whoever takes
 * the batch works on each distinct combination once too. */
#ifndef GPUAN_SCHEMA_EVENT_BATCH_H
#define GPUAN_SCHEMA_EVENT_BATCH_H

#include "schema/events.h"

/* Fields that have the same `index` have the same `rows`, and together they are a lookup table. */
struct batch_field {
    int64_t *values;      /* NULL if no event has one */
    const int64_t *index; /* for each event, its row in `values`; NULL if each event has its own */
    size_t rows;          /* of `values` */
};

struct event_batch {
    enum event_kind kind;
    size_t count;
    struct batch_field fields[EVENT_MAX_FIELDS];
};

static inline int64_t batch_field_at(const struct batch_field *field, size_t number)
{
    if (!field->values)
        return VALUE_NULL;
    return field->values[field->index ? (size_t)field->index[number] : number];
}

/* Sets the fields of the batch's kind, and leaves the rest of `event` as it was. */
static inline void event_batch_read(const struct event_batch *batch, size_t number, union event *event)
{
    for (size_t i = 0, count = event_types[batch->kind].field_count; i < count; i++)
        event->field[i] = batch_field_at(&batch->fields[i], number);
}

#endif
