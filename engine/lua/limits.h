/* What limits.c, memory_limit.c and time_limit.c share. The rest of the host uses host.h. */
#ifndef GPUAN_LUA_LIMITS_H
#define GPUAN_LUA_LIMITS_H

#include "engine/lua/host.h"

enum { MEGABYTE = 1000000 };

/* The host between limits_enter and limits_leave, or NULL. */
extern struct host *_Atomic limits_running;

/* For the main thread. Safe in a signal handler. */
void limits_stop(struct host *host, enum stop_cause cause);
_Noreturn void limits_raise(lua_State *lua, enum stop_cause cause);
const char *limits_name(const struct host *host);

void memory_limit_begin(struct host *host);
void memory_limit_end(struct host *host);
void memory_limit_explain(const struct host *host, const struct excess *excess, struct error *err);

void time_limit_begin(struct host *host);
/* After the limit has changed. */
void time_limit_update(struct host *host);
void time_limit_end(void);

#endif
