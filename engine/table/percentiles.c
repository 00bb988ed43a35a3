/* Each group has a range that holds the one or two values that its percentile rests on. A pass that counts
 * the values in buckets narrows every range. Once few rows are left in them, a last pass collects those. */
#include "engine/table/percentiles.h"

#include "engine/base/threads.h"
#include "engine/table/column_writer.h"
#include "engine/table/scan.h"
#include "engine/table/selection.h"

enum {
    FEW_ROWS = 1 << 14,       /* are not worth narrowing */
    MOST_COLLECTED = 1 << 20, /* at once, unless that would take more than MOST_ROUNDS */
    MOST_ROUNDS = 8,
    ROWS_A_BUCKET = 16, /* at least, so that the counts take less room than the values would */
    MOST_PRECISION = 9,
    SEARCHES_A_TASK = 8,
};

struct search {
    int64_t low;
    uint64_t size;     /* of the range; 0 while this search takes no part in a pass */
    uint64_t rank;     /* of the lower value, among those in the range */
    size_t at;         /* of its buckets, and later of its collected values */
    uint32_t rows;     /* no more than these need collecting */
    uint8_t precision; /* of its buckets; 0 for just one */
    bool needs_next;   /* the percentile lies between two values */
    /* If those fell in different buckets, they are the nearest on either side of `rank`, now an offset. */
    bool is_split;
};

struct finder {
    const struct grouped_values *input;
    const struct tally *tally;
    double fraction;
    struct search *searches;
    uint64_t **counts;   /* for each part */
    size_t first, end;   /* the groups being collected */
    uint32_t *collected; /* of each; apart from the searches, which other threads are reading */
    int64_t *values;
    uint32_t *weights;
    int64_t *results;
};

/* The rank of the lower value, and how far the percentile lies towards the next. */
static uint64_t wanted_rank(const struct finder *finder, size_t group, double *share)
{
    uint64_t last = tally_count(finder->tally, group) - 1;
    double position = finder->fraction * (double)last;
    uint64_t rank = position < (double)last ? (uint64_t)position : last;
    *share = rank < last ? position - (double)rank : 0;
    return rank;
}

/* Buckets are numbered like floating-point numbers with `precision` bits. So they are narrowest at the
 * bottom of a range, where durations crowd. */
static inline size_t bucket_of(uint64_t offset, unsigned precision)
{
    unsigned shift = 63 - (unsigned)__builtin_clzll(offset | UINT64_C(1) << precision) - precision;
    return ((size_t)shift << precision) + (offset >> shift);
}

static uint64_t bucket_start(size_t bucket, unsigned precision)
{
    size_t shift = bucket >> precision ? (bucket >> precision) - 1 : 0;
    return (uint64_t)(bucket - (shift << precision)) << shift;
}

static size_t bucket_count(const struct search *search, unsigned precision)
{
    return bucket_of(search->size - 1, precision) + 1;
}

/* A NULL lies below every range, and so its offset wraps round past the end. */
static inline uint64_t offset_in(const struct search *search, int64_t value)
{
    return (uint64_t)value - (uint64_t)search->low;
}

static void count_batch(void *context, const struct batch *batch, size_t part)
{
    const struct finder *finder = context;
    const struct search *searches = finder->searches;
    const int64_t *groups = batch->values[GROUPS], *values = batch->values[VALUES];
    const int64_t *weights = finder->input->weights ? batch->values[WEIGHTS] : NULL;
    uint64_t *counts = finder->counts[part];
    for (size_t i = 0, count = batch->count; i < count; i++) {
        const struct search *search = &searches[groups[i]];
        uint64_t offset = offset_in(search, values[i]);
        if (offset < search->size && search->precision)
            counts[search->at + bucket_of(offset, search->precision)] += weights ? (uint64_t)weights[i] : 1;
    }
}

static void narrow(struct search *search, const uint64_t *counts)
{
    size_t lower = 0;
    while (search->rank >= counts[lower])
        search->rank -= counts[lower++];
    size_t upper = lower;
    if (search->needs_next && search->rank + 1 == counts[lower])
        while (!counts[++upper])
            continue;
    uint64_t start = bucket_start(lower, search->precision);
    bool is_last = upper + 1 == bucket_count(search, search->precision);
    search->size = (is_last ? search->size : bucket_start(upper + 1, search->precision)) - start;
    search->low = (int64_t)((uint64_t)search->low + start);
    search->rows = counts[lower] < search->rows ? (uint32_t)counts[lower] : search->rows;
    if (upper > lower) {
        search->is_split = true;
        search->rank = bucket_start(upper, search->precision) - start;
        search->rows = 2;
    } else if (search->size == 1) {
        search->size = search->rows = 0;
    }
}

/* Gives buckets to the searches that have enough rows, and returns their number. */
static size_t plan_buckets(const struct finder *finder, size_t *rows_in_them)
{
    size_t buckets = 0;
    *rows_in_them = 0;
    for (size_t g = 0; g < finder->input->group_count; g++) {
        struct search *search = &finder->searches[g];
        unsigned precision = search->rows >= 2 * ROWS_A_BUCKET ? MOST_PRECISION : 0;
        while (precision && bucket_count(search, precision) > search->rows / ROWS_A_BUCKET)
            precision--;
        search->precision = (uint8_t)precision;
        search->at = buckets;
        buckets += precision ? bucket_count(search, precision) : 0;
        *rows_in_them += precision ? search->rows : 0;
    }
    return buckets;
}

static size_t most_collected(const struct finder *finder)
{
    size_t share = finder->input->values->rows / MOST_ROUNDS;
    return share > MOST_COLLECTED ? share : MOST_COLLECTED;
}

/* False if another pass would cost more than collecting what it could rule out. */
static bool narrow_all(struct finder *finder)
{
    size_t all_rows = finder->input->values->rows, rows, buckets = plan_buckets(finder, &rows);
    if (rows <= FEW_ROWS || (rows <= all_rows / 4 && rows <= most_collected(finder)))
        return false;
    struct pool pool = {0};
    size_t parts = scan_parts(all_rows, buckets * sizeof(uint64_t));
    finder->counts = pool_zeroed(&pool, parts, sizeof *finder->counts);
    for (size_t p = 0; p < parts; p++)
        finder->counts[p] = pool_zeroed(&pool, buckets, sizeof(uint64_t));
    grouped_values_scan(finder->input, NULL, count_batch, finder, parts);
    for (size_t p = 1; p < parts; p++)
        for (size_t i = 0; i < buckets; i++)
            finder->counts[0][i] += finder->counts[p][i];
    for (size_t g = 0; g < finder->input->group_count; g++)
        if (finder->searches[g].precision)
            narrow(&finder->searches[g], finder->counts[0] + finder->searches[g].at);
    pool_clear(&pool);
    return true;
}

static void keep_candidates(const void *context, struct batch *batch)
{
    const struct finder *finder = context;
    const struct search *searches = finder->searches;
    int64_t *groups = batch->values[GROUPS], *values = batch->values[VALUES];
    int64_t *weights = finder->input->weights ? batch->values[WEIGHTS] : NULL;
    size_t kept = 0;
    for (size_t i = 0, count = batch->count; i < count; i++) {
        int64_t group = groups[kept] = groups[i], value = values[kept] = values[i];
        if (weights)
            weights[kept] = weights[i];
        kept += offset_in(&searches[group], value) < searches[group].size;
    }
    batch->count = kept;
}

static void collect_batch(void *context, const struct batch *batch, size_t part)
{
    (void)part;
    const struct finder *finder = context;
    for (size_t i = 0; i < batch->count; i++) {
        size_t group = (size_t)batch->values[GROUPS][i];
        int64_t value = batch->values[VALUES][i];
        const struct search *search = &finder->searches[group];
        if (group < finder->first || group >= finder->end)
            continue;
        if (search->is_split) {
            int64_t *pair = finder->values + search->at;
            if (offset_in(search, value) < search->rank)
                pair[0] = value > pair[0] ? value : pair[0];
            else
                pair[1] = value < pair[1] ? value : pair[1];
            continue;
        }
        size_t at = search->at + finder->collected[group - finder->first]++;
        if (finder->weights)
            finder->weights[at] = (uint32_t)batch->values[WEIGHTS][i];
        finder->values[at] = value;
    }
}

static double conclude(const struct finder *finder, size_t group)
{
    const struct search *search = &finder->searches[group];
    enum value_type type = finder->input->values->type;
    double share;
    wanted_rank(finder, group, &share);
    if (!search->size)
        return value_as_real(type, search->low);
    size_t start = search->at, count = finder->collected[group - finder->first];
    int64_t *values = finder->values + start, pair[2] = {0};
    if (search->is_split)
        return interpolate(type, values[0], values[1], share);
    if (!finder->weights)
        return select_between(type, values, count, search->rank, share);
    for (size_t i = 0; i <= search->needs_next; i++)
        pair[i] = select_weighted(values, finder->weights + start, count, search->low, search->size - 1,
                                  search->rank + i);
    return interpolate(type, pair[0], pair[1], share);
}

static void conclude_some(void *context, size_t task, size_t worker)
{
    (void)worker;
    const struct finder *finder = context;
    size_t first = finder->first + task * SEARCHES_A_TASK;
    for (size_t g = first; g < first + SEARCHES_A_TASK && g < finder->end; g++)
        finder->results[g - finder->first] =
            finder->tally->rows[g] ? real_encode(conclude(finder, g)) : VALUE_NULL;
}

/* Finishes the groups from `first` on, as many as there is room for. */
static void finish_round(struct finder *finder, struct column_writer *out)
{
    size_t most = most_collected(finder), room = 0;
    for (; finder->end < finder->input->group_count && room < most; finder->end++) {
        struct search *search = &finder->searches[finder->end];
        search->at = room;
        room += search->rows;
    }
    struct pool pool = {0};
    size_t groups = finder->end - finder->first, tasks = (groups + SEARCHES_A_TASK - 1) / SEARCHES_A_TASK;
    finder->collected = pool_zeroed(&pool, groups, sizeof *finder->collected);
    finder->values = pool_zeroed(&pool, room, sizeof *finder->values);
    finder->weights = finder->input->weights ? pool_zeroed(&pool, room, sizeof *finder->weights) : NULL;
    finder->results = pool_zeroed(&pool, groups, sizeof *finder->results);
    for (size_t g = finder->first; g < finder->end; g++)
        if (finder->searches[g].is_split)
            memcpy(finder->values + finder->searches[g].at, (int64_t[]){INT64_MIN, INT64_MAX},
                   2 * sizeof(int64_t));
    if (room)
        grouped_values_scan(finder->input, keep_candidates, collect_batch, finder, 1);
    if (room > FEW_ROWS)
        threads_run(tasks, conclude_some, finder);
    for (size_t task = 0; room <= FEW_ROWS && task < tasks; task++)
        conclude_some(finder, task, 0);
    column_writer_add_all(out, finder->results, groups);
    pool_clear(&pool);
}

struct column *percentiles_find(struct workspace *space, const struct grouped_values *input,
                                const struct tally *tally, double fraction)
{
    struct pool pool = {0};
    struct finder finder = {.input = input,
                            .tally = tally,
                            .fraction = fraction,
                            .searches = pool_zeroed(&pool, input->group_count, sizeof(struct search))};
    for (size_t g = 0; g < input->group_count; g++) {
        struct search *search = &finder.searches[g];
        search->low = tally->min[g];
        if (tally->min[g] >= tally->max[g])
            continue;
        double share;
        search->rank = wanted_rank(&finder, g, &share);
        search->needs_next = share > 0;
        search->size = offset_in(search, tally->max[g]) + 1;
        search->rows = tally->rows[g];
    }
    while (narrow_all(&finder))
        continue;
    struct column_writer *results = column_writer_new(space, TYPE_REAL);
    for (; finder.first < input->group_count; finder.first = finder.end)
        finish_round(&finder, results);
    pool_clear(&pool);
    return column_writer_finish(results);
}
