/* The processor time that a report may take, on all its threads. Waiting for a slow reader or disk does not
 * count. A timer samples it, and drops the samples that fall in the capture's own work. */
#include "engine/base/capture_work.h"
#include "engine/lua/limits.h"

#include <sys/time.h>
#include <time.h>

/* After the limit, how long one call into C may go on before the process is ended instead. */
enum { GRACE_SECONDS = 3 };
static const double longest_tick = 0.1;

static volatile double last_tick, taken;
static bool is_ticking;

static double processor_seconds(void)
{
    struct timespec clock;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &clock);
    return (double)clock.tv_sec + (double)clock.tv_nsec / 1e9;
}

static void on_tick(int number)
{
    (void)number;
    struct host *host = limits_running;
    double now = processor_seconds();
    taken += capture_work_is_running() ? 0 : now - last_tick;
    last_tick = now;
    if (host && taken >= host->limits.seconds + GRACE_SECONDS)
        host->options->abandon(host->limits.time_message);
    if (host && taken >= host->limits.seconds)
        limits_stop(host, STOPPED_BY_TIME);
}

void time_limit_update(struct host *host)
{
    struct limits *limits = &host->limits;
    if (!limits->seconds || limits->stopped)
        return;
    snprintf(limits->time_message, sizeof limits->time_message,
             "%.200s: stopped after %g s of processor time; raise the limit with --time-limit",
             limits_name(host), limits->seconds);
    if (is_ticking)
        return;
    is_ticking = true;
    last_tick = processor_seconds();
    double seconds = limits->seconds / 4 < longest_tick ? limits->seconds / 4 : longest_tick;
    const struct timeval tick = {.tv_usec = (suseconds_t)(seconds * 1e6) + 1};
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){tick, tick}, NULL);
}

void time_limit_begin(struct host *host)
{
    taken = 0;
    time_limit_update(host);
}

void time_limit_end(void)
{
    if (is_ticking)
        setitimer(ITIMER_VIRTUAL, &(struct itimerval){0}, NULL);
    is_ticking = false;
}
