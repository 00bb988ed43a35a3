/* Statistics of tables long enough for threads and for percentiles in passes, against sorting. */
#include "table_support.h"

#include "engine/base/threads.h"
#include "engine/table/statistics.h"

#include <math.h>

enum { ROWS = 100000 };
enum shape { UNIFORM, LONG_TAIL, FEW_VALUES, TWO_HALVES, CLUSTER, WIDEST, REALS, SHAPE_COUNT };
static const double fractions[] = {0.5, 0.95, 0, 1};
enum { FIRST_PERCENTILE = 3, REQUESTS = FIRST_PERCENTILE + COUNT_OF(fractions) };

struct row {
    int64_t group, value, weight;
};

static int64_t draw(enum shape shape, size_t turn, uint64_t *seed)
{
    switch (shape) {
    case UNIFORM:
        return random_below(seed, 1000000) - 500;
    case LONG_TAIL:
        return random_below(seed, INT64_C(2) << random_below(seed, 40));
    case FEW_VALUES:
        return 1024 * random_below(seed, 3);
    case TWO_HALVES: /* the median lies in the gap */
        return (int64_t)(turn % 2) * 1000000000 + random_below(seed, 100000);
    case CLUSTER:
        return random_below(seed, 500) ? (INT64_C(1) << 60) + random_below(seed, 4000) : 7;
    case WIDEST:
        return turn < 2 ? (turn ? INT64_MAX : -INT64_MAX) : (int64_t)(random_next(seed) | 1);
    default:
        return real_encode(ldexp((double)random_below(seed, 2001) - 1000, (int)random_below(seed, 20)));
    }
}

static int compare_rows(const void *a, const void *b)
{
    const struct row *left = a, *right = b;
    if (left->group != right->group)
        return left->group < right->group ? -1 : 1;
    return (left->value > right->value) - (left->value < right->value);
}

static int64_t value_of_rank(const struct row *rows, int64_t rank)
{
    while (rank >= rows->weight)
        rank -= rows++->weight;
    return rows->value;
}

static long double distance(enum value_type type, int64_t value, int64_t from)
{
    return type == TYPE_REAL ? real_decode(value) - real_decode(from) : (long double)((wide_sum)value - from);
}

/* `rows` are one group's known values, sorted. */
static void check_group(const struct statistic_request *requests, enum value_type type,
                        const struct row *rows, size_t count)
{
    int64_t group = rows->group, weight = 0;
    long double sum = 0, squares = 0;
    for (size_t i = 0; i < count; weight += rows[i++].weight)
        sum += distance(type, rows[i].value, rows[count / 2].value) * rows[i].weight;
    for (size_t i = 0; i < count; i++) {
        long double deviation = distance(type, rows[i].value, rows[count / 2].value) - sum / weight;
        squares += deviation * deviation * rows[i].weight;
    }
    assert_int_equal(column_at(requests[0].result, group), weight);
    assert_int_equal(column_at(requests[1].result, group), rows[count - 1].value);
    long double stddev = weight > 1 ? sqrtl(squares / (weight - 1)) : 0;
    assert_true(fabsl(real_decode(column_at(requests[2].result, group)) - stddev) <= 1e-10L * stddev);
    for (size_t i = 0; i < COUNT_OF(fractions); i++) {
        double position = fractions[i] * (double)(weight - 1), share = position - floor(position);
        int64_t lower = value_of_rank(rows, (int64_t)position),
                upper = value_of_rank(rows, (int64_t)ceil(position));
        assert_true(real_decode(column_at(requests[FIRST_PERCENTILE + i].result, group)) ==
                    value_as_real(type, lower) + share * (double)distance(type, upper, lower));
    }
}

static struct column *field(struct workspace *space, enum value_type type, const struct row *rows,
                            size_t offset)
{
    int64_t *values = pool_zeroed(&space->pool, ROWS, sizeof *values);
    for (size_t i = 0; i < ROWS; i++)
        memcpy(&values[i], (const char *)&rows[i] + offset, sizeof *values);
    return column_materialize(space, column_from_values(space, type, values, ROWS));
}

static void long_tables_match_sorting_on_any_threads(void **state)
{
    (void)state;
    static const size_t group_counts[] = {1, 10, 125, 20000};
    for (uint64_t round = 0; round < SHAPE_COUNT * COUNT_OF(group_counts); round++) {
        uint64_t seed = round;
        struct workspace space = {0};
        enum shape shape = round % SHAPE_COUNT;
        enum value_type type = shape == REALS ? TYPE_REAL : TYPE_INT;
        size_t groups = group_counts[round / SHAPE_COUNT];
        bool has_weights = round % 3 == 1 && shape != REALS, has_nulls = round % 5 == 4;
        struct row *rows = pool_zeroed(&space.pool, ROWS, sizeof *rows);
        for (size_t i = 0; i < ROWS; i++)
            rows[i] = (struct row){(int64_t)(i % groups),
                                   has_nulls && !random_below(&seed, 4) ? VALUE_NULL
                                                                        : draw(shape, i / groups, &seed),
                                   has_weights ? 1 + random_below(&seed, round % 2 ? 3 : UINT32_MAX) : 1};
        struct grouping grouping = {field(&space, TYPE_INT, rows, offsetof(struct row, group)), NULL, groups};
        struct column *values = field(&space, type, rows, offsetof(struct row, value)),
                      *weights =
                          has_weights ? field(&space, TYPE_INT, rows, offsetof(struct row, weight)) : NULL;
        struct statistic_request requests[2][REQUESTS] = {
            {{.statistic = STAT_COUNT}, {.statistic = STAT_MAX}, {.statistic = STAT_STDDEV}}};
        for (size_t i = 0; i < COUNT_OF(fractions); i++)
            requests[0][FIRST_PERCENTILE + i] =
                (struct statistic_request){STAT_PERCENTILE, fractions[i], NULL};
        memcpy(requests[1], requests[0], sizeof requests[0]);
        for (size_t i = 0; i < 2; i++) {
            threads_limit = i ? 3 : 1;
            statistics_compute(&space, &grouping, values, weights, requests[i], REQUESTS);
        }
        for (size_t i = 0; i < REQUESTS; i++)
            assert_memory_equal(column_values(&space.pool, requests[0][i].result),
                                column_values(&space.pool, requests[1][i].result), groups * sizeof(int64_t));
        qsort(rows, ROWS, sizeof *rows, compare_rows);
        for (size_t group = 0, each = ROWS / groups; group < groups; group++) {
            size_t nulls = 0;
            while (nulls < each && rows[group * each + nulls].value == VALUE_NULL)
                nulls++;
            if (nulls < each)
                check_group(requests[1], type, rows + group * each + nulls, each - nulls);
            else
                assert_true(column_at(requests[1][FIRST_PERCENTILE].result, (int64_t)group) == VALUE_NULL);
        }
        pool_clear(&space.pool);
    }
}

/* Each group is too small for buckets, and together they are more than is collected at once. */
static void many_small_groups_are_finished_in_rounds(void **state)
{
    (void)state;
    enum { EACH = 31, GROUP_COUNT = 40000, ALL = EACH * GROUP_COUNT };
    struct workspace space = {0};
    struct column *row = column_sequence(&space, ALL);
    struct grouping grouping = {
        column_formula(&space, row, OP_MODULO, column_constant(&space, TYPE_INT, ALL, GROUP_COUNT)), NULL,
        GROUP_COUNT};
    struct statistic_request median = {STAT_PERCENTILE, 0.5, NULL};
    statistics_compute(&space, &grouping, row, NULL, &median, 1);
    for (int64_t group = 0; group < GROUP_COUNT; group++)
        assert_true(column_at(median.result, group) ==
                    real_encode((double)(group + (int64_t)(EACH / 2) * GROUP_COUNT)));
    pool_clear(&space.pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(long_tables_match_sorting_on_any_threads),
                                       cmocka_unit_test(many_small_groups_are_finished_in_rounds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
