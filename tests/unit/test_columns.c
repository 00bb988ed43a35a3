/* Stored columns give back what was put in, and recipes claim nothing about their values that is untrue. */
#include "table_support.h"

#include "engine/store/chunk.h"
#include "engine/table/column_writer.h"

enum { ROWS = 2 * BLOCK_ROWS + 77 };

static void check_claims(const struct column *column, const int64_t *values)
{
    for (size_t row = 0; row < column->rows; row++) {
        assert_true(values[row] == VALUE_NULL ? !column->has_no_nulls
                                              : values[row] >= column->low && values[row] <= column->high);
        assert_true(!column_is_constant(column) || values[row] == values[0]);
    }
}

static void check_holds(const struct column *column, const int64_t *values, uint64_t *seed)
{
    int64_t got[BATCH_ROWS], rows[BATCH_ROWS];
    assert_int_equal(column->rows, ROWS);
    check_claims(column, values);
    for (size_t first = 0, count; first < ROWS; first += count) {
        count = batch_size(first, ROWS) / (1 + (size_t)random_below(seed, 3)) | 1;
        count = count > batch_size(first, ROWS) ? count - 1 : count;
        column_read(column, first, count, got);
        assert_memory_equal(got, values + first, count * sizeof *got);
    }
    for (int are_close = 0; are_close < 2; are_close++) {
        int64_t start = random_below(seed, ROWS - 2 * BATCH_ROWS);
        for (int64_t i = 0; i < BATCH_ROWS; i++)
            rows[i] =
                are_close && random_below(seed, 20) ? start + 2 * i : random_below(seed, ROWS + 200) - 100;
        column_gather(column, rows, BATCH_ROWS, got);
        for (size_t i = 0; i < BATCH_ROWS; i++)
            assert_true(got[i] == (rows[i] >= 0 && rows[i] < ROWS ? values[rows[i]] : VALUE_NULL));
    }
}

static void fill(int64_t *values, unsigned bits, int null_percent, uint64_t *seed)
{
    uint64_t base = bits % 3 ? random_next(seed) >> 2 : (uint64_t)VALUE_NULL + 1;
    for (size_t i = 0; i < ROWS; i++)
        values[i] = random_below(seed, 100) < null_percent
                        ? VALUE_NULL
                        : (int64_t)(base + (bits ? random_next(seed) >> (64 - bits) : 0));
}

static void blocks_of_every_width_keep_their_values(void **state)
{
    (void)state;
    static const int null_percents[] = {0, 10, 100};
    static int64_t values[ROWS];
    for (uint64_t round = 0; round < 65 * COUNT_OF(null_percents); round++) {
        uint64_t seed = round;
        struct workspace space = {0};
        fill(values, (unsigned)(round % 65), null_percents[round / 65], &seed);
        struct column_writer *writer = column_writer_new(&space, TYPE_INT);
        column_writer_add(writer, values[0]);
        column_writer_add_all(writer, values + 1, ROWS - 1);
        check_holds(column_writer_finish(writer), values, &seed);

        struct buffer bytes = {0};
        struct chunk chunk = chunk_encode(values, ROWS, &bytes);
        struct chunk_decoder decoder = {.space = &space, .rows = ROWS};
        assert_true(chunk_decode(&decoder, &chunk));
        check_holds(chunk_decoder_finish(&decoder), values, &seed);
        buffer_free(&bytes);
        pool_clear(&space.pool);
    }
}

static void read_all(const struct column *column, int64_t *values)
{
    for (size_t first = 0; first < column->rows; first += BATCH_ROWS)
        column_read(column, first, batch_size(first, column->rows), values + first);
}

static void a_forged_chunk_is_refused_or_keeps_its_claims(void **state)
{
    (void)state;
    static int64_t values[ROWS];
    size_t refused = 0;
    for (uint64_t round = 0; round < 400; round++) {
        uint64_t seed = round;
        struct workspace space = {0};
        struct buffer bytes = {0};
        fill(values, (unsigned)(round % 4), round % 5 ? 0 : 10, &seed);
        struct chunk chunk = chunk_encode(values, ROWS, &bytes);
        bytes.data[random_below(&seed, round % 2 ? 10 : (int64_t)bytes.size)] = (char)random_next(&seed);
        struct chunk_decoder decoder = {.space = &space, .rows = ROWS};
        refused += !chunk_decode(&decoder, &chunk);
        const struct column *column = chunk_decoder_finish(&decoder);
        if (column) {
            read_all(column, values);
            check_claims(column, values);
        }
        buffer_free(&bytes);
        pool_clear(&space.pool);
    }
    assert_in_range(refused, 1, 399);
}

static struct column *small_column(struct workspace *space, uint64_t *seed)
{
    return random_column(space, seed, 8, random_below(seed, 5) - 1,
                         1 + random_below(seed, 3) * random_below(seed, 5),
                         (int)random_below(seed, 3) * 50 * (int)random_below(seed, 2));
}

/* A recipe found to be constant is replaced by one, so each is compared with what its inputs give. */
static void recipes_keep_their_claims(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < 3000; round++) {
        uint64_t seed = round;
        struct workspace space = {0};
        struct column *left = small_column(&space, &seed), *right = small_column(&space, &seed);
        struct column *lookup = column_lookup(&space, left, right),
                      *both = column_concat(&space, (struct column *[]){left, right}, 2);
        struct column *sum = column_formula(&space, left, OP_ADD, right),
                      *either = column_formula(&space, left, OP_OR, right);
        struct column *less = column_formula(&space, left, OP_LESS, right),
                      *kept = column_formula(&space, left, OP_IF, right);
        for (int64_t row = 0; row < 8; row++) {
            int64_t a = column_at(left, row), b = column_at(right, row);
            bool are_known = a != VALUE_NULL && b != VALUE_NULL;
            assert_true(column_at(lookup, row) == column_at(right, a));
            assert_true(column_at(both, row) == a && column_at(both, row + 8) == b);
            assert_true(column_at(sum, row) == (are_known ? a + b : VALUE_NULL));
            assert_true(column_at(either, row) == (a == VALUE_NULL ? b : a));
            assert_true(column_at(less, row) == (are_known && a < b ? 1 : VALUE_NULL));
            assert_true(column_at(kept, row) == (are_known ? a : VALUE_NULL));
        }
        const struct column *all[] = {lookup, both, sum, either, less, kept};
        for (size_t i = 0; i < COUNT_OF(all); i++) {
            int64_t values[16];
            read_all(all[i], values);
            check_claims(all[i], values);
        }
        pool_clear(&space.pool);
    }
}

/* Such recipes are worked out in the short table, unless some row finds nothing there. */
static void recipes_over_a_short_table_keep_their_values(void **state)
{
    (void)state;
    static const enum operation operations[] = {OP_SUBTRACT, OP_OR, OP_IF, OP_EQUAL, OP_NOT_EQUAL, OP_LESS};
    static int64_t values[ROWS], expected[ROWS];
    for (uint64_t round = 0; round < 200; round++) {
        uint64_t seed = round;
        struct workspace space = {0};
        struct column *rows = random_column(&space, &seed, ROWS, 0, round % 7 ? 8 : 9, round % 5 ? 0 : 10);
        struct column *left = column_lookup(&space, rows, small_column(&space, &seed)),
                      *right = column_lookup(&space, rows, small_column(&space, &seed));
        struct column *plain_left = column_materialize(&space, left), *other = small_column(&space, &seed);
        enum operation operation = operations[round % COUNT_OF(operations)];
        struct column *pairs[][2] = {
            {column_lookup(&space, left, other), column_lookup(&space, plain_left, other)},
            {column_formula(&space, left, operation, right),
             column_formula(&space, plain_left, operation, right)},
            {column_formula(&space, right, operation, left),
             column_formula(&space, right, operation, plain_left)}};
        for (size_t i = 0; i < COUNT_OF(pairs); i++) {
            read_all(pairs[i][0], values);
            read_all(pairs[i][1], expected);
            assert_memory_equal(values, expected, sizeof values);
            check_claims(pairs[i][0], values);
        }
        pool_clear(&space.pool);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_of_every_width_keep_their_values),
        cmocka_unit_test(a_forged_chunk_is_refused_or_keeps_its_claims),
        cmocka_unit_test(recipes_keep_their_claims),
        cmocka_unit_test(recipes_over_a_short_table_keep_their_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
