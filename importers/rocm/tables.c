/* rocprofv3's CSVs as one capture, or its table of copies or calls alone. Its table of kernels alone is a
 * trace CSV like any other, unless `rocpd convert` wrote it, since that may hold several runs. */
#include "engine/base/text.h"
#include "importers/conventions.h"
#include "importers/importer.h"

#include "importers/rocm/meanings.h"
#include "importers/rocm/table_rows.h"
#include "importers/rocm/table_set.h"
#include "importers/table_scan.h"

#include <stdlib.h>
#include <strings.h>

#define GPU_KINDS (KIND_BIT(EVENT_KERNEL) | KIND_BIT(EVENT_MEMCPY))
#define HOST_KINDS (KIND_BIT(EVENT_API_CALL) | KIND_BIT(EVENT_RANGE) | KIND_BIT(EVENT_MARK))

enum { PROGRESS_ROWS = 4096 };

struct tables {
    const struct input *input;
    struct sink *sink;
    struct error *err;
    struct dictionary runs;        /* `rocpd convert` puts several in one file, and each is a scope */
    struct pair_memo pids;         /* by scope and thread; that of VALUE_NULL is the scope's first */
    struct pair_memo agent_places; /* in `agents`, by scope and number */
    struct pair_memo gpu_places;   /* likewise, by scope and the number among the GPUs */
    struct agent {
        struct ev_device_info info;
        bool is_gpu;
    } * agents;
    size_t agent_count, agent_capacity;
    int64_t gpu_scope, gpu_count; /* of the latest agent's run */
    struct rocm_streams streams;
    int64_t left_out;
    kind_set holds;
    uint64_t bytes_done, bytes;
};

typedef bool row_reader(struct tables *tables, const struct rocm_rows *rows, uint32_t scope);

static bool read_agent(struct tables *tables, const struct rocm_rows *rows, uint32_t scope)
{
    struct agent agent = {event_unknown.device_info, strcasecmp(rows->text[CELL_AGENT_TYPE], "GPU") == 0};
    const char *name = rows->text[*rows->text[CELL_PRODUCT] ? CELL_PRODUCT : CELL_ARCHITECTURE];
    agent.info.name = sink_string(tables->sink, *name ? name : NULL);
    agent.info.sm_count = rows->number[CELL_UNITS];
    if (__builtin_mul_overflow(rows->number[CELL_MEGAHERTZ], 1000000, &agent.info.clock_hz))
        agent.info.clock_hz = VALUE_NULL;
    if (scope != tables->gpu_scope)
        tables->gpu_count = 0;
    tables->gpu_scope = scope;
    pair_memo_put(&tables->agent_places, scope, rows->number[CELL_NODE], (int64_t)tables->agent_count);
    if (agent.is_gpu)
        pair_memo_put(&tables->gpu_places, scope, tables->gpu_count++, (int64_t)tables->agent_count);
    tables->agents =
        memory_reserve(tables->agents, &tables->agent_capacity, tables->agent_count + 1, sizeof agent);
    tables->agents[tables->agent_count++] = agent;
    return true;
}

/* From "2" or "Agent 2", or under --agent-index type-relative, "GPU 0" or "CPU 0". */
static struct rocm_agent find_agent(const struct tables *tables, const char *text, uint32_t scope,
                                    const struct agent **described)
{
    const char *digits = text + strcspn(text, "0123456789");
    bool is_gpu = starts_with_any_case(text, "GPU");
    int64_t number = *digits ? strtoll(digits, NULL, 10) : VALUE_NULL,
            place = pair_memo_get(is_gpu ? &tables->gpu_places : &tables->agent_places, scope, number);
    const struct agent *agent = place == VALUE_NULL ? NULL : &tables->agents[place];
    if (starts_with_any_case(text, "CPU") || (agent && !agent->is_gpu))
        return (struct rocm_agent){AGENT_CPU, VALUE_NULL};
    *described = agent;
    return (struct rocm_agent){agent || is_gpu ? AGENT_GPU : AGENT_UNKNOWN, number};
}

/* The sink takes entities without touching the cache, so this cannot fail. */
static void declare_device(const struct tables *tables, int64_t process, int64_t device,
                           const struct agent *agent)
{
    union event out = event_unknown;
    if (agent)
        out.device_info = agent->info;
    out.device_info.process = process;
    out.device_info.device = device;
    if (device != VALUE_NULL)
        sink_event(tables->sink, EVENT_DEVICE_INFO, &out, tables->err);
}

static int64_t process_of(const struct tables *tables, const struct rocm_rows *rows, uint32_t scope)
{
    int64_t pid = pair_memo_get(&tables->pids, scope, rows->number[CELL_TID]);
    if (pid == VALUE_NULL)
        pid = pair_memo_get(&tables->pids, scope, VALUE_NULL);
    return process_key(scope, pid == VALUE_NULL ? 0 : (uint32_t)pid);
}

/* Negative for times that cannot be right, which the sink counts. */
static int64_t duration_of(const struct rocm_rows *rows)
{
    return rows->number[CELL_START] ? rows->number[CELL_END] - rows->number[CELL_START] : -1;
}

static bool read_call(struct tables *tables, const struct rocm_rows *rows, uint32_t scope)
{
    pair_memo_put(&tables->pids, scope, VALUE_NULL, rows->number[CELL_PID]);
    pair_memo_put(&tables->pids, scope, rows->number[CELL_TID], rows->number[CELL_PID]);
    const struct rocm_region region = {.category = rows->text[CELL_DOMAIN],
                                       .operation = rows->text[CELL_FUNCTION],
                                       .start_ns = rows->number[CELL_START],
                                       .duration_ns = duration_of(rows),
                                       .process = process_of(tables, rows, scope),
                                       .tid = rows->number[CELL_TID],
                                       .correlation = rows->number[CELL_CORRELATION]};
    return rocm_send_region(tables->sink, &region, &tables->left_out, tables->err);
}

/* Kernels and copies begin with the same fields. */
static union event gpu_work_of(const struct tables *tables, const struct rocm_rows *rows, uint32_t scope)
{
    union event out = event_unknown;
    out.kernel.start_ns = rows->number[CELL_START];
    out.kernel.duration_ns = duration_of(rows);
    out.kernel.process = process_of(tables, rows, scope);
    out.kernel.stream =
        rocm_streams_choose(&tables->streams, rows->number[CELL_STREAM], rows->number[CELL_QUEUE]);
    out.kernel.correlation = rows->number[CELL_CORRELATION];
    return out;
}

static bool read_kernel(struct tables *tables, const struct rocm_rows *rows, uint32_t scope)
{
    union event out = gpu_work_of(tables, rows, scope);
    struct ev_kernel *kernel = &out.kernel;
    const struct agent *agent = NULL;
    const char *name = rows->text[CELL_KERNEL];
    kernel->device = find_agent(tables, rows->text[CELL_AGENT], scope, &agent).device;
    declare_device(tables, kernel->process, kernel->device, agent);
    *kernel_name_field(kernel, name) = sink_text(tables->sink, name, rocm_name_size(name, strlen(name)));
    kernel->registers = rows->number[CELL_REGISTERS];
    kernel->static_shared_bytes = rows->number[CELL_SHARED];
    kernel->local_bytes = rows->number[CELL_LOCAL];
    for (size_t axis = 0; axis < 3; axis++) {
        int64_t block = rows->number[CELL_BLOCK_X + axis];
        out.field[FIELD_INDEX(kernel, block_x) + axis] = block;
        out.field[FIELD_INDEX(kernel, grid_x) + axis] =
            rocm_grid_blocks(rows->number[CELL_GRID_X + axis], block);
    }
    return sink_event(tables->sink, EVENT_KERNEL, &out, tables->err);
}

static bool read_copy(struct tables *tables, const struct rocm_rows *rows, uint32_t scope)
{
    union event out = gpu_work_of(tables, rows, scope);
    struct ev_memcpy *copy = &out.memcpy;
    const struct agent *source = NULL, *destination = NULL;
    struct rocm_agent from = find_agent(tables, rows->text[CELL_FROM], scope, &source),
                      to = find_agent(tables, rows->text[CELL_TO], scope, &destination);
    rocm_fill_copy(tables->sink, rows->text[CELL_DIRECTION], from, to, copy);
    declare_device(tables, copy->process, copy->device, copy->device == from.device ? source : destination);
    declare_device(tables, copy->process, copy->dst_device, destination);
    copy->bytes = rows->number[CELL_BYTES];
    return sink_event(tables->sink, EVENT_MEMCPY, &out, tables->err);
}

static bool note_stream(struct tables *tables, const struct rocm_rows *rows, uint32_t scope)
{
    (void)scope;
    rocm_streams_note(&tables->streams, rows->number[CELL_STREAM], rows->number[CELL_QUEUE]);
    return true;
}

/* One kernel with a stream is enough to know that they all have one. */
static bool read_rows(struct tables *tables, struct rocm_rows *rows, row_reader *reader)
{
    bool ok = true;
    while (ok && !(reader == note_stream && tables->streams.has_stream) &&
           (ok = rocm_rows_next(rows, tables->err)) && rows->has_row) {
        ok = reader(tables, rows, (uint32_t)dictionary_add_string(&tables->runs, rows->text[CELL_RUN]));
        if (reader != note_stream && rows->good_count % PROGRESS_ROWS == 0)
            sink_progress(tables->sink,
                          tables->bytes_done + byte_source_position(records_source(rows->records)),
                          tables->bytes);
    }
    return ok;
}

static bool check_rows(struct tables *tables, const struct rocm_rows *rows, const char *path)
{
    if (rows->bad.count > 1 && !rows->good_count)
        return bad_rows_refuse(&rows->bad, path, "use the file as rocprofv3 wrote it", tables->err);
    bad_rows_report(&rows->bad, rows->records, tables->input->file_count > 1 ? basename(path) : "the file",
                    tables->sink);
    if (rows->table == TABLE_OF_COPIES && rows->places[CELL_BYTES] < 0)
        sink_caveat(tables->sink, EVENT_MEMCPY, "no_copy_sizes",
                    "rocprofv3's CSV has no sizes of copies; its database has them (--output-format rocpd)");
    return true;
}

static bool read_table(struct tables *tables, const struct input *file)
{
    static row_reader *const readers[] = {[TABLE_OF_AGENTS] = read_agent,
                                          [TABLE_OF_CALLS] = read_call,
                                          [TABLE_OF_KERNELS] = read_kernel,
                                          [TABLE_OF_COPIES] = read_copy};
    struct rocm_rows rows;
    bool ok = rocm_rows_open(&rows, file, tables->err);
    if (ok && rows.table == TABLE_OF_KERNELS) {
        ok = read_rows(tables, &rows, note_stream);
        rocm_rows_close(&rows);
        rows.records = NULL;
        ok = ok && rocm_rows_open(&rows, file, tables->err);
    }
    if (ok && rows.table == TABLE_OF_NOTHING_KNOWN)
        ok = error_set(
            tables->err,
            "%s: does not start with a header of rocprofv3; restore the file, or move it away to read "
            "the others",
            file->path);
    static const kind_set holds[] = {[TABLE_OF_CALLS] = HOST_KINDS,
                                     [TABLE_OF_KERNELS] = KIND_BIT(EVENT_KERNEL),
                                     [TABLE_OF_COPIES] = KIND_BIT(EVENT_MEMCPY)};
    if (!tables->input->is_set)
        tables->holds = holds[rows.table];
    ok = ok && read_rows(tables, &rows, readers[rows.table]) && check_rows(tables, &rows, file->path);
    rocm_rows_close(&rows);
    return ok;
}

static bool read_member(struct tables *tables, const struct input_file *member)
{
    if (!member->size) {
        sink_loss(tables->sink, EVENT_DIAGNOSTIC, "capture_cut", VALUE_NULL, "%s is empty",
                  basename(member->path));
        return true;
    }
    struct input file;
    if (!input_open(&file, member->path, tables->err))
        return false;
    bool ok = read_table(tables, &file);
    input_close(&file);
    tables->bytes_done += member->size;
    return ok;
}

static bool probe(const struct input *input)
{
    struct rocm_rows rows;
    struct error ignored;
    bool is_known = rocm_rows_open(&rows, input, &ignored) &&
                    (rows.table == TABLE_OF_COPIES || rows.table == TABLE_OF_CALLS ||
                     (rows.table == TABLE_OF_KERNELS && rows.places[CELL_RUN] >= 0));
    rocm_rows_close(&rows);
    return is_known;
}

static bool decode(const struct input *input, struct sink *sink, struct error *err)
{
    struct tables tables = {.input = input, .sink = sink, .err = err, .holds = GPU_KINDS | HOST_KINDS};
    for (size_t i = 0; i < input->file_count; i++)
        tables.bytes += input->files[i].size;
    bool ok = input->is_set || read_table(&tables, input);
    for (size_t i = 0; ok && input->is_set && i < input->file_count; i++)
        ok = read_member(&tables, &input->files[i]);
    rocm_report_left_out(sink, tables.left_out);
    if (input->is_set && table_set_has_counters(input->path))
        rocm_report_serialized(sink);
    sink_format(sink, "a rocprofv3 trace in CSV", tables.holds);
    sink_setting(sink, "tool.name", "rocprofv3");
    sink_clock(sink, VALUE_NULL, VALUE_NULL);
    dictionary_free(&tables.runs);
    pair_memo_free(&tables.pids);
    pair_memo_free(&tables.agent_places);
    pair_memo_free(&tables.gpu_places);
    free(tables.agents);
    return ok;
}

const struct importer rocprof_tables_importer = {"rocprofv3 tables", probe, decode, true};
