/* The walk under every sweep: starts and ends in time order, group by group, ends first at a tie. */
#ifndef GPUAN_TABLE_SWEEP_WALK_H
#define GPUAN_TABLE_SWEEP_WALK_H

#include "engine/table/intervals.h"

#include <stdlib.h>

struct edge {
    int64_t time, group;
    uint32_t row;
    uint32_t tag; /* the row's layer or key; UINT32_MAX for NULL */
    bool is_start, is_empty;
};

/* Set `reader`, and `tags` if there are any, and zero the rest. */
struct walk {
    struct interval_reader *reader;
    const struct column *tags;
    int64_t tag_batch[BATCH_ROWS];
    size_t tags_until; /* the reader's batch that they belong to */
    struct interval next;
    bool has_next;
    struct edge *ends; /* a min-heap by time */
    size_t open, capacity;
};

static inline void walk_restart(struct walk *walk)
{
    interval_reader_rewind(walk->reader);
    walk->tags_until = 0;
    walk->has_next = interval_read(walk->reader, &walk->next);
}

static inline void walk_push_end(struct walk *walk, struct edge end)
{
    if (walk->open == walk->capacity)
        walk->ends = memory_reserve(walk->ends, &walk->capacity, walk->open + 1, sizeof end);
    size_t at = walk->open++;
    for (; at && walk->ends[(at - 1) / 2].time > end.time; at = (at - 1) / 2)
        walk->ends[at] = walk->ends[(at - 1) / 2];
    walk->ends[at] = end;
}

static inline struct edge walk_pop_end(struct walk *walk)
{
    struct edge *ends = walk->ends, first = ends[0], last = ends[--walk->open];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < walk->open; at = child) {
        child += child + 1 < walk->open && ends[child + 1].time < ends[child].time;
        if (ends[child].time >= last.time)
            break;
        ends[at] = ends[child];
    }
    ends[at] = last;
    return first;
}

static inline bool walk_next(struct walk *walk, struct edge *edge)
{
    const struct interval *next = &walk->next;
    if (walk->open &&
        (!walk->has_next || walk->ends[0].group != next->group || walk->ends[0].time <= next->start)) {
        *edge = walk_pop_end(walk);
        return true;
    }
    if (!walk->has_next)
        return false;
    struct interval_reader *reader = walk->reader;
    if (walk->tags && walk->tags_until != reader->next_batch) {
        column_gather(walk->tags, reader->rows, reader->count, walk->tag_batch);
        walk->tags_until = reader->next_batch;
    }
    int64_t tag = walk->tag_batch[reader->at - 1];
    *edge = (struct edge){next->end,
                          next->group,
                          (uint32_t)next->row,
                          tag == VALUE_NULL ? UINT32_MAX : (uint32_t)tag,
                          false,
                          next->start == next->end};
    walk_push_end(walk, *edge);
    edge->time = next->start;
    edge->is_start = true;
    walk->has_next = interval_read(reader, &walk->next);
    return true;
}

static inline void walk_free(struct walk *walk)
{
    interval_reader_free(walk->reader);
    free(walk->ends);
}

#endif
