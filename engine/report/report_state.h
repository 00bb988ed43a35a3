/* The inside of a report, for the layers that run Lua of their own in its interpreter. */
#ifndef GPUAN_REPORT_REPORT_STATE_H
#define GPUAN_REPORT_REPORT_STATE_H

#include "engine/lua/host.h"
#include "engine/report/listing.h"
#include "engine/report/report.h"

/* The rows of a finished run. */
struct result {
    sqlite3_stmt *statement; /* or else a frame */
    bool has_row, is_typed;
    struct listing listing; /* the frame's columns, in the order declared */
    struct speller *spellers;
    const char **sources; /* for each column, its name in the frame */
    int64_t *batches;
    size_t next_row;
    struct cell *cells;
};

struct report {
    struct host host; /* first, for report_of */
    const struct report_options *options;
    struct dictionary own_texts; /* for a report that is given its rows, and so has no store */
    struct table_head head;
    const char *file_label, *essential_name;
    struct result result;
};

static inline struct report *report_of(lua_State *lua)
{
    return (struct report *)host_of(lua);
}

/* report.c */

/* Pushes a function of a Lua module, and the gpuan.LoadedReport as its first argument. */
void report_push_call(lua_State *lua, const char *module, const char *function);

/* result.c */

/* Takes the two values on top of the stack, rows and their checked columns, as the report's result. */
void result_take(lua_State *lua);
void result_free(struct result *result);
/* column_fault(column): the field of a declared column that is wrong, and why; or nothing */
int result_column_fault(lua_State *lua);

#endif
