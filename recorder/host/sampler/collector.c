#include "recorder/host/sampler/collector.h"

#include "recorder/host/sampler/unwinder.h"
#include "recorder/launch/host.h"
#include "recorder/launch/launch_part.h"
#include "recorder/spool/clock.h"
#include "recorder/spool/protocol.h"
#include "schema/labels.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct collector {
    const struct sampler_order *order;
    struct part_writer part;
    struct pool pool;
    struct tasks tasks;
    struct unwinder *unwinder;
    int64_t host;      /* a text */
    int64_t offset_ns; /* from the monotonic clock to the capture's */
    int64_t lost;
    bool was_throttled;
    struct call_chain chain;
    struct ev_stack_frame frames[MAX_STACK_FRAMES];
};

/* A sample before its frames have names. */
struct unnamed_sample {
    struct ev_cpu_sample event;
    bool is_in_kernel;
};

static int64_t text(struct collector *collector, const char *words)
{
    return part_writer_text(&collector->part, words);
}

static int64_t process_of(const struct task *task)
{
    return process_key(0, (uint32_t)task->pid);
}

static int64_t time_of(const struct collector *collector, const struct record *record)
{
    return (int64_t)record->place.time_ns + collector->offset_ns;
}

static bool is_in_window(const struct collector *collector, const struct record *record)
{
    int64_t time_ns = time_of(collector, record);
    return time_ns >= collector->order->from_ns && time_ns < collector->order->to_ns;
}

/* Only processes and threads that have events are written. */
static void describe(struct collector *collector, struct task *task, pid_t tid)
{
    if (!task->is_described) {
        union event event = event_unknown;
        event.process_info.process = process_of(task);
        event.process_info.name = task->name;
        event.process_info.host = collector->host;
        event.process_info.parent_pid = task->parent ? task->parent : VALUE_NULL;
        part_writer_add(&collector->part, EVENT_PROCESS_INFO, &event);
    }
    struct thread *thread = task_thread(task, tid);
    if (!thread->is_described && thread->name != VALUE_NULL) {
        union event event = event_unknown;
        event.thread_info.process = process_of(task);
        event.thread_info.tid = tid;
        event.thread_info.name = thread->name;
        part_writer_add(&collector->part, EVENT_THREAD_INFO, &event);
    }
    task->is_described = thread->is_described = true;
}

static struct ev_stack_frame frame_at(struct collector *collector, struct task *task, uint64_t address)
{
    struct ev_stack_frame frame = event_unknown.stack_frame;
    struct tasks *tasks = &collector->tasks;
    const struct region *region = regions_find(&task->code, address);
    if (!region)
        return frame;
    frame.module = region->name;
    if (region->module)
        frame.function = module_function(&tasks->modules, region->module, address + region->shift);
    else if ((region = perf_map_find(&task->perf_map, address, tasks->turn, tasks->modules.texts)))
        frame.function = region->name;
    return frame;
}

/* Its stack is the collector's chain. */
static void write_sample(struct collector *collector, struct task *task, const struct unnamed_sample *sample)
{
    size_t count = 0;
    for (size_t i = collector->chain.count; i-- > 0;)
        collector->frames[count++] = frame_at(collector, task, collector->chain.addresses[i]);
    if (sample->is_in_kernel) {
        collector->frames[count] = event_unknown.stack_frame;
        collector->frames[count].function = collector->frames[count].module = text(collector, "[kernel]");
        count++;
    }
    union event event = {.cpu_sample = sample->event};
    event.cpu_sample.stack = part_writer_stack(&collector->part, collector->frames, count);
    part_writer_add(&collector->part, EVENT_CPU_SAMPLE, &event);
}

/* Keeps the sample in a file, if its process has yet to name its code. */
static bool hold_sample(struct collector *collector, struct task *task, const struct unnamed_sample *sample)
{
    if (task->names_code_at_exit && !task->held_samples)
        task->held_samples = tmpfile();
    FILE *file = task->held_samples;
    if (!file || ferror(file))
        return false;
    const struct call_chain *chain = &collector->chain;
    fwrite(sample, sizeof *sample, 1, file);
    if (!ferror(file))
        fwrite(&chain->count, sizeof chain->count, 1, file);
    if (!ferror(file))
        fwrite(chain->addresses, sizeof *chain->addresses, chain->count, file);
    task->held_count++; /* what cannot be read back is counted as lost */
    return true;
}

static void release_samples(struct collector *collector, struct task *task)
{
    FILE *file = task->held_samples;
    if (!file)
        return;
    collector->tasks.turn++;
    struct call_chain *chain = &collector->chain;
    struct unnamed_sample sample;
    bool is_rewound = fseek(file, 0, SEEK_SET) == 0;
    for (; is_rewound && task->held_count && fread(&sample, sizeof sample, 1, file) &&
           fread(&chain->count, sizeof chain->count, 1, file) && chain->count <= COUNT_OF(chain->addresses) &&
           fread(chain->addresses, sizeof *chain->addresses, chain->count, file) == chain->count;
         task->held_count--)
        write_sample(collector, task, &sample);
    collector->lost += task->held_count;
    fclose(file);
    task->held_samples = NULL;
    task->held_count = 0;
}

/* The kernel follows frame pointers without checking them, and cannot tell where a stack ends. */
static const char *take_kernel_chain(struct collector *collector, const struct task *task,
                                     const uint64_t *body)
{
    struct call_chain *chain = &collector->chain;
    for (const uint64_t *at = body + 1; at <= body + body[0] && chain->count < COUNT_OF(chain->addresses);
         at++) {
        if (*at >= (uint64_t)PERF_CONTEXT_MAX)
            continue;
        if (chain->count && !regions_find(&task->code, *at))
            break;
        chain->addresses[chain->count] = *at - (chain->count > 0);
        chain->count++;
    }
    return chain->count < 2 ? STACK_CUT : NULL;
}

static const char *unwind(struct collector *collector, struct task *task, const struct record *record)
{
    if (!record->word_count)
        return STACK_LEAF;
    struct thread_state state = {record->body, record->body + PERF_REGISTER_COUNT,
                                 (record->word_count - PERF_REGISTER_COUNT) * sizeof *record->body};
    return unwinder_run(collector->unwinder, task, state, &collector->chain) ? STACK_WHOLE : STACK_CUT;
}

static void take_sample(struct collector *collector, struct task *task, const struct record *record)
{
    if (task->may_lack_mappings)
        tasks_read_mappings(&collector->tasks, task);
    struct call_chain *chain = &collector->chain;
    const struct perf_request *request = &collector->order->request;
    const char *extent = STACK_LEAF;
    chain->count = 0;
    if (request->backtrace == BACKTRACE_DWARF)
        extent = unwind(collector, task, record);
    else if (request->backtrace == BACKTRACE_FP)
        extent = take_kernel_chain(collector, task, record->body);
    struct unnamed_sample sample = {
        {time_of(collector, record), process_of(task), record->place.tid, record->place.cpu,
         request->period_ns, text(collector, extent), VALUE_NULL},
        (record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER};
    /* During an exec, the registers are still those of the last program. */
    if (sample.is_in_kernel && chain->count == 1 && !regions_find(&task->code, chain->addresses[0])) {
        chain->count = 0;
        sample.event.stack_extent = text(collector, STACK_WHOLE);
    }
    if (!chain->count && !sample.is_in_kernel)
        chain->addresses[chain->count++] = record->address;
    describe(collector, task, (pid_t)record->place.tid);
    if (!hold_sample(collector, task, &sample))
        write_sample(collector, task, &sample);
}

static void write_switch(struct collector *collector, struct task *task, const struct record *record,
                         const char *reason)
{
    if (!collector->order->request.context_switches || !is_in_window(collector, record))
        return;
    describe(collector, task, (pid_t)record->place.tid);
    union event event = {
        .context_switch = {time_of(collector, record), process_of(task), record->place.tid, record->place.cpu,
                           text(collector, reason ? SWITCH_OUT : SWITCH_IN), text(collector, reason)}};
    part_writer_add(&collector->part, EVENT_CONTEXT_SWITCH, &event);
}

static const char *switch_reason(unsigned misc)
{
    if (!(misc & PERF_RECORD_MISC_SWITCH_OUT))
        return NULL;
    return misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? SWITCH_PREEMPTED : SWITCH_BLOCKED;
}

static void start_afresh(struct collector *collector, struct task *task, const struct record *record)
{
    release_samples(collector, task);
    /* A file's time comes from a coarser clock. */
    task_reset(task, (collector->order->origin_ns + time_of(collector, record)) / NS_PER_SECOND - 1);
}

static void take_fork(struct collector *collector, const struct record *record)
{
    const struct {
        uint32_t pid, parent_pid, tid, parent_tid;
    } *ids = (const void *)record->body;
    struct task *parent = tasks_get(&collector->tasks, (pid_t)ids->parent_pid),
                *task = tasks_get(&collector->tasks, (pid_t)ids->pid);
    int64_t name = task_thread(parent, (pid_t)ids->parent_tid)->name;
    if (task != parent) {
        start_afresh(collector, task, record);
        task->parent = parent->pid;
        task->name = parent->name;
        task->may_lack_mappings = parent->may_lack_mappings;
        regions_put_all(&task->code, &parent->code);
        perf_map_inherit(&task->perf_map, &parent->perf_map, &collector->part.texts);
    }
    *task_thread(task, (pid_t)ids->tid) = (struct thread){(pid_t)ids->tid, name, false};
}

static void take_name(struct collector *collector, const struct record *record)
{
    const uint32_t *ids = (const void *)record->body;
    struct task *task = tasks_get(&collector->tasks, (pid_t)ids[0]);
    int64_t name = text(collector, (const char *)(record->body + 1));
    bool was_described = task->is_described, is_exec = record->header.misc & PERF_RECORD_MISC_COMM_EXEC;
    if (is_exec) {
        start_afresh(collector, task, record);
        task->name = name;
    }
    *task_thread(task, (pid_t)ids[1]) = (struct thread){(pid_t)ids[1], name, false};
    if (is_exec && was_described)
        describe(collector, task, (pid_t)ids[1]);
}

static void take_mapping(struct collector *collector, struct task *task, const struct record *record)
{
    const struct {
        uint32_t pid, tid;
        uint64_t start, size, offset, device, inode, generation;
        uint32_t protection, flags;
        char path[];
    } *body = (const void *)record->body;
    tasks_map(&collector->tasks, task,
              (struct mapping){body->start, body->size, body->offset, body->inode, body->path});
}

static void take_record(void *context, const struct record *record)
{
    struct collector *collector = context;
    struct tasks *tasks = &collector->tasks;
    if (record->header.type == PERF_RECORD_LOST) {
        collector->lost += (int64_t)record->body[1];
        for (size_t i = 0; i < tasks->count; i++)
            tasks->items[i]->may_lack_mappings = true;
    }
    if ((pid_t)record->place.pid <= 0 || (pid_t)record->place.tid <= 0) /* it has been reaped */
        return;
    struct task *task = tasks_get(tasks, (pid_t)record->place.pid);
    switch (record->header.type) {
    case PERF_RECORD_SAMPLE:
        if (is_in_window(collector, record))
            take_sample(collector, task, record);
        break;
    case PERF_RECORD_SWITCH:
        write_switch(collector, task, record, switch_reason(record->header.misc));
        break;
    case PERF_RECORD_EXIT:
        write_switch(collector, task, record, SWITCH_ENDED);
        task_remove_thread(task, (pid_t)record->place.tid);
        break;
    case PERF_RECORD_FORK:
        take_fork(collector, record);
        break;
    case PERF_RECORD_COMM:
        take_name(collector, record);
        break;
    case PERF_RECORD_MMAP2:
        take_mapping(collector, task, record);
        break;
    case PERF_RECORD_THROTTLE:
        collector->was_throttled = true;
        break;
    default:
        break;
    }
}

/* One that was gone by `read_ns` has no records left. */
static void forget_ended(struct collector *collector, int64_t read_ns)
{
    struct tasks *tasks = &collector->tasks;
    for (size_t i = tasks->count; i-- > 0;) {
        struct task *task = tasks->items[i];
        if (task->gone_ns && task->gone_ns < read_ns) {
            release_samples(collector, task);
            tasks_remove(tasks, i);
        } else if (!task->gone_ns && kill(task->pid, 0) != 0 && errno == ESRCH) {
            task->gone_ns = clock_ns(CLOCK_MONOTONIC);
        }
    }
    modules_trim(&tasks->modules);
}

/* The kernel does not say which records it dropped. */
static void write_losses(struct collector *collector)
{
    const struct perf_request *request = &collector->order->request;
    const char *lost =
        pool_format(&collector->pool,
                    "%" PRId64 " CPU samples or context switches came faster than they could be "
                    "read, and are missing; lengthen --sampling-period, use -b fp, or raise ulimit -l",
                    collector->lost);
    if (collector->lost && request->period_ns)
        part_writer_loss(&collector->part, EVENT_CPU_SAMPLE, "cpu_samples_lost", lost);
    if (collector->lost && request->context_switches)
        part_writer_loss(&collector->part, EVENT_CONTEXT_SWITCH, "cpu_samples_lost", lost);
    if (collector->was_throttled)
        part_writer_loss(&collector->part, EVENT_CPU_SAMPLE, "cpu_samples_lost",
                         "the kernel held back CPU samples; lengthen --sampling-period, or have root raise "
                         "kernel.perf_event_max_sample_rate");
}

struct collector *collector_new(const struct sampler_order *order, const struct perf_events *events,
                                struct error *err)
{
    struct collector *collector = memory_zeroed(1, sizeof *collector);
    collector->order = order;
    struct part_writer *part = &collector->part;
    launch_part_create(part, order->folder, order->origin_ns, true, &collector->pool);
    collector->host = text(collector, host_name(&collector->pool));
    modules_open(&collector->tasks.modules, &part->texts);
    const struct perf_request *request = &order->request;
    if (request->period_ns)
        part_writer_setting(part, "sampling.kernel", events->samples_kernel ? "true" : "false");
    bool ok = true;
    if (events->stack_bytes) {
        part_writer_setting(part, "sampling.stack_bytes",
                            pool_format(&collector->pool, "%" PRIu32, events->stack_bytes));
        collector->unwinder = unwinder_new(&collector->tasks);
        ok = collector->unwinder || error_set(err, "libdw cannot unwind here; use -b fp");
    }
    if (ok && part_writer_flush(part, err))
        return collector;
    collector_finish(collector, true, &(struct error){0});
    return NULL;
}

void collector_run(struct collector *collector, struct records *records)
{
    int64_t flushed_ns = 0, read_ns;
    for (bool goes_on = true; goes_on;) {
        /* The capture's clock is the time of day, as CUPTI's is. Records are ordered by one that never steps.
         */
        collector->offset_ns = host_clock_offset_ns() - collector->order->origin_ns;
        collector->tasks.turn++;
        goes_on = records_take(records, take_record, collector, &read_ns);
        int64_t reached_ns = read_ns + collector->offset_ns, last_ns = collector->order->to_ns;
        part_writer_reach(&collector->part, reached_ns < last_ns ? reached_ns : last_ns);
        if (read_ns - flushed_ns < RECORDER_FLUSH_MS * NS_PER_MS)
            continue;
        flushed_ns = read_ns;
        forget_ended(collector, read_ns);
        part_writer_flush(&collector->part, &(struct error){0}); /* closing the part reports a failure */
    }
}

bool collector_finish(struct collector *collector, bool discards, struct error *err)
{
    for (size_t i = 0; i < collector->tasks.count; i++)
        release_samples(collector, collector->tasks.items[i]);
    write_losses(collector);
    bool ok = part_writer_close(&collector->part, err);
    if (discards)
        unlink(collector->part.path);
    tasks_close(&collector->tasks);
    free(collector->unwinder);
    pool_clear(&collector->pool);
    free(collector);
    return ok;
}
