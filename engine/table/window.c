#include "engine/table/window.h"

#include "engine/table/selection.h"
#include "engine/table/sort.h"
#include "engine/table/summary.h"

#include <stdlib.h>

struct column *window_neighbours(struct workspace *space, const struct grouping *grouping, int64_t offset)
{
    struct workspace scratch = {0};
    size_t rows = grouping->group_of_row->rows;
    struct partition partition = group_partition(&scratch.pool, grouping->group_of_row, grouping->count);
    struct column *draft = column_new(&scratch, TYPE_INT, rows, 0, (int64_t)rows - 1);
    for (size_t group = 0; group < grouping->count; group++) {
        int64_t begin = partition.starts[group], end = partition.starts[group + 1];
        for (int64_t at = begin; at < end; at++)
            if (offset >= begin - at && offset < end - at)
                column_set(draft, partition.rows[at], partition.rows[at + offset]);
    }
    struct column *neighbours = column_materialize(space, draft);
    pool_clear(&scratch.pool);
    return neighbours;
}

/* The rows at the places from `first` to below `end` of the partition. */
struct slider {
    const uint32_t *rows;
    const int64_t *values; /* by row */
    size_t first, end;

    /* For a summary, a queue made of two stacks: each place below `middle` has the summary from itself up
     * to there, and the places from there on have one together. */
    struct summarizer summarizer;
    size_t middle, capacity;
    struct summary *older, newer;

    /* For a percentile, a Fenwick tree that counts the window's values by their rank among all. */
    uint32_t *ranks, *counts;
    const int64_t *sorted_rows;
    size_t total, held;
};

static void rank_values(struct workspace *scratch, struct slider *slider, struct column *values)
{
    slider->total = values->rows;
    slider->sorted_rows =
        column_values(&scratch->pool, sort_rows(scratch, &(struct sort_key){values, false}, 1));
    slider->ranks = pool_zeroed(&scratch->pool, values->rows, sizeof *slider->ranks);
    slider->counts = pool_zeroed(&scratch->pool, values->rows + 1, sizeof *slider->counts);
    for (size_t rank = 0; rank < values->rows; rank++)
        slider->ranks[slider->sorted_rows[rank]] = (uint32_t)rank;
}

static void count_rank(struct slider *slider, uint32_t row, int change)
{
    if (slider->values[row] == VALUE_NULL)
        return;
    slider->held += (size_t)change;
    for (size_t node = (size_t)slider->ranks[row] + 1; node <= slider->total; node += node & -node)
        slider->counts[node] += (uint32_t)change;
}

/* The value that has `below` of the window's before it. */
static int64_t value_at_rank(const struct slider *slider, size_t below)
{
    size_t node = 0;
    for (size_t step = (size_t)1 << (63 - __builtin_clzll(slider->total)); step; step /= 2) {
        if (node + step <= slider->total && slider->counts[node + step] <= below) {
            node += step;
            below -= slider->counts[node];
        }
    }
    return slider->values[slider->sorted_rows[node]];
}

static int64_t current_percentile(const struct slider *slider, double fraction)
{
    if (!slider->held)
        return VALUE_NULL;
    double position = fraction * (double)(slider->held - 1);
    size_t rank = (size_t)position;
    int64_t lower = value_at_rank(slider, rank),
            upper = value_at_rank(slider, rank + (rank + 1 < slider->held));
    return real_encode(interpolate(slider->summarizer.type, lower, upper, position - (double)rank));
}

static int64_t current_summary(const struct slider *slider)
{
    struct summary whole = slider->newer;
    if (slider->first < slider->middle)
        summary_merge(&slider->summarizer, &whole, &slider->older[slider->middle - 1 - slider->first]);
    return summary_result(&slider->summarizer, &whole);
}

static void add_last(struct slider *slider)
{
    uint32_t row = slider->rows[slider->end++];
    if (slider->ranks) {
        count_rank(slider, row, 1);
        return;
    }
    struct summary own = summary_of(&slider->summarizer, slider->values[row]);
    summary_merge(&slider->summarizer, &slider->newer, &own);
}

static void drop_first(struct slider *slider)
{
    if (slider->ranks) {
        count_rank(slider, slider->rows[slider->first], -1);
    } else if (slider->first == slider->middle) {
        size_t count = slider->end - slider->first;
        slider->older = memory_reserve(slider->older, &slider->capacity, count, sizeof *slider->older);
        for (size_t i = 0; i < count; i++) {
            slider->older[i] =
                summary_of(&slider->summarizer, slider->values[slider->rows[slider->end - 1 - i]]);
            if (i)
                summary_merge(&slider->summarizer, &slider->older[i], &slider->older[i - 1]);
        }
        slider->middle = slider->end;
        slider->newer = (struct summary){0};
    }
    slider->first++;
}

/* Whether the place `to` is at most `reach` beyond the place `from`. */
static bool reaches(const struct slider *slider, const int64_t *over, size_t from, size_t to, int64_t reach)
{
    if (to <= from)
        return true;
    uint64_t apart = over ? (uint64_t)over[slider->rows[to]] - (uint64_t)over[slider->rows[from]] : to - from;
    return apart <= (uint64_t)reach;
}

static bool is_ordered(const struct partition *partition, size_t groups, const int64_t *over, size_t *row)
{
    for (size_t group = 0; group < groups; group++) {
        int64_t last = VALUE_NULL + 1;
        for (size_t at = partition->starts[group]; at < partition->starts[group + 1]; at++) {
            *row = partition->rows[at];
            if (over[*row] < last)
                return false;
            last = over[*row];
        }
    }
    return true;
}

struct column *window_statistic(struct workspace *space, const struct grouping *grouping,
                                struct column *values, const struct statistic_request *request,
                                const struct window *window, size_t *unordered)
{
    struct workspace scratch = {0};
    struct partition partition = group_partition(&scratch.pool, grouping->group_of_row, grouping->count);
    const int64_t *over = window->over ? column_values(&scratch.pool, window->over) : NULL;
    if (over && !is_ordered(&partition, grouping->count, over, unordered)) {
        pool_clear(&scratch.pool);
        return NULL;
    }
    struct slider slider = {partition.rows, column_values(&scratch.pool, values),
                            .summarizer = {.statistic = request->statistic, .type = values->type}};
    if (request->statistic == STAT_PERCENTILE && values->rows)
        rank_values(&scratch, &slider, values);
    int64_t *results = pool_zeroed(&scratch.pool, values->rows, sizeof *results);
    for (size_t group = 0; group < grouping->count; group++) {
        size_t begin = partition.starts[group], end = partition.starts[group + 1];
        slider.summarizer.has_origin = false;
        for (size_t at = begin; at < end; at++) {
            while (slider.end < end && reaches(&slider, over, at, slider.end, window->after))
                add_last(&slider);
            while (!reaches(&slider, over, slider.first, at, window->before))
                drop_first(&slider);
            results[partition.rows[at]] =
                slider.ranks ? current_percentile(&slider, request->fraction) : current_summary(&slider);
        }
        while (slider.first < end)
            drop_first(&slider);
    }
    struct column *result =
        column_from_values(space, summary_type(&slider.summarizer), results, values->rows);
    free(slider.older);
    pool_clear(&scratch.pool);
    return result;
}
