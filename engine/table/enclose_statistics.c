/* The open intervals have places in a stack, from 1, and an inner row counts for them all. So the
 * stack is a Fenwick tree: what is added at a place holds for the lowest_bit(place) places that end there. */
#include "engine/base/sorted.h"
#include "engine/table/column_writer.h"
#include "engine/table/enclose_grouped.h"
#include "engine/table/enclose_outers.h"
#include "engine/table/summary.h"

struct summaries {
    struct summary *items; /* `width` for each place */
    size_t count, capacity;
};

struct statistics_walk {
    struct outers outers;
    size_t width; /* the requests, and then a count of rows */
    struct summarizer *summarizers;
    struct summaries stack;
    bool *is_closed; /* by place */
    size_t closed_capacity;
    /* Intervals that an inner one outlasted. They have left the stack, but may enclose shorter ones yet. */
    struct open_interval *outlasted;
    size_t outlasted_capacity;
    struct summaries of_outlasted;
    /* Results are the requests' answers, and then the row, or NULL if it enclosed none. They go to `drafts`
     * by `number`, a batch at a time. Those that come after their batch has gone wait in `late`. */
    size_t result_count;
    int64_t *batch; /* BATCH_ROWS for each of `width` */
    struct column_writer **drafts;
    int64_t *late; /* each is its number, and then `width` values */
    size_t late_count, late_capacity;
};

static size_t lowest_bit(size_t place)
{
    return place & (~place + 1);
}

static struct summary *summaries_at(const struct summaries *list, size_t place, size_t width)
{
    return list->items + (place - 1) * width;
}

static struct summary *summaries_add(struct summaries *list, size_t width)
{
    if (++list->count > list->capacity)
        list->items = memory_reserve(list->items, &list->capacity, list->count, width * sizeof *list->items);
    return memset(summaries_at(list, list->count, width), 0, width * sizeof *list->items);
}

static void merge_all(const struct statistics_walk *walk, struct summary *into, const struct summary *other)
{
    for (size_t i = 0; i < walk->width; i++)
        summary_merge(&walk->summarizers[i], &into[i], &other[i]);
}

static void draft_batch(struct statistics_walk *walk, size_t count)
{
    for (size_t i = 0; i < walk->width; i++)
        column_writer_add_all(walk->drafts[i], walk->batch + i * BATCH_ROWS, count);
}

/* Makes room for the results of an outer row, and returns their number. */
static size_t add_results(struct statistics_walk *walk, int64_t row)
{
    size_t number = walk->result_count++, at = number % BATCH_ROWS, last = walk->width - 1;
    if (number && !at)
        draft_batch(walk, BATCH_ROWS);
    for (size_t i = 0; i < last; i++)
        walk->batch[i * BATCH_ROWS + at] = VALUE_NULL;
    walk->batch[last * BATCH_ROWS + at] = row;
    return number;
}

static void write_results(struct statistics_walk *walk, size_t number, const struct summary *total)
{
    size_t last = walk->width - 1, stride = BATCH_ROWS;
    int64_t *results = walk->batch + number % BATCH_ROWS;
    if (number / BATCH_ROWS < (walk->result_count - 1) / BATCH_ROWS) {
        walk->late = memory_reserve(walk->late, &walk->late_capacity, walk->late_count + 1,
                                    (walk->width + 1) * sizeof *walk->late);
        results = walk->late + walk->late_count++ * (walk->width + 1);
        *results++ = (int64_t)number;
        results[last] = 0;
        stride = 1;
    }
    for (size_t i = 0; i < last; i++)
        results[i * stride] = summary_result(&walk->summarizers[i], &total[i]);
    if (!total[last].count)
        results[last * stride] = VALUE_NULL;
}

static void open_in_stack(struct statistics_walk *walk, const struct interval *outer)
{
    summaries_add(&walk->stack, walk->width);
    size_t place = walk->stack.count;
    if (place >= walk->closed_capacity)
        walk->is_closed = memory_reserve(walk->is_closed, &walk->closed_capacity, place + 1, sizeof(bool));
    walk->is_closed[place] = false;
    outers_push(&walk->outers,
                (struct open_interval){outer->start, outer->end, place, add_results(walk, outer->row)});
}

/* Moves the intervals that end by `time` from the stack to the outlasted. */
static void close_in_stack(struct statistics_walk *walk, int64_t time)
{
    struct summaries *stack = &walk->stack;
    size_t width = walk->width;
    for (struct open_interval item; outers_pop(&walk->outers, time, &item);) {
        struct summary *total = summaries_add(&walk->of_outlasted, width);
        size_t count = walk->of_outlasted.count;
        if (count > walk->outlasted_capacity)
            walk->outlasted = memory_reserve(walk->outlasted, &walk->outlasted_capacity, count, sizeof item);
        walk->outlasted[count - 1] = item;
        for (size_t place = item.place; place <= stack->count; place += lowest_bit(place))
            merge_all(walk, total, summaries_at(stack, place, width));
        walk->is_closed[item.place] = true;
        for (size_t top = stack->count; top && walk->is_closed[top]; top = --stack->count)
            for (size_t step = 1; step < lowest_bit(top); step *= 2)
                merge_all(walk, summaries_at(stack, top - step, width), summaries_at(stack, top, width));
    }
}

/* Writes the results of the outlasted intervals that end by `time`, and forgets them. */
static void finish_outlasted(struct statistics_walk *walk, int64_t time)
{
    size_t width = walk->width, kept = 0;
    for (size_t at = 0; at < walk->of_outlasted.count; at++) {
        const struct summary *total = summaries_at(&walk->of_outlasted, at + 1, width);
        if (walk->outlasted[at].end > time) {
            walk->outlasted[kept++] = walk->outlasted[at];
            memmove(summaries_at(&walk->of_outlasted, kept, width), total, width * sizeof *total);
            continue;
        }
        write_results(walk, walk->outlasted[at].number, total);
    }
    walk->of_outlasted.count = kept;
}

static void finish_until(struct statistics_walk *walk, int64_t time)
{
    close_in_stack(walk, time);
    finish_outlasted(walk, time);
}

/* No later inner row of the group starts before `next_start`. */
static void add_inner(struct statistics_walk *walk, const struct interval *item, const struct summary *own,
                      int64_t next_start)
{
    int64_t end = interval_reach(item->start, item->end);
    finish_until(walk, item->start);
    for (; outers_due(&walk->outers, item); outers_advance(&walk->outers)) {
        const struct interval *outer = &walk->outers.next;
        if (outer->end > next_start)
            open_in_stack(walk, outer);
        else if (outer->end >= end) /* the commonest case: it encloses this row alone */
            write_results(walk, add_results(walk, outer->row), own);
    }
    close_in_stack(walk, end - 1);
    for (size_t place = walk->stack.count; place; place -= lowest_bit(place))
        merge_all(walk, summaries_at(&walk->stack, place, walk->width), own);
    for (size_t at = 0; at < walk->of_outlasted.count; at++)
        if (walk->outlasted[at].end >= end)
            merge_all(walk, summaries_at(&walk->of_outlasted, at + 1, walk->width), own);
}

/* Writes the late results that belong to the batch from `first` into it. Returns how many are now used. */
static size_t add_late_results(struct statistics_walk *walk, size_t first, size_t used)
{
    for (size_t last = walk->width - 1; used < walk->late_count; used++) {
        const int64_t *late = walk->late + used * (walk->width + 1);
        size_t at = (size_t)*late++ - first;
        if (at >= BATCH_ROWS)
            break;
        for (size_t i = 0; i < last + (late[last] == VALUE_NULL); i++)
            walk->batch[i * BATCH_ROWS + at] = late[i];
    }
    return used;
}

/* Makes a column of each draft, with the late results, and without the rows that enclosed nothing. */
static void finish_results(struct workspace *space, struct statistics_walk *walk, struct column **columns)
{
    size_t width = walk->width, used = 0;
    draft_batch(walk, walk->result_count ? (walk->result_count - 1) % BATCH_ROWS + 1 : 0);
    for (size_t i = 0; i < width; i++) {
        columns[i] = column_writer_finish(walk->drafts[i]);
        walk->drafts[i] = column_writer_new(space, summary_type(&walk->summarizers[i]));
    }
    if (walk->late_count)
        qsort(walk->late, walk->late_count, (width + 1) * sizeof *walk->late, sorted_compare);
    const int64_t *rows = walk->batch + (width - 1) * BATCH_ROWS;
    for (size_t first = 0; first < walk->result_count; first += BATCH_ROWS) {
        size_t count = batch_size(first, walk->result_count), kept = 0;
        for (size_t i = 0; i < width; i++)
            column_read(columns[i], first, count, walk->batch + i * BATCH_ROWS);
        used = add_late_results(walk, first, used);
        for (size_t at = 0; at < count; at++) {
            for (size_t i = 0; kept < at && i < width; i++)
                walk->batch[i * BATCH_ROWS + kept] = walk->batch[i * BATCH_ROWS + at];
            kept += rows[at] != VALUE_NULL;
        }
        draft_batch(walk, kept);
    }
    for (size_t i = 0; i < width; i++)
        columns[i] = column_writer_finish(walk->drafts[i]);
}

struct column *enclose_statistics(struct workspace *space, const struct intervals *inner,
                                  const struct intervals *outer, struct column *const *values,
                                  struct statistic_request *requests, size_t count)
{
    struct workspace scratch = {0};
    struct pool *pool = &scratch.pool;
    struct statistics_walk walk = {.outers = outers_new(outer),
                                   .width = count + 1,
                                   .summarizers = pool_zeroed(pool, count + 1, sizeof *walk.summarizers),
                                   .batch = pool_zeroed(pool, count + 1, BATCH_ROWS * sizeof *walk.batch),
                                   .drafts = pool_zeroed(pool, count + 1, sizeof(struct column_writer *))};
    for (size_t i = 0; i <= count; i++)
        walk.drafts[i] = column_writer_new(&scratch, TYPE_INT);
    struct gathered *gathered = pool_zeroed(pool, count + 1, sizeof *gathered);
    struct summary *own = memory_zeroed(count + 1, sizeof *own);
    for (size_t i = 0; i < count; i++)
        walk.summarizers[i] =
            (struct summarizer){.statistic = requests[i].statistic, .type = values[i]->type};
    walk.summarizers[count].statistic = STAT_COUNT;
    own[count].count = 1;
    struct interval_reader *reader = interval_reader_new(inner);
    int64_t group = VALUE_NULL;
    for (struct interval item; interval_read(reader, &item); group = item.group) {
        if (item.group != group)
            finish_until(&walk, INT64_MAX);
        for (size_t i = 0; i < count; i++)
            own[i] = summary_of(&walk.summarizers[i], interval_value(reader, values[i], &gathered[i]));
        add_inner(&walk, &item, own, reader->at < reader->count ? reader->starts[reader->at] : item.start);
    }
    finish_until(&walk, INT64_MAX);
    interval_reader_free(reader);
    outers_free(&walk.outers);
    struct column **columns = pool_zeroed(pool, count + 1, sizeof(struct column *));
    finish_results(space, &walk, columns);
    for (size_t i = 0; i < count; i++)
        requests[i].result = columns[i];
    struct column *rows = columns[count];
    void *arrays[] = {walk.stack.items,        walk.is_closed, walk.outlasted,
                      walk.of_outlasted.items, walk.late,      own};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    pool_clear(pool);
    return rows;
}
