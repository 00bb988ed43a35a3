#include "importers/xplane/xla_ops.h"

#include "importers/xplane/plane.h"

#include <stdlib.h>

/* Pairing is quadratic in threads. It allows a tenth of the launches to lack a range, as those do whose op
 * began before the profile. */
enum { MAX_PAIRED_THREADS = 512, MISSES_ONE_IN = 10, MAX_NESTING = 64 };

struct event_list {
    struct host_event **items;
    size_t count, capacity;
};

struct thread {
    struct event_list ops, launches;
    size_t *parents; /* for each op, the place of the one around it, plus one; or 0 */
    bool has_calls, has_ranges;
};

static void add(struct event_list *list, struct host_event *event)
{
    list->items = memory_reserve(list->items, &list->capacity, list->count + 1, sizeof(struct host_event *));
    list->items[list->count++] = event;
}

/* Outer ones first. */
static int by_start(const void *left, const void *right)
{
    const struct host_event *a = *(struct host_event *const *)left, *b = *(struct host_event *const *)right;
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns ? -1 : 1;
    if (a->duration_ns != b->duration_ns)
        return a->duration_ns > b->duration_ns ? -1 : 1;
    return (a > b) - (a < b);
}

static bool holds(const struct host_event *op, const struct host_event *event)
{
    return event->start_ns < op->start_ns + op->duration_ns;
}

/* Sorts the ops, which are mostly in order already, and finds their parents. */
static void nest(struct thread *thread)
{
    struct host_event **ops = thread->ops.items;
    size_t count = thread->ops.count, sorted = 1;
    while (sorted < count && by_start(&ops[sorted - 1], &ops[sorted]) < 0)
        sorted++;
    if (sorted < count)
        qsort(ops, count, sizeof(struct host_event *), by_start);
    thread->parents = memory_zeroed(count, sizeof *thread->parents);
    for (size_t i = 0; i < count; i++) {
        size_t parent = i;
        while (parent && !holds(ops[parent - 1], ops[i]))
            parent = thread->parents[parent - 1];
        thread->parents[i] = parent;
    }
}

/* The range of the launch's op in which it starts, or NULL. */
static struct host_event *op_around(const struct thread *thread, const struct host_event *launch)
{
    struct host_event *const *ops = thread->ops.items;
    size_t low = 0, high = thread->ops.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ops[middle]->start_ns <= launch->start_ns)
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t depth = 0; low && depth < MAX_NESTING; low = thread->parents[low - 1], depth++)
        if (ops[low - 1]->name == launch->op && holds(ops[low - 1], launch))
            return ops[low - 1];
    return NULL;
}

/* Stops counting above `limit`. */
static size_t count_misses(const struct thread *thread, const struct event_list *launches, size_t limit)
{
    size_t misses = 0;
    for (size_t i = 0; i < launches->count && misses <= limit; i++)
        misses += !op_around(thread, launches->items[i]);
    return misses;
}

/* The one thread whose ops fit the launches best, or else `count`. */
static size_t find_partner(const struct thread *threads, size_t count, const uint32_t *launchers,
                           const struct event_list *launches)
{
    size_t partner = count, fewest = launches->count / MISSES_ONE_IN, equals = 0;
    for (size_t i = 0; i < count; i++) {
        if (threads[i].has_calls || !threads[i].ops.count || launchers[i] != i)
            continue;
        size_t misses = count_misses(&threads[i], launches, fewest);
        if (misses > fewest)
            continue;
        equals = misses < fewest ? 1 : equals + 1;
        fewest = misses;
        partner = i;
    }
    return equals == 1 ? partner : count;
}

static void sort_into_threads(struct host_event *events, size_t count, struct thread *threads)
{
    bool *is_op_name = NULL; /* by text */
    size_t name_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct host_event *event = &events[i];
        struct thread *thread = &threads[event->thread];
        *(event->role == HOST_CALL ? &thread->has_calls : &thread->has_ranges) = true;
        if (event->role == HOST_CALL && event->op != NO_TEXT) {
            is_op_name = xplane_grow(is_op_name, &name_count, (size_t)event->op + 1, sizeof(bool));
            is_op_name[event->op] = true;
            add(&thread->launches, event);
        }
    }
    for (struct host_event *event = events; is_op_name && event < events + count; event++) {
        if (event->role == HOST_RANGE && (size_t)event->name < name_count && is_op_name[event->name])
            event->role = HOST_XLA_OP;
        if (event->role == HOST_XLA_OP)
            add(&threads[event->thread].ops, event);
    }
    free(is_op_name);
}

static void join(const struct thread *thread, const struct event_list *launches)
{
    for (size_t i = 0; i < launches->count; i++) {
        struct host_event *op = op_around(thread, launches->items[i]);
        if (op) {
            op->attributes = launches->items[i]->attributes;
            launches->items[i]->role = HOST_CALL_IN_OP;
        }
    }
}

size_t xla_ops_find(struct host_event *events, size_t count, uint32_t *launchers, size_t thread_count)
{
    struct thread *threads = memory_zeroed(thread_count, sizeof *threads);
    sort_into_threads(events, count, threads);
    for (size_t i = 0; i < thread_count; i++) {
        launchers[i] = (uint32_t)i;
        nest(&threads[i]);
    }
    size_t pairs = 0, tries = 0;
    for (size_t i = 0; i < thread_count; i++) {
        const struct event_list *launches = &threads[i].launches;
        size_t partner = thread_count;
        if (launches->count && !threads[i].has_ranges && tries++ < MAX_PAIRED_THREADS)
            partner = find_partner(threads, thread_count, launchers, launches);
        if (partner < thread_count) {
            launchers[partner] = (uint32_t)i;
            pairs++;
        }
        join(&threads[partner < thread_count ? partner : i], launches);
    }
    for (size_t i = 0; i < thread_count; i++) {
        free(threads[i].ops.items);
        free(threads[i].parents);
        free(threads[i].launches.items);
    }
    free(threads);
    return pairs;
}
