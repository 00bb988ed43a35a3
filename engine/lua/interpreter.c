/* Making an interpreter, and calling into it. */
#include "engine/base/activity.h"
#include "engine/lua/embedded.h"
#include "engine/lua/host.h"

#include <lualib.h>

static const char modules_key[] = "gpuan.modules";

struct store *host_store(lua_State *lua)
{
    if (!host_of(lua)->store)
        host_fail(lua, "the capture can be read only inside a report's run function");
    return host_of(lua)->store;
}

struct workspace *host_workspace(lua_State *lua)
{
    if (!host_of(lua)->space.texts)
        host_store(lua);
    return &host_of(lua)->space;
}

void host_load(lua_State *lua, const char *text, size_t size, const char *chunk_name)
{
    size_t code_size;
    const char *code = *chunk_name == '=' ? embedded_bytecode(chunk_name + 1, &code_size) : NULL;
    if (code && luaL_loadbufferx(lua, code, code_size, chunk_name, "b") == LUA_OK)
        return;
    lua_pop(lua, code ? 1 : 0); /* the Lua library may not be the one that gpuan was built with */
    if (luaL_loadbufferx(lua, text, size, chunk_name, "t") != LUA_OK)
        lua_error(lua);
}

/* import(name): one of the host's Lua modules, which each get the natives and this function. */
static int import_module(lua_State *lua)
{
    const char *name = luaL_checkstring(lua, 1);
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, modules_key);
    int modules = lua_gettop(lua);
    if (lua_getfield(lua, modules, name) != LUA_TNIL)
        return 1;
    const char *chunk_name = lua_pushfstring(lua, "=" HOST_FOLDER "%s.lua", name),
               *text = embedded_text(chunk_name + 1);
    luaL_argcheck(lua, text, 1, "no such module");
    host_load(lua, text, strlen(text), chunk_name);
    lua_getfield(lua, modules, "natives");
    lua_pushcfunction(lua, import_module);
    lua_call(lua, 2, 1);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, modules, name);
    return 1;
}

void host_push_function(lua_State *lua, const char *module, const char *function)
{
    lua_pushcfunction(lua, import_module);
    lua_pushstring(lua, module);
    lua_call(lua, 1, 1);
    lua_getfield(lua, -1, function);
    lua_remove(lua, -2);
}

bool host_read_flag(lua_State *lua, const char *field)
{
    lua_getfield(lua, -1, field);
    bool is_set = lua_toboolean(lua, -1);
    lua_pop(lua, 1);
    return is_set;
}

static int open_libraries(lua_State *lua)
{
    static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},
                                         {LUA_STRLIBNAME, luaopen_string},
                                         {LUA_TABLIBNAME, luaopen_table},
                                         {LUA_MATHLIBNAME, luaopen_math},
                                         {LUA_UTF8LIBNAME, luaopen_utf8}};
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        luaL_requiref(lua, libraries[i].name, libraries[i].func, true);
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, modules_key);
    natives_push(lua);
    lua_setfield(lua, -2, "natives");
    host_push_function(lua, "lua/globals", "install");
    lua_call(lua, 0, 0);
    return 0;
}

bool host_call(struct host *host, lua_CFunction step, const void *argument, struct error *err)
{
    lua_State *lua = host->lua;
    int handler = lua_gettop(lua) + 1;
    lua_pushcfunction(lua, host_handle_error);
    lua_pushcfunction(lua, step);
    lua_pushlightuserdata(lua, (void *)argument);
    host->call_stack[0] = '\0';
    activity_set_report(host->name ? host->name : "");
    struct activity outer = activity_set((struct activity){.doing = "running its script"});
    limits_enter(host);
    bool ok = lua_pcall(lua, 1, 0, handler) == LUA_OK;
    limits_leave(host);
    ok &= !host->limits.stopped;
    activity_set(outer);
    if (!ok) {
        host_take_error(host, err);
        memcpy(err->call_stack, host->call_stack, sizeof err->call_stack);
    }
    lua_settop(lua, handler - 1);
    return ok;
}

bool host_open(struct host *host, const struct sandbox_options *options, struct error *err)
{
    host->options = options;
    host->blame = "";
    host->lua = lua_newstate(limits_allocate, host);
    if (!host->lua)
        return error_set(err, "out of memory");
    *(struct host **)lua_getextraspace(host->lua) = host;
    return host_call(host, open_libraries, NULL, err);
}

void host_add_natives(lua_State *lua, const luaL_Reg *functions)
{
    lua_getfield(lua, LUA_REGISTRYINDEX, modules_key);
    lua_getfield(lua, -1, "natives");
    luaL_setfuncs(lua, functions, 0);
    lua_pop(lua, 2);
}

void host_attach(struct host *host, struct store *store)
{
    host->store = store;
    host->space.texts = store_texts(store);
}

void host_close(struct host *host)
{
    limits_leave(host);
    activity_set_report("");
    statements_close(host);
    if (host->lua)
        lua_close(host->lua);
    tables_free(&host->tables);
    pool_clear(&host->space.pool);
}
