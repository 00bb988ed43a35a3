#include "engine/table/sweep.h"

#include "engine/base/tuple_set.h"
#include "engine/table/column_writer.h"
#include "engine/table/sweep_walk.h"

static int64_t distance(int64_t from, int64_t to)
{
    int64_t length;
    return __builtin_sub_overflow(to, from, &length) ? INT64_MAX : length;
}

enum boundary { BOUNDARY_START, BOUNDARY_BEFORE, BOUNDARY_AFTER, BOUNDARY_COUNT };

/* Most reports want only the segments' lengths, so their boundaries take a second walk, when asked for. */
struct boundaries {
    struct workspace *space;
    struct intervals intervals;
    struct column *order, *columns[BOUNDARY_COUNT];
};

struct wanted_boundary {
    struct boundaries *boundaries;
    enum boundary which;
};

static void walk_boundaries(struct boundaries *boundaries)
{
    struct column_writer *out[BOUNDARY_COUNT];
    for (size_t i = 0; i < BOUNDARY_COUNT; i++)
        out[i] = column_writer_new(boundaries->space, TYPE_INT);
    struct walk walk = {.reader = interval_reader_in_order(&boundaries->intervals, boundaries->order)};
    int64_t ended = VALUE_NULL;
    bool awaits_start = false; /* a segment ends at this moment, and nothing has started yet */
    struct edge edge, last = {.group = -1};
    for (walk_restart(&walk); walk_next(&walk, &edge); last = edge) {
        bool is_new_moment = edge.group != last.group || edge.time != last.time;
        if (is_new_moment && awaits_start)
            column_writer_add(out[BOUNDARY_AFTER], VALUE_NULL);
        awaits_start = is_new_moment ? edge.group == last.group : awaits_start;
        if (is_new_moment && awaits_start) {
            column_writer_add(out[BOUNDARY_START], last.time);
            column_writer_add(out[BOUNDARY_BEFORE], ended);
        }
        ended = !edge.is_start ? edge.row : is_new_moment ? VALUE_NULL : ended;
        if (awaits_start && edge.is_start)
            column_writer_add(out[BOUNDARY_AFTER], edge.row);
        awaits_start &= !edge.is_start;
    }
    if (awaits_start)
        column_writer_add(out[BOUNDARY_AFTER], VALUE_NULL);
    walk_free(&walk);
    for (size_t i = 0; i < BOUNDARY_COUNT; i++)
        boundaries->columns[i] = column_writer_finish(out[i]);
}

static struct column *load_boundary(void *context, struct error *err)
{
    (void)err;
    const struct wanted_boundary *wanted = context;
    if (!wanted->boundaries->columns[wanted->which])
        walk_boundaries(wanted->boundaries);
    return wanted->boundaries->columns[wanted->which];
}

static struct column *defer_boundary(struct boundaries *boundaries, enum boundary which, size_t rows)
{
    struct wanted_boundary *wanted = pool_zeroed(&boundaries->space->pool, 1, sizeof *wanted);
    *wanted = (struct wanted_boundary){boundaries, which};
    return column_deferred(boundaries->space, TYPE_INT, rows, load_boundary, wanted);
}

struct segments sweep_segments(struct workspace *space, const struct intervals *intervals,
                               const struct column *layer, size_t layer_count)
{
    struct boundaries *boundaries = pool_zeroed(&space->pool, 1, sizeof *boundaries);
    *boundaries = (struct boundaries){space, *intervals, intervals_order(space, intervals), {NULL}};
    struct walk walk = {.reader = interval_reader_in_order(intervals, boundaries->order), .tags = layer};
    struct column_writer *groups = column_writer_new(space, TYPE_INT),
                         *durations = column_writer_new(space, TYPE_INT),
                         *actives = column_writer_new(space, TYPE_INT), *layer_counts[MAX_LAYERS];
    for (size_t i = 0; i < layer_count; i++)
        layer_counts[i] = column_writer_new(space, TYPE_INT);
    int64_t active = 0, layers[MAX_LAYERS + 1] = {0};
    struct edge edge, last = {.group = -1};
    for (walk_restart(&walk); walk_next(&walk, &edge); last = edge) {
        if (edge.group == last.group && edge.time > last.time) {
            column_writer_add(groups, edge.group);
            column_writer_add(durations, distance(last.time, edge.time));
            column_writer_add(actives, active);
            for (size_t i = 0; i < layer_count; i++)
                column_writer_add(layer_counts[i], layers[i]);
        }
        active += edge.is_start ? 1 : -1;
        layers[edge.tag < layer_count ? edge.tag : MAX_LAYERS] += edge.is_start ? 1 : -1;
    }
    walk_free(&walk);
    struct segments segments = {.group = column_writer_finish(groups),
                                .duration = column_writer_finish(durations),
                                .active = column_writer_finish(actives)};
    for (size_t i = 0; i < layer_count; i++)
        segments.layers[i] = column_writer_finish(layer_counts[i]);
    segments.start = defer_boundary(boundaries, BOUNDARY_START, segments.group->rows);
    segments.before = defer_boundary(boundaries, BOUNDARY_BEFORE, segments.group->rows);
    segments.after = defer_boundary(boundaries, BOUNDARY_AFTER, segments.group->rows);
    return segments;
}

/* Up to this many keys, a pair is found in a matrix rather than by hash. */
enum { MATRIX_KEYS = 4096 };

struct pair_totals {
    size_t key_count;
    uint32_t *matrix;       /* a pair's number plus one */
    struct tuple_set pairs; /* the lower key in the upper half of a value */
    struct pair_total {
        uint64_t count, time;
    } * totals;
    size_t capacity;
};

static struct pair_total *total_of(struct pair_totals *all, uint32_t a, uint32_t b)
{
    uint32_t *known = all->matrix ? &all->matrix[a * all->key_count + b] : &(uint32_t){0};
    if (!*known) {
        int64_t pair = (int64_t)((uint64_t)(a < b ? a : b) << 32 | (a < b ? b : a));
        size_t count = all->pairs.count, number = tuple_set_add(&all->pairs, &pair);
        all->totals = memory_reserve(all->totals, &all->capacity, number + 1, sizeof *all->totals);
        if (number == count)
            all->totals[number] = (struct pair_total){0};
        *known = (uint32_t)number + 1;
    }
    return &all->totals[*known - 1];
}

/* A pair overlaps from the later start to the earlier end. So each start subtracts its time once for
 * every interval then open, and each end adds its time: the work goes by open keys, not by pairs. */
static void total_pairs(struct walk *walk, struct pair_totals *all)
{
    struct open_key {
        uint32_t key, count;
    } *open = memory_zeroed(all->key_count, sizeof *open);
    uint32_t *place = memory_zeroed(all->key_count, sizeof *place), open_count = 0;
    struct edge edge;
    for (walk_restart(walk); walk_next(walk, &edge);) {
        if (edge.is_empty)
            continue;
        if (!edge.is_start && !--open[place[edge.tag]].count) {
            open[place[edge.tag]] = open[--open_count];
            place[open[open_count].key] = place[edge.tag];
        }
        uint64_t time = edge.is_start ? -(uint64_t)edge.time : (uint64_t)edge.time;
        for (uint32_t i = 0; i < open_count; i++) {
            struct pair_total *total = total_of(all, edge.tag, open[i].key);
            total->count += edge.is_start ? open[i].count : 0;
            total->time += time * open[i].count;
        }
        if (edge.is_start && (place[edge.tag] >= open_count || open[place[edge.tag]].key != edge.tag))
            open[place[edge.tag] = open_count++] = (struct open_key){edge.tag, 0};
        if (edge.is_start)
            open[place[edge.tag]].count++;
    }
    free(open);
    free(place);
}

struct overlaps sweep_overlaps(struct workspace *space, const struct intervals *intervals,
                               const struct column *key, size_t key_count)
{
    struct walk walk = {.reader = interval_reader_new(intervals), .tags = key};
    struct pair_totals all = {.key_count = key_count, .pairs.width = 1};
    all.matrix = key_count <= MATRIX_KEYS ? memory_zeroed(key_count * key_count, sizeof *all.matrix) : NULL;
    total_pairs(&walk, &all);
    struct column_writer *firsts = column_writer_new(space, TYPE_INT),
                         *seconds = column_writer_new(space, TYPE_INT),
                         *counts = column_writer_new(space, TYPE_INT),
                         *times = column_writer_new(space, TYPE_INT);
    for (size_t i = 0; i < all.pairs.count; i++) {
        column_writer_add(firsts, (int64_t)((uint64_t)all.pairs.tuples[i] >> 32));
        column_writer_add(seconds, all.pairs.tuples[i] & UINT32_MAX);
        column_writer_add(counts, (int64_t)all.totals[i].count);
        column_writer_add(times, (int64_t)all.totals[i].time);
    }
    walk_free(&walk);
    free(all.matrix);
    free(all.totals);
    tuple_set_clear(&all.pairs);
    return (struct overlaps){column_writer_finish(firsts), column_writer_finish(seconds),
                             column_writer_finish(counts), column_writer_finish(times)};
}

/* A stretch of a union. */
struct stretch {
    int64_t group, start, end;
    uint64_t length_before; /* of all earlier stretches */
};

/* The union's length up to a moment, counting every earlier group too. */
static uint64_t length_until(const struct stretch *stretches, size_t count, int64_t group, int64_t time)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (stretches[middle].group != group ? stretches[middle].group < group
                                             : stretches[middle].start <= time)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return 0;
    const struct stretch *last = &stretches[low - 1];
    return last->length_before + (uint64_t)(last->group == group && time < last->end ? time : last->end) -
           (uint64_t)last->start;
}

struct column *sweep_covered(struct workspace *space, const struct intervals *intervals,
                             const struct intervals *cover)
{
    struct stretch *stretches = memory_resize(NULL, cover->start->rows, sizeof *stretches), *last = NULL;
    struct interval_reader *reader = interval_reader_new(cover);
    size_t count = 0, rows = intervals->start->rows;
    for (struct interval item; interval_read(reader, &item);) {
        if (last && last->group == item.group && item.start <= last->end) {
            last->end = item.end > last->end ? item.end : last->end;
            continue;
        }
        stretches[count] =
            (struct stretch){item.group, item.start, item.end,
                             last ? last->length_before + (uint64_t)last->end - (uint64_t)last->start : 0};
        last = &stretches[count++];
    }
    interval_reader_free(reader);
    struct column_writer *covered = column_writer_new(space, TYPE_INT);
    int64_t groups[BATCH_ROWS], starts[BATCH_ROWS], ends[BATCH_ROWS];
    for (size_t first = 0; first < rows; first += BATCH_ROWS) {
        size_t size = batch_size(first, rows);
        column_read(intervals->group, first, size, groups);
        column_read(intervals->start, first, size, starts);
        column_read(intervals->end, first, size, ends);
        for (size_t i = 0; i < size; i++)
            ends[i] = starts[i] == VALUE_NULL || ends[i] == VALUE_NULL ? VALUE_NULL
                      : ends[i] <= starts[i]
                          ? 0
                          : (int64_t)(length_until(stretches, count, groups[i], ends[i]) -
                                      length_until(stretches, count, groups[i], starts[i]));
        column_writer_add_all(covered, ends, size);
    }
    free(stretches);
    return column_writer_finish(covered);
}
