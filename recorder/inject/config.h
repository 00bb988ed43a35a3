/* The settings of protocol.h, read from the environment once, and the clock that they define. */
#ifndef GPUAN_RECORDER_CONFIG_H
#define GPUAN_RECORDER_CONFIG_H

#include "recorder/spool/clock.h"
#include "recorder/spool/protocol.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

enum capture_trigger { TRIGGER_NONE, TRIGGER_PROFILER_API, TRIGGER_NVTX };

struct config {
    char parts_folder[PATH_MAX];
    char keeper[KEEPER_ADDRESS_BYTES];
    bool cuda, all_calls, nvtx, memory, cpu_faults, gpu_faults, whole_graphs;
    bool osrt, mpi;
    int64_t osrt_threshold_ns;
    int64_t origin_ns;           /* since 1970 */
    int64_t monotonic_origin_ns; /* the same moment, on the clock that never steps */
    int64_t begin_ns, end_ns;    /* from the delay and duration */
    enum capture_trigger trigger;
    char trigger_range[256], trigger_domain[256];
    uint64_t most_ranges;
    bool range_never_ends;
    const char *misread; /* a variable whose value made no sense, and was ignored */
};

const struct config *config_get(void);

/* The time, from the capture's origin. */
static inline int64_t config_now(const struct config *config)
{
    return clock_ns(CLOCK_MONOTONIC) - config->monotonic_origin_ns;
}

#endif
