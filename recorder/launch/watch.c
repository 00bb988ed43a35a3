#include "recorder/launch/watch.h"

#include "recorder/spool/clock.h"
#include "recorder/spool/protocol.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define NEVER INT64_MAX

enum {
    SETTLE_MARGIN_MS = RECORDER_FLUSH_MS + 100, /* a recorder may notice the time only at its next flush */
    LINGER_MS = 2000, /* for which processes may outlast the program without comment */
};

/* Times are on the monotonic clock. */
struct waiting {
    struct watch *watch;
    int64_t duration_end, linger_end;
    bool has_children, was_interrupted, has_lingered;
};

static void reap(struct waiting *waiting)
{
    struct watch *watch = waiting->watch;
    for (;;) {
        siginfo_t info = {0};
        waiting->has_children = waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
        if (!info.si_pid)
            return;
        struct ending ending = {.process.pid = info.si_pid, .time_ns = clock_ns(CLOCK_REALTIME)};
        processes_status(info.si_pid, &ending.process); /* its name goes when it is reaped */
        waitpid(info.si_pid, &ending.wait_status, 0);
        watch->endings =
            memory_reserve(watch->endings, &watch->ending_capacity, watch->ending_count + 1, sizeof ending);
        watch->endings[watch->ending_count++] = ending;
        if (info.si_pid == watch->root && !watch->root_ended) {
            watch->root_ended = true;
            watch->root_status = ending.wait_status;
            waiting->linger_end = clock_ns(CLOCK_MONOTONIC) + LINGER_MS * NS_PER_MS;
        }
    }
}

static void forward_signal(struct waiting *waiting, struct arrival arrival)
{
    const struct watch *watch = waiting->watch;
    int number = arrival.number;
    waiting->was_interrupted |=
        number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
    pid_t reached = arrival.reached_group ? getpgrp() : 0;
    if (watch->root_ended)
        processes_signal_descendants(number, watch->signals->witness, reached);
    else if (!reached || getpgid(watch->root) != reached)
        kill(watch->root, number);
}

static void check_deadlines(struct waiting *waiting, int64_t now)
{
    struct watch *watch = waiting->watch;
    if (now >= waiting->duration_end) {
        waiting->duration_end = NEVER;
        watch->timed_out = true;
        watch->root_timed_out = !watch->root_ended;
        if (watch->request->kill_signal)
            processes_signal_descendants(watch->request->kill_signal, watch->signals->witness, 0);
    }
    if (now >= waiting->linger_end) {
        waiting->linger_end = NEVER;
        waiting->has_lingered = true;
        if (waiting->has_children && !waiting->was_interrupted && !watch->timed_out)
            listener_notice(watch->request->listener,
                            "the program has ended; waiting for the processes that it left running (Ctrl-C "
                            "stops waiting, and --wait primary does not start)");
    }
}

static bool is_over(const struct waiting *waiting)
{
    const struct watch *watch = waiting->watch;
    const struct profile_request *request = watch->request;
    if (watch->timed_out && !request->kill_signal)
        return true;
    bool is_cut_short = waiting->was_interrupted || watch->timed_out;
    if (!watch->root_ended || (!request->stop_on_exit && !is_cut_short))
        return false;
    return !waiting->has_children || !request->wait_for_all || (is_cut_short && waiting->has_lingered);
}

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

void watch_run(struct watch *watch)
{
    const struct profile_request *request = watch->request;
    struct waiting waiting = {.watch = watch, .duration_end = NEVER, .linger_end = NEVER};
    if (request->duration_ns)
        waiting.duration_end = watch->start_ns + request->delay_ns + request->duration_ns +
                               (RECORDER_SETTLE_MS + SETTLE_MARGIN_MS) * NS_PER_MS;
    size_t count = watch->task_count;
    struct pollfd *polled = memory_zeroed(count + 1, sizeof *polled);
    int64_t *due = memory_zeroed(count + 1, sizeof *due);
    for (size_t i = 0; i <= count; i++)
        polled[i] =
            (struct pollfd){.fd = i < count ? watch->tasks[i].fd : watch->signals->fd, .events = POLLIN};
    for (;;) {
        for (struct arrival arrival; signals_next(watch->signals, &arrival);)
            if (arrival.number != SIGCHLD)
                forward_signal(&waiting, arrival);
        reap(&waiting);
        int64_t now = clock_ns(CLOCK_MONOTONIC);
        check_deadlines(&waiting, now);
        if (is_over(&waiting))
            break;
        int64_t next = earlier(waiting.duration_end, waiting.linger_end);
        for (size_t i = 0; i < count; i++) {
            const struct periodic_task *task = &watch->tasks[i];
            if (polled[i].revents || now >= due[i])
                task->run(task->context);
            if (now >= due[i])
                due[i] = now + task->period_ns;
            next = earlier(next, due[i]);
        }
        int64_t left = next - clock_ns(CLOCK_MONOTONIC);
        poll(polled, count + 1, left <= 0 ? 0 : (int)earlier(left / NS_PER_MS + 1, INT32_MAX));
    }
    free(due);
    free(polled);
}
