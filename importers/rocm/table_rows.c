#include "importers/rocm/table_rows.h"

#include "engine/base/memory.h"
#include "importers/csv/numeral.h"
#include "schema/events.h"

#include <stdio.h>
#include <strings.h>

enum { HEADER_LINES = 10 };

#define AS_LABELS(NAME, ...) {__VA_ARGS__},
static const char *const labels[CELL_COUNT][2] = {ROCM_NUMBER_COLUMNS(AS_LABELS)
                                                      ROCM_TEXT_COLUMNS(AS_LABELS)};

/* The cells without which a row, or a header, is not one of that table. */
static const enum rocm_cell essentials[][4] = {
    [TABLE_OF_AGENTS] = {CELL_NODE, CELL_AGENT_TYPE, CELL_NODE, CELL_NODE},
    [TABLE_OF_CALLS] = {CELL_START, CELL_END, CELL_DOMAIN, CELL_TID},
    [TABLE_OF_KERNELS] = {CELL_START, CELL_END, CELL_KERNEL, CELL_AGENT},
    [TABLE_OF_COPIES] = {CELL_START, CELL_END, CELL_DIRECTION, CELL_FROM},
};

static void read_header(struct rocm_rows *rows, char delimiter)
{
    const struct record *record = records_split(rows->records, delimiter, 0);
    rows->delimiter = delimiter;
    rows->width = record->count;
    while (rows->width && !*record->cells[rows->width - 1])
        rows->width--;
    for (enum rocm_cell cell = 0; cell < CELL_COUNT; cell++) {
        rows->places[cell] = -1;
        for (size_t i = 0; i < rows->width * 2 && rows->places[cell] < 0; i++)
            if (labels[cell][i % 2] && strcasecmp(record->cells[i / 2], labels[cell][i % 2]) == 0)
                rows->places[cell] = (int)(i / 2);
    }
    for (enum rocm_table table = TABLE_OF_AGENTS; table <= TABLE_OF_COPIES && !rows->table; table++) {
        size_t found = 0;
        for (size_t i = 0; i < COUNT_OF(*essentials); i++)
            found += rows->places[essentials[table][i]] >= 0;
        if (found == COUNT_OF(*essentials))
            rows->table = table;
    }
}

bool rocm_rows_open(struct rocm_rows *rows, const struct input *file, struct error *err)
{
    *rows = (struct rocm_rows){.records = records_open(file, err)};
    const char *line = "";
    size_t size;
    for (int i = 0; rows->records && line && !rows->table && i < HEADER_LINES; i++) {
        if (!records_next(rows->records, &line, &size, err))
            return false;
        for (const char *delimiter = RECORD_DELIMITERS; line && *delimiter && !rows->table; delimiter++)
            read_header(rows, *delimiter);
    }
    return rows->records != NULL;
}

/* A spreadsheet's 3.42331E+14 has lost its digits, and 1,024 could be either of two numbers. */
static bool read_number(const char *text, int64_t *value)
{
    struct numeral numeral;
    *value = VALUE_NULL;
    return !*text || (numeral_parse(text, '.', &numeral) && numeral_is_whole(&numeral) &&
                      !numeral_is_coarse(&numeral, 1) && numeral_scale(&numeral, 1, value) && *value >= 0);
}

/* NULL, or the column that makes the row unreadable. */
static const char *read_cells(struct rocm_rows *rows, const struct record *record, const char **text)
{
    for (size_t cell = 0; cell < CELL_COUNT; cell++) {
        *text = rows->text[cell] = rows->places[cell] < 0 ? "" : record->cells[rows->places[cell]];
        if (cell < FIRST_TEXT_CELL && !read_number(*text, &rows->number[cell]))
            return labels[cell][0];
    }
    *text = "";
    for (size_t i = 0; i < COUNT_OF(*essentials); i++)
        if (!*rows->text[essentials[rows->table][i]])
            return labels[essentials[rows->table][i]][0];
    return NULL;
}

static bool is_note_or_blank(const struct record *record)
{
    return !record->is_broken && (record_is_blank_from(record, 0) || *record->cells[0] == '#' ||
                                  *record->cells[0] == END_OF_DOS_FILE);
}

static bool read_row(struct rocm_rows *rows)
{
    const struct record *record = records_split(rows->records, rows->delimiter, rows->width);
    if (is_note_or_blank(record))
        return false;
    bool lines_up =
        !record->is_broken && record->count >= rows->width && record_is_blank_from(record, rows->width);
    const char *text = "", *column = lines_up ? read_cells(rows, record, &text) : NULL;
    if (lines_up && !column)
        return true;
    if (column)
        bad_rows_add(&rows->bad, rows->records, "has \"%.40s\" for %s", text, column);
    else
        bad_rows_add(&rows->bad, rows->records, "is cut short, or does not have the header's %zu cells",
                     rows->width);
    return false;
}

bool rocm_rows_next(struct rocm_rows *rows, struct error *err)
{
    for (rows->has_row = false; !rows->has_row;) {
        const char *line;
        size_t size;
        if (!records_next(rows->records, &line, &size, err))
            return false;
        if (!line)
            return true;
        rows->has_row = read_row(rows);
    }
    rows->good_count++;
    return true;
}

void rocm_rows_close(struct rocm_rows *rows)
{
    if (rows->records)
        records_close(rows->records);
}
