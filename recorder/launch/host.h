/* Facts about this machine. Text lives in the pool, and is NULL where unknown. */
#ifndef GPUAN_RECORDER_LAUNCH_HOST_H
#define GPUAN_RECORDER_LAUNCH_HOST_H

#include "engine/base/string_list.h"

#include <stdint.h>

/* The time of day less the monotonic clock. */
int64_t host_clock_offset_ns(void);
NEVER_NULL const char *host_name(struct pool *pool);
/* What follows `key` on the first line of a text file that starts with it, without separators or padding. */
const char *host_file_value(const char *path, const char *key, struct pool *pool);
const char *host_perf_paranoid(struct pool *pool);
/* The model of each GPU that NVIDIA's kernel module has, in order of PCI address. */
struct string_list host_gpu_models(struct pool *pool);

#endif
