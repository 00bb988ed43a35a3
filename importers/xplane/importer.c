/* The profiles of JAX and TensorFlow: an XSpace, which has a plane for the host and one for each device. */
#include "importers/importer.h"
#include "engine/base/text.h"

#include "importers/xplane/events.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SPACE_PLANE = WIRE_BYTES(1),
    SPACE_ERROR = WIRE_BYTES(2),
    SPACE_WARNING = WIRE_BYTES(3),
    SPACE_HOST = WIRE_BYTES(4),
};

enum { MAX_PLANES = 4096, MAX_MESSAGES = 8 };
/* Protobuf itself writes nothing larger. */
#define MAX_FILE_BYTES ((uint64_t)INT32_MAX)

#define GPU_PLANE "/device:GPU:"
#define ENVIRONMENT_PLANE "Task Environment"
#define HOLDS                                                                                           \
    (KIND_BIT(EVENT_KERNEL) | KIND_BIT(EVENT_MEMCPY) | KIND_BIT(EVENT_MEMSET) | KIND_BIT(EVENT_GRAPH) | \
     KIND_BIT(EVENT_API_CALL) | KIND_BIT(EVENT_SYNC) | KIND_BIT(EVENT_RANGE) | KIND_BIT(EVENT_MARK) |   \
     KIND_BIT(EVENT_ALLOCATION) | KIND_BIT(EVENT_OVERHEAD))

enum plane_use { PLANE_UNUSED, PLANE_OF_HOST, PLANE_OF_GPU, PLANE_OF_OTHER_DEVICE, PLANE_OF_ENVIRONMENT };

struct listed_plane {
    struct wire_span bytes;
    const char *name;
    enum plane_use use;
    int64_t pid;
};

struct space {
    struct xplane_reader reader;
    const char *path;
    struct listed_plane *planes;
    size_t plane_count, plane_capacity, message_count;
    int64_t host, pid, start_ns, stop_ns;
    uint64_t broken_at; /* the file's size if it is whole */
};

/* A file starts with its first plane, and that with its name, or an id and then the name. */
static bool probe(const struct input *input)
{
    static const char *const names[] = {"/host:", "/device:", "#Chip", ENVIRONMENT_PLANE};
    pb_istream_t stream = pb_istream_from_buffer(input->head, input->head_size);
    uint32_t key;
    uint64_t number;
    if (!pb_decode_varint32(&stream, &key) || key != SPACE_PLANE || !pb_decode_varint(&stream, &number))
        return false;
    for (key = PLANE_ID; key == PLANE_ID;)
        if (!pb_decode_varint32(&stream, &key) || !pb_decode_varint(&stream, &number))
            return false;
    const unsigned char *name = input->head + input->head_size - stream.bytes_left;
    for (size_t i = 0; key == PLANE_NAME && i < COUNT_OF(names); i++)
        if (stream.bytes_left >= strlen(names[i]) && memcmp(name, names[i], strlen(names[i])) == 0)
            return true;
    return false;
}

static enum plane_use use_of(const char *name, bool has_lines)
{
    static const char *const host_planes[] = {"/host:CPU", "/host:CUPTI", "/host:ROCT", "/host:NVTX",
                                              "/host:python"};
    for (size_t i = 0; i < COUNT_OF(host_planes); i++)
        if (starts_with(name, host_planes[i]))
            return PLANE_OF_HOST;
    if (starts_with(name, GPU_PLANE) && isdigit((unsigned char)name[strlen(GPU_PLANE)]))
        return PLANE_OF_GPU;
    if (starts_with(name, "/device:") && has_lines)
        return PLANE_OF_OTHER_DEVICE;
    return strcmp(name, ENVIRONMENT_PLANE) == 0 ? PLANE_OF_ENVIRONMENT : PLANE_UNUSED;
}

/* Takes from the plane's stats what other planes need to know. */
static void survey_plane(struct space *space, struct listed_plane *listed)
{
    struct xplane_reader *reader = &space->reader;
    struct xplane_plane plane;
    xplane_plane_open(reader, listed->bytes, false, &plane);
    const struct xplane_stats *stats = &plane.stats;
    reader->is_rocm |= strcmp(xplane_string(reader, xplane_text(stats, STAT_VENDOR)), "AMD") == 0;
    if (listed->use == PLANE_OF_HOST)
        listed->pid = xplane_number(stats, STAT_PID);
    if (space->pid == VALUE_NULL)
        space->pid = listed->pid;
    if (listed->use == PLANE_OF_ENVIRONMENT) {
        space->start_ns = xplane_number(stats, STAT_START_TIME);
        space->stop_ns = xplane_number(stats, STAT_STOP_TIME);
    }
    const char *version = dictionary_text(&reader->texts, xplane_text(stats, STAT_JAX_VERSION));
    sink_setting(reader->sink, "tool.name", version ? "JAX" : NULL);
    sink_setting(reader->sink, "tool.version", version);
    xplane_plane_close(&plane);
}

static bool list_plane(struct space *space, struct wire_span bytes)
{
    struct xplane_reader *reader = &space->reader;
    if (space->host != VALUE_NULL)
        return error_set(reader->err,
                         "%s: byte %" PRIu64 ": a second XPlane profile begins here, as if two were joined; "
                         "name each file by itself",
                         space->path, bytes.at);
    if (space->plane_count == MAX_PLANES)
        return error_set(reader->err,
                         "%s: has more than %d planes, which is the limit; check that it is the "
                         "right file",
                         space->path, MAX_PLANES);
    bool has_lines;
    int64_t name = xplane_plane_name(reader, bytes, &has_lines);
    struct listed_plane listed = {.bytes = bytes, .name = xplane_string(reader, name), .pid = VALUE_NULL};
    listed.use = use_of(listed.name, has_lines);
    if (name != VALUE_NULL)
        survey_plane(space, &listed);
    space->planes =
        memory_reserve(space->planes, &space->plane_capacity, space->plane_count + 1, sizeof listed);
    space->planes[space->plane_count++] = listed;
    return true;
}

/* These say, for one, that CUPTI could not start, or that events were dropped. */
static void pass_on_message(struct space *space, const struct wire_field *field)
{
    size_t size;
    const char *text = wire_text(&space->reader.wire, field->bytes, &size);
    char message[600];
    snprintf(message, sizeof message, "the profiler said: %.*s", (int)size, text);
    if (space->message_count++ >= MAX_MESSAGES)
        return;
    if (field->key == SPACE_ERROR || strcasestr(message, "drop"))
        sink_loss(space->reader.sink, EVENT_DIAGNOSTIC, "profiler_error", VALUE_NULL, "%s", message);
    else
        sink_caveat(space->reader.sink, EVENT_DIAGNOSTIC, "profiler_warning", message);
}

static bool survey(struct space *space)
{
    struct xplane_reader *reader = &space->reader;
    struct wire_span rest = {.end = reader->wire.file_size};
    for (struct wire_field field; wire_next(&reader->wire, &rest, &field);) {
        if (field.key == SPACE_PLANE) {
            if (!list_plane(space, field.bytes))
                return false;
        } else if (field.key == SPACE_ERROR || field.key == SPACE_WARNING) {
            pass_on_message(space, &field);
        } else if (field.key == SPACE_HOST) {
            size_t size;
            const char *host = wire_text(&reader->wire, field.bytes, &size);
            space->host = size ? sink_text(reader->sink, host, size) : VALUE_NULL;
        } else if (field.key >> 3 <= SPACE_HOST >> 3) {
            xplane_note_damage(reader, field.bytes.at);
        }
    }
    space->broken_at = rest.at;
    bool has_events = false;
    for (size_t i = 0; i < space->plane_count; i++)
        has_events |= space->planes[i].use == PLANE_OF_HOST || space->planes[i].use == PLANE_OF_GPU;
    if (has_events || (!rest.is_damaged && !reader->damaged_count))
        return true;
    return error_set(reader->err,
                     "%s: the XPlane profile is cut short or damaged, and no plane of the host or a GPU is "
                     "whole; copy the file again",
                     space->path);
}

static bool send_plane(struct space *space, const struct listed_plane *listed, struct tuple_set *wide_ids)
{
    struct xplane_reader *reader = &space->reader;
    int64_t pid = listed->pid == VALUE_NULL ? space->pid : listed->pid;
    struct xplane_plane plane;
    xplane_plane_open(reader, listed->bytes, true, &plane);
    plane.process = process_key(0, pid == VALUE_NULL ? 0 : (uint32_t)pid);
    union event out = event_unknown;
    out.process_info.process = plane.process;
    out.process_info.host = space->host;
    bool ok = sink_event(reader->sink, EVENT_PROCESS_INFO, &out, reader->err);
    if (listed->use == PLANE_OF_HOST)
        ok = ok && xplane_send_host(reader, &plane, wide_ids);
    else
        ok = ok && xplane_send_device(reader, &plane, strtoll(listed->name + strlen(GPU_PLANE), NULL, 10));
    xplane_plane_close(&plane);
    return ok;
}

static void report_losses(const struct space *space)
{
    const struct xplane_reader *reader = &space->reader;
    if (space->broken_at < reader->wire.file_size)
        sink_loss(reader->sink, EVENT_DIAGNOSTIC, "capture_cut", VALUE_NULL,
                  "the file is cut short or damaged after byte %" PRIu64
                  "; the %zu whole planes before that are "
                  "read, and any later GPU or host is missing",
                  space->broken_at, space->plane_count);
    if (reader->damaged_count)
        sink_loss(reader->sink, EVENT_DIAGNOSTIC, "damaged_events", VALUE_NULL,
                  "the file is damaged in %" PRId64 " place%s, first at byte %" PRIu64
                  "; the events concerned are left out",
                  reader->damaged_count, reader->damaged_count == 1 ? "" : "s", reader->first_damage_at);
    if (reader->aggregated_count)
        sink_loss(reader->sink, EVENT_DIAGNOSTIC, "aggregated_events", reader->aggregated_count,
                  "%" PRId64 " event%s left out: they are totals, and have no start",
                  reader->aggregated_count, reader->aggregated_count == 1 ? "" : "s");
    for (size_t i = 0; i < space->plane_count; i++) {
        if (space->planes[i].use != PLANE_OF_OTHER_DEVICE)
            continue;
        sink_loss(reader->sink, EVENT_DIAGNOSTIC, "other_devices", VALUE_NULL,
                  "devices such as %.80s are left out: gpuan reads only GPUs; XProf shows the others",
                  space->planes[i].name);
        break;
    }
}

static void set_clock(const struct space *space)
{
    int64_t origin = space->reader.zero_ns;
    if (!origin)
        origin = space->start_ns > 0 && space->start_ns < TIME_LIMIT ? space->start_ns : VALUE_NULL;
    bool has_end = origin != VALUE_NULL && space->stop_ns > origin;
    sink_clock(space->reader.sink, origin, has_end ? space->stop_ns - origin : VALUE_NULL);
}

static bool decode(const struct input *input, struct sink *sink, struct error *err)
{
    if (input->files[0].size > MAX_FILE_BYTES)
        return error_set(err,
                         "%s: is larger than 2 GiB, which no whole XPlane profile is; profile fewer steps",
                         input->path);
    struct space space = {.reader = {.sink = sink, .err = err},
                          .path = input->path,
                          .host = VALUE_NULL,
                          .pid = VALUE_NULL,
                          .start_ns = VALUE_NULL,
                          .stop_ns = VALUE_NULL};
    struct tuple_set wide_ids = {.width = 1};
    sink_format(sink, "an XPlane profile", HOLDS);
    sink_setting(sink, "tool.name", "the profiler of JAX or TensorFlow");
    bool ok = wire_open(&space.reader.wire, input, err) && survey(&space);
    for (size_t i = 0; ok && i < space.plane_count; i++)
        if (space.planes[i].use == PLANE_OF_HOST || space.planes[i].use == PLANE_OF_GPU)
            ok = send_plane(&space, &space.planes[i], &wide_ids);
    report_losses(&space);
    set_clock(&space);
    tuple_set_clear(&wide_ids);
    free(space.planes);
    free(space.reader.sink_texts);
    for (size_t i = 0; i < MEMO_USE_COUNT; i++)
        free(space.reader.memos[i]);
    dictionary_free(&space.reader.texts);
    return wire_close(&space.reader.wire, input, ok, err);
}

const struct importer xplane_importer = {"XPlane profile", probe, decode, true};
