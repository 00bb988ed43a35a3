#include "importers/ncu/table.h"

#include "engine/base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define KERNEL_HEADER "Kernel Name"

enum { MAX_COLUMNS = 16384, PROBED_BYTES = 1 << 20 };

static const char *const headers[NCU_COLUMN_COUNT] = {
    [NCU_ID] = "ID",
    [NCU_PID] = "Process ID",
    [NCU_PROGRAM] = "Process Name",
    [NCU_KERNEL] = KERNEL_HEADER,
    [NCU_CONTEXT] = "Context",
    [NCU_STREAM] = "Stream",
    [NCU_BLOCK] = "Block Size",
    [NCU_GRID] = "Grid Size",
    [NCU_DEVICE] = "Device",
    [NCU_CAPABILITY] = "CC",
    [NCU_SECTION] = "Section Name",
    [NCU_METRIC] = "Metric Name",
    [NCU_UNIT] = "Metric Unit",
    [NCU_VALUE] = "Metric Value",
};

bool ncu_table_open(struct ncu_table *table, const struct input *input, struct error *err)
{
    *table = (struct ncu_table){
        .records = records_open(input, err), .path = input->path, .bad.includes_values = true};
    if (table->records)
        records_allow_cells(table->records, MAX_COLUMNS + 1);
    return table->records != NULL;
}

void ncu_table_close(struct ncu_table *table)
{
    if (table->records)
        records_close(table->records);
    pool_clear(&table->pool);
}

static bool take_message(struct ncu_table *table, const char *line, size_t size)
{
    bool is_error = starts_with(line, "==ERROR==");
    if (is_error && !*table->first_error)
        snprintf(table->first_error, sizeof table->first_error, "%.*s", (int)size, line);
    table->has_messages |= starts_with(line, "==PROF==");
    return is_error || starts_with(line, "==PROF==") || starts_with(line, "==WARNING==");
}

static bool is_delimiter(char byte)
{
    return byte && strchr(RECORD_DELIMITERS, byte);
}

/* The delimiter beside the kernel's column, if the line could be a header; else 0. */
static char delimiter_of_header(const char *line, size_t size)
{
    const char *end = line + size, *at = line;
    for (; at < end; at++)
        if ((*at | ' ') == 'k' && (size_t)(end - at) >= strlen(KERNEL_HEADER) &&
            starts_with_any_case(at, KERNEL_HEADER))
            break;
    if (at == end)
        return 0;
    for (const char *after = at; after < end; after++)
        if (is_delimiter(*after))
            return *after;
    while (at > line && !is_delimiter(*at))
        at--;
    return is_delimiter(*at) ? *at : 0;
}

/* Where the program's last output has no line end, the header follows it, as in: done"ID","Process ID". */
static size_t glued_cells(const struct record *record, bool *is_glued)
{
    for (size_t i = 0; i < record->count; i++) {
        size_t size = strlen(record->cells[i]);
        *is_glued = size > 4 && strcmp(record->cells[i] + size - 4, "\"ID\"") == 0;
        if (*is_glued)
            return i;
    }
    return 0;
}

/* The hardware's names have two underscores, as in gpu__time_duration.sum. */
static bool is_metric_name(const char *name)
{
    return strstr(name, "__") != NULL;
}

/* Leaves the table as it was unless the line is a header. */
static bool take_header(struct ncu_table *table, const char *line, size_t size)
{
    char delimiter = delimiter_of_header(line, size);
    if (!delimiter)
        return false;
    const struct record *record = records_split(table->records, delimiter, 0);
    bool is_glued = false, has_metrics = false;
    size_t first = glued_cells(record, &is_glued), width = record->count - first;
    const char *const *cells = record->cells + first;
    int places[NCU_COLUMN_COUNT];
    for (int column = 0; column < NCU_COLUMN_COUNT; column++) {
        places[column] = column == NCU_ID && is_glued ? 0 : -1;
        for (size_t i = 0; i < width && places[column] < 0; i++)
            places[column] = strcasecmp(cells[i], headers[column]) == 0 ? (int)i : -1;
    }
    for (size_t i = 0; i < width; i++)
        has_metrics |= is_metric_name(cells[i]);
    bool is_long = places[NCU_METRIC] >= 0;
    if (places[NCU_KERNEL] < 0 || !(is_long || (has_metrics && places[NCU_ID] >= 0)))
        return false;
    pool_clear(&table->pool);
    memcpy(table->places, places, sizeof places);
    table->delimiter = delimiter;
    table->width = width;
    table->header_count++;
    table->awaits_units = !is_long;
    table->units_line = 0;
    table->names = is_long ? NULL : pool_zeroed(&table->pool, width, sizeof *table->names);
    table->units = is_long ? NULL : pool_zeroed(&table->pool, width, sizeof *table->units);
    for (size_t i = 0; table->names && i < width; i++)
        table->names[i] = is_metric_name(cells[i]) ? pool_format(&table->pool, "%s", cells[i]) : NULL;
    return true;
}

/* Whether the line starts as ncu's headers do, with any quotes and delimiter. */
static bool starts_as_header(const char *line, size_t size)
{
    const char *expected = "ID,Process ID,Process Name,";
    for (const char *at = line; at < line + size && *expected; at++)
        if (*at != '"' && (is_delimiter(*at) ? ',' : *at) != *expected++)
            return false;
    return !*expected;
}

bool ncu_table_is_one(struct ncu_table *table)
{
    const char *line;
    size_t size;
    struct error ignored;
    while (records_next(table->records, &line, &size, &ignored) && line &&
           records_offset(table->records) < PROBED_BYTES)
        if (take_message(table, line, size) ? table->has_messages
                                            : starts_as_header(line, size) || take_header(table, line, size))
            return true;
    return false;
}

static bool check_header(const struct ncu_table *table, struct error *err)
{
    uint64_t line = records_line_number(table->records);
    if (table->width > MAX_COLUMNS)
        return error_set(err,
                         "%s: line %" PRIu64 ": has more than the limit of %d columns; choose fewer metrics",
                         table->path, line, MAX_COLUMNS);
    static const enum ncu_column needed[] = {NCU_ID, NCU_UNIT, NCU_VALUE};
    for (size_t i = 0; !table->names && i < COUNT_OF(needed); i++)
        if (table->places[needed[i]] < 0)
            return error_set(err,
                             "%s: line %" PRIu64
                             ": this table of Nsight Compute's has no \"%s\" column; make it "
                             "with `ncu --csv`, without --print-summary, and keep its columns",
                             table->path, line, headers[needed[i]]);
    return true;
}

const char *ncu_table_cell(const struct ncu_table *table, enum ncu_column column)
{
    int place = table->places[column];
    return place >= 0 && (size_t)place < table->row->count ? table->row->cells[place] : "";
}

/* A launch's row has a kernel, and a number for its ID or for some metric. */
static bool is_row_of_units(const struct ncu_table *table)
{
    bool has_number = isdigit((unsigned char)*ncu_table_cell(table, NCU_ID));
    for (size_t i = 0; i < table->width && i < table->row->count; i++)
        has_number |= table->names[i] && isdigit((unsigned char)*table->row->cells[i]);
    return !has_number || (!table->units_line && !*ncu_table_cell(table, NCU_KERNEL));
}

/* Of two rows that differ, either could be ncu's, and the other would scale the values wrongly. */
static bool take_units(struct ncu_table *table, struct error *err)
{
    uint64_t line = records_line_number(table->records);
    for (size_t i = 0; i < table->width && i < table->row->count; i++) {
        if (table->names[i] && table->units[i] && strcmp(table->units[i], table->row->cells[i]) != 0)
            return error_set(err,
                             "%s: lines %" PRIu64 " and %" PRIu64
                             " are both rows of units, and differ for %.100s; delete the one that ncu did "
                             "not write",
                             table->path, table->units_line, line, table->names[i]);
        if (!table->units[i])
            table->units[i] = pool_format(&table->pool, "%s", table->row->cells[i]);
    }
    table->units_line = table->units_line ? table->units_line : line;
    return true;
}

/* The long layout's rows end after their value, unless they have a rule. */
static const char *fault_of_row(const struct ncu_table *table, const char *line, size_t size)
{
    const struct record *row = table->row;
    size_t least = table->names ? table->width : (size_t)table->places[NCU_VALUE] + 1;
    bool may_be_cut = row->is_unended && *line == '"' && line[size - 1] == table->delimiter;
    if (row->is_broken || row->count < least || (may_be_cut && row->count == least))
        return "is cut short";
    if (!record_is_blank_from(row, table->width))
        return "has more cells than the header";
    if (!isdigit((unsigned char)*ncu_table_cell(table, NCU_ID)))
        return "has no ID";
    return *ncu_table_cell(table, NCU_KERNEL) ? NULL : "has no kernel name";
}

/* Rows have most of the header's cells, or begin as ncu's do and are cut. Anything else is the program's
 * output, or one of the small tables that ncu puts between its rows. */
static bool is_meant_as_row(const struct ncu_table *table, const char *line, size_t size)
{
    if (size > 1 && line[0] == '"' && isdigit((unsigned char)line[1]) &&
        (table->row->is_broken || table->row->is_unended))
        return true;
    return table->row->count > (size_t)table->places[NCU_KERNEL] + 1 &&
           table->row->count * 2 > table->width && !record_is_blank_from(table->row, 0);
}

bool ncu_table_next(struct ncu_table *table, struct error *err)
{
    const char *line;
    size_t size;
    while (records_next(table->records, &line, &size, err)) {
        table->row = NULL;
        if (!line)
            return true;
        if (take_message(table, line, size))
            continue;
        if (take_header(table, line, size)) {
            if (!check_header(table, err))
                return false;
            continue;
        }
        if (!table->header_count && starts_as_header(line, size))
            return error_set(err,
                             "%s: line %" PRIu64 ": this table of Nsight Compute's lacks its \"" KERNEL_HEADER
                             "\" column, or its metrics' names; keep the header as ncu wrote it",
                             table->path, records_line_number(table->records));
        if (!table->header_count)
            continue;
        table->row = records_split(table->records, table->delimiter, table->width);
        if (!is_meant_as_row(table, line, size))
            continue;
        if (table->awaits_units && is_row_of_units(table)) {
            if (!take_units(table, err))
                return false;
            continue;
        }
        table->lacks_units |= table->awaits_units && !table->units_line;
        table->awaits_units = false;
        const char *fault = fault_of_row(table, line, size);
        if (!fault)
            return true;
        bad_rows_add(&table->bad, table->records, "%s", fault);
    }
    return false;
}

bool ncu_table_metric(const struct ncu_table *table, size_t *cursor, struct ncu_metric *metric)
{
    if (!table->names) {
        *metric = (struct ncu_metric){ncu_table_cell(table, NCU_SECTION), ncu_table_cell(table, NCU_METRIC),
                                      ncu_table_cell(table, NCU_UNIT), ncu_table_cell(table, NCU_VALUE)};
        return !(*cursor)++ && *metric->name && *metric->value;
    }
    while (*cursor < table->width) {
        size_t i = (*cursor)++;
        *metric = (struct ncu_metric){"", table->names[i], table->units[i] ? table->units[i] : "",
                                      table->row->cells[i]};
        if (metric->name && *metric->value)
            return true;
    }
    return false;
}
