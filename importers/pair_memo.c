#include "importers/pair_memo.h"

#include "engine/base/memory.h"
#include "schema/events.h"

#include <stdlib.h>

void pair_memo_put(struct pair_memo *memo, int64_t first, int64_t second, int64_t value)
{
    const int64_t key[] = {first, second};
    memo->keys.width = COUNT_OF(key);
    size_t count = memo->keys.count;
    if (tuple_set_add(&memo->keys, key) != count)
        return;
    memo->values = memory_reserve(memo->values, &memo->capacity, count + 1, sizeof *memo->values);
    memo->values[count] = value;
}

int64_t pair_memo_get(const struct pair_memo *memo, int64_t first, int64_t second)
{
    const int64_t key[] = {first, second};
    int64_t number = memo->values ? tuple_set_find(&memo->keys, key) : -1;
    return number < 0 ? VALUE_NULL : memo->values[number];
}

void pair_memo_free(struct pair_memo *memo)
{
    tuple_set_clear(&memo->keys);
    free(memo->values);
    *memo = (struct pair_memo){0};
}
