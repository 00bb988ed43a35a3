#include "recorder/launch/endings.h"

#include "recorder/launch/host.h"
#include "recorder/spool/clock.h"

#include <string.h> /* the basename that leaves its argument alone */
#include <sys/wait.h>

struct ending_context {
    struct parts *parts;
    const struct watch *watch;
    const char *host;
    int64_t last_ns; /* since 1970: when the duration ended, beyond which the capture does not reach */
    bool has_warned;
};

static void reach(const struct ending_context *context, struct part_writer *writer, int64_t time_ns,
                  int64_t origin_ns)
{
    if (origin_ns >= 0)
        part_writer_reach(writer, (time_ns < context->last_ns ? time_ns : context->last_ns) - origin_ns);
}

static bool is_local(const struct ending_context *context, const struct part *part)
{
    return part->pid > 0 && strcmp(part->host, context->host) == 0;
}

/* A pid has a part for each program that it has run. Only the last of them can have been closed by an
 * exit, and it reaches the furthest. */
static bool is_newer(const struct part *part, const struct part *other)
{
    if (part_is_closed(part) != part_is_closed(other))
        return part_is_closed(part);
    return part->summary.last.reached_ns > other->summary.last.reached_ns;
}

static const struct part *newest_part(const struct ending_context *context, pid_t pid)
{
    const struct part *newest = NULL;
    for (size_t i = 0; i < context->parts->count; i++) {
        const struct part *part = &context->parts->items[i];
        if (part->pid == pid && is_local(context, part) && part->is_readable && part->summary.blocks &&
            (!newest || is_newer(part, newest)))
            newest = part;
    }
    return newest;
}

static const struct ending *ending_of(const struct watch *watch, pid_t pid)
{
    for (size_t i = watch->ending_count; i-- > 0;)
        if (watch->endings[i].process.pid == pid)
            return &watch->endings[i];
    return NULL;
}

static union event describe_process(pid_t pid, const struct ending *ending)
{
    union event event = event_unknown;
    event.process_info.process = process_key(0, (uint32_t)pid);
    if (ending && WIFSIGNALED(ending->wait_status))
        event.process_info.exit_signal = WTERMSIG(ending->wait_status);
    else if (ending)
        event.process_info.exit_code = WEXITSTATUS(ending->wait_status);
    return event;
}

static void explain_abrupt_end(struct part_writer *writer, const struct part *part,
                               const struct ending *ending, struct pool *pool)
{
    const char *how = !ending ? "ended by a signal, _exit or exec"
                      : WIFSIGNALED(ending->wait_status)
                          ? pool_format(pool, "was killed by signal %d", WTERMSIG(ending->wait_status))
                          : "ended without running its exit handlers";
    const char *message =
        pool_format(pool, "process %d %s%s", (int)part->pid, how,
                    part->used_cuda ? ", so its last moments of CUDA records may be missing" : "");
    part_writer_diagnostic(writer, process_key(0, (uint32_t)part->pid), "process_killed", message, VALUE_NULL,
                           part->used_cuda);
}

/* Blocks without the promise of more close the part. */
static void finish_part(struct ending_context *context, const struct part *part, const struct ending *ending)
{
    const struct qdz_header *last = &part->summary.last;
    struct part_writer writer;
    part_writer_open(&writer, part->path,
                     (struct qdz_writer_options){.writer_id = last->writer_id,
                                                 .first_sequence = part->summary.next_sequence,
                                                 .origin_ns = last->origin_ns});
    part_writer_reach(&writer, last->reached_ns);
    if (ending) {
        union event event = describe_process(part->pid, ending);
        reach(context, &writer, ending->time_ns, last->origin_ns);
        part_writer_add(&writer, EVENT_PROCESS_INFO, &event);
    }
    if (!part_is_closed(part))
        explain_abrupt_end(&writer, part, ending, &context->parts->pool);
    struct error err;
    if (!part_writer_close(&writer, &err) && !context->has_warned) {
        listener_warning(context->watch->request->listener, "how a process ended is not recorded: %s",
                         err.message);
        context->has_warned = true;
    }
}

static void record_partless(const struct ending_context *context, struct part_writer *own, pid_t pid,
                            const struct ending *ending)
{
    if (newest_part(context, pid))
        return;
    const char *name = ending ? ending->process.name : "";
    if (pid == context->watch->root)
        name = basename(context->watch->request->program[0]);
    union event event = describe_process(pid, ending);
    event.process_info.name = part_writer_text(own, *name ? name : NULL);
    event.process_info.host = part_writer_text(own, context->host);
    part_writer_add(own, EVENT_PROCESS_INFO, &event);
}

size_t endings_record(struct parts *parts, const struct watch *watch, struct part_writer *own,
                      int64_t origin_ns)
{
    const struct profile_request *request = watch->request;
    struct ending_context context = {
        .parts = parts,
        .watch = watch,
        .host = host_name(&parts->pool),
        .last_ns = request->duration_ns ? origin_ns + request->delay_ns + request->duration_ns : INT64_MAX};
    size_t cut_short = 0;
    for (struct part *part = parts->items; part < parts->items + parts->count; part++) {
        bool is_here = is_local(&context, part), is_closed = part_is_closed(part);
        const struct ending *ending = is_here ? ending_of(watch, part->pid) : NULL;
        bool is_gone = is_here && (ending || !part->pid_was_running);
        part->is_final = part->is_readable && (is_gone || (is_closed && (!is_here || watch->timed_out)));
        if (ending && newest_part(&context, part->pid) != part)
            ending = NULL;
        if (is_gone && part->is_final && part->summary.blocks && (ending || !is_closed)) {
            finish_part(&context, part, ending);
            cut_short += !is_closed && part->used_cuda;
        }
    }
    if (!watch->root_ended)
        record_partless(&context, own, watch->root, NULL);
    for (size_t i = 0; i < watch->ending_count; i++)
        record_partless(&context, own, watch->endings[i].process.pid, &watch->endings[i]);
    reach(&context, own, clock_ns(CLOCK_REALTIME), origin_ns);
    return cut_short;
}
