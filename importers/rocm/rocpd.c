/* rocprofv3's database. It holds one run, or after `rocpd merge` several, each with its own tables and ids.
 * The environment, the command line and the arguments of calls are never selected. */
#include "importers/importer.h"

#include "engine/base/string_list.h"
#include "importers/conventions.h"
#include "importers/rocm/meanings.h"
#include "importers/rocm/rocpd_query.h"
#include "importers/table_scan.h"
#include "schema/labels.h"

#include <inttypes.h>
#include <stdlib.h>

#define HOLDS                                                                                             \
    (KIND_BIT(EVENT_KERNEL) | KIND_BIT(EVENT_MEMCPY) | KIND_BIT(EVENT_API_CALL) | KIND_BIT(EVENT_RANGE) | \
     KIND_BIT(EVENT_MARK) | KIND_BIT(EVENT_ALLOCATION))
#define COLUMNS(...) ((const char *const[]){__VA_ARGS__, NULL})

enum { MAX_RUNS = 4096, MAX_ENDING_BYTES = 100, PROGRESS_ROWS = 8192 };

/* What a run remembers by a row's id. The first three are ids in `texts`. */
enum fact {
    FACT_STRING,
    FACT_CATEGORY,
    FACT_HOST,
    FACT_PID,
    FACT_TID,
    FACT_AGENT_TYPE,
    FACT_DEVICE,
    FACT_NAME,
    FACT_MANGLED_NAME,
    FACT_REGISTERS,
    FACT_STATIC_SHARED,
};

struct run {
    struct rocpd_tables tables;
    struct sink *sink;
    struct error *err;
    uint32_t scope;
    int64_t origin_ns;
    struct pair_memo facts;
    struct dictionary texts;
    struct rocm_streams streams;
    int64_t left_out;
};

static int64_t recall(const struct run *run, enum fact fact, int64_t id)
{
    return pair_memo_get(&run->facts, fact, id);
}

static const char *recall_text(const struct run *run, enum fact fact, int64_t id)
{
    const char *text = dictionary_text(&run->texts, recall(run, fact, id));
    return text ? text : "";
}

static int64_t process_of(const struct run *run, int64_t id)
{
    int64_t pid = recall(run, FACT_PID, id);
    return process_key(run->scope, pid == VALUE_NULL ? 0 : (uint32_t)pid);
}

/* rocprofv3 uses a thread's own id for its row, and other writers number the rows. */
static int64_t tid_of(const struct run *run, int64_t id)
{
    return recall(run, FACT_TID, id) == VALUE_NULL ? id : recall(run, FACT_TID, id);
}

static struct rocm_agent agent_of(const struct run *run, int64_t id)
{
    int64_t type = recall(run, FACT_AGENT_TYPE, id);
    /* One that is not described keeps its row's id, so that its work stays apart. */
    return type == VALUE_NULL ? (struct rocm_agent){AGENT_UNKNOWN, id}
                              : (struct rocm_agent){(enum rocm_agent_type)type, recall(run, FACT_DEVICE, id)};
}

/* Every table of events is selected with these first. */
enum { START, END, PROCESS, CORRELATION, OWN_COLUMNS };
#define EVENT_COLUMNS(...) COLUMNS("!start", "!end", "pid", "e.stack_id", __VA_ARGS__)

/* Times that cannot be right give a negative duration, which the sink counts. */
static void read_times(const struct run *run, const struct rocpd_query *query, int64_t *start,
                       int64_t *duration)
{
    int64_t from = rocpd_integer(query, START), to = rocpd_integer(query, END);
    bool is_valid = from > 0 && to >= from;
    *start = is_valid ? from - run->origin_ns : -TIME_LIMIT;
    *duration = is_valid ? to - from : -1;
}

static void read_texts(struct run *run, const char *table, const char *column, enum fact fact)
{
    struct rocpd_query query =
        rocpd_select(&run->tables, table, COLUMNS("!id", column), NULL, EVENT_DIAGNOSTIC);
    while (rocpd_next(&query))
        pair_memo_put(&run->facts, fact, rocpd_integer(&query, 0),
                      dictionary_add_string(&run->texts, rocpd_text(&query, 1)));
}

/* The sink takes entities without touching the cache, so sending one cannot fail. */
static void describe(struct run *run, enum event_kind kind, const union event *entity)
{
    sink_event(run->sink, kind, entity, run->err);
}

static void read_processes(struct run *run)
{
    read_texts(run, "info_node", "hostname", FACT_HOST);
    struct rocpd_query query = rocpd_select(&run->tables, "info_process",
                                            COLUMNS("!id", "!pid", "nid", "ppid"), NULL, EVENT_DIAGNOSTIC);
    while (rocpd_next(&query)) {
        pair_memo_put(&run->facts, FACT_PID, rocpd_integer(&query, 0), rocpd_integer(&query, 1));
        const char *host = recall_text(run, FACT_HOST, rocpd_integer(&query, 2));
        union event out = event_unknown;
        out.process_info.process = process_of(run, rocpd_integer(&query, 0));
        out.process_info.host = sink_string(run->sink, *host ? host : NULL);
        out.process_info.parent_pid = rocpd_integer(&query, 3);
        describe(run, EVENT_PROCESS_INFO, &out);
    }
    query = rocpd_select(&run->tables, "info_thread", COLUMNS("!id", "!tid", "pid", "name"), NULL,
                         EVENT_DIAGNOSTIC);
    while (rocpd_next(&query)) {
        union event out = event_unknown;
        out.thread_info.tid = rocpd_integer(&query, 1);
        out.thread_info.process = process_of(run, rocpd_integer(&query, 2));
        out.thread_info.name = sink_string(run->sink, rocpd_text(&query, 3));
        pair_memo_put(&run->facts, FACT_TID, rocpd_integer(&query, 0), out.thread_info.tid);
        describe(run, EVENT_THREAD_INFO, &out);
    }
}

static void read_agents(struct run *run)
{
    enum { ID, TYPE, INDEX, PRODUCT, NAME, UNITS, MEGAHERTZ };
    struct rocpd_query query = rocpd_select(&run->tables, "info_agent",
                                            COLUMNS("!id", "!type", "type_index", "product_name", "name",
                                                    "extdata:cu_count", "extdata:max_engine_clk_fcompute"),
                                            NULL, EVENT_DIAGNOSTIC);
    for (int64_t gpus = 0; rocpd_next(&query);) {
        const char *type = rocpd_text(&query, TYPE);
        int64_t id = rocpd_integer(&query, ID), index = rocpd_integer(&query, INDEX);
        if (type && strcmp(type, "CPU") == 0)
            pair_memo_put(&run->facts, FACT_AGENT_TYPE, id, AGENT_CPU);
        if (!type || strcmp(type, "GPU") != 0)
            continue;
        union event out = event_unknown;
        struct ev_device_info *info = &out.device_info;
        info->process = process_key(run->scope, 0);
        info->device = index == VALUE_NULL ? gpus : index;
        info->name = sink_string(run->sink, rocpd_text(&query, rocpd_text(&query, PRODUCT) ? PRODUCT : NAME));
        info->sm_count = rocpd_integer(&query, UNITS);
        if (__builtin_mul_overflow(rocpd_integer(&query, MEGAHERTZ), 1000000, &info->clock_hz))
            info->clock_hz = VALUE_NULL;
        pair_memo_put(&run->facts, FACT_AGENT_TYPE, id, AGENT_GPU);
        pair_memo_put(&run->facts, FACT_DEVICE, id, info->device);
        describe(run, EVENT_DEVICE_INFO, &out);
        gpus++;
    }
}

static void read_symbols(struct run *run)
{
    enum { ID, SYMBOL, DISPLAYED, REGISTERS, SHARED };
    struct rocpd_query query =
        rocpd_select(&run->tables, "info_kernel_symbol",
                     COLUMNS("!id", "kernel_name", "display_name", "arch_vgpr_count", "group_segment_size"),
                     NULL, EVENT_KERNEL);
    while (rocpd_next(&query)) {
        int64_t id = rocpd_integer(&query, ID);
        /* The first value that is put counts. The displayed name may have been truncated, by an option. */
        for (int column = SYMBOL; column <= DISPLAYED; column++) {
            const char *name = rocpd_text(&query, column);
            if (name)
                pair_memo_put(&run->facts, is_mangled(name) ? FACT_MANGLED_NAME : FACT_NAME, id,
                              sink_text(run->sink, name, rocm_name_size(name, strlen(name))));
        }
        pair_memo_put(&run->facts, FACT_REGISTERS, id, rocpd_integer(&query, REGISTERS));
        pair_memo_put(&run->facts, FACT_STATIC_SHARED, id, rocpd_integer(&query, SHARED));
    }
}

/* Returns the number of kernels. */
static uint64_t survey_kernels(struct run *run)
{
    uint64_t count = 0;
    struct rocpd_query query =
        rocpd_select(&run->tables, "kernel_dispatch", COLUMNS("stream_id", "queue_id"), NULL, EVENT_KERNEL);
    for (; rocpd_next(&query); count++)
        rocm_streams_note(&run->streams, rocpd_integer(&query, 0), rocpd_integer(&query, 1));
    return count;
}

/* Counters are read between one kernel and the next. */
static void warn_of_counters(struct run *run)
{
    struct rocpd_query counter =
        rocpd_select(&run->tables, "pmc_event", COLUMNS("e.category_id"), "LIMIT 1", EVENT_KERNEL);
    if (rocpd_next(&counter) &&
        strcasestr(recall_text(run, FACT_CATEGORY, rocpd_integer(&counter, 0)), "KERNEL_DISPATCH"))
        rocm_report_serialized(run->sink);
    rocpd_finish(&counter);
}

/* The columns from `first` are the instantiated graph, which is 0 outside graphs, and the node. */
#define GRAPH_COLUMNS "graph_exec_id", "graph_node_id"
static int64_t graph_node_of(const struct rocpd_query *query, int first)
{
    return rocpd_integer(query, first) > 0 ? rocpd_integer(query, first + 1) : VALUE_NULL;
}

static bool read_kernels(struct run *run, uint64_t count)
{
    enum {
        SYMBOL = OWN_COLUMNS,
        AGENT,
        STREAM,
        QUEUE,
        LOCAL,
        SHARED,
        BLOCK,
        GRID = BLOCK + 3,
        GRAPH = GRID + 3
    };
    read_symbols(run);
    warn_of_counters(run);
    struct rocpd_query query = rocpd_select(
        &run->tables, "kernel_dispatch",
        EVENT_COLUMNS("!kernel_id", "!agent_id", "stream_id", "queue_id", "private_segment_size",
                      "group_segment_size", "workgroup_size_x", "workgroup_size_y", "workgroup_size_z",
                      "grid_size_x", "grid_size_y", "grid_size_z", GRAPH_COLUMNS),
        NULL, EVENT_KERNEL);
    bool ok = true;
    int64_t unnamed = 0;
    for (uint64_t row = 0; ok && rocpd_next(&query); row++) {
        union event out = event_unknown;
        struct ev_kernel *kernel = &out.kernel;
        int64_t symbol = rocpd_integer(&query, SYMBOL), shared = rocpd_integer(&query, SHARED),
                declared = recall(run, FACT_STATIC_SHARED, symbol);
        read_times(run, &query, &kernel->start_ns, &kernel->duration_ns);
        kernel->process = process_of(run, rocpd_integer(&query, PROCESS));
        kernel->correlation = rocpd_integer(&query, CORRELATION);
        kernel->device = agent_of(run, rocpd_integer(&query, AGENT)).device;
        kernel->stream =
            rocm_streams_choose(&run->streams, rocpd_integer(&query, STREAM), rocpd_integer(&query, QUEUE));
        kernel->graph_node = graph_node_of(&query, GRAPH);
        kernel->graph = kernel->graph_node == VALUE_NULL ? VALUE_NULL : rocpd_integer(&query, GRAPH);
        kernel->name = recall(run, FACT_NAME, symbol);
        kernel->mangled_name = recall(run, FACT_MANGLED_NAME, symbol);
        kernel->registers = recall(run, FACT_REGISTERS, symbol);
        kernel->local_bytes = rocpd_integer(&query, LOCAL);
        kernel->static_shared_bytes = shared;
        if (declared >= 0 && shared >= declared) { /* the dispatch has the sum of both */
            kernel->static_shared_bytes = declared;
            kernel->dynamic_shared_bytes = shared - declared;
        }
        for (int axis = 0; axis < 3; axis++) {
            int64_t block = rocpd_integer(&query, BLOCK + axis);
            out.field[FIELD_INDEX(kernel, block_x) + axis] = block;
            out.field[FIELD_INDEX(kernel, grid_x) + axis] =
                rocm_grid_blocks(rocpd_integer(&query, GRID + axis), block);
        }
        unnamed += kernel->name == VALUE_NULL && kernel->mangled_name == VALUE_NULL;
        if (row % PROGRESS_ROWS == 0)
            sink_progress(run->sink, row, count);
        ok = sink_event(run->sink, EVENT_KERNEL, &out, run->err);
    }
    rocpd_finish(&query);
    if (unnamed)
        sink_loss(run->sink, EVENT_KERNEL, "missing_names", unnamed,
                  "the database lacks the names of %" PRId64 " of its kernels", unnamed);
    return ok;
}

static bool read_copies(struct run *run)
{
    enum { NAME = OWN_COLUMNS, FROM, TO, BYTES, STREAM, GRAPH };
    struct rocpd_query query = rocpd_select(
        &run->tables, "memory_copy",
        EVENT_COLUMNS("name_id", "src_agent_id", "dst_agent_id", "size", "stream_id", GRAPH_COLUMNS), NULL,
        EVENT_MEMCPY);
    bool ok = true;
    while (ok && rocpd_next(&query)) {
        union event out = event_unknown;
        struct ev_memcpy *copy = &out.memcpy;
        read_times(run, &query, &copy->start_ns, &copy->duration_ns);
        copy->process = process_of(run, rocpd_integer(&query, PROCESS));
        copy->correlation = rocpd_integer(&query, CORRELATION);
        copy->stream = rocm_streams_choose(&run->streams, rocpd_integer(&query, STREAM), VALUE_NULL);
        copy->graph_node = graph_node_of(&query, GRAPH);
        copy->bytes = rocpd_integer(&query, BYTES) < 0 ? VALUE_NULL : rocpd_integer(&query, BYTES);
        rocm_fill_copy(run->sink, recall_text(run, FACT_STRING, rocpd_integer(&query, NAME)),
                       agent_of(run, rocpd_integer(&query, FROM)), agent_of(run, rocpd_integer(&query, TO)),
                       copy);
        ok = sink_event(run->sink, EVENT_MEMCPY, &out, run->err);
    }
    rocpd_finish(&query);
    return ok;
}

/* A region of no length is stored as a sample, and so are the readings of rocprof-sys's counters. */
static bool read_regions(struct run *run, bool are_samples)
{
    enum { THREAD = OWN_COLUMNS, NAME, CATEGORY, MESSAGE };
    struct rocpd_query query =
        rocpd_select(&run->tables, are_samples ? "sample" : "region",
                     COLUMNS(are_samples ? "!timestamp" : "!start", are_samples ? "!timestamp" : "!end",
                             "pid", "e.stack_id", "tid", "name_id", "!e.category_id", "e.extdata:message"),
                     NULL, EVENT_DIAGNOSTIC);
    bool ok = true;
    while (ok && rocpd_next(&query)) {
        struct rocm_region region = {
            .category = recall_text(run, FACT_CATEGORY, rocpd_integer(&query, CATEGORY)),
            .operation = recall_text(run, FACT_STRING, rocpd_integer(&query, NAME)),
            .message = rocpd_text(&query, MESSAGE),
            .process = process_of(run, rocpd_integer(&query, PROCESS)),
            .tid = tid_of(run, rocpd_integer(&query, THREAD)),
            .correlation = rocpd_integer(&query, CORRELATION),
        };
        read_times(run, &query, &region.start_ns, &region.duration_ns);
        if (!are_samples || (region.message && strcasestr(region.category, "MARKER") &&
                             strcmp(region.message, "roctxGetThreadId") != 0))
            ok = rocm_send_region(run->sink, &region, &run->left_out, run->err);
    }
    rocpd_finish(&query);
    return ok;
}

/* A release has no size, so it takes that of the allocation at its address. */
static bool read_allocations(struct run *run)
{
    enum { TYPE = OWN_COLUMNS, LEVEL, AGENT, ADDRESS, BYTES };
    struct tuple_set addresses = {.width = 2};
    struct block {
        int64_t device, bytes;
    } *blocks = NULL;
    size_t capacity = 0;
    struct rocpd_query query = rocpd_select(&run->tables, "memory_allocate",
                                            EVENT_COLUMNS("!type", "level", "agent_id", "!address", "!size"),
                                            "ORDER BY 1", EVENT_ALLOCATION);
    bool ok = true;
    while (ok && rocpd_next(&query)) {
        const char *type = rocpd_text(&query, TYPE), *level = rocpd_text(&query, LEVEL);
        bool is_release = type && strcmp(type, "FREE") == 0;
        if ((level && strcmp(level, "SCRATCH") == 0) || !(is_release || (type && strcmp(type, "ALLOC") == 0)))
            continue;
        union event out = event_unknown;
        struct ev_allocation *allocation = &out.allocation;
        allocation->process = process_of(run, rocpd_integer(&query, PROCESS));
        allocation->address = rocpd_integer(&query, ADDRESS);
        size_t count = addresses.count,
               place = tuple_set_add(&addresses, (const int64_t[]){allocation->process, allocation->address});
        blocks = memory_reserve(blocks, &capacity, place + 1, sizeof *blocks);
        struct block block = {VALUE_NULL, VALUE_NULL};
        if (!is_release)
            block = (struct block){agent_of(run, rocpd_integer(&query, AGENT)).device,
                                   rocpd_integer(&query, BYTES)};
        else if (place < count)
            block = blocks[place];
        blocks[place] = is_release ? (struct block){VALUE_NULL, VALUE_NULL} : block;
        if (block.device == VALUE_NULL || block.bytes < 0) /* the host's memory, or none */
            continue;
        read_times(run, &query, &allocation->start_ns, &(int64_t){0});
        allocation->correlation = rocpd_integer(&query, CORRELATION);
        allocation->device = block.device;
        allocation->bytes = block.bytes;
        allocation->operation = sink_string(run->sink, label_memory_operation(is_release));
        allocation->memory_kind = sink_string(run->sink, "Device");
        ok = sink_event(run->sink, EVENT_ALLOCATION, &out, run->err);
    }
    rocpd_finish(&query);
    tuple_set_clear(&addresses);
    free(blocks);
    return ok;
}

static void read_version(struct run *run)
{
    struct rocpd_query query =
        rocpd_select(&run->tables, "metadata", COLUMNS("tag", "value"), NULL, EVENT_SETTING);
    while (rocpd_next(&query))
        if (rocpd_text(&query, 0) && strcmp(rocpd_text(&query, 0), "schema_version") == 0)
            sink_setting(run->sink, "tool.schema", rocpd_text(&query, 1));
}

static bool read_run(struct run *run)
{
    read_version(run);
    read_texts(run, "string", "!string", FACT_STRING);
    if (rocpd_has_table(&run->tables, "info_category"))
        read_texts(run, "info_category", "!name", FACT_CATEGORY);
    else
        read_texts(run, "string", "string", FACT_CATEGORY);
    read_processes(run);
    read_agents(run);
    bool ok = read_kernels(run, survey_kernels(run)) && read_copies(run) && read_regions(run, false) &&
              read_regions(run, true) && read_allocations(run);
    rocm_report_left_out(run->sink, run->left_out);
    pair_memo_free(&run->facts);
    dictionary_free(&run->texts);
    return ok;
}

/* The endings of the runs' tables, up to one more than the limit. */
static struct string_list list_runs(struct database *database, struct pool *pool)
{
    static const char place[] = "list of tables";
    struct string_list endings = {0};
    sqlite3_stmt *query =
        database_prepare(database,
                         "SELECT substr(name, length('rocpd_info_process') + 1) FROM sqlite_master"
                         " WHERE type = 'table' AND name GLOB 'rocpd_info_process*'"
                         " AND name NOT GLOB '*[^A-Za-z0-9_]*'",
                         place);
    while (endings.count <= MAX_RUNS && database_step(database, query, place)) {
        const char *ending = database_text(database, sqlite3_column_value(query, 0));
        if (ending && strlen(ending) <= MAX_ENDING_BYTES)
            string_list_add(&endings, pool_format(pool, "%s", ending), pool);
    }
    sqlite3_finalize(query);
    return endings;
}

static bool is_rocpd(struct database *database)
{
    struct pool pool = {0};
    bool has_run = list_runs(database, &pool).count > 0;
    pool_clear(&pool);
    return has_run;
}

static bool probe(const struct input *input)
{
    return database_probe(input, is_rocpd);
}

/* rocprofv3 counts from the machine's start. Such times stay as they are, which keeps the processes of one
 * machine aligned. rocprof-sys counts from 1970. */
static int64_t find_origin(struct rocpd_tables tables)
{
    int64_t start = 0;
    for (size_t i = 0; i < 2 && start <= 0; i++) {
        struct rocpd_query query =
            rocpd_select(&tables, i ? "region" : "kernel_dispatch", COLUMNS("start"), NULL, EVENT_DIAGNOSTIC);
        while (start <= 0 && rocpd_next(&query))
            start = rocpd_integer(&query, 0);
        rocpd_finish(&query);
    }
    return start > EPOCH_SIZED_NS ? origin_before(start) : 0;
}

static bool decode(const struct input *input, struct sink *sink, struct error *err)
{
    struct database database;
    struct pool pool = {0};
    bool ok = database_open(&database, input) && database_confirm(&database, is_rocpd, err);
    struct string_list endings = ok ? list_runs(&database, &pool) : (struct string_list){0};
    if (endings.count > MAX_RUNS)
        ok = error_set(err,
                       "%s: holds more than %d runs, which is the limit; name the databases before merging",
                       input->path, MAX_RUNS);
    int64_t origin_ns = 0;
    for (size_t i = 0; ok && i < endings.count; i++) {
        struct rocpd_tables tables = {&database, sink, endings.items[i]};
        origin_ns = origin_ns ? origin_ns : find_origin(tables);
        ok = read_run(&(struct run){
            .tables = tables, .sink = sink, .err = err, .scope = (uint32_t)i, .origin_ns = origin_ns});
    }
    sink_format(sink, "a rocpd database", HOLDS);
    sink_setting(sink, "tool.name", "ROCm's profiler");
    sink_clock(sink, origin_ns ? origin_ns : VALUE_NULL, VALUE_NULL);
    pool_clear(&pool);
    return database_close(&database, ok, err);
}

const struct importer rocpd_importer = {"rocpd database", probe, decode, true};
