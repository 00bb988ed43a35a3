/* What a reader of each output format relies on. */
#ifndef GPUAN_TESTS_FUZZ_WELL_FORMED_H
#define GPUAN_TESTS_FUZZ_WELL_FORMED_H

#include "engine/output/format.h"
#include "fuzz.h"

/* Requires that `out` is valid in the chosen format, and holds a table of this size. */
void well_formed_check(const struct format_choice *choice, struct buffer *out, size_t rows, size_t columns);

bool well_formed_is_json(const void *text, size_t size);

#endif
