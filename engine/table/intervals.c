#include "engine/table/intervals.h"

#include "engine/table/sort.h"

#include <stdlib.h>

struct column *intervals_order(struct workspace *space, const struct intervals *intervals)
{
    const struct sort_key keys[] = {
        {intervals->group, false}, {intervals->start, false}, {intervals->end, true}};
    return sort_rows(space, keys, COUNT_OF(keys));
}

struct interval_reader *interval_reader_in_order(const struct intervals *intervals, struct column *order)
{
    struct interval_reader *reader = memory_zeroed(1, sizeof *reader);
    reader->intervals = *intervals;
    reader->order = order;
    return reader;
}

struct interval_reader *interval_reader_new(const struct intervals *intervals)
{
    struct interval_reader *reader = interval_reader_in_order(intervals, NULL);
    reader->order = intervals_order(&reader->scratch, intervals);
    return reader;
}

void interval_reader_rewind(struct interval_reader *reader)
{
    reader->next_batch = reader->at = reader->count = 0;
}

void interval_reader_free(struct interval_reader *reader)
{
    pool_clear(&reader->scratch.pool);
    free(reader);
}

bool interval_reader_refill(struct interval_reader *reader)
{
    reader->at = 0;
    reader->count = batch_size(reader->next_batch, reader->order->rows);
    column_read(reader->order, reader->next_batch, reader->count, reader->rows);
    column_gather(reader->intervals.group, reader->rows, reader->count, reader->groups);
    column_gather(reader->intervals.start, reader->rows, reader->count, reader->starts);
    column_gather(reader->intervals.end, reader->rows, reader->count, reader->ends);
    reader->next_batch += reader->count;
    return reader->count > 0;
}
