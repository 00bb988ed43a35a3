/* The activity API's settings, which decide the records that reach a buffer. */
#include "double.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_bool kinds[CUPTI_ACTIVITY_KIND_COUNT];
static atomic_bool counters[CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_COUNT];
/* Calls that were switched off one by one, runtime's and then driver's; and how many were traced. */
static atomic_bool muted_calls[2][CALLBACK_IDS];
static atomic_size_t traced[CUPTI_ACTIVITY_KIND_COUNT];
static bool any_kind, any_counter, registered, driver_initialized, system_thread_ids, promised_zeroed;

static CUptiResult enter_setting(const char *function, uint32_t argument)
{
    subscriber_require();
    if (registered || any_kind)
        rules_broken("choose thread ids and attributes first, then the buffer callbacks, then the kinds");
    return rules_enter(function, argument);
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type)
{
    CUptiResult result = enter_setting(__func__, type);
    system_thread_ids = result == CUPTI_SUCCESS && type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM;
    return result;
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, size_t *size, void *value)
{
    CUptiResult result = enter_setting(__func__, attribute);
    if (result != CUPTI_SUCCESS || attribute != CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER)
        return result;
    if (*size < sizeof(uint8_t))
        return CUPTI_ERROR_PARAMETER_SIZE_NOT_SUFFICIENT;
    promised_zeroed = *(uint8_t *)value;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete)
{
    CUptiResult result = enter_setting(__func__, 0);
    registered = result == CUPTI_SUCCESS;
    if (registered)
        buffers_register(request, complete, promised_zeroed);
    return result;
}

CUptiResult cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig *config,
                                                       uint32_t count)
{
    CUptiResult result = driver_initialized ? rules_enter(__func__, 0) : CUPTI_ERROR_NOT_INITIALIZED;
    for (uint32_t i = 0; result == CUPTI_SUCCESS && i < count; i++) {
        if (config[i].kind >= CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_COUNT)
            return CUPTI_ERROR_INVALID_PARAMETER;
        counters[config[i].kind] = config[i].enable;
        any_counter = true;
    }
    return result;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    if (!registered)
        rules_broken("register the buffer callbacks before enabling a kind");
    if (kind == CUPTI_ACTIVITY_KIND_KERNEL)
        rules_broken("KERNEL serialises the program; enable CONCURRENT_KERNEL");
    if (kind == CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER && !any_counter)
        rules_broken("configure the unified-memory counters before enabling them");
    CUptiResult result = rules_enter(__func__, kind);
    if (result != CUPTI_SUCCESS)
        return result;
    if (release_record_size(kind) == 0)
        return CUPTI_ERROR_NOT_COMPATIBLE;
    kinds[kind] = any_kind = true;
    if (kind == CUPTI_ACTIVITY_KIND_RUNTIME || kind == CUPTI_ACTIVITY_KIND_DRIVER)
        for (size_t id = 0; id < CALLBACK_IDS; id++)
            muted_calls[kind == CUPTI_ACTIVITY_KIND_DRIVER][id] = false;
    if (kind == CUPTI_ACTIVITY_KIND_SYNCHRONIZATION && release_number() < 1209)
        kinds[CUPTI_ACTIVITY_KIND_CUDA_EVENT] = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && release_number() < 1300)
        rules_broken("disabling CONCURRENT_KERNEL can deadlock");
    if (release_record_size(kind) == 0)
        return CUPTI_ERROR_INVALID_KIND;
    CUptiResult result = rules_enter(__func__, kind);
    if (result != CUPTI_SUCCESS)
        return result;
    if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        buffers_abandon_pending();
    kinds[kind] = false;
    return CUPTI_SUCCESS;
}

/* The symbols exist in every emulated release, so older ones refuse. */
static CUptiResult enable_call(const char *function, bool is_driver, CUpti_CallbackId id, uint8_t enable)
{
    CUptiResult result = release_number() < 1205 ? CUPTI_ERROR_NOT_SUPPORTED : rules_enter(function, id);
    if (result == CUPTI_SUCCESS && id < CALLBACK_IDS)
        muted_calls[is_driver][id] = !enable;
    return result;
}

CUptiResult cuptiActivityEnableRuntimeApi(CUpti_CallbackId id, uint8_t enable)
{
    return enable_call(__func__, false, id, enable);
}

CUptiResult cuptiActivityEnableDriverApi(CUpti_CallbackId id, uint8_t enable)
{
    return enable_call(__func__, true, id, enable);
}

/* A script's stream handle is its id. */
CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t is_per_thread, uint32_t *id)
{
    (void)context, (void)is_per_thread;
    *id = (uint32_t)(uintptr_t)stream;
    return driver_initialized ? rules_enter(__func__, *id) : CUPTI_ERROR_NOT_INITIALIZED;
}

static bool is_call(const union record *record)
{
    return record->kind == CUPTI_ACTIVITY_KIND_RUNTIME || record->kind == CUPTI_ACTIVITY_KIND_DRIVER;
}

static bool is_graph_node(const union record *record)
{
    return (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && record->kernel.graphId) ||
           (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY && record->copy.graphId) ||
           (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2 && record->peer.graphId) ||
           (record->kind == CUPTI_ACTIVITY_KIND_MEMSET && record->fill.graphId);
}

static bool is_wanted(const union record *record)
{
    if (!kinds[record->kind] || (kinds[CUPTI_ACTIVITY_KIND_GRAPH_TRACE] && is_graph_node(record)))
        return false;
    if (is_call(record))
        return record->call.cbid >= CALLBACK_IDS ||
               !muted_calls[record->kind == CUPTI_ACTIVITY_KIND_DRIVER][record->call.cbid];
    return record->kind != CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER ||
           counters[record->unified.counterKind];
}

static uint32_t thread_id(void)
{
    static _Thread_local uint32_t id;
    if (!id)
        id = system_thread_ids ? (uint32_t)syscall(SYS_gettid) : (uint32_t)pthread_self();
    return id;
}

static void emit(const union record *record, int pending)
{
    if (!is_wanted(record))
        return;
    union record filled;
    atomic_size_t *count = &traced[record->kind]; /* not one step, which would slow the benchmarks */
    atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + 1, memory_order_relaxed);
    if (is_call(record) && !record->call.threadId) {
        filled.call = record->call;
        filled.call.threadId = thread_id();
        record = &filled;
    } else if (record->kind == CUPTI_ACTIVITY_KIND_OVERHEAD && release_number() >= 1204) {
        filled = *record;
        filled.overhead.overheadData = calloc(1, 16); /* the client's to free */
        record = &filled;
    }
    buffers_add(record, pending);
}

static void initialized(void)
{
    driver_initialized = true;
}

static size_t count_traced(CUpti_ActivityKind kind)
{
    return atomic_exchange(&traced[kind], 0);
}

static void deliver(void)
{
    buffers_flush(false);
}

const struct driver cupti_double_driver = {
    .initialized = initialized,
    .emit = emit,
    .complete = buffers_complete_pending,
    .drop = buffers_drop,
    .steal = buffers_steal,
    .traced = count_traced,
    .deliver = deliver,
    .backlog = buffers_backlog,
    .deliver_foreign = buffers_deliver_foreign,
    .notify = subscriber_notify,
};
