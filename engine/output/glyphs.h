/* The characters of printable text, and about how wide they are in type. No font is read, so that output is
 * the same on every machine. */
#ifndef GPUAN_OUTPUT_GLYPHS_H
#define GPUAN_OUTPUT_GLYPHS_H

#include "engine/output/units.h"

enum typeface {
    TYPEFACE_SERIF, /* Computer Modern, which is wider than Times */
    TYPEFACE_SANS,  /* DejaVu Sans, which is wider than Helvetica */
};

/* Takes one character from valid UTF-8. */
uint32_t glyphs_next(const char **text);
/* In ems. */
double glyphs_width(enum typeface typeface, const char *text);
/* A unit's name as it is printed: "µs" for "us", and "GB/s" for a rate in "GB". */
const char *glyphs_unit_symbol(const struct unit *unit, enum quantity quantity, struct pool *pool);

#endif
