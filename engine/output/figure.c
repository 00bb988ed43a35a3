#include "engine/output/figure.h"

#include "engine/output/clip.h"
#include "engine/output/figure_axis.h"
#include "engine/output/safe_text.h"

#include <math.h>
#include <stdlib.h>

const char *figure_column_name(struct figure *figure, size_t column)
{
    const char *name = figure->printer->columns[column].name;
    struct buffer printable = {0};
    text_add_printable(&printable, name, strlen(name));
    name = pool_format(&figure->printer->pool, "%s", buffer_string(&printable));
    buffer_free(&printable);
    return name;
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
    *figure = (struct figure){.printer = printer, .x_column = SIZE_MAX};
    figure->series = pool_zeroed(&printer->pool, printer->count, sizeof *figure->series);
    bool has_value = false;
    for (size_t i = 0; i < printer->count; i++) {
        enum plot plot = printer->columns[i].plot;
        figure->label_count += plot == PLOT_LABEL;
        if (plot == PLOT_X)
            figure->x_column = i;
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

void figure_add_row(struct figure *figure, const struct cell *cells)
{
    size_t row = figure->rows++, part = row * figure->label_count;
    figure->points = memory_reserve(figure->points, &figure->point_capacity,
                                    figure->rows * figure->series_count + 1, sizeof *figure->points);
    figure->label_parts = memory_reserve(figure->label_parts, &figure->part_capacity,
                                         part + figure->label_count + 1, sizeof *figure->label_parts);
    for (size_t i = 0; i < figure->series_count; i++)
        figure->points[row * figure->series_count + i] = (struct figure_point){
            number_in(cells, figure->x_column), number_in(cells, figure->series[i].column),
            fabs(number_in(cells, figure->series[i].error_column))};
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

const struct figure_point *figure_point(const struct figure *figure, size_t row, size_t series)
{
    return &figure->points[row * figure->series_count + series];
}

/* Which parts to leave out of labels: those that never change, provided another does. */
static const bool *shared_parts(struct figure *figure, size_t rows)
{
    bool *is_shared = pool_zeroed(&figure->printer->pool, figure->label_count + 1, sizeof *is_shared);
    size_t shared = 0;
    for (size_t part = 0; part < figure->label_count; part++) {
        is_shared[part] = true;
        for (size_t row = 1; row < rows; row++)
            is_shared[part] &=
                figure->label_parts[row * figure->label_count + part] == figure->label_parts[part];
        shared += is_shared[part];
    }
    if (shared == figure->label_count)
        memset(is_shared, 0, figure->label_count * sizeof *is_shared);
    return is_shared;
}

const char **figure_labels(struct figure *figure, size_t rows)
{
    enum { LONGEST_NOTED_PART = 60 };
    const char **labels = pool_zeroed(&figure->printer->pool, rows + 1, sizeof *labels);
    const bool *is_shared = shared_parts(figure, rows);
    struct buffer label = {0};
    for (size_t row = 0; row < rows; row++, label.size = 0) {
        for (size_t part = 0; part < figure->label_count; part++) {
            const char *text = figure->label_parts[row * figure->label_count + part];
            if (*text && !is_shared[part]) {
                buffer_format(&label, "%s%s", label.size ? ", " : "", text);
            } else if (*text && row == 0) {
                clip_end(&figure->notes, text, LONGEST_NOTED_PART);
                buffer_text(&figure->notes, ". ");
            }
        }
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
