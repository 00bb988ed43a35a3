/* Arrays of integers in ascending order. */
#ifndef GPUAN_BASE_SORTED_H
#define GPUAN_BASE_SORTED_H

#include <stddef.h>
#include <stdint.h>

/* For qsort, of int64_t or of records that begin with one. */
static inline int sorted_compare(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

/* The first place from `low` to before `high` whose value is above `value`; `high` if there is none. */
static inline size_t sorted_first_above(const int64_t *sorted, size_t low, size_t high, int64_t value)
{
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (sorted[middle] > value)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

#endif
