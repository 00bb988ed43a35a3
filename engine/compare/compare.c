/* The decisions are in gathering.lua. */
#include "engine/compare/compare.h"

#include "engine/compare/transfer.h"
#include "engine/report/report_state.h"

const struct option_field comparison_fields[] = {
    OPTION_FIELD(struct comparison_options, fail_above, "fail-above"),
    OPTION_FIELD(struct comparison_options, metric, "metric"),
    OPTION_FIELD(struct comparison_options, better, "better"),
    OPTION_FIELD(struct comparison_options, noise, "noise"),
    OPTION_FIELD(struct comparison_options, min_share, "min-share"),
    OPTION_FIELD(struct comparison_options, per_launch, "per-launch"),
    OPTION_FIELD(struct comparison_options, labels, "labels"),
    OPTION_FIELD(struct comparison_options, by, "by"),
    OPTION_FIELD(struct comparison_options, baseline, "baseline"),
    OPTION_FIELD(struct comparison_options, scaling, "scaling"),
    OPTION_FIELD(struct comparison_options, total, "total"),
    OPTION_FIELD(struct comparison_options, wide, "wide"),
    OPTION_FIELD(struct comparison_options, same_work, "same-work"),
    {0},
};

/* The Lua module of each. */
static const char *const combinations[] = {[COMBINE_PER_FILE] = "per_file",
                                           [COMBINE_RUNS] = "runs",
                                           [COMBINE_COMPARISON] = "comparison",
                                           [COMBINE_CONFIGURATIONS] = "configurations"};

static const char sample_key[] = "gpuan.sample";

bool compare_set(struct report *report, const struct comparison_options *options, struct error *err)
{
    return option_set_pass(&report->host, options, comparison_fields, "compare/options", "set", err);
}

static int give_step(lua_State *lua)
{
    report_push_call(lua, "compare/gathering", "give");
    lua_pushstring(lua, lua_touserdata(lua, 1));
    lua_call(lua, 2, 1);
    lua_setfield(lua, LUA_REGISTRYINDEX, sample_key);
    return 0;
}

struct gathering {
    const struct host *giver;
    const char *source;
    int side;
};

static int take_step(lua_State *lua)
{
    const struct gathering *gathering = lua_touserdata(lua, 1);
    host_push_function(lua, "compare/gathering", "take");
    lua_getfield(gathering->giver->lua, LUA_REGISTRYINDEX, sample_key);
    transfer_value(lua, gathering->giver);
    lua_pushstring(lua, gathering->source);
    lua_pushinteger(lua, gathering->side);
    lua_call(lua, 3, 0);
    return 0;
}

/* Scripts keep what they have read of a capture, so each capture gets an interpreter of its own. */
bool compare_gather(struct report *report, enum combination combination, struct store *store,
                    const char *source, int side, struct error *err)
{
    struct report *giver = report_new(report->options, err);
    bool ok = giver && report_load(giver, report->host.request, err);
    if (ok) {
        host_attach(&giver->host, store);
        host_count_as_held(&giver->host, report->host.limits.held_bytes);
        report->host.space.texts = &report->own_texts;
        ok = host_call(&giver->host, give_step, combinations[combination], err) &&
             host_call(&report->host, take_step, &(struct gathering){&giver->host, source, side}, err);
    }
    report_free(giver);
    return ok;
}

static int combine_step(lua_State *lua)
{
    report_push_call(lua, "compare/gathering", "combine");
    lua_pushstring(lua, lua_touserdata(lua, 1));
    lua_call(lua, 2, 2);
    result_take(lua);
    return 0;
}

bool compare_combine(struct report *report, enum combination combination, struct error *err)
{
    return host_call(&report->host, combine_step, combinations[combination], err);
}
