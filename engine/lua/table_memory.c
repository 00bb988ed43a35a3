/* The lives of Tables. Each owns a workspace, and holds the Tables that it was made from, whose columns its
 * own refer to. A weak table says which are still reachable. There is no __gc, because Lua skips finalizers
 * when it is short of memory or stack, and does not know how much a Table weighs. */
#include "engine/lua/lua_table.h"

#include <stdlib.h>

/* Preparing a column recurses once for each step that led to it. */
enum { MAX_STEPS = 2000 };
enum { LEAST_BYTES_A_COLLECTION = 4 << 20, MOST_FIXED_ARGUMENTS = 5 };
/* About the most that a step takes. Nothing can be collected during one. */
enum { STEP_BYTES_A_ROW = 64 };

static const char owners_key[] = "gpuan.table_owners", kept_key[] = "gpuan.kept_tables";

struct table_storage {
    struct workspace space; /* first, so that its address is the storage's */
    struct table_storage *next;
};

struct table {
    const struct frame *frame; /* NULL until it is finished */
    unsigned steps;
};

static void push_owners(lua_State *lua)
{
    if (luaL_getsubtable(lua, LUA_REGISTRYINDEX, owners_key))
        return;
    lua_createtable(lua, 0, 1);
    lua_pushliteral(lua, "v");
    lua_setfield(lua, -2, "__mode");
    lua_setmetatable(lua, -2);
}

static void free_storage(struct table_memory *memory, struct table_storage **link)
{
    struct table_storage *storage = *link;
    *link = storage->next;
    pool_clear(&storage->space.pool);
    memory->bytes -= sizeof *storage;
    free(storage);
}

void tables_collect(lua_State *lua)
{
    struct table_memory *memory = &host_of(lua)->tables;
    luaL_checkstack(lua, 4, NULL);
    lua_gc(lua, LUA_GCCOLLECT);
    push_owners(lua);
    for (struct table_storage **link = &memory->storages; *link; lua_pop(lua, 1)) {
        if (lua_rawgetp(lua, -1, *link) == LUA_TNIL)
            free_storage(memory, link);
        else
            link = &(*link)->next;
    }
    lua_pop(lua, 1);
    /* Growth in proportion to what lives keeps the cost linear. Garbage must not crowd the limit either. */
    size_t growth = (memory->bytes + (size_t)lua_gc(lua, LUA_GCCOUNT) * 1024) / 4 + LEAST_BYTES_A_COLLECTION,
           room = host_memory_left(lua) / 2;
    memory->collect_at = memory->bytes + (growth < room ? growth : room);
}

void tables_free(struct table_memory *memory)
{
    while (memory->storages)
        free_storage(memory, &memory->storages);
    graph_scratch_clear(&memory->graph_scratch);
}

static struct table *push_table(lua_State *lua)
{
    struct table *table = lua_newuserdatauv(lua, sizeof *table, 1);
    *table = (struct table){NULL, 1};
    luaL_setmetatable(lua, TABLE_TYPE);
    return table;
}

/* Makes the Table on top of the stack hold every Table below it. */
static void hold_arguments(lua_State *lua, struct table *table)
{
    int count = lua_gettop(lua) - 1;
    lua_newtable(lua);
    for (int i = 1, held = 0; i <= count; i++) {
        const struct table *argument = luaL_testudata(lua, i, TABLE_TYPE);
        if (!argument)
            continue;
        table->steps = argument->steps >= table->steps ? argument->steps + 1 : table->steps;
        lua_pushvalue(lua, i);
        lua_rawseti(lua, -2, ++held);
    }
    lua_setiuservalue(lua, -2, 1);
}

struct workspace *table_begin(lua_State *lua)
{
    struct table_memory *memory = &host_of(lua)->tables;
    struct dictionary *texts = host_workspace(lua)->texts;
    luaL_checkstack(lua, MOST_FIXED_ARGUMENTS + LUA_MINSTACK, NULL);
    if (lua_gettop(lua) < MOST_FIXED_ARGUMENTS)
        lua_settop(lua, MOST_FIXED_ARGUMENTS);
    if (!memory->collect_at) {
        size_t room = host_memory_left(lua) / 2;
        memory->collect_at = room < LEAST_BYTES_A_COLLECTION ? room : LEAST_BYTES_A_COLLECTION;
    }
    const struct frame *input = table_test(lua, 1);
    if (memory->bytes > memory->collect_at ||
        (input && input->rows > host_memory_left(lua) / STEP_BYTES_A_ROW))
        tables_collect(lua);
    hold_arguments(lua, push_table(lua));
    push_owners(lua);
    struct table_storage *storage = memory_zeroed(1, sizeof *storage);
    *storage = (struct table_storage){{.pool.total = &memory->bytes, .texts = texts}, memory->storages};
    memory->storages = storage;
    memory->bytes += sizeof *storage;
    lua_pushvalue(lua, -2);
    lua_rawsetp(lua, -2, storage);
    lua_pop(lua, 1);
    return &storage->space;
}

int table_finish(lua_State *lua, const struct frame *frame)
{
    luaL_checkstack(lua, 2, NULL);
    push_owners(lua);
    lua_rawgetp(lua, -1, frame->space);
    struct table *table = luaL_checkudata(lua, -1, TABLE_TYPE);
    if (table->steps > MAX_STEPS)
        host_fail(lua, "a table was derived in more than %d steps; gather its rows in a list instead",
                  MAX_STEPS);
    host_check_memory(lua);
    table->frame = frame;
    return 1;
}

int table_push(lua_State *lua, const struct frame *frame)
{
    host_check_memory(lua);
    push_table(lua)->frame = frame;
    return 1;
}

const struct frame *table_test(lua_State *lua, int index)
{
    const struct table *table = luaL_testudata(lua, index, TABLE_TYPE);
    return table ? table->frame : NULL;
}

const struct frame *table_check(lua_State *lua, int index)
{
    const struct frame *frame = table_test(lua, index);
    if (!frame)
        host_fail(lua, "expected a Table, got %s%s", luaL_typename(lua, index),
                  index == 1 ? "; call methods with a colon, as in t:sort(...)" : "");
    return frame;
}

const struct frame *table_keep(lua_State *lua, int index)
{
    const struct frame *frame = table_check(lua, index);
    index = lua_absindex(lua, index);
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, kept_key);
    lua_pushvalue(lua, index);
    lua_rawsetp(lua, -2, frame);
    lua_pop(lua, 1);
    return frame;
}
