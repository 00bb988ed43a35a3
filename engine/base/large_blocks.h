/* The list of large blocks, some of which are spilled: each of those is a mapped file that has no name, so
 * that its space is given back when it is freed, or however the process ends. For memory.c alone. */
#ifndef GPUAN_BASE_LARGE_BLOCKS_H
#define GPUAN_BASE_LARGE_BLOCKS_H

#include "engine/base/error.h"

#include <stddef.h>

struct large_block {
    void *start;
    size_t bytes; /* 0 for none */
    bool is_spilled;
};

/* False for lack of memory. */
bool large_blocks_add(struct large_block block);
/* Removes the block that starts there, if it is listed. */
struct large_block large_blocks_take(const void *start);

/* Maps a new file of zeros, whose space is reserved so that writing cannot fail. Release it with munmap. */
void *large_blocks_map(size_t bytes, struct error *err);

#endif
