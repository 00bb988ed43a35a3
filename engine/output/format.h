/* Output formats, and the user's choice of one: NAME[:ARGUMENT...]. */
#ifndef GPUAN_OUTPUT_FORMAT_H
#define GPUAN_OUTPUT_FORMAT_H

#include "engine/output/units.h"

struct extent;
struct printer;

/* Each step adds to the printer's `out`. Only `row` is required, until the printer has `fields`. */
struct format {
    const char *name;
    const char *extension;
    const char *other_extension; /* an output that ends in this is a whole name too; or NULL */
    const char *summary;
    const char *const *arguments; /* those of its own, ending in NULL; one that takes a value ends in '=' */
    bool is_for_reading;          /* has room for a title and notes */
    bool is_for_people;           /* and not programs, so a figure's cell may hold its spread or its unit */
    bool needs_chart;
    bool is_binary; /* so not for a terminal, or for a stream with other tables */
    /* Its extension may stand for it, and an output that ends in that is a whole name. For the formats that
     * nsys has, an output is a base name, as it is there. */
    bool extension_selects_format;
    /* Adds one line of any bytes as a comment, before `begin`. NULL if the format has no comments. */
    void (*comment)(struct printer *printer, const char *line);
    void (*begin)(struct printer *printer);
    /* Sets the printer's `fields`, from an extent for each column: see its `rows_to_measure`. */
    void (*lay_out)(struct printer *printer, const struct extent *extents);
    void (*row)(struct printer *printer, const struct cell *cells);
    void (*end)(struct printer *printer);
    /* If not NULL, is shown each row of printer_row, even where `fields` take the place of `row`. */
    void (*watch)(const struct cell *cells);
    /* Adds text so that it is valid and inert in this format. */
    void (*escape)(const struct printer *printer, struct buffer *out, const char *text, size_t size);
};

extern const struct format *const formats[]; /* ends in NULL */

const struct format *format_by_name(const char *name, struct error *err);
/* The format that has the path's extension, the plainest if several do; or NULL. */
const struct format *format_of_file(const char *path, bool ignore_case);
/* The arguments that every format takes, by number from 0; NULL past the last. */
const char *format_shared_argument(size_t number);
/* Describes one format, or all for NULL. */
bool format_help(const char *name, struct buffer *out, struct error *err);

enum { MAX_FORMAT_WORDS = 80 };

struct format_choice {
    const struct format *format;
    const struct unit *units[QUANTITY_COUNT]; /* NULL leaves the column's own */
    bool base_units, bare_headers;
    const char *words[MAX_FORMAT_WORDS]; /* the format's own arguments */
    size_t word_count;
    const char *comment; /* lines to go before the table, each ending in a newline; or NULL */
};

/* `choice` points into `pool`. */
bool format_parse(struct format_choice *choice, const char *text, struct pool *pool, struct error *err);
/* What follows `name` in the last argument that has it: "" for a flag. NULL if there is none. */
const char *format_argument(const struct format_choice *choice, const char *name);
/* The same, for an argument that is a whole number, and for one that is a length. */
size_t format_count(const struct format_choice *choice, const char *name, size_t fallback);
double format_points(const struct format_choice *choice, const char *name, double fallback);

#endif
