/* What to run and what to record of it, checked and in the recorder's own terms. */
#ifndef GPUAN_RECORDER_LAUNCH_REQUEST_H
#define GPUAN_RECORDER_LAUNCH_REQUEST_H

#include "engine/base/listener.h"
#include "engine/base/string_list.h"
#include "recorder/host/perf/perf_events.h"
#include "recorder/spool/clock.h"

#include <stdint.h>

struct profile_request {
    const char *const *program;   /* its words, ending with NULL */
    struct string_list variables; /* NAME=VALUE */
    bool inherit_environment, show_output;

    bool trace_cuda, trace_nvtx, trace_memory, trace_cpu_faults, trace_gpu_faults;
    bool trace_all_calls, trace_cublas, trace_cudnn;
    bool trace_osrt, trace_mpi;
    int64_t osrt_threshold_ns;
    const char *mpi_impl; /* NULL to go by the program's library */
    const char *graph_trace;
    const char *capture_range; /* NULL to record throughout */
    const char *nvtx_capture, *capture_range_end;
    const char *ignored_options;   /* as in "--trace=ucx --pytorch"; NULL for none */
    int64_t delay_ns, duration_ns; /* a duration of 0 has no end */

    uint64_t metric_gpus; /* a bit for each GPU to sample, by NVML's number */
    int64_t metric_period_ns;
    struct perf_request cpu;

    bool stop_on_exit, wait_for_all;
    int kill_signal; /* 0 for none */

    const char *output_pattern;
    bool overwrite, quiet, stats, export_sqlite;

    const struct listener *listener; /* for notices and warnings; or NULL */
};

static inline bool request_needs_sampler(const struct profile_request *request)
{
    return request->cpu.period_ns || request->cpu.context_switches;
}

/* Whether the CUDA driver, or NVTX, has to load the recorder. */
bool request_needs_cuda(const struct profile_request *request);
bool request_needs_nvtx(const struct profile_request *request);
/* Whether the program has to preload it, with an interposer. */
bool request_needs_preload(const struct profile_request *request);

#endif
