#include "printed.h"

#include "engine/output/printer.h"
#include "well_formed.h"

#include <ctype.h>
#include <stdlib.h>

enum { MAX_COLUMNS = 12, MAX_DIGITS = 17 };

static void declare_columns(const struct sketch *sketch, struct table_column *columns,
                            struct table_head *head)
{
    static const char letters[] = "tindsbrpa";
    const struct table_column *value = NULL;
    bool has_x = false;
    for (const char *at = sketch->columns; *at && head->column_count < MAX_COLUMNS; at++) {
        struct table_column *column = &columns[head->column_count++];
        const char *letter = strchr(letters, tolower((unsigned char)*at));
        *column =
            (struct table_column){.name = column == columns ? sketch->title : at,
                                  .quantity = letter ? (enum quantity)(letter - letters) : QUANTITY_NUMBER,
                                  .digits = (int)(sketch->digits % (MAX_DIGITS + 2)) - 1};
        if (*at == 'X' && !has_x) {
            column->plot = PLOT_X;
            has_x = true;
        } else if (*at == 'T') {
            column->plot = PLOT_LABEL;
        } else if (isupper((unsigned char)*at) && (value || *at != 'E')) {
            column->plot = *at == 'E' ? PLOT_ERROR : PLOT_VALUE;
            value = value ? value : column;
            column->quantity = value->quantity;
        }
    }
    head->chart.log_x = strcmp(sketch->chart, "log") == 0;
    if (value && has_x && (head->chart.log_x || strcmp(sketch->chart, "lines") == 0))
        head->chart.kind = CHART_LINES;
    else if (value && !has_x && (!strcmp(sketch->chart, "bars") || !strcmp(sketch->chart, "stacked")))
        head->chart.kind = *sketch->chart == 'b' ? CHART_BARS : CHART_STACKED;
}

/* A word can hold neither a newline nor a NUL, so 1 and 2 stand for them. */
static struct cell text_cell(const char *word, struct pool *pool)
{
    size_t size = strlen(word);
    char *text = pool_format(pool, "%s", word);
    for (size_t i = 0; i < size; i++)
        if (text[i] == 1 || text[i] == 2)
            text[i] = text[i] == 1 ? '\n' : '\0';
    return (struct cell){.type = CELL_TEXT, .size = size, .text = text};
}

/* Only a query, which has no chart, can put text in a column of numbers. */
static struct cell cell_of(const char *word, bool may_be_text, struct pool *pool)
{
    char *end;
    struct cell cell = {.type = CELL_INT, .integer = strtoll(word, &end, 10)};
    if (*end)
        cell = (struct cell){.type = CELL_REAL, .real = strtod(word, &end)};
    if (*end && may_be_text)
        return text_cell(word, pool);
    return *word && !*end ? cell : (struct cell){.type = CELL_NULL};
}

void printed_check(const struct format_choice *choice, const struct sketch *sketch)
{
    struct table_column columns[MAX_COLUMNS];
    struct table_head head = {.name = "sketch", .title = sketch->title, .columns = columns};
    declare_columns(sketch, columns, &head);
    if (!head.column_count || (choice->format->needs_chart && head.chart.kind == CHART_NONE))
        return;
    struct buffer out = {0};
    struct pool pool = {0};
    struct error err;
    struct printer *printer =
        printer_new(choice, &head, (struct print_target){-1, "memory", sketch->terminal_width % 1000});
    printer->kept = &out;
    size_t rows = sketch->cell_count / head.column_count;
    for (size_t row = 0; row < rows; row++) {
        struct cell cells[MAX_COLUMNS];
        for (size_t i = 0; i < head.column_count; i++)
            cells[i] = cell_of(sketch->cells[row * head.column_count + i],
                               head.chart.kind == CHART_NONE || columns[i].quantity == QUANTITY_TEXT, &pool);
        REQUIRE(printer_row(printer, cells, &err), "%s", err.message);
    }
    REQUIRE(printer_finish(printer, true, &err), "%s", err.message);
    well_formed_check(choice, &out, rows, head.column_count);
    buffer_free(&out);
    pool_clear(&pool);
}
