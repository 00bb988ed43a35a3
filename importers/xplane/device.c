/* A GPU's plane. Only the lines of streams hold its work; the others draw the same work again. */
#include "engine/base/text.h"
#include "importers/conventions.h"
#include "importers/copy_names.h"
#include "importers/xplane/events.h"
#include "schema/labels.h"

#include <inttypes.h>
#include <stdlib.h>

struct device {
    struct xplane_reader *reader;
    struct tuple_set detail_texts; /* numbers `shapes` */
    struct ev_kernel *shapes;
    size_t shape_capacity;
    int64_t context_text, context; /* the latest */
    int64_t unknown_count, unknown_name;
};

/* What the name of a line says of events that do not say what they are. */
enum line_use { LINE_MIXED, LINE_KERNELS, LINE_OVERHEAD };

/* The numbers after `key` in a text such as "regs:32 grid:4,1,1". Leaves those that are absent. */
static void read_detail(const char *details, const char *key, int64_t *values, size_t count)
{
    const char *at = strstr(details, key);
    if (!at)
        return;
    at += strlen(key);
    for (size_t i = 0; i < count && *at >= '0' && *at <= '9'; i++) {
        char *end;
        int64_t value = strtoll(at, &end, 10);
        values[i] = value == INT64_MAX ? VALUE_NULL : value;
        at = end + (*end == ',');
    }
}

/* A kernel with only its shape known. */
static const struct ev_kernel *shape_of(struct device *device, int64_t text)
{
    size_t count = device->detail_texts.count, number = tuple_set_add(&device->detail_texts, &text);
    if (number < count)
        return &device->shapes[number];
    union event shape = event_unknown;
    const char *details = xplane_string(device->reader, text);
    read_detail(details, "regs:", &shape.kernel.registers, 1);
    read_detail(details, "grid:", &shape.field[FIELD_INDEX(kernel, grid_x)], 3);
    read_detail(details, "block:", &shape.field[FIELD_INDEX(kernel, block_x)], 3);
    read_detail(details, "shm:", &shape.kernel.static_shared_bytes, 1);
    read_detail(details, "group_mem:", &shape.kernel.static_shared_bytes, 1);
    read_detail(details, "static_shared:", &shape.kernel.static_shared_bytes, 1);
    read_detail(details, "dynamic_shared:", &shape.kernel.dynamic_shared_bytes, 1);
    read_detail(details, "private_mem:", &shape.kernel.local_bytes, 1);
    if (!shape.kernel.registers) /* ROCm's "unknown" */
        shape.kernel.registers = VALUE_NULL;
    device->shapes = memory_reserve(device->shapes, &device->shape_capacity, count + 1, sizeof shape.kernel);
    device->shapes[count] = shape.kernel;
    return &device->shapes[count];
}

int64_t xplane_op_attributes(struct xplane_reader *reader, const struct xplane_stats *stats)
{
    static const struct {
        enum xplane_stat stat;
        const char *key;
    } kept[] = {{STAT_HLO_MODULE, "hlo_module"}, {STAT_HLO_OP, "hlo_op"}, {STAT_SOURCE_NAME, "op_name"}};
    if (xplane_text(stats, STAT_HLO_OP) == VALUE_NULL)
        return VALUE_NULL;
    struct xplane_memo *memo =
        xplane_recall(reader, MEMO_XLA_ATTRIBUTES, xplane_text(stats, STAT_HLO_OP),
                      xplane_text(stats, STAT_HLO_MODULE), xplane_text(stats, STAT_SOURCE_NAME));
    if (memo->is_known)
        return memo->value;
    int64_t set = VALUE_NULL;
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        int64_t text = xplane_sink_text(reader, xplane_text(stats, kept[i].stat));
        if (text != VALUE_NULL)
            set = sink_attribute(reader->sink, set,
                                 attribute_text(sink_string(reader->sink, kept[i].key), text));
    }
    memo->is_known = true;
    return memo->value = set;
}

static void fill_kernel(struct device *device, const struct xplane_event *event, struct ev_kernel *kernel)
{
    struct xplane_reader *reader = device->reader;
    *kernel = *shape_of(device, xplane_text(&event->stats, STAT_KERNEL_DETAILS));
    const char *name = xplane_string(reader, event->name);
    size_t size = *name ? reader->texts.entries[event->name].size : 0;
    bool is_descriptor = size > 3 && strcmp(name + size - 3, ".kd") == 0;
    if (size)
        *kernel_name_field(kernel, name) =
            is_descriptor ? sink_text(reader->sink, name, size - 3) : xplane_sink_text(reader, event->name);
    kernel->graph = xplane_number(&event->stats, STAT_GRAPH);
    kernel->graph_node = xplane_number(&event->stats, STAT_GRAPH_NODE);
    kernel->attributes = xplane_op_attributes(reader, &event->stats);
}

/* ROCm's tracer writes 0 for a size that it does not know. */
static int64_t bytes_of(const struct xplane_reader *reader, const char *details, const char *key)
{
    int64_t bytes = VALUE_NULL;
    read_detail(details, key, &bytes, 1);
    return !bytes && reader->is_rocm ? VALUE_NULL : bytes;
}

static void fill_memcpy(struct xplane_reader *reader, const struct xplane_event *event, int64_t ordinal,
                        struct ev_memcpy *copy)
{
    const char *name = xplane_string(reader, event->name),
               *details = xplane_string(reader, xplane_text(&event->stats, STAT_MEMCPY_DETAILS));
    copy->bytes = bytes_of(reader, details, "size:");
    copy->direction = sink_string(reader->sink, copy_names_direction(name));
    copy->src_kind = sink_string(reader->sink, copy_names_kind_after(details, "kind_src:"));
    copy->dst_kind = sink_string(reader->sink, copy_names_kind_after(details, "kind_dst:"));
    if (strstr(name, "P2P")) {
        copy->src_device = ordinal;
        read_detail(details, "dest:", &copy->dst_device, 1);
    }
    copy->graph_node = xplane_number(&event->stats, STAT_GRAPH_NODE);
    copy->attributes = xplane_op_attributes(reader, &event->stats);
}

static void fill_memset(struct xplane_reader *reader, const struct xplane_event *event,
                        struct ev_memset *fill)
{
    const char *details = xplane_string(reader, xplane_text(&event->stats, STAT_MEMSET_DETAILS));
    fill->bytes = bytes_of(reader, details, "num_bytes:");
    fill->memory_kind = sink_string(reader->sink, copy_names_kind_after(details, "kind:"));
    fill->graph_node = xplane_number(&event->stats, STAT_GRAPH_NODE);
}

/* CUPTI's number for the wait that has this name, or 0. */
static int64_t sync_type_of(const char *name)
{
    static const char *const names[] = {"cuEventSynchronize", "cuStreamWaitEvent", "cuStreamSynchronize",
                                        "cuCtxSynchronize"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return (int64_t)i + 1;
    return 0;
}

/* Fills in what is particular to the event's kind, and returns that; EVENT_KIND_COUNT if it has none. */
static enum event_kind classify(struct device *device, const struct xplane_event *event, enum line_use use,
                                int64_t ordinal, union event *out)
{
    struct xplane_reader *reader = device->reader;
    const struct xplane_stats *stats = &event->stats;
    const char *name = xplane_string(reader, event->name);
    bool is_kernel = xplane_text(stats, STAT_KERNEL_DETAILS) != VALUE_NULL;
    if (!is_kernel) {
        *out = event_unknown;
        if (xplane_text(stats, STAT_MEMCPY_DETAILS) != VALUE_NULL || starts_with(name, "Memcpy")) {
            fill_memcpy(reader, event, ordinal, &out->memcpy);
            return EVENT_MEMCPY;
        }
        if (xplane_text(stats, STAT_MEMSET_DETAILS) != VALUE_NULL || starts_with(name, "Memset")) {
            fill_memset(reader, event, &out->memset);
            return EVENT_MEMSET;
        }
        if (xplane_number(stats, STAT_GRAPH_EXEC) != VALUE_NULL) {
            out->graph.graph = xplane_number(stats, STAT_GRAPH);
            out->graph.graph_exec = xplane_number(stats, STAT_GRAPH_EXEC);
            return EVENT_GRAPH;
        }
        if (sync_type_of(name)) {
            out->sync.type = sink_string(reader->sink, label_sync_type(sync_type_of(name)));
            return EVENT_SYNC;
        }
    }
    if (is_kernel || use == LINE_KERNELS) {
        fill_kernel(device, event, &out->kernel);
        return EVENT_KERNEL;
    }
    if (use == LINE_OVERHEAD) {
        out->overhead.name = xplane_sink_text(reader, event->name);
        out->overhead.cause = sink_string(reader->sink, "profiler");
        return EVENT_OVERHEAD;
    }
    if (xplane_text(stats, STAT_RESIDENCY_DETAILS) == VALUE_NULL && !device->unknown_count++)
        device->unknown_name = event->name;
    return EVENT_KIND_COUNT;
}

/* From a text such as "$$1". */
static int64_t context_of(struct device *device, int64_t text)
{
    if (text != device->context_text) {
        device->context_text = text;
        device->context = VALUE_NULL;
        read_detail(xplane_string(device->reader, text), "$$", &device->context, 1);
    }
    return device->context;
}

static bool send_line(struct device *device, const struct xplane_plane *plane, struct xplane_line *line,
                      int64_t ordinal)
{
    struct xplane_reader *reader = device->reader;
    const char *name = xplane_string(reader, line->name);
    enum line_use use = strstr(name, "(Compute)") || strstr(name, "(Kernel)") ? LINE_KERNELS : LINE_MIXED;
    if (strcmp(name, "CUPTI overhead") == 0) /* which any stream with such an event is called */
        use = LINE_OVERHEAD;
    else if (!starts_with(name, "Stream #"))
        return true;
    for (struct xplane_event event; xplane_next_event(reader, plane, line, &event);) {
        union event out;
        enum event_kind kind = classify(device, &event, use, ordinal, &out);
        if (kind == EVENT_KIND_COUNT)
            continue;
        /* All these kinds begin with the same fields. */
        out.kernel.start_ns = event.start_ns;
        out.kernel.duration_ns = event.duration_ns;
        out.kernel.process = plane->process;
        if (kind != EVENT_OVERHEAD) {
            out.kernel.device = ordinal;
            out.kernel.stream = line->id == UINT32_MAX ? VALUE_NULL : line->id;
            out.kernel.correlation = xplane_number(&event.stats, STAT_CORRELATION);
            out.kernel.context = context_of(device, xplane_text(&event.stats, STAT_CONTEXT));
        }
        if (!sink_event(reader->sink, kind, &out, reader->err))
            return false;
    }
    return true;
}

static bool send_description(struct xplane_reader *reader, const struct xplane_plane *plane, int64_t ordinal)
{
    const struct xplane_stats *stats = &plane->stats;
    union event out = event_unknown;
    struct ev_device_info *info = &out.device_info;
    info->process = plane->process;
    info->device = ordinal;
    info->name = xplane_sink_text(reader, xplane_text(stats, STAT_DEVICE_NAME));
    info->sm_count = xplane_number(stats, STAT_CORES);
    info->memory_bytes = xplane_number(stats, STAT_MEMORY_BYTES);
    /* AMD's version would pass for an NVIDIA GPU's, and its bandwidth is half the MI300X's true one. */
    if (!reader->is_rocm) {
        info->compute_major = xplane_number(stats, STAT_MAJOR);
        info->compute_minor = xplane_number(stats, STAT_MINOR);
        info->memory_bandwidth = xplane_number(stats, STAT_BANDWIDTH);
    }
    if (__builtin_mul_overflow(xplane_number(stats, STAT_CLOCK_KHZ), 1000, &info->clock_hz))
        info->clock_hz = VALUE_NULL;
    return sink_event(reader->sink, EVENT_DEVICE_INFO, &out, reader->err);
}

bool xplane_send_device(struct xplane_reader *reader, struct xplane_plane *plane, int64_t ordinal)
{
    struct device device = {
        .reader = reader, .detail_texts.width = 1, .context_text = VALUE_NULL, .context = VALUE_NULL};
    bool ok = send_description(reader, plane, ordinal);
    for (struct xplane_line line; ok && xplane_next_line(reader, plane, &line);)
        ok = send_line(&device, plane, &line, ordinal);
    if (device.unknown_count)
        sink_loss(reader->sink, EVENT_DIAGNOSTIC, "unknown_events", device.unknown_count,
                  "%" PRId64 " event%s of GPU %" PRId64
                  " left out: gpuan does not read those such as \"%.80s\"",
                  device.unknown_count, device.unknown_count == 1 ? "" : "s", ordinal,
                  xplane_string(reader, device.unknown_name));
    tuple_set_clear(&device.detail_texts);
    free(device.shapes);
    return ok;
}
