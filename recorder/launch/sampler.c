#include "recorder/launch/sampler.h"

#include "recorder/launch/isolation.h"
#include "recorder/launch/processes.h"
#include "recorder/spool/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHANNEL = STDERR_FILENO + 1 };

static void send_message(const struct sampler_message *message)
{
    if (write(CHANNEL, message, sizeof *message) != sizeof *message)
        _exit(0);
}

_Noreturn static void fail(const char *cause)
{
    struct sampler_message message = {.type = SAMPLER_FAILED};
    snprintf(message.failure, sizeof message.failure, "%.*s", (int)sizeof message.failure - 1, cause);
    send_message(&message);
    _exit(0);
}

static void keep_wanted_gpus(struct nvml_machine *machine, uint64_t wanted)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < machine->gpu_count; i++)
        if (wanted >> machine->gpus[i].index & 1)
            machine->gpus[kept++] = machine->gpus[i];
    if (!kept)
        fail(machine->gpu_count ? "NVML has no GPU with a number in --gpu-metrics-devices"
                                : "NVML sees no GPU");
    machine->gpu_count = kept;
}

static void sleep_until(int64_t monotonic_ns)
{
    const struct timespec until = {monotonic_ns / NS_PER_SECOND, monotonic_ns % NS_PER_SECOND};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
}

_Noreturn static void take_samples(const struct profile_request *request, int64_t origin_ns, int64_t start_ns)
{
    struct nvml_machine machine;
    struct error err;
    if (!nvml_open(&machine, &err))
        fail(err.message);
    keep_wanted_gpus(&machine, request->metric_gpus);
    for (unsigned i = 0; i < machine.gpu_count; i++)
        send_message(&(struct sampler_message){.type = SAMPLER_FOUND_GPU, .gpu = machine.gpus[i]});
    if (request->delay_ns)
        send_message(&(struct sampler_message){.type = SAMPLER_WAITING});
    int64_t end_ns = request->duration_ns ? request->delay_ns + request->duration_ns : INT64_MAX,
            period_ns = request->metric_period_ns;
    for (int64_t due_ns = request->delay_ns; due_ns < end_ns;) {
        sleep_until(start_ns + due_ns);
        for (unsigned i = 0; i < machine.gpu_count; i++) {
            /* CUPTI's clock, so that samples line up with kernels. */
            struct sampler_message message = {
                .type = SAMPLER_SAMPLED,
                .sample = {machine.gpus[i].index, clock_ns(CLOCK_REALTIME) - origin_ns, {0}}};
            nvml_sample(&machine.gpus[i], message.sample.values);
            if (message.sample.time_ns < end_ns)
                send_message(&message);
        }
        /* Turns that a slow NVML has missed are skipped. */
        due_ns += ((clock_ns(CLOCK_MONOTONIC) - start_ns - due_ns) / period_ns + 1) * period_ns;
    }
    send_message(&(struct sampler_message){.type = SAMPLER_FINISHED});
    _exit(0);
}

/* The C library does not know of a hidden fork, so threads and locks are unsafe in one. NVML therefore runs
 * in an ordinary child of it, whose crash it can also report. Both keep the launcher's signals blocked. */
_Noreturn static void supervise(int fd, pid_t launcher, const struct profile_request *request,
                                int64_t origin_ns, int64_t start_ns)
{
    processes_keep_only(fd);
    isolation_enter(launcher);
    prctl(PR_SET_NAME, "gpu-sampler");
    pid_t child = isolation_fork();
    if (child == 0)
        take_samples(request, origin_ns, start_ns);
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        fail(strerror(errno));
    if (status != 0)
        fail("NVML crashed, or its process was killed");
    _exit(0);
}

bool sampler_start(struct sampler *sampler, const struct profile_request *request, int64_t origin_ns,
                   int64_t start_ns, struct error *err)
{
    int ends[2] = {-1, -1};
    pid_t launcher = getpid(), pid = pipe2(ends, O_CLOEXEC) == 0 ? processes_fork_hidden() : -1;
    if (pid == 0)
        supervise(ends[1], launcher, request, origin_ns, start_ns);
    *sampler = (struct sampler){pid, ends[0], ends[1]};
    return pid > 0 || error_set(err, "cannot start a process: %s", strerror(errno));
}

bool sampler_next(const struct sampler *sampler, struct sampler_message *message, int patience_ms)
{
    return poll(&(struct pollfd){.fd = sampler->fd, .events = POLLIN}, 1, patience_ms) > 0 &&
           read(sampler->fd, message, sizeof *message) == sizeof *message;
}

void sampler_stop(struct sampler *sampler)
{
    if (sampler->pid > 0) {
        kill(sampler->pid, SIGKILL);
        waitpid(sampler->pid, NULL, __WALL);
    }
    if (sampler->fd >= 0) {
        close(sampler->fd);
        close(sampler->held_fd);
    }
}
