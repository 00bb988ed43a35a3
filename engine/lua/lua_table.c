/* The Table type, and values on their way between Lua and columns. */
#include "engine/lua/lua_table.h"

#include "engine/base/activity.h"
#include "engine/base/nearest.h"

static const char names_key[] = "gpuan.column_names";

const char *table_check_name(lua_State *lua, int index)
{
    if (lua_type(lua, index) != LUA_TSTRING)
        host_fail(lua, "expected a column name, got %s", luaL_typename(lua, index));
    index = lua_absindex(lua, index);
    luaL_checkstack(lua, 4, NULL);
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, names_key);
    lua_pushvalue(lua, index);
    if (lua_rawget(lua, -2) == LUA_TNIL) {
        lua_copy(lua, index, -1);
        lua_pushvalue(lua, index);
        lua_pushvalue(lua, index);
        lua_rawset(lua, -4);
    }
    const char *kept = lua_tostring(lua, -1);
    lua_pop(lua, 2);
    return kept;
}

struct column *table_load(lua_State *lua, const struct frame *frame, const char *name)
{
    struct error err;
    struct column *column = frame_load(frame, name, &err);
    if (!column)
        host_raise(lua, &err);
    return column;
}

struct keys table_check_keys(lua_State *lua, int index, const struct frame *frame,
                             const char *names[MAX_KEYS])
{
    bool is_list = lua_istable(lua, index);
    struct keys keys = {.count = is_list ? lua_rawlen(lua, index) : !lua_isnoneornil(lua, index),
                        .rows = frame->rows};
    if (keys.count > MAX_KEYS)
        host_fail(lua, "more than %d columns in one list", MAX_KEYS);
    for (size_t i = 0; i < keys.count; i++) {
        if (is_list)
            lua_rawgeti(lua, index, (lua_Integer)i + 1);
        else
            lua_pushvalue(lua, index);
        names[i] = table_check_name(lua, -1);
        keys.columns[i] = table_load(lua, frame, names[i]);
        lua_pop(lua, 1);
    }
    return keys;
}

static void add_matching(lua_State *lua, struct workspace *space, const struct frame *frames[2],
                         const int name_at[2], struct keys *keys[2])
{
    if (keys[0]->count == MAX_KEYS)
        host_fail(lua, "more than %d columns in one list", MAX_KEYS);
    const char *names[2];
    struct column *columns[2];
    for (int side = 0; side < 2; side++) {
        names[side] = table_check_name(lua, name_at[side]);
        columns[side] = table_load(lua, frames[side], names[side]);
    }
    for (int side = 0; side < 2; side++) {
        if (columns[side]->low > columns[side]->high) /* nothing but NULL suits any type */
            columns[side] = column_constant(space, columns[!side]->type, frames[side]->rows, VALUE_NULL);
        keys[side]->columns[keys[side]->count++] = columns[side];
    }
    if (columns[0]->type != columns[1]->type)
        host_fail(lua, "columns '%s' and '%s' hold different types, so they cannot be matched", names[0],
                  names[1]);
}

void table_check_matching(lua_State *lua, struct workspace *space, int index, const struct frame *left,
                          const struct frame *right, struct keys *left_keys, struct keys *right_keys)
{
    const struct frame *frames[] = {left, right};
    struct keys *keys[] = {left_keys, right_keys};
    *left_keys = (struct keys){.rows = left->rows};
    *right_keys = (struct keys){.rows = right->rows};
    index = lua_absindex(lua, index);
    if (!lua_istable(lua, index)) {
        add_matching(lua, space, frames, (const int[]){index, index}, keys);
        return;
    }
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1))
        add_matching(lua, space, frames, (const int[]){lua_type(lua, -2) == LUA_TSTRING ? -2 : -1, -1}, keys);
}

const char *table_option(lua_State *lua, int index, const char *name, const char *fallback)
{
    if (lua_isnoneornil(lua, index))
        return fallback;
    luaL_checktype(lua, index, LUA_TTABLE);
    const char *value = lua_getfield(lua, index, name) == LUA_TNIL ? fallback : table_check_name(lua, -1);
    lua_pop(lua, 1);
    return value;
}

const char *table_prefix(lua_State *lua, int index, const char *fallback)
{
    enum { MAX_PREFIX = 100 }; /* it is copied for every column */
    const char *prefix = table_option(lua, index, "prefix", fallback);
    if (strlen(prefix) > MAX_PREFIX)
        host_fail(lua, "a prefix has at most %d characters", MAX_PREFIX);
    return prefix;
}

void table_check_options(lua_State *lua, int index, const char *const *known)
{
    if (!lua_istable(lua, index))
        host_fail(lua, "expected a table of options, such as { %s = ... }, got %s", known[0],
                  luaL_typename(lua, index));
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) != LUA_TSTRING)
            host_fail(lua, "options have names, as in { %s = ... }", known[0]);
        struct nearest nearest = {.wanted = lua_tostring(lua, -2)};
        const char *const *name = known;
        for (; *name && strcmp(*name, nearest.wanted) != 0; name++)
            nearest_offer(&nearest, *name);
        if (!*name)
            host_fail(lua, "unknown option '%s'%s", nearest.wanted, nearest_hint(&nearest));
    }
}

void table_check_optional_options(lua_State *lua, int index, const char *const *known)
{
    if (lua_isnil(lua, index)) {
        lua_newtable(lua);
        lua_replace(lua, index);
    }
    table_check_options(lua, index, known);
}

bool table_flag(lua_State *lua, int index, const char *name)
{
    lua_getfield(lua, index, name);
    bool is_set = lua_toboolean(lua, -1);
    lua_pop(lua, 1);
    return is_set;
}

void table_check_rows(lua_State *lua, size_t rows)
{
    if (rows > MAX_ROWS)
        host_fail(lua, "a table cannot have more than %zu rows", MAX_ROWS);
}

void table_refuse_pairs(lua_State *lua)
{
    host_check_memory(lua);
    table_check_rows(lua, MAX_ROWS + 1);
}

void table_push_value(lua_State *lua, enum value_type type, int64_t value)
{
    if (value == VALUE_NULL)
        lua_pushnil(lua);
    else if (type == TYPE_INT)
        lua_pushinteger(lua, value);
    else if (type == TYPE_REAL)
        lua_pushnumber(lua, real_decode(value));
    else
        lua_pushstring(lua, dictionary_text(host_of(lua)->space.texts, value));
}

struct column_builder builder_new(struct workspace *space, const char *name, size_t capacity)
{
    return (struct column_builder){.space = space,
                                   .name = name,
                                   .capacity = capacity,
                                   .values = pool_zeroed(&space->pool, capacity, sizeof(int64_t))};
}

static void adopt_type(lua_State *lua, struct column_builder *builder, enum value_type type)
{
    if (builder->has_type && (builder->type == TYPE_TEXT) != (type == TYPE_TEXT))
        host_fail(lua, "column '%s' mixes text and numbers", builder->name);
    for (size_t i = 0; builder->type == TYPE_INT && type == TYPE_REAL && i < builder->count; i++)
        if (builder->values[i] != VALUE_NULL)
            builder->values[i] = real_encode((double)builder->values[i]);
    if (!builder->has_type || type == TYPE_REAL)
        builder->type = type;
    builder->has_type = true;
}

void builder_add(lua_State *lua, struct column_builder *builder)
{
    int64_t value = VALUE_NULL;
    if (lua_type(lua, -1) == LUA_TSTRING) {
        size_t size;
        const char *text = lua_tolstring(lua, -1, &size);
        adopt_type(lua, builder, TYPE_TEXT);
        value = dictionary_add(host_of(lua)->space.texts, text, size);
    } else if (lua_type(lua, -1) == LUA_TNUMBER && !lua_isinteger(lua, -1)) {
        adopt_type(lua, builder, TYPE_REAL);
        value = real_encode(lua_tonumber(lua, -1));
    } else if (lua_isinteger(lua, -1) || (lua_isboolean(lua, -1) && lua_toboolean(lua, -1))) {
        adopt_type(lua, builder, TYPE_INT);
        value = lua_isinteger(lua, -1) ? lua_tointeger(lua, -1) : 1;
        value = builder->type == TYPE_REAL ? real_encode((double)value) : value;
    } else if (lua_toboolean(lua, -1)) {
        host_fail(lua, "column '%s' cannot hold a %s; use text, a number or nil", builder->name,
                  luaL_typename(lua, -1));
    }
    if (builder->count == builder->capacity) {
        builder->capacity = 2 * builder->capacity + 16;
        builder->values = memcpy(pool_zeroed(&builder->space->pool, builder->capacity, sizeof value),
                                 builder->values, builder->count * sizeof value);
    }
    builder->values[builder->count++] = value;
    lua_pop(lua, 1);
}

struct column *builder_finish(struct workspace *space, const struct column_builder *builder)
{
    return column_from_values(space, builder->type, builder->values, builder->count);
}

struct column *table_constant(lua_State *lua, struct workspace *space, const char *name, size_t rows,
                              int index)
{
    struct column_builder builder = builder_new(space, name, 1);
    lua_pushvalue(lua, index);
    builder_add(lua, &builder);
    return column_constant(space, builder.type, rows, builder.values[0]);
}

int table_finish_with(lua_State *lua, struct workspace *space, const char *name, struct column *column)
{
    struct frame *extended = frame_copy(space, table_check(lua, 1));
    frame_put(extended, name, column);
    return table_finish(lua, extended);
}

static int row_count(lua_State *lua)
{
    lua_pushinteger(lua, (lua_Integer)table_check(lua, 1)->rows);
    return 1;
}

static int call_method(lua_State *lua)
{
    const luaL_Reg *method = lua_touserdata(lua, lua_upvalueindex(1));
    const struct frame *frame = table_test(lua, 1);
    struct activity outer = activity_set((struct activity){method->name, frame ? frame->rows : 0});
    int results = method->func(lua);
    activity_set(outer);
    return results;
}

/* To the table on top of the stack. */
static void add_methods(lua_State *lua, const luaL_Reg *methods)
{
    for (; methods->name; methods++) {
        lua_pushlightuserdata(lua, (void *)methods);
        lua_pushcclosure(lua, call_method, 1);
        lua_setfield(lua, -2, methods->name);
    }
}

void table_register(lua_State *lua)
{
    luaL_newmetatable(lua, TABLE_TYPE);
    lua_pushcfunction(lua, row_count);
    lua_setfield(lua, -2, "__len");
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");
    lua_newtable(lua);
    add_methods(lua, table_shaping_methods);
    add_methods(lua, table_grouping_methods);
    add_methods(lua, table_interval_methods);
    add_methods(lua, table_expression_methods);
    add_methods(lua, table_window_methods);
    add_methods(lua, table_tree_methods);
    add_methods(lua, table_graph_methods);
    add_methods(lua, table_name_methods);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, -3, "__index");
    lua_remove(lua, -2);
}
