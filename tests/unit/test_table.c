/* Statistics, sorting and joins against naive versions, on seeded random data. */
#include "table_support.h"

#include "engine/table/sort.h"
#include "engine/table/statistics.h"

#include <math.h>

static int compare(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static void assert_close(int64_t encoded, long double expected)
{
    assert_true(encoded != VALUE_NULL);
    assert_true(fabsl(real_decode(encoded) - expected) <= 1e-12L * fabsl(expected) + 1e-9L);
}

static void check_group(const struct statistic_request *results, int64_t group, int64_t *values, size_t count)
{
    int64_t got[STAT_PERCENTILE + 2];
    for (size_t i = 0; i < COUNT_OF(got); i++)
        got[i] = column_at(results[i].result, group);
    assert_int_equal(got[STAT_COUNT], count);
    if (!count) {
        assert_int_equal(got[STAT_SUM], 0);
        assert_true(got[STAT_MIN] == VALUE_NULL && got[STAT_MEAN] == VALUE_NULL &&
                    got[STAT_PERCENTILE] == VALUE_NULL);
        return;
    }
    qsort(values, count, sizeof *values, compare);
    int64_t sum = 0, distinct = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
        distinct += !i || values[i] != values[i - 1];
    }
    long double mean_above = (long double)(sum - values[0] * (int64_t)count) / count, squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += powl(values[i] - values[0] - mean_above, 2);
    assert_int_equal(got[STAT_DISTINCT], distinct);
    assert_int_equal(got[STAT_SUM], sum);
    assert_int_equal(got[STAT_MIN], values[0]);
    assert_int_equal(got[STAT_MAX], values[count - 1]);
    assert_close(got[STAT_MEAN], (long double)sum / count);
    assert_close(got[STAT_STDDEV], count > 1 ? sqrtl(squares / (count - 1)) : 0);
    size_t lower = (count - 1) / 2, upper = count / 2;
    assert_true(real_decode(got[STAT_PERCENTILE]) == (double)(values[lower] + values[upper]) / 2);
    assert_true(real_decode(got[STAT_PERCENTILE + 1]) == (double)values[count - 1]);
}

static bool same_keys(const struct keys *left, int64_t left_row, const struct keys *right, int64_t right_row)
{
    for (size_t k = 0; k < left->count; k++)
        if (column_at(left->columns[k], left_row) != column_at(right->columns[k], right_row))
            return false;
    return true;
}

/* Few distinct values, near together or far apart, so that both ways of grouping are used. */
static struct keys random_keys(struct workspace *space, uint64_t *seed, size_t count, size_t rows,
                               int64_t stride)
{
    struct keys keys = {.count = count, .rows = rows};
    for (size_t k = 0; k < count; k++)
        keys.columns[k] = column_formula(space, random_column(space, seed, rows, -1, 4, 10), OP_MULTIPLY,
                                         column_constant(space, TYPE_INT, rows, stride));
    for (size_t k = 0; stride == 1 && k < count; k++)
        keys.columns[k] = random_column(space, seed, rows, -1, 4, 10);
    return keys;
}

static void statistics_match_the_naive_ones(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < 120; round++) {
        uint64_t seed = round;
        struct workspace space = {0};
        size_t rows = (size_t)random_below(&seed, round % 3 ? 40 : 3000);
        struct keys keys = random_keys(&space, &seed, round % 4 % 3, rows, round % 2 ? 1 : 1000003);
        /* A large base with a small spread defeats the sum-of-squares formula. */
        int64_t base = round % 5 ? -3 : INT64_C(1) << 49;
        struct column *values =
            random_column(&space, &seed, rows, base, random_spread(&seed), round % 7 ? 0 : 60);
        struct statistic_request requests[STAT_PERCENTILE + 2];
        for (size_t i = 0; i < COUNT_OF(requests); i++)
            requests[i] = (struct statistic_request){i > STAT_PERCENTILE ? STAT_PERCENTILE : i,
                                                     i > STAT_PERCENTILE ? 1 : 0.5, NULL};
        struct grouping grouping = group_rows(&space, &keys);
        statistics_compute(&space, &grouping, values, NULL, requests, COUNT_OF(requests));

        int64_t *members = pool_zeroed(&space.pool, rows, sizeof *members);
        size_t covered = 0;
        for (int64_t group = 0; group < (int64_t)grouping.count; group++) {
            size_t count = 0;
            for (int64_t row = 0; row < (int64_t)rows; row++) {
                if (!same_keys(&keys, row, &keys, column_at(grouping.first_row, group)))
                    continue;
                covered++;
                if (column_at(values, row) != VALUE_NULL)
                    members[count++] = column_at(values, row);
            }
            check_group(requests, group, members, count);
        }
        assert_int_equal(covered, rows);
        pool_clear(&space.pool);
    }
}

static void a_sum_too_large_for_an_integer_becomes_a_real(void **state)
{
    (void)state;
    struct workspace space = {0};
    struct grouping everything = group_rows(&space, &(struct keys){.rows = 8});
    struct statistic_request request = {.statistic = STAT_SUM};
    statistics_compute(&space, &everything, column_constant(&space, TYPE_INT, 8, INT64_C(1) << 61), NULL,
                       &request, 1);
    const struct column *sum = request.result;
    assert_int_equal(sum->type, TYPE_REAL);
    assert_close(column_at(sum, 0), 0x1p64L);
    pool_clear(&space.pool);
}

static void sorting_is_ordered_and_stable(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < 150; round++) {
        uint64_t seed = round;
        struct workspace space = {0};
        size_t rows =
            round < 16 ? 80000 /* more than a window */ : (size_t)random_below(&seed, round % 2 ? 60 : 4000);
        rows = round == 1 ? 2200000 /* more than a long run */ : rows;
        struct sort_key keys[3];
        for (size_t k = 0; k < COUNT_OF(keys); k++)
            keys[k] = (struct sort_key){
                random_column(&space, &seed, rows, -5, random_spread(&seed), round % 4 < 2 ? 5 : 0),
                random_below(&seed, 2)};
        if (round % 5 == 0) /* nearly in order, as traces are */
            keys[0].column = column_formula(&space, column_sequence(&space, rows), OP_ADD,
                                            random_column(&space, &seed, rows, 0, 6, 0));
        if (round == 1)
            keys[0].column = random_column(&space, &seed, rows, 0, 1000000, 5);
        if (round % 5 == 2) { /* threads, each in order */
            keys[0].column = random_column(&space, &seed, rows, 0, 3, 5);
            keys[1] = (struct sort_key){column_sequence(&space, rows), false};
        }
        const struct column *order = sort_rows(&space, keys, COUNT_OF(keys));
        assert_int_equal(order->rows, rows);
        for (int64_t i = 1; i < (int64_t)rows; i++) {
            int64_t before = column_at(order, i - 1), after = column_at(order, i);
            int direction = 0;
            for (size_t k = 0; !direction && k < COUNT_OF(keys); k++)
                direction = compare(&(int64_t){column_at(keys[k].column, before)},
                                    &(int64_t){column_at(keys[k].column, after)}) *
                            (keys[k].descending ? -1 : 1);
            assert_true(direction < 0 || (!direction && before < after));
        }
        pool_clear(&space.pool);
    }
}

static void ids_are_groups_of_one_unless_one_repeats(void **state)
{
    (void)state;
    enum { ROWS = 3000 };
    static int64_t ids[ROWS];
    for (size_t i = 0; i < ROWS; i++)
        ids[i] = (int64_t)(i * 7 % ROWS) * 3;
    for (size_t repeats = 0; repeats < 2; repeats++, ids[ROWS - 1] = ids[5]) {
        struct workspace space = {0};
        struct column *key = column_from_values(&space, TYPE_INT, ids, ROWS);
        struct grouping grouping = group_rows(&space, &(struct keys){{key}, 1, ROWS});
        assert_int_equal(grouping.count, ROWS - repeats);
        assert_int_equal(column_at(grouping.group_of_row, ROWS - 1), repeats ? 5 : ROWS - 1);
        pool_clear(&space.pool);
    }
}

static void a_join_finds_the_first_match(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < 100; round++) {
        uint64_t seed = round;
        struct workspace space = {0};
        int64_t stride = round % 2 ? 1 : 1000003;
        struct keys left = random_keys(&space, &seed, 2, (size_t)random_below(&seed, 1500), stride);
        struct keys right = random_keys(&space, &seed, 2, (size_t)random_below(&seed, 20), stride);
        const struct column *matches = group_match(&space, &left, &right);
        for (int64_t row = 0; row < (int64_t)left.rows; row++) {
            int64_t expected = 0;
            while (expected < (int64_t)right.rows && !same_keys(&left, row, &right, expected))
                expected++;
            assert_int_equal(column_at(matches, row), expected < (int64_t)right.rows ? expected : VALUE_NULL);
        }
        pool_clear(&space.pool);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statistics_match_the_naive_ones),
        cmocka_unit_test(a_sum_too_large_for_an_integer_becomes_a_real),
        cmocka_unit_test(sorting_is_ordered_and_stable),
        cmocka_unit_test(ids_are_groups_of_one_unless_one_repeats),
        cmocka_unit_test(a_join_finds_the_first_match),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
