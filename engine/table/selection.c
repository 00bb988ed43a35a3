#include "engine/table/selection.h"

#include "engine/base/sorted.h"
#include "engine/table/tally.h"

#include <stdlib.h>

/* Moves the values below `pivot` to the front, without a branch to mispredict, and counts them. */
static size_t partition_below(int64_t *values, size_t count, int64_t pivot, bool or_equal)
{
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t value = values[i];
        values[i] = values[below];
        values[below] = value;
        below += (value < pivot) | (or_equal & (value == pivot));
    }
    return below;
}

void select_rank(int64_t *values, size_t count, size_t rank)
{
    for (unsigned rounds = 0; count > 1; rounds++) {
        if (rounds == 64) { /* the pivots keep failing */
            qsort(values, count, sizeof *values, sorted_compare);
            return;
        }
        int64_t a = values[count / 4], b = values[count / 2], c = values[count - 1 - count / 4];
        int64_t pivot = a < b ? (b < c ? b : a < c ? c : a) : (a < c ? a : b < c ? c : b);
        size_t below = partition_below(values, count, pivot, false);
        if (rank < below) {
            count = below;
            continue;
        }
        if (!below) {
            below = partition_below(values, count, pivot, true);
            if (rank < below)
                return;
        }
        values += below;
        count -= below;
        rank -= below;
    }
}

double interpolate(enum value_type type, int64_t lower, int64_t upper, double share)
{
    return value_as_real(type, lower) + (share > 0 ? share * value_above(type, upper, lower) : 0);
}

double select_between(enum value_type type, int64_t *values, size_t count, size_t rank, double share)
{
    select_rank(values, count, rank);
    int64_t next = values[rank + 1 < count ? rank + 1 : rank];
    for (size_t i = rank + 2; share > 0 && i < count; i++)
        next = values[i] < next ? values[i] : next;
    return interpolate(type, values[rank], next, share);
}

double select_percentile(enum value_type type, int64_t *values, size_t count, double fraction)
{
    double position = fraction * (double)(count - 1);
    size_t rank = (size_t)position;
    return select_between(type, values, count, rank, position - (double)rank);
}

/* Each pass finds some more bits of the value, so no input is slow. */
int64_t select_weighted(const int64_t *values, const uint32_t *weights, size_t count, int64_t low,
                        uint64_t spread, uint64_t rank)
{
    enum { DIGIT_BITS = 6 };
    uint64_t least = (uint64_t)low;
    for (int bits = spread ? 64 - __builtin_clzll(spread) : 0; bits > 0;) {
        int shift = bits > DIGIT_BITS ? bits - DIGIT_BITS : 0;
        uint64_t of_digit[1 << DIGIT_BITS] = {0}, digit = 0;
        for (size_t i = 0; i < count; i++) {
            uint64_t offset = (uint64_t)values[i] - least;
            if (offset <= spread)
                of_digit[offset >> shift] += weights[i];
        }
        while (rank >= of_digit[digit])
            rank -= of_digit[digit++];
        uint64_t rest = spread - (digit << shift), widest = ((uint64_t)1 << shift) - 1;
        least += digit << shift;
        spread = rest < widest ? rest : widest;
        bits = shift;
    }
    return (int64_t)least;
}
