#include "importers/kineto/processes.h"

#include "engine/base/text.h"
#include "schema/events.h"

#include <stdlib.h>

static uint32_t pid_of(const struct kineto_record *event)
{
    int64_t pid = event->value[KEY_PID];
    return pid > 0 && pid <= UINT32_MAX ? (uint32_t)pid : 0;
}

static const char *label_of(const struct kineto_record *event)
{
    return event->pid_label.size ? event->pid_label.data : "";
}

/* The Python tracer writes pid 0 for the frames of a thread that it cannot place. */
static bool states_its_process(const struct kineto_record *event)
{
    return event->category == CATEGORY_PYTHON ? pid_of(event) != 0 : kineto_is_on_host(event);
}

static int64_t scope_of(const struct kineto_processes *processes, const struct kineto_record *event)
{
    if (!event->pid_label.size && processes->labels.count && !processes->labels.entries[0].size)
        return 0;
    return dictionary_find(&processes->labels, label_of(event));
}

static int64_t add_scope(struct kineto_processes *processes, const struct kineto_record *event, uint32_t pid)
{
    int64_t scope = dictionary_add_string(&processes->labels, label_of(event));
    processes->latest =
        memory_reserve(processes->latest, &processes->capacity, (size_t)scope + 1, sizeof *processes->latest);
    processes->latest[scope] = process_key((uint32_t)scope, pid);
    return scope;
}

static int64_t add_host(struct kineto_processes *processes, const struct kineto_record *event)
{
    int64_t scope = scope_of(processes, event);
    if (scope == VALUE_NULL)
        scope = add_scope(processes, event, pid_of(event));
    int64_t process = process_key((uint32_t)scope, pid_of(event));
    if (!processes->hosts.count)
        processes->latest_of_all = process;
    tuple_set_add(&processes->hosts, &process);
    return process;
}

void kineto_processes_survey(struct kineto_processes *processes, const struct kineto_record *event)
{
    if (states_its_process(event))
        add_host(processes, event);
}

int64_t kineto_processes_assign(struct kineto_processes *processes, const struct kineto_record *event)
{
    if (states_its_process(event)) {
        int64_t process = add_host(processes, event);
        processes->latest_of_all = processes->latest[process_scope(process)] = process;
        return process;
    }
    int64_t scope = scope_of(processes, event);
    /* In a trace of GPU events alone, the label is all that tells the ranks apart. */
    if (scope == VALUE_NULL && !processes->hosts.count)
        scope = add_scope(processes, event, 0);
    processes->has_guessed |= scope == VALUE_NULL;
    return scope == VALUE_NULL ? processes->latest_of_all : processes->latest[scope];
}

int64_t kineto_processes_of_instant(struct kineto_processes *processes, const struct kineto_record *event)
{
    int64_t owner = kineto_processes_assign(processes, event);
    return pid_of(event) ? process_key(process_scope(owner), pid_of(event)) : owner;
}

int64_t kineto_processes_find(const struct kineto_processes *processes, const struct kineto_record *event)
{
    int64_t scope = scope_of(processes, event);
    if (scope == VALUE_NULL || !pid_of(event))
        return VALUE_NULL;
    int64_t process = process_key((uint32_t)scope, pid_of(event));
    return tuple_set_find(&processes->hosts, &process) < 0 ? VALUE_NULL : process;
}

bool kineto_processes_are_ambiguous(const struct kineto_processes *processes)
{
    size_t count = processes->hosts.count;
    return count > 1 && (processes->has_guessed || count > processes->labels.count);
}

int64_t kineto_processes_rank(const struct kineto_processes *processes, int64_t process)
{
    const char *label = dictionary_text(&processes->labels, process_scope(process));
    if (!label)
        return VALUE_NULL;
    label += *label == '[';
    if (starts_with_any_case(label, "rank"))
        label += 4;
    else if (starts_with(label, "TP"))
        label += 2;
    else
        return VALUE_NULL;
    label += strspn(label, " _-");
    size_t digits = strspn(label, "0123456789");
    /* With a second number, as in "[TP01-DP02]", the first is only a place within a group. */
    if (!digits || digits > 9 || strpbrk(label + digits, "0123456789"))
        return VALUE_NULL;
    return strtol(label, NULL, 10);
}

void kineto_processes_free(struct kineto_processes *processes)
{
    dictionary_free(&processes->labels);
    tuple_set_clear(&processes->hosts);
    free(processes->latest);
}
