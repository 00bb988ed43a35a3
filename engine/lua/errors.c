/* Errors on their way out of a script: where in the user's code they arose, and through which calls. */
#include "engine/base/text.h"
#include "engine/lua/host.h"

#include <stdarg.h>
#include <stdlib.h>

/* Lua takes longer to find a call the deeper it lies, and a runaway recursion is 200,000 deep. */
enum { MAX_LEVELS_SEARCHED = 200, MAX_CALLS_SHOWN = 12 };

/* A user's script has a chunk name that starts with '@'; the host's own and built-in ones, with '='. */
bool host_find_script_call(lua_State *lua, lua_Debug *call)
{
    for (int pass = 0; pass < 2; pass++)
        for (int level = 0; lua_getstack(lua, level, call) && lua_getinfo(lua, "Sl", call); level++)
            if (call->currentline > 0 &&
                (pass ? starts_with(call->source, "=reports/") : *call->source == '@'))
                return true;
    return false;
}

static void push_position(lua_State *lua)
{
    lua_Debug call;
    if (host_find_script_call(lua, &call))
        lua_pushfstring(lua, "%s:%d: ", call.source + 1, call.currentline);
    else
        lua_pushstring(lua, host_of(lua)->blame);
}

void host_fail(lua_State *lua, const char *format, ...)
{
    struct error err = {.code = ERROR_FAILED};
    va_list args;
    va_start(args, format);
    vsnprintf(err.message, sizeof err.message, format, args);
    va_end(args);
    host_raise(lua, &err);
}

void host_raise(lua_State *lua, const struct error *err)
{
    struct host *host = host_of(lua);
    host->raised = *err;
    luaL_checkstack(lua, 2, NULL);
    if (err->is_about_input || err->code != ERROR_FAILED)
        lua_pushliteral(lua, "");
    else
        push_position(lua);
    lua_pushstring(lua, err->message);
    lua_concat(lua, 2);
    lua_error(lua);
    abort();
}

/* Whether the message starts with "FILE:LINE: " or "FILE.lua: ". */
static bool has_position(const char *message)
{
    const char *end = strstr(message, ": "), *digits = end;
    while (digits && digits > message && digits[-1] >= '0' && digits[-1] <= '9')
        digits--;
    return end && ((digits < end && digits > message && digits[-1] == ':') ||
                   (end - message > 4 && starts_with(end - 4, ".lua")));
}

static void describe_call(const lua_Debug *call, char *line, size_t size)
{
    const char *path = call->source + 1;
    if (strcmp(call->what, "main") == 0)
        snprintf(line, size, "%s:%d: at the top of the file\n", path, call->currentline);
    else if (call->name && strcmp(call->name, "?") != 0)
        snprintf(line, size, "%s:%d: in %s\n", path, call->currentline, call->name);
    else
        snprintf(line, size, "%s:%d: in the function of line %d\n", path, call->currentline,
                 call->linedefined);
}

/* Notes the calls in the user's scripts, innermost first, if there are at least `fewest`. A recursion takes
 * one line. It allocates nothing, since the script may be out of memory. */
static void record_call_stack(lua_State *lua, int fewest)
{
    static const char ellipsis[] = "...\n";
    char *stack = host_of(lua)->call_stack, line[ERROR_STACK_BYTES];
    size_t size = 0, last_start = 0;
    int shown = 0;
    lua_Debug call;
    stack[0] = '\0';
    for (int level = 0; lua_getstack(lua, level, &call) && lua_getinfo(lua, "Sln", &call); level++) {
        bool is_new = false;
        if (*call.source == '@' && call.currentline > 0) {
            describe_call(&call, line, sizeof line);
            is_new = strcmp(line, stack + last_start) != 0;
        }
        bool is_full =
            is_new && (shown == MAX_CALLS_SHOWN || size + strlen(line) + sizeof ellipsis > sizeof line);
        if (is_full || level == MAX_LEVELS_SEARCHED) {
            memcpy(stack + size, ellipsis, sizeof ellipsis);
            shown += shown > 0;
            break;
        }
        if (is_new) {
            memcpy(stack + size, line, strlen(line) + 1);
            last_start = size;
            size += strlen(line);
            shown++;
        }
    }
    if (shown < fewest)
        stack[0] = '\0';
}

/* Scripts catch and raise errors as plain text, so the rest of the last one is kept beside it. */
static bool is_last_raised(const struct host *host, const char *message)
{
    return strcmp(message, host->raised.message) == 0;
}

/* Makes Lua's own messages point at the user's script, and say why a library is missing. */
int host_handle_error(lua_State *lua)
{
    static const char *const absent[] = {"io",        "os",   "debug",    "package",
                                         "coroutine", "load", "loadfile", "dofile"};
    const struct host *host = host_of(lua);
    if (host->limits.stopped == STOPPED_BY_TIME) /* whose message names no line */
        record_call_stack(lua, 1);
    if (host->limits.stopped)
        return 1;
    if (lua_type(lua, 1) != LUA_TSTRING) {
        record_call_stack(lua, 2);
        push_position(lua);
        lua_pushfstring(lua, "%sthe report raised a %s; give error a message", lua_tostring(lua, -1),
                        luaL_typename(lua, 1));
        return 1;
    }
    const char *message = lua_tostring(lua, 1);
    if (is_last_raised(host, message))
        return 1;
    record_call_stack(lua, 2); /* the message already names the innermost call */
    for (size_t i = 0; i < COUNT_OF(absent); i++, lua_settop(lua, 1)) {
        if (strstr(message, lua_pushfstring(lua, "(global '%s')", absent[i]))) {
            lua_pushfstring(lua, "%s; reports run in a sandbox, which has no %s", message, absent[i]);
            return 1;
        }
    }
    lua_Debug call;
    bool is_in_library = starts_with(message, "reports/lib/") || starts_with(message, "engine/stdlib/");
    bool is_from_host = !is_in_library && has_position(message) && starts_with(message, HOST_FOLDER);
    bool is_from_library = is_in_library && host_find_script_call(lua, &call) && *call.source == '@';
    if (is_from_host || is_from_library || !has_position(message)) {
        push_position(lua);
        lua_pushstring(lua, is_from_host ? strstr(message, ": ") + 2 : message);
        lua_concat(lua, 2);
    }
    return 1;
}

void host_take_error(const struct host *host, struct error *err)
{
    const char *message =
        lua_type(host->lua, -1) == LUA_TSTRING ? lua_tostring(host->lua, -1) : "the report failed";
    if (limits_explain(host, err))
        return;
    if (is_last_raised(host, message))
        *err = host->raised;
    else if (strcmp(message, "not enough memory") == 0) /* Lua's own words */
        error_fill(err, ERROR_FAILED, "%.200s: out of memory; free some, or keep fewer values in Lua",
                   host->name ? host->name : "a script");
    else
        error_fill(err, ERROR_FAILED, "%s", message);
}
