#include "engine/output/latex_layout.h"

#include "engine/output/latex_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONG_TEXT = 11, MOST_LINES_BESIDE_FIGURES = 5 };

static const struct latex_style styles[] = {
    {"", 10.9, 1.2, 1, 34},
    {"\\small", 9.7, 1, 2, 37},
    {"\\footnotesize", 8.9, 0.8, 3, 41},
    {"\\scriptsize", 8.2, 0.6, 3, 48},
};

static const char *middle_space(const char *text)
{
    const char *best = NULL, *middle = text + strlen(text) / 2;
    for (const char *at = strchr(text, ' '); at; at = strchr(at + 1, ' '))
        if (!best || labs(at - middle) < labs(best - middle))
            best = at;
    return best;
}

static void settle_header(struct latex_column *column, size_t lines, struct pool *pool)
{
    const char *name = column->name, *space = middle_space(name);
    bool splits = lines > 2 && space && latex_text_width(name) > column->widest + 1;
    column->header[0] = splits ? pool_format(pool, "%.*s", (int)(space - name), name) : "";
    column->header[1] = splits                        ? space + 1
                        : lines == 1 && *column->unit ? pool_format(pool, "%s %s", name, column->unit)
                                                      : name;
    column->header[2] = lines == 1 ? "" : column->unit;
    column->header_width = 0;
    for (size_t i = 0; i < LATEX_HEADER_LINES; i++)
        column->header_width = fmax(column->header_width, latex_text_width(column->header[i]));
}

/* Text other than the names wraps at `limit`. */
static void measure_others(struct latex_layout *layout, double limit)
{
    layout->others = layout->style->gap * ((double)layout->count - 1 - layout->names_have_own_line);
    for (struct latex_column *column = layout->columns; column < layout->columns + layout->count; column++) {
        column->wraps = column == layout->names || (column->is_text && column->widest > limit);
        column->width = fmax(column->header_width, column->wraps ? limit : column->widest);
        layout->others += column == layout->names ? 0 : column->width;
    }
}

static bool try_style(struct latex_layout *layout, const struct latex_style *style, bool own_line,
                      double page_points, struct pool *pool)
{
    struct latex_column *names = layout->names;
    double room = page_points / style->points;
    layout->style = style;
    layout->names_have_own_line = own_line;
    for (size_t i = 0; i < layout->count; i++)
        settle_header(&layout->columns[i], style->header_lines, pool);
    double needed = !names || own_line ? 0
                    : style->header_lines < LATEX_HEADER_LINES
                        ? names->widest
                        : fmax(LONG_TEXT, names->widest / MOST_LINES_BESIDE_FIGURES);
    needed = style->header_lines == LATEX_HEADER_LINES ? fmin(needed, room / 2) : needed;
    measure_others(layout, room / 2);
    if (layout->others + needed > room && style->header_lines == LATEX_HEADER_LINES)
        measure_others(layout, LONG_TEXT);
    layout->is_too_wide = layout->others + needed > room;
    if (names)
        names->width = own_line ? fmax(room, layout->others) : fmin(names->widest, room - layout->others);
    layout->width = own_line && names ? names->width : layout->others + (names ? names->width : 0);
    return !layout->is_too_wide;
}

void latex_layout_settle(struct latex_layout *layout, double page_points, struct pool *pool)
{
    for (struct latex_column *column = layout->columns; column < layout->columns + layout->count; column++)
        if (column->is_text && column->widest > (layout->names ? layout->names->widest : LONG_TEXT))
            layout->names = column;
    /* Full-size type is for a table that would also fit one column of two. */
    if (try_style(layout, &styles[0], false, 0.75 * page_points, pool) ||
        try_style(layout, &styles[1], false, page_points, pool) ||
        try_style(layout, &styles[2], false, page_points, pool))
        return;
    bool own_line = layout->names && layout->count > 1;
    if (!try_style(layout, &styles[2], own_line, page_points, pool))
        try_style(layout, &styles[3], own_line, page_points, pool);
}
