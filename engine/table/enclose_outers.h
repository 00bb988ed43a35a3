/* The outer side of a walk through time, for enclose_statistics.c and enclose_keys.c. */
#ifndef GPUAN_TABLE_ENCLOSE_OUTERS_H
#define GPUAN_TABLE_ENCLOSE_OUTERS_H

#include "engine/table/intervals.h"

#include <stdlib.h>

/* An outer interval that has started. Each walk has its own use for `place` and `number`. */
struct open_interval {
    int64_t start, end;
    size_t place, number;
};

/* The outer intervals: those still to come, and the open ones in a heap with the first to end on top. */
struct outers {
    struct interval_reader *reader;
    struct interval next;
    bool has_next;
    struct open_interval *heap;
    size_t count, capacity;
};

static inline void outers_advance(struct outers *outers)
{
    outers->has_next = interval_read(outers->reader, &outers->next);
}

static inline struct outers outers_new(const struct intervals *intervals)
{
    struct outers outers = {.reader = interval_reader_new(intervals)};
    outers_advance(&outers);
    return outers;
}

static inline void outers_free(struct outers *outers)
{
    interval_reader_free(outers->reader);
    free(outers->heap);
}

/* Whether `next` has started when `now` does. Skips those that have ended by then. */
static inline bool outers_due(struct outers *outers, const struct interval *now)
{
    while (outers->has_next && (outers->next.group != now->group ? outers->next.group < now->group
                                                                 : outers->next.start <= now->start)) {
        if (outers->next.group == now->group && outers->next.end > now->start)
            return true;
        outers_advance(outers);
    }
    return false;
}

static inline void outers_push(struct outers *outers, struct open_interval item)
{
    if (outers->count == outers->capacity)
        outers->heap = memory_reserve(outers->heap, &outers->capacity, outers->count + 1, sizeof item);
    size_t at = outers->count++;
    for (; at && outers->heap[(at - 1) / 2].end > item.end; at = (at - 1) / 2)
        outers->heap[at] = outers->heap[(at - 1) / 2];
    outers->heap[at] = item;
}

/* Takes out an interval that ends by `time`, if there is one. */
static inline bool outers_pop(struct outers *outers, int64_t time, struct open_interval *out)
{
    struct open_interval *heap = outers->heap;
    if (!outers->count || heap[0].end > time)
        return false;
    *out = heap[0];
    if (!--outers->count)
        return true;
    struct open_interval last = heap[outers->count];
    size_t at = 0;
    for (size_t child = 1; child < outers->count; at = child, child = 2 * at + 1) {
        child += child + 1 < outers->count && heap[child + 1].end < heap[child].end;
        if (heap[child].end >= last.end)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return true;
}

#endif
