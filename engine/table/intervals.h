/* Intervals in groups, read in time order: what the sweep and the enclosing-range search share. */
#ifndef GPUAN_TABLE_INTERVALS_H
#define GPUAN_TABLE_INTERVALS_H

#include "engine/table/column.h"

/* Ready integer columns of one length. Intervals of different groups have nothing to do with each
 * other. Rows with an unknown time, or an end before their start, are ignored. */
struct intervals {
    struct column *group, *start, *end;
};

struct interval {
    int64_t row, group, start, end;
};

/* Reads by group, then start, then the longer first, then row. */
struct interval_reader {
    struct workspace scratch;
    struct intervals intervals;
    struct column *order;
    size_t next_batch, at, count;
    int64_t rows[BATCH_ROWS], groups[BATCH_ROWS], starts[BATCH_ROWS], ends[BATCH_ROWS];
};

struct interval_reader *interval_reader_new(const struct intervals *intervals);
/* The same in two steps, for reading again without sorting again. */
struct column *intervals_order(struct workspace *space, const struct intervals *intervals);
struct interval_reader *interval_reader_in_order(const struct intervals *intervals, struct column *order);
void interval_reader_rewind(struct interval_reader *reader);
void interval_reader_free(struct interval_reader *reader);
bool interval_reader_refill(struct interval_reader *reader);

static inline bool interval_read(struct interval_reader *reader, struct interval *out)
{
    do {
        if (reader->at == reader->count && !interval_reader_refill(reader))
            return false;
        size_t at = reader->at++;
        *out = (struct interval){reader->rows[at], reader->groups[at], reader->starts[at], reader->ends[at]};
    } while (out->start == VALUE_NULL || out->end < out->start);
    return true;
}

/* Values of a column at the rows that a reader gives, gathered once a batch. It starts zeroed. */
struct gathered {
    size_t batch;
    int64_t values[BATCH_ROWS];
};

/* The column's value in the row that was read last. */
static inline int64_t interval_value(const struct interval_reader *reader, const struct column *column,
                                     struct gathered *gathered)
{
    if (gathered->batch != reader->next_batch)
        column_gather(column, reader->rows, reader->count, gathered->values);
    gathered->batch = reader->next_batch;
    return gathered->values[reader->at - 1];
}

/* The earliest end of an interval that encloses this one. */
static inline int64_t interval_reach(int64_t start, int64_t end)
{
    return end == start && end < INT64_MAX ? end + 1 : end;
}

#endif
