#include "importers/csv/plain_table.h"

#include "engine/base/text.h"
#include "importers/csv/numeral.h"
#include "importers/csv/records.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_CELLS = 1000000, MOST_COLUMNS = 500, SURVEYED_LINES = 100 };

static const char delimiters[] = "\t;,|";

struct reader {
    struct plain_table *table;
    const struct listener *listener;
    struct pool *pool;
    char delimiter;
    bool has_one_column;
    const char **cells; /* row by row */
    uint64_t *lines;    /* of the rows */
    size_t cell_capacity, line_capacity;
};

static bool is_unknown_number(const char *text)
{
    static const char *const words[] = {"", "-", "NA", "N/A", "#N/A", "NaN", "NULL", "None"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return true;
    return false;
}

static size_t filled_cells(const struct record *record)
{
    size_t filled = 0;
    for (size_t i = 0; i < record->count; i++)
        filled += *record->cells[i] && strcmp(record->cells[i], "-") != 0;
    return filled;
}

/* The delimiter is the one that splits the most lines; of those that tie, the one least usual in text. */
static bool survey(struct reader *reader, struct records *records, struct error *err)
{
    size_t splits[sizeof delimiters - 1] = {0}, lines = 0, best = 0, size;
    for (const char *line; lines < SURVEYED_LINES;) {
        if (!records_next(records, &line, &size, err))
            return false;
        if (!line)
            break;
        lines += size > 0;
        for (size_t i = 0; i < COUNT_OF(splits); i++)
            splits[i] += filled_cells(records_split(records, delimiters[i], 0)) > 1;
    }
    for (size_t i = 0; i < COUNT_OF(splits); i++)
        best = splits[i] > splits[best] ? i : best;
    reader->has_one_column = !splits[best];
    reader->delimiter = splits[best] ? delimiters[best] : ',';
    return true;
}

static bool take_header(struct reader *reader, const struct record *record, uint64_t line, struct error *err)
{
    struct plain_table *table = reader->table;
    if (record->count > MOST_COLUMNS)
        return error_set(err, "%s: has more than the limit of %d columns; leave some out", table->path,
                         MOST_COLUMNS);
    table->column_count = record->count;
    table->columns = pool_zeroed(reader->pool, record->count, sizeof *table->columns);
    for (size_t i = 0; i < record->count; i++) {
        const char *name = record->cells[i];
        if (numeral_is_one(name))
            return error_set(err,
                             "%s: line %" PRIu64
                             ": '%s' is a number, and no column's name; start the file with a header",
                             table->path, line, name);
        table->columns[i].name =
            *name ? pool_format(reader->pool, "%s", name) : pool_format(reader->pool, "column%zu", i + 1);
        for (size_t before = 0; before < i; before++)
            if (strcasecmp(table->columns[before].name, table->columns[i].name) == 0)
                return error_set(err, "%s: line %" PRIu64 ": two columns are named '%s'; rename one",
                                 table->path, line, name);
    }
    return true;
}

static bool repeats_header(const struct plain_table *table, const struct record *record)
{
    for (size_t i = 0; i < record->count && i < table->column_count; i++)
        if (*record->cells[i] && strcmp(record->cells[i], table->columns[i].name) != 0)
            return false;
    return filled_cells(record) > 1;
}

static bool take_row(struct reader *reader, const struct record *record, uint64_t line, struct error *err)
{
    struct plain_table *table = reader->table;
    size_t width = table->column_count, used = record->count;
    while (used > width && !*record->cells[used - 1])
        used--;
    if (used != width)
        return error_set(err,
                         "%s: line %" PRIu64 ": has %zu cell%s where the header has %zu; give each row one "
                         "for each column, and put text with a '%c' in quotes",
                         table->path, line, used, used == 1 ? "" : "s", width, reader->delimiter);
    if ((table->rows + 1) * width > MOST_CELLS)
        return error_set(err, "%s: has more than the limit of %d cells; leave out rows or columns",
                         table->path, MOST_CELLS);
    reader->cells = memory_reserve(reader->cells, &reader->cell_capacity, (table->rows + 1) * width,
                                   sizeof *reader->cells);
    reader->lines =
        memory_reserve(reader->lines, &reader->line_capacity, table->rows + 1, sizeof *reader->lines);
    for (size_t i = 0; i < width; i++)
        reader->cells[table->rows * width + i] = pool_format(reader->pool, "%s", record->cells[i]);
    reader->lines[table->rows++] = line;
    const char *first = record->cells[0];
    if (strcasecmp(first, "total") == 0 || strcasecmp(first, "grand total") == 0 ||
        strcasecmp(first, "sum") == 0)
        listener_warning(reader->listener,
                         "%s: line %" PRIu64
                         ": '%s' is read as a row like the others; remove it if it adds them up",
                         table->path, line, first);
    return true;
}

static bool read_cells(struct reader *reader, struct records *records, struct error *err)
{
    struct plain_table *table = reader->table;
    const char *text;
    for (size_t size; records_next(records, &text, &size, err);) {
        if (!text)
            return table->columns ||
                   error_set(err, "%s: has no header; its first line should name the columns", table->path);
        bool is_preamble = !table->columns && (*text == '#' || starts_with(text, "sep="));
        const struct record *record = records_split(records, reader->delimiter, table->column_count);
        uint64_t line = records_line_number(records);
        if (record->is_broken)
            return error_set(err,
                             "%s: line %" PRIu64
                             ": a quote is never closed, or the file is cut short; repair that line",
                             table->path, line);
        size_t filled = filled_cells(record);
        bool is_fence = filled == 1 && starts_with(record->cells[0], "```"); /* as pasted from Markdown */
        if (!filled || is_fence || (is_preamble && (filled == 1 || starts_with(text, "# "))) ||
            (table->columns && repeats_header(table, record)))
            continue;
        if (!table->columns && filled == 1 && !reader->has_one_column)
            listener_warning(reader->listener, "%s: line %" PRIu64 " is taken for a title, and left out",
                             table->path, line);
        else if (!(table->columns ? take_row : take_header)(reader, record, line, err))
            return false;
    }
    return false;
}

static const char *cell_at(const struct reader *reader, size_t row, size_t column)
{
    return reader->cells[row * reader->table->column_count + column];
}

/* A column of numbers with one slip in it would be text in silence, and compare as text. */
static bool holds_numbers(const struct reader *reader, size_t column)
{
    const struct plain_table *table = reader->table;
    size_t numbers = 0, texts = 0, first_text = 0;
    for (size_t row = 0; row < table->rows; row++) {
        struct numeral start;
        const char *cell = cell_at(reader, row, column);
        numbers += numeral_scan(cell, '.', &start) || numeral_scan(cell, ',', &start);
        if (!numeral_is_one(cell) && !is_unknown_number(cell) && !texts++)
            first_text = row;
    }
    if (texts && 2 * numbers >= table->rows)
        listener_warning(reader->listener,
                         "%s: line %" PRIu64 ": '%.40s' is no number, so the column '%s' is text",
                         table->path, reader->lines[first_text], cell_at(reader, first_text, column),
                         table->columns[column].name);
    return !texts;
}

/* A number that reads with only one decimal mark settles it for the file. Failing that, "1.234" has a decimal
 * point unless cells end in semicolons, and "1,234" could be either. */
static bool find_decimal_mark(const struct reader *reader, char *mark, struct error *err)
{
    const struct plain_table *table = reader->table;
    size_t doubtful = SIZE_MAX;
    *mark = '.';
    for (size_t i = 0; i < table->rows * table->column_count; i++) {
        struct numeral numeral;
        const char *cell = reader->cells[i];
        if (table->columns[i % table->column_count].type == PLAIN_TEXTS || !strpbrk(cell, ".,"))
            continue;
        bool has_point = numeral_parse(cell, '.', &numeral), has_comma = numeral_parse(cell, ',', &numeral);
        if (has_point != has_comma) {
            *mark = has_point ? '.' : ',';
            return true;
        }
        if (doubtful == SIZE_MAX && (strchr(cell, ',') || reader->delimiter == ';'))
            doubtful = i;
    }
    return doubtful == SIZE_MAX ||
           error_set(err,
                     "%s: line %" PRIu64 ": '%s' may have decimals or thousands; save the file with commas "
                     "between cells, decimal points and no thousands separators",
                     table->path, reader->lines[doubtful / table->column_count], reader->cells[doubtful]);
}

static double real_of(const struct numeral *numeral)
{
    char *text = memory_format("%.0Lfe%d", (long double)numeral->digits, numeral->power);
    double real = strtod(text, NULL);
    free(text);
    return real;
}

/* As in SQL, 2.0 and 1e9 are reals, so that dividing them keeps the fraction. */
static bool convert(const struct reader *reader, size_t index, char mark, struct error *err)
{
    const struct plain_table *table = reader->table;
    struct plain_column *column = &table->columns[index];
    struct numeral numeral;
    column->values = pool_zeroed(reader->pool, table->rows + 1, sizeof *column->values);
    for (size_t row = 0; row < table->rows; row++) {
        struct plain_value *value = &column->values[row];
        const char *cell = cell_at(reader, row, index);
        value->text = !*cell || (column->type != PLAIN_TEXTS && is_unknown_number(cell)) ? NULL : cell;
        if (!value->text || column->type == PLAIN_TEXTS)
            continue;
        if (!numeral_parse(cell, mark, &numeral) || !isfinite(real_of(&numeral)))
            return error_set(
                err,
                "%s: line %" PRIu64
                ": '%s' is too large, or has another decimal mark than the '%c' of other numbers; correct it",
                table->path, reader->lines[row], cell, mark);
        if (numeral.power || strpbrk(cell, "eE") || !numeral_scale(&numeral, 1, &value->integer))
            column->type = PLAIN_REALS;
    }
    for (size_t row = 0; column->type == PLAIN_REALS && row < table->rows; row++)
        if (column->values[row].text && numeral_parse(column->values[row].text, mark, &numeral))
            column->values[row].real = real_of(&numeral);
    return true;
}

static bool read_file(struct reader *reader, const struct input *input,
                      bool (*pass)(struct reader *, struct records *, struct error *), struct error *err)
{
    struct records *records = records_open(input, err);
    bool ok = records && pass(reader, records, err);
    if (ok && byte_source_fault(records_source(records)))
        ok = error_set(err, "%s: %s; use a whole copy", input->path,
                       byte_source_fault(records_source(records)));
    if (records)
        records_close(records);
    return ok;
}

bool plain_table_read(struct plain_table *table, const struct listener *listener, struct pool *pool,
                      struct error *err)
{
    struct reader reader = {.table = table, .listener = listener, .pool = pool};
    struct input input;
    if (!input_open(&input, table->path, err))
        return false;
    bool is_workbook = input.head_size >= 4 && memcmp(input.head, "PK\3\4", 4) == 0;
    bool ok = (!is_workbook ||
               error_set(err, "%s: is a workbook or a zip file; save its table as CSV", table->path)) &&
              read_file(&reader, &input, survey, err) && read_file(&reader, &input, read_cells, err);
    for (size_t i = 0; ok && i < table->column_count; i++)
        table->columns[i].type = holds_numbers(&reader, i) ? PLAIN_INTEGERS : PLAIN_TEXTS;
    char mark = '.';
    ok = ok && find_decimal_mark(&reader, &mark, err);
    for (size_t i = 0; ok && i < table->column_count; i++)
        ok = convert(&reader, i, mark, err);
    input_close(&input);
    free(reader.cells);
    free(reader.lines);
    return ok;
}
