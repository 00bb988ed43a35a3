/* A sandboxed Lua interpreter over one capture, for the layers that run scripts in it. */
#ifndef GPUAN_LUA_HOST_H
#define GPUAN_LUA_HOST_H

#include "engine/base/buffer.h"
#include "engine/lua/sandbox.h"
#include "engine/output/cell.h"
#include "engine/sql/connection.h"
#include "engine/store/store.h"
#include "engine/table/graph.h"

#include <lauxlib.h>
#include <lua.h>
#include <signal.h>

/* Where the paths of the engine's own scripts start. */
#define HOST_FOLDER "engine/"

enum stop_cause { NOT_STOPPED, STOPPED_BY_MEMORY, STOPPED_BY_TIME, STOPPED_BY_INTERRUPT };

/* How things stood, in bytes, when a report passed its memory limit. */
struct excess {
    size_t held, wanted;
    size_t others, spilled; /* in the whole process */
};

struct limits {
    size_t bytes;            /* 0 for none */
    volatile double seconds; /* 0 for none */
    bool has_users_code;     /* a script or SQL that is not gpuan's own */
    bool has_read[VIEW_COUNT];
    size_t events;                 /* in those views */
    size_t held_bytes;             /* when it last stopped running */
    size_t refused_size;           /* which Lua asks for again after collecting its garbage */
    struct excess excess, overrun; /* the second may be written on any thread */
    volatile sig_atomic_t stopped; /* an enum stop_cause */
    char time_message[320];
};

/* What the Tables of one interpreter own. */
struct table_memory {
    struct table_storage *storages;
    size_t bytes, collect_at;
    struct graph_scratch graph_scratch;
};

struct host {
    struct limits limits;
    const struct sandbox_options *options;
    lua_State *lua;
    struct store *store; /* NULL until it runs */
    struct workspace space;
    struct table_memory tables;
    struct sql_frame *user_tables; /* NULL until they are read */
    struct sql_connection *sql;    /* NULL until SQL is run */
    struct sql_connection *
        *kept_sql;       /* if set, where a connection with tables of its own outlives the host */
    const char *name;    /* of what runs, for messages; or NULL */
    const char *request; /* as the user gave it: the one path that a script may be read from */
    const char *blame;   /* "FILE:LINE: " for an error that arises outside any script */
    struct error raised; /* the last error that was more than a failure, to know it again by */
    char call_stack[ERROR_STACK_BYTES]; /* of the error that is on its way out */
};

static inline struct host *host_of(lua_State *lua)
{
    return *(struct host **)lua_getextraspace(lua);
}

/* interpreter.c */

/* `host` starts as all zeros and must stay in place, and `options` must outlive it. It needs closing after a
 * failure too. */
bool host_open(struct host *host, const struct sandbox_options *options, struct error *err);
void host_close(struct host *host);
/* Gives the engine's Lua modules more C functions. */
void host_add_natives(lua_State *lua, const luaL_Reg *functions);
/* Lets scripts read the store. */
void host_attach(struct host *host, struct store *store);
/* Runs `step` protected, with `argument` as a light userdata on its stack. */
bool host_call(struct host *host, lua_CFunction step, const void *argument, struct error *err);
/* Raises an error unless the report is running. */
struct store *host_store(lua_State *lua);
/* The same, but a report that gathers counts as running. */
struct workspace *host_workspace(lua_State *lua);
/* Pushes source text as a function. A chunk name of "=PATH" says that it is that embedded script. */
void host_load(lua_State *lua, const char *text, size_t size, const char *chunk_name);
/* Pushes a function of one of the engine's Lua modules, such as "report/runner". */
void host_push_function(lua_State *lua, const char *module, const char *function);
/* Whether a field of the table on top of the stack is true. */
bool host_read_flag(lua_State *lua, const char *field);

/* errors.c */

/* Raise an error at the line of the report that is running. */
_Noreturn void host_fail(lua_State *lua, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void host_raise(lua_State *lua, const struct error *err);
/* The message handler of host_call. */
int host_handle_error(lua_State *lua);
/* Fills in `err` from the error on top of the stack. */
void host_take_error(const struct host *host, struct error *err);
/* Finds the innermost call in a user's script, or else in a built-in one. */
bool host_find_script_call(lua_State *lua, lua_Debug *call);

/* limits.c */

/* The report's own code runs only between these two. */
void limits_enter(struct host *host);
void limits_leave(struct host *host);
/* The default limits hold from now on. */
void limits_note_users_code(struct host *host);
/* As store_view. The work is not the report's, and the default limits grow with the view. */
const struct frame *limits_read_view(struct host *host, int view, struct error *err);
/* Whether a limit stopped the report; if so, `err` says which. */
bool limits_explain(const struct host *host, struct error *err);

/* memory_limit.c */

void *limits_allocate(void *context, void *block, size_t old_size, size_t size);
size_t host_memory_left(lua_State *lua);
/* Stops the report unless it has room for so many more bytes. */
void host_afford(lua_State *lua, size_t bytes);
/* Stops the report if a step has taken it past the limit. */
void host_check_memory(lua_State *lua);
/* For memory that an earlier or another interpreter took on its behalf. */
void host_count_as_held(struct host *host, size_t bytes);
/* A copy that lasts as long as the report. */
const char *host_keep(lua_State *lua, const char *text);

/* table_memory.c */

/* Frees the Tables that no script can reach. */
void tables_collect(lua_State *lua);
void tables_free(struct table_memory *memory);

/* script_files.c: natives */

extern const luaL_Reg script_file_natives[];

/* short_names.c */

int short_names_native(lua_State *lua);

/* user_tables.c */

/* One for each of the options' tables, and then one with no name. */
const struct sql_frame *user_tables_frames(lua_State *lua);
int user_tables_native(lua_State *lua);

/* statements.c */

int statement_prepare(lua_State *lua);
int statement_fetch(lua_State *lua);
int statement_set_views(lua_State *lua);
/* NULL if the value is no statement. */
sqlite3_stmt *statement_test(lua_State *lua, int index);
bool statement_step(struct host *host, sqlite3_stmt *statement, bool *has_row, struct error *err);
struct cell statement_cell(sqlite3_stmt *statement, int index);
void statement_push_cell(lua_State *lua, sqlite3_stmt *statement, int index);
/* Opens it on first use. */
struct sql_connection *statements_connection(lua_State *lua);
void statements_close(struct host *host);

/* natives.c: pushes the table of functions that the host's Lua modules build on. */
void natives_push(lua_State *lua);

#endif
