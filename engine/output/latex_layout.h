/* Fitting a LaTeX table to a page. The type gets smaller and headers take more lines; then names wrap; then
 * they get lines of their own; and last the whole table is scaled. Widths are in ems. */
#ifndef GPUAN_OUTPUT_LATEX_LAYOUT_H
#define GPUAN_OUTPUT_LATEX_LAYOUT_H

#include "engine/base/memory.h"

enum { LATEX_HEADER_LINES = 3, LATEX_NARROWEST_WRAP = 7 };

struct latex_style {
    const char *size; /* a command, or "" */
    double points;    /* in an em, allowing for 11 and 12 point classes */
    double gap;       /* between columns */
    size_t header_lines;
    size_t page_lines;
};

struct latex_column {
    const char *name, *unit; /* printable; the unit is "(ms)" or "" */
    bool is_text;
    double widest; /* of its cells */
    size_t decimals;
    /* The results. */
    const char *header[LATEX_HEADER_LINES];
    double header_width, width;
    bool wraps;
};

struct latex_layout {
    struct latex_column *columns;
    size_t count;
    /* The results. */
    const struct latex_style *style;
    struct latex_column *names; /* the widest text, if it is long: takes the room that the others leave */
    bool names_have_own_line;
    double others; /* all but the names, with the gaps */
    double width;
    bool is_too_wide;
};

void latex_layout_settle(struct latex_layout *layout, double page_points, struct pool *pool);

#endif
