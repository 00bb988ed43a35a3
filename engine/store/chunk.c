#include "engine/store/chunk.h"

#include <stdlib.h>

enum { BITS_AT = 8, HAS_NULLS_AT, HEADER_BYTES };

struct chunk chunk_encode(const int64_t *values, size_t count, struct buffer *out)
{
    int64_t low = 0, high = 0;
    out->size = 0;
    for (size_t first = 0; first < count; first += BLOCK_ROWS) {
        size_t rows = batch_size(first, count);
        struct block block = block_plan(values + first, rows, &low, &high);
        unsigned char *room = (unsigned char *)buffer_room(out, HEADER_BYTES + BLOCK_MOST_BYTES);
        memcpy(room, &block.base, sizeof block.base);
        room[BITS_AT] = block.bits;
        room[HAS_NULLS_AT] = block.has_nulls;
        block_pack(&block, values + first, rows, room + HEADER_BYTES);
        out->size += HEADER_BYTES + block_bytes(&block, rows);
    }
    return (struct chunk){(int64_t)count, out->data, out->size};
}

/* Arrays are indexed by value within a column's bounds, so those come from the codes themselves. */
static bool check_and_bound(struct chunk_decoder *decoder, const struct block *block, size_t rows)
{
    int64_t values[BLOCK_ROWS], high;
    if (block->bits > BLOCK_MOST_UNALIGNED_BITS && block->bits != 64)
        return false;
    if (block->bits < 64 && block->base >= decoder->low &&
        !__builtin_add_overflow(block->base, (int64_t)block_mask(block), &high) && high <= decoder->high)
        return true;
    rows = block->bits ? rows : 1;
    block_unpack(block, 0, rows, values);
    return block_plan(values, rows, &decoder->low, &decoder->high).has_nulls <= block->has_nulls;
}

bool chunk_decode(struct chunk_decoder *decoder, const struct chunk *chunk)
{
    size_t count = (size_t)chunk->rows;
    if (decoder->filled % BLOCK_ROWS || count > decoder->rows - decoder->filled || !chunk->size)
        return false;
    if (!decoder->filled) {
        decoder->low = INT64_MAX;
        decoder->high = -INT64_MAX;
    }
    const unsigned char *at =
        memcpy(pool_zeroed(&decoder->space->pool, chunk->size + BLOCK_SLACK, 1), chunk->codes, chunk->size);
    const unsigned char *end = at + chunk->size;
    for (size_t first = 0; first < count; first += BLOCK_ROWS) {
        size_t rows = batch_size(first, count), number = decoder->filled / BLOCK_ROWS;
        if (end - at < HEADER_BYTES)
            return false;
        struct block block = {at + HEADER_BYTES, 0, at[BITS_AT], at[HAS_NULLS_AT] != 0};
        memcpy(&block.base, at, sizeof block.base);
        if (block_bytes(&block, rows) > (size_t)(end - block.codes) ||
            !check_and_bound(decoder, &block, rows))
            return false;
        decoder->blocks = memory_reserve(decoder->blocks, &decoder->capacity, number + 1, sizeof block);
        decoder->blocks[number] = block;
        decoder->filled += rows;
        at = block.codes + block_bytes(&block, rows);
    }
    return true;
}

struct column *chunk_decoder_finish(struct chunk_decoder *decoder)
{
    struct workspace *space = decoder->space;
    struct column *column = NULL;
    if (decoder->blocks && decoder->filled == decoder->rows) {
        size_t count = (decoder->rows + BLOCK_ROWS - 1) / BLOCK_ROWS;
        struct block *blocks =
            memcpy(pool_zeroed(&space->pool, count, sizeof *blocks), decoder->blocks, count * sizeof *blocks);
        column = column_from_blocks(space, TYPE_INT, blocks, decoder->rows, decoder->low, decoder->high);
    }
    free(decoder->blocks);
    return column && column->rows < BLOCK_ROWS ? column_materialize(space, column) : column;
}
