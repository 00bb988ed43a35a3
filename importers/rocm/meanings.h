/* What rocprofv3's words and numbers mean, in its database and its CSVs. See docs/reference/inputs.md. */
#ifndef GPUAN_IMPORTERS_ROCM_MEANINGS_H
#define GPUAN_IMPORTERS_ROCM_MEANINGS_H

#include "engine/store/sink.h"

/* The length of a kernel's name without ".kd", which ends the symbol of its descriptor, and which a
 * demangler turns into " [clone .kd]". */
size_t rocm_name_size(const char *name, size_t size);
/* ROCm counts a grid in work-items, of which the last workgroup may have fewer. */
int64_t rocm_grid_blocks(int64_t work_items, int64_t block);

enum rocm_agent_type { AGENT_UNKNOWN, AGENT_CPU, AGENT_GPU };

struct rocm_agent {
    enum rocm_agent_type type;
    int64_t device; /* VALUE_NULL for a CPU */
};

/* Sets the direction and the devices. `operation` is such as "MEMORY_COPY_HOST_TO_DEVICE". */
void rocm_fill_copy(struct sink *sink, const char *operation, struct rocm_agent from, struct rocm_agent to,
                    struct ev_memcpy *copy);

/* Something on a host thread. */
struct rocm_region {
    const char *category, *operation; /* such as "HIP_RUNTIME_API" and "hipMalloc" */
    const char *message;              /* a marker's text, where it is not the operation; or NULL */
    int64_t start_ns, duration_ns, process, tid, correlation;
};

/* Sends a call, a range or a mark. Adds to `left_out` for a region of the kernel driver, which is none. */
bool rocm_send_region(struct sink *sink, const struct rocm_region *region, int64_t *left_out,
                      struct error *err);
void rocm_report_left_out(struct sink *sink, int64_t left_out);
/* For a run that collected counters. */
void rocm_report_serialized(struct sink *sink);

/* Where HIP's streams were not traced, every kernel has stream 0, and only its queue tells it apart. Starts
 * as all zeros. */
struct rocm_streams {
    bool has_kernel, has_stream, has_several_queues;
    int64_t queue;
};

void rocm_streams_note(struct rocm_streams *streams, int64_t stream, int64_t queue);
/* The stream of a kernel or copy, once all kernels have been noted. */
int64_t rocm_streams_choose(const struct rocm_streams *streams, int64_t stream, int64_t queue);

#endif
