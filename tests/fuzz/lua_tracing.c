/* Lets libFuzzer see which lines of Lua run. */
#include "fuzz.h"

#include <lua.h>

WRAP(lua_newstate);

__attribute__((section("__libfuzzer_extra_counters"))) static uint8_t line_counts[1 << 15];

static void count_line(lua_State *lua, lua_Debug *call)
{
    lua_getinfo(lua, "S", call);
    /* The length and a late letter tell nearly all scripts' names apart. */
    size_t size = call->srclen, script = size * 4099 + (size > 6 ? (size_t)call->source[size - 6] * 521 : 0);
    line_counts[(script + (size_t)call->currentline) % sizeof line_counts] = 1;
}

lua_State *wrapped_lua_newstate(lua_Alloc allocate, void *context)
{
    lua_State *lua = real_lua_newstate(allocate, context);
    if (lua)
        lua_sethook(lua, count_line, LUA_MASKLINE, 0);
    return lua;
}
