/* Sums of integers are exact, so threads can each take a part of the rows. Sums of reals depend on their
 * order, and are made in row order. */
#include "engine/table/tally.h"

struct part {
    struct tally tally;
    wrapping_sum *raw_squares; /* of the values themselves */
};

struct counting {
    const struct grouped_values *input;
    struct part *parts;
    double *mean_above_min; /* for the second pass */
};

static void drop_nulls(const void *context, struct batch *batch)
{
    const struct grouped_values *input = ((const struct counting *)context)->input;
    batch_keep_known(batch, input->weights ? 3 : 2, VALUES);
}

void grouped_values_scan(const struct grouped_values *input, batch_refiner *refine, batch_visitor *visit,
                         void *context, size_t parts)
{
    const struct column *columns[] = {input->groups, input->values, input->weights};
    scan_in_parts(&(struct scan){columns, input->weights ? 3 : 2, refine, visit, context}, parts);
}

static void run_pass(struct counting *counting, batch_visitor *visit, size_t parts)
{
    const struct grouped_values *input = counting->input;
    grouped_values_scan(input, input->values->has_no_nulls ? NULL : drop_nulls, visit, counting, parts);
}

/* Inlined, so that its tests fold away where the caller has made them. */
static inline __attribute__((always_inline)) void add_rows(struct part part, const struct batch *batch,
                                                           bool has_all, bool has_weights)
{
    const int64_t *groups = batch->values[GROUPS], *values = batch->values[VALUES];
    const int64_t *weights = has_weights ? batch->values[WEIGHTS] : NULL;
    const struct tally tally = part.tally;
    for (size_t i = 0, count = batch->count; i < count; i++) {
        int64_t group = groups[i], value = values[i], weight = has_weights ? weights[i] : 1;
        tally.rows[group]++;
        if (has_weights)
            tally.weight[group] += (uint64_t)weight;
        if (has_all || tally.sum)
            tally.sum[group] += (wide_sum)value * weight;
        else if (tally.real_sum)
            tally.real_sum[group] += real_decode(value);
        if (has_all || part.raw_squares)
            part.raw_squares[group] += (wrapping_sum)((wide_sum)value * value) * (uint64_t)weight;
        if ((has_all || tally.min) && value < tally.min[group])
            tally.min[group] = value;
        if ((has_all || tally.max) && value > tally.max[group])
            tally.max[group] = value;
    }
}

static void add_batch(void *context, const struct batch *batch, size_t number)
{
    const struct part *part = &((const struct counting *)context)->parts[number];
    if (part->tally.weight)
        add_rows(*part, batch, false, true);
    else if (part->raw_squares)
        add_rows(*part, batch, true, false);
    else
        add_rows(*part, batch, false, false);
}

static int64_t *filled(struct pool *pool, size_t count, int64_t value)
{
    int64_t *values = pool_zeroed(pool, count, sizeof *values);
    fill_values(values, count, value);
    return values;
}

static struct part part_new(struct pool *pool, const struct grouped_values *input, unsigned needs)
{
    enum { APART = 16 }; /* spare items, so that no two threads write to one cache line */
    size_t count = input->group_count + APART;
    bool is_real = input->values->type == TYPE_REAL;
    return (struct part){
        {.rows = pool_zeroed(pool, count, sizeof(uint32_t)),
         .weight = input->weights ? pool_zeroed(pool, count, sizeof(uint64_t)) : NULL,
         .sum = needs & NEED_SUM && !is_real ? pool_zeroed(pool, count, sizeof(wide_sum)) : NULL,
         .real_sum = needs & NEED_SUM && is_real ? pool_zeroed(pool, count, sizeof(long double)) : NULL,
         .min = needs & NEED_MIN ? filled(pool, count, INT64_MAX) : NULL,
         .max = needs & NEED_MAX ? filled(pool, count, INT64_MIN) : NULL},
        needs & NEED_SQUARES && !is_real ? pool_zeroed(pool, count, sizeof(wrapping_sum)) : NULL};
}

static void merge_part(const struct part *whole, const struct part *part, size_t groups)
{
    const struct tally *into = &whole->tally, *from = &part->tally;
    for (size_t g = 0; g < groups; g++) {
        into->rows[g] += from->rows[g];
        if (into->weight)
            into->weight[g] += from->weight[g];
        if (into->sum)
            into->sum[g] += from->sum[g];
        if (whole->raw_squares)
            whole->raw_squares[g] += part->raw_squares[g];
        if (into->min && from->min[g] < into->min[g])
            into->min[g] = from->min[g];
        if (into->max && from->max[g] > into->max[g])
            into->max[g] = from->max[g];
    }
}

static wrapping_sum sum_above_min(const struct tally *tally, size_t group)
{
    return (wrapping_sum)tally->sum[group] - (wrapping_sum)tally->min[group] * tally_count(tally, group);
}

/* Moves the squares to the whole number below the mean. The terms may wrap round, since their total fits.
 * False if it might not. */
static bool center_squares(const struct part *whole, size_t group)
{
    const struct tally *tally = &whole->tally;
    uint64_t count = tally_count(tally, group),
             spread = (uint64_t)tally->max[group] - (uint64_t)tally->min[group];
    if (!count || !spread)
        return true;
    if (2 * __builtin_clzll(spread) + __builtin_clzll(count) < 64)
        return false;
    wrapping_sum above = sum_above_min(tally, group),
                 center = (wrapping_sum)tally->min[group] + above / count;
    wrapping_sum squares =
        whole->raw_squares[group] - 2 * center * (wrapping_sum)tally->sum[group] + center * center * count;
    wrapping_sum rest = above % count, whole_part = squares - rest * rest / count;
    tally->squares[group] = (double)whole_part - (double)(rest * rest % count) / (double)count;
    return true;
}

static void add_deviations(void *context, const struct batch *batch, size_t part)
{
    const struct counting *counting = context;
    const struct tally *tally = &counting->parts[part].tally;
    enum value_type type = counting->input->values->type;
    for (size_t i = 0; i < batch->count; i++) {
        int64_t group = batch->values[GROUPS][i];
        double deviation =
            value_above(type, batch->values[VALUES][i], tally->min[group]) - counting->mean_above_min[group];
        tally->squares[group] +=
            deviation * deviation * (tally->weight ? (double)batch->values[WEIGHTS][i] : 1);
    }
}

static void square_in_second_pass(struct pool *scratch, struct counting *counting)
{
    const struct tally *tally = &counting->parts[0].tally;
    counting->mean_above_min = pool_zeroed(scratch, counting->input->group_count, sizeof(double));
    for (size_t g = 0; g < counting->input->group_count; g++) {
        uint64_t count = tally_count(tally, g);
        tally->squares[g] = 0;
        if (count)
            counting->mean_above_min[g] =
                tally->real_sum ? (double)(tally->real_sum[g] / count - real_decode(tally->min[g]))
                                : (double)sum_above_min(tally, g) / (double)count;
    }
    run_pass(counting, add_deviations, 1);
}

struct tally tally_groups(struct pool *pool, const struct grouped_values *input, unsigned needs)
{
    enum { BYTES_A_GROUP = 64 };
    needs |= needs & NEED_SQUARES ? NEED_SUM | NEED_MIN | NEED_MAX : 0;
    bool is_exact = input->values->type != TYPE_REAL || !(needs & NEED_SUM);
    size_t groups = input->group_count,
           parts = is_exact ? scan_parts(input->values->rows, groups * BYTES_A_GROUP) : 1;
    struct pool scratch = {0};
    struct counting counting = {.input = input, .parts = pool_zeroed(&scratch, parts, sizeof(struct part))};
    struct part *whole = &counting.parts[0];
    for (size_t p = 0; p < parts; p++)
        counting.parts[p] = part_new(p ? &scratch : pool, input, needs);
    run_pass(&counting, add_batch, parts);
    for (size_t p = 1; p < parts; p++)
        merge_part(whole, &counting.parts[p], groups);
    if (needs & NEED_SQUARES) {
        whole->tally.squares = pool_zeroed(pool, groups, sizeof(double));
        for (size_t g = 0; is_exact && g < groups; g++)
            is_exact = center_squares(whole, g);
        if (!is_exact)
            square_in_second_pass(&scratch, &counting);
    }
    struct tally tally = whole->tally;
    pool_clear(&scratch);
    return tally;
}
