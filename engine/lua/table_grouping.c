/* Table methods that work on groups of equal keys. types/gpuan.lua documents them. */
#include "engine/lua/table_statistics.h"

/* Each statistic's weights, or NULL where every row counts once. */
static void load_weights(lua_State *lua, const struct frame *frame, const struct named_statistic *wanted,
                         size_t count, const struct column **weights)
{
    const char *accepted = NULL;
    for (size_t i = 0; i < count; i++) {
        weights[i] = NULL;
        if (!wanted[i].weight)
            continue;
        enum statistic statistic = wanted[i].request.statistic;
        if (wanted[i].values->type != TYPE_INT || statistic == STAT_DISTINCT || statistic == STAT_FIRST)
            host_fail(lua, "'%s' has a weight, so it needs whole numbers, and cannot be distinct or first",
                      wanted[i].name);
        const struct column *column = table_load(lua, frame, wanted[i].weight);
        if ((!accepted || strcmp(accepted, wanted[i].weight) != 0) && !statistics_accepts_weights(column))
            host_fail(lua, "the weight '%s' must be a whole number from 1 to 4294967295 in every row",
                      wanted[i].weight);
        accepted = wanted[i].weight;
        weights[i] = column->high > 1 ? column : NULL;
    }
}

/* Statistics of one column share its passes. */
static void add_statistics(struct frame *out, const struct grouping *grouping, struct named_statistic *wanted,
                           const struct column *const *weights, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct statistic_request requests[MAX_STATISTICS];
        size_t sharing = 0;
        for (size_t j = i; !wanted[i].request.result && j < count; j++)
            if (wanted[j].values == wanted[i].values && weights[j] == weights[i])
                requests[sharing++] = wanted[j].request;
        statistics_compute(out->space, grouping, wanted[i].values, weights[i], requests, sharing);
        for (size_t j = count; sharing && j-- > i;)
            if (wanted[j].values == wanted[i].values && weights[j] == weights[i])
                wanted[j].request = requests[--sharing];
        frame_put(out, wanted[i].name, wanted[i].request.result);
    }
}

static int group(lua_State *lua)
{
    const struct frame *frame = table_check(lua, 1);
    luaL_checktype(lua, 2, LUA_TTABLE);
    struct workspace *space = table_begin(lua);
    const char *key_names[MAX_KEYS];
    lua_getfield(lua, 2, "by");
    struct keys keys = table_check_keys(lua, lua_gettop(lua), frame, key_names);
    struct named_statistic wanted[MAX_STATISTICS];
    size_t count = table_check_weighted_statistics(lua, space, frame, 2, NAMES("by"), wanted);
    const struct column *weights[MAX_STATISTICS];
    load_weights(lua, frame, wanted, count, weights);
    struct workspace scratch = {.texts = space->texts}; /* the result does not need each row's group */
    struct grouping grouping = group_rows(&scratch, &keys);
    grouping.first_row = column_materialize(space, grouping.first_row);
    struct frame *out = frame_new(space, grouping.count);
    for (size_t i = 0; i < keys.count; i++)
        frame_put(out, key_names[i], column_lookup(space, grouping.first_row, keys.columns[i]));
    add_statistics(out, &grouping, wanted, weights, count);
    pool_clear(&scratch.pool);
    return table_finish(lua, out);
}

static int join(lua_State *lua)
{
    const struct frame *left = table_check(lua, 1), *right = table_check(lua, 2);
    struct workspace *space = table_begin(lua);
    struct keys left_keys, right_keys;
    table_check_options(lua, 3, NAMES("on", "prefix"));
    lua_getfield(lua, 3, "on");
    table_check_matching(lua, space, -1, left, right, &left_keys, &right_keys);
    struct frame *out = frame_copy(space, left);
    frame_put_lookups(out, table_prefix(lua, 3, ""), right, group_match(space, &left_keys, &right_keys));
    return table_finish(lua, out);
}

static int join_all(lua_State *lua)
{
    const struct frame *left = table_check(lua, 1), *right = table_check(lua, 2);
    struct workspace *space = table_begin(lua);
    struct keys left_keys, right_keys;
    table_check_options(lua, 3, NAMES("on", "prefix", "keep"));
    lua_getfield(lua, 3, "on");
    table_check_matching(lua, space, -1, left, right, &left_keys, &right_keys);
    struct row_pairs pairs;
    if (!group_match_all(space, &left_keys, &right_keys, table_flag(lua, 3, "keep"), &pairs))
        table_refuse_pairs(lua);
    struct frame *out = frame_take(space, left, pairs.inner);
    frame_put_lookups(out, table_prefix(lua, 3, ""), right, pairs.outer);
    return table_finish(lua, out);
}

static int running_sum(lua_State *lua)
{
    const struct frame *frame = table_check(lua, 1);
    struct workspace *space = table_begin(lua);
    const struct column *values = table_load(lua, frame, table_check_name(lua, 3));
    if (values->type != TYPE_INT)
        host_fail(lua, "a running sum needs whole numbers, which column '%s' does not hold",
                  lua_tostring(lua, 3));
    const char *key_names[MAX_KEYS];
    struct keys keys = table_check_keys(lua, 4, frame, key_names);
    struct grouping grouping = group_rows(space, &keys);
    return table_finish_with(lua, space, table_check_name(lua, 2),
                             statistics_running_sum(space, &grouping, values));
}

const luaL_Reg table_grouping_methods[] = {
    {"group", group}, {"join", join}, {"join_all", join_all}, {"running_sum", running_sum}, {NULL, NULL}};
