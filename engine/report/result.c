/* Turns what a report returns into typed columns and rows of cells. */
#include "engine/lua/lua_table.h"
#include "engine/output/units.h"
#include "engine/report/report_state.h"

enum { MAX_DIGITS = 17 };

/* The place in `choices` of a field of the table on top of the stack; 0 if it is absent. */
static int read_choice(lua_State *lua, const char *field, const char *const *choices)
{
    lua_getfield(lua, -1, field);
    int place = luaL_checkoption(lua, -1, choices[0], choices);
    lua_pop(lua, 1);
    return place;
}

/* Fills in a column from the declaration on top of the stack. Returns the field that is wrong, or NULL. */
static const char *read_column(lua_State *lua, struct table_column *column, struct error *err)
{
    column->name = table_option(lua, -1, "name", "");
    column->time_stem = table_option(lua, -1, "stem", NULL);
    const char *unit = table_option(lua, -1, "unit", NULL);
    lua_Integer digits = lua_getfield(lua, -1, "digits") == LUA_TNIL ? -1 : lua_tointeger(lua, -1);
    lua_pop(lua, 1);
    column->digits = digits < 0 ? -1 : digits > MAX_DIGITS ? MAX_DIGITS : (int)digits;
    column->digits_are_final = host_read_flag(lua, "digits_are_final");
    column->keeps_significance = host_read_flag(lua, "keeps_significance");
    column->joins_previous = host_read_flag(lua, "joins_previous");
    column->is_size_bin = host_read_flag(lua, "is_size_bin");
    column->plot = (enum plot)read_choice(
        lua, "plot",
        NAMES("none", "label", "value", "error", "x", "peak", "ridge", "to", "group", "text", "mark"));
    if (!quantity_by_name(table_option(lua, -1, "type", ""), &column->quantity, err))
        return "type";
    column->unit = unit ? unit_by_name(column->quantity, unit, err) : NULL;
    return unit && !column->unit ? "unit" : NULL;
}

int result_column_fault(lua_State *lua)
{
    struct table_column column;
    struct error err;
    const char *field = read_column(lua, &column, &err);
    if (!field)
        return 0;
    lua_pushstring(lua, field);
    lua_pushstring(lua, err.message);
    return 2;
}

static struct table_column *declare_columns(lua_State *lua, struct report *report)
{
    luaL_checktype(lua, -1, LUA_TTABLE);
    size_t count = lua_rawlen(lua, -1);
    struct table_column *columns = pool_zeroed(&report->host.space.pool, count, sizeof *columns);
    report->result.sources = pool_zeroed(&report->host.space.pool, count, sizeof *report->result.sources);
    for (size_t i = 0; i < count; i++) {
        struct error err;
        lua_rawgeti(lua, -1, (lua_Integer)i + 1);
        if (read_column(lua, &columns[i], &err))
            host_fail(lua, "%s", err.message);
        report->result.sources[i] = table_option(lua, -1, "from", columns[i].name);
        lua_pop(lua, 1);
    }
    report->head.columns = columns;
    report->head.column_count = count;
    report->head.title = table_option(lua, -1, "title", report->head.title);
    report->head.chart =
        (struct chart){(enum chart_kind)read_choice(lua, "chart",
                                                    NAMES("none", "bars", "stacked", "lines", "roofline",
                                                          "flame", "histogram", "heatmap", "timeline")),
                       host_read_flag(lua, "log_x"), table_option(lua, -1, "value_title", NULL)};
    return columns;
}

#define TEXT_IN_NUMBERS "column '%s' holds text, so its type must be \"text\""

/* Leaves the statement's next row in `cells`. */
static bool step(struct report *report, struct error *err)
{
    struct result *result = &report->result;
    if (!statement_step(&report->host, result->statement, &result->has_row, err))
        return false;
    for (size_t i = 0; result->has_row && i < report->head.column_count; i++) {
        result->cells[i] = statement_cell(result->statement, (int)i);
        if (result->is_typed && result->cells[i].type == CELL_TEXT &&
            report->head.columns[i].quantity != QUANTITY_TEXT)
            return error_set(err, TEXT_IN_NUMBERS, report->head.columns[i].name);
    }
    return true;
}

/* An expression has none. */
static enum cell_type declared_type(sqlite3_stmt *statement, int index)
{
    const char *name = sqlite3_column_decltype(statement, index);
    if (name && strcmp(name, "TEXT") == 0)
        return CELL_TEXT;
    return name && strcmp(name, "REAL") == 0 ? CELL_REAL : CELL_NULL;
}

static void accept_rows(lua_State *lua, struct report *report, struct table_column *declared)
{
    struct result *result = &report->result;
    struct pool *pool = &report->host.space.pool;
    size_t count = report->head.column_count;
    result->cells = pool_zeroed(pool, count, sizeof *result->cells);
    result->statement = statement_test(lua, -1);
    struct error err;
    if (result->statement) { /* most faults show at the first row, before any output */
        if (!step(report, &err))
            host_raise(lua, &err);
        for (size_t i = 0; i < count; i++)
            declared[i].source_type = declared_type(result->statement, (int)i);
        return;
    }
    result->frame = table_keep(lua, -1);
    result->columns = pool_zeroed(pool, count, sizeof(struct column *));
    result->batches = pool_zeroed(pool, count * BATCH_ROWS, sizeof *result->batches);
    for (size_t i = 0; i < count; i++) {
        const struct column *column = result->columns[i] =
            table_load(lua, result->frame, report->result.sources[i]);
        if (result->is_typed && column->type == TYPE_TEXT && column->low <= column->high &&
            report->head.columns[i].quantity != QUANTITY_TEXT)
            host_fail(lua, TEXT_IN_NUMBERS, report->head.columns[i].name);
        if (column->type == TYPE_REAL)
            declared[i].source_type = CELL_REAL;
        else if (column->type == TYPE_TEXT && !result->is_typed)
            declared[i].source_type = CELL_TEXT;
    }
}

void result_take(lua_State *lua)
{
    struct table_column *columns = declare_columns(lua, report_of(lua));
    lua_pop(lua, 1);
    accept_rows(lua, report_of(lua), columns);
}

/* The limits hold from the second row to the last, since a statement goes on working. */
static bool next_statement_row(struct report *report, const struct cell **cells, struct error *err)
{
    struct result *result = &report->result;
    if (result->next_row == 1)
        limits_enter(&report->host);
    bool ok = !result->next_row++ || !result->has_row || step(report, err);
    *cells = ok && result->has_row ? result->cells : NULL;
    if (!*cells)
        limits_leave(&report->host);
    return (*cells || !limits_explain(&report->host, err)) &&
           (ok || error_prefix(err, "%s", report->host.blame));
}

static struct cell cell_of(const struct dictionary *texts, enum value_type type, int64_t value)
{
    if (value == VALUE_NULL)
        return (struct cell){.type = CELL_NULL};
    if (type == TYPE_INT)
        return (struct cell){.type = CELL_INT, .integer = value};
    if (type == TYPE_REAL)
        return (struct cell){.type = CELL_REAL, .real = real_decode(value)};
    return (struct cell){.type = CELL_TEXT,
                         .text_key = (uint32_t)value + 1,
                         .size = texts->entries[value].size,
                         .text = texts->entries[value].text};
}

bool report_next_row(struct report *report, const struct cell **cells, struct error *err)
{
    struct result *result = &report->result;
    if (result->statement)
        return next_statement_row(report, cells, err);
    size_t row = result->next_row;
    *cells = row < result->frame->rows ? result->cells : NULL;
    if (!*cells)
        return true;
    for (size_t i = 0; i < report->head.column_count; i++) {
        int64_t *batch = result->batches + i * BATCH_ROWS;
        if (row % BATCH_ROWS == 0)
            column_read(result->columns[i], row, batch_size(row, result->frame->rows), batch);
        result->cells[i] =
            cell_of(report->host.space.texts, result->columns[i]->type, batch[row % BATCH_ROWS]);
    }
    result->next_row++;
    return true;
}
