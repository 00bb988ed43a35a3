/* Prints a table of awkward cells, and checks that the output is sound in its format. */
#ifndef GPUAN_TESTS_FUZZ_PRINTED_H
#define GPUAN_TESTS_FUZZ_PRINTED_H

#include "engine/output/format.h"

struct sketch {
    /* A letter a column, from "tindsbrpa" in the order of enum quantity. A capital puts it in the chart; X is
     * the chart's x, and E the error of the value before. */
    const char *columns;
    const char *chart; /* "bars", "stacked", "lines", "log", or anything else for none */
    const char *title; /* and the first column's name */
    size_t terminal_width, digits;
    /* Row by row. Each is unknown if empty, or else a number if it reads as one. */
    const char *const *cells;
    size_t cell_count;
};

void printed_check(const struct format_choice *choice, const struct sketch *sketch);

#endif
