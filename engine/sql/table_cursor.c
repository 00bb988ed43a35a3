/* Hands SQLite the rows that a plan finds. It asks for one cell at a time, so they are read in batches. */
#include "engine/sql/frame_table.h"

#include <stdlib.h>

enum { CURSOR_BATCH = 256, FIRST_BATCH = 2 };

struct field_batch {
    uint64_t batch_number; /* which batch `values` holds */
    enum value_type type;
    int64_t values[CURSOR_BATCH];
};

struct frame_cursor {
    sqlite3_vtab_cursor base;
    struct frame_table *table; /* the one that was opened, or its twin */
    struct table_rows found;
    size_t first, at, batch_start, batch_end; /* places in `found` */
    uint64_t batch_number;                    /* from 1 */
    /* The plan that found those rows and its argument, if it took one integer. A join in a grouped order asks
     * for the same name again and again. */
    const char *last_plan;
    int64_t last_key;
    struct last_index last_index;
    struct workspace sorted; /* holds `found`, if it was sorted after a lookup */
    int64_t rows[CURSOR_BATCH];
    struct field_batch fields[];
};

static bool find_rows(struct frame_cursor *cursor, int field, const char *plan, int count,
                      sqlite3_value **arguments)
{
    if (field == PLAN_SCAN)
        return table_find_all(cursor->table, plan, &cursor->found);
    if (!table_look_up(cursor->table, field, plan, count, arguments, &cursor->last_index, &cursor->found))
        return false;
    const char *order = strchr(plan, PLAN_THEN_SORT);
    if (!order)
        return true;
    pool_clear(&cursor->sorted.pool);
    cursor->sorted.texts = cursor->table->connection->options.space->texts;
    return table_sort_found(cursor->table, order + 1, &cursor->sorted, &cursor->found);
}

static int filter(sqlite3_vtab_cursor *base, int field, const char *plan, int count,
                  sqlite3_value **arguments)
{
    struct frame_cursor *cursor = (struct frame_cursor *)base;
    bool has_key = count == 1 && sqlite3_value_type(arguments[0]) == SQLITE_INTEGER;
    int64_t key = has_key ? sqlite3_value_int64(arguments[0]) : 0;
    if (has_key && plan == cursor->last_plan && key == cursor->last_key) {
        cursor->at = cursor->first;
        if (cursor->at < cursor->batch_start)
            cursor->batch_start = cursor->batch_end = 0;
        return SQLITE_OK;
    }
    cursor->table = (struct frame_table *)base->pVtab;
    if (field >= PLAN_TWIN + PLAN_SCAN) {
        cursor->table = cursor->table->twin;
        field -= PLAN_TWIN;
    }
    cursor->last_plan = NULL;
    cursor->batch_start = cursor->batch_end = 0;
    if (!find_rows(cursor, field, plan, count, arguments))
        return table_fail(cursor->table);
    cursor->last_plan = has_key ? plan : NULL;
    cursor->last_key = key;
    cursor->at = cursor->first = table_rows_next(&cursor->found, cursor->found.span.first);
    return SQLITE_OK;
}

/* Batches grow while rows are read in a run, as a subquery often wants only its first. */
static void start_batch(struct frame_cursor *cursor)
{
    size_t size = FIRST_BATCH;
    if (cursor->at == cursor->batch_end)
        size += 2 * (cursor->batch_end - cursor->batch_start);
    size = size < CURSOR_BATCH ? size : CURSOR_BATCH;
    cursor->batch_start = cursor->at;
    cursor->batch_end =
        cursor->found.span.end - cursor->at < size ? cursor->found.span.end : cursor->at + size;
    cursor->batch_number++;
    column_read(cursor->found.order, cursor->at, cursor->batch_end - cursor->at, cursor->rows);
}

static __attribute__((noinline)) bool read_batch(struct frame_cursor *cursor, int field)
{
    const struct column *column = table_load_column(cursor->table, field);
    if (!column)
        return false;
    if (cursor->at >= cursor->batch_end)
        start_batch(cursor);
    struct field_batch *batch = &cursor->fields[field];
    column_gather(column, cursor->rows, cursor->batch_end - cursor->batch_start, batch->values);
    batch->batch_number = cursor->batch_number;
    batch->type = column->type;
    return true;
}

/* Makes the field's batch hold the current row. */
static inline bool load_cell(struct frame_cursor *cursor, int field)
{
    return (cursor->at < cursor->batch_end && cursor->fields[field].batch_number == cursor->batch_number) ||
           read_batch(cursor, field);
}

void sql_result_value(const struct sql_connection *connection, sqlite3_context *result, enum value_type type,
                      int64_t value)
{
    if (value == VALUE_NULL)
        return;
    if (type == TYPE_INT) {
        sqlite3_result_int64(result, value);
    } else if (type == TYPE_REAL) {
        sqlite3_result_double(result, real_decode(value));
    } else {
        const struct dictionary_entry *entry = &connection->options.space->texts->entries[value];
        sqlite3_result_text(result, entry->text, (int)entry->size, SQLITE_STATIC);
    }
}

static int read_cell(sqlite3_vtab_cursor *base, sqlite3_context *result, int field)
{
    struct frame_cursor *cursor = (struct frame_cursor *)base;
    if (!load_cell(cursor, field))
        return table_fail(cursor->table);
    const struct field_batch *batch = &cursor->fields[field];
    sql_result_value(cursor->table->connection, result, batch->type,
                     batch->values[cursor->at - cursor->batch_start]);
    return SQLITE_OK;
}

static int row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
    struct frame_cursor *cursor = (struct frame_cursor *)base;
    if (!load_cell(cursor, cursor->table->rowid))
        return table_fail(cursor->table);
    *id = cursor->fields[cursor->table->rowid].values[cursor->at - cursor->batch_start];
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **out)
{
    size_t field_count = (size_t)((struct frame_table *)table)->rowid + 1;
    struct frame_cursor *cursor =
        memory_resize(NULL, 1, sizeof *cursor + field_count * sizeof *cursor->fields);
    memset(cursor, 0, offsetof(struct frame_cursor, rows));
    for (size_t i = 0; i < field_count; i++)
        cursor->fields[i].batch_number = 0;
    *out = &cursor->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    pool_clear(&((struct frame_cursor *)cursor)->sorted.pool);
    free(cursor);
    return SQLITE_OK;
}

static int next(sqlite3_vtab_cursor *base)
{
    struct frame_cursor *cursor = (struct frame_cursor *)base;
    cursor->at = table_rows_next(&cursor->found, cursor->at + 1);
    return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    const struct frame_cursor *cursor = (struct frame_cursor *)base;
    return cursor->at >= cursor->found.span.end;
}

void table_add_cursor_methods(sqlite3_module *module)
{
    module->xOpen = open_cursor;
    module->xClose = close_cursor;
    module->xFilter = filter;
    module->xNext = next;
    module->xEof = is_at_end;
    module->xColumn = read_cell;
    module->xRowid = row_id;
}
