/* SQL from Lua. Statements see the same filtered views as gpuan.view does. */
#include "engine/lua/statements.h"

#include "engine/base/activity.h"
#include "engine/base/capture_work.h"
#include "engine/lua/lua_table.h"

#define STATEMENT_TYPE "gpuan.Statement"

static const char views_key[] = "gpuan.sql_views";

/* set_sql_views(view): the function that gives statements a filtered view by its name */
int statement_set_views(lua_State *lua)
{
    lua_settop(lua, 1);
    lua_setfield(lua, LUA_REGISTRYINDEX, views_key);
    return 0;
}

static int view_step(lua_State *lua)
{
    lua_getfield(lua, LUA_REGISTRYINDEX, views_key);
    lua_pushstring(lua, view_name((int)lua_tointeger(lua, 1)));
    lua_call(lua, 1, 1);
    table_keep(lua, -1);
    return 1;
}

/* SQLite is on the stack here, so no Lua error may pass through. */
static const struct frame *filtered_view(void *context, int number, bool filtered, struct error *err)
{
    struct host *host = context;
    lua_State *lua = host->lua;
    if (!filtered)
        return limits_read_view(host, number, err);
    lua_pushcfunction(lua, view_step);
    lua_pushinteger(lua, number);
    const struct frame *frame = NULL;
    if (lua_pcall(lua, 1, 1, 0) == LUA_OK)
        frame = table_test(lua, -1);
    else
        host_take_error(host, err);
    lua_pop(lua, 1);
    return frame;
}

static bool read_clock(void *host, int64_t *origin_ns, int64_t *end_ns, struct error *err)
{
    capture_work_begin();
    bool ok = store_clock(((struct host *)host)->store, origin_ns, end_ns, err);
    capture_work_end();
    return ok;
}

static size_t count_repeated_calls(void *host)
{
    return store_repeated_calls(((struct host *)host)->store);
}

static void warn_of_loss(void *host, const char *message)
{
    const struct sandbox_options *options = ((struct host *)host)->options;
    if (options->remark)
        options->remark(options->context, REMARK_LOSS, message);
}

struct sql_connection *statements_connection(lua_State *lua)
{
    struct host *host = host_of(lua);
    if (host->sql)
        return host->sql;
    host_store(lua);
    const struct sql_options options = {.space = &host->space,
                                        .context = host,
                                        .view = filtered_view,
                                        .clock = read_clock,
                                        .repeated_calls = count_repeated_calls,
                                        .warn = warn_of_loss,
                                        .has_own_tables = host->kept_sql != NULL,
                                        .stop = &host->limits.stopped,
                                        .frames = user_tables_frames(lua),
                                        .frame_count = (int)host->options->table_count};
    host->sql = host->kept_sql ? *host->kept_sql : NULL;
    if (host->sql) /* tables from earlier statements count against this one's limit */
        host_count_as_held(host, sql_table_bytes(host->sql));
    struct error err;
    if (host->sql)
        sql_resume(host->sql, &options);
    else if (!(host->sql = sql_open(&options, &err)))
        host_raise(lua, &err);
    if (host->kept_sql)
        *host->kept_sql = host->sql;
    return host->sql;
}

const struct sql_name *statements_names(struct workspace *space, struct error *err)
{
    struct sql_connection *connection = sql_open(&(struct sql_options){.space = space}, err);
    const struct sql_name *names = connection ? sql_names(connection) : NULL;
    if (connection && !names)
        error_fill(err, ERROR_FAILED, "out of memory");
    sql_close(connection);
    return names;
}

void statements_close(struct host *host)
{
    if (host->sql && host->kept_sql)
        sql_release(host->sql);
    else
        sql_close(host->sql);
}

bool statement_step(struct host *host, sqlite3_stmt *statement, bool *has_row, struct error *err)
{
    struct activity outer = activity_set((struct activity){.doing = "running SQL"});
    bool ok = sql_step(host->sql, statement, has_row, err);
    activity_set(outer);
    if (ok)
        return true;
    limits_explain(host, err);
    return false;
}

static void bind_value(lua_State *lua, sqlite3_stmt *statement, int index, const char *name)
{
    size_t size;
    if (lua_isinteger(lua, -1) || lua_isboolean(lua, -1)) {
        sqlite3_bind_int64(statement, index,
                           lua_isinteger(lua, -1) ? lua_tointeger(lua, -1) : lua_toboolean(lua, -1));
    } else if (lua_type(lua, -1) == LUA_TNUMBER) {
        sqlite3_bind_double(statement, index, lua_tonumber(lua, -1));
    } else if (lua_type(lua, -1) == LUA_TSTRING) {
        const char *text = lua_tolstring(lua, -1, &size);
        sqlite3_bind_text64(statement, index, text, size, SQLITE_TRANSIENT, SQLITE_UTF8);
    } else if (!lua_isnil(lua, -1)) {
        host_fail(lua, "SQL: the parameter '%s' must be text or a number, not a %s", name,
                  luaL_typename(lua, -1));
    }
}

/* prepare(sql, value_of): a statement and its column names; or nil, the message, the offset of the
 * fault and the unknown_column of struct sql_connection. value_of gets each parameter's name, or its number
 * if it has none. */
int statement_prepare(lua_State *lua)
{
    struct sql_connection *connection = statements_connection(lua);
    struct error err;
    sqlite3_stmt **statement = lua_newuserdatauv(lua, sizeof(sqlite3_stmt *), 0);
    *statement = sql_prepare(connection, luaL_checkstring(lua, 1), &err);
    if (!*statement && !connection->is_statement_wrong)
        host_raise(lua, &err);
    if (!*statement) {
        lua_pushnil(lua);
        lua_pushstring(lua, err.message);
        lua_pushinteger(lua, connection->error_offset);
        lua_pushstring(lua, connection->unknown_column);
        return 4;
    }
    luaL_newmetatable(lua, STATEMENT_TYPE);
    lua_setmetatable(lua, -2);
    for (int i = 1; i <= sqlite3_bind_parameter_count(*statement); i++) {
        const char *name = sqlite3_bind_parameter_name(*statement, i);
        lua_pushvalue(lua, 2);
        if (name && *name != '?')
            lua_pushstring(lua, name + 1);
        else
            lua_pushinteger(lua, i);
        lua_call(lua, 1, 1);
        bind_value(lua, *statement, i, name ? name : "?");
        lua_pop(lua, 1);
    }
    sql_check_lookups(connection, *statement);
    lua_newtable(lua);
    for (int i = 0; i < sqlite3_column_count(*statement); i++) {
        lua_pushstring(lua, sqlite3_column_name(*statement, i));
        lua_rawseti(lua, -2, i + 1);
    }
    return 2;
}

sqlite3_stmt *statement_test(lua_State *lua, int index)
{
    sqlite3_stmt **statement = luaL_testudata(lua, index, STATEMENT_TYPE);
    return statement ? *statement : NULL;
}

struct cell statement_cell(sqlite3_stmt *statement, int index)
{
    int type = sqlite3_column_type(statement, index);
    if (type == SQLITE_INTEGER)
        return (struct cell){.type = CELL_INT, .integer = sqlite3_column_int64(statement, index)};
    if (type == SQLITE_FLOAT)
        return (struct cell){.type = CELL_REAL, .real = sqlite3_column_double(statement, index)};
    const char *text = type == SQLITE_NULL ? NULL : (const char *)sqlite3_column_text(statement, index);
    return text ? (struct cell){.type = CELL_TEXT,
                                .size = (size_t)sqlite3_column_bytes(statement, index),
                                .text = text}
                : (struct cell){.type = CELL_NULL};
}

void statement_push_cell(lua_State *lua, sqlite3_stmt *statement, int index)
{
    struct cell cell = statement_cell(statement, index);
    if (cell.type == CELL_NULL)
        lua_pushnil(lua);
    else if (cell.type == CELL_INT)
        lua_pushinteger(lua, cell.integer);
    else if (cell.type == CELL_REAL)
        lua_pushnumber(lua, cell.real);
    else
        lua_pushlstring(lua, cell.text, cell.size);
}

/* fetch(statement, names): all its rows, as tables with those keys. The statement is then spent. */
int statement_fetch(lua_State *lua)
{
    sqlite3_stmt *statement = statement_test(lua, 1);
    luaL_argcheck(lua, statement, 1, "not a statement");
    luaL_checktype(lua, 2, LUA_TTABLE);
    lua_newtable(lua);
    struct error err;
    bool has_row, ok;
    for (lua_Integer row = 1; (ok = statement_step(host_of(lua), statement, &has_row, &err)) && has_row;
         row++) {
        lua_createtable(lua, 0, sqlite3_column_count(statement));
        for (int i = 0; i < sqlite3_column_count(statement); i++) {
            if (sqlite3_column_type(statement, i) == SQLITE_NULL)
                continue; /* it must not erase an earlier column of the same name */
            lua_rawgeti(lua, 2, i + 1);
            statement_push_cell(lua, statement, i);
            lua_rawset(lua, -3);
        }
        lua_rawseti(lua, -2, row);
    }
    sqlite3_finalize(statement);
    *(sqlite3_stmt **)lua_touserdata(lua, 1) = NULL;
    if (!ok)
        host_raise(lua, &err);
    return 1;
}
