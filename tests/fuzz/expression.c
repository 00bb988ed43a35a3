/* The expressions of Table:with and Table:filter. The input is one, over columns of awkward values. */
#include "engine/table/expression.h"
#include "fuzz.h"
#include "schema/events.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { ROWS = 12 };

static const struct {
    const char *name;
    int64_t values[ROWS];
} integers[] = {
    {"a", {0, 1, -1, 2, 7, -7, VALUE_NULL, INT64_MAX, -INT64_MAX, INT64_C(1) << 53, INT64_C(1) << 32, 255}},
    {"b", {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8}},
    {"Total Time", {-3, 0, VALUE_NULL, 900, -1, 0, 70000, 1, -1, 2, VALUE_NULL, INT32_MAX}},
    {"none",
     {VALUE_NULL, VALUE_NULL, VALUE_NULL, VALUE_NULL, VALUE_NULL, VALUE_NULL, VALUE_NULL, VALUE_NULL,
      VALUE_NULL, VALUE_NULL, VALUE_NULL, VALUE_NULL}},
};
static const double reals[ROWS] = {0,        -0.5,         0.5,    1.5,     -2.5, DBL_MAX,
                                   -DBL_MAX, DBL_TRUE_MIN, 0x1p63, -0x1p63, NAN,  3};
static const char *const texts[ROWS] = {"gemm", "",   NULL,   "it's", "gemm", "relu",
                                        "",     NULL, "gemm", "1",    "relu", "x"};

static const struct frame *sample_frame(struct workspace *space)
{
    struct frame *frame = frame_new(space, ROWS);
    for (size_t i = 0; i < COUNT_OF(integers); i++)
        frame_put(frame, integers[i].name, column_from_values(space, TYPE_INT, integers[i].values, ROWS));
    int64_t values[ROWS];
    for (size_t i = 0; i < ROWS; i++)
        values[i] = real_encode(reals[i]);
    frame_put(frame, "x", column_from_values(space, TYPE_REAL, values, ROWS));
    for (size_t i = 0; i < ROWS; i++)
        values[i] = texts[i] ? dictionary_add_string(space->texts, texts[i]) : VALUE_NULL;
    frame_put(frame, "name", column_from_values(space, TYPE_TEXT, values, ROWS));
    return frame;
}

static struct column *compile(struct workspace *space, const struct frame *frame, const char *text,
                              bool is_condition)
{
    struct frame *parameters = frame_new(space, frame->rows);
    frame_put(parameters, "least", column_constant(space, TYPE_INT, frame->rows, 2));
    struct error err = {0};
    struct column *column =
        expression_compile(space, &(struct expression){text, frame, parameters, is_condition}, &err);
    REQUIRE(column ? column_prepare(column, &err) : *err.message,
            "it fails without a reason, or too late: %s", err.message);
    return column;
}

/* What the engine knows of a column chooses how it stores and computes it, and lets it skip constant parts.
 */
static void check_values(const struct column *column, bool is_condition)
{
    int64_t values[ROWS];
    column_read(column, 0, ROWS, values);
    for (int64_t row = 0; row < ROWS; row++) {
        int64_t value = values[row];
        REQUIRE(value == column_at(column, row), "row %" PRId64 " differs when it is read alone", row);
        REQUIRE(value == VALUE_NULL ? !column->has_no_nulls : value >= column->low && value <= column->high,
                "row %" PRId64 " has %" PRId64 ", outside the column's bounds", row, value);
        REQUIRE(value == VALUE_NULL || column->type != TYPE_REAL || isfinite(real_decode(value)),
                "a real is not finite");
        REQUIRE(value == VALUE_NULL || !is_condition || value == 1, "a condition gives %" PRId64, value);
    }
}

/* In a frame of one row every column is a constant, so the answer comes by another route. */
static void check_row_alone(struct workspace *space, const struct frame *frame, const char *text,
                            const struct column *column, int64_t row)
{
    struct frame *single = frame_new(space, 1);
    for (size_t i = 0; i < frame->count; i++) {
        const struct column *whole = frame->columns[i].column;
        frame_put(single, frame->columns[i].name,
                  column_constant(space, whole->type, 1, column_at(whole, row)));
    }
    const struct column *alone = compile(space, single, text, false);
    REQUIRE(alone, "it is refused for row %" PRId64 " alone", row);
    int64_t value = column_at(column, row), other = column_at(alone, 0);
    REQUIRE(alone->type != column->type || value == other,
            "row %" PRId64 " gives %" PRId64 ", and alone %" PRId64, row, value, other);
}

static bool run(const uint8_t *data, size_t size)
{
    char *text = memory_format("%.*s", (int)size, size ? (const char *)data : "");
    struct workspace space = {.texts = &(struct dictionary){0}};
    const struct frame *frame = sample_frame(&space);
    const struct column *value = compile(&space, frame, text, false),
                        *condition = compile(&space, frame, text, true);
    if (value) {
        check_values(value, false);
        check_row_alone(&space, frame, text, value, (int64_t)(size % ROWS));
    }
    if (condition)
        check_values(condition, true);
    bool is_accepted = value || condition;
    pool_clear(&space.pool);
    dictionary_free(space.texts);
    free(text);
    return is_accepted;
}

const struct fuzz_target expression_target = {.name = "expression", .run = run};
