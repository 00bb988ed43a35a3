/* Remembers one value for each pair of integers. */
#ifndef GPUAN_IMPORTERS_PAIR_MEMO_H
#define GPUAN_IMPORTERS_PAIR_MEMO_H

#include "engine/base/tuple_set.h"

/* Starts as all zeros. */
struct pair_memo {
    struct tuple_set keys;
    int64_t *values;
    size_t capacity;
};

/* Keeps the first value given for a key. */
void pair_memo_put(struct pair_memo *memo, int64_t first, int64_t second, int64_t value);
/* VALUE_NULL for a key that was never put. */
int64_t pair_memo_get(const struct pair_memo *memo, int64_t first, int64_t second);
void pair_memo_free(struct pair_memo *memo);

#endif
