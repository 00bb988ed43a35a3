/* The only files that a report can cause to be read: the one that the user named, Lua scripts in the
 * folders that the user chose, and modules beside any of those. These checks are in C because a report
 * can change how the host's Lua behaves. */
#include "engine/base/text.h"
#include "engine/lua/host.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { MAX_SCRIPT_BYTES = 16 << 20 };

static const char folders_key[] = "gpuan.script_folders";

/* Pushes the file's text and its path, or nothing if there is no such file. */
static int push_script(lua_State *lua, const char *path)
{
    struct stat status = {.st_mode = S_IFREG}; /* if stat fails otherwise, fopen says why */
    if (stat(path, &status) != 0 && (errno == ENOENT || errno == ENOTDIR))
        return 0;
    FILE *file = S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        host_fail(lua, "%s: cannot read: %s", path, S_ISREG(status.st_mode) ? strerror(errno) : "not a file");
    size_t size = status.st_size < MAX_SCRIPT_BYTES ? (size_t)status.st_size : 0;
    char *text = pool_zeroed(&host_of(lua)->space.pool, size + 2, 1);
    size_t got = fread(text, 1, size + 1, file);
    fclose(file);
    if (got > size)
        host_fail(lua, "%s: is over %d MB, too large for a script", path, MAX_SCRIPT_BYTES >> 20);
    limits_note_users_code(host_of(lua));
    size_t skipped = starts_with(text, UTF8_BOM) ? strlen(UTF8_BOM) : 0;
    lua_pushlstring(lua, text + skipped, got - skipped);
    lua_pushstring(lua, path);
    return 2;
}

/* The same, and lets modules be read from the script's folder. */
static int push_report(lua_State *lua, const char *path)
{
    if (!push_script(lua, path))
        return 0;
    const char *slash = strrchr(path, '/');
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, folders_key);
    lua_pushlstring(lua, slash ? path : ".", slash ? (size_t)(slash - path) : 1);
    lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
    lua_pop(lua, 1);
    return 2;
}

/* Pushes "a/b.lua" for "a.b". No name can lead out of a folder. */
static const char *push_file_name(lua_State *lua, int index)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    size_t size;
    const char *name = luaL_checklstring(lua, index, &size);
    if (!size || strspn(name, allowed) != size || *name == '.' || strstr(name, ".."))
        return NULL;
    return lua_pushfstring(lua, "%s.lua", luaL_gsub(lua, name, ".", "/"));
}

/* read_config(name): that script in the user's config folder */
static int read_config(lua_State *lua)
{
    const char *folder = host_of(lua)->options->config_folder, *file = push_file_name(lua, 1);
    return folder && file ? push_script(lua, lua_pushfstring(lua, "%s/%s", folder, file)) : 0;
}

/* read_named(path): the report that the user named by this path */
static int read_named(lua_State *lua)
{
    const char *request = host_of(lua)->request, *path = luaL_checkstring(lua, 1);
    size_t size = strlen(path);
    return request && strncmp(request, path, size) == 0 && (!request[size] || request[size] == ':')
               ? push_report(lua, path)
               : 0;
}

/* read_report(name): the first such script in the report folders */
static int read_report(lua_State *lua)
{
    const struct sandbox_options *options = host_of(lua)->options;
    const char *file = push_file_name(lua, 1);
    for (size_t i = 0; file && i < options->folder_count; i++)
        if (push_report(lua, lua_pushfstring(lua, "%s/%s", options->folders[i], file)))
            return 2;
    return 0;
}

/* read_module(name): that script beside a report, the one loaded last first */
static int read_module(lua_State *lua)
{
    const char *file = push_file_name(lua, 1);
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, folders_key);
    int folders = lua_gettop(lua);
    for (lua_Integer i = (lua_Integer)lua_rawlen(lua, folders); file && i > 0;
         i--, lua_settop(lua, folders)) {
        lua_rawgeti(lua, folders, i);
        if (push_script(lua, lua_pushfstring(lua, "%s/%s", lua_tostring(lua, -1), file)))
            return 2;
    }
    return 0;
}

/* list_reports(): the names of the files in the report folders, each followed by a slash */
static int list_reports(lua_State *lua)
{
    const struct sandbox_options *options = host_of(lua)->options;
    struct buffer names = {0};
    for (size_t i = 0; i < options->folder_count; i++) {
        DIR *folder = opendir(options->folders[i]);
        for (const struct dirent *entry; folder && (entry = readdir(folder));)
            buffer_format(&names, "%s/", entry->d_name);
        if (folder)
            closedir(folder);
    }
    const char *kept = pool_format(&host_of(lua)->space.pool, "%s", buffer_string(&names));
    buffer_free(&names);
    lua_pushstring(lua, kept);
    return 1;
}

const luaL_Reg script_file_natives[] = {{"read_config", read_config},   {"read_named", read_named},
                                        {"read_report", read_report},   {"read_module", read_module},
                                        {"list_reports", list_reports}, {NULL, NULL}};
