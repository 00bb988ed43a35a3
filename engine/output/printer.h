/* Streams one table to a file descriptor in a chosen format. */
#ifndef GPUAN_OUTPUT_PRINTER_H
#define GPUAN_OUTPUT_PRINTER_H

#include "engine/output/format.h"

struct print_target {
    int fd;
    const char *name;      /* for errors */
    size_t terminal_width; /* 0 unless a terminal */
};

/* How a column's cells are written, in a format whose rows are just their cells, one after another. */
struct field {
    const char *before, *after;
    const char *unknown; /* stands for a cell that comes out empty; or NULL */
    /* Goes around a hexadecimal number; or NULL. Unless `width` or `limit` is set, it is also all that
     * escaping adds to letters, digits and colons. */
    const char *quote;
    bool is_hidden; /* only `before` and `after` are written */
    bool is_left_aligned;
    size_t width;                        /* narrower cells are padded to this */
    size_t limit;                        /* wider cells are clipped to this, unless it is 0 */
    const struct dictionary *neighbours; /* if set, they are clipped as names: see clip_name */
};

/* What the cells of a column need, in a format that aligns them. */
struct extent {
    size_t widest;
    bool has_text;
};

struct printer {
    const struct format_choice *choice;
    struct print_target target;
    const struct table_head *head;
    struct table_column *columns; /* with the units that are in force */
    const char **headers;         /* with units; not escaped */
    size_t count;
    /* If spreads join their figures, there are fewer columns than the head has. Then these hold the row. */
    struct cell *figures, *spreads;
    /* One for each column. Once a format sets these, the printer writes every row from them. */
    const struct field *fields;
    bool trims_lines; /* then a row loses the spaces at its end, and gets a newline */
    /* If not 0, the format would hold back this many rows only to measure them. In place of that, the caller
     * may give their extents to the format's `lay_out`, before any row. */
    size_t rows_to_measure;
    size_t rows;      /* given so far */
    bool reader_left; /* the other end of a pipe has closed: no fault, but no reason to go on */
    bool has_failed;  /* a format sets this, and `failure`, if it cannot hold the table */
    struct error failure;
    struct buffer out;
    struct buffer *kept; /* if the caller sets this, the output is added to it, and not written */
    struct pool pool;
    void *state;                  /* the format's own */
    struct escaped_text *escaped; /* by text key */
    size_t escaped_count;
};

/* The arguments must outlive the printer. */
struct printer *printer_new(const struct format_choice *choice, const struct table_head *head,
                            struct print_target target);
bool printer_row(struct printer *printer, const struct cell *cells, struct error *err);
/* Writes whole rows that the caller has put together from `fields`. */
bool printer_write_rows(struct printer *printer, const struct buffer *text, size_t rows, struct error *err);
/* Ends the table and writes what is left if `ok`, and frees the printer. */
bool printer_finish(struct printer *printer, bool ok, struct error *err);

/* These two may be called from any thread, for a cell without a `text_key`. The first adds the cell as its
 * field says. The second widens `extent` to cover it, and adds it to `scratch`, unclipped. */
void printer_add_field(struct printer *printer, struct buffer *out, size_t column, const struct cell *cell);
void printer_measure(struct printer *printer, struct buffer *scratch, size_t column, const struct cell *cell,
                     struct extent *extent);

/* For formats: zeroed fields, one for each column. */
struct field *printer_new_fields(struct printer *printer);
/* For formats: adds a cell that was held back as text. The field has a `before` and an `after`. */
void printer_add_held(struct buffer *out, const struct field *field, const char *escaped);
/* For formats: drops the spaces at the end of `out`, and adds a newline. */
void printer_end_trimmed_line(struct buffer *out);
/* For formats: adds a cell to `out`, as a number in its unit, as escaped text, or as nothing. */
void printer_add_cell(struct printer *printer, struct buffer *out, size_t column, const struct cell *cell);
/* For formats: adds escaped text to the printer's own `out`. */
void printer_add_text(struct printer *printer, const char *text);
/* For formats: gives `add` each line of the comment. */
void printer_add_comments(struct printer *printer, void (*add)(struct printer *printer, const char *line));
/* For formats whose readers find a column by its name: the headers, made distinct. */
const char **printer_unique_headers(struct printer *printer);

#endif
