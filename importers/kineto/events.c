#include "importers/kineto/events.h"

#include "engine/base/text.h"
#include "importers/conventions.h"
#include "importers/copy_names.h"
#include "schema/labels.h"

#include <stdio.h>

/* c10::DeviceType */
enum { DEVICE_TYPE_CUDA = 1, DEVICE_TYPE_HIP = 6, DEVICE_TYPE_XPU = 12, DEVICE_TYPE_PRIVATE_USE = 20 };
enum { DOMAIN_DEFAULT, DOMAIN_OPERATORS, DOMAIN_PYTHON };

static int64_t text_of(const struct kineto_events *events, const struct buffer *text)
{
    return text->size ? sink_text(events->sink, text->data, text->size) : VALUE_NULL;
}

/* Kineto writes "none" as -1, or as the largest unsigned 32-bit number. */
static int64_t id_or_null(int64_t id)
{
    return id < 0 || id == UINT32_MAX ? VALUE_NULL : id;
}

static int64_t size_or_null(int64_t size)
{
    return size < 0 ? VALUE_NULL : size;
}

static int64_t nonzero_or_null(int64_t id)
{
    return id ? id : VALUE_NULL;
}

/* A GPU event's pid is its device, and its tid its stream. */
static int64_t device_of(const struct kineto_record *event)
{
    return id_or_null(event->value[event->value[KEY_DEVICE] == VALUE_NULL ? KEY_PID : KEY_DEVICE]);
}

int64_t kineto_events_work_device(const struct kineto_record *event)
{
    enum kineto_category category = event->category;
    bool is_work = category == CATEGORY_KERNEL || category == CATEGORY_MEMCPY || category == CATEGORY_MEMSET;
    return is_work ? device_of(event) : VALUE_NULL;
}

static bool is_of_gpu_memory(const struct kineto_record *event)
{
    int64_t type = event->value[KEY_DEVICE_TYPE];
    return type == DEVICE_TYPE_CUDA || type == DEVICE_TYPE_HIP || type == DEVICE_TYPE_XPU ||
           type == DEVICE_TYPE_PRIVATE_USE;
}

int64_t kineto_events_tensor_device(const struct kineto_record *event)
{
    return is_of_gpu_memory(event) ? id_or_null(event->value[KEY_DEVICE]) : VALUE_NULL;
}

/* A time of 0 among real clock readings is CUPTI's "unknown", which the sink counts and leaves out. */
static int64_t start_of(const struct kineto_events *events, const struct kineto_record *event)
{
    int64_t time = event->value[KEY_START];
    if (time <= -TIME_LIMIT || time >= TIME_LIMIT || (!time && events->zero_ns))
        return VALUE_NULL;
    /* The sink would take a real event of no length at the origin for such a record. */
    if (time && time == events->zero_ns && !event->value[KEY_DURATION])
        return 1;
    return time - events->zero_ns;
}

static bool send(struct kineto_events *events, enum event_kind kind, const union event *out,
                 struct error *err)
{
    events->kinds |= KIND_BIT(kind);
    return sink_event(events->sink, kind, out, err);
}

static void fill_kernel(const struct kineto_events *events, struct kineto_record *event,
                        struct ev_kernel *kernel)
{
    const int64_t *value = event->value;
    *kernel_name_field(kernel, buffer_string(&event->name)) = text_of(events, &event->name);
    kernel->grid_x = value[KEY_GRID];
    kernel->grid_y = value[KEY_GRID_Y];
    kernel->grid_z = value[KEY_GRID_Z];
    kernel->block_x = value[KEY_BLOCK];
    kernel->block_y = value[KEY_BLOCK_Y];
    kernel->block_z = value[KEY_BLOCK_Z];
    kernel->registers = value[KEY_REGISTERS];
    /* Kineto gives only the sum of static and dynamic shared memory. */
    kernel->static_shared_bytes = size_or_null(value[KEY_SHARED_BYTES]);
    kernel->graph = nonzero_or_null(value[KEY_GRAPH]);
    kernel->graph_node = nonzero_or_null(value[KEY_GRAPH_NODE]);
}

static void fill_memcpy(const struct kineto_events *events, struct kineto_record *event,
                        struct ev_memcpy *copy)
{
    const char *name = buffer_string(&event->name);
    copy->bytes = size_or_null(event->value[KEY_BYTES]);
    copy->direction = sink_string(events->sink, copy_names_direction(name));
    copy->src_kind = sink_string(events->sink, copy_names_kind_after(name, "("));
    copy->dst_kind = sink_string(events->sink, copy_names_kind_after(name, "-> "));
    copy->src_device = id_or_null(event->value[KEY_FROM_DEVICE]);
    copy->dst_device = id_or_null(event->value[KEY_TO_DEVICE]);
    copy->graph_node = nonzero_or_null(event->value[KEY_GRAPH_NODE]);
}

static void fill_memset(const struct kineto_events *events, struct kineto_record *event,
                        struct ev_memset *fill)
{
    fill->bytes = size_or_null(event->value[KEY_BYTES]);
    fill->memory_kind = sink_string(events->sink, copy_names_kind_after(buffer_string(&event->name), "("));
    fill->graph_node = nonzero_or_null(event->value[KEY_GRAPH_NODE]);
}

static void fill_sync(const struct kineto_events *events, struct kineto_record *event, struct ev_sync *sync)
{
    /* In the order of CUPTI's numbers, from 1. */
    static const char *const names[] = {"Event Sync", "Stream Wait Event", "Stream Sync", "Context Sync"};
    int64_t type = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (starts_with(buffer_string(&event->name), names[i]))
            type = (int64_t)i + 1;
    sync->type = sink_string(events->sink, label_sync_type(type));
    sync->event = id_or_null(event->value[KEY_CUDA_EVENT]);
    sync->record_correlation = id_or_null(event->value[KEY_RECORD_CORRELATION]);
}

/* Most traces tell of a record only in the waits for it, and there may be several. */
static bool send_record_once(struct kineto_events *events, struct ev_event_record record, struct error *err)
{
    const int64_t key[] = {record.process, record.correlation, record.event};
    size_t count = events->event_records.count;
    if (record.correlation <= 0 || record.event == VALUE_NULL ||
        tuple_set_add(&events->event_records, key) != count)
        return true;
    return send(events, EVENT_EVENT_RECORD, &(union event){.event_record = record}, err);
}

/* A wait does not say which device or context the recording stream belongs to. */
static bool send_awaited_record(struct kineto_events *events, const struct kineto_record *event,
                                const struct ev_sync *sync, struct error *err)
{
    struct ev_event_record record = event_unknown.event_record;
    record.process = sync->process;
    record.stream = id_or_null(event->value[KEY_RECORD_STREAM]);
    record.correlation = sync->record_correlation;
    record.event = sync->event;
    return send_record_once(events, record, err);
}

static bool send_gpu_work(struct kineto_events *events, struct kineto_record *event, struct error *err)
{
    const int64_t *value = event->value;
    union event out = event_unknown;
    /* The four kinds begin with the same fields. */
    out.kernel.start_ns = start_of(events, event);
    out.kernel.duration_ns = value[KEY_DURATION];
    out.kernel.process = kineto_processes_assign(&events->processes, event);
    out.kernel.device = device_of(event);
    out.kernel.context = id_or_null(value[KEY_CONTEXT]);
    out.kernel.stream = id_or_null(value[value[KEY_STREAM] == VALUE_NULL ? KEY_TID : KEY_STREAM]);
    out.kernel.correlation = value[KEY_CORRELATION];
    kineto_devices_use(&events->devices, out.kernel.process, kineto_events_work_device(event));
    switch (event->category) {
    case CATEGORY_KERNEL:
        fill_kernel(events, event, &out.kernel);
        out.kernel.attributes = kineto_arguments_set(&events->arguments, events->sink, event);
        return send(events, EVENT_KERNEL, &out, err);
    case CATEGORY_MEMCPY:
        fill_memcpy(events, event, &out.memcpy);
        return send(events, EVENT_MEMCPY, &out, err);
    case CATEGORY_MEMSET:
        fill_memset(events, event, &out.memset);
        return send(events, EVENT_MEMSET, &out, err);
    case CATEGORY_EVENT_RECORD:
        return send_record_once(events,
                                (struct ev_event_record){.process = out.kernel.process,
                                                         .device = out.kernel.device,
                                                         .context = out.kernel.context,
                                                         .stream = out.kernel.stream,
                                                         .correlation = out.kernel.correlation,
                                                         .event = id_or_null(value[KEY_CUDA_EVENT])},
                                err);
    default:
        fill_sync(events, event, &out.sync);
        return send(events, EVENT_SYNC, &out, err) && send_awaited_record(events, event, &out.sync, err);
    }
}

static void fill_range(const struct kineto_events *events, struct kineto_record *event,
                       struct ev_range *range)
{
    static const char *const domains[] = {[DOMAIN_OPERATORS] = DOMAIN_PYTORCH, [DOMAIN_PYTHON] = "Python"};
    range->domain_id = event->category == CATEGORY_PYTHON ? DOMAIN_PYTHON : DOMAIN_OPERATORS;
    /* Early traces list steps among the operators. */
    if (event->category == CATEGORY_ANNOTATION || starts_with(buffer_string(&event->name), "ProfilerStep#"))
        range->domain_id = DOMAIN_DEFAULT;
    range->domain = sink_string(events->sink, domains[range->domain_id]);
    range->name = text_of(events, &event->name);
    range->style = sink_string(events->sink, STYLE_PUSH_POP);
    range->sequence = size_or_null(event->value[KEY_SEQUENCE]);
    range->forward_thread = nonzero_or_null(event->value[KEY_FORWARD_THREAD]);
    range->unfinished = event->value[KEY_FINISHED] == 0;
    /* To the sink, a range of unknown length is an open one, and one of negative length a faulty one. */
    if (range->duration_ns < 0)
        range->duration_ns = range->unfinished ? VALUE_NULL : -1;
}

static bool send_thread_work(struct kineto_events *events, struct kineto_record *event, struct error *err)
{
    union event out = event_unknown;
    /* The three kinds begin with the same fields. */
    out.range.start_ns = start_of(events, event);
    out.range.duration_ns = event->value[KEY_DURATION];
    out.range.process = kineto_processes_assign(&events->processes, event);
    out.range.tid = event->value[KEY_TID];
    switch (event->category) {
    case CATEGORY_RUNTIME:
    case CATEGORY_DRIVER:
        out.api_call.correlation = event->value[KEY_CORRELATION];
        out.api_call.symbol = text_of(events, &event->name);
        out.api_call.api =
            sink_string(events->sink, event->category == CATEGORY_DRIVER ? "driver" : "runtime");
        return send(events, EVENT_API_CALL, &out, err);
    case CATEGORY_OVERHEAD:
        out.overhead.tid = VALUE_NULL; /* Kineto draws these on a row of their own */
        out.overhead.name = text_of(events, &event->name);
        return send(events, EVENT_OVERHEAD, &out, err);
    default:
        fill_range(events, event, &out.range);
        out.range.attributes = kineto_arguments_set(&events->arguments, events->sink, event);
        return send(events, EVENT_RANGE, &out, err);
    }
}

static bool send_allocation(struct kineto_events *events, const struct kineto_record *event,
                            struct error *err)
{
    int64_t bytes = event->value[KEY_BYTES];
    if (!is_of_gpu_memory(event) || bytes == VALUE_NULL || !bytes)
        return true;
    union event out = event_unknown;
    out.allocation.start_ns = start_of(events, event);
    out.allocation.process = kineto_processes_of_instant(&events->processes, event);
    out.allocation.device =
        events->tensor_device == VALUE_NULL ? kineto_events_tensor_device(event) : events->tensor_device;
    out.allocation.operation = sink_string(events->sink, bytes > 0 ? "Allocation" : "Deallocation");
    out.allocation.memory_kind = sink_string(events->sink, "Device");
    out.allocation.bytes = bytes > 0 ? bytes : -bytes;
    out.allocation.address = event->value[KEY_ADDRESS];
    out.allocation.total_allocated_bytes = size_or_null(event->value[KEY_TOTAL_ALLOCATED]);
    out.allocation.total_reserved_bytes = size_or_null(event->value[KEY_TOTAL_RESERVED]);
    events->lacks_totals |= out.allocation.total_allocated_bytes == VALUE_NULL;
    return send(events, EVENT_ALLOCATION, &out, err);
}

/* Devices and streams are named as processes and threads too, and are told apart by having no host events. */
static bool send_name(struct kineto_events *events, struct kineto_record *event, struct error *err)
{
    int64_t process = kineto_processes_find(&events->processes, event);
    if (process == VALUE_NULL)
        return true;
    union event out = event_unknown;
    if (starts_with(buffer_string(&event->name), "process_name")) {
        out.process_info.process = process;
        out.process_info.name = text_of(events, &event->label);
        return sink_event(events->sink, EVENT_PROCESS_INFO, &out, err);
    }
    if (!starts_with(buffer_string(&event->name), "thread_name") ||
        starts_with(buffer_string(&event->label), "stream "))
        return true;
    out.thread_info.process = process;
    out.thread_info.tid = event->value[KEY_TID];
    out.thread_info.name = text_of(events, &event->label);
    const char *label = buffer_string(&event->label), *open = strchr(label, '('),
               *close = strrchr(label, ')');
    if (starts_with(buffer_string(&event->label), "thread ") && open && close &&
        close > open + 1) /* "thread 12 (python)" */
        out.thread_info.name = sink_text(events->sink, open + 1, (size_t)(close - open - 1));
    return sink_event(events->sink, EVENT_THREAD_INFO, &out, err);
}

static void note_span(struct kineto_events *events, const struct kineto_record *event)
{
    int64_t start = start_of(events, event), duration = event->value[KEY_DURATION], end;
    if (start != VALUE_NULL && duration >= 0 && !__builtin_add_overflow(start, duration, &end) &&
        end > events->end_ns)
        events->end_ns = end;
}

bool kineto_events_send(struct kineto_events *events, struct kineto_record *event, struct error *err)
{
    if (event->phase == 'M')
        return send_name(events, event, err);
    if (event->phase == 'i' || event->phase == 'I')
        return !starts_with(buffer_string(&event->name), "[memory]") || send_allocation(events, event, err);
    if (event->phase == 'C') {
        events->counter_count++;
        return true;
    }
    if (event->phase == 'B' || event->phase == 'E' || event->phase == 'b' || event->phase == 'e') {
        events->half_count += event->category != CATEGORY_IGNORED;
        return true;
    }
    if (event->category == CATEGORY_OTHER && event->phase == 'X' && !events->unknown_count++)
        snprintf(events->unknown_category, sizeof events->unknown_category, "%s",
                 buffer_string(&event->other_category));
    if (event->category == CATEGORY_OTHER || event->category == CATEGORY_IGNORED)
        return true;
    if (event->category == CATEGORY_SPAN) {
        note_span(events, event);
        return true;
    }
    if (!kineto_is_on_host(event) && event->category != CATEGORY_OVERHEAD)
        return send_gpu_work(events, event, err);
    return send_thread_work(events, event, err);
}
