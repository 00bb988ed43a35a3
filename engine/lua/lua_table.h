/* Frames as Lua values: the `Table` of the report API. Everything that a method allocates belongs to the
 * Table that it is making, so raising an error from any of them leaks nothing. */
#ifndef GPUAN_LUA_LUA_TABLE_H
#define GPUAN_LUA_LUA_TABLE_H

#include "engine/lua/host.h"
#include "engine/table/group.h"

/* Registers the type, and pushes its table of methods. */
void table_register(lua_State *lua);

extern const luaL_Reg table_shaping_methods[], table_grouping_methods[], table_interval_methods[],
    table_expression_methods[], table_window_methods[], table_tree_methods[], table_graph_methods[],
    table_name_methods[];

/* table_memory.c */

#define TABLE_TYPE "gpuan.Table"

/* Starts a Table that is made from those on the stack, and returns the workspace for all that it owns. Absent
 * arguments become nil, and the unfinished Table lies above them: it must stay on the stack. One that is
 * never finished serves as scratch space that no error can leak. */
struct workspace *table_begin(lua_State *lua);
/* Pushes that Table, with a frame of its workspace, and returns 1. */
int table_finish(lua_State *lua, const struct frame *frame);
/* Pushes a Table of a frame that outlives the report's scripts, and returns 1. */
int table_push(lua_State *lua, const struct frame *frame);
/* The frame lasts while the Table is on the stack, or reachable in another way. */
const struct frame *table_check(lua_State *lua, int index);
/* The same, but NULL if the value is no Table. */
const struct frame *table_test(lua_State *lua, int index);
/* As table_check, but the frame lasts as long as the report. */
const struct frame *table_keep(lua_State *lua, int index);

/* table_expressions.c: the expression at `index`, with the parameters at `parameters_at`. A condition is
 * ready. */
struct column *table_expression(lua_State *lua, struct workspace *space, const struct frame *frame, int index,
                                int parameters_at, bool is_condition);

/* table_graphs.c: as table_load, for a column that must hold integers */
struct column *table_load_whole(lua_State *lua, const struct frame *frame, const char *name);

/* dependency_edges.c: a native */
int dependency_edges_native(lua_State *lua);

/* table_sql.c: natives */
int table_sql_scope(lua_State *lua);
int table_sql_fetch(lua_State *lua);

/* lua_table.c */

/* Finishes the Table as the one at index 1 with one more column. */
int table_finish_with(lua_State *lua, struct workspace *space, const char *name, struct column *column);
/* A copy of the string at `index` that lasts as long as the report. */
const char *table_check_name(lua_State *lua, int index);
/* The ready column of that name. */
struct column *table_load(lua_State *lua, const struct frame *frame, const char *name);
/* The ready columns named by the string or list of strings at `index`; none for nil. */
struct keys table_check_keys(lua_State *lua, int index, const struct frame *frame,
                             const char *names[MAX_KEYS]);
/* The ready keys on which two tables are matched: a name, or a list of names and left = "right" pairs. */
void table_check_matching(lua_State *lua, struct workspace *space, int index, const struct frame *left,
                          const struct frame *right, struct keys *left_keys, struct keys *right_keys);
/* The string field of the options table at `index`, if both are there. */
const char *table_option(lua_State *lua, int index, const char *name, const char *fallback);
/* The same for the option `prefix`. */
const char *table_prefix(lua_State *lua, int index, const char *fallback);
/* Fails unless `index` is a table whose fields are all in `known`, a list that ends in NULL. */
void table_check_options(lua_State *lua, int index, const char *const *known);
/* The same, but nil becomes an empty table. */
void table_check_optional_options(lua_State *lua, int index, const char *const *known);
/* Whether a field of the table at `index` is true. */
bool table_flag(lua_State *lua, int index, const char *name);
/* Raises an error if no Table can be so long. */
void table_check_rows(lua_State *lua, size_t rows);
/* Raises the error for a pairing that gave up. */
void table_refuse_pairs(lua_State *lua);

/* A column with the value at `index` in every row. `name` is for errors. */
struct column *table_constant(lua_State *lua, struct workspace *space, const char *name, size_t rows,
                              int index);
void table_push_value(lua_State *lua, enum value_type type, int64_t value);

/* Gathers Lua values of one type into a column. True is 1 and false is NULL; integers may mix with reals. */
struct column_builder {
    struct workspace *space;
    const char *name;
    int64_t *values;
    size_t count, capacity;
    enum value_type type;
    bool has_type;
};

/* It grows past `capacity` if it must. */
struct column_builder builder_new(struct workspace *space, const char *name, size_t capacity);
/* Adds the value on top of the stack, and pops it. */
void builder_add(lua_State *lua, struct column_builder *builder);
struct column *builder_finish(struct workspace *space, const struct column_builder *builder);

#endif
