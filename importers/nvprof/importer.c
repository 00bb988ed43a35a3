/* Databases of nvprof and the Visual Profiler: CUPTI's records, a table a kind, of one process. */
#include "importers/importer.h"

#include "importers/table_scan.h"
#include "schema/labels.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define TABLE(name) "CUPTI_ACTIVITY_KIND_" name

enum { MARK_FLAG = 1, START_FLAG = 2, END_FLAG = 4 };

struct nvprof {
    int64_t process;
    struct pair_memo devices; /* by context */
    struct pair_memo markers; /* a started range's place in `started`, by id */
    union event *started;
    size_t started_count, started_capacity;
};

static const char *memory_kind(int64_t number)
{
    return label_memory_kind(number - 1);
}

/* Most tables do not name their process. */
static bool send(struct table_reader *reader, enum event_kind kind, union table_row *row,
                 const struct nvprof *nvprof)
{
    row->slot[event_field_by_type(kind, FIELD_PROCESS)] = nvprof->process;
    return table_send(reader, kind, row);
}

#define SENDER(name, kind)                                                            \
    static bool name(struct table_reader *reader, union table_row *row, void *nvprof) \
    {                                                                                 \
        return send(reader, kind, row, nvprof);                                       \
    }

SENDER(send_kernel, EVENT_KERNEL)
SENDER(send_memcpy, EVENT_MEMCPY)
SENDER(send_memset, EVENT_MEMSET)
SENDER(send_stream, EVENT_STREAM_INFO)
SENDER(send_thread_name, EVENT_THREAD_INFO)
SENDER(send_overhead, EVENT_OVERHEAD)

static bool send_device(struct table_reader *reader, union table_row *row, void *nvprof)
{
    bool is_hidden = row->extra[0] == 0;
    return is_hidden || send(reader, EVENT_DEVICE_INFO, row, nvprof);
}

static bool send_context(struct table_reader *reader, union table_row *row, void *context)
{
    struct nvprof *nvprof = context;
    pair_memo_put(&nvprof->devices, row->event.context_info.context, 0, row->event.context_info.device);
    return send(reader, EVENT_CONTEXT_INFO, row, nvprof);
}

static bool send_event_record(struct table_reader *reader, union table_row *row, void *context)
{
    struct nvprof *nvprof = context;
    row->event.event_record.device = pair_memo_get(&nvprof->devices, row->event.event_record.context, 0);
    return send(reader, EVENT_EVENT_RECORD, row, nvprof);
}

static bool send_sync(struct table_reader *reader, union table_row *row, void *context)
{
    const struct nvprof *nvprof = context;
    row->event.sync.device = pair_memo_get(&nvprof->devices, row->event.sync.context, 0);
    return send(reader, EVENT_SYNC, row, nvprof);
}

static bool send_call(struct table_reader *reader, union table_row *row, const struct nvprof *nvprof,
                      bool is_driver)
{
    static const char *const runtime[] = {
#include "importers/nvprof/runtime_calls.inc"
    };
    static const char *const driver[] = {
#include "importers/nvprof/driver_calls.inc"
    };
    uint64_t number = (uint64_t)row->extra[0];
    const char *name = number >= (is_driver ? COUNT_OF(driver) : COUNT_OF(runtime))
                           ? NULL
                           : (is_driver ? driver : runtime)[number];
    char numbered[48];
    if (!name)
        snprintf(numbered, sizeof numbered, "%s call %" PRId64, is_driver ? "driver" : "runtime",
                 row->extra[0]);
    row->event.api_call.symbol = sink_string(reader->sink, name ? name : numbered);
    return send(reader, EVENT_API_CALL, row, nvprof);
}

static bool send_runtime_call(struct table_reader *reader, union table_row *row, void *nvprof)
{
    return send_call(reader, row, nvprof, false);
}

static bool send_driver_call(struct table_reader *reader, union table_row *row, void *nvprof)
{
    return send_call(reader, row, nvprof, true);
}

/* A row of the unified-memory table is read as a memcpy, with the counter's kind and flags as extras. */
static bool send_unified_memory(struct table_reader *reader, union table_row *row, void *nvprof)
{
    enum { TO_DEVICE = 1, TO_HOST, CPU_FAULT, GPU_FAULT, BETWEEN_DEVICES = 8, FIRST_UNIFIED_DIRECTION = 11 };
    struct ev_memcpy *copy = &row->event.memcpy;
    int64_t counter = row->extra[0], flags = row->extra[1];
    if (counter == CPU_FAULT || counter == GPU_FAULT) {
        union table_row fault = {.event = event_unknown};
        bool is_cpu = counter == CPU_FAULT;
        fault.event.page_fault.start_ns = copy->start_ns;
        fault.event.page_fault.duration_ns = is_cpu ? 0 : copy->duration_ns;
        fault.event.page_fault.device = is_cpu ? VALUE_NULL : copy->src_device;
        fault.event.page_fault.side = sink_string(reader->sink, is_cpu ? "CPU" : "GPU");
        fault.event.page_fault.address = copy->address;
        fault.event.page_fault.faults = is_cpu ? 1 : copy->bytes;
        fault.event.page_fault.access =
            sink_string(reader->sink, is_cpu || flags == VALUE_NULL ? NULL : label_fault_access(flags));
        return send(reader, EVENT_PAGE_FAULT, &fault, nvprof);
    }
    if (counter != TO_DEVICE && counter != TO_HOST && counter != BETWEEN_DEVICES)
        return true;
    copy->device = counter == TO_HOST ? copy->src_device : copy->dst_device;
    copy->src_device = counter == TO_DEVICE ? VALUE_NULL : copy->src_device;
    copy->dst_device = counter == TO_HOST ? VALUE_NULL : copy->dst_device;
    copy->direction = sink_string(
        reader->sink, label_copy_direction(FIRST_UNIFIED_DIRECTION +
                                           (counter == BETWEEN_DEVICES ? 2 : counter - TO_DEVICE)));
    copy->migration_cause =
        sink_string(reader->sink, flags == VALUE_NULL ? NULL : label_migration_cause(flags));
    return send(reader, EVENT_MEMCPY, row, nvprof);
}

/* One row holds both the allocation and, unless its end is 0, the release. */
static bool send_memory(struct table_reader *reader, union table_row *row, void *nvprof)
{
    row->event.allocation.operation = sink_string(reader->sink, "Allocation");
    if (!send(reader, EVENT_ALLOCATION, row, nvprof))
        return false;
    row->event.allocation.operation = sink_string(reader->sink, "Deallocation");
    row->event.allocation.start_ns = row->extra[0];
    return row->extra[0] == VALUE_NULL || send(reader, EVENT_ALLOCATION, row, nvprof);
}

/* A marker's row is read as a range, with its flags and id as extras. Ends may be stored before starts,
 * so this first pass leaves them out. */
static bool start_marker(struct table_reader *reader, union table_row *row, void *context)
{
    struct nvprof *nvprof = context;
    struct ev_range *range = &row->event.range;
    int64_t flags = row->extra[0];
    if (flags & MARK_FLAG) {
        union table_row mark = {.event = event_unknown};
        mark.event.mark.start_ns = range->start_ns;
        mark.event.mark.tid = range->tid;
        mark.event.mark.name = range->name;
        mark.event.mark.domain = range->domain;
        return send(reader, EVENT_MARK, &mark, nvprof);
    }
    if (flags & START_FLAG) {
        range->process = nvprof->process;
        range->unfinished = 0;
        nvprof->started = memory_reserve(nvprof->started, &nvprof->started_capacity,
                                         nvprof->started_count + 1, sizeof row->event);
        pair_memo_put(&nvprof->markers, row->extra[1], 0, (int64_t)nvprof->started_count);
        nvprof->started[nvprof->started_count++] = row->event;
    }
    return true;
}

/* CUPTI does not tell push/pop from start/end. Only a range that changes threads is surely the latter. */
static bool end_marker(struct table_reader *reader, union table_row *row, void *context)
{
    const struct nvprof *nvprof = context;
    const struct ev_range *end = &row->event.range;
    int64_t place = row->extra[0] & END_FLAG ? pair_memo_get(&nvprof->markers, row->extra[1], 0) : VALUE_NULL;
    if (place == VALUE_NULL || end->start_ns == VALUE_NULL ||
        nvprof->started[place].range.start_ns == VALUE_NULL)
        return true;
    struct ev_range *range = &nvprof->started[place].range;
    range->duration_ns = end->start_ns - range->start_ns;
    if (end->tid != range->tid) {
        range->end_tid = end->tid;
        range->style = sink_string(reader->sink, STYLE_START_END);
    }
    return true;
}

#define INTERVAL(member) \
    ESSENTIAL("start", member, start_ns, AS_TIME), ESSENTIAL("end", member, duration_ns, AS_END)
#define GPU_WORK(member)                                                                                 \
    INTERVAL(member), COLUMN("deviceId", member, device, AS_INTEGER),                                    \
        COLUMN("contextId", member, context, AS_INTEGER), COLUMN("streamId", member, stream, AS_UINT32), \
        COLUMN("runtimeCorrelationId", member, correlation, AS_NONZERO),                                 \
        COLUMN("correlationId", member, correlation, AS_UINT32),                                         \
        COLUMN("graphNodeId", member, graph_node, AS_NONZERO)
#define NUMBER(name, member, field) COLUMN(name, member, field, AS_INTEGER)

#define KERNEL_TABLE(name)                                                \
    {                                                                     \
        TABLE(name), EVENT_KERNEL,                                        \
            {GPU_WORK(kernel),                                            \
             ESSENTIAL("name", kernel, mangled_name, AS_STRING_ID),       \
             NUMBER("gridX", kernel, grid_x),                             \
             NUMBER("gridY", kernel, grid_y),                             \
             NUMBER("gridZ", kernel, grid_z),                             \
             NUMBER("blockX", kernel, block_x),                           \
             NUMBER("blockY", kernel, block_y),                           \
             NUMBER("blockZ", kernel, block_z),                           \
             NUMBER("registersPerThread", kernel, registers),             \
             NUMBER("staticSharedMemory", kernel, static_shared_bytes),   \
             NUMBER("dynamicSharedMemory", kernel, dynamic_shared_bytes), \
             NUMBER("localMemoryPerThread", kernel, local_bytes),         \
             COLUMN("graphId", kernel, graph, AS_NONZERO)},               \
            .visit = send_kernel                                          \
    }
#define MEMCPY_TABLE(name)                                                  \
    {                                                                       \
        TABLE(name), EVENT_MEMCPY,                                          \
            {GPU_WORK(memcpy),                                              \
             NUMBER("bytes", memcpy, bytes),                                \
             LABELLED("copyKind", memcpy, direction, label_copy_direction), \
             LABELLED("srcKind", memcpy, src_kind, memory_kind),            \
             LABELLED("dstKind", memcpy, dst_kind, memory_kind),            \
             NUMBER("srcDeviceId", memcpy, src_device),                     \
             NUMBER("dstDeviceId", memcpy, dst_device)},                    \
            .visit = send_memcpy                                            \
    }
#define CALL_TABLE(name, word, visitor)                                 \
    {                                                                   \
        TABLE(name), EVENT_API_CALL,                                    \
            {INTERVAL(api_call),                                        \
             ESSENTIAL_EXTRA("cbid", 0, AS_INTEGER),                    \
             COLUMN("threadId", api_call, tid, AS_UINT32),              \
             COLUMN("correlationId", api_call, correlation, AS_UINT32), \
             NUMBER("returnValue", api_call, result),                   \
             CONSTANT(word, api_call, api)},                            \
            .visit = visitor                                            \
    }
#define MARKER_TABLE(visitor)                                  \
    {                                                          \
        TABLE("MARKER"), EVENT_RANGE,                          \
            {ESSENTIAL("timestamp", range, start_ns, AS_TIME), \
             ESSENTIAL_EXTRA("flags", 0, AS_INTEGER),          \
             ESSENTIAL_EXTRA("id", 1, AS_INTEGER),             \
             COLUMN("objectId", range, process, AS_OBJECT),    \
             COLUMN("name", range, name, AS_NAME_ID),          \
             COLUMN("domain", range, domain, AS_NAME_ID),      \
             CONSTANT(STYLE_PUSH_POP, range, style)},          \
            .visit = visitor                                   \
    }

static const char *overhead_name(int64_t kind)
{
    static const char *const names[] = {"Driver JIT compiler", "CUPTI Buffer flush", "CUPTI Instrumentation",
                                        "CUPTI Resource Management"};
    return kind > 0 && kind >> 16 < (int64_t)COUNT_OF(names) ? names[kind >> 16] : "Unknown";
}

static const char *overhead_cause(int64_t kind)
{
    return kind == 1 ? "cuda" : "profiler";
}

/* Contexts come before the syncs that need their devices. */
static const struct table_map tables[] = {
    {TABLE("DEVICE"),
     EVENT_DEVICE_INFO,
     {ESSENTIAL("id", device_info, device, AS_INTEGER), COLUMN("name", device_info, name, AS_NAME_ID),
      COLUMN("uuid", device_info, uuid, AS_UUID),
      NUMBER("computeCapabilityMajor", device_info, compute_major),
      NUMBER("computeCapabilityMinor", device_info, compute_minor),
      NUMBER("numMultiprocessors", device_info, sm_count),
      NUMBER("globalMemorySize", device_info, memory_bytes),
      COLUMN("globalMemoryBandwidth", device_info, memory_bandwidth, AS_THOUSANDS),
      COLUMN("coreClockRate", device_info, clock_hz, AS_THOUSANDS), EXTRA("isCudaVisible", 0, AS_INTEGER)},
     .visit = send_device},
    {TABLE("CONTEXT"),
     EVENT_CONTEXT_INFO,
     {ESSENTIAL("contextId", context_info, context, AS_INTEGER), NUMBER("deviceId", context_info, device),
      NUMBER("nullStreamId", context_info, null_stream)},
     .visit = send_context},
    {TABLE("STREAM"),
     EVENT_STREAM_INFO,
     {ESSENTIAL("streamId", stream_info, stream, AS_UINT32), NUMBER("contextId", stream_info, context),
      COLUMN("priority", stream_info, priority, AS_INT32),
      LABELLED("flag", stream_info, type, label_stream_type)},
     .visit = send_stream},
    {TABLE("NAME"),
     EVENT_THREAD_INFO,
     {ESSENTIAL("objectId", thread_info, process, AS_OBJECT), ESSENTIAL_EXTRA("objectKind", 0, AS_INTEGER),
      COLUMN("name", thread_info, name, AS_NAME_ID)},
     "objectKind = 2" /* threads; a process is named by its command line */,
     .visit = send_thread_name},
    KERNEL_TABLE("CONCURRENT_KERNEL"),
    KERNEL_TABLE("KERNEL"),
    MEMCPY_TABLE("MEMCPY"),
    MEMCPY_TABLE("MEMCPY2"),
    {TABLE("MEMSET"),
     EVENT_MEMSET,
     {GPU_WORK(memset), NUMBER("bytes", memset, bytes), NUMBER("value", memset, value),
      LABELLED("memoryKind", memset, memory_kind, memory_kind)},
     .visit = send_memset},
    CALL_TABLE("RUNTIME", "runtime", send_runtime_call),
    CALL_TABLE("DRIVER", "driver", send_driver_call),
    {TABLE("SYNCHRONIZATION"),
     EVENT_SYNC,
     {INTERVAL(sync), NUMBER("contextId", sync, context), COLUMN("streamId", sync, stream, AS_CUPTI_ID),
      COLUMN("correlationId", sync, correlation, AS_UINT32), LABELLED("type", sync, type, label_sync_type),
      COLUMN("cudaEventId", sync, event, AS_CUPTI_ID)},
     .visit = send_sync},
    {TABLE("CUDA_EVENT"),
     EVENT_EVENT_RECORD,
     {NUMBER("contextId", event_record, context), COLUMN("streamId", event_record, stream, AS_CUPTI_ID),
      COLUMN("correlationId", event_record, correlation, AS_UINT32),
      ESSENTIAL("eventId", event_record, event, AS_CUPTI_ID)},
     .visit = send_event_record},
    {TABLE("UNIFIED_MEMORY_COUNTER"),
     EVENT_MEMCPY,
     {INTERVAL(memcpy), ESSENTIAL_EXTRA("counterKind", 0, AS_INTEGER), EXTRA("flags", 1, AS_INTEGER),
      NUMBER("value", memcpy, bytes), NUMBER("address", memcpy, address),
      COLUMN("srcId", memcpy, src_device, AS_CUPTI_ID), COLUMN("dstId", memcpy, dst_device, AS_CUPTI_ID),
      CONSTANT("Managed", memcpy, src_kind), CONSTANT("Managed", memcpy, dst_kind)},
     .visit = send_unified_memory},
    {TABLE("MEMORY"),
     EVENT_ALLOCATION,
     {ESSENTIAL("start", allocation, start_ns, AS_TIME), EXTRA("end", 0, AS_TIME),
      NUMBER("deviceId", allocation, device), NUMBER("contextId", allocation, context),
      NUMBER("bytes", allocation, bytes), NUMBER("address", allocation, address),
      LABELLED("memoryKind", allocation, memory_kind, memory_kind),
      COLUMN("name", allocation, name, AS_NAME_ID)},
     .visit = send_memory},
    {TABLE("OVERHEAD"),
     EVENT_OVERHEAD,
     {INTERVAL(overhead), COLUMN("objectId", overhead, process, AS_OBJECT),
      LABELLED("overheadKind", overhead, name, overhead_name),
      LABELLED("overheadKind", overhead, cause, overhead_cause)},
     .visit = send_overhead},
    MARKER_TABLE(start_marker),
    MARKER_TABLE(end_marker),
};

/* The origin is the last whole second before the first record, so that no real time is 0. */
static void read_clock(struct table_reader *reader)
{
    enum { SECOND = 1000000000 };
    int64_t first = INT64_MAX, last = 0;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        bool is_marker = tables[i].kind == EVENT_RANGE;
        int64_t start = table_measure(
            reader, is_marker ? "min(nullif(timestamp, 0))" : "min(nullif(start, 0))", tables[i].name);
        int64_t end = table_measure(reader, is_marker ? "max(timestamp)" : "max(end)", tables[i].name);
        first = start > 0 && start < first ? start : first;
        last = end > last ? end : last;
    }
    reader->origin_ns = first == INT64_MAX ? 1 : (first - 1) / SECOND * SECOND + (first <= SECOND);
    sink_clock(reader->sink, first > SECOND && first < INT64_MAX ? reader->origin_ns : VALUE_NULL,
               last ? last - reader->origin_ns : VALUE_NULL);
}

static bool describe(struct table_reader *reader, struct nvprof *nvprof)
{
    int64_t pid = table_measure(reader, "processId", TABLE("RUNTIME")),
            version = table_measure(reader, "version", "Version");
    pid = pid == VALUE_NULL ? table_measure(reader, "processId", TABLE("DRIVER")) : pid;
    nvprof->process = process_key(0, pid == VALUE_NULL ? 0 : (uint32_t)pid);
    char schema[24];
    snprintf(schema, sizeof schema, "%" PRId64, version);
    sink_setting(reader->sink, "tool.name", "nvprof");
    sink_setting(reader->sink, "tool.schema", version == VALUE_NULL ? NULL : schema);
    sink_format(reader->sink, "an nvprof database",
                KIND_BIT(EVENT_KERNEL) | KIND_BIT(EVENT_MEMCPY) | KIND_BIT(EVENT_MEMSET) |
                    KIND_BIT(EVENT_API_CALL) | KIND_BIT(EVENT_SYNC) | KIND_BIT(EVENT_RANGE) |
                    KIND_BIT(EVENT_MARK) | KIND_BIT(EVENT_OPENACC_CALL) | KIND_BIT(EVENT_ALLOCATION) |
                    KIND_BIT(EVENT_PAGE_FAULT) | KIND_BIT(EVENT_OVERHEAD) | KIND_BIT(EVENT_EVENT_RECORD));
    if (table_measure(reader, "count(1)", TABLE("KERNEL")) > 0)
        sink_caveat(reader->sink, EVENT_KERNEL, "kernels_serialized",
                    "nvprof ran the kernels one at a time, as it does to collect metrics, so gaps and "
                    "overlap are not the program's own");
    union table_row row = {.event = event_unknown};
    return send(reader, EVENT_PROCESS_INFO, &row, nvprof);
}

static bool is_nvprof(struct database *database)
{
    return database_has_table(database, "StringTable");
}

static bool probe(const struct input *input)
{
    return database_probe(input, is_nvprof);
}

static bool decode(const struct input *input, struct sink *sink, struct error *err)
{
    struct table_reader reader;
    struct nvprof nvprof = {0};
    bool ok = table_reader_open(&reader, input, sink, "StringTable", "_id_", err) &&
              database_confirm(&reader.database, is_nvprof, err) && describe(&reader, &nvprof);
    if (ok) {
        read_clock(&reader);
        table_expect(&reader, tables, COUNT_OF(tables));
    }
    for (size_t i = 0; ok && i < COUNT_OF(tables); i++)
        ok = table_scan(&reader, &tables[i], &nvprof);
    for (size_t i = 0; ok && i < nvprof.started_count; i++)
        ok = sink_event(sink, EVENT_RANGE, &nvprof.started[i], err);
    ok = table_reader_close(&reader, ok);
    pair_memo_free(&nvprof.devices);
    pair_memo_free(&nvprof.markers);
    free(nvprof.started);
    return ok;
}

/* Kinds share tables here, and the origin takes a pass over them all. */
const struct importer nvprof_importer = {"nvprof database", probe, decode, true};
