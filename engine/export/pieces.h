/* Thins a row of a timeline out, by merging runs of short events. */
#ifndef GPUAN_EXPORT_PIECES_H
#define GPUAN_EXPORT_PIECES_H

#include <stddef.h>
#include <stdint.h>

enum { ROW_KINDS = 4 }; /* a stream has the most: kernels, copies, memsets and graphs */

struct row_event {
    uint64_t start, end;  /* from the timeline's start */
    uint32_t label, kind; /* the kind is below ROW_KINDS */
};

/* Its events are in order of start. */
struct row {
    struct row_event *events;
    size_t count, capacity;
    size_t weight; /* its shares of the budget */
};

/* One event, or several that were merged. */
struct piece {
    uint64_t start, end;
    uint64_t busy; /* the length of the events' union */
    size_t count;
    size_t label; /* of the longest event of the kind that took the most time */
};

/* The piece that starts with the event `first`. It takes in the events that follow for as long as it stays
 * shorter than `grain`, and any that overlap it. So a grain of 0 merges only overlaps. */
struct piece pieces_next(const struct row *row, size_t first, uint64_t grain);

/* A grain, close to the finest, that leaves at most `limit` pieces; or else the coarsest. */
uint64_t pieces_grain(const struct row *row, size_t limit);

/* The most pieces a share can have if all the rows are to keep to `budget`; at least 1. Rows with few events
 * thus stay exact. */
size_t pieces_share(const struct row *rows, size_t count, size_t budget);

#endif
