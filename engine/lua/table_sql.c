/* The natives under Table:sql. */
#include "engine/lua/lua_table.h"

/* with_sql_tables(tables, action): calls `action` while statements can read those Tables by their keys. They
 * get a connection of their own, so that its indexes go when the Tables may. */
int table_sql_scope(lua_State *lua)
{
    struct host *host = host_of(lua);
    struct sql_connection *outer = statements_connection(lua);
    struct sql_options options = outer->options;
    options.space = table_begin(lua);
    size_t count = host->options->table_count;
    for (lua_pushnil(lua); lua_next(lua, 1); lua_pop(lua, 1))
        count++;
    struct sql_frame *frames = pool_zeroed(&options.space->pool, count, sizeof *frames);
    options.frames = frames;
    options.frame_count = (int)count;
    for (const struct sql_frame *table = user_tables_frames(lua); table->name; table++)
        *frames++ = *table; /* first, so that a key of the same name hides it */
    for (lua_pushnil(lua); lua_next(lua, 1); lua_pop(lua, 1))
        *frames++ = (struct sql_frame){table_check_name(lua, -2), table_check(lua, -1)};
    struct error err;
    struct sql_connection *own = sql_open(&options, &err);
    if (!own)
        host_raise(lua, &err);
    host->sql = own;
    lua_pushvalue(lua, 2);
    int status = lua_pcall(lua, 0, 1, 0);
    host->sql = outer;
    sql_close(own);
    return status == LUA_OK ? 1 : lua_error(lua);
}

/* fetch_table(statement, names): all its rows, as a Table */
int table_sql_fetch(lua_State *lua)
{
    sqlite3_stmt *statement = statement_test(lua, 1);
    luaL_argcheck(lua, statement, 1, "not a statement");
    struct workspace *space = table_begin(lua), *scratch = table_begin(lua);
    int count = sqlite3_column_count(statement);
    struct column_builder *builders = pool_zeroed(&scratch->pool, (size_t)count, sizeof *builders);
    for (int i = 0; i < count; i++) {
        lua_rawgeti(lua, 2, i + 1);
        builders[i] = builder_new(scratch, table_check_name(lua, -1), 0);
        lua_pop(lua, 1);
        for (int j = 0; j < i; j++)
            if (strcmp(builders[j].name, builders[i].name) == 0)
                host_fail(lua, "SQL: two columns are named '%s'; rename one with AS", builders[i].name);
    }
    struct error err;
    size_t rows = 0;
    for (bool has_row;; rows++) {
        if (!statement_step(host_of(lua), statement, &has_row, &err))
            host_raise(lua, &err);
        if (!has_row)
            break;
        for (int i = 0; i < count; i++) {
            statement_push_cell(lua, statement, i);
            builder_add(lua, &builders[i]);
        }
        host_check_memory(lua);
    }
    table_check_rows(lua, rows);
    struct frame *frame = frame_new(space, rows);
    for (int i = 0; i < count; i++)
        frame_put(frame, builders[i].name, builder_finish(space, &builders[i]));
    return table_finish(lua, frame);
}
