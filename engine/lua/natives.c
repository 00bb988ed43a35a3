/* The C functions under the host's Lua modules. Reports reach them only through those modules. */
#include "engine/base/nearest.h"
#include "engine/lua/embedded.h"
#include "engine/lua/lua_table.h"
#include "engine/names/short_name.h"

/* fail(message[, "usage" | "no data"]) */
static int fail(lua_State *lua)
{
    static const char *const kinds[] = {
        [ERROR_FAILED] = "failed", [ERROR_USAGE] = "usage", [ERROR_NO_DATA] = "no data", NULL};
    struct error err;
    error_fill(&err, (enum error_code)luaL_checkoption(lua, 2, "failed", kinds), "%s",
               luaL_checkstring(lua, 1));
    host_raise(lua, &err);
}

/* where(): the file and line of the script's call that is running */
static int where(lua_State *lua)
{
    lua_Debug call;
    if (!host_find_script_call(lua, &call))
        return 0;
    lua_pushstring(lua, call.source + 1);
    lua_pushinteger(lua, call.currentline);
    return 2;
}

/* blame(position): where errors belong that arise while no script is running */
static int blame(lua_State *lua)
{
    host_of(lua)->blame = host_keep(lua, luaL_checkstring(lua, 1));
    return 0;
}

static int call_wrapped(lua_State *lua)
{
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_insert(lua, 1);
    lua_call(lua, lua_gettop(lua) - 1, LUA_MULTRET);
    return lua_gettop(lua);
}

/* wrap(action): the same as a C function */
static int wrap(lua_State *lua)
{
    if (!lua_iscfunction(lua, 1))
        lua_pushcclosure(lua, call_wrapped, 1);
    return 1;
}

static int has_finalizer(lua_State *lua)
{
    lua_settop(lua, 1);
    lua_pushliteral(lua, "__gc");
    lua_pushboolean(lua, lua_istable(lua, 1) && lua_rawget(lua, 1) != LUA_TNIL);
    return 1;
}

/* hint(wanted, candidates): "; did you mean ...?" or "" */
static int hint(lua_State *lua)
{
    struct nearest nearest = {.wanted = luaL_checkstring(lua, 1)};
    luaL_checktype(lua, 2, LUA_TTABLE);
    for (lua_Integer i = 1; lua_rawgeti(lua, 2, i) == LUA_TSTRING; i++) {
        nearest_offer(&nearest, lua_tostring(lua, -1));
        lua_pop(lua, 1);
    }
    lua_pushstring(lua, nearest_hint(&nearest));
    return 1;
}

/* embedded(): the paths of all scripts; embedded(path): that script's text, or nil */
static int embedded(lua_State *lua)
{
    if (!lua_isnone(lua, 1)) {
        lua_pushstring(lua, embedded_text(luaL_checkstring(lua, 1)));
        return 1;
    }
    lua_newtable(lua);
    for (lua_Integer i = 0; embedded_files[i].path; i++) {
        lua_pushstring(lua, embedded_files[i].path);
        lua_rawseti(lua, -2, i + 1);
    }
    return 1;
}

/* compile(text, chunk_name, globals): the chunk as a function. Bytecode is refused. */
static int compile(lua_State *lua)
{
    size_t size;
    const char *text = luaL_checklstring(lua, 1, &size);
    host_load(lua, text, size, luaL_checkstring(lua, 2));
    lua_pushvalue(lua, 3);
    lua_setupvalue(lua, -2, 1);
    return 1;
}

/* remark(text, "note" | "warning" | "loss" | "print" | "verdict") */
static int remark(lua_State *lua)
{
    const struct sandbox_options *options = host_of(lua)->options;
    /* The listener keeps a copy, which counts against the memory limit in this way. */
    const char *text = host_keep(lua, luaL_checkstring(lua, 1));
    static const char *const ranks[] = {
        [REMARK_NOTE] = "note",   [REMARK_WARNING] = "warning", [REMARK_LOSS] = "loss",
        [REMARK_PRINT] = "print", [REMARK_VERDICT] = "verdict", NULL};
    enum remark_rank rank = (enum remark_rank)luaL_checkoption(lua, 2, NULL, ranks);
    if (options->remark)
        options->remark(options->context, rank, text);
    return 0;
}

static int has_counters(lua_State *lua)
{
    lua_pushboolean(lua, host_of(lua)->options->has_counters);
    return 1;
}

static int view_names(lua_State *lua)
{
    lua_newtable(lua);
    for (int view = 0; view < VIEW_COUNT; view++) {
        lua_pushstring(lua, view_name(view));
        lua_rawseti(lua, -2, view + 1);
    }
    return 1;
}

/* view(name) */
static int view(lua_State *lua)
{
    struct error err;
    int number = view_by_name(luaL_checkstring(lua, 1));
    luaL_argcheck(lua, number >= 0, 1, "unknown view");
    host_store(lua);
    const struct frame *frame = limits_read_view(host_of(lua), number, &err);
    if (!frame)
        host_raise(lua, &err);
    return table_push(lua, frame);
}

/* shared(key, make): the Table that make() returned for this key in an earlier report on the same capture,
 * or else returns now. All its columns are stored. */
static int shared(lua_State *lua)
{
    const char *key = luaL_checkstring(lua, 1);
    const struct frame *frame = store_shared(host_store(lua), key);
    if (!frame) {
        struct error err;
        lua_settop(lua, 2);
        lua_call(lua, 0, 1);
        frame = store_share(host_store(lua), key, table_check(lua, -1), &err);
        if (!frame)
            host_raise(lua, &err);
    }
    return table_push(lua, frame);
}

struct deferred_call {
    struct host *host;
    const char *name;
    int function; /* its reference in the registry */
};

static int call_deferred(lua_State *lua)
{
    const struct deferred_call *call = lua_touserdata(lua, 1);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, call->function);
    lua_call(lua, 0, 1);
    lua_pushlightuserdata(lua, table_load(lua, table_keep(lua, -1), call->name));
    return 1;
}

/* SQLite may be on the stack here, so no Lua error may pass through. */
static struct column *load_deferred(void *context, struct error *err)
{
    const struct deferred_call *call = context;
    lua_State *lua = call->host->lua;
    if (!lua_checkstack(lua, 2)) {
        error_fill(err, ERROR_FAILED, "out of memory");
        return NULL;
    }
    lua_pushcfunction(lua, call_deferred);
    lua_pushlightuserdata(lua, context);
    struct column *column = NULL;
    if (lua_pcall(lua, 1, 1, 0) == LUA_OK)
        column = lua_touserdata(lua, -1);
    else
        host_take_error(call->host, err);
    lua_pop(lua, 1);
    return column;
}

/* defer(table, name, make): adds a column of integers, which is that of the Table that make() returns when
 * something first reads it. That Table must have as many rows. */
static int defer(lua_State *lua)
{
    size_t rows = table_check(lua, 1)->rows;
    struct workspace *space = table_begin(lua);
    struct deferred_call *call = pool_zeroed(&space->pool, 1, sizeof *call);
    call->host = host_of(lua);
    call->name = table_check_name(lua, 2);
    lua_pushvalue(lua, 3);
    call->function = luaL_ref(lua, LUA_REGISTRYINDEX);
    return table_finish_with(lua, space, call->name,
                             column_deferred(space, TYPE_INT, rows, load_deferred, call));
}

/* concat(table, ...) */
static int concat(lua_State *lua)
{
    size_t count = (size_t)lua_gettop(lua);
    struct workspace *space = table_begin(lua);
    const struct frame **frames = pool_zeroed(&space->pool, count, sizeof(struct frame *));
    for (size_t i = 0; i < count; i++)
        if (!(frames[i] = table_test(lua, (int)i + 1)))
            host_fail(lua, "item %zu of gpuan.concat is a %s, not a Table", i + 1,
                      luaL_typename(lua, (int)i + 1));
    size_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += frames[i]->rows;
    table_check_rows(lua, rows);
    struct error err;
    const struct frame *whole = frame_concat(space, frames, count, &err);
    if (!whole)
        host_raise(lua, &err);
    return table_finish(lua, whole);
}

/* from_rows(rows, names): a Table of those fields of a list of rows */
static int from_rows(lua_State *lua)
{
    struct workspace *space = table_begin(lua);
    luaL_checktype(lua, 1, LUA_TTABLE);
    luaL_checktype(lua, 2, LUA_TTABLE);
    size_t rows = (size_t)luaL_len(lua, 1);
    table_check_rows(lua, rows);
    host_afford(lua, rows * sizeof(int64_t));
    struct frame *frame = frame_new(space, rows);
    for (lua_Integer c = 1; lua_rawgeti(lua, 2, c) != LUA_TNIL; c++) {
        struct column_builder builder = builder_new(space, table_check_name(lua, -1), frame->rows);
        for (size_t row = 1; row <= frame->rows; row++) {
            lua_geti(lua, 1, (lua_Integer)row);
            lua_getfield(lua, -1, builder.name);
            builder_add(lua, &builder);
            lua_pop(lua, 1);
        }
        frame_put(frame, builder.name, builder_finish(space, &builder));
        lua_pop(lua, 1);
    }
    return table_finish(lua, frame);
}

/* distance(wanted, candidate) */
static int distance(lua_State *lua)
{
    lua_pushinteger(lua, (lua_Integer)nearest_distance(luaL_checkstring(lua, 1), luaL_checkstring(lua, 2)));
    return 1;
}

static int short_name(lua_State *lua)
{
    const char *settled = sandbox_short_name(host_of(lua)->options, luaL_checkstring(lua, 1));
    if (settled) {
        lua_pushstring(lua, settled);
        return 1;
    }
    struct buffer name = {0};
    short_name_add(&name, luaL_checkstring(lua, 1));
    const char *kept = pool_format(&host_of(lua)->space.pool, "%s", buffer_string(&name));
    buffer_free(&name);
    host_check_memory(lua);
    lua_pushstring(lua, kept);
    return 1;
}

static int is_table(lua_State *lua)
{
    lua_pushboolean(lua, table_test(lua, 1) != NULL);
    return 1;
}

void natives_push(lua_State *lua)
{
    static const luaL_Reg functions[] = {
        {"fail", fail},
        {"hint", hint},
        {"embedded", embedded},
        {"compile", compile},
        {"remark", remark},
        {"has_counters", has_counters},
        {"user_table", user_tables_native},
        {"view_names", view_names},
        {"view", view},
        {"shared", shared},
        {"defer", defer},
        {"concat", concat},
        {"from_rows", from_rows},
        {"is_table", is_table},
        {"distance", distance},
        {"dependency_edges", dependency_edges_native},
        {"short_name", short_name},
        {"short_names", short_names_native},
        {"where", where},
        {"blame", blame},
        {"wrap", wrap},
        {"has_finalizer", has_finalizer},
        {"prepare", statement_prepare},
        {"fetch", statement_fetch},
        {"fetch_table", table_sql_fetch},
        {"with_sql_tables", table_sql_scope},
        {"set_sql_views", statement_set_views},
        {NULL, NULL},
    };
    luaL_newlib(lua, functions);
    luaL_setfuncs(lua, script_file_natives, 0);
    table_register(lua);
    lua_setfield(lua, -2, "Table");
}
