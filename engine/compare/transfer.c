/* The giver's stack is only read, in ways that cannot raise an error, since nothing protects it here. */
#include "engine/compare/transfer.h"

#include "engine/lua/lua_table.h"
#include "engine/table/column_writer.h"

static struct column *copy_column(lua_State *lua, struct column *column, const struct dictionary *texts)
{
    struct workspace *space = host_workspace(lua);
    struct error err;
    if (!column_prepare(column, &err))
        host_raise(lua, &err);
    if (column->type != TYPE_TEXT)
        return column_materialize(space, column);
    struct column_writer *copy = column_writer_new(space, TYPE_TEXT);
    struct pool scratch = {0};
    int64_t *ids = pool_zeroed(&scratch, texts->count, sizeof *ids); /* the copy's, plus 1 */
    int64_t values[BATCH_ROWS];
    for (size_t first = 0; first < column->rows; first += BATCH_ROWS) {
        size_t count = batch_size(first, column->rows);
        column_read(column, first, count, values);
        for (size_t i = 0; i < count; i++) {
            if (values[i] == VALUE_NULL)
                continue;
            if (!ids[values[i]])
                ids[values[i]] = 1 + dictionary_add_string(space->texts, dictionary_text(texts, values[i]));
            values[i] = ids[values[i]] - 1;
        }
        column_writer_add_all(copy, values, count);
    }
    pool_clear(&scratch);
    return column_writer_finish(copy);
}

static void push_frame(lua_State *lua, const struct frame *frame, const struct dictionary *texts)
{
    struct frame *copy = frame_new(host_workspace(lua), frame->rows);
    for (size_t i = 0; i < frame->count; i++)
        frame_put(copy, host_keep(lua, frame->columns[i].name),
                  copy_column(lua, frame->columns[i].column, texts));
    table_push(lua, copy);
}

void transfer_value(lua_State *lua, const struct host *giver)
{
    enum { SLOTS_A_LEVEL = 4 };
    lua_State *from = giver->lua;
    luaL_checkstack(lua, SLOTS_A_LEVEL, NULL);
    if (!lua_checkstack(from, SLOTS_A_LEVEL))
        host_fail(lua, "out of memory");
    if (lua_istable(from, -1)) {
        lua_newtable(lua);
        for (lua_pushnil(from); lua_next(from, -2);) {
            transfer_value(lua, giver);
            lua_pop(from, 1);
            transfer_value(lua, giver);
            lua_insert(lua, -2);
            lua_rawset(lua, -3);
        }
    } else if (lua_isuserdata(from, -1)) {
        push_frame(lua, table_test(from, -1), giver->space.texts);
    } else if (lua_type(from, -1) == LUA_TSTRING) {
        lua_pushstring(lua, lua_tostring(from, -1));
    } else if (lua_isinteger(from, -1)) {
        lua_pushinteger(lua, lua_tointeger(from, -1));
    } else if (lua_isnumber(from, -1)) {
        lua_pushnumber(lua, lua_tonumber(from, -1));
    } else {
        lua_pushboolean(lua, lua_toboolean(from, -1));
    }
}
