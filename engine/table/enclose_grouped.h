/* What grouping the pairs of enclose_all would give, without making them: there can be as many as the
 * product of both sides. */
#ifndef GPUAN_TABLE_ENCLOSE_GROUPED_H
#define GPUAN_TABLE_ENCLOSE_GROUPED_H

#include "engine/table/intervals.h"
#include "engine/table/statistics.h"

/* Returns the outer rows that enclose any inner one, in time order, and answers each request about the
 * `values` of the inner rows in each. The statistics are those that summary_supports. */
struct column *enclose_statistics(struct workspace *space, const struct intervals *inner,
                                  const struct intervals *outer, struct column *const *values,
                                  struct statistic_request *requests, size_t count);

/* A row for each inner row and each key of the outer rows that enclose it. */
struct key_pairs {
    struct column *inner, *key;
    struct column *pairs; /* how many pairs of enclose_all it stands for */
    /* Counts each outer row once for each class that it encloses a row of. */
    struct column *distinct;
};

/* `keys` groups the outer rows. `classes` groups the inner ones, and none spans two groups of intervals.
 * `keep_unenclosed` and the result are those of enclose_all, but it also gives up past `limit` rows. */
bool enclose_keys(struct workspace *space, const struct intervals *inner, const struct grouping *classes,
                  const struct intervals *outer, const struct grouping *keys, bool keep_unenclosed,
                  size_t limit, struct key_pairs *out);

#endif
