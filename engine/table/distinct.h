/* Counting distinct values. */
#ifndef GPUAN_TABLE_DISTINCT_H
#define GPUAN_TABLE_DISTINCT_H

#include "engine/table/group.h"

/* For each group, how many different values other than NULL it has. */
struct column *distinct_count(struct workspace *space, const struct grouping *grouping,
                              struct column *values);

#endif
