/* Formats of aligned columns. The first rows are held back to learn the widths; the rest stream. */
#include "engine/output/clip.h"
#include "engine/output/layout.h"
#include "engine/output/printer.h"
#include "engine/output/safe_text.h"

#include <stdlib.h>

enum { DEFAULT_AUTOLINES = 1000, DEFAULT_COLMAX = 100 };

struct style {
    const char *left, *between, *right;
    bool boxed;
};

struct aligned {
    const struct style *style;
    struct layout layout;
    size_t autolines;
    struct buffer held;            /* cells, each ending in NUL */
    struct extent *extents;        /* of those, by column */
    struct dictionary *neighbours; /* by column: see clip_name */
};

static void escape(const struct printer *printer, struct buffer *out, const char *text, size_t size)
{
    (void)printer;
    text_add_printable(out, text, size);
}

static size_t number_argument(const struct printer *printer, const char *name, size_t fallback)
{
    const char *value = format_argument(printer->choice, name);
    size_t number = value ? strtoul(value, NULL, 10) : fallback;
    return number ? number : SIZE_MAX;
}

static void apply_explicit_widths(const struct printer *printer, struct layout *layout)
{
    size_t column = 0;
    for (size_t i = 0; i < printer->choice->word_count && column < layout->count; i++) {
        const char *word = printer->choice->words[i];
        if (*word >= '0' && *word <= '9') {
            layout->columns[column].width = strtoul(word, NULL, 10);
            layout->columns[column++].is_fixed = true;
        } else if (*word == '.') {
            column++;
        }
    }
}

static void begin(struct printer *printer, const struct style *style)
{
    struct aligned *aligned = printer->state = pool_zeroed(&printer->pool, 1, sizeof *aligned);
    size_t terminal = printer->target.terminal_width;
    bool is_unlimited = format_argument(printer->choice, "nolimit");
    bool has_colmax = is_unlimited || format_argument(printer->choice, "colmax=");
    size_t default_colmax = terminal || is_unlimited ? 0 : DEFAULT_COLMAX;
    aligned->style = style;
    aligned->neighbours = pool_zeroed(&printer->pool, printer->count, sizeof *aligned->neighbours);
    aligned->autolines = number_argument(printer, "autolines=", DEFAULT_AUTOLINES);
    aligned->extents = pool_zeroed(&printer->pool, printer->count, sizeof *aligned->extents);
    printer->rows_to_measure = terminal ? 0 : aligned->autolines; /* a terminal needs `neighbours` too */
    aligned->layout =
        (struct layout){.columns = pool_zeroed(&printer->pool, printer->count, sizeof(struct layout_column)),
                        .count = printer->count,
                        .gap = strlen(style->between),
                        .margins = strlen(style->left) + strlen(style->right),
                        .text_limit = number_argument(printer, "colmax=", default_colmax),
                        .line_limit = has_colmax ? 0 : terminal};
    for (size_t i = 0; i < printer->count; i++) {
        text_add_printable(&aligned->held, printer->headers[i], strlen(printer->headers[i]));
        aligned->layout.columns[i].header =
            pool_format(&printer->pool, "%s",
                        format_argument(printer->choice, "nohdr") ? "" : buffer_string(&aligned->held));
        aligned->held.size = 0;
    }
    apply_explicit_widths(printer, &aligned->layout);
}

/* Takes one cell a column from `cells`, and returns what follows them. */
static const char *add_line(struct printer *printer, const char *cells, bool is_header)
{
    const struct aligned *aligned = printer->state;
    struct buffer *out = &printer->out;
    for (size_t i = 0; i < printer->count; i++, cells += strlen(cells) + 1) {
        struct field field = printer->fields[i];
        if (is_header) {
            field.limit = aligned->layout.columns[i].limit;
            field.neighbours = NULL;
        }
        printer_add_held(out, &field, cells);
    }
    printer_end_trimmed_line(out);
    return cells;
}

static void add_rule(struct printer *printer)
{
    const struct aligned *aligned = printer->state;
    const char *separator = aligned->style->boxed ? "+-" : aligned->style->left;
    for (size_t i = 0; i < printer->count; i++) {
        if (!aligned->layout.columns[i].width)
            continue;
        buffer_text(&printer->out, separator);
        buffer_repeat(&printer->out, '-', aligned->layout.columns[i].width);
        separator = aligned->style->boxed ? "-+-" : aligned->style->between;
    }
    buffer_text(&printer->out, aligned->style->boxed ? "-+" : "");
    printer_end_trimmed_line(&printer->out);
}

static void add_header(struct printer *printer)
{
    const struct aligned *aligned = printer->state;
    struct buffer line = {0};
    for (size_t part = aligned->layout.has_two_line_header ? 0 : 1; part < 2; part++) {
        line.size = 0;
        for (size_t i = 0; i < printer->count; i++) {
            const struct layout_column *column = &aligned->layout.columns[i];
            buffer_add(&line, column->header + (part ? column->second_line : 0),
                       part ? strlen(column->header + column->second_line)
                            : column->second_line - (column->second_line > 0));
            buffer_byte(&line, '\0');
        }
        add_line(printer, buffer_string(&line), true);
    }
    buffer_free(&line);
    add_rule(printer);
}

/* Only text is ever clipped: a clipped number would be a wrong one. */
static void set_fields(struct printer *printer)
{
    const struct aligned *aligned = printer->state;
    struct field *fields = printer_new_fields(printer);
    const char *separator = aligned->style->left;
    for (size_t i = 0; i < printer->count; i++) {
        const struct layout_column *column = &aligned->layout.columns[i];
        bool is_last = i + 1 == printer->count, ends_line = is_last && !*aligned->style->right;
        fields[i] =
            (struct field){.before = column->width ? separator : "",
                           .after = is_last ? aligned->style->right : "",
                           .is_hidden = !column->width,
                           .is_left_aligned = column->is_text,
                           .width = ends_line && column->is_text ? 0 : column->width,
                           .limit = column->is_text ? column->limit : 0,
                           .neighbours = printer->target.terminal_width ? &aligned->neighbours[i] : NULL};
        separator = column->width ? aligned->style->between : separator;
    }
    printer->fields = fields;
    printer->trims_lines = true;
}

static void lay_out(struct printer *printer, const struct extent *extents)
{
    struct aligned *aligned = printer->state;
    for (size_t i = 0; i < printer->count; i++) {
        struct layout_column *column = &aligned->layout.columns[i];
        bool repeats_device = strcmp(column->header, "GPU") == 0 && i > 0;
        column->widest = extents[i].widest;
        column->is_text = extents[i].has_text;
        column->is_dull =
            !column->widest || repeats_device || (printer->rows > 1 && aligned->neighbours[i].count == 1);
    }
    layout_fit_widths(&aligned->layout);
    set_fields(printer);
    if (aligned->style->boxed)
        add_rule(printer);
    if (!format_argument(printer->choice, "nohdr"))
        add_header(printer);
}

static void release_held(struct printer *printer)
{
    struct aligned *aligned = printer->state;
    lay_out(printer, aligned->extents);
    for (const char *cells = buffer_string(&aligned->held); cells < aligned->held.data + aligned->held.size;)
        cells = add_line(printer, cells, false);
}

static void hold_row(struct printer *printer, const struct cell *cells)
{
    struct aligned *aligned = printer->state;
    for (size_t i = 0; i < printer->count; i++) {
        size_t start = aligned->held.size;
        printer_measure(printer, &aligned->held, i, &cells[i], &aligned->extents[i]);
        if (cells[i].type == CELL_TEXT && printer->target.terminal_width)
            clip_add_neighbour(&aligned->neighbours[i], aligned->held.data + start);
        buffer_byte(&aligned->held, '\0');
    }
    if (printer->rows + 1 >= aligned->autolines)
        release_held(printer);
}

static void mention_dropped_columns(struct printer *printer)
{
    const struct layout *layout = &((struct aligned *)printer->state)->layout;
    struct buffer note = {0};
    for (size_t i = 0; i < layout->count; i++)
        if (!layout->columns[i].width && !layout->columns[i].is_fixed && layout->columns[i].widest)
            buffer_format(&note, "%s%s", note.size ? ", " : "No room for ", printer->headers[i]);
    if (note.size) {
        buffer_text(&note, ". Widen the terminal, or pass -f column:colmax=0.");
        text_add_paragraph(&printer->out, buffer_string(&note), layout->line_limit);
    }
    buffer_free(&note);
}

static void end(struct printer *printer)
{
    struct aligned *aligned = printer->state;
    if (!printer->fields)
        release_held(printer);
    if (aligned->style->boxed)
        add_rule(printer);
    mention_dropped_columns(printer);
    buffer_free(&aligned->held);
    for (size_t i = 0; i < printer->count; i++)
        dictionary_free(&aligned->neighbours[i]);
}

static const char *const arguments[] = {"nohdr", "autolines=", "colmax=", "nolimit", "WIDTH", NULL};

static void begin_columns(struct printer *printer)
{
    static const struct style style = {" ", "  ", "", false};
    begin(printer, &style);
}

const struct format column_format = {
    .name = "column",
    .extension = "txt",
    .summary = "Aligned columns that fit the terminal",
    .arguments = arguments,
    .is_for_reading = true,
    .begin = begin_columns,
    .is_for_people = true,
    .lay_out = lay_out,
    .row = hold_row,
    .end = end,
    .escape = escape,
};

static void begin_boxes(struct printer *printer)
{
    static const struct style style = {"| ", " | ", " |", true};
    begin(printer, &style);
}

const struct format table_format = {
    .name = "table",
    .extension = "txt",
    .summary = "Aligned columns, in boxes",
    .arguments = arguments,
    .is_for_reading = true,
    .begin = begin_boxes,
    .is_for_people = true,
    .lay_out = lay_out,
    .row = hold_row,
    .end = end,
    .escape = escape,
};
