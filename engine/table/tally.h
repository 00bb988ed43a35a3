/* The count, sum, extremes and spread of each group's values. */
#ifndef GPUAN_TABLE_TALLY_H
#define GPUAN_TABLE_TALLY_H

#include "engine/table/scan.h"

__extension__ typedef __int128 wide_sum;
__extension__ typedef unsigned __int128 wrapping_sum;

/* NULL if it does not fit. */
static inline int64_t wide_sum_value(wide_sum sum)
{
    return sum <= INT64_MAX && sum >= -INT64_MAX ? (int64_t)sum : VALUE_NULL;
}

/* Ready columns of one length. Rows whose value is NULL are left out. */
struct grouped_values {
    const struct column *groups, *values;
    const struct column *weights; /* NULL if each row counts once */
    size_t group_count;
};

/* Their order in a scan. */
enum { GROUPS, VALUES, WEIGHTS };

/* As scan_in_parts, over those columns. */
void grouped_values_scan(const struct grouped_values *input, batch_refiner *refine, batch_visitor *visit,
                         void *context, size_t parts);

enum tally_need { NEED_SUM = 1, NEED_MIN = 2, NEED_MAX = 4, NEED_SQUARES = 8 };

/* Arrays by group. One is there only if it is needed, as groups can number millions. */
struct tally {
    uint32_t *rows;
    uint64_t *weight;
    wide_sum *sum; /* of integers */
    long double *real_sum;
    int64_t *min, *max;
    double *squares; /* of the distances from the mean */
};

/* One pass; two for the squares of reals, or of integers that are too far apart to square exactly. */
struct tally tally_groups(struct pool *pool, const struct grouped_values *input, unsigned needs);

static inline uint64_t tally_count(const struct tally *tally, size_t group)
{
    return tally->weight ? tally->weight[group] : tally->rows[group];
}

/* The distance from `min` up to `value`, which loses nothing to their size. */
static inline double value_above(enum value_type type, int64_t value, int64_t min)
{
    return type == TYPE_REAL ? real_decode(value) - real_decode(min)
                             : (double)((uint64_t)value - (uint64_t)min);
}

#endif
