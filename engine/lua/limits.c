/* Which limits a report has, and how it is stopped. Once one runs out the report is over: every instruction
 * raises the error again, so pcall cannot swallow it. memory_limit.c and time_limit.c do the counting. */
#include "engine/lua/limits.h"

#include "engine/base/capture_work.h"

#include <stdlib.h>

/* The default limits grow with a capture so large that it would take a plain summary past them. */
enum { BYTES_AN_EVENT = 100 };
static const double seconds_an_event = 10e-6;

struct host *_Atomic limits_running;

static void choose_limits(struct host *host)
{
    const struct sandbox_options *options = host->options;
    struct limits *limits = &host->limits;
    size_t bytes = limits->events * BYTES_AN_EVENT / MEGABYTE * MEGABYTE;
    double seconds = (double)(size_t)((double)limits->events * seconds_an_event);
    bytes = bytes > options->default_memory_limit ? bytes : options->default_memory_limit;
    seconds = seconds > options->default_time_limit ? seconds : options->default_time_limit;
    limits->bytes = options->default_memory_limit && limits->has_users_code ? bytes : options->memory_limit;
    limits->seconds = options->default_time_limit && limits->has_users_code ? seconds : options->time_limit;
    if (host == limits_running)
        time_limit_update(host);
}

void limits_note_users_code(struct host *host)
{
    host->limits.has_users_code = true;
    choose_limits(host);
}

const struct frame *limits_read_view(struct host *host, int view, struct error *err)
{
    capture_work_begin();
    const struct frame *frame = store_view(host->store, view, err);
    capture_work_end();
    if (frame && !host->limits.has_read[view]) {
        host->limits.has_read[view] = true;
        host->limits.events += frame->rows;
        choose_limits(host);
    }
    return frame;
}

void limits_enter(struct host *host)
{
    limits_leave(limits_running);
    choose_limits(host);
    memory_limit_begin(host);
    limits_running = host;
    time_limit_begin(host);
}

void limits_leave(struct host *host)
{
    if (!host || host != limits_running)
        return;
    time_limit_end();
    memory_limit_end(host);
    limits_running = NULL;
}

static void raise_stop(lua_State *lua, lua_Debug *unused)
{
    (void)unused;
    host_of(lua)->limits.refused_size = 0;
    lua_pushnil(lua); /* needs no memory; limits_explain supplies the words */
    lua_error(lua);
}

void limits_stop(struct host *host, enum stop_cause cause)
{
    if (!host->limits.stopped)
        host->limits.stopped = (sig_atomic_t)cause;
    lua_sethook(host->lua, raise_stop, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1);
}

void limits_raise(lua_State *lua, enum stop_cause cause)
{
    limits_stop(host_of(lua), cause);
    raise_stop(lua, NULL);
    abort();
}

void sandbox_interrupt(void)
{
    struct host *host = limits_running;
    if (host)
        limits_stop(host, STOPPED_BY_INTERRUPT);
}

const char *limits_name(const struct host *host)
{
    return host->name ? host->name : "the report";
}

bool limits_explain(const struct host *host, struct error *err)
{
    switch ((enum stop_cause)host->limits.stopped) {
    case NOT_STOPPED:
        return false;
    case STOPPED_BY_MEMORY:
        memory_limit_explain(host, &host->limits.excess, err);
        break;
    case STOPPED_BY_TIME:
        error_fill(err, ERROR_FAILED, "%s", host->limits.time_message);
        break;
    case STOPPED_BY_INTERRUPT:
        error_fill(err, ERROR_FAILED, "interrupted");
        break;
    }
    return true;
}
