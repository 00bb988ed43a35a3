#include "engine/output/figure/figure.h"

#include "engine/output/figure/axis.h"
#include "engine/output/labels.h"
#include "engine/output/safe_text.h"

#include <math.h>
#include <stdlib.h>

const char *figure_column_name(struct figure *figure, size_t column)
{
    return text_printable(figure->printer->columns[column].name, &figure->printer->pool);
}

/* All values share one axis, so they must measure the same thing. */
static bool add_series(struct figure *figure, size_t column)
{
    const struct table_column *columns = figure->printer->columns;
    if (figure->series_count &&
        axis_quantity(&columns[column]) != axis_quantity(&columns[figure->series->column])) {
        buffer_format(&figure->notes, "%s is not shown: it has another unit. ",
                      figure_column_name(figure, column));
        return false;
    }
    figure->series[figure->series_count++] =
        (struct figure_series){column, SIZE_MAX, figure_column_name(figure, column)};
    return true;
}

void figure_begin(struct figure *figure, struct printer *printer)
{
    *figure = (struct figure){.printer = printer,
                              .x_column = SIZE_MAX,
                              .peak_column = SIZE_MAX,
                              .ridge_column = SIZE_MAX,
                              .to_column = SIZE_MAX,
                              .group_column = SIZE_MAX,
                              .text_column = SIZE_MAX,
                              .mark_column = SIZE_MAX};
    figure->series = pool_zeroed(&printer->pool, printer->count, sizeof *figure->series);
    bool has_value = false;
    for (size_t i = 0; i < printer->count; i++) {
        enum plot plot = printer->columns[i].plot;
        figure->label_count += plot == PLOT_LABEL;
        if (plot == PLOT_X)
            figure->x_column = i;
        else if (plot == PLOT_PEAK)
            figure->peak_column = i;
        else if (plot == PLOT_RIDGE)
            figure->ridge_column = i;
        else if (plot == PLOT_TO)
            figure->to_column = i;
        else if (plot == PLOT_GROUP)
            figure->group_column = i;
        else if (plot == PLOT_TEXT)
            figure->text_column = i;
        else if (plot == PLOT_MARK)
            figure->mark_column = i;
        else if (plot == PLOT_VALUE)
            has_value = add_series(figure, i);
        else if (plot == PLOT_ERROR && has_value)
            figure->series[figure->series_count - 1].error_column = i;
    }
}

static double number_in(const struct cell *cells, size_t column)
{
    const double largest = 1e150; /* leaves room for the arithmetic of an axis */
    if (column == SIZE_MAX)
        return NAN;
    const struct cell *cell = &cells[column];
    return cell->type == CELL_INT                                  ? (double)cell->integer
           : cell->type == CELL_REAL && fabs(cell->real) < largest ? cell->real
                                                                   : NAN;
}

/* A number alone says nothing, so it gets its column's name: "Device 0". */
static const char *label_part(struct figure *figure, size_t index, const struct cell *cell)
{
    const struct table_column *column = &figure->printer->columns[index];
    struct buffer text = {0};
    if (cell->type == CELL_TEXT) {
        text_add_printable(&text, cell->text, cell->size);
    } else if (cell->type != CELL_NULL) {
        text_add_printable(&text, column->name, strlen(column->name));
        buffer_byte(&text, ' ');
        if (column->unit && column->quantity != QUANTITY_ADDRESS && !isnan(number_in(cell, 0)))
            axis_add_amount(&text, column, number_in(cell, 0));
        else
            printer_add_cell(figure->printer, &text, index, cell);
    }
    int64_t id = dictionary_add(&figure->texts, buffer_string(&text), text.size);
    buffer_free(&text);
    return dictionary_text(&figure->texts, id);
}

static const char *text_in(struct figure *figure, const struct cell *cells, size_t column)
{
    return column == SIZE_MAX ? NULL : label_part(figure, column, &cells[column]);
}

void figure_add_row(struct figure *figure, const struct cell *cells)
{
    size_t row = figure->rows++, part = row * figure->label_count;
    figure->points = memory_reserve(figure->points, &figure->point_capacity,
                                    figure->rows * figure->series_count + 1, sizeof *figure->points);
    figure->label_parts = memory_reserve(figure->label_parts, &figure->part_capacity,
                                         part + figure->label_count + 1, sizeof *figure->label_parts);
    for (size_t i = 0; i < figure->series_count; i++)
        figure->points[row * figure->series_count + i] = (struct figure_point){
            number_in(cells, figure->x_column),
            number_in(cells, figure->series[i].column),
            fabs(number_in(cells, figure->series[i].error_column)),
            number_in(cells, figure->peak_column),
            number_in(cells, figure->ridge_column),
            number_in(cells, figure->to_column),
            text_in(figure, cells, figure->group_column),
            text_in(figure, cells, figure->text_column),
            figure->mark_column != SIZE_MAX && cells[figure->mark_column].type != CELL_NULL};
    for (size_t i = 0; i < figure->printer->count; i++)
        if (figure->printer->columns[i].plot == PLOT_LABEL)
            figure->label_parts[part++] = label_part(figure, i, &cells[i]);
}

void figure_free(struct figure *figure)
{
    free(figure->points);
    free(figure->label_parts);
    dictionary_free(&figure->texts);
    buffer_free(&figure->notes);
}

const char *figure_value_title(const struct figure *figure)
{
    return figure->series_count == 1 ? figure->series->name : figure->printer->head->chart.value_title;
}

const struct figure_point *figure_point(const struct figure *figure, size_t row, size_t series)
{
    return &figure->points[row * figure->series_count + series];
}

/* One label column's texts. */
struct part {
    const char **texts;
    double widest;
    bool varies;
};

static struct part take_part(struct figure *figure, size_t index, size_t rows)
{
    struct part part = {.texts = pool_zeroed(&figure->printer->pool, rows, sizeof *part.texts)};
    for (size_t row = 0; row < rows; row++) {
        part.texts[row] = figure->label_parts[row * figure->label_count + index];
        part.varies |= part.texts[row] != part.texts[0];
        if (!row || part.texts[row] != part.texts[row - 1])
            part.widest = fmax(part.widest, glyphs_width(TYPEFACE_SANS, part.texts[row]));
    }
    return part;
}

/* Moves the parts that never change to the notes, provided another does. Returns how many are left. */
static size_t note_shared_parts(struct figure *figure, struct part *parts, double ems)
{
    size_t varying = 0, kept = 0;
    for (size_t i = 0; i < figure->label_count; i++)
        varying += parts[i].varies;
    for (size_t i = 0; i < figure->label_count; i++) {
        if (parts[i].widest == 0)
            continue;
        if (parts[i].varies || !varying) {
            parts[kept++] = parts[i];
        } else {
            labels_fit(parts[i].texts, 1, TYPEFACE_SANS, ems, &figure->printer->pool);
            buffer_format(&figure->notes, "%s. ", parts[i].texts[0]);
        }
    }
    return kept;
}

/* Each part is shortened by itself, so that a long name cannot push out the device or the file. */
static void fit_parts(struct part *parts, size_t count, size_t rows, double ems, struct pool *pool)
{
    ems = fmax(1, ems - ((double)count - 1) * glyphs_width(TYPEFACE_SANS, ", "));
    double spare = 0, share = ems / (double)count;
    size_t long_count = 0;
    for (size_t i = 0; i < count; i++) {
        spare += fmax(0, share - parts[i].widest);
        long_count += parts[i].widest > share;
    }
    for (size_t i = 0; i < count; i++)
        if (parts[i].widest > share)
            labels_fit(parts[i].texts, rows, TYPEFACE_SANS, share + spare / (double)long_count, pool);
}

const char **figure_labels(struct figure *figure, size_t rows, double ems)
{
    struct pool *pool = &figure->printer->pool;
    const char **labels = pool_zeroed(pool, rows, sizeof *labels);
    struct part *parts = pool_zeroed(pool, figure->label_count + 1, sizeof *parts);
    for (size_t i = 0; i < figure->label_count; i++)
        parts[i] = take_part(figure, i, rows);
    size_t count = note_shared_parts(figure, parts, ems);
    if (count)
        fit_parts(parts, count, rows, ems, pool);
    struct buffer label = {0};
    for (size_t row = 0; row < rows; row++, label.size = 0) {
        for (size_t i = 0; i < count; i++)
            buffer_format(&label, "%s%s", label.size && *parts[i].texts[row] ? ", " : "",
                          parts[i].texts[row]);
        labels[row] = dictionary_text(&figure->texts,
                                      dictionary_add(&figure->texts, buffer_string(&label), label.size));
    }
    buffer_free(&label);
    return labels;
}

void figure_note_errors(struct figure *figure, size_t rows)
{
    for (size_t i = 0; i < rows * figure->series_count; i++) {
        if (figure->points[i].error > 0) {
            buffer_text(&figure->notes, "Error bars are 95% intervals. ");
            return;
        }
    }
}
