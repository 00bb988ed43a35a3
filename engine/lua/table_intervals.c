/* Table methods that work on intervals of time. types/gpuan.lua documents them. */
#include "engine/lua/table_statistics.h"
#include "engine/table/enclose.h"
#include "engine/table/enclose_grouped.h"
#include "engine/table/enclose_spread.h"
#include "engine/table/summary.h"
#include "engine/table/sweep.h"

static struct column *load_times(lua_State *lua, const struct frame *frame, const char *name)
{
    struct column *column = table_load(lua, frame, name);
    if (column->type != TYPE_INT)
        host_fail(lua, "column '%s' must hold whole nanoseconds", name);
    return column;
}

/* The times that the options at `options_at` name, or the usual ones for 0. Rows with no end are points. */
static struct intervals load_intervals(lua_State *lua, const struct frame *frame, int options_at)
{
    const char *start = options_at ? table_option(lua, options_at, "from", "start_ns") : "start_ns";
    const char *end = frame_find(frame, "end_ns") ? "end_ns" : start;
    end = options_at ? table_option(lua, options_at, "to", end) : end;
    return (struct intervals){NULL, load_times(lua, frame, start), load_times(lua, frame, end)};
}

/* A table's intervals, grouped by the option `by`. */
struct grouped {
    const struct frame *frame;
    struct keys keys;
    const char *names[MAX_KEYS];
    struct grouping grouping;
    struct intervals intervals;
};

static void load_grouped(lua_State *lua, struct workspace *space, const char *const *options,
                         struct grouped *grouped)
{
    grouped->frame = table_check(lua, 1);
    table_check_optional_options(lua, 2, options);
    lua_getfield(lua, 2, "by");
    grouped->keys = table_check_keys(lua, lua_gettop(lua), grouped->frame, grouped->names);
    grouped->grouping = group_rows(space, &grouped->keys);
    grouped->intervals = load_intervals(lua, grouped->frame, 2);
    grouped->intervals.group = grouped->grouping.group_of_row;
}

/* A frame of the `by` columns, read at `rows` of `via`. */
static struct frame *frame_of_keys(struct workspace *space, const struct grouped *grouped,
                                   struct column *rows, struct column *via)
{
    struct frame *out = frame_new(space, rows->rows);
    for (size_t i = 0; i < grouped->keys.count; i++)
        frame_put(
            out, grouped->names[i],
            column_lookup(space, rows,
                          column_materialize(space, column_lookup(space, via, grouped->keys.columns[i]))));
    return out;
}

/* Numbers each row by the place of its `layer` among the names in `layers`. */
static struct column *load_layers(lua_State *lua, struct workspace *space, const struct frame *frame,
                                  const char *names[MAX_LAYERS], size_t *count)
{
    const char *layer = table_option(lua, 2, "layer", NULL);
    if (!layer)
        return column_constant(space, TYPE_INT, frame->rows, VALUE_NULL);
    struct keys values = {{table_load(lua, frame, layer)}, 1, frame->rows};
    *count = lua_getfield(lua, 2, "layers") == LUA_TTABLE ? lua_rawlen(lua, -1) : 0;
    if (!*count || *count > MAX_LAYERS ||
        (values.columns[0]->type != TYPE_TEXT && values.columns[0]->low <= values.columns[0]->high))
        host_fail(lua, "'layer' names a text column, and 'layers' lists from 1 to %d of its values",
                  MAX_LAYERS);
    int64_t ids[MAX_LAYERS];
    for (size_t i = 0; i < *count; i++) {
        lua_rawgeti(lua, -1, (lua_Integer)i + 1);
        names[i] = table_check_name(lua, -1);
        ids[i] = dictionary_add_string(space->texts, names[i]);
        lua_pop(lua, 1);
    }
    struct column *by_text = column_new(space, TYPE_INT, space->texts->count, 0, MAX_LAYERS);
    for (size_t i = 0; i < *count; i++)
        column_set(by_text, (size_t)ids[i], (int64_t)i);
    return column_lookup(space, values.columns[0], by_text);
}

static int sweep(lua_State *lua)
{
    struct workspace *space = table_begin(lua);
    struct grouped grouped;
    load_grouped(lua, space, NAMES("by", "layer", "layers", "from", "to"), &grouped);
    const char *layer_names[MAX_LAYERS];
    size_t layer_count = 0;
    const struct column *layer = load_layers(lua, space, grouped.frame, layer_names, &layer_count);
    struct segments segments = sweep_segments(space, &grouped.intervals, layer, layer_count);
    struct frame *out = frame_of_keys(space, &grouped, segments.group, grouped.grouping.first_row);
    frame_put(out, "start_ns", segments.start);
    frame_put(out, "duration_ns", segments.duration);
    frame_put(out, "end_ns", column_formula(space, segments.start, OP_ADD, segments.duration));
    frame_put(out, "active", segments.active);
    for (size_t i = 0; i < layer_count; i++)
        frame_put(out, layer_names[i], segments.layers[i]);
    frame_put_lookups(out, "before_", grouped.frame, segments.before);
    frame_put_lookups(out, "after_", grouped.frame, segments.after);
    return table_finish(lua, out);
}

static int overlaps(lua_State *lua)
{
    struct workspace *space = table_begin(lua);
    struct grouped grouped;
    load_grouped(lua, space, NAMES("by", "key", "from", "to"), &grouped);
    const char *key = table_option(lua, 2, "key", "name");
    struct column *values = table_load(lua, grouped.frame, key);
    struct grouping keys =
        group_rows(space, &(struct keys){{grouped.intervals.group, values}, 2, values->rows});
    struct overlaps pairs = sweep_overlaps(space, &grouped.intervals, keys.group_of_row, keys.count);
    struct frame *out = frame_of_keys(space, &grouped, pairs.first, keys.first_row);
    values = column_lookup(space, keys.first_row, values);
    frame_put(out, "first", column_lookup(space, pairs.first, values));
    frame_put(out, "second", column_lookup(space, pairs.second, values));
    frame_put(out, "count", pairs.count);
    frame_put(out, "duration_ns", pairs.duration);
    return table_finish(lua, out);
}

static int nest(lua_State *lua)
{
    struct workspace *space = table_begin(lua);
    struct grouped grouped;
    load_grouped(lua, space, NAMES("by", "from", "to"), &grouped);
    struct column *parents, *depths;
    enclose_nest(space, &grouped.intervals, &parents, &depths);
    struct frame *own = frame_copy(space, grouped.frame);
    frame_put(own, "depth", depths);
    struct frame *out = frame_new(space, own->rows);
    frame_put_lookups(out, "parent_", own, parents);
    frame_put_lookups(out, "", own, column_sequence(space, own->rows));
    return table_finish(lua, out);
}

/* The intervals of the tables at 1 and `other_at`, grouped alike by the option `on`, which follows. The
 * groups are in `scratch`, which the caller clears before anything can raise an error. */
static void load_matched(lua_State *lua, struct workspace *space, struct workspace *scratch, int other_at,
                         struct intervals *own, struct intervals *other)
{
    const struct frame *left = table_check(lua, 1), *right = table_check(lua, other_at);
    struct keys left_keys = {.rows = left->rows}, right_keys = {.rows = right->rows};
    if (lua_getfield(lua, other_at + 1, "on") != LUA_TNIL)
        table_check_matching(lua, space, -1, left, right, &left_keys, &right_keys);
    *own = load_intervals(lua, left, other_at + 1);
    *other = load_intervals(lua, right, 0);
    if (!left->rows) { /* nothing is looked for, so the other rows need no grouping or sorting */
        *other = *own;
        right_keys = left_keys;
    }
    group_both(scratch, &left_keys, &right_keys, &own->group, &other->group);
}

/* The same, for the methods that take no other options. */
static void load_pair(lua_State *lua, struct workspace *space, struct workspace *scratch, int other_at,
                      struct intervals *own, struct intervals *other)
{
    table_check_optional_options(lua, other_at + 1, NAMES("on", "from", "to", "prefix", "keep"));
    load_matched(lua, space, scratch, other_at, own, other);
}

static int innermost(lua_State *lua)
{
    struct workspace *space = table_begin(lua);
    struct intervals inner, outer;
    struct workspace scratch = {0};
    load_pair(lua, space, &scratch, 2, &inner, &outer);
    struct column *found = enclose_innermost(space, &inner, &outer);
    pool_clear(&scratch.pool);
    struct frame *out = frame_copy(space, table_check(lua, 1));
    frame_put_lookups(out, table_prefix(lua, 3, "outer_"), table_check(lua, 2), found);
    return table_finish(lua, out);
}

static int within(lua_State *lua)
{
    struct workspace *space = table_begin(lua);
    struct intervals inner, outer;
    bool keeps = lua_istable(lua, 3) && table_flag(lua, 3, "keep");
    struct workspace scratch = {0};
    load_pair(lua, space, &scratch, 2, &inner, &outer);
    struct row_pairs pairs;
    bool fits = enclose_all(space, &inner, &outer, keeps, &pairs);
    pool_clear(&scratch.pool);
    if (!fits)
        table_refuse_pairs(lua);
    struct frame *out = frame_take(space, table_check(lua, 1), pairs.inner);
    frame_put_lookups(out, table_prefix(lua, 3, "outer_"), table_check(lua, 2), pairs.outer);
    return table_finish(lua, out);
}

/* Adds the columns `keys` of the groups `groups`, whose first rows are `first_rows`. */
static void put_keys(struct frame *out, const char *prefix, const struct keys *keys, const char *const *names,
                     struct column *first_rows, struct column *groups)
{
    struct frame *of_keys = frame_new(out->space, first_rows->rows);
    for (size_t i = 0; i < keys->count; i++)
        frame_put(of_keys, names[i],
                  column_materialize(out->space, column_lookup(out->space, first_rows, keys->columns[i])));
    frame_put_lookups(out, prefix, of_keys, groups);
}

static int within_keys(lua_State *lua)
{
    struct workspace *space = table_begin(lua);
    const struct frame *own = table_check(lua, 1), *other = table_check(lua, 2);
    table_check_options(lua, 3, NAMES("on", "from", "to", "prefix", "keep", "keys", "by", "limit"));
    const char *key_names[MAX_KEYS], *class_names[MAX_KEYS], *prefix = table_prefix(lua, 3, "outer_");
    lua_getfield(lua, 3, "keys");
    struct keys keys = table_check_keys(lua, lua_gettop(lua), other, key_names);
    lua_getfield(lua, 3, "by");
    struct keys by = table_check_keys(lua, lua_gettop(lua), own, class_names);
    if (by.count == MAX_KEYS)
        host_fail(lua, "'by' takes at most %d columns here", MAX_KEYS - 1);
    bool keeps = table_flag(lua, 3, "keep");
    bool has_limit = lua_getfield(lua, 3, "limit") != LUA_TNIL;
    if (has_limit && (!lua_isinteger(lua, -1) || lua_tointeger(lua, -1) < 0))
        host_fail(lua, "the option 'limit' is a number of rows");
    size_t limit = has_limit ? (size_t)lua_tointeger(lua, -1) : MAX_ROWS;
    struct intervals inner, outer;
    struct workspace scratch = {.texts = space->texts};
    load_matched(lua, space, &scratch, 2, &inner, &outer);
    by.columns[by.count++] = inner.group;
    struct grouping classes = group_rows(&scratch, &by), outer_keys = group_rows(&scratch, &keys);
    struct column *first_rows = column_materialize(space, outer_keys.first_row);
    struct key_pairs pairs;
    bool fits = enclose_keys(space, &inner, &classes, &outer, &outer_keys, keeps, limit, &pairs);
    pool_clear(&scratch.pool);
    if (!fits && has_limit && !memory_is_overrun)
        return 0;
    if (!fits)
        table_refuse_pairs(lua);
    struct frame *out = frame_take(space, own, pairs.inner);
    put_keys(out, prefix, &keys, key_names, first_rows, pairs.key);
    frame_put(out, "pairs", pairs.pairs);
    frame_put(out, "distinct", pairs.distinct);
    return table_finish(lua, out);
}

static int group_within(lua_State *lua)
{
    struct workspace *space = table_begin(lua);
    luaL_checktype(lua, 3, LUA_TTABLE);
    struct named_statistic wanted[MAX_STATISTICS];
    size_t count = table_check_statistics(lua, space, table_check(lua, 1), 3,
                                          NAMES("on", "from", "to", "prefix"), wanted);
    struct statistic_request requests[MAX_STATISTICS];
    struct column *values[MAX_STATISTICS];
    for (size_t i = 0; i < count; i++) {
        if (!summary_supports(wanted[i].request.statistic))
            host_fail(lua, "'%s': group_within takes count, sum, min, max, avg and stddev", wanted[i].name);
        requests[i] = wanted[i].request;
        values[i] = wanted[i].values;
    }
    struct intervals inner, outer;
    struct workspace scratch = {0};
    load_matched(lua, space, &scratch, 2, &inner, &outer);
    struct column *rows = enclose_statistics(space, &inner, &outer, values, requests, count);
    pool_clear(&scratch.pool);
    struct frame *out = frame_new(space, rows->rows);
    frame_put_lookups(out, table_prefix(lua, 3, "outer_"), table_check(lua, 2), rows);
    for (size_t i = 0; i < count; i++)
        frame_put(out, wanted[i].name, requests[i].result);
    return table_finish(lua, out);
}

static int stats_within(lua_State *lua)
{
    static const char *const names[SPREAD_FIGURES] = {
        [SPREAD_INNER_ROWS] = "rows", [SPREAD_OUTER_ROWS] = "distinct",
        [SPREAD_COUNT] = "count",     [SPREAD_TOTAL] = "total",
        [SPREAD_MIN] = "min",         [SPREAD_MAX] = "max",
        [SPREAD_MEAN] = "avg",        [SPREAD_MEDIAN] = "median",
        [SPREAD_STDDEV] = "stddev"};
    struct workspace *space = table_begin(lua);
    table_check_options(lua, 3, NAMES("on", "from", "to", "prefix", "keys", "value"));
    const char *key_names[MAX_KEYS], *prefix = table_prefix(lua, 3, "outer_");
    const char *value = table_option(lua, 3, "value", "duration_ns");
    const struct column *values = table_load(lua, table_check(lua, 1), value);
    if (values->type != TYPE_INT)
        host_fail(lua, "stats_within needs whole numbers, which column '%s' does not hold", value);
    lua_getfield(lua, 3, "keys");
    struct keys keys = table_check_keys(lua, lua_gettop(lua), table_check(lua, 2), key_names);
    struct intervals inner, outer;
    struct workspace scratch = {.texts = space->texts};
    load_matched(lua, space, &scratch, 2, &inner, &outer);
    struct grouping outer_keys = group_rows(&scratch, &keys);
    struct column *first_rows = column_materialize(space, outer_keys.first_row), *figures[SPREAD_FIGURES];
    enclose_spread(space, &inner, values, &outer, &outer_keys, figures);
    pool_clear(&scratch.pool);
    struct frame *out = frame_new(space, figures[SPREAD_KEY]->rows);
    put_keys(out, prefix, &keys, key_names, first_rows, figures[SPREAD_KEY]);
    for (size_t i = SPREAD_KEY + 1; i < SPREAD_FIGURES; i++)
        frame_put(out, names[i], figures[i]);
    return table_finish(lua, out);
}

static int covered(lua_State *lua)
{
    struct workspace *space = table_begin(lua);
    struct intervals own, cover;
    struct workspace scratch = {0};
    load_pair(lua, space, &scratch, 3, &own, &cover);
    struct column *lengths = sweep_covered(space, &own, &cover);
    pool_clear(&scratch.pool);
    return table_finish_with(lua, space, table_check_name(lua, 2), lengths);
}

const luaL_Reg table_interval_methods[] = {{"sweep", sweep},
                                           {"overlaps", overlaps},
                                           {"nest", nest},
                                           {"innermost", innermost},
                                           {"within", within},
                                           {"within_keys", within_keys},
                                           {"group_within", group_within},
                                           {"stats_within", stats_within},
                                           {"covered", covered},
                                           {NULL, NULL}};
