/* Runs an importer on bytes, and checks what must hold of any capture. */
#ifndef GPUAN_TESTS_FUZZ_IMPORTED_H
#define GPUAN_TESTS_FUZZ_IMPORTED_H

#include "fuzz.h"
#include "overheard.h"

struct offered {
    const struct importer *importer;
    const void *bytes, *part;
    size_t size, part_size;
};

/* False if the bytes are not taken for the importer's format. A capture with novel values, and a sample of
 * the rest, also goes into a store in memory, and is read back. */
bool imported_from(const struct offered *offered, struct overheard *heard);

/* Requires that `other`, the same capture written in the way that `how` says, reads as `first` did. */
void imported_require_same(const struct overheard *first, const struct offered *other, const char *how);

#endif
