/* The sweep and the enclosing-range search against brute force, on seeded random intervals. */
#include "table_support.h"

#include "engine/table/enclose.h"
#include "engine/table/sweep.h"

enum { ROUNDS = 400, MAX_GROUPS = 4 };

/* What the samples of one round share. Times are `base` plus a multiple of `step`; on so coarse a grid,
 * intervals often touch, nest, coincide or have no length. */
struct round {
    struct workspace space;
    uint64_t seed;
    int64_t base, step, slots, longest, groups;
    size_t rows;
};

struct sample {
    struct intervals columns;
    struct interval *items;
    size_t rows;
};

static void for_each_round(void (*check)(struct round *))
{
    static const int64_t bases[] = {0, -40, INT64_C(1750000000000000000)};
    static const int64_t steps[] = {1, 1, 300, INT64_C(1) << 33};
    for (uint64_t number = 0; number < ROUNDS; number++) {
        struct round round = {.seed = number};
        bool spans_batches = number % 50 == 49;
        round.rows = spans_batches ? 2 * BATCH_ROWS + number : (size_t)random_below(&round.seed, 40);
        round.base = bases[random_below(&round.seed, COUNT_OF(bases))];
        round.step = steps[random_below(&round.seed, COUNT_OF(steps))];
        round.slots = 1 + random_below(&round.seed, 2 * (int64_t)round.rows + 1);
        round.longest = 1 + random_below(&round.seed, spans_batches && number % 100 == 99 ? 600 : 20);
        round.groups = 1 + random_below(&round.seed, MAX_GROUPS);
        check(&round);
        pool_clear(&round.space.pool);
    }
}

static int by_group_and_start(const void *a, const void *b)
{
    const struct interval *left = a, *right = b;
    if (left->group != right->group)
        return left->group < right->group ? -1 : 1;
    return (left->start > right->start) - (left->start < right->start);
}

/* Some samples come in time order, as most captures do; some have unknown times and ends before starts. */
static struct sample random_sample(struct round *round, size_t rows)
{
    struct workspace *space = &round->space;
    struct sample sample = {.items = pool_zeroed(&space->pool, rows + 1, sizeof *sample.items), .rows = rows};
    bool has_faults = random_below(&round->seed, 2);
    for (size_t i = 0; i < rows; i++) {
        struct interval *item = &sample.items[i];
        item->group = random_below(&round->seed, round->groups);
        item->start = round->base + round->step * random_below(&round->seed, round->slots);
        item->end = item->start + round->step * random_below(&round->seed, round->longest + 1);
        int64_t fault = has_faults ? random_below(&round->seed, 30) : -1;
        item->end = fault == 0 ? item->start - 1 : fault == 1 || fault == 2 ? VALUE_NULL : item->end;
        item->start = fault == 2 || fault == 3 ? VALUE_NULL : item->start;
    }
    if (!random_below(&round->seed, 3))
        qsort(sample.items, rows, sizeof *sample.items, by_group_and_start);
    int64_t *groups = pool_zeroed(&space->pool, 3 * rows + 1, sizeof *groups);
    int64_t *starts = groups + rows, *ends = starts + rows;
    for (size_t i = 0; i < rows; i++) {
        sample.items[i].row = (int64_t)i;
        groups[i] = sample.items[i].group;
        starts[i] = sample.items[i].start;
        ends[i] = sample.items[i].end;
    }
    sample.columns = (struct intervals){column_from_values(space, TYPE_INT, groups, rows),
                                        column_from_values(space, TYPE_INT, starts, rows),
                                        column_from_values(space, TYPE_INT, ends, rows)};
    return sample;
}

static struct sample second_sample(struct round *round)
{
    return random_sample(round,
                         round->rows > BATCH_ROWS ? round->rows : (size_t)random_below(&round->seed, 40));
}

static bool is_valid(const struct interval *item)
{
    return item->start != VALUE_NULL && item->end != VALUE_NULL && item->start <= item->end;
}

static bool is_in(const struct interval *item, int64_t group)
{
    return is_valid(item) && item->group == group;
}

/* The group's first start or end after `time`, or INT64_MAX. */
static int64_t next_edge(const struct sample *sample, int64_t group, int64_t time)
{
    int64_t next = INT64_MAX;
    for (const struct interval *item = sample->items; item < sample->items + sample->rows; item++) {
        int64_t edge = item->start > time ? item->start : item->end;
        next = is_in(item, group) && edge > time && edge < next ? edge : next;
    }
    return next;
}

static void check_segment(const struct sample *sample, const struct column *layer, size_t layer_count,
                          const struct segments *segments, const struct interval *expected)
{
    int64_t active = 0, layers[MAX_LAYERS] = {0}, row = expected->row;
    bool has_before = false, has_after = false;
    for (const struct interval *item = sample->items; item < sample->items + sample->rows; item++) {
        if (!is_in(item, expected->group))
            continue;
        has_before |= item->end == expected->start;
        has_after |= item->start == expected->end;
        if (item->start > expected->start || item->end < expected->end)
            continue;
        active++;
        if (column_at(layer, item->row) != VALUE_NULL)
            layers[column_at(layer, item->row)]++;
    }
    assert_int_equal(column_at(segments->start, row), expected->start);
    assert_int_equal(column_at(segments->duration, row), expected->end - expected->start);
    assert_int_equal(column_at(segments->active, row), active);
    for (size_t i = 0; i < layer_count; i++)
        assert_int_equal(column_at(segments->layers[i], row), layers[i]);
    int64_t before = column_at(segments->before, row), after = column_at(segments->after, row);
    assert_int_equal(before != VALUE_NULL, has_before);
    assert_int_equal(after != VALUE_NULL, has_after);
    if (has_before)
        assert_true(is_in(&sample->items[before], expected->group) &&
                    sample->items[before].end == expected->start);
    if (has_after)
        assert_true(is_in(&sample->items[after], expected->group) &&
                    sample->items[after].start == expected->end);
}

static void check_segments(struct round *round)
{
    struct sample sample = random_sample(round, round->rows);
    int64_t layer_count = random_below(&round->seed, MAX_LAYERS + 1);
    const struct column *layer = random_column(&round->space, &round->seed, sample.rows, 0,
                                               layer_count ? layer_count : 1, layer_count ? 15 : 100);
    struct segments segments = sweep_segments(&round->space, &sample.columns, layer, (size_t)layer_count);
    int64_t reached[MAX_GROUPS];
    for (int64_t group = 0; group < MAX_GROUPS; group++)
        reached[group] = next_edge(&sample, group, INT64_MIN);
    struct error err;
    assert_true(column_prepare(segments.start, &err) && column_prepare(segments.before, &err) &&
                column_prepare(segments.after, &err));
    for (int64_t row = 0; row < (int64_t)segments.start->rows; row++) {
        int64_t group = column_at(segments.group, row);
        assert_in_range(group, 0, MAX_GROUPS - 1);
        struct interval expected = {row, group, reached[group], next_edge(&sample, group, reached[group])};
        assert_true(expected.end != INT64_MAX);
        check_segment(&sample, layer, (size_t)layer_count, &segments, &expected);
        reached[group] = expected.end;
    }
    for (int64_t group = 0; group < MAX_GROUPS; group++)
        assert_int_equal(next_edge(&sample, group, reached[group]), INT64_MAX);
}

static int64_t overlap(const struct interval *a, const struct interval *b)
{
    if (!is_valid(a) || !is_in(b, a->group))
        return 0;
    int64_t start = a->start > b->start ? a->start : b->start, end = a->end < b->end ? a->end : b->end;
    return end > start ? end - start : 0;
}

/* The keys in use are `stride` apart, so that a wide stride declares far more keys than a matrix could hold.
 */
static void check_overlaps(struct round *round, int64_t stride)
{
    enum { GROUP_KEYS = 6, KEYS = GROUP_KEYS * MAX_GROUPS };
    struct sample sample = random_sample(round, round->rows);
    int64_t *keys = pool_zeroed(&round->space.pool, sample.rows + 1, sizeof *keys);
    int64_t counts[KEYS][KEYS] = {0}, times[KEYS][KEYS] = {0}, pairs = 0;
    for (size_t i = 0; i < sample.rows; i++) {
        keys[i] = stride * (sample.items[i].group + MAX_GROUPS * random_below(&round->seed, GROUP_KEYS));
        for (size_t j = 0; j < i; j++) {
            int64_t time = overlap(&sample.items[i], &sample.items[j]);
            if (!time)
                continue;
            int64_t first = (keys[i] < keys[j] ? keys[i] : keys[j]) / stride;
            int64_t second = (keys[i] + keys[j]) / stride - first;
            pairs += !counts[first][second]++;
            times[first][second] += time;
        }
    }
    const struct column *key = column_from_values(&round->space, TYPE_INT, keys, sample.rows);
    struct overlaps found = sweep_overlaps(&round->space, &sample.columns, key, (size_t)(KEYS * stride));
    assert_int_equal(found.first->rows, pairs);
    for (int64_t row = 0; row < pairs; row++) {
        int64_t first = column_at(found.first, row), second = column_at(found.second, row);
        assert_true(first >= 0 && first <= second && second < KEYS * stride);
        assert_true(first % stride == 0 && second % stride == 0);
        int64_t *count = &counts[first / stride][second / stride];
        assert_true(*count > 0);
        assert_int_equal(column_at(found.count, row), *count);
        assert_int_equal(column_at(found.duration, row), times[first / stride][second / stride]);
        *count = 0; /* a pair listed twice fails above */
    }
}

static void check_overlaps_of_few_keys(struct round *round)
{
    check_overlaps(round, 1);
}

static void check_overlaps_of_many_keys(struct round *round)
{
    check_overlaps(round, 3000);
}

static void check_covered(struct round *round)
{
    struct sample sample = random_sample(round, round->rows), cover = second_sample(round);
    int64_t slots = round->slots + round->longest;
    bool *painted = pool_zeroed(&round->space.pool, (size_t)(MAX_GROUPS * slots), sizeof *painted);
    for (const struct interval *item = cover.items; item < cover.items + cover.rows; item++)
        for (int64_t time = item->start; is_valid(item) && time < item->end; time += round->step)
            painted[item->group * slots + (time - round->base) / round->step] = true;
    const struct column *covered = sweep_covered(&round->space, &sample.columns, &cover.columns);
    assert_int_equal(covered->rows, sample.rows);
    for (const struct interval *item = sample.items; item < sample.items + sample.rows; item++) {
        int64_t expected = item->start == VALUE_NULL || item->end == VALUE_NULL ? VALUE_NULL : 0;
        for (int64_t time = item->start; is_valid(item) && time < item->end; time += round->step)
            expected += round->step * painted[item->group * slots + (time - round->base) / round->step];
        assert_int_equal(column_at(covered, item->row), expected);
    }
}

static bool encloses(const struct interval *outer, const struct interval *inner)
{
    if (!is_valid(inner) || !is_in(outer, inner->group) || inner->start < outer->start)
        return false;
    return inner->start == inner->end ? inner->start < outer->end : inner->end <= outer->end;
}

/* Of equal outer intervals, the last. With `is_own`, `inner` is itself a row of `outer`. */
static int64_t innermost(const struct sample *outer, const struct interval *inner, bool is_own)
{
    const struct interval *best = NULL;
    for (const struct interval *item = outer->items; item < outer->items + outer->rows; item++) {
        bool is_equal = item->start == inner->start && item->end == inner->end;
        if (!encloses(item, inner) || (is_own && is_equal && item->row >= inner->row))
            continue;
        if (!best || item->start > best->start || (item->start == best->start && item->end <= best->end))
            best = item;
    }
    return best ? best->row : VALUE_NULL;
}

static void check_innermost(struct round *round)
{
    struct sample inner = random_sample(round, round->rows), outer = second_sample(round);
    const struct column *found = enclose_innermost(&round->space, &inner.columns, &outer.columns);
    assert_int_equal(found->rows, inner.rows);
    for (int64_t row = 0; row < (int64_t)inner.rows; row++)
        assert_int_equal(column_at(found, row), innermost(&outer, &inner.items[row], false));
}

static void check_all_enclosing(struct round *round)
{
    struct sample inner = random_sample(round, round->rows), outer = second_sample(round);
    bool keep = random_below(&round->seed, 2);
    size_t width = outer.rows + 1, count = 0; /* the last place in each row stands for NULL */
    bool *expected = pool_zeroed(&round->space.pool, inner.rows * width + 1, sizeof *expected);
    for (size_t i = 0; i < inner.rows; i++) {
        size_t count_before = count;
        for (size_t j = 0; j < outer.rows; j++)
            count += expected[i * width + j] = encloses(&outer.items[j], &inner.items[i]);
        count += expected[i * width + outer.rows] =
            keep && is_valid(&inner.items[i]) && count == count_before;
    }
    struct row_pairs pairs = {0};
    memory_is_overrun = true;
    assert_false(enclose_all(&round->space, &inner.columns, &outer.columns, keep, &pairs));
    memory_is_overrun = false;
    assert_true(enclose_all(&round->space, &inner.columns, &outer.columns, keep, &pairs));
    assert_int_equal(pairs.inner->rows, count);
    for (int64_t row = 0; row < (int64_t)count; row++) {
        int64_t i = column_at(pairs.inner, row), j = column_at(pairs.outer, row);
        assert_in_range(i, 0, inner.rows - 1);
        bool *is_pair = &expected[(size_t)i * width + (j == VALUE_NULL ? outer.rows : (size_t)j)];
        assert_true(*is_pair);
        *is_pair = false;
    }
}

static void check_nesting(struct round *round)
{
    struct sample sample = random_sample(round, round->rows);
    struct column *parents, *depths;
    enclose_nest(&round->space, &sample.columns, &parents, &depths);
    for (int64_t row = 0; row < (int64_t)sample.rows; row++)
        assert_int_equal(column_at(parents, row), innermost(&sample, &sample.items[row], true));
    for (int64_t row = 0; row < (int64_t)sample.rows; row++) {
        int64_t depth = 0;
        for (int64_t at = column_at(parents, row); at != VALUE_NULL; at = column_at(parents, at))
            depth++;
        assert_int_equal(column_at(depths, row), is_valid(&sample.items[row]) ? depth : VALUE_NULL);
    }
}

#define PROPERTY(name, check)      \
    static void name(void **state) \
    {                              \
        (void)state;               \
        for_each_round(check);     \
    }

PROPERTY(segments_tile_each_group_and_count_what_covers_them, check_segments)
PROPERTY(overlaps_match_every_pair_compared, check_overlaps_of_few_keys)
PROPERTY(overlaps_match_with_too_many_keys_for_a_matrix, check_overlaps_of_many_keys)
PROPERTY(covered_time_matches_a_painted_timeline, check_covered)
PROPERTY(the_innermost_starts_last_and_is_the_shortest, check_innermost)
PROPERTY(every_enclosing_pair_is_listed_once_within_the_limit, check_all_enclosing)
PROPERTY(parents_and_depths_follow_the_nesting, check_nesting)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(segments_tile_each_group_and_count_what_covers_them),
        cmocka_unit_test(overlaps_match_every_pair_compared),
        cmocka_unit_test(overlaps_match_with_too_many_keys_for_a_matrix),
        cmocka_unit_test(covered_time_matches_a_painted_timeline),
        cmocka_unit_test(the_innermost_starts_last_and_is_the_shortest),
        cmocka_unit_test(every_enclosing_pair_is_listed_once_within_the_limit),
        cmocka_unit_test(parents_and_depths_follow_the_nesting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
