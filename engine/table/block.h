/* A run of up to BLOCK_ROWS values, each stored as its distance from the least, in as few bits as the
 * largest needs. Neighbouring events have near times and ids, so this takes a third of the plain form, and
 * any row can still be read by itself. The cache stores blocks as they are in memory. */
#ifndef GPUAN_TABLE_BLOCK_H
#define GPUAN_TABLE_BLOCK_H

#include "schema/events.h"

#include <string.h>

/* For loops that compare values: before AVX2, x86-64 cannot compare several 64-bit numbers at once.
 * With clang, such a function must be static. */
#if defined(__x86_64__) && defined(NDEBUG) && defined(__GLIBC__)
#define ALSO_FOR_AVX2 __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define ALSO_FOR_AVX2
#endif

enum {
    BLOCK_ROWS = 1024,
    BLOCK_MOST_UNALIGNED_BITS = 56,
    BLOCK_SLACK = 16, /* bytes that are touched past a block's codes */
    BLOCK_MOST_BYTES = BLOCK_ROWS * 8 + BLOCK_SLACK,
};

struct block {
    const unsigned char *codes;
    int64_t base;   /* a value is this plus its code */
    uint8_t bits;   /* of a code: up to BLOCK_MOST_UNALIGNED_BITS, or 64 */
    bool has_nulls; /* whose code is 0 */
};

/* Chooses the form for the values, and widens `low` and `high` to cover them. */
struct block block_plan(const int64_t *values, size_t count, int64_t *low, int64_t *high);
void block_pack(const struct block *block, const int64_t *values, size_t count, unsigned char *codes);
void block_unpack(const struct block *block, size_t first, size_t count, int64_t *out);
void fill_values(int64_t *out, size_t count, int64_t value);

static inline size_t block_bytes(const struct block *block, size_t count)
{
    return (count * block->bits + 7) / 8;
}

static inline uint64_t block_mask(const struct block *block)
{
    return block->bits == 64 ? UINT64_MAX : (UINT64_C(1) << block->bits) - 1;
}

/* The bits from `at` on, of which 57 or more are good. */
static inline uint64_t block_window(const unsigned char *codes, size_t at)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "codes are packed from the low bit up");
    uint64_t word;
    memcpy(&word, codes + at / 8, sizeof word);
    return word >> at % 8;
}

static inline int64_t block_value(const struct block *block, size_t row)
{
    uint64_t code = block_window(block->codes, row * block->bits) & block_mask(block);
    return code || !block->has_nulls ? (int64_t)((uint64_t)block->base + code) : VALUE_NULL;
}

#endif
