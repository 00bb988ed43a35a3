/* PyTorch profiler (Kineto) traces. docs/reference/inputs.md says what each event becomes. */
#include "importers/importer.h"
#include "importers/conventions.h"

#include "importers/kineto/decimal.h"
#include "importers/kineto/events.h"
#include "importers/kineto/other_tools.h"
#include "importers/kineto/reader.h"

#include <inttypes.h>
#include <stdlib.h>

/* Times below this already count from a trace's start. */
#define RELATIVE_BELOW_NS (60 * SECOND_NS)

enum { SURVEY_EVENTS = 2000 };

#define HOLDS                                                                                   \
    (GPU_WORK_KINDS | KIND_BIT(EVENT_API_CALL) | KIND_BIT(EVENT_SYNC) | KIND_BIT(EVENT_RANGE) | \
     KIND_BIT(EVENT_ALLOCATION) | KIND_BIT(EVENT_OVERHEAD) | KIND_BIT(EVENT_EVENT_RECORD))
#define HALVES_ADVICE \
    "gpuan does not pair \"ph\": \"B\" with \"E\"; write each pair as one \"X\" event with a \"dur\""

/* What must be known before the first event is sent, from a look at the start of the trace. */
struct survey {
    size_t events;
    int64_t earliest_ns;
    struct kineto_processes *processes;
    bool has_labels, is_rocm, profiles_memory;
    struct tuple_set work_devices, tensor_devices; /* the width is 1 */
};

struct import {
    struct kineto_events events;
    struct error *err;
    bool has_failed;
    bool has_schema, has_correlations; /* each of which only Kineto writes */
    const struct other_tool *other_tool;
    int64_t base_ns, rank, host;
};

static bool is_rocm_version(enum kineto_key key)
{
    return key == KEY_HIP_DRIVER_VERSION || key == KEY_HIP_RUNTIME_VERSION || key == KEY_ROCTRACER_VERSION;
}

static void survey_fact(void *context, enum kineto_key key, const char *text, size_t size)
{
    struct survey *survey = context;
    survey->is_rocm |= is_rocm_version(key);
    survey->profiles_memory |= key == KEY_PROFILES_MEMORY && size && *text != '0' && *text != 'f';
}

static void note_device(struct tuple_set *devices, int64_t device)
{
    if (device != VALUE_NULL)
        tuple_set_add(devices, &device);
}

/* Reads to the end where an early event can depend on a late one: a labelled GPU event on its rank's host
 * events, or a ROCm allocation on the number that the kernels have for its GPU. */
static bool survey_event(void *context, struct kineto_record *event)
{
    struct survey *survey = context;
    int64_t time = event->value[KEY_START], device = kineto_events_work_device(event);
    bool is_early = survey->events++ < SURVEY_EVENTS || !survey->processes->hosts.count;
    if (is_early && event->category != CATEGORY_OTHER && time > 0 && time < survey->earliest_ns)
        survey->earliest_ns = time;
    kineto_processes_survey(survey->processes, event);
    survey->has_labels |= event->pid_label.size && (kineto_is_on_host(event) || device != VALUE_NULL);
    note_device(&survey->work_devices, device);
    note_device(&survey->tensor_devices, kineto_events_tensor_device(event));
    return survey->events < SURVEY_EVENTS || !survey->processes->hosts.count || survey->has_labels ||
           (survey->is_rocm && survey->profiles_memory);
}

static int64_t zero_before(int64_t earliest_ns)
{
    if (earliest_ns < RELATIVE_BELOW_NS || earliest_ns == TIME_LIMIT)
        return 0;
    return origin_before(earliest_ns);
}

static int64_t origin_of(const struct import *import)
{
    int64_t zero_ns = import->events.zero_ns;
    if (zero_ns > EPOCH_SIZED_NS)
        return zero_ns;
    return import->base_ns > 0 && import->base_ns < TIME_LIMIT ? import->base_ns + zero_ns : VALUE_NULL;
}

/* Leaves the processes that it saw, the origin and the tensors' device in `events`. */
static bool survey_trace(const struct input *input, struct kineto_events *events, struct error *err)
{
    struct survey survey = {.earliest_ns = TIME_LIMIT,
                            .processes = &events->processes,
                            .work_devices.width = 1,
                            .tensor_devices.width = 1};
    struct kineto_handler handler = {.context = &survey, .event = survey_event, .fact = survey_fact};
    bool ok = kineto_reader_run(input, &handler, NULL, err);
    events->zero_ns = zero_before(survey.earliest_ns);
    bool has_one_gpu = survey.work_devices.count == 1 && survey.tensor_devices.count == 1;
    events->tensor_device =
        survey.is_rocm && survey.profiles_memory && has_one_gpu ? survey.work_devices.tuples[0] : VALUE_NULL;
    tuple_set_clear(&survey.work_devices);
    tuple_set_clear(&survey.tensor_devices);
    return ok;
}

static bool import_event(void *context, struct kineto_record *event)
{
    struct import *import = context;
    import->has_correlations |= event->value[KEY_CORRELATION] != VALUE_NULL;
    if (!import->has_schema && !import->other_tool)
        import->other_tool = other_tools_recognize(event);
    import->has_failed = import->has_failed || !kineto_events_send(&import->events, event, import->err);
    return !import->has_failed;
}

static void import_device(void *context, struct kineto_record *device)
{
    struct import *import = context;
    kineto_devices_describe(&import->events.devices, import->events.sink, device);
}

static void import_fact(void *context, enum kineto_key key, const char *text, size_t size)
{
    static const char *const settings[KEY_COUNT] = {
        [KEY_SCHEMA] = "tool.schema",
        [KEY_WORLD_SIZE] = "job.ranks",
        [KEY_DRIVER_VERSION] = "driver.cuda_version",
        [KEY_RUNTIME_VERSION] = "runtime.cuda_version",
        [KEY_CUPTI_VERSION] = "cupti.version",
        [KEY_HIP_DRIVER_VERSION] = "driver.hip_version",
        [KEY_HIP_RUNTIME_VERSION] = "runtime.hip_version",
        [KEY_ROCTRACER_VERSION] = "roctracer.version",
    };
    struct import *import = context;
    import->has_schema |= key == KEY_SCHEMA && decimal_scaled(text, size, 0) != VALUE_NULL;
    if (is_rocm_version(key))
        import->events.devices.platform = PLATFORM_ROCM;
    else if (key == KEY_CUPTI_VERSION || key == KEY_DRIVER_VERSION)
        import->events.devices.platform = PLATFORM_CUDA;
    if (key == KEY_BASE_TIME) {
        import->base_ns = decimal_scaled(text, size, 0);
    } else if (key == KEY_RANK) {
        import->rank = decimal_scaled(text, size, 0);
    } else if (key == KEY_HOST && size) {
        import->host = sink_text(import->events.sink, text, size);
    } else if (settings[key]) {
        struct buffer value = {0};
        buffer_add(&value, text, size);
        sink_setting(import->events.sink, settings[key], buffer_string(&value));
        buffer_free(&value);
    }
}

static void report_doubts(const struct kineto_events *events)
{
    struct sink *sink = events->sink;
    if (events->unknown_count)
        sink_loss(sink, EVENT_DIAGNOSTIC, "unknown_category", events->unknown_count,
                  "%" PRId64 " event%s left out: gpuan does not read categories such as \"%s\"",
                  events->unknown_count, events->unknown_count == 1 ? "" : "s", events->unknown_category);
    if (events->half_count)
        sink_loss(sink, EVENT_DIAGNOSTIC, "begin_end_events", events->half_count,
                  "%" PRId64 " begin or end event%s left out: " HALVES_ADVICE, events->half_count,
                  events->half_count == 1 ? "" : "s");
    if (events->counter_count) {
        char *message =
            memory_format("%" PRId64 " counter event%s left out: gpuan does not read \"ph\": \"C\"",
                          events->counter_count, events->counter_count == 1 ? "" : "s");
        sink_caveat(sink, EVENT_METRIC, "counter_events", message);
        free(message);
    }
    if (events->lacks_totals)
        sink_caveat(
            sink, EVENT_ALLOCATION, "tensor_allocations",
            "allocations are those of tensors, within the memory that PyTorch has reserved; tensors made "
            "before profiling began are not counted");
    if (kineto_processes_are_ambiguous(&events->processes) && events->kinds & GPU_WORK_KINDS)
        sink_caveat(
            sink, EVENT_DIAGNOSTIC, "merged_trace",
            "the trace holds several processes and does not say which owns each GPU event, so each went "
            "to the process listed before it; for exact launches, use the traces before merging");
}

static bool send_processes(struct import *import)
{
    struct kineto_processes *processes = &import->events.processes;
    if (!processes->hosts.count) {
        tuple_set_add(&processes->hosts, &processes->latest_of_all);
        for (size_t scope = 0; scope < processes->labels.count; scope++)
            tuple_set_add(&processes->hosts, &processes->latest[scope]);
    }
    for (size_t i = 0; i < processes->hosts.count; i++) {
        union event out = event_unknown;
        struct ev_process_info *info = &out.process_info;
        info->process = processes->hosts.tuples[i];
        /* A merged trace keeps the host and the rank of only one of its parts. */
        info->host = processes->labels.count > 1 ? VALUE_NULL : import->host;
        info->rank = processes->hosts.count == 1 && import->rank >= 0
                         ? import->rank
                         : kineto_processes_rank(processes, info->process);
        if (!sink_event(import->events.sink, EVENT_PROCESS_INFO, &out, import->err))
            return false;
    }
    return true;
}

static bool describe(struct import *import)
{
    struct kineto_events *events = &import->events;
    struct sink *sink = events->sink;
    bool is_pytorch = import->has_schema || import->has_correlations || events->processes.hosts.count;
    sink_format(sink, is_pytorch ? "a PyTorch trace" : "a Chrome trace", HOLDS);
    sink_setting(sink, "tool.name", is_pytorch ? "PyTorch profiler" : NULL);
    sink_clock(sink, origin_of(import), events->end_ns);
    report_doubts(events);
    size_t scope_count = events->processes.labels.count ? events->processes.labels.count : 1;
    return send_processes(import) && kineto_devices_send(&events->devices, scope_count, sink, import->err);
}

static bool check_tool(const struct import *import, const char *path, struct error *err)
{
    if (import->other_tool && !import->has_schema && !import->has_correlations)
        return error_set(err, "%s: is %s, which gpuan does not read; %s", path, import->other_tool->format,
                         import->other_tool->remedy);
    if (!import->events.kinds && import->events.half_count)
        return error_set(err, "%s: has no complete kernel, operator or CUDA call: " HALVES_ADVICE, path);
    if (!import->events.kinds && !import->has_schema)
        return error_set(
            err,
            "%s: is JSON, but not a PyTorch trace: it has no whole kernel, operator or CUDA call; "
            "give gpuan the file that torch.profiler's export_chrome_trace wrote",
            path);
    return true;
}

static bool decode(const struct input *input, struct sink *sink, struct error *err)
{
    struct import import = {
        .events = {.sink = sink,
                   .processes.hosts.width = 1,
                   .devices.used.width = 2,
                   .event_records.width = 3,
                   .end_ns = VALUE_NULL},
        .err = err,
        .base_ns = VALUE_NULL,
        .rank = VALUE_NULL,
        .host = VALUE_NULL,
    };
    struct kineto_handler handler = {&import, import_event, import_device, import_fact};
    bool ok = survey_trace(input, &import.events, err) && kineto_reader_run(input, &handler, sink, err) &&
              !import.has_failed && check_tool(&import, input->path, err) && describe(&import);
    kineto_processes_free(&import.events.processes);
    kineto_arguments_free(&import.events.arguments);
    kineto_devices_free(&import.events.devices);
    tuple_set_clear(&import.events.event_records);
    return ok;
}

const struct importer kineto_importer = {"PyTorch trace", kineto_reader_probe, decode, true};
