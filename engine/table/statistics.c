#include "engine/table/statistics.h"

#include "engine/table/column_writer.h"
#include "engine/table/distinct.h"
#include "engine/table/percentiles.h"
#include "engine/table/scan.h"

#include <math.h>

bool statistics_accepts_weights(const struct column *weights)
{
    int64_t batch[BATCH_ROWS];
    bool accepts = weights->type == TYPE_INT;
    if (accepts && weights->has_no_nulls && weights->low >= 1 && weights->high <= UINT32_MAX)
        return true;
    /* The bounds of a filtered column can be wider than its values. */
    for (size_t first = 0; accepts && first < weights->rows; first += BATCH_ROWS) {
        size_t count = batch_size(first, weights->rows);
        column_read(weights, first, count, batch);
        for (size_t i = 0; i < count; i++)
            accepts &= batch[i] >= 1 && batch[i] <= UINT32_MAX;
    }
    return accepts;
}

static enum value_type result_type(const struct grouped_values *input, const struct tally *tally,
                                   enum statistic statistic)
{
    for (size_t g = 0; statistic == STAT_SUM && tally->sum && g < input->group_count; g++)
        if (wide_sum_value(tally->sum[g]) == VALUE_NULL)
            return TYPE_REAL;
    return statistic == STAT_COUNT ? TYPE_INT : statistic >= STAT_MEAN ? TYPE_REAL : input->values->type;
}

static double sum_as_real(const struct tally *tally, size_t group)
{
    return tally->sum ? (double)tally->sum[group] : (double)tally->real_sum[group];
}

static int64_t answer(const struct tally *tally, enum statistic statistic, enum value_type type, size_t group)
{
    uint64_t count = tally_count(tally, group);
    if (!count)
        return statistic == STAT_COUNT || statistic == STAT_SUM ? 0 : VALUE_NULL;
    switch (statistic) {
    case STAT_SUM:
        return type == TYPE_INT ? (int64_t)tally->sum[group] : real_encode(sum_as_real(tally, group));
    case STAT_MIN:
        return tally->min[group];
    case STAT_MAX:
        return tally->max[group];
    case STAT_MEAN:
        return real_encode(sum_as_real(tally, group) / (double)count);
    case STAT_STDDEV:
        return real_encode(count > 1 ? sqrt(tally->squares[group] / (double)(count - 1)) : 0);
    default:
        return wide_sum_value(count);
    }
}

static struct column *answers(struct workspace *space, const struct grouped_values *input,
                              const struct tally *tally, enum statistic statistic)
{
    enum value_type type = result_type(input, tally, statistic);
    struct column_writer *writer = column_writer_new(space, type);
    for (size_t g = 0; g < input->group_count; g++)
        column_writer_add(writer, answer(tally, statistic, type, g));
    return column_writer_finish(writer);
}

/* For a column that several passes read. */
static const struct column *made_cheap(struct workspace *scratch, const struct column *column)
{
    enum { MOST_COST = 4 };
    return column && column->cost > MOST_COST ? column_materialize(scratch, column) : column;
}

void statistics_compute(struct workspace *space, const struct grouping *grouping, struct column *values,
                        const struct column *weights, struct statistic_request *requests, size_t count)
{
    static const unsigned needs_of[] = {
        [STAT_SUM] = NEED_SUM,  [STAT_MIN] = NEED_MIN,        [STAT_MAX] = NEED_MAX,
        [STAT_MEAN] = NEED_SUM, [STAT_STDDEV] = NEED_SQUARES, [STAT_PERCENTILE] = NEED_MIN | NEED_MAX};
    unsigned needs = 0;
    bool needs_tally = false, has_percentile = false;
    for (size_t i = 0; i < count; i++) {
        enum statistic statistic = requests[i].statistic;
        requests[i].result = statistic == STAT_FIRST      ? column_lookup(space, grouping->first_row, values)
                             : statistic == STAT_DISTINCT ? distinct_count(space, grouping, values)
                                                          : NULL;
        needs |= needs_of[statistic];
        needs_tally |= !requests[i].result;
        has_percentile |= statistic == STAT_PERCENTILE;
    }
    if (!needs_tally)
        return;
    struct workspace scratch = {.texts = space->texts};
    struct grouped_values input = {grouping->group_of_row, values, weights, grouping->count};
    if (has_percentile) {
        input.values = made_cheap(&scratch, values);
        input.weights = made_cheap(&scratch, weights);
    }
    const struct tally tally = tally_groups(&scratch.pool, &input, needs);
    for (size_t i = 0; i < count; i++) {
        if (requests[i].statistic == STAT_PERCENTILE)
            requests[i].result = percentiles_find(space, &input, &tally, requests[i].fraction);
        else if (!requests[i].result)
            requests[i].result = answers(space, &input, &tally, requests[i].statistic);
    }
    pool_clear(&scratch.pool);
}

struct running_sum {
    wide_sum *totals;
    struct column_writer *result;
};

static void add_to_totals(void *context, const struct batch *batch, size_t part)
{
    (void)part;
    const struct running_sum *running = context;
    for (size_t i = 0; i < batch->count; i++) {
        int64_t value = batch->values[VALUES][i];
        wide_sum total = running->totals[batch->values[GROUPS][i]] += value == VALUE_NULL ? 0 : value;
        column_writer_add(running->result, wide_sum_value(total));
    }
}

struct column *statistics_running_sum(struct workspace *space, const struct grouping *grouping,
                                      const struct column *values)
{
    struct pool pool = {0};
    struct running_sum running = {pool_zeroed(&pool, grouping->count, sizeof(wide_sum)),
                                  column_writer_new(space, TYPE_INT)};
    const struct column *columns[] = {grouping->group_of_row, values};
    scan_in_order(
        &(struct scan){.columns = columns, .width = 2, .visit = add_to_totals, .context = &running});
    pool_clear(&pool);
    return column_writer_finish(running.result);
}
