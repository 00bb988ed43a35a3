#include "engine/table/block.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

ALSO_FOR_AVX2 static void find_extremes(const int64_t *values, size_t count, uint64_t less, int64_t *least,
                                        int64_t *most)
{
    int64_t low = INT64_MAX, high = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        int64_t value = (int64_t)((uint64_t)values[i] - less);
        low = value < low ? value : low;
        high = value > high ? value : high;
    }
    *least = low;
    *most = high;
}

struct block block_plan(const int64_t *values, size_t count, int64_t *low, int64_t *high)
{
    int64_t least, most, unused;
    find_extremes(values, count, 0, &least, &most);
    struct block block = {.base = least, .has_nulls = least == VALUE_NULL};
    if (most == VALUE_NULL)
        return block;
    if (block.has_nulls) /* less 1, NULL wraps round to the greatest value */
        find_extremes(values, count, 1, &block.base, &unused);
    uint64_t spread = (uint64_t)most - (uint64_t)block.base;
    int bits = spread ? 64 - __builtin_clzll(spread) : 0;
    block.bits = (uint8_t)(bits > BLOCK_MOST_UNALIGNED_BITS ? 64 : bits);
    *low = block.base + block.has_nulls < *low ? block.base + block.has_nulls : *low;
    *high = most > *high ? most : *high;
    return block;
}

/* Eight codes fill whole bytes. Where `bits` is a constant, so is every shift, which is several times faster.
 */
#define SPECIALIZED static inline __attribute__((always_inline))
#define FOUR_WIDTHS(CASE, before) CASE((before) + 1) CASE((before) + 2) CASE((before) + 3) CASE((before) + 4)
#define SIXTEEN_WIDTHS(CASE, before) \
    FOUR_WIDTHS(CASE, before)        \
    FOUR_WIDTHS(CASE, (before) + 4) FOUR_WIDTHS(CASE, (before) + 8) FOUR_WIDTHS(CASE, (before) + 12)
#if defined(__OPTIMIZE__) && defined(NDEBUG)
#define USUAL_WIDTHS(CASE) SIXTEEN_WIDTHS(CASE, 0) SIXTEEN_WIDTHS(CASE, 16)
#else /* a few are enough to test, and all take long to compile with sanitizers */
#define USUAL_WIDTHS(CASE) FOUR_WIDTHS(CASE, 0) CASE(31)
#endif

SPECIALIZED void pack_run(const int64_t *values, size_t count, uint64_t base, unsigned bits,
                          unsigned char *codes)
{
    uint64_t held = 0;
    unsigned held_bits = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        held |= (values[i] == VALUE_NULL ? 0 : (uint64_t)values[i] - base) << held_bits;
        held_bits += bits;
        if (held_bits + bits <= 63 && i + 1 < count)
            continue;
        memcpy(codes, &held, sizeof held);
        codes += held_bits / 8;
        held = held_bits == 64 ? 0 : held >> (held_bits & ~7U);
        held_bits %= 8;
    }
}

#define PACK_CASE(width)                                              \
    case width:                                                       \
        for (; count >= 8; count -= 8, values += 8, codes += (width)) \
            pack_run(values, 8, base, width, codes);                  \
        break;

void block_pack(const struct block *block, const int64_t *values, size_t count, unsigned char *codes)
{
    uint64_t base = (uint64_t)block->base;
    switch (block->bits) {
        USUAL_WIDTHS(PACK_CASE)
    case 0:
        return;
    default:
        break;
    }
    pack_run(values, count, base, block->bits, codes);
}

SPECIALIZED void unpack_run(const unsigned char *restrict codes, size_t first, size_t count, uint64_t base,
                            unsigned bits, int64_t *restrict out)
{
    uint64_t mask = block_mask(&(struct block){.bits = (uint8_t)bits});
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        out[i] = (int64_t)(base + (block_window(codes, (first + i) * bits) & mask));
}

#define UNPACK_CASE(width)                                                                   \
    case width:                                                                              \
        for (; done + 8 <= count; done += 8)                                                 \
            unpack_run(codes + (first + done) / 8 * (width), 0, 8, base, width, out + done); \
        break;

#ifdef __x86_64__
/* Unpacks `eights` runs of eight codes. Each half of a vector is loaded with the bytes of two codes, which a
 * shuffle and a shift then put in a lane each. */
__attribute__((target("avx2"))) static void
unpack_by_avx2(const struct block *block, const unsigned char *codes, size_t eights, int64_t *out)
{
    const size_t bits = block->bits;
    size_t pair_at[4];
    uint64_t picks[8], shifts[8];
    for (size_t i = 0; i < 8; i++) {
        pair_at[i / 2] = i / 2 * 2 * bits / 8;
        picks[i] =
            UINT64_C(0x0706050403020100) + (i * bits / 8 - pair_at[i / 2]) * UINT64_C(0x0101010101010101);
        shifts[i] = i * bits % 8;
    }
    const __m256i mask = _mm256_set1_epi64x((int64_t)block_mask(block)),
                  base = _mm256_set1_epi64x(block->base);
    for (; eights--; codes += bits) {
#pragma GCC unroll 2
        for (size_t half = 0; half < 2; half++, out += 4) {
            __m256i four = _mm256_inserti128_si256(
                _mm256_castsi128_si256(_mm_loadu_si128((const void *)(codes + pair_at[2 * half]))),
                _mm_loadu_si128((const void *)(codes + pair_at[2 * half + 1])), 1);
            four = _mm256_shuffle_epi8(four, _mm256_loadu_si256((const void *)(picks + 4 * half)));
            four = _mm256_srlv_epi64(four, _mm256_loadu_si256((const void *)(shifts + 4 * half)));
            _mm256_storeu_si256((void *)out, _mm256_add_epi64(_mm256_and_si256(four, mask), base));
        }
    }
}
#endif

ALSO_FOR_AVX2 static void replace(int64_t *values, size_t count, int64_t old, int64_t new)
{
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] == old ? new : values[i];
}

ALSO_FOR_AVX2 static void repeat_value(int64_t *out, size_t count, int64_t value)
{
    for (size_t i = 0; i < count; i++)
        out[i] = value;
}

void fill_values(int64_t *out, size_t count, int64_t value)
{
    repeat_value(out, count, value);
}

void block_unpack(const struct block *block, size_t first, size_t count, int64_t *restrict out)
{
    if (!block->bits) {
        fill_values(out, count, block->has_nulls ? VALUE_NULL : block->base);
        return;
    }
    const unsigned char *codes = block->codes;
    uint64_t base = (uint64_t)block->base;
    size_t done = -first % 8 < count ? -first % 8 : count;
    unpack_run(codes, first, done, base, block->bits, out);
#ifdef __x86_64__
    if (count - done >= 8 && __builtin_cpu_supports("avx2")) {
        unpack_by_avx2(block, codes + (first + done) / 8 * block->bits, (count - done) / 8, out + done);
        done += (count - done) / 8 * 8;
    }
#endif
    switch (block->bits) {
        USUAL_WIDTHS(UNPACK_CASE)
    default:
        break;
    }
    unpack_run(codes, first + done, count - done, base, block->bits, out + done);
    if (block->has_nulls)
        replace(out, count, block->base, VALUE_NULL);
}
