#include "importers/table_scan.h"

#include "engine/base/buffer.h"
#include "importers/table_split.h"

#include <inttypes.h>
#include <stdlib.h>

/* A table with fewer rows takes less time than opening more connections for it. */
enum { ROWS_WORTH_SPLITTING = 2 * PIECE_ROWS };

struct table_scan {
    struct gathering gathering; /* first, so that it leads back to the scan */
    struct table_reader *reader;
    struct table_plan plan;
    void *context;
    union table_row blank;     /* unknown but for the constants */
    union table_row *patterns; /* what the rows of each have in common, in the piece at hand */
    int64_t *pattern_values;   /* the same, by field */
    size_t pattern_capacity, value_capacity;
    uint64_t rows_taken;
    int64_t missing_names;
    bool failed; /* the reader's error, or its database's, is filled in */
};

static bool fail_in_table(struct table_reader *reader, const char *table)
{
    char *place = memory_format("table %s", table);
    database_fail(&reader->database, place);
    free(place);
    return false;
}

static int64_t read_text(struct table_reader *reader, sqlite3_value *value)
{
    const char *text = database_text(&reader->database, value);
    return text ? sink_text(reader->sink, text, (size_t)sqlite3_value_bytes(value)) : VALUE_NULL;
}

static int64_t read_file_name(struct table_reader *reader, sqlite3_value *value)
{
    const char *name = database_text(&reader->database, value);
    for (const char *at = name; at && *at; at++)
        if (*at == '/' || *at == '\\')
            name = at + 1;
    return name && *name ? sink_string(reader->sink, name) : VALUE_NULL;
}

/* The string table also holds paths, symbols and the environment, so a string is read only when an event
 * refers to it. */
static int64_t resolve_string(struct table_reader *reader, int64_t id, bool is_path)
{
    enum { ABSENT = -1 };
    int64_t text = pair_memo_get(&reader->strings, id, is_path);
    sqlite3_stmt *query = reader->string_query;
    if (text == VALUE_NULL && query) {
        sqlite3_bind_int64(query, 1, id);
        int status = sqlite3_step(query);
        if (status == SQLITE_ROW && is_path)
            text = read_file_name(reader, sqlite3_column_value(query, 0));
        else if (status == SQLITE_ROW)
            text = read_text(reader, sqlite3_column_value(query, 0));
        else if (status != SQLITE_DONE)
            fail_in_table(reader, reader->string_table);
        pair_memo_put(&reader->strings, id, is_path, text == VALUE_NULL ? ABSENT : text);
        sqlite3_reset(query);
    }
    return text == ABSENT ? VALUE_NULL : text;
}

/* `cell` is not NULL. */
static int64_t convert_cell(const struct table_scan *scan, const struct table_piece *piece,
                            const struct column_map *column, int64_t cell, int64_t *slot)
{
    struct table_reader *reader = scan->reader;
    switch (column->form) {
    case AS_OBJECT:
        slot[1] = (uint64_t)cell >> 32 ? (int64_t)((uint64_t)cell >> 32) : VALUE_NULL;
        return process_key(0, (uint32_t)cell);
    case AS_PROCESS:
        return nsys_process(cell);
    case AS_THREAD:
        slot[1] = nsys_tid(cell);
        return nsys_process(cell);
    case AS_SCOPE:
        return nsys_scope(cell);
    case AS_TID:
        return nsys_tid(cell);
    case AS_STRING_ID:
        return resolve_string(reader, cell, false);
    case AS_NAME_ID:
        return cell ? resolve_string(reader, cell, false) : VALUE_NULL;
    case AS_FILE_ID:
        return resolve_string(reader, cell, true);
    case AS_STACK_ID:
        return pair_memo_get(&reader->stacks, scan->plan.table->kind, cell);
    case AS_TEXT:
    case AS_NONEMPTY_TEXT:
    case AS_UUID:
        return sink_string(reader->sink, dictionary_text(&piece->texts, cell));
    case AS_LABEL:
        return sink_string(reader->sink, column->label(cell));
    default:
        return table_number(column->form, cell, reader->origin_ns,
                            column->form == AS_END ? slot[-1] : VALUE_NULL);
    }
}

static bool convert_pattern(struct table_scan *scan, const struct table_piece *piece, size_t number)
{
    union table_row *row = &scan->patterns[number];
    size_t count = piece->uses[number];
    *row = scan->blank;
    for (size_t i = 0; i < scan->plan.pattern_count; i++) {
        const struct column_map *column = &scan->plan.pattern[i];
        int64_t cell = piece->patterns.tuples[number * piece->patterns.width + i];
        int64_t *slot = &row->slot[column->slot];
        if (column->form == AS_RAW_TEXT) {
            row->raw_text = dictionary_text(&piece->texts, cell);
        } else if (*slot == VALUE_NULL && cell != VALUE_NULL) {
            *slot = convert_cell(scan, piece, column, cell, slot);
            if (*slot == VALUE_NULL && column->form == AS_STRING_ID && column->essential)
                scan->missing_names += (int64_t)count;
        }
    }
    rows_completer *complete = scan->plan.table->complete;
    return (!complete || complete(scan->reader, row, count, scan->context)) &&
           !scan->reader->database.has_failed;
}

static bool visit_rows(struct table_scan *scan, const struct table_piece *piece)
{
    const struct table_plan *plan = &scan->plan;
    for (size_t number = 0; number < piece->count; number++) {
        union table_row row = scan->patterns[piece->pattern_of[number]];
        for (size_t i = 0; i < plan->fact_count; i++)
            row.slot[plan->facts[i].slot] = piece->facts[plan->facts[i].slot][number];
        if (!plan->table->visit(scan->reader, &row, scan->context) || scan->reader->database.has_failed)
            return false;
    }
    return true;
}

static bool send_rows(struct table_scan *scan, const struct table_piece *piece)
{
    struct event_batch batch = {.kind = scan->plan.table->kind, .count = piece->count};
    size_t field_count = event_types[batch.kind].field_count, rows = piece->patterns.count;
    scan->pattern_values =
        memory_reserve(scan->pattern_values, &scan->value_capacity, field_count * rows, sizeof(int64_t));
    for (size_t field = 0; field < field_count; field++) {
        int64_t *values = scan->pattern_values + field * rows;
        bool is_known = false;
        for (size_t row = 0; row < rows; row++) {
            values[row] = scan->patterns[row].slot[field];
            is_known |= values[row] != VALUE_NULL;
        }
        if (piece->facts[field])
            batch.fields[field] = (struct batch_field){piece->facts[field], NULL, piece->count};
        else if (is_known)
            batch.fields[field] = (struct batch_field){values, piece->pattern_of, rows};
    }
    return sink_batch(scan->reader->sink, &batch, scan->reader->err);
}

static bool take_piece(void *context, const struct table_piece *piece)
{
    struct table_scan *scan = context;
    struct table_reader *reader = scan->reader;
    if (!piece->count)
        return true;
    scan->patterns = memory_reserve(scan->patterns, &scan->pattern_capacity, piece->patterns.count,
                                    sizeof *scan->patterns);
    bool ok = true;
    for (size_t i = 0; ok && i < piece->patterns.count; i++)
        ok = convert_pattern(scan, piece, i);
    scan->failed = !ok || !(scan->plan.table->visit ? visit_rows(scan, piece) : send_rows(scan, piece));
    scan->rows_taken += piece->count;
    reader->rows_done += piece->count;
    if (reader->rows_done >= PIECE_ROWS && reader->rows_done <= reader->rows_expected)
        sink_progress(reader->sink, reader->rows_done, reader->rows_expected);
    return !scan->failed;
}

static bool take_gathered(struct gathering *gathering)
{
    table_piece_finish(gathering->piece, gathering->plan);
    bool ok = take_piece((struct table_scan *)gathering, gathering->piece);
    table_piece_start(gathering->piece, gathering->plan);
    return ok;
}

bool table_reader_open(struct table_reader *reader, const struct input *input, struct sink *sink,
                       const char *string_table, const char *string_key, struct error *err)
{
    *reader = (struct table_reader){.string_table = string_table, .sink = sink, .err = err};
    if (!database_open(&reader->database, input))
        return false;
    if (!table_gathering_define(reader->database.db, &reader->gathering))
        return database_fail(&reader->database, "opening");
    char *sql = memory_format("SELECT value FROM %s WHERE %s = ?", string_table, string_key);
    bool ok = !database_has_table(&reader->database, string_table) ||
              sqlite3_prepare_v2(reader->database.db, sql, -1, &reader->string_query, NULL) == SQLITE_OK ||
              fail_in_table(reader, string_table);
    free(sql);
    return ok;
}

bool table_reader_close(struct table_reader *reader, bool ok)
{
    pair_memo_free(&reader->strings);
    pair_memo_free(&reader->stacks);
    sqlite3_finalize(reader->string_query);
    return database_close(&reader->database, ok, reader->err);
}

/* The first of the spellings that the table has, or NULL. The caller frees it. */
static char *find_column(struct database *database, const char *table, const char *names)
{
    while (*names) {
        size_t length = strcspn(names, "|");
        char *name = memory_format("%.*s", (int)length, names);
        if (database_has_column(database, table, name))
            return name;
        free(name);
        names += length + (names[length] == '|');
    }
    return NULL;
}

static bool is_fact(enum event_kind kind, const struct column_map *column)
{
    const struct event_type *type = &event_types[kind];
    return column->slot < type->field_count && type->fields[column->slot].part == PART_FACT &&
           table_form_is_arithmetic(column->form);
}

/* Completes `scan`. Returns the essential column that is absent, if any. */
static const struct column_map *plan_scan(struct table_scan *scan)
{
    struct table_reader *reader = scan->reader;
    const struct table_map *table = scan->plan.table;
    for (size_t i = 0; i < COUNT_OF(scan->blank.slot); i++)
        scan->blank.slot[i] = VALUE_NULL;
    scan->blank.raw_text = NULL;
    const struct column_map *missing = NULL;
    struct buffer facts = {0}, pattern = {0};
    for (size_t i = 0; !missing && i < TABLE_MAX_COLUMNS && table->columns[i].names; i++) {
        const struct column_map *column = &table->columns[i];
        if (column->form == AS_CONSTANT) {
            scan->blank.slot[column->slot] = sink_string(reader->sink, column->names);
            continue;
        }
        if (column->form == AS_STACK_ID && !(reader->kinds_with_stacks & KIND_BIT(table->kind)))
            continue;
        char *name = find_column(&reader->database, table->name, column->names);
        if (!name && column->essential)
            missing = column;
        if (!name)
            continue;
        if (is_fact(table->kind, column))
            scan->plan.facts[scan->plan.fact_count++] = *column;
        else
            scan->plan.pattern[scan->plan.pattern_count++] = *column;
        buffer_format(is_fact(table->kind, column) ? &facts : &pattern, ",\"%s\"", name);
        free(name);
    }
    buffer_text(&facts, buffer_string(&pattern));
    scan->plan.call = memory_format("gather_row(%s)", facts.size ? buffer_string(&facts) + 1 : "");
    buffer_free(&facts);
    buffer_free(&pattern);
    return missing;
}

int64_t table_measure(struct table_reader *reader, const char *aggregate, const char *table)
{
    char *sql = memory_format("SELECT %s FROM %s", aggregate, table),
         *place = memory_format("table %s", table);
    sqlite3_stmt *query = database_prepare(&reader->database, sql, place);
    int64_t value = database_step(&reader->database, query, place)
                        ? table_integer(sqlite3_column_value(query, 0))
                        : VALUE_NULL;
    free(place);
    sqlite3_finalize(query);
    free(sql);
    return value;
}

static void report_missing_column(struct table_reader *reader, const struct table_map *table,
                                  const struct column_map *column)
{
    int64_t rows = table_measure(reader, "count(1)", table->name);
    if (rows != 0)
        sink_loss(reader->sink, table->kind, "missing_column", table->where ? VALUE_NULL : rows,
                  "table %s has no column %.*s, so its rows are left out; export the capture again, or "
                  "upgrade gpuan",
                  table->name, (int)strcspn(column->names, "|"), column->names);
}

/* Reads the rows that have not been taken, on the reader's own connection. */
static void scan_plainly(struct table_scan *scan)
{
    struct table_reader *reader = scan->reader;
    const struct table_map *table = scan->plan.table;
    struct table_piece piece = {0};
    table_piece_start(&piece, &scan->plan);
    struct gathering *outer = reader->gathering;
    scan->gathering =
        (struct gathering){&reader->database, &scan->plan, &piece, scan->rows_taken, take_gathered};
    reader->gathering = &scan->gathering;
    char *sql = memory_format("SELECT %s FROM %s NOT INDEXED WHERE %s", scan->plan.call, table->name,
                              table->where ? table->where : "1");
    if (sqlite3_exec(reader->database.db, sql, NULL, NULL, NULL) == SQLITE_OK)
        take_gathered(&scan->gathering);
    else if (!scan->failed)
        scan->failed = !fail_in_table(reader, table->name);
    reader->gathering = outer;
    free(sql);
    table_piece_free(&piece);
}

static void scan_rows(struct table_scan *scan)
{
    struct database *database = &scan->reader->database;
    const char *table = scan->plan.table->name;
    int64_t last_rowid = table_measure(scan->reader, "max(rowid)", table);
    uint64_t work_left = database->work_left;
    if (last_rowid > ROWS_WORTH_SPLITTING && !database_has_column(database, table, "rowid") &&
        (table_split_scan(database, &scan->plan, last_rowid, take_piece, scan) || scan->failed))
        return;
    database->work_left = work_left; /* since it starts again from the first row */
    scan_plainly(scan);
}

bool table_scan(struct table_reader *reader, const struct table_map *table, void *context)
{
    if (!database_has_table(&reader->database, table->name))
        return true;
    struct table_scan scan = {
        .reader = reader, .plan = {.table = table, .origin_ns = reader->origin_ns}, .context = context};
    const struct column_map *missing = plan_scan(&scan);
    if (missing)
        report_missing_column(reader, table, missing);
    else
        scan_rows(&scan);
    free(scan.plan.call);
    free(scan.patterns);
    free(scan.pattern_values);
    if (scan.missing_names)
        sink_loss(reader->sink, table->kind, "missing_names", scan.missing_names,
                  "table %s lacks the names of %" PRId64 " rows of %s; export the capture again",
                  reader->string_table, scan.missing_names, table->name);
    return !scan.failed;
}

bool table_scan_wanted(struct table_reader *reader, const struct table_map *tables, size_t count,
                       void *context)
{
    for (size_t i = 0; i < count; i++)
        if (sink_wants(reader->sink, tables[i].kind) && !table_scan(reader, &tables[i], context))
            return false;
    return true;
}

void table_expect(struct table_reader *reader, const struct table_map *tables, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!sink_wants(reader->sink, tables[i].kind))
            continue;
        int64_t rows = table_measure(reader, "max(rowid)", tables[i].name);
        reader->rows_expected += rows > 0 ? (uint64_t)rows : 0;
    }
}
