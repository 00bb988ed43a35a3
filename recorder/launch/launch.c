#include "recorder/launch/launch.h"

#include "recorder/launch/closing.h"
#include "recorder/launch/cpu_sampling.h"
#include "recorder/launch/environment.h"
#include "recorder/launch/gpu_metrics.h"
#include "recorder/launch/launch_part.h"
#include "recorder/launch/program.h"
#include "recorder/launch/recorder_path.h"
#include "recorder/spool/clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

struct launch {
    const struct profile_request *request;
    struct recorder_setup setup;
    struct signals signals;
    struct program program;
    struct destination destination;
    struct part_writer own_part;
    struct watch watch;
    struct cpu_sampling cpu_sampling;
    struct pool *pool;
    int exec_failure;
};

/* Keeps our files off the numbers of standard streams that are closed. The program finds them closed still.
 */
static void reserve_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDONLY | O_CLOEXEC);
}

static void poll_keeper(void *keeper)
{
    keeper_poll(keeper);
}

static void follow_program(struct launch *launch, struct keeper *keeper)
{
    struct periodic_task tasks[2];
    size_t count = 0;
    if (keeper)
        tasks[count++] = (struct periodic_task){poll_keeper, keeper, keeper_fd(keeper), NS_PER_SECOND};
    struct watch *watch = &launch->watch;
    struct gpu_metrics metrics = {0};
    bool samples_gpus = launch->request->metric_gpus != 0;
    if (samples_gpus)
        tasks[count++] =
            gpu_metrics_start(&metrics, watch, &launch->own_part, launch->setup.origin_ns, launch->pool);
    watch->tasks = tasks;
    watch->task_count = count;
    watch_run(watch);
    watch->tasks = NULL;
    if (keeper)
        keeper_poll(keeper);
    cpu_sampling_finish(&launch->cpu_sampling, false);
    if (samples_gpus)
        gpu_metrics_finish(&metrics);
    closing_run(&launch->destination, watch, &launch->own_part, &launch->setup,
                keeper ? keeper_losses(keeper) : (struct keeper_losses){0}, metrics.sample_count);
    free(watch->endings);
}

static bool record(struct launch *launch, struct error *err)
{
    struct destination *destination = &launch->destination;
    struct keeper *keeper = keeper_new(destination->parts);
    launch->setup.capture = destination->absolute;
    launch->setup.keeper = keeper ? keeper_address(keeper) : NULL;
    launch->setup.origin_ns = clock_ns(CLOCK_REALTIME);
    launch->watch = (struct watch){.request = launch->request,
                                   .signals = &launch->signals,
                                   .root = launch->program.pid,
                                   .start_ns = clock_ns(CLOCK_MONOTONIC)};
    bool has_started = false;
    if (launch_part_open(&launch->own_part, destination->parts, launch->request, launch->setup.origin_ns,
                         launch->pool, err)) {
        preload_explain(&launch->setup.preload, &launch->own_part);
        struct string_list environment = environment_build(launch->request, &launch->setup, launch->pool);
        launch->cpu_sampling = (struct cpu_sampling){
            .request = launch->request, .own_part = &launch->own_part, .pool = launch->pool};
        cpu_sampling_start(&launch->cpu_sampling, launch->program.pid, destination->parts,
                           launch->setup.origin_ns);
        launch->exec_failure = program_start(&launch->program, &environment, err);
        has_started = !launch->exec_failure;
    }
    if (!has_started) {
        cpu_sampling_finish(&launch->cpu_sampling, true);
        part_writer_close(&launch->own_part, &(struct error){0});
        unlink(launch->own_part.path);
    } else {
        destination_commit(destination);
        follow_program(launch, keeper);
    }
    if (keeper)
        keeper_free(keeper);
    return has_started;
}

bool launch_record(const struct profile_request *request, struct launch_result *result, struct pool *pool,
                   struct error *err)
{
    struct profile_request possible = *request;
    struct launch launch = {
        .request = &possible, .setup.preload = preload_find(&possible, pool), .pool = pool};
    request = &possible;
    *result = (struct launch_result){0};
    if ((request_needs_cuda(request) || request_needs_nvtx(request) || request_needs_preload(request)) &&
        !(launch.setup.library = recorder_path_find(pool, err)))
        return false;
    reserve_standard_streams();
    if (!signals_take(&launch.signals, err))
        return false;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    bool ok = program_fork(&launch.program, request, &launch.signals, err) &&
              destination_claim(&launch.destination, request, launch.program.pid, pool, err);
    if (ok) {
        ok = record(&launch, err);
        destination_release(&launch.destination);
    }
    program_cancel(&launch.program);
    signals_release(&launch.signals);
    *result = (struct launch_result){.capture_path = launch.destination.path,
                                     .sqlite_path = launch.destination.sqlite_path,
                                     .wait_status = launch.watch.root_status,
                                     .timed_out = launch.watch.root_timed_out,
                                     .exec_failure = launch.exec_failure};
    return ok;
}
