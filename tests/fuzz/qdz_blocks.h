/* Finding and changing the blocks of a .qdz file, with its checksums kept right. */
#ifndef GPUAN_TESTS_FUZZ_QDZ_BLOCKS_H
#define GPUAN_TESTS_FUZZ_QDZ_BLOCKS_H

#include "fuzz.h"
#include "schema/qdz_format.h"

/* What follows this in an input is a file in the capture's folder of parts. */
#define QDZ_PART_MARK "<part>"

enum { QDZ_MAX_FOUND = 64 };

struct found_block {
    struct qdz_header header;
    size_t at, size;
};

/* The first blocks that have a sound header and room for their payload. Returns their number. */
size_t qdz_blocks_find(const uint8_t *data, size_t size, struct found_block found[QDZ_MAX_FOUND]);

size_t qdz_blocks_mutate(uint8_t *data, size_t size, size_t limit, uint64_t *chance);

#endif
