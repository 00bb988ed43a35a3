/* A run of a column as the cache keeps it: for each block, its base (8 bytes), its bits, whether it has
 * NULLs, and its codes. Loading one is a copy, since that is also the form in memory. */
#ifndef GPUAN_STORE_CHUNK_H
#define GPUAN_STORE_CHUNK_H

#include "engine/base/buffer.h"
#include "engine/table/column.h"

struct chunk {
    int64_t rows;
    const void *codes;
    size_t size;
};

/* The result points into `out`, whose contents are replaced. */
struct chunk chunk_encode(const int64_t *values, size_t count, struct buffer *out);

/* Set `space` and the column's `rows`, and zero the rest. */
struct chunk_decoder {
    struct workspace *space;
    size_t rows, filled;
    struct block *blocks;
    size_t capacity;
    int64_t low, high;
};

/* Takes the next chunk. False if it makes no sense; a cache may come from anywhere. */
bool chunk_decode(struct chunk_decoder *decoder, const struct chunk *chunk);
/* The integer column, or NULL if rows are missing. Frees what the decoder holds. */
struct column *chunk_decoder_finish(struct chunk_decoder *decoder);

#endif
