#include "engine/lua/lua_table.h"
#include "engine/names/distinct_names.h"
#include "engine/table/column_writer.h"

const char *sandbox_short_name(const struct sandbox_options *options, const char *name)
{
    int64_t number = options->full_names ? dictionary_find(options->full_names, name) : VALUE_NULL;
    return number == VALUE_NULL ? NULL : options->short_names[number];
}

/* short_names(names): the list of their short names */
int short_names_native(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TTABLE);
    struct pool *pool = &host_of(lua)->space.pool;
    size_t count = lua_rawlen(lua, 1);
    const char **names = pool_zeroed(pool, count + 1, sizeof *names);
    for (size_t i = 0; i < count; i++) {
        luaL_argcheck(lua, lua_rawgeti(lua, 1, (lua_Integer)i + 1) == LUA_TSTRING, 1, "a name is not text");
        names[i] = lua_tostring(lua, -1); /* the list keeps it alive */
        lua_pop(lua, 1);
    }
    const char **shown = distinct_names(names, count, pool);
    host_check_memory(lua);
    lua_newtable(lua);
    for (size_t i = 0; i < count; i++) {
        const char *settled = sandbox_short_name(host_of(lua)->options, names[i]);
        lua_pushstring(lua, settled ? settled : shown[i]);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    return 1;
}

/* The short name of each of the distinct texts `ids`, of which one may be NULL. */
static struct column *shorten_texts(struct workspace *space, const struct sandbox_options *options,
                                    const int64_t *ids, size_t rows)
{
    struct pool pool = {0};
    const char **names = pool_zeroed(&pool, rows + 1, sizeof *names);
    size_t count = 0;
    for (size_t row = 0; row < rows; row++)
        if (ids[row] != VALUE_NULL)
            names[count++] = dictionary_text(space->texts, ids[row]);
    const char **shown = distinct_names(names, count, &pool);
    struct column_writer *out = column_writer_new(space, TYPE_TEXT);
    for (size_t row = 0, at = 0; row < rows; row++) {
        if (ids[row] == VALUE_NULL) {
            column_writer_add(out, VALUE_NULL);
            continue;
        }
        const char *settled = sandbox_short_name(options, names[at]);
        column_writer_add(out, dictionary_add_string(space->texts, settled ? settled : shown[at]));
        at++;
    }
    pool_clear(&pool);
    return column_writer_finish(out);
}

static int shorten(lua_State *lua)
{
    const struct frame *frame = table_check(lua, 1);
    struct workspace *space = table_begin(lua);
    const char *name = table_check_name(lua, 2), *source = table_check_name(lua, 3);
    struct column *texts = table_load(lua, frame, source);
    struct grouping distinct = group_rows(space, &(struct keys){{texts}, 1, frame->rows});
    const int64_t *ids = column_values(&space->pool, column_lookup(space, distinct.first_row, texts));
    if (texts->type != TYPE_TEXT && distinct.count && (distinct.count > 1 || ids[0] != VALUE_NULL))
        host_fail(lua, "shorten needs text, which column '%s' does not hold", source);
    struct column *shortened = shorten_texts(space, host_of(lua)->options, ids, distinct.count);
    return table_finish_with(lua, space, name, column_lookup(space, distinct.group_of_row, shortened));
}

const luaL_Reg table_name_methods[] = {{"shorten", shorten}, {NULL, NULL}};
