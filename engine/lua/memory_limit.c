/* The memory that a report may hold: what Lua, SQLite and the engine's own allocator have come to hold while
 * it ran, less what the capture's own work left. Each of the three asks here before it grows.
 *
 * Lua and SQLite can be refused. The engine's allocations cannot fail, and may be on any thread, so a step
 * that passes the limit by a little is let finish and its report then fails; by more, the process ends. */
#include "engine/base/capture_work.h"
#include "engine/lua/limits.h"

#include <stdlib.h>
#include <unistd.h>

enum { LEAST_SLACK_BYTES = 8 * MEGABYTE, SLACK_PARTS = 32, LEAST_NAMED_BYTES = 10 * MEGABYTE };

static atomic_size_t lua_bytes, sqlite_bytes; /* of all interpreters and connections */
static atomic_size_t others_bytes;            /* of the process, that are not the running report's */

static size_t process_bytes(void)
{
    struct memory_use use = memory_use();
    return use.held + use.spilled + lua_bytes + sqlite_bytes;
}

static size_t running_bytes(void)
{
    ptrdiff_t bytes = (ptrdiff_t)(process_bytes() - others_bytes);
    return bytes > 0 ? (size_t)bytes : 0;
}

static void count_from_here(const struct host *host)
{
    others_bytes = process_bytes() - host->limits.held_bytes;
}

static void watch_capture_work(bool begins)
{
    struct host *host = limits_running;
    if (host && begins)
        host->limits.held_bytes = running_bytes();
    else if (host)
        count_from_here(host);
}

/* By how much `wanted` more bytes would pass the limit of the host that runs. */
static size_t bytes_over(const struct host *host, size_t wanted)
{
    if (!host || !host->limits.bytes || capture_work_is_running())
        return 0;
    size_t bytes = running_bytes() + wanted;
    return bytes > host->limits.bytes ? bytes - host->limits.bytes : 0;
}

static struct excess excess_now(size_t wanted)
{
    size_t held = running_bytes();
    return (struct excess){held, wanted, process_bytes() - held, memory_use().spilled};
}

static void refuse(struct host *host, size_t wanted)
{
    if (!host->limits.stopped)
        host->limits.excess = excess_now(wanted);
    limits_stop(host, STOPPED_BY_MEMORY);
}

static size_t megabytes(size_t bytes)
{
    return (bytes + MEGABYTE / 2) / MEGABYTE;
}

void memory_limit_explain(const struct host *host, const struct excess *excess, struct error *err)
{
    char cause[120] = "", beside[60] = "", spilled[60] = "";
    double limit = (double)host->limits.bytes / MEGABYTE;
    if (megabytes(excess->wanted))
        snprintf(cause, sizeof cause, ", since %zu MB more would pass the limit of %.15g MB",
                 megabytes(excess->wanted), limit);
    else if ((double)megabytes(excess->held) != limit)
        snprintf(cause, sizeof cause, ", with a limit of %.15g MB", limit);
    if (excess->others >= LEAST_NAMED_BYTES)
        snprintf(beside, sizeof beside, "; the capture holds another %zu MB", megabytes(excess->others));
    if (excess->spilled >= LEAST_NAMED_BYTES)
        snprintf(spilled, sizeof spilled, "; %zu MB in all is spilled to disk", megabytes(excess->spilled));
    error_fill(err, ERROR_FAILED,
               "%.200s: stopped at %zu MB of memory%s%s%s; raise the limit with --memory-limit",
               limits_name(host), megabytes(excess->held), cause, beside, spilled);
}

/* The engine's allocator */

static _Noreturn void abandon(const struct host *host, size_t wanted)
{
    static atomic_flag is_ending = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_ending)) /* by another thread */
        pause();
    struct error err;
    const struct excess excess = excess_now(wanted);
    memory_limit_explain(host, &excess, &err);
    host->options->abandon(err.message);
    abort();
}

static void watch_growth(size_t wanted)
{
    struct host *host = limits_running;
    size_t over = bytes_over(host, wanted);
    if (!over)
        return;
    if (over > LEAST_SLACK_BYTES && over > host->limits.bytes / SLACK_PARTS)
        abandon(host, wanted);
    if (!atomic_exchange(&memory_is_overrun, true))
        host->limits.overrun = excess_now(wanted);
}

static void stop_if_overrun(struct host *host)
{
    if (!memory_is_overrun || host->limits.stopped)
        return;
    host->limits.excess = host->limits.overrun;
    limits_stop(host, STOPPED_BY_MEMORY);
}

void memory_limit_begin(struct host *host)
{
    memory_on_growth(watch_growth);
    capture_work_watch(watch_capture_work);
    count_from_here(host);
}

void memory_limit_end(struct host *host)
{
    host->limits.held_bytes = running_bytes();
    stop_if_overrun(host);
    memory_is_overrun = false;
}

size_t host_memory_left(lua_State *lua)
{
    size_t limit = host_of(lua)->limits.bytes ? host_of(lua)->limits.bytes : SIZE_MAX / 2,
           used = running_bytes();
    return used < limit ? limit - used : 0;
}

void host_afford(lua_State *lua, size_t bytes)
{
    struct host *host = host_of(lua);
    stop_if_overrun(host);
    if (!host->limits.stopped && bytes_over(host, bytes))
        tables_collect(lua);
    if (bytes_over(host, bytes))
        refuse(host, bytes);
    if (host->limits.stopped)
        limits_raise(lua, STOPPED_BY_MEMORY);
}

void host_check_memory(lua_State *lua)
{
    host_afford(lua, 0);
}

void host_count_as_held(struct host *host, size_t bytes)
{
    host->limits.held_bytes += bytes;
    others_bytes -= host == limits_running ? bytes : 0;
}

const char *host_keep(lua_State *lua, const char *text)
{
    host_check_memory(lua);
    return pool_format(&host_of(lua)->space.pool, "%s", text);
}

/* Lua's allocator */

/* With malloc's own header and rounding, which add much to Lua's many small blocks. */
static size_t malloc_bytes(size_t size)
{
    return size ? (size + 23) & ~(size_t)15 : 0;
}

/* Lua collects its garbage when refused, and asks again at once: only then is the limit final. */
static bool may_lua_grow(struct host *host, size_t size, size_t growth)
{
    struct limits *limits = &host->limits;
    bool is_retry = limits->stopped == STOPPED_BY_MEMORY && limits->refused_size == size;
    bool fits = !bytes_over(host, growth);
    limits->refused_size = fits || limits->stopped ? 0 : size;
    if (!fits) {
        if (is_retry)
            limits->excess = excess_now(growth);
        refuse(host, growth);
    } else if (is_retry) {
        limits->stopped = NOT_STOPPED;
        lua_sethook(host->lua, NULL, 0, 0);
    }
    return fits;
}

void *limits_allocate(void *context, void *block, size_t old_size, size_t size)
{
    struct host *host = context;
    size_t before = block ? malloc_bytes(old_size) : 0, after = malloc_bytes(size);
    if (after > before && host->limits.bytes && host == limits_running &&
        !may_lua_grow(host, size, after - before))
        return NULL;
    void *moved = size ? realloc(block, size) : NULL;
    if (!size)
        free(block);
    if (moved || !size) /* only this thread writes it */
        atomic_store_explicit(&lua_bytes, lua_bytes + after - before, memory_order_relaxed);
    return moved;
}

/* SQLite's allocator. Only the capture's own work uses SQLite on other threads. */

static sqlite3_mem_methods sqlite_own;

static void *resize_for_sqlite(void *block, int size)
{
    struct host *host = limits_running;
    size_t before = block ? (size_t)sqlite_own.xSize(block) : 0;
    if ((size_t)size > before && bytes_over(host, (size_t)size - before)) {
        refuse(host, (size_t)size - before);
        return NULL;
    }
    void *moved = block ? sqlite_own.xRealloc(block, size) : sqlite_own.xMalloc(size);
    if (moved)
        sqlite_bytes += (size_t)sqlite_own.xSize(moved) - before;
    return moved;
}

static void *allocate_for_sqlite(int size)
{
    return resize_for_sqlite(NULL, size);
}

static void free_for_sqlite(void *block)
{
    sqlite_bytes -= (size_t)sqlite_own.xSize(block);
    sqlite_own.xFree(block);
}

void sandbox_count_sqlite(void)
{
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_own);
    sqlite3_mem_methods counting = sqlite_own;
    counting.xMalloc = allocate_for_sqlite;
    counting.xRealloc = resize_for_sqlite;
    counting.xFree = free_for_sqlite;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &counting);
}
