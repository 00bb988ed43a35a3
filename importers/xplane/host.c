/* A plane of the host, with a line for each thread. */
#include "engine/base/text.h"
#include "importers/xplane/events.h"
#include "importers/xplane/xla_ops.h"
#include "schema/labels.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

/* Above every id that Linux gives a thread. */
enum { FIRST_NUMBERED_THREAD = 1 << 22 };

struct host {
    struct xplane_reader *reader;
    struct xplane_plane *plane;
    struct tuple_set tids; /* numbers the threads */
    int64_t *thread_names;
    size_t thread_capacity;
    bool holds_events; /* until the plane's end, for xla_ops_find */
    struct host_event *held;
    size_t held_count, held_capacity;
    int64_t last_scope;
    int64_t domains[HOST_ROLE_COUNT], push_pop, api, operations[2], device_memory; /* the sink's texts */
    int64_t allocation, release;                                                   /* the reader's */
    struct buffer text;
};

static int32_t small_text(int64_t text)
{
    return text == VALUE_NULL ? NO_TEXT : (int32_t)text;
}

/* The length of a name such as cuMemcpy_v2 or hipMalloc at the start of `text`, or 0. */
static size_t function_size(const char *text)
{
    static const char *const prefixes[] = {"cuda", "cu", "hip", "ze"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (!starts_with(text, prefixes[i]) || !isupper((unsigned char)text[strlen(prefixes[i])]))
            continue;
        size_t size = strcspn(text, " (<");
        return !text[size] || starts_with(text + size, " (CudaGraph:") ? size : 0;
    }
    return 0;
}

/* The CUDA tracer names most calls after their work, as in "MemcpyH2D" or the kernel's name. */
static int64_t call_name(struct host *host, const struct xplane_event *event, int64_t details, bool has_shape)
{
    static const char *const functions[][3] = {
        {"MemcpyH2D", "cuMemcpyHtoD", "hipMemcpyHtoD"},
        {"MemcpyD2H", "cuMemcpyDtoH", "hipMemcpyDtoH"},
        {"MemcpyD2D", "cuMemcpyDtoD", "hipMemcpyDtoD"},
        {"MemcpyP2P", "cuMemcpyPeer", "hipMemcpyPeer"},
        {"MemcpyOther", "cuMemcpy", "hipMemcpy"},
        {"Memset", "cuMemset", "hipMemset"},
        {"MemoryAlloc", "cuMemAlloc", "hipMalloc"},
        {"MemoryFree", "cuMemFree", "hipFree"},
        {"HostRegister", "cuMemHostRegister", "hipHostRegister"},
        {"HostUnregister", "cuMemHostUnregister", "hipHostUnregister"},
        {"CudaGraph", "cuGraphLaunch", "hipGraphLaunch"},
    };
    struct xplane_reader *reader = host->reader;
    const char *name = xplane_string(reader, event->name);
    bool is_launch = has_shape && !strstr(name, "Launch");
    size_t size = is_launch ? 0 : function_size(name);
    if (size)
        return name[size] ? sink_text(reader->sink, name, size) : xplane_sink_text(reader, event->name);
    size = strcspn(name, " ");
    for (size_t i = 0; isupper((unsigned char)*name) && i < COUNT_OF(functions); i++) {
        if (strlen(functions[i][0]) != size || !starts_with(name, functions[i][0]))
            continue;
        host->text.size = 0;
        buffer_text(&host->text, functions[i][1 + reader->is_rocm]);
        buffer_text(&host->text, strstr(xplane_string(reader, details), "async:1") ? "Async" : "");
        return sink_text(reader->sink, host->text.data, host->text.size);
    }
    return sink_string(reader->sink, reader->is_rocm ? "hipLaunchKernel" : "cuLaunchKernel");
}

static void fill_call(struct host *host, const struct xplane_event *event, struct host_event *out)
{
    int64_t scope = xplane_number(&event->stats, STAT_SCOPE);
    out->role = HOST_CALL;
    int64_t details = xplane_text(&event->stats, STAT_MEMCPY_DETAILS);
    if (details == VALUE_NULL)
        details = xplane_text(&event->stats, STAT_MEMSET_DETAILS);
    bool has_shape = xplane_text(&event->stats, STAT_KERNEL_DETAILS) != VALUE_NULL;
    struct xplane_memo *name = xplane_recall(host->reader, MEMO_CALL_NAME, event->name, details, has_shape);
    if (!name->is_known)
        name->value = call_name(host, event, details, has_shape);
    name->is_known = true;
    out->name = small_text(name->value);
    out->number = xplane_number(&event->stats, STAT_CORRELATION);
    out->op = small_text(xplane_sink_text(host->reader, xplane_text(&event->stats, STAT_HLO_OP)));
    out->attributes = xplane_op_attributes(host->reader, &event->stats);
    out->shares_op = scope != VALUE_NULL && scope == host->last_scope;
    host->last_scope = scope;
}

/* Writes "(float[2,3];int32[])" as "[[2,3],[]]". */
static void write_shapes(const char *tensors, struct buffer *out)
{
    out->size = 0;
    buffer_byte(out, '[');
    for (const char *at = tensors + (*tensors == '('); *at && *at != ')';) {
        size_t size = strcspn(at, ";)");
        const char *open = memchr(at, '[', size);
        buffer_text(out, out->size > 1 ? "," : "");
        if (open)
            buffer_add(out, open, (size_t)(at + size - open));
        else
            buffer_text(out, "[]");
        at += size + (at[size] == ';');
    }
    buffer_byte(out, ']');
}

static int64_t add_text(struct sink *sink, int64_t set, const char *key, const char *text, size_t size)
{
    int64_t key_text = sink_string(sink, key);
    return sink_attribute(sink, set, attribute_text(key_text, sink_text(sink, text, size)));
}

/* VALUE_NULL unless it is an op, as "dense/MatMul:MatMul" is, whose type is the name to display. */
static int64_t tensorflow_attributes(struct host *host, const struct xplane_event *event)
{
    struct xplane_reader *reader = host->reader;
    if (event->display_name == VALUE_NULL)
        return VALUE_NULL;
    int64_t shape = xplane_text(&event->stats, STAT_SHAPE);
    struct xplane_memo *memo =
        xplane_recall(reader, MEMO_TENSORFLOW_ATTRIBUTES, event->name, event->display_name, shape);
    if (memo->is_known)
        return memo->value;
    memo->is_known = true;
    const char *name = xplane_string(reader, event->name), *colon = strchr(name, ':');
    if (!colon || !colon[1] || strcmp(colon + 1, xplane_string(reader, event->display_name)) != 0)
        return memo->value = VALUE_NULL;
    memo->value = add_text(reader->sink, VALUE_NULL, "op_name", name, (size_t)(colon - name));
    if (shape != VALUE_NULL) {
        write_shapes(xplane_string(reader, shape), &host->text);
        memo->value = add_text(reader->sink, memo->value, ATTRIBUTE_SHAPES, host->text.data, host->text.size);
    }
    return memo->value;
}

static void fill_range(struct host *host, const struct xplane_event *event, struct host_event *out)
{
    struct xplane_reader *reader = host->reader;
    const char *name = xplane_string(reader, event->name);
    int64_t op = xplane_text(&event->stats, STAT_HLO_OP), text = event->name;
    out->number = xplane_number(&event->stats, STAT_STEP);
    out->attributes = tensorflow_attributes(host, event);
    if (out->attributes != VALUE_NULL) {
        out->role = HOST_TENSORFLOW_OP;
        text = event->display_name;
    } else if (op != VALUE_NULL) {
        out->role = HOST_XLA_OP;
        text = op;
        out->attributes = xplane_op_attributes(reader, &event->stats);
    } else if (*name == '$') {
        out->role = HOST_PYTHON;
    } else if (out->number != VALUE_NULL) {
        out->role = HOST_RANGE;
        host->text.size = 0;
        buffer_format(&host->text, "%s#step_num=%" PRId64 "#", name, out->number);
        text = dictionary_add(&reader->texts, host->text.data, host->text.size);
    } else {
        out->role = event->duration_ns ? HOST_RANGE : HOST_MARK;
    }
    out->name = small_text(xplane_sink_text(reader, text));
}

static bool send_event(struct host *host, const struct host_event *event, int64_t tid)
{
    static const int64_t domain_ids[HOST_ROLE_COUNT] = {
        [HOST_XLA_OP] = 1, [HOST_PYTHON] = 2, [HOST_TENSORFLOW_OP] = 3};
    struct xplane_reader *reader = host->reader;
    int64_t name = event->name == NO_TEXT ? VALUE_NULL : event->name;
    union event out;
    if (event->role == HOST_MARK) {
        out.mark = event_unknown.mark;
        out.mark.start_ns = event->start_ns;
        out.mark.process = host->plane->process;
        out.mark.tid = tid;
        out.mark.name = name;
        out.mark.domain_id = 0;
        return sink_event(reader->sink, EVENT_MARK, &out, reader->err);
    }
    /* Calls and ranges begin with the same fields, and a range has more. */
    out.range = event_unknown.range;
    out.range.start_ns = event->start_ns;
    out.range.duration_ns = event->duration_ns;
    out.range.process = host->plane->process;
    out.range.tid = tid;
    if (event->role == HOST_CALL || event->role == HOST_CALL_IN_OP) {
        out.api_call.correlation = event->number;
        out.api_call.symbol = name;
        out.api_call.api = host->api;
        return sink_event(reader->sink, EVENT_API_CALL, &out, reader->err);
    }
    out.range.name = name;
    out.range.domain = host->domains[event->role];
    out.range.domain_id = domain_ids[event->role];
    out.range.payload = event->number;
    out.range.style = host->push_pop;
    out.range.unfinished = 0;
    out.range.attributes = event->attributes;
    return sink_event(reader->sink, EVENT_RANGE, &out, reader->err);
}

/* Those of the host's memory, whose allocators have other names, are left out. */
static bool send_allocation(struct host *host, const struct xplane_event *event)
{
    struct xplane_reader *reader = host->reader;
    const char *allocator = xplane_string(reader, xplane_text(&event->stats, STAT_ALLOCATOR));
    if (!starts_with(allocator, "GPU_") || !isdigit((unsigned char)allocator[strlen("GPU_")]))
        return true;
    union event out = event_unknown;
    out.allocation.start_ns = event->start_ns;
    out.allocation.process = host->plane->process;
    out.allocation.device = strtoll(allocator + strlen("GPU_"), NULL, 10);
    out.allocation.operation = host->operations[event->name == host->release];
    out.allocation.memory_kind = host->device_memory;
    out.allocation.bytes = xplane_number(&event->stats, STAT_ALLOCATION_BYTES);
    out.allocation.address = xplane_number(&event->stats, STAT_ADDRESS);
    out.allocation.total_allocated_bytes = xplane_number(&event->stats, STAT_ALLOCATED_BYTES);
    return sink_event(reader->sink, EVENT_ALLOCATION, &out, reader->err);
}

static bool read_event(struct host *host, const struct xplane_event *event, uint32_t thread)
{
    const char *name = xplane_string(host->reader, event->name);
    if (event->name == host->allocation || event->name == host->release)
        return send_allocation(host, event);
    if (host->held_count == host->held_capacity)
        host->held =
            memory_reserve(host->held, &host->held_capacity, host->held_count + 1, sizeof *host->held);
    struct host_event *out = &host->held[host->held_count];
    *out = (struct host_event){.start_ns = event->start_ns,
                               .duration_ns = event->duration_ns,
                               .attributes = VALUE_NULL,
                               .op = NO_TEXT,
                               .thread = thread};
    if (xplane_number(&event->stats, STAT_CORRELATION) != VALUE_NULL && !starts_with(name, "NVTX:"))
        fill_call(host, event, out);
    else
        fill_range(host, event, out);
    host->held_count += host->holds_events;
    return host->holds_events || send_event(host, out, host->tids.tuples[thread]);
}

/* Lines with one id are one thread. NVTX ranges are on a line of their own, whose name has the thread's id.
 */
static uint32_t add_thread(struct host *host, const struct xplane_line *line, struct tuple_set *wide_ids)
{
    static const char unnamed[] = "Host Threads/";
    const char *name = xplane_string(host->reader, line->name);
    bool is_unnamed = starts_with(name, unnamed);
    int64_t tid = is_unnamed && strstr(name, "/NVTX") ? strtoll(name + strlen(unnamed), NULL, 10) : line->id;
    if ((uint64_t)tid > UINT32_MAX)
        tid = FIRST_NUMBERED_THREAD + (int64_t)tuple_set_add(wide_ids, &tid);
    size_t count = host->tids.count, thread = tuple_set_add(&host->tids, &tid);
    host->thread_names =
        memory_reserve(host->thread_names, &host->thread_capacity, thread + 1, sizeof *host->thread_names);
    if (thread == count)
        host->thread_names[thread] = VALUE_NULL;
    /* The id follows the name, as in "tf_Compute/1105654971". */
    const char *slash = strrchr(name, '/');
    bool has_id = slash && !slash[1 + strspn(slash + 1, "-0123456789")];
    size_t size = has_id ? (size_t)(slash - name) : strlen(name);
    if (size && !is_unnamed)
        host->thread_names[thread] = sink_text(host->reader->sink, name, size);
    return (uint32_t)thread;
}

/* An op with no range lasts as long as its launches, which begin with held event `first`. */
static bool send_op_of_launches(struct host *host, size_t first, size_t *next)
{
    const struct host_event *call = &host->held[first], *last = call;
    for (*next = first + 1; *next < host->held_count; ++*next) {
        const struct host_event *other = &host->held[*next];
        if (other->role != HOST_CALL && other->role != HOST_CALL_IN_OP)
            continue;
        if (!other->shares_op || other->op != call->op || other->thread != call->thread ||
            other->start_ns < last->start_ns || other->start_ns >= TIME_LIMIT / 2 ||
            call->start_ns <= -TIME_LIMIT / 2)
            break;
        last = other;
    }
    union event out = event_unknown;
    out.operator_call.start_ns = call->start_ns;
    out.operator_call.duration_ns = last->start_ns - call->start_ns + last->duration_ns;
    out.operator_call.process = host->plane->process;
    out.operator_call.tid = host->tids.tuples[call->thread];
    out.operator_call.name = call->op;
    out.operator_call.framework = host->domains[HOST_XLA_OP];
    out.operator_call.attributes = call->attributes;
    return sink_event(host->reader->sink, EVENT_OPERATOR, &out, host->reader->err);
}

static bool finish(struct host *host)
{
    struct sink *sink = host->reader->sink;
    uint32_t *launchers = memory_zeroed(host->tids.count, sizeof *launchers);
    if (xla_ops_find(host->held, host->held_count, launchers, host->tids.count))
        sink_note(sink, EVENT_DIAGNOSTIC, "paired_threads",
                  "launches and annotations have different thread ids; they were paired by the ops that they "
                  "share");
    bool ok = true;
    for (size_t i = 0, next_op = 0; ok && i < host->held_count; i++) {
        const struct host_event *event = &host->held[i];
        ok = send_event(host, event, host->tids.tuples[launchers[event->thread]]);
        if (ok && event->role == HOST_CALL && event->op != NO_TEXT && i >= next_op)
            ok = send_op_of_launches(host, i, &next_op);
    }
    for (size_t thread = 0; ok && thread < host->tids.count; thread++) {
        union event out = event_unknown;
        out.thread_info.process = host->plane->process;
        out.thread_info.tid = host->tids.tuples[launchers[thread]];
        out.thread_info.name = host->thread_names[thread];
        ok = sink_event(sink, EVENT_THREAD_INFO, &out, host->reader->err);
    }
    free(launchers);
    return ok;
}

bool xplane_send_host(struct xplane_reader *reader, struct xplane_plane *plane, struct tuple_set *wide_ids)
{
    struct sink *sink = reader->sink;
    struct host host = {
        .reader = reader,
        .plane = plane,
        .tids.width = 1,
        .holds_events =
            (plane->declared_stats >> STAT_HLO_OP & 1) && (plane->declared_stats >> STAT_CORRELATION & 1),
        .last_scope = VALUE_NULL,
    };
    host.domains[HOST_RANGE] = VALUE_NULL;
    host.domains[HOST_PYTHON] = sink_string(sink, "Python");
    host.domains[HOST_XLA_OP] = sink_string(sink, DOMAIN_XLA);
    host.domains[HOST_TENSORFLOW_OP] = sink_string(sink, DOMAIN_TENSORFLOW);
    host.allocation = dictionary_add_string(&reader->texts, "MemoryAllocation");
    host.release = dictionary_add_string(&reader->texts, "MemoryDeallocation");
    host.operations[0] = sink_string(sink, label_memory_operation(0));
    host.operations[1] = sink_string(sink, label_memory_operation(1));
    host.device_memory = sink_string(sink, "Device");
    host.push_pop = sink_string(sink, STYLE_PUSH_POP);
    host.api = sink_string(sink, reader->is_rocm ? "runtime" : "driver");
    bool ok = true;
    for (struct xplane_line line; ok && xplane_next_line(reader, plane, &line);) {
        uint32_t thread = add_thread(&host, &line, wide_ids);
        for (struct xplane_event event; ok && xplane_next_event(reader, plane, &line, &event);)
            ok = read_event(&host, &event, thread);
    }
    ok = ok && finish(&host);
    tuple_set_clear(&host.tids);
    free(host.thread_names);
    free(host.held);
    buffer_free(&host.text);
    return ok;
}
