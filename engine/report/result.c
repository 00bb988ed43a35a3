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

/* Returns the column as the frame has it. A spelled one stays so, and its texts are never stored. */
static const struct column *list_column(lua_State *lua, struct result *result, const struct frame *frame,
                                        size_t index)
{
    const struct column *column = frame_find(frame, result->sources[index]);
    const struct spelled *spelled = column ? spelled_of(column) : NULL;
    if (!spelled)
        return result->listing.columns[index] = table_load(lua, frame, result->sources[index]);
    struct error err;
    if (!column_prepare(spelled->codes, &err))
        host_raise(lua, &err);
    result->listing.columns[index] = spelled->codes;
    result->listing.spellings[index] = spelled->spelling;
    return column;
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
    const struct frame *frame = table_keep(lua, -1);
    result->listing = (struct listing){.rows = frame->rows,
                                       .count = count,
                                       .columns = pool_zeroed(pool, count, sizeof(struct column *)),
                                       .spellings = pool_zeroed(pool, count, sizeof(struct spelling *)),
                                       .texts = report->host.space.texts};
    result->batches = pool_zeroed(pool, count * BATCH_ROWS, sizeof *result->batches);
    for (size_t i = 0; i < count; i++) {
        const struct column *column = list_column(lua, result, frame, i);
        if (result->is_typed && column->type == TYPE_TEXT && column->low <= column->high &&
            report->head.columns[i].quantity != QUANTITY_TEXT)
            host_fail(lua, TEXT_IN_NUMBERS, report->head.columns[i].name);
        if (column->type == TYPE_REAL)
            declared[i].source_type = CELL_REAL;
        else if (column->type == TYPE_TEXT && !result->is_typed)
            declared[i].source_type = CELL_TEXT;
    }
    result->spellers = listing_new_spellers(&result->listing);
}

void result_free(struct result *result)
{
    listing_free_spellers(&result->listing, result->spellers);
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

bool report_next_row(struct report *report, const struct cell **cells, struct error *err)
{
    struct result *result = &report->result;
    if (result->statement)
        return next_statement_row(report, cells, err);
    const struct listing *listing = &result->listing;
    size_t row = result->next_row, at = row % BATCH_ROWS;
    *cells = row < listing->rows ? result->cells : NULL;
    if (!*cells)
        return true;
    size_t count = batch_size(row - at, listing->rows);
    if (!at)
        columns_read(listing->columns, listing->count, row, count, result->batches);
    for (size_t i = 0; i < listing->count; i++) {
        int64_t value = result->batches[i * count + at];
        result->cells[i] = listing_cell(listing, result->spellers, i, value);
        if (result->cells[i].type == CELL_TEXT && !listing->spellings[i])
            result->cells[i].text_key = (uint32_t)value + 1;
    }
    result->next_row++;
    return true;
}

bool report_print(struct report *report, struct printer *printer, struct error *err)
{
    const struct listing *listing = &report->result.listing;
    bool is_long = listing->rows >= LISTING_LEAST_ROWS && printer->count == listing->count;
    if (is_long && printer->rows_to_measure >= LISTING_LEAST_ROWS)
        listing_lay_out(listing, printer,
                        printer->rows_to_measure < listing->rows ? printer->rows_to_measure : listing->rows);
    while (!is_long || !printer->fields) {
        const struct cell *cells;
        if (!report_next_row(report, &cells, err))
            return false;
        if (!cells || printer->reader_left)
            return true;
        if (!printer_row(printer, cells, err))
            return false;
    }
    return listing_print(listing, printer, report->result.next_row, err);
}
