/* PROCESSES lists everything that ran on the machine. A process counts as traced, and is imported, only
 * if one of the small tables that the profiler fills from inside a process mentions it. */
#include "importers/nsys/parts.h"

#include "schema/labels.h"

enum { EXTRA_HARDWARE, EXTRA_VM, EXTRA_PID };
enum { EXTRA_CLOCK };
enum { SEVERITY_WARNING = 2, SEVERITY_ERROR = 3, CLOCK_OF_HOST = 2 };

struct processes {
    struct tuple_set traced;
    struct pair_memo hosts; /* by scope */
};

static void note_traced(struct processes *processes, int64_t process)
{
    if (process != VALUE_NULL && process_pid(process) != 0)
        tuple_set_add(&processes->traced, &process);
}

static uint32_t byte_or_zero(int64_t value)
{
    return value == VALUE_NULL ? 0 : (uint32_t)value & 0xFF;
}

/* Tables of CUDA objects spell out the parts of a global id. */
static int64_t note_owner(struct processes *processes, const union table_row *row)
{
    uint32_t scope = byte_or_zero(row->extra[EXTRA_HARDWARE]) << 8 | byte_or_zero(row->extra[EXTRA_VM]);
    int64_t process = process_key(scope, (uint32_t)row->extra[EXTRA_PID]);
    note_traced(processes, process);
    return process;
}

static bool visit_context(struct table_reader *reader, union table_row *row, void *processes)
{
    row->event.context_info.process = note_owner(processes, row);
    return table_send(reader, EVENT_CONTEXT_INFO, row);
}

static bool visit_stream(struct table_reader *reader, union table_row *row, void *processes)
{
    row->event.stream_info.process = note_owner(processes, row);
    return table_send(reader, EVENT_STREAM_INFO, row);
}

static bool visit_diagnostic(struct table_reader *reader, union table_row *row, void *processes)
{
    struct ev_diagnostic *diagnostic = &row->event.diagnostic;
    note_traced(processes, diagnostic->process);
    if (process_pid(diagnostic->process) == 0)
        diagnostic->process = VALUE_NULL;
    if (row->extra[EXTRA_CLOCK] == CLOCK_OF_HOST)
        diagnostic->start_ns = VALUE_NULL;
    diagnostic->lost = 0;
    return table_send(reader, EVENT_DIAGNOSTIC, row);
}

static bool visit_traced(struct table_reader *reader, union table_row *row, void *processes)
{
    note_traced(processes, row->event.process_info.process);
    return row->event.process_info.rank == VALUE_NULL || table_send(reader, EVENT_PROCESS_INFO, row);
}

static bool visit_host(struct table_reader *reader, union table_row *row, void *context)
{
    (void)reader;
    struct processes *processes = context;
    const struct ev_process_info *machine = &row->event.process_info;
    pair_memo_put(&processes->hosts, process_scope(machine->process), 0, machine->host);
    return true;
}

static const char *label_severity(int64_t level)
{
    return level == SEVERITY_ERROR ? "error" : level == SEVERITY_WARNING ? "warning" : "info";
}

#define OWNER                                                                       \
    EXTRA("hwId", EXTRA_HARDWARE, AS_INTEGER), EXTRA("vmId", EXTRA_VM, AS_INTEGER), \
        EXTRA("processId", EXTRA_PID, AS_INTEGER)
#define CONTEXT                                                  \
    OWNER, COLUMN("deviceId", context_info, device, AS_INTEGER), \
        ESSENTIAL("contextId", context_info, context, AS_INTEGER)
#define STREAM                                                     \
    OWNER, ESSENTIAL("streamId", stream_info, stream, AS_INTEGER), \
        COLUMN("contextId", stream_info, context, AS_INTEGER)

/* clang-format off */
static const struct table_map tables[] = {
    {"TARGET_INFO_CUDA_NULL_STREAM", EVENT_CONTEXT_INFO, .visit = visit_context, .columns = {
        CONTEXT,
        COLUMN("streamId", context_info, null_stream, AS_INTEGER)}},
    {"TARGET_INFO_CUDA_CONTEXT_INFO", EVENT_CONTEXT_INFO, .visit = visit_context, .columns = {
        CONTEXT,
        COLUMN("nullStreamId", context_info, null_stream, AS_INTEGER),
        COLUMN("parentContextId", context_info, parent_context, AS_NONZERO)}},
    {"TARGET_INFO_CUDA_STREAM", EVENT_STREAM_INFO, .visit = visit_stream, .columns = {
        STREAM,
        COLUMN("priority", stream_info, priority, AS_INT32),
        LABELLED("flag", stream_info, type, label_stream_type)}},
    {"TARGET_INFO_NVTX_CUDA_STREAM", EVENT_STREAM_INFO, .visit = visit_stream, .columns = {
        STREAM,
        COLUMN("name", stream_info, name, AS_TEXT)}},
    {"ThreadNames", EVENT_THREAD_INFO, .columns = {
        ESSENTIAL("globalTid", thread_info, process, AS_THREAD),
        COLUMN("nameId", thread_info, name, AS_STRING_ID),
        COLUMN("priority", thread_info, priority, AS_INTEGER)}},
    {"DIAGNOSTIC_EVENT", EVENT_DIAGNOSTIC, .visit = visit_diagnostic, .columns = {
        COLUMN("timestamp", diagnostic, start_ns, AS_INTEGER),
        EXTRA("timestampType", EXTRA_CLOCK, AS_INTEGER),
        COLUMN("globalPid", diagnostic, process, AS_PROCESS),
        LABELLED("severity", diagnostic, severity, label_severity),
        CONSTANT("nsys", diagnostic, origin),
        ESSENTIAL("text", diagnostic, message, AS_TEXT)}},
    {"MPI_RANKS", EVENT_PROCESS_INFO, .visit = visit_traced, .columns = {
        ESSENTIAL("globalTid", process_info, process, AS_PROCESS),
        COLUMN("rank", process_info, rank, AS_INTEGER)}},
    {"PROFILER_OVERHEAD", EVENT_PROCESS_INFO, .visit = visit_traced, .columns = {
        COLUMN("globalTid", process_info, process, AS_PROCESS)}},
    {"ProcessStreams", EVENT_PROCESS_INFO, .visit = visit_traced, .columns = {
        COLUMN("globalPid", process_info, process, AS_PROCESS)}},
    {"TARGET_INFO_SYSTEM_ENV", EVENT_PROCESS_INFO, .where = "name = 'Hostname'", .visit = visit_host, .columns = {
        COLUMN("globalVid", process_info, process, AS_PROCESS),
        ESSENTIAL_EXTRA("name", 0, AS_INTEGER),
        COLUMN("value", process_info, host, AS_NONEMPTY_TEXT)}},
};
/* clang-format on */

/* Leaves `name` alone if the export has none. The query may be NULL. */
static bool find_name(struct table_reader *reader, sqlite3_stmt *query, int64_t process, int64_t *name)
{
    if (!query)
        return true;
    uint64_t global_pid = (uint64_t)process_scope(process) << 48 | (uint64_t)process_pid(process) << 24;
    sqlite3_bind_int64(query, 1, (int64_t)global_pid);
    if (database_step(&reader->database, query, "table PROCESSES"))
        *name = sink_string(reader->sink, database_text(&reader->database, sqlite3_column_value(query, 0)));
    sqlite3_reset(query);
    return !reader->database.has_failed;
}

static bool send_traced(struct table_reader *reader, const struct processes *processes)
{
    sqlite3_stmt *names = database_prepare(
        &reader->database, "SELECT name FROM PROCESSES WHERE globalPid = ?", "table PROCESSES");
    bool ok = true;
    for (size_t i = 0; ok && i < processes->traced.count; i++) {
        union event event = event_unknown;
        struct ev_process_info *info = &event.process_info;
        info->process = processes->traced.tuples[i];
        info->host = pair_memo_get(&processes->hosts, process_scope(info->process), 0);
        ok = find_name(reader, names, info->process, &info->name) &&
             sink_event(reader->sink, EVENT_PROCESS_INFO, &event, reader->err);
    }
    sqlite3_finalize(names);
    return ok;
}

bool nsys_import_processes(struct table_reader *reader)
{
    struct processes processes = {.traced.width = 1};
    bool ok = table_scan_wanted(reader, tables, COUNT_OF(tables), &processes) &&
              (!sink_wants(reader->sink, EVENT_PROCESS_INFO) || send_traced(reader, &processes));
    tuple_set_clear(&processes.traced);
    pair_memo_free(&processes.hosts);
    return ok;
}
