#include "recorder/launch/gpu_metrics.h"

#include "recorder/launch/host.h"
#include "recorder/spool/clock.h"
#include "recorder/spool/protocol.h"

#include <unistd.h>

enum {
    MESSAGES_A_TURN = 256,   /* more than a pipe holds; then signals have their turn */
    START_TIMEOUT_MS = 2000, /* for NVML, when the program ends before it has answered */
    SILENCE_MS = 4000,       /* beyond which NVML is taken to have hung */
};

static int64_t own_process(void)
{
    return process_key(0, (uint32_t)getpid());
}

static void report_failure(struct gpu_metrics *metrics, const char *cause)
{
    const char *message = pool_format(metrics->pool, "%s: %s; run gpuan status",
                                      metrics->sample_count ? "sampling for --gpu-metrics stopped early"
                                                            : "--gpu-metrics took no samples",
                                      cause);
    listener_warning(metrics->watch->request->listener, "%s", message);
    part_writer_diagnostic(metrics->part, VALUE_NULL, "gpu_metrics_failed", message, VALUE_NULL, false);
    metrics->has_ended = true;
}

/* A physical GPU is known by its UUID and its process's host, whatever number a program has for it. */
static void write_gpu(struct gpu_metrics *metrics, const struct nvml_gpu *gpu)
{
    struct part_writer *part = metrics->part;
    union event event = event_unknown;
    event.process_info.process = own_process();
    event.process_info.name = part_writer_text(part, "gpuan");
    event.process_info.host = part_writer_text(part, host_name(metrics->pool));
    part_writer_add(part, EVENT_PROCESS_INFO, &event);
    event = event_unknown;
    event.device_info.process = own_process();
    event.device_info.device = gpu->index;
    event.device_info.name = part_writer_text(part, *gpu->name ? gpu->name : NULL);
    event.device_info.uuid = part_writer_text(part, *gpu->uuid ? gpu->uuid : NULL);
    part_writer_add(part, EVENT_DEVICE_INFO, &event);
}

static void write_sample(struct gpu_metrics *metrics, const struct sampler_message *message)
{
    union event event = event_unknown;
    event.metric.start_ns = message->sample.time_ns;
    event.metric.process = own_process();
    event.metric.device = message->sample.gpu_index;
    part_writer_reach(metrics->part, event.metric.start_ns);
    for (int metric = 0; metric < NVML_METRIC_COUNT; metric++) {
        event.metric.name = part_writer_text(metrics->part, nvml_metric_names[metric]);
        event.metric.value = message->sample.values[metric];
        if (event.metric.value != VALUE_NULL) {
            part_writer_add(metrics->part, EVENT_METRIC, &event);
            metrics->sample_count++;
        }
    }
}

static bool receive(struct gpu_metrics *metrics, int patience_ms)
{
    struct sampler_message message;
    if (!sampler_next(&metrics->sampler, &message, patience_ms))
        return false;
    if (message.type == SAMPLER_FOUND_GPU)
        write_gpu(metrics, &message.gpu);
    else if (message.type == SAMPLER_SAMPLED)
        write_sample(metrics, &message);
    else if (message.type == SAMPLER_FAILED)
        report_failure(metrics, message.failure);
    metrics->has_begun |= message.type != SAMPLER_FOUND_GPU;
    metrics->has_ended |= message.type == SAMPLER_FINISHED;
    metrics->heard_ns = clock_ns(CLOCK_MONOTONIC);
    metrics->is_unflushed = true;
    return true;
}

static void collect(void *context)
{
    struct gpu_metrics *metrics = context;
    for (int i = 0; i < MESSAGES_A_TURN && receive(metrics, 0); i++)
        continue;
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (metrics->is_unflushed && now_ns - metrics->flushed_ns >= RECORDER_FLUSH_MS * NS_PER_MS) {
        part_writer_flush(metrics->part, &(struct error){0}); /* closing the part reports a failure */
        metrics->flushed_ns = now_ns;
        metrics->is_unflushed = false;
    }
}

struct periodic_task gpu_metrics_start(struct gpu_metrics *metrics, const struct watch *watch,
                                       struct part_writer *part, int64_t origin_ns, struct pool *pool)
{
    *metrics = (struct gpu_metrics){.watch = watch, .part = part, .pool = pool};
    struct error err;
    if (!sampler_start(&metrics->sampler, watch->request, origin_ns, watch->start_ns, &err))
        report_failure(metrics, err.message);
    return (struct periodic_task){collect, metrics, metrics->sampler.fd, RECORDER_FLUSH_MS * NS_PER_MS};
}

void gpu_metrics_finish(struct gpu_metrics *metrics)
{
    while (!metrics->has_begun && !metrics->has_ended && receive(metrics, START_TIMEOUT_MS))
        continue;
    collect(metrics);
    sampler_stop(&metrics->sampler);
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC),
            first_due_ns = metrics->watch->start_ns + metrics->watch->request->delay_ns;
    int64_t silence_ns = now_ns - (metrics->heard_ns > first_due_ns ? metrics->heard_ns : first_due_ns);
    if (!metrics->has_ended && (!metrics->has_begun || silence_ns > SILENCE_MS * NS_PER_MS))
        report_failure(metrics, "NVML did not answer");
}
