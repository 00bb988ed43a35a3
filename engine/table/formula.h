/* The arithmetic behind FORM_FORMULA columns. */
#ifndef GPUAN_TABLE_FORMULA_H
#define GPUAN_TABLE_FORMULA_H

#include "engine/table/column.h"

/* The operation written as "+", "min", "<=", ..., or -1. */
int formula_operation(const char *symbol);
enum value_type formula_type(enum value_type left, enum operation operation, enum value_type right);
/* Once its bounds are set: whether it is sure to give no NULL. */
bool formula_lacks_nulls(const struct column *formula);
void formula_bounds(const struct column *formula, int64_t *low, int64_t *high);
/* Leaves the results in `left`, and may overwrite `right`. */
void formula_apply(const struct column *formula, int64_t *left, int64_t *right, size_t count);

#endif
