/* A report's life: load, run. The decisions are in catalog.lua and runner.lua. */
#include "engine/lua/lua_table.h"
#include "engine/report/report_state.h"

#include <stdlib.h>

static const char loaded_key[] = "gpuan.loaded";

static int add_natives(lua_State *lua)
{
    static const luaL_Reg natives[] = {{"column_fault", result_column_fault}, {NULL, NULL}};
    host_add_natives(lua, natives);
    return 0;
}

struct report *report_new(const struct report_options *options, struct error *err)
{
    struct report *report = memory_zeroed(1, sizeof *report);
    struct host *host = &report->host;
    report->options = options;
    if (host_open(host, &options->sandbox, err) && host_call(host, add_natives, NULL, err) &&
        option_set_pass(host, &options->filters, filter_fields, "report/environment", "install", err))
        return report;
    report_free(report);
    return NULL;
}

void report_free(struct report *report)
{
    if (!report)
        return;
    result_free(&report->result);
    host_close(&report->host);
    dictionary_free(&report->own_texts);
    free(report);
}

/* Takes the gpuan.LoadedReport on top of the stack. */
static int keep_loaded(lua_State *lua)
{
    struct report *report = report_of(lua);
    report->host.name = report->head.name = table_option(lua, -1, "name", NULL);
    report->head.title = table_option(lua, -1, "title", NULL);
    report->file_label = table_option(lua, -1, "file_label", NULL);
    report->essential_name = table_option(lua, -1, "essential_name", NULL);
    lua_setfield(lua, LUA_REGISTRYINDEX, loaded_key);
    return 0;
}

static int load_step(lua_State *lua)
{
    host_push_function(lua, "report/runner", "load");
    lua_pushstring(lua, host_of(lua)->request);
    lua_call(lua, 1, 1);
    return keep_loaded(lua);
}

bool report_load(struct report *report, const char *request, struct error *err)
{
    struct host *host = &report->host;
    host->name = host->request = pool_format(&host->space.pool, "%s", request);
    report->result.is_typed = true;
    return host_call(host, load_step, NULL, err);
}

struct query_request {
    const char *sql;
    const char *const *parameters;
};

static int load_query_step(lua_State *lua)
{
    const struct query_request *request = lua_touserdata(lua, 1);
    host_push_function(lua, "report/sql_reports", "load");
    lua_pushstring(lua, request->sql);
    lua_newtable(lua);
    for (lua_Integer i = 0; request->parameters[i]; i++) {
        lua_pushstring(lua, request->parameters[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    lua_pushboolean(lua, !host_of(lua)->kept_sql || !*host_of(lua)->kept_sql);
    lua_call(lua, 3, 1);
    return keep_loaded(lua);
}

bool report_load_query(struct report *report, const char *sql, const char *const *parameters,
                       struct sql_connection **connection, struct error *err)
{
    report->host.kept_sql = connection;
    limits_note_users_code(&report->host);
    return host_call(&report->host, load_query_step, &(struct query_request){sql, parameters}, err);
}

void report_push_call(lua_State *lua, const char *module, const char *function)
{
    host_push_function(lua, module, function);
    lua_getfield(lua, LUA_REGISTRYINDEX, loaded_key);
}

static int run_step(lua_State *lua)
{
    report_push_call(lua, "report/runner", "result");
    lua_call(lua, 1, 2);
    result_take(lua);
    return 0;
}

bool report_run(struct report *report, struct store *store, struct error *err)
{
    host_attach(&report->host, store);
    return host_call(&report->host, run_step, NULL, err);
}

const struct table_head *report_head(const struct report *report)
{
    return &report->head;
}

const char *report_file_label(const struct report *report)
{
    return report->file_label;
}

const char *report_essential_name(const struct report *report)
{
    return report->essential_name;
}

int report_sql_error_offset(const struct report *report)
{
    return report->host.sql ? report->host.sql->error_offset : -1;
}

struct catalog_call {
    const char *function, *argument;
    struct buffer *answer;
};

static int catalog_step(lua_State *lua)
{
    const struct catalog_call *call = lua_touserdata(lua, 1);
    host_of(lua)->request = call->argument;
    host_push_function(lua, "report/catalog", call->function);
    lua_pushstring(lua, call->argument);
    lua_call(lua, 1, 1);
    buffer_text(call->answer, luaL_checkstring(lua, -1));
    return 0;
}

bool report_catalog(const struct report_options *options, const char *function, const char *argument,
                    struct buffer *answer, struct error *err)
{
    struct report *report = report_new(options, err);
    bool ok = report &&
              host_call(&report->host, catalog_step, &(struct catalog_call){function, argument, answer}, err);
    report_free(report);
    return ok;
}
