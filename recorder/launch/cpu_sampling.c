#include "recorder/launch/cpu_sampling.h"

#include "recorder/host/perf/sampler_protocol.h"
#include "recorder/launch/isolation.h"
#include "recorder/launch/processes.h"
#include "recorder/launch/recorder_path.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ANSWER_TIMEOUT_MS = 30000 };

const char *cpu_sampling_find(struct pool *pool, struct error *err)
{
    const char *path = recorder_path_beside(SAMPLER_PROGRAM, pool);
    if (!path && *GPUAN_SAMPLER_NEEDS)
        error_fill(err, ERROR_FAILED,
                   "this gpuan was built without its CPU sampler, which needs " GPUAN_SAMPLER_NEEDS
                   "; build again with that");
    else if (!path)
        error_fill(err, ERROR_FAILED,
                   SAMPLER_PROGRAM " was not found; keep an installation's folders together");
    return path;
}

/* An exec would undo the hiding of a fork, so the sampler is this one's child. It outlives a launcher that
 * is killed by as long as it takes to close its part. Both keep the launcher's signals blocked. */
_Noreturn static void supervise(const char *path, int channel)
{
    int kept = processes_keep_only(channel);
    prctl(PR_SET_NAME, SAMPLER_PROGRAM);
    pid_t child = isolation_fork();
    if (child == 0) {
        dup2(kept, STDIN_FILENO);
        execl(path, SAMPLER_PROGRAM, NULL);
        _exit(1);
    }
    close(kept);
    waitpid(child, NULL, 0);
    _exit(0);
}

/* Returns why the sampler failed, or NULL. */
static const char *await_answer(struct cpu_sampling *sampling)
{
    struct error answer = {0};
    if (poll(&(struct pollfd){.fd = sampling->channel, .events = POLLIN}, 1, ANSWER_TIMEOUT_MS) <= 0)
        return SAMPLER_PROGRAM " did not answer; check for a file system that hangs";
    if (recv(sampling->channel, answer.message, sizeof answer.message - 1, 0) <= 0)
        return SAMPLER_PROGRAM " crashed, was killed or could not run; try it by hand, or use -b none";
    return *answer.message ? pool_format(sampling->pool, "%s", answer.message) : NULL;
}

static void stop(struct cpu_sampling *sampling, bool has_answered)
{
    close(sampling->channel);
    if (!has_answered)
        kill(sampling->supervisor, SIGKILL);
    waitpid(sampling->supervisor, NULL, __WALL);
    sampling->supervisor = 0;
}

static const char *start(struct cpu_sampling *sampling, const struct sampler_order *order)
{
    struct error err;
    const char *path = cpu_sampling_find(sampling->pool, &err);
    if (!path)
        return pool_format(sampling->pool, "%s", err.message);
    int ends[2] = {-1, -1};
    pid_t pid =
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 ? processes_fork_hidden() : -1;
    if (pid == 0)
        supervise(path, ends[1]);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return "cannot start " SAMPLER_PROGRAM "; check the limits on processes and open files";
    }
    sampling->supervisor = pid;
    sampling->channel = ends[0];
    send(sampling->channel, order, sizeof *order, MSG_NOSIGNAL);
    const char *failure = await_answer(sampling);
    if (failure)
        stop(sampling, false);
    return failure;
}

/* Returns what it said. */
static const char *warn(struct cpu_sampling *sampling, const char *outcome, const char *cause)
{
    const char *message =
        pool_format(sampling->pool, "%s %s: %s",
                    sampling->request->cpu.period_ns ? "CPU samples" : "context switches", outcome, cause);
    listener_warning(sampling->request->listener, "%s", message);
    return message;
}

void cpu_sampling_start(struct cpu_sampling *sampling, pid_t program, const char *folder, int64_t origin_ns)
{
    const struct profile_request *request = sampling->request;
    if (!request_needs_sampler(request))
        return;
    struct sampler_order order = {.pid = program,
                                  .request = request->cpu,
                                  .origin_ns = origin_ns,
                                  .from_ns = request->delay_ns,
                                  .to_ns = request->duration_ns ? request->delay_ns + request->duration_ns
                                                                : INT64_MAX};
    snprintf(order.folder, sizeof order.folder, "%s", folder);
    const char *failure = start(sampling, &order);
    if (!failure)
        return;
    part_writer_diagnostic(sampling->own_part, VALUE_NULL, "cpu_sampling_refused",
                           warn(sampling, "are not recorded", failure), VALUE_NULL, false);
    part_writer_flush(sampling->own_part, &(struct error){0}); /* closing the part reports a failure */
}

void cpu_sampling_finish(struct cpu_sampling *sampling, bool discards)
{
    if (!sampling->supervisor)
        return;
    if (discards)
        send(sampling->channel, &(char){SAMPLER_DISCARD}, 1, MSG_NOSIGNAL);
    shutdown(sampling->channel, SHUT_WR);
    const char *failure = await_answer(sampling);
    stop(sampling, !failure);
    if (failure && !discards)
        part_writer_loss(sampling->own_part,
                         sampling->request->cpu.period_ns ? EVENT_CPU_SAMPLE : EVENT_CONTEXT_SWITCH,
                         "cpu_samples_lost", warn(sampling, "stop early", failure));
}
