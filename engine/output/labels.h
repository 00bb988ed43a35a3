/* Shortening a set of names that are shown together, so that different ones stay different. */
#ifndef GPUAN_OUTPUT_LABELS_H
#define GPUAN_OUTPUT_LABELS_H

#include "engine/output/glyphs.h"

/* Replaces each printable text that is wider than `ems` with a shorter one from `pool`. */
void labels_fit(const char **texts, size_t count, enum typeface typeface, double ems, struct pool *pool);

#endif
