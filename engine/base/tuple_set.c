#include "engine/base/tuple_set.h"

#include "engine/base/memory.h"

#include <stdlib.h>
#include <string.h>

/* Folds the two halves of a wide product, so that every bit of the input reaches the low bits. */
static uint64_t mix(uint64_t value)
{
    __extension__ unsigned __int128 product = (unsigned __int128)value * UINT64_C(0x9E3779B97F4A7C15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* The slot that holds `tuple`, or the free one where it belongs. Tuples are short, and calls to a hash
 * function and to memcmp would take most of the time. */
static inline uint32_t *slot_of(const struct tuple_set *set, const int64_t *tuple)
{
    size_t width = set->width, mask = set->slot_count - 1;
    uint64_t hash = 0;
    for (size_t i = 0; i < width; i++) /* no product waits for the one before */
        hash = (hash << 23 | hash >> 41) + (uint64_t)tuple[i] * UINT64_C(0xD6E8FEB86659FD93);
    for (size_t at = mix(hash) & mask;; at = (at + 1) & mask) {
        uint32_t *slot = &set->slots[at];
        if (!*slot)
            return slot;
        const int64_t *known = set->tuples + (*slot - 1) * width;
        int64_t differences = 0;
        for (size_t i = 0; i < width; i++)
            differences |= known[i] ^ tuple[i];
        if (!differences)
            return slot;
    }
}

static void grow_slots(struct tuple_set *set)
{
    free(set->slots);
    set->slot_count = set->slot_count ? set->slot_count * 2 : 64;
    set->slots = memory_zeroed(set->slot_count, sizeof *set->slots);
    for (size_t i = 0; i < set->count; i++)
        *slot_of(set, set->tuples + i * set->width) = (uint32_t)i + 1;
}

size_t tuple_set_add(struct tuple_set *set, const int64_t *tuple)
{
    if (set->count * 2 >= set->slot_count)
        grow_slots(set);
    uint32_t *slot = slot_of(set, tuple);
    if (!*slot) {
        if (set->count == UINT32_MAX)
            memory_give_up("more than 4294967295 different keys; count fewer events, as with --filter-time");
        set->tuples =
            memory_reserve(set->tuples, &set->capacity, (set->count + 1) * set->width, sizeof *tuple);
        memcpy(set->tuples + set->count * set->width, tuple, set->width * sizeof *tuple);
        *slot = (uint32_t)++set->count;
    }
    return *slot - 1;
}

int64_t tuple_set_find(const struct tuple_set *set, const int64_t *tuple)
{
    return set->count ? (int64_t)*slot_of(set, tuple) - 1 : -1;
}

void tuple_set_clear(struct tuple_set *set)
{
    free(set->tuples);
    free(set->slots);
    *set = (struct tuple_set){.width = set->width};
}
