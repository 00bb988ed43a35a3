/* The interval sweep. Intervals are half-open: two that touch do not overlap, and one of no length
 * overlaps nothing, though it counts towards its group's first start and last end. */
#ifndef GPUAN_TABLE_SWEEP_H
#define GPUAN_TABLE_SWEEP_H

#include "engine/table/intervals.h"

enum { MAX_LAYERS = 8 };

/* Each group's time from first start to last end, cut wherever an interval starts or ends. Rows are
 * in time order within a group, and none is empty. `start`, `before` and `after` are not ready. */
struct segments {
    struct column *group, *start, *duration;
    struct column *active;             /* intervals that cover the segment */
    struct column *layers[MAX_LAYERS]; /* how many of them are in each layer */
    struct column *before, *after; /* a row that ends where it starts, and one that starts where it ends */
};

/* `layer` gives each row a number below `layer_count`, or NULL. */
struct segments sweep_segments(struct workspace *space, const struct intervals *intervals,
                               const struct column *layer, size_t layer_count);

/* For each pair of keys, first <= second: how many pairs of their intervals overlap, and for how long in all.
 */
struct overlaps {
    struct column *first, *second, *count, *duration;
};

/* `key` numbers the rows from 0 to below `key_count`, and no key is in two groups. */
struct overlaps sweep_overlaps(struct workspace *space, const struct intervals *intervals,
                               const struct column *key, size_t key_count);

/* For each row of `intervals`, how much of it lies within the union of `cover` in its group. */
struct column *sweep_covered(struct workspace *space, const struct intervals *intervals,
                             const struct intervals *cover);

#endif
