/* Finding the value of a given rank, from 0, in an array. */
#ifndef GPUAN_TABLE_SELECTION_H
#define GPUAN_TABLE_SELECTION_H

#include "engine/table/column.h"

/* Puts the value of rank `rank` in its place, with no smaller one after it. */
void select_rank(int64_t *values, size_t count, size_t rank);

/* The number that lies `share` of the way from the value of that rank to the next. Reorders `values`. */
double select_between(enum value_type type, int64_t *values, size_t count, size_t rank, double share);

/* Reorders `values`, of which there is at least one. */
double select_percentile(enum value_type type, int64_t *values, size_t count, double fraction);

/* The value of that rank if each counts as often as its weight. They lie from `low` to `spread` above it. */
int64_t select_weighted(const int64_t *values, const uint32_t *weights, size_t count, int64_t low,
                        uint64_t spread, uint64_t rank);

/* The number that lies `share` of the way from `lower` to `upper`. */
double interpolate(enum value_type type, int64_t lower, int64_t upper, double share);

#endif
