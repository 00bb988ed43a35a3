/* Units, and numbers written in them. The result is the same in every locale. */
#ifndef GPUAN_OUTPUT_UNITS_H
#define GPUAN_OUTPUT_UNITS_H

#include "engine/base/buffer.h"
#include "engine/output/cell.h"

#define SPREAD_SIGN " ± "

struct unit {
    const char *name;
    enum quantity quantity; /* DURATION serves TIMESTAMP too, and BYTES serves RATE */
    int64_t scale;          /* base units in one */
    int digits;
};

/* Finds a column type as reports write it: "text", "ns", "bytes", ... */
bool quantity_by_name(const char *name, enum quantity *quantity, struct error *err);
const struct unit *unit_by_name(enum quantity quantity, const char *name, struct error *err);
/* NULL for a quantity without units. */
const struct unit *unit_default(enum quantity quantity);
/* The time unit whose short or long name starts with `text`, as in nsys; NULL unless there is just one. */
const char *unit_time_name(const char *text);
const struct unit *unit_base(enum quantity quantity);

bool unit_is_hex(const struct table_column *column);
/* Whether a CELL_INT is written as just its digits. */
bool unit_keeps_integers(const struct table_column *column);

/* Adds " (ms)", " (MB/s)", " (%)", or nothing. */
void unit_write_suffix(struct buffer *out, const struct table_column *column);
/* Adds a CELL_INT or CELL_REAL in the column's unit. */
void unit_write_number(struct buffer *out, const struct table_column *column, const struct cell *cell);
/* Adds "126.5 ± 1.7": both with the same digits, and if those are not final, enough to show the spread. */
void unit_write_with_spread(struct buffer *out, const struct table_column *column, const struct cell *cell,
                            const struct cell *spread);
/* Adds "256 MiB": in the largest binary unit that divides it. */
void unit_write_exact_size(struct buffer *out, int64_t bytes);

#endif
