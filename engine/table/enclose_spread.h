/* The spread of the values that groups of outer intervals enclose. The work goes by the number of intervals
 * on both sides, and not by their pairs. */
#ifndef GPUAN_TABLE_ENCLOSE_SPREAD_H
#define GPUAN_TABLE_ENCLOSE_SPREAD_H

#include "engine/table/group.h"
#include "engine/table/intervals.h"

enum spread_figure {
    SPREAD_KEY,
    SPREAD_INNER_ROWS, /* each counted once */
    SPREAD_OUTER_ROWS, /* those that enclose any */
    /* For the rest, a value counts once for each of the key's rows around it. */
    SPREAD_COUNT,
    SPREAD_TOTAL,
    SPREAD_MIN,
    SPREAD_MAX,
    SPREAD_MEAN,
    SPREAD_MEDIAN,
    SPREAD_STDDEV,
    SPREAD_FIGURES,
};

/* Gives a row for each key that encloses a value. `values` are integers of the inner rows, and a row with
 * NULL is ignored. `keys` groups the outer rows. */
void enclose_spread(struct workspace *space, const struct intervals *inner, const struct column *values,
                    const struct intervals *outer, const struct grouping *keys,
                    struct column *figures[SPREAD_FIGURES]);

#endif
