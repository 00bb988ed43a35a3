/* Grouped statistics. NULL values are left out; a group with no values gets a count and sum of 0, and
 * NULL for the rest. */
#ifndef GPUAN_TABLE_STATISTICS_H
#define GPUAN_TABLE_STATISTICS_H

#include "engine/table/group.h"
#include "engine/table/tally.h"

enum statistic {
    STAT_COUNT,
    STAT_DISTINCT,
    STAT_FIRST, /* the value in the group's first row, NULL or not */
    /* The rest are for numbers only. */
    STAT_SUM, /* exact for integers; reals if one would overflow */
    STAT_MIN,
    STAT_MAX,
    STAT_MEAN,
    STAT_STDDEV,     /* of a sample; 0 for one value */
    STAT_PERCENTILE, /* exact, interpolating between the two nearest ranks */
};

struct statistic_request {
    enum statistic statistic;
    double fraction;       /* for a percentile, from 0 to 1 */
    struct column *result; /* one row a group */
};

/* Whether every row is a whole number from 1 to UINT32_MAX. */
bool statistics_accepts_weights(const struct column *weights);

/* Answers all requests about `values`, which share their passes over it. If there are `weights`, each row
 * counts that many times; the values are then integers, and no request is for DISTINCT or FIRST. */
void statistics_compute(struct workspace *space, const struct grouping *grouping, struct column *values,
                        const struct column *weights, struct statistic_request *requests, size_t count);

/* The running total of an integer column within each group, in row order. */
struct column *statistics_running_sum(struct workspace *space, const struct grouping *grouping,
                                      const struct column *values);

#endif
