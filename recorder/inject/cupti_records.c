#include "recorder/inject/cupti_records.h"

#include "recorder/inject/cupti_chatter.h"
#include "recorder/inject/system.h"
#include "schema/labels.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NO_ID UINT32_MAX

enum { RECORDS_A_LOCK = 256, UNIFIED_TO_DEVICE = 11, UNIFIED_TO_HOST, UNIFIED_BETWEEN_DEVICES };

static int64_t text(struct translator *translator, const char *string)
{
    return encoder_text(&translator->recording->encoder, string);
}

/* For a string that cannot change while a buffer is being read: one of CUPTI's, or a constant. */
static int64_t shared_text(struct translator *translator, const char *string)
{
    uint64_t hash = (uintptr_t)string * 0x9e3779b97f4a7c15U;
    struct recent_text *recent =
        &translator->recent_texts[(hash ^ hash >> 29) * 0xbf58476d1ce4e5b9U >> (64 - RECENT_TEXT_BITS)];
    if (recent->string != string || recent->round != translator->text_round)
        *recent = (struct recent_text){string, translator->text_round, text(translator, string)};
    return recent->id;
}

static int64_t unless(uint64_t value, uint64_t absent)
{
    return value == absent ? VALUE_NULL : (int64_t)value;
}

static int64_t memory_kind(struct translator *translator, int64_t cupti_kind)
{
    return shared_text(translator, label_memory_kind(cupti_kind - 1));
}

static int64_t time_of(const struct translator *translator, uint64_t timestamp)
{
    return (int64_t)(timestamp - atomic_load_explicit(&translator->clock_origin, memory_order_relaxed));
}

static void emit(struct translator *translator, enum event_kind kind, const union event *event)
{
    encoder_add(&translator->recording->encoder, kind, event);
}

void translator_release_held(struct translator *translator, int64_t settled_ns)
{
    translator->invalid += window_filter_release(&translator->filter, translator->recording, settled_ns);
}

static inline bool passes(struct translator *translator, enum event_kind kind, const union event *event)
{
    return translator->recording->windows.is_everything ||
           window_filter_passes(&translator->filter, translator->recording, kind, event);
}

/* Work that was launched after a window is no loss, though the window's last flush finds it unfinished. */
__attribute__((noinline)) static void count_invalid(struct translator *translator, enum event_kind kind,
                                                    union event *event, uint64_t start)
{
    event->kernel.start_ns = start ? time_of(translator, start) : config_now(translator->recording->config);
    event->kernel.duration_ns = VALUE_NULL;
    if (passes(translator, kind, event))
        translator->invalid++;
}

/* Fills in the start, duration and process, with which every interval's fields begin. */
static inline void emit_interval(struct translator *translator, enum event_kind kind, union event *event,
                                 uint64_t start, uint64_t end)
{
    if (!start || end < start) {
        count_invalid(translator, kind, event, start);
        return;
    }
    event->kernel.start_ns = time_of(translator, start);
    event->kernel.duration_ns = (int64_t)(end - start);
    event->kernel.process = translator->recording->encoder.process;
    if (passes(translator, kind, event))
        emit(translator, kind, event);
}

#define SET_GPU_PLACE(work, record)                    \
    do {                                               \
        (work)->device = (record)->deviceId;           \
        (work)->context = (record)->contextId;         \
        (work)->stream = (record)->streamId;           \
        (work)->correlation = (record)->correlationId; \
    } while (0)

#define SET_COPY(copy, record)                                                                 \
    do {                                                                                       \
        SET_GPU_PLACE(copy, record);                                                           \
        (copy)->graph_node = unless((record)->graphNodeId, 0);                                 \
        (copy)->bytes = (int64_t)(record)->bytes;                                              \
        (copy)->direction = shared_text(translator, label_copy_direction((record)->copyKind)); \
        (copy)->src_kind = memory_kind(translator, (record)->srcKind);                         \
        (copy)->dst_kind = memory_kind(translator, (record)->dstKind);                         \
    } while (0)

static void read_kernel(struct translator *translator, const CUpti_ActivityKernel8 *record,
                        union event *event)
{
    event->kernel = event_unknown.kernel;
    struct ev_kernel *kernel = &event->kernel;
    SET_GPU_PLACE(kernel, record);
    kernel->graph_node = unless(record->graphNodeId, 0);
    kernel->graph = unless(record->graphId, 0);
    kernel->mangled_name = shared_text(translator, record->name);
    kernel->grid_x = record->gridX;
    kernel->grid_y = record->gridY;
    kernel->grid_z = record->gridZ;
    kernel->block_x = record->blockX;
    kernel->block_y = record->blockY;
    kernel->block_z = record->blockZ;
    kernel->registers = record->registersPerThread;
    kernel->static_shared_bytes = record->staticSharedMemory;
    kernel->dynamic_shared_bytes = record->dynamicSharedMemory;
    kernel->local_bytes = record->localMemoryPerThread;
    kernel->cluster_x = unless(record->clusterX, 0);
    kernel->cluster_y = unless(record->clusterY, 0);
    kernel->cluster_z = unless(record->clusterZ, 0);
    kernel->executed_shared_bytes = record->sharedMemoryExecuted;
    emit_interval(translator, EVENT_KERNEL, event, record->start, record->end);
}

static void read_memcpy(struct translator *translator, const CUpti_ActivityMemcpy5 *record,
                        union event *event)
{
    SET_COPY(&event->memcpy, record);
    if (record->runtimeCorrelationId) /* the call that the program itself made */
        event->memcpy.correlation = record->runtimeCorrelationId;
    emit_interval(translator, EVENT_MEMCPY, event, record->start, record->end);
}

static void read_peer_copy(struct translator *translator, const CUpti_ActivityMemcpyPtoP4 *record,
                           union event *event)
{
    SET_COPY(&event->memcpy, record);
    event->memcpy.src_device = record->srcDeviceId;
    event->memcpy.dst_device = record->dstDeviceId;
    emit_interval(translator, EVENT_MEMCPY, event, record->start, record->end);
}

static void read_memset(struct translator *translator, const CUpti_ActivityMemset4 *record,
                        union event *event)
{
    SET_GPU_PLACE(&event->memset, record);
    event->memset.graph_node = unless(record->graphNodeId, 0);
    event->memset.bytes = (int64_t)record->bytes;
    event->memset.memory_kind = memory_kind(translator, record->memoryKind);
    event->memset.value = record->value;
    emit_interval(translator, EVENT_MEMSET, event, record->start, record->end);
}

static void read_graph(struct translator *translator, const CUpti_ActivityGraphTrace *record,
                       union event *event)
{
    SET_GPU_PLACE(&event->graph, record);
    event->graph.graph = record->graphId;
    emit_interval(translator, EVENT_GRAPH, event, record->start, record->end);
}

static void name_thread(struct translator *translator, uint32_t tid)
{
    uint32_t *known = &translator->named_threads[tid % KNOWN_THREADS];
    char name[32];
    if (*known != tid && system_thread_name(tid, name, sizeof name))
        encoder_thread_name(&translator->recording->encoder, tid, name, strlen(name), false);
    *known = tid;
}

static int64_t call_symbol(struct translator *translator, bool is_driver, uint32_t id)
{
    int64_t *known = id < CALL_IDS ? &translator->calls[is_driver][id].text : &(int64_t){0};
    if (*known <= 0) {
        const char *name = id < CALL_IDS ? translator->calls[is_driver][id].name : NULL;
        char numbered[32];
        snprintf(numbered, sizeof numbered, "%s call %u", is_driver ? "driver" : "runtime", id);
        *known = text(translator, name ? name : numbered) + 1;
    }
    return *known - 1;
}

static bool is_own_thread(const struct translator *translator, uint32_t tid)
{
    return tid && tid == atomic_load_explicit(&translator->own_tid, memory_order_relaxed);
}

static void read_call(struct translator *translator, const CUpti_ActivityAPI *record, union event *event)
{
    bool is_driver = record->kind == CUPTI_ACTIVITY_KIND_DRIVER;
    struct ev_api_call *call = &event->api_call;
    if (is_own_thread(translator, record->threadId) ||
        (record->cbid < CALL_IDS && translator->calls[is_driver][record->cbid].is_chatter))
        return;
    *call = event_unknown.api_call;
    name_thread(translator, record->threadId);
    call->tid = record->threadId;
    call->correlation = record->correlationId;
    call->symbol = call_symbol(translator, is_driver, record->cbid);
    call->api = translator->api_texts[is_driver];
    call->result = record->returnValue;
    emit_interval(translator, EVENT_API_CALL, event, record->start, record->end);
}

static int64_t device_of(const struct translator *translator, uint32_t context)
{
    size_t slot = context % KNOWN_CONTEXTS;
    return context && translator->contexts[slot].context == context ? translator->contexts[slot].device
                                                                    : VALUE_NULL;
}

static void read_sync(struct translator *translator, const CUpti_ActivitySynchronization *record,
                      union event *event)
{
    event->sync.device = device_of(translator, record->contextId);
    event->sync.context = record->contextId;
    event->sync.stream = unless(record->streamId, NO_ID);
    event->sync.correlation = record->correlationId;
    event->sync.type = shared_text(translator, label_sync_type(record->type));
    event->sync.event = unless(record->cudaEventId, NO_ID);
    emit_interval(translator, EVENT_SYNC, event, record->start, record->end);
}

/* Kept whatever the window: a wait inside one can be for an event that was recorded before it. */
static void read_event_record(struct translator *translator, const CUpti_ActivityCudaEvent *record,
                              union event *event)
{
    event->event_record.process = translator->recording->encoder.process;
    event->event_record.device = device_of(translator, record->contextId);
    event->event_record.context = record->contextId;
    event->event_record.stream = unless(record->streamId, NO_ID);
    event->event_record.correlation = record->correlationId;
    event->event_record.event = record->eventId;
    emit(translator, EVENT_EVENT_RECORD, event);
}

/* Newer kinds than the headers know are numbered alike: 1 for the compiler, and the rest from 1 << 16. */
static void read_overhead(struct translator *translator, const CUpti_ActivityOverhead *record,
                          union event *event)
{
    static const struct {
        const char *name, *cause;
    } kinds[] = {
        {"Driver Compiler", "cuda"},
        {"Buffer Flush", "profiler"},
        {"Instrumentation", "profiler"},
        {"Resource", "profiler"},
        {"Runtime Triggered Module Loading", "cuda"},
        {"Lazy Function Loading", "cuda"},
        {"Command Buffer Full", "cuda"},
        {"Activity Buffer Request", "profiler"},
        {"UVM Activity Init", "profiler"},
    };
    bool is_on_thread = record->objectKind == CUPTI_ACTIVITY_OBJECT_THREAD;
    if (is_on_thread && is_own_thread(translator, record->objectId.pt.threadId))
        return;
    size_t number = (uint32_t)record->overheadKind >> 16;
    bool is_known = record->overheadKind && number < sizeof kinds / sizeof *kinds;
    event->overhead.tid = is_on_thread ? record->objectId.pt.threadId : VALUE_NULL;
    event->overhead.name = shared_text(translator, is_known ? kinds[number].name : "Unknown");
    event->overhead.cause = is_known ? shared_text(translator, kinds[number].cause) : VALUE_NULL;
    emit_interval(translator, EVENT_OVERHEAD, event, record->start, record->end);
}

/* Kept whatever the window: what is in use during one depends on all that went before. */
static void read_allocation(struct translator *translator, const CUpti_ActivityMemory3 *record,
                            union event *event)
{
    bool is_release = record->memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE;
    event->allocation =
        (struct ev_allocation){.start_ns = time_of(translator, record->timestamp),
                               .process = translator->recording->encoder.process,
                               .device = unless(record->deviceId, NO_ID),
                               .context = unless(record->contextId, NO_ID),
                               .correlation = record->correlationId,
                               .operation = text(translator, is_release ? "Deallocation" : "Allocation"),
                               .memory_kind = memory_kind(translator, record->memoryKind),
                               .bytes = (int64_t)record->bytes,
                               .address = (int64_t)record->address,
                               .name = text(translator, record->name)};
    if (record->timestamp)
        emit(translator, EVENT_ALLOCATION, event);
    else
        translator->invalid++;
}

static void read_migration(struct translator *translator, const CUpti_ActivityUnifiedMemoryCounter2 *record,
                           int direction, union event *event)
{
    struct ev_memcpy *copy = &event->memcpy;
    copy->src_device = direction == UNIFIED_TO_DEVICE ? VALUE_NULL : record->srcId;
    copy->dst_device = direction == UNIFIED_TO_HOST ? VALUE_NULL : record->dstId;
    copy->device = direction == UNIFIED_TO_HOST ? record->srcId : record->dstId;
    copy->correlation = 0;
    copy->bytes = (int64_t)record->value;
    copy->direction = shared_text(translator, label_copy_direction(direction));
    copy->src_kind = copy->dst_kind = memory_kind(translator, CUPTI_ACTIVITY_MEMORY_KIND_MANAGED);
    copy->migration_cause = shared_text(translator, label_migration_cause(record->flags));
    copy->address = (int64_t)record->address;
    emit_interval(translator, EVENT_MEMCPY, event, record->start, record->end);
}

static void read_page_fault(struct translator *translator, const CUpti_ActivityUnifiedMemoryCounter2 *record,
                            bool is_cpu, union event *event)
{
    struct ev_page_fault *fault = &event->page_fault;
    fault->side = text(translator, is_cpu ? "CPU" : "GPU");
    fault->address = (int64_t)record->address;
    fault->faults = is_cpu ? 1 : (int64_t)record->value;
    if (is_cpu) {
        char counter[24];
        snprintf(counter, sizeof counter, "0x%llx", (unsigned long long)record->value);
        fault->instruction = text(translator, counter);
    } else {
        fault->device = record->srcId;
        fault->access = shared_text(translator, label_fault_access(record->flags));
    }
    emit_interval(translator, EVENT_PAGE_FAULT, event, record->start, is_cpu ? record->start : record->end);
}

static void read_unified_memory(struct translator *translator,
                                const CUpti_ActivityUnifiedMemoryCounter2 *record, union event *event)
{
    if (record->counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD)
        read_migration(translator, record, UNIFIED_TO_DEVICE, event);
    else if (record->counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH)
        read_migration(translator, record, UNIFIED_TO_HOST, event);
    else if (record->counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD)
        read_migration(translator, record, UNIFIED_BETWEEN_DEVICES, event);
    else if (record->counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT)
        read_page_fault(translator, record, true, event);
    else if (record->counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT)
        read_page_fault(translator, record, false, event);
}

/* CUPTI lists hidden GPUs too, under ids that the process's own could be mistaken for. */
static void read_device(struct translator *translator, const CUpti_ActivityDevice4 *record,
                        union event *event)
{
    if (!record->isCudaVisible)
        return;
    char uuid[UUID_TEXT_BYTES];
    struct ev_device_info *device = &event->device_info;
    device->process = translator->recording->encoder.process;
    device->device = record->id;
    device->name = text(translator, record->name);
    device->uuid =
        text(translator, label_uuid(record->isMigEnabled ? record->migUuid.bytes : record->uuid.bytes, uuid));
    device->compute_major = record->computeCapabilityMajor;
    device->compute_minor = record->computeCapabilityMinor;
    device->sm_count = record->numMultiprocessors;
    device->memory_bytes = (int64_t)record->globalMemorySize;
    device->memory_bandwidth = (int64_t)(record->globalMemoryBandwidth * 1000);
    device->clock_hz = (int64_t)record->coreClockRate * 1000;
    emit(translator, EVENT_DEVICE_INFO, event);
}

static void read_context(struct translator *translator, const CUpti_ActivityContext *record,
                         union event *event)
{
    translator->contexts[record->contextId % KNOWN_CONTEXTS].context = record->contextId;
    translator->contexts[record->contextId % KNOWN_CONTEXTS].device = record->deviceId;
    event->context_info.process = translator->recording->encoder.process;
    event->context_info.device = record->deviceId;
    event->context_info.context = record->contextId;
    event->context_info.null_stream = record->nullStreamId;
    emit(translator, EVENT_CONTEXT_INFO, event);
}

static void read_stream(struct translator *translator, const CUpti_ActivityStream *record, union event *event)
{
    event->stream_info.process = translator->recording->encoder.process;
    event->stream_info.stream = record->streamId;
    event->stream_info.context = record->contextId;
    event->stream_info.priority = (int32_t)record->priority;
    event->stream_info.type = shared_text(translator, label_stream_type(record->flag));
    emit(translator, EVENT_STREAM_INFO, event);
}

__attribute__((noinline)) static void read_rarer_record(struct translator *translator, const void *record)
{
    union event event = event_unknown;
    switch (((const CUpti_Activity *)record)->kind) {
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        read_memcpy(translator, record, &event);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        read_peer_copy(translator, record, &event);
        break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        read_memset(translator, record, &event);
        break;
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE:
        read_graph(translator, record, &event);
        break;
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION:
        read_sync(translator, record, &event);
        break;
    case CUPTI_ACTIVITY_KIND_CUDA_EVENT:
        read_event_record(translator, record, &event);
        break;
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
        read_overhead(translator, record, &event);
        break;
    case CUPTI_ACTIVITY_KIND_MEMORY2:
        read_allocation(translator, record, &event);
        break;
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
        read_unified_memory(translator, record, &event);
        break;
    case CUPTI_ACTIVITY_KIND_DEVICE:
        read_device(translator, record, &event);
        break;
    case CUPTI_ACTIVITY_KIND_CONTEXT:
        read_context(translator, record, &event);
        break;
    case CUPTI_ACTIVITY_KIND_STREAM:
        read_stream(translator, record, &event);
        break;
    default:
        break;
    }
}

/* Calls and kernels are nearly all records, so they set no more of the event than their own fields. */
static void read_record(struct translator *translator, const void *record)
{
    CUpti_ActivityKind kind = ((const CUpti_Activity *)record)->kind;
    union event event;
    if (kind == CUPTI_ACTIVITY_KIND_RUNTIME || kind == CUPTI_ACTIVITY_KIND_DRIVER)
        read_call(translator, record, &event);
    else if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL || kind == CUPTI_ACTIVITY_KIND_KERNEL)
        read_kernel(translator, record, &event);
    else
        read_rarer_record(translator, record);
}

void translator_start(struct translator *translator, const struct cupti *cupti, struct recording *recording)
{
    translator->cupti = cupti;
    translator->recording = recording;
    translator->clock_origin = (uint64_t)recording->config->origin_ns;
    for (int is_driver = 0; is_driver < 2; is_driver++) {
        for (uint32_t id = 1; id < CALL_IDS; id++) {
            const char *name = NULL;
            if (cupti->GetCallbackName(is_driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API,
                                       id, &name) != CUPTI_SUCCESS ||
                !name)
                continue;
            translator->calls[is_driver][id].name = name;
            translator->calls[is_driver][id].is_chatter =
                !recording->config->all_calls && cupti_is_chatter(name);
        }
    }
}

static void renew_texts(struct translator *translator)
{
    translator->text_epoch = translator->recording->encoder.text_epoch;
    translator->text_round++;
    translator->api_texts[0] = text(translator, "runtime");
    translator->api_texts[1] = text(translator, "driver");
    for (size_t id = 0; id < CALL_IDS; id++)
        translator->calls[0][id].text = translator->calls[1][id].text = 0;
}

struct buffer_walk {
    const struct cupti *cupti;
    uint8_t *buffer;
    size_t used;
    CUpti_Activity *record;
    CUptiResult result;
};

/* Another core filled the buffer, and each record's place depends on the last one's kind, so without
 * prefetching every step would wait for memory. */
static bool next_record(struct buffer_walk *walk)
{
    enum { AHEAD = 2048, LINE = 64, LINES_A_RECORD = 3, OVERHEAD_DATA_OFFSET = 48 };
    walk->result = walk->used ? walk->cupti->ActivityGetNextRecord(walk->buffer, walk->used, &walk->record)
                              : CUPTI_ERROR_MAX_LIMIT_REACHED;
    if (walk->result != CUPTI_SUCCESS)
        return false;
    size_t ahead = (size_t)((uint8_t *)walk->record - walk->buffer) + AHEAD;
    if (ahead + (size_t)LINES_A_RECORD * LINE <= walk->used)
        for (size_t line = 0; line < LINES_A_RECORD; line++)
            __builtin_prefetch(walk->buffer + ahead + line * LINE);
    if (walk->record->kind == CUPTI_ACTIVITY_KIND_OVERHEAD && walk->cupti->version >= CUPTI_HAS_OVERHEAD_DATA)
        free(*(void **)((uint8_t *)walk->record + OVERHEAD_DATA_OFFSET));
    return true;
}

/* Holding our lock across any CUPTI call can deadlock, so records are listed first and read after. */
bool translator_read_buffer(struct translator *translator, uint8_t *buffer, size_t used)
{
    struct buffer_walk walk = {.cupti = translator->cupti, .buffer = buffer, .used = used};
    CUpti_Activity *records[RECORDS_A_LOCK];
    bool is_first = true;
    for (size_t count = RECORDS_A_LOCK; count == RECORDS_A_LOCK; is_first = false) {
        for (count = 0; count < RECORDS_A_LOCK && next_record(&walk); count++)
            records[count] = walk.record;
        if (recording_lock(translator->recording)->text_epoch != translator->text_epoch)
            renew_texts(translator);
        translator->text_round += is_first; /* a module reload can put another name at a known address */
        for (size_t i = 0; i < count; i++)
            read_record(translator, records[i]);
        recording_unlock(translator->recording);
    }
    return walk.result == CUPTI_ERROR_MAX_LIMIT_REACHED;
}

bool translator_drop_buffer(struct translator *translator, uint8_t *buffer, size_t used)
{
    struct buffer_walk walk = {.cupti = translator->cupti, .buffer = buffer, .used = used};
    uint64_t count = 0;
    while (next_record(&walk))
        count++;
    translator->recording->spool->dropped += count;
    return walk.result == CUPTI_ERROR_MAX_LIMIT_REACHED;
}
