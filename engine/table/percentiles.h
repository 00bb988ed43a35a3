/* Exact percentiles of groups, without holding all their values. */
#ifndef GPUAN_TABLE_PERCENTILES_H
#define GPUAN_TABLE_PERCENTILES_H

#include "engine/table/tally.h"

/* A real for each group, or NULL if it has no values. `tally` has the extremes. */
struct column *percentiles_find(struct workspace *space, const struct grouped_values *input,
                                const struct tally *tally, double fraction);

#endif
