/* One pass over some columns, with the reading spread over threads. */
#ifndef GPUAN_TABLE_SCAN_H
#define GPUAN_TABLE_SCAN_H

#include "engine/table/column.h"

struct batch {
    size_t first, count;
    int64_t (*values)[BATCH_ROWS]; /* for each column */
};

/* Sees each batch first, on any thread. It may change the values, and lower the count. */
typedef void batch_refiner(const void *context, struct batch *batch);
typedef void batch_visitor(void *context, const struct batch *batch, size_t part);

struct scan {
    const struct column *const *columns; /* one or more, ready, and of one length */
    size_t width;
    batch_refiner *refine; /* or NULL */
    batch_visitor *visit;
    void *context;
};

/* Visits the batches in order, on the calling thread, all as part 0. */
void scan_in_order(const struct scan *scan);

/* How many parts are worth having, if each needs `state_bytes` of its own: at least 1. */
size_t scan_parts(size_t rows, size_t state_bytes);

/* Cuts the rows into that many parts, and visits each on one thread. The cuts depend on --jobs, so what is
 * merged from the parts must be exact. */
void scan_in_parts(const struct scan *scan, size_t parts);

/* Keeps the rows for which the column numbered `tested` is not NULL. */
void batch_keep_known(struct batch *batch, size_t width, size_t tested);

#endif
