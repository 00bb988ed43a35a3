/* Which column of which table is which field of a timed event. */
#include "importers/nsys/parts.h"

#include "importers/nsys/payloads.h"
#include "schema/labels.h"

enum { CLASS_DRIVER_API = 1, CLASS_OS_TRACE_START = 31, CLASS_OS_TRACE_FINISH = 32 };
enum { NVTX_START_END = 60, NVTXT_START_END = 71, NVTX_DOMAIN_CREATE = 75 };
enum { TEXT_ID_SLOT = 2 };
enum { SYNC_EVENT = 1, SYNC_STREAM_WAIT = 2, SYNC_STREAM = 3, SYNC_CONTEXT = 4 };

/* These are tested on every row, where IN would search a temporary index. Most rows have the type 59. */
#define NVTX_RANGES "eventType = 59 OR eventType = 60 OR eventType = 70 OR eventType = 71"
#define NVTX_MARKS "eventType <> 59 AND (eventType = 34 OR eventType = 65)"
#define NVTX_NAMINGS "eventType <> 59 AND (eventType = 33 OR eventType = 64 OR eventType = 75)"

struct annotations {
    struct pair_memo domains, categories; /* their names, by process and number */
    bool has_names;
    struct nsys_payloads range_payloads, mark_payloads;
};

static const char *label_api(int64_t event_class)
{
    return event_class == CLASS_DRIVER_API ? "driver" : "runtime";
}

static const char *label_range_style(int64_t type)
{
    return type == NVTX_START_END || type == NVTXT_START_END ? STYLE_START_END : STYLE_PUSH_POP;
}

/* Domain and category numbers have 32 bits. */
static int64_t category_key(int64_t domain, int64_t category)
{
    return (int64_t)((uint64_t)(uint32_t)domain << 32 | (uint32_t)category);
}

static bool visit_naming(struct table_reader *reader, union table_row *row, void *context)
{
    (void)reader;
    struct annotations *annotations = context;
    const struct ev_mark *naming = &row->event.mark;
    if (row->extra[0] == NVTX_DOMAIN_CREATE)
        pair_memo_put(&annotations->domains, naming->process, naming->domain_id, naming->name);
    else
        pair_memo_put(&annotations->categories, naming->process,
                      category_key(naming->domain_id, naming->category), naming->name);
    return true;
}

#define ANNOTATION_TEXT(member) \
    COLUMN("textId", member, name, AS_STRING_ID), COLUMN("text", member, name, AS_TEXT)

/* Finding the names costs a pass over every NVTX event, so it waits for the first that may have one. */
static bool name_numbers(struct table_reader *reader, struct annotations *annotations, int64_t process,
                         int64_t domain, int64_t category, int64_t *domain_name, int64_t *category_name)
{
    static const struct table_map namings = {
        "NVTX_EVENTS",
        EVENT_MARK,
        {COLUMN("globalTid", mark, process, AS_PROCESS), COLUMN("domainId", mark, domain_id, AS_INTEGER),
         COLUMN("category", mark, category, AS_INTEGER), EXTRA("eventType", 0, AS_INTEGER),
         ANNOTATION_TEXT(mark)},
        .where = NVTX_NAMINGS,
        .visit = visit_naming,
    };
    bool has_domain = domain != 0 && domain != VALUE_NULL,
         has_category = category != 0 && category != VALUE_NULL;
    if (!has_domain && !has_category)
        return true;
    if (!annotations->has_names && !table_scan(reader, &namings, annotations))
        return false;
    annotations->has_names = true;
    if (has_domain)
        *domain_name = pair_memo_get(&annotations->domains, process, domain);
    if (has_category)
        *category_name = pair_memo_get(&annotations->categories, process, category_key(domain, category));
    return true;
}

static int64_t registered_flag(const union table_row *row)
{
    return row->extra[TEXT_ID_SLOT] == VALUE_NULL ? VALUE_NULL : 1;
}

static bool complete_ranges(struct table_reader *reader, union table_row *row, size_t count, void *context)
{
    struct annotations *annotations = context;
    struct ev_range *range = &row->event.range;
    if (range->end_tid == range->tid)
        range->end_tid = VALUE_NULL;
    range->unfinished = 0;
    range->registered = registered_flag(row);
    if (row->raw_text)
        range->attributes = nsys_payloads_read(&annotations->range_payloads, reader, row->raw_text, count);
    return name_numbers(reader, annotations, range->process, range->domain_id, range->category,
                        &range->domain, &range->category_name);
}

static bool complete_marks(struct table_reader *reader, union table_row *row, size_t count, void *context)
{
    struct annotations *annotations = context;
    struct ev_mark *mark = &row->event.mark;
    mark->registered = registered_flag(row);
    if (row->raw_text)
        mark->attributes = nsys_payloads_read(&annotations->mark_payloads, reader, row->raw_text, count);
    return name_numbers(reader, annotations, mark->process, mark->domain_id, mark->category, &mark->domain,
                        &mark->category_name);
}

/* syncType is numbered differently from version to version, and is 0 in some. What was waited for
 * tells the type in all of them. */
static bool visit_sync(struct table_reader *reader, union table_row *row, void *context)
{
    (void)context;
    struct ev_sync *sync = &row->event.sync;
    bool has_event = sync->event != VALUE_NULL;
    int type = has_event ? SYNC_EVENT : SYNC_CONTEXT;
    if (sync->stream != VALUE_NULL)
        type = has_event ? SYNC_STREAM_WAIT : SYNC_STREAM;
    sync->type = sink_string(reader->sink, label_sync_type(type));
    return table_send(reader, EVENT_SYNC, row);
}

/* The table also marks where tracing starts and finishes. */
static bool visit_os_call(struct table_reader *reader, union table_row *row, void *context)
{
    (void)context;
    bool is_marker = row->extra[0] == CLASS_OS_TRACE_START || row->extra[0] == CLASS_OS_TRACE_FINISH;
    return is_marker || table_send(reader, EVENT_OS_CALL, row);
}

static bool visit_cpu_fault(struct table_reader *reader, union table_row *row, void *context)
{
    (void)context;
    row->event.page_fault.faults = 1;
    return table_send(reader, EVENT_PAGE_FAULT, row);
}

#define START(member) ESSENTIAL("start", member, start_ns, AS_INTEGER)
#define INTERVAL(member) START(member), ESSENTIAL("end", member, duration_ns, AS_END)
#define ON_THREAD(member) INTERVAL(member), COLUMN("globalTid", member, process, AS_THREAD)
#define ON_DEVICE(member) \
    COLUMN("globalPid", member, process, AS_PROCESS), COLUMN("deviceId", member, device, AS_INTEGER)
#define CORRELATION(member) COLUMN("correlationId", member, correlation, AS_INTEGER)
#define ON_STREAM(member, id_form)                                                      \
    INTERVAL(member), ON_DEVICE(member), COLUMN("contextId", member, context, id_form), \
        COLUMN("greenContextId", member, green_context, AS_NONZERO),                    \
        COLUMN("streamId", member, stream, id_form), CORRELATION(member)
#define GRAPH_NODE(member) COLUMN("graphNodeId", member, graph_node, AS_NONZERO)

#define ANNOTATION(member)                                                                                   \
    START(member), ESSENTIAL_EXTRA("eventType", 0, AS_INTEGER),                                              \
        COLUMN("globalTid", member, process, AS_THREAD), ANNOTATION_TEXT(member),                            \
        COLUMN("domainId", member, domain_id, AS_INTEGER), COLUMN("category", member, category, AS_INTEGER), \
        COLUMN("int64Value", member, payload, AS_INTEGER),                                                   \
        COLUMN("uint64Value", member, payload, AS_INTEGER),                                                  \
        COLUMN("int32Value", member, payload, AS_INTEGER),                                                   \
        COLUMN("uint32Value", member, payload, AS_INTEGER),                                                  \
        COLUMN("doubleValue", member, real_payload, AS_REAL),                                                \
        COLUMN("floatValue", member, real_payload, AS_REAL), EXTRA("jsonText", 1, AS_RAW_TEXT),              \
        EXTRA("textId", TEXT_ID_SLOT, AS_INTEGER)

#define MPI_CALL(type_text)                                                                         \
    ON_THREAD(mpi_call), COLUMN("textId", mpi_call, name, AS_STRING_ID),                            \
        CONSTANT(type_text, mpi_call, type), COLUMN("commUid", mpi_call, communicator, AS_INTEGER), \
        COLUMN("requestHandle", mpi_call, request, AS_INTEGER)

#define OPENACC_CALL(type_text)                                                                         \
    ON_THREAD(openacc_call), COLUMN("nameId", openacc_call, name, AS_STRING_ID),                        \
        CONSTANT(type_text, openacc_call, type), COLUMN("srcFile", openacc_call, file, AS_STRING_ID),   \
        COLUMN("lineNo", openacc_call, line, AS_INTEGER),                                               \
        COLUMN("funcName", openacc_call, function, AS_STRING_ID),                                       \
        LABELLED("eventKind", openacc_call, operation, label_openacc_event), CORRELATION(openacc_call), \
        COLUMN("cuDeviceId", openacc_call, cuda_device, AS_INTEGER),                                    \
        COLUMN("cuContextId", openacc_call, cuda_context, AS_INTEGER),                                  \
        COLUMN("cuStreamId", openacc_call, cuda_stream, AS_INTEGER)

#define GRAPH_EVENT(type_text)                                                                          \
    ON_THREAD(graph_event), GRAPH_NODE(graph_event), COLUMN("nameId", graph_event, name, AS_STRING_ID), \
        CONSTANT(type_text, graph_event, type),                                                         \
        LABELLED("eventClass", graph_event, operation, label_graph_operation),                          \
        COLUMN("originalGraphNodeId", graph_event, original_graph_node, AS_NONZERO)

#define OVERHEAD(cause_text) \
    ON_THREAD(overhead), COLUMN("nameId", overhead, name, AS_STRING_ID), CONSTANT(cause_text, overhead, cause)

/* clang-format off */
static const struct table_map tables[] = {
    {"CUPTI_ACTIVITY_KIND_KERNEL", EVENT_KERNEL, .columns = {
        ON_STREAM(kernel, AS_INTEGER), GRAPH_NODE(kernel),
        ESSENTIAL("demangledName|name|shortName|mangledName", kernel, name, AS_STRING_ID),
        COLUMN("shortName", kernel, base_name, AS_STRING_ID),
        COLUMN("mangledName", kernel, mangled_name, AS_STRING_ID),
        COLUMN("gridX", kernel, grid_x, AS_INTEGER),
        COLUMN("gridY", kernel, grid_y, AS_INTEGER),
        COLUMN("gridZ", kernel, grid_z, AS_INTEGER),
        COLUMN("blockX", kernel, block_x, AS_INTEGER),
        COLUMN("blockY", kernel, block_y, AS_INTEGER),
        COLUMN("blockZ", kernel, block_z, AS_INTEGER),
        COLUMN("registersPerThread", kernel, registers, AS_INTEGER),
        COLUMN("staticSharedMemory", kernel, static_shared_bytes, AS_INTEGER),
        COLUMN("dynamicSharedMemory", kernel, dynamic_shared_bytes, AS_INTEGER),
        COLUMN("localMemoryPerThread", kernel, local_bytes, AS_INTEGER),
        COLUMN("graphId", kernel, graph, AS_NONZERO),
        COLUMN("clusterX", kernel, cluster_x, AS_NONZERO),
        COLUMN("clusterY", kernel, cluster_y, AS_NONZERO),
        COLUMN("clusterZ", kernel, cluster_z, AS_NONZERO),
        COLUMN("sharedMemoryExecuted", kernel, executed_shared_bytes, AS_INTEGER)}},
    {"CUPTI_ACTIVITY_KIND_MEMCPY", EVENT_MEMCPY, .columns = {
        ON_STREAM(memcpy, AS_INTEGER), GRAPH_NODE(memcpy),
        ESSENTIAL("bytes", memcpy, bytes, AS_INTEGER),
        LABELLED("copyKind", memcpy, direction, label_copy_direction),
        LABELLED("srcKind", memcpy, src_kind, label_memory_kind),
        LABELLED("dstKind", memcpy, dst_kind, label_memory_kind),
        COLUMN("srcDeviceId", memcpy, src_device, AS_INTEGER),
        COLUMN("dstDeviceId", memcpy, dst_device, AS_INTEGER),
        LABELLED("migrationCause", memcpy, migration_cause, label_migration_cause),
        COLUMN("virtualAddress", memcpy, address, AS_INTEGER)}},
    {"CUPTI_ACTIVITY_KIND_MEMSET", EVENT_MEMSET, .columns = {
        ON_STREAM(memset, AS_INTEGER), GRAPH_NODE(memset),
        ESSENTIAL("bytes", memset, bytes, AS_INTEGER),
        LABELLED("memKind", memset, memory_kind, label_memory_kind),
        COLUMN("value", memset, value, AS_INTEGER)}},
    {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", EVENT_GRAPH, .columns = {
        ON_STREAM(graph, AS_INTEGER),
        COLUMN("graphId", graph, graph, AS_NONZERO),
        COLUMN("graphExecId", graph, graph_exec, AS_NONZERO)}},
    {"CUPTI_ACTIVITY_KIND_RUNTIME", EVENT_API_CALL, .columns = {
        ON_THREAD(api_call), CORRELATION(api_call),
        ESSENTIAL("nameId", api_call, symbol, AS_STRING_ID),
        LABELLED("eventClass", api_call, api, label_api),
        COLUMN("callchainId", api_call, stack, AS_STACK_ID),
        COLUMN("returnValue", api_call, result, AS_INTEGER)}},
    {"CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", EVENT_SYNC, .visit = visit_sync, .columns = {
        ON_STREAM(sync, AS_CUPTI_ID),
        COLUMN("eventId", sync, event, AS_CUPTI_ID)}},
    {"CUPTI_ACTIVITY_KIND_CUDA_EVENT", EVENT_EVENT_RECORD, .columns = {
        ON_DEVICE(event_record), CORRELATION(event_record),
        COLUMN("contextId", event_record, context, AS_CUPTI_ID),
        COLUMN("streamId", event_record, stream, AS_CUPTI_ID),
        ESSENTIAL("eventId", event_record, event, AS_CUPTI_ID)}},
    {"NVTX_EVENTS", EVENT_RANGE, .where = NVTX_RANGES, .complete = complete_ranges, .columns = {
        ANNOTATION(range),
        ESSENTIAL("end", range, duration_ns, AS_END),
        LABELLED("eventType", range, style, label_range_style),
        COLUMN("endGlobalTid", range, end_tid, AS_TID)}},
    {"NVTX_EVENTS", EVENT_MARK, .where = NVTX_MARKS, .complete = complete_marks, .columns = {
        ANNOTATION(mark)}},
    {"OSRT_API", EVENT_OS_CALL, .visit = visit_os_call, .columns = {
        ON_THREAD(os_call),
        COLUMN("callchainId", os_call, stack, AS_STACK_ID),
        EXTRA("eventClass", 0, AS_INTEGER),
        ESSENTIAL("nameId", os_call, name, AS_STRING_ID)}},
    {"MPI_P2P_EVENTS", EVENT_MPI_CALL, .columns = {
        MPI_CALL("p2p"),
        COLUMN("tag", mpi_call, tag, AS_INTEGER),
        COLUMN("remoteRank", mpi_call, peer_rank, AS_INTEGER),
        COLUMN("size", mpi_call, bytes, AS_INTEGER)}},
    {"MPI_COLLECTIVES_EVENTS", EVENT_MPI_CALL, .columns = {
        MPI_CALL("collectives"),
        COLUMN("rootRank", mpi_call, root_rank, AS_INTEGER),
        COLUMN("size", mpi_call, bytes, AS_INTEGER),
        COLUMN("recvSize", mpi_call, received_bytes, AS_INTEGER)}},
    {"MPI_START_WAIT_EVENTS", EVENT_MPI_CALL, .columns = {MPI_CALL("start_wait")}},
    {"MPI_OTHER_EVENTS", EVENT_MPI_CALL, .columns = {MPI_CALL("other")}},
    {"CUPTI_ACTIVITY_KIND_OPENACC_DATA", EVENT_OPENACC_CALL, .columns = {
        OPENACC_CALL("data"),
        COLUMN("bytes", openacc_call, bytes, AS_INTEGER),
        COLUMN("varName", openacc_call, variable, AS_STRING_ID)}},
    {"CUPTI_ACTIVITY_KIND_OPENACC_LAUNCH", EVENT_OPENACC_CALL, .columns = {
        OPENACC_CALL("launch"),
        COLUMN("kernelName", openacc_call, kernel_name, AS_STRING_ID),
        COLUMN("numGangs", openacc_call, gangs, AS_INTEGER),
        COLUMN("numWorkers", openacc_call, workers, AS_INTEGER),
        COLUMN("vectorLength", openacc_call, vector_length, AS_INTEGER)}},
    {"CUPTI_ACTIVITY_KIND_OPENACC_OTHER", EVENT_OPENACC_CALL, .columns = {OPENACC_CALL("other")}},
    {"CUDA_GRAPH_NODE_EVENTS", EVENT_GRAPH_EVENT, .columns = {GRAPH_EVENT("node")}},
    {"CUDA_GRAPH_EVENTS", EVENT_GRAPH_EVENT, .columns = {
        GRAPH_EVENT("graph"),
        COLUMN("graphId", graph_event, graph, AS_NONZERO),
        COLUMN("originalGraphId", graph_event, original_graph, AS_NONZERO),
        COLUMN("graphExecId", graph_event, graph_exec, AS_NONZERO)}},
    {"CUDA_GPU_MEMORY_USAGE_EVENTS", EVENT_ALLOCATION, .columns = {
        START(allocation), ON_DEVICE(allocation), CORRELATION(allocation),
        COLUMN("contextId", allocation, context, AS_INTEGER),
        LABELLED("memoryOperationType", allocation, operation, label_memory_operation),
        LABELLED("memKind", allocation, memory_kind, label_memory_kind),
        ESSENTIAL("bytes", allocation, bytes, AS_INTEGER),
        COLUMN("address", allocation, address, AS_INTEGER),
        COLUMN("name", allocation, name, AS_NONEMPTY_TEXT)}},
    {"CUDA_UM_CPU_PAGE_FAULT_EVENTS", EVENT_PAGE_FAULT, .visit = visit_cpu_fault, .columns = {
        START(page_fault),
        CONSTANT("CPU", page_fault, side),
        COLUMN("globalPid", page_fault, process, AS_PROCESS),
        COLUMN("address", page_fault, address, AS_INTEGER),
        COLUMN("CpuInstruction", page_fault, instruction, AS_STRING_ID),
        COLUMN("sourceFile", page_fault, file, AS_STRING_ID),
        COLUMN("sourceLine", page_fault, line, AS_INTEGER)}},
    {"CUDA_UM_GPU_PAGE_FAULT_EVENTS", EVENT_PAGE_FAULT, .columns = {
        INTERVAL(page_fault), ON_DEVICE(page_fault),
        CONSTANT("GPU", page_fault, side),
        COLUMN("address", page_fault, address, AS_INTEGER),
        COLUMN("numberOfPageFaults", page_fault, faults, AS_INTEGER),
        LABELLED("faultAccessType", page_fault, access, label_fault_access)}},
    {"PROFILER_OVERHEAD", EVENT_OVERHEAD, .columns = {OVERHEAD("profiler")}},
    {"CUPTI_ACTIVITY_KIND_OVERHEAD", EVENT_OVERHEAD, .columns = {OVERHEAD("cuda")}},
};
/* clang-format on */

bool nsys_import_events(struct table_reader *reader)
{
    struct annotations annotations = {0};
    table_expect(reader, tables, COUNT_OF(tables));
    bool ok = table_scan_wanted(reader, tables, COUNT_OF(tables), &annotations);
    nsys_payloads_finish(&annotations.range_payloads, reader, EVENT_RANGE);
    nsys_payloads_finish(&annotations.mark_payloads, reader, EVENT_MARK);
    pair_memo_free(&annotations.domains);
    pair_memo_free(&annotations.categories);
    return ok;
}
