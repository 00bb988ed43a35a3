/* Table methods that read rows as a tree. types/gpuan.lua documents them. */
#include "engine/lua/table_statistics.h"
#include "engine/table/spelled.h"
#include "engine/table/summary.h"
#include "engine/table/tree.h"

static const char *push_id(lua_State *lua, const struct column *ids, size_t row)
{
    table_push_value(lua, ids->type, column_at(ids, (int64_t)row));
    return luaL_tolstring(lua, -1, NULL);
}

/* What the options `id` and `parent` at index 2 name. */
struct tree_columns {
    const char *id, *parent;
    struct column *ids, *parent_ids;
};

static struct tree_columns check_tree_columns(lua_State *lua, struct workspace *scratch,
                                              const struct frame *frame)
{
    const char *id = table_option(lua, 2, "id", "id"), *parent = table_option(lua, 2, "parent", "parent_id");
    struct keys parents, ids;
    lua_createtable(lua, 0, 1);
    lua_pushstring(lua, id);
    lua_setfield(lua, -2, parent);
    table_check_matching(lua, scratch, -1, frame, frame, &parents, &ids);
    lua_pop(lua, 1);
    return (struct tree_columns){id, parent, ids.columns[0], parents.columns[0]};
}

static void refuse_fault(lua_State *lua, const struct tree_columns *columns, enum tree_fault fault,
                         size_t row)
{
    switch (fault) {
    case TREE_REPEATED_ID:
        host_fail(
            lua,
            "two rows have the %s %.100s, so they are no tree; name a unique column with the option 'id'",
            columns->id, push_id(lua, columns->ids, row));
    case TREE_CYCLE:
        host_fail(lua, "column '%s' forms a cycle: the row with the %s %.100s is its own ancestor",
                  columns->parent, columns->id, push_id(lua, columns->ids, row));
    case TREE_SOUND:
        break;
    }
}

static struct tree check_tree(lua_State *lua, struct workspace *scratch, const struct frame *frame)
{
    struct tree_columns columns = check_tree_columns(lua, scratch, frame);
    struct tree tree;
    size_t row = 0;
    enum tree_fault fault = tree_new(scratch, columns.ids, columns.parent_ids, &tree, &row);
    refuse_fault(lua, &columns, fault, row);
    return tree;
}

static int roll(lua_State *lua, struct column *(*along)(struct workspace *, const struct tree *,
                                                        const struct column *, enum statistic))
{
    const struct frame *frame = table_check(lua, 1);
    struct workspace *space = table_begin(lua), *scratch = table_begin(lua);
    luaL_checktype(lua, 2, LUA_TTABLE);
    struct named_statistic wanted[MAX_STATISTICS];
    size_t count = table_check_statistics(lua, scratch, frame, 2, NAMES("id", "parent"), wanted);
    struct tree tree = check_tree(lua, scratch, frame);
    struct frame *out = frame_copy(space, frame);
    for (size_t i = 0; i < count; i++) {
        if (!summary_supports(wanted[i].request.statistic))
            host_fail(
                lua,
                "'%s': a tree takes count, sum, min, max, avg and stddev; for others, group t:ancestors()",
                wanted[i].name);
        frame_put(out, wanted[i].name, along(space, &tree, wanted[i].values, wanted[i].request.statistic));
        host_check_memory(lua);
    }
    return table_finish(lua, out);
}

static int roll_up(lua_State *lua)
{
    return roll(lua, tree_roll_up);
}

static int roll_down(lua_State *lua)
{
    return roll(lua, tree_roll_down);
}

static int ancestor(lua_State *lua)
{
    const struct frame *frame = table_check(lua, 1);
    struct workspace *space = table_begin(lua), *scratch = table_begin(lua);
    table_check_optional_options(lua, 2,
                                 NAMES("where", "same", "outermost", "self", "prefix", "id", "parent"));
    const char *names[MAX_KEYS];
    lua_getfield(lua, 2, "same");
    struct keys keys = table_check_keys(lua, lua_gettop(lua), frame, names);
    struct grouping alike = group_rows(scratch, &keys);
    struct ancestor_search search = {column_constant(scratch, TYPE_INT, frame->rows, 1), &alike,
                                     table_flag(lua, 2, "outermost"), table_flag(lua, 2, "self")};
    if (lua_getfield(lua, 2, "where") != LUA_TNIL)
        search.eligible = table_expression(lua, scratch, frame, lua_gettop(lua), 3, true);
    struct tree tree = check_tree(lua, scratch, frame);
    struct frame *out = frame_copy(space, frame);
    frame_put_lookups(out, table_prefix(lua, 2, "ancestor_"), frame,
                      tree_find_ancestor(space, &tree, &search));
    return table_finish(lua, out);
}

static int ancestors(lua_State *lua)
{
    const struct frame *frame = table_check(lua, 1);
    struct workspace *space = table_begin(lua), *scratch = table_begin(lua);
    table_check_optional_options(lua, 2, NAMES("self", "prefix", "id", "parent"));
    struct tree tree = check_tree(lua, scratch, frame);
    struct row_pairs pairs;
    if (!tree_ancestors(space, &tree, table_flag(lua, 2, "self"), &pairs))
        table_refuse_pairs(lua);
    struct frame *out = frame_take(space, frame, pairs.inner);
    frame_put_lookups(out, table_prefix(lua, 2, "ancestor_"), frame, pairs.outer);
    return table_finish(lua, out);
}

static const char *check_mark(lua_State *lua, const char *option, const char *fallback)
{
    enum { MOST_MARK_BYTES = 100 };
    const char *mark = table_option(lua, 2, option, fallback);
    if (strlen(mark) > MOST_MARK_BYTES)
        host_fail(lua, "the option '%s' has at most %d characters", option, MOST_MARK_BYTES);
    return mark;
}

static int path(lua_State *lua)
{
    const struct frame *frame = table_check(lua, 1);
    struct workspace *space = table_begin(lua), *scratch = table_begin(lua);
    table_check_optional_options(lua, 2, NAMES("as", "of", "before", "id", "parent"));
    const char *of = table_option(lua, 2, "of", table_option(lua, 2, "id", "id"));
    const struct column *values = table_load(lua, frame, of);
    if (values->type == TYPE_REAL)
        host_fail(lua, "a path is made of integers or text, and column '%s' holds real numbers", of);
    struct tree_columns columns = check_tree_columns(lua, scratch, frame);
    struct tree tree;
    size_t height = 0, row = 0;
    enum tree_fault fault =
        tree_new_unordered(&space->pool, columns.ids, columns.parent_ids, &tree, &height, &row);
    refuse_fault(lua, &columns, fault, row);
    return table_finish_with(lua, space, table_option(lua, 2, "as", "path"),
                             spelled_path(space, &tree, height, values, check_mark(lua, "before", "/")));
}

static int indent(lua_State *lua)
{
    const struct frame *frame = table_check(lua, 1);
    struct workspace *space = table_begin(lua);
    table_check_optional_options(lua, 2, NAMES("as", "of", "by", "with"));
    const char *of = table_option(lua, 2, "of", "name"), *by = table_option(lua, 2, "by", "depth");
    struct column *texts = table_load(lua, frame, of), *levels = table_load_whole(lua, frame, by);
    if (texts->type != TYPE_TEXT && !column_is_only_null(texts))
        host_fail(lua, "only text can be indented, and column '%s' holds numbers", of);
    if (levels->low < 0 || levels->high > SPELLED_MOST_LEVELS) /* a recipe's bounds may be loose */
        levels = column_materialize(space, levels);
    if (!column_is_only_null(levels) && (levels->low < 0 || levels->high > SPELLED_MOST_LEVELS))
        host_fail(lua, "the levels in column '%s' must be from 0 to %d", by, SPELLED_MOST_LEVELS);
    return table_finish_with(lua, space, table_option(lua, 2, "as", of),
                             spelled_indent(space, texts, levels, check_mark(lua, "with", "  ")));
}

const luaL_Reg table_tree_methods[] = {
    {"path", path},         {"indent", indent},       {"roll_up", roll_up}, {"roll_down", roll_down},
    {"ancestor", ancestor}, {"ancestors", ancestors}, {NULL, NULL}};
