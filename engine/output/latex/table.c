#include "engine/output/latex/table.h"

#include "engine/output/labels.h"
#include "engine/output/latex/text.h"
#include "engine/output/safe_text.h"

#include <math.h>
#include <stdlib.h>

/* A row cannot be split between pages, so there is a limit: about 1,000 characters. */
enum { LONGEST_TEXT_EMS = 550 };

void latex_table_hold(struct latex_table *table, struct printer *printer, const struct cell *cells)
{
    struct buffer text = {0};
    table->cells = memory_reserve(table->cells, &table->capacity, (table->rows + 1) * printer->count,
                                  sizeof *table->cells);
    for (size_t i = 0; i < printer->count; i++) {
        text.size = 0;
        printer_add_cell(printer, &text, i, &cells[i]);
        int64_t id = dictionary_add(&table->texts, buffer_string(&text), text.size);
        table->cells[table->rows * printer->count + i] =
            (struct latex_cell){dictionary_text(&table->texts, id), text.size && cells[i].type != CELL_TEXT};
    }
    table->rows++;
    buffer_free(&text);
}

static void name_column(struct latex_column *column, struct printer *printer, size_t index)
{
    const struct table_column *source = &printer->columns[index];
    column->name = text_printable(source->name, &printer->pool);
    column->unit = source->unit && strcmp(printer->headers[index], source->name) != 0
                       ? pool_format(&printer->pool, "(%s)",
                                     glyphs_unit_symbol(source->unit, source->quantity, &printer->pool))
                       : "";
}

static void measure_column(struct latex_table *table, struct printer *printer, struct latex_column *column)
{
    size_t index = column->index;
    const char **texts = memory_zeroed(table->rows + 1, sizeof *texts);
    bool has_numbers = false;
    for (size_t row = 0; row < table->rows; row++) {
        const struct latex_cell *cell = &table->cells[row * printer->count + index];
        texts[row] = cell->is_number ? "" : cell->text;
        has_numbers |= cell->is_number;
        column->is_text |= *texts[row] != '\0';
        if (cell->is_number)
            latex_padding_include(&column->padding, cell->text);
    }
    column->is_text |= !has_numbers && printer->columns[index].quantity == QUANTITY_TEXT;
    column->padding = column->is_text ? (struct latex_padding){0} : column->padding;
    labels_fit(texts, table->rows, TYPEFACE_SERIF, LONGEST_TEXT_EMS, &printer->pool);
    for (size_t row = 0; row < table->rows; row++) {
        struct latex_cell *cell = &table->cells[row * printer->count + index];
        cell->text = cell->is_number ? cell->text : texts[row];
        column->widest =
            fmax(column->widest, cell->is_number ? latex_number_width(cell->text, column->padding)
                                                 : latex_text_width(cell->text));
    }
    free(texts);
}

void latex_table_lay_out(struct latex_table *table, struct printer *printer, double page_points)
{
    enum { MOST_KEYS = 3 };
    struct latex_column *columns = pool_zeroed(&printer->pool, printer->count + 1, sizeof *columns);
    size_t labels = 0, widest_text = 0;
    for (size_t i = 0; i < printer->count; i++) {
        columns[i].index = i;
        columns[i].is_key = printer->columns[i].plot == PLOT_LABEL && labels++ < MOST_KEYS;
        name_column(&columns[i], printer, i);
        measure_column(table, printer, &columns[i]);
        if (columns[i].is_text &&
            (!columns[widest_text].is_text || columns[i].widest > columns[widest_text].widest))
            widest_text = i;
    }
    if (!labels)
        columns[0].is_key = columns[widest_text].is_key = true;
    table->column_count = printer->count;
    table->bands =
        latex_layout_bands(columns, printer->count, page_points, &printer->pool, &table->band_count);
}

/* The names' width is left to TeX, which knows the real page. */
void latex_table_add_settings(const struct latex_layout *layout, struct buffer *out)
{
    if (*layout->style->size)
        buffer_format(out, "%s\\setlength{\\tabcolsep}{%.1fem}%%\n", layout->style->size,
                      layout->style->gap / 2);
    if (!layout->names)
        return;
    if (layout->names_have_own_line) {
        buffer_text(out, "\\edef\\namewidth{\\the\\linewidth}%\n");
    } else {
        double widest = fmax(layout->names->widest * 1.05, layout->names->header_width);
        buffer_format(out, "\\edef\\namewidth{\\the\\dimexpr\\linewidth-%.1fem}%%\n", layout->others + 0.1);
        buffer_format(out, "\\ifdim\\namewidth>%.1fem \\def\\namewidth{%.1fem}\\fi\n", widest, widest);
        buffer_format(out, "\\ifdim\\namewidth<%dem \\def\\namewidth{%dem}\\fi\n", LATEX_NARROWEST_WRAP,
                      LATEX_NARROWEST_WRAP);
    }
}

static bool has_own_line(const struct latex_layout *layout, const struct latex_column *column)
{
    return layout->names_have_own_line && column == layout->names;
}

void latex_table_add_columns(const struct latex_layout *layout, struct buffer *out)
{
    buffer_text(out, layout->names_have_own_line ? "{@{\\extracolsep{\\fill}}" : "{@{}");
    for (const struct latex_column *column = layout->columns; column < layout->columns + layout->count;
         column++) {
        if (column == layout->names)
            buffer_text(out, has_own_line(layout, column) ? "" : "p{\\namewidth}");
        else if (column->wraps)
            buffer_format(out, "p{%.1fem}", column->width);
        else
            buffer_byte(out, column->is_text ? 'l' : 'r');
    }
    buffer_text(out, "@{}}\n");
}

/* The box has no width, or the last column would take all that the figures leave. */
static void add_own_line(const struct latex_layout *layout, struct buffer *out, const char *text)
{
    buffer_format(out, "\\multicolumn{%zu}{@{}l@{}}{\\rlap{\\parbox[t]{\\namewidth}{\\raggedright\\strut ",
                  layout->count - 1);
    latex_text_add(out, text, true);
    buffer_text(out, "\\strut}}} \\\\*\n");
}

static void add_line(const struct latex_layout *layout, struct buffer *out, const struct latex_cell *cells,
                     bool is_header)
{
    const char *separator = "";
    bool is_ragged = false;
    for (size_t i = 0; i < layout->count; i++) {
        const struct latex_column *column = &layout->columns[i];
        const struct latex_cell *cell = &cells[is_header ? i : column->index];
        if (has_own_line(layout, column))
            continue;
        is_ragged = column->wraps && !is_header;
        buffer_format(out, "%s%s", separator, is_ragged ? "\\raggedright " : "");
        if (cell->is_number)
            latex_number_add(out, cell->text, column->padding);
        else if (!*cell->text && !column->is_text && !is_header)
            buffer_text(out, "--");
        else
            latex_text_add(out, cell->text, is_ragged);
        separator = " & ";
    }
    buffer_text(out, is_ragged ? " \\tabularnewline\n" : " \\\\\n"); /* \raggedright takes over \\ */
}

void latex_table_add_header(const struct latex_layout *layout, struct buffer *out)
{
    struct latex_cell *cells = memory_zeroed(layout->count + 1, sizeof *cells);
    buffer_text(out, "\\toprule\n");
    if (layout->names_have_own_line)
        add_own_line(layout, out, layout->names->name);
    for (size_t line = 0; line < LATEX_HEADER_LINES; line++) {
        bool is_used = false;
        for (size_t i = 0; i < layout->count; i++) {
            cells[i].text = layout->columns[i].header[line];
            is_used |= *cells[i].text && !has_own_line(layout, &layout->columns[i]);
        }
        if (is_used)
            add_line(layout, out, cells, true);
    }
    buffer_text(out, "\\midrule\n");
    free(cells);
}

void latex_table_add_rows(const struct latex_table *table, const struct latex_layout *layout,
                          struct buffer *out, size_t first, size_t end)
{
    for (size_t row = first; row < end; row++) {
        const struct latex_cell *cells = &table->cells[row * table->column_count];
        if (layout->names_have_own_line) {
            buffer_text(out, row > first ? "\\addlinespace\n" : "");
            add_own_line(layout, out, cells[layout->names->index].text);
        }
        add_line(layout, out, cells, false);
    }
}

static double lines_in_band(const struct latex_layout *layout, const struct latex_cell *cells)
{
    const double ragged_edge = 1.5, space_between_rows = 0.5;
    double above = 0, beside = 1;
    for (size_t i = 0; i < layout->count; i++) {
        const struct latex_column *column = &layout->columns[i];
        double width = column->wraps ? latex_text_width(cells[column->index].text) : 0;
        double lines = width <= column->width ? 1 : ceil(width / fmax(column->width - ragged_edge, 1));
        if (has_own_line(layout, column))
            above = lines + space_between_rows;
        else
            beside = fmax(beside, lines);
    }
    return above + beside;
}

double latex_table_row_lines(const struct latex_table *table, size_t row)
{
    double lines = 0;
    for (size_t i = 0; i < table->band_count; i++)
        lines += lines_in_band(&table->bands[i], &table->cells[row * table->column_count]);
    return lines;
}

void latex_table_free(struct latex_table *table)
{
    free(table->cells);
    dictionary_free(&table->texts);
}
