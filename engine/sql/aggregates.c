/* The aggregate functions that gpuan adds to SQL. */
#include "engine/base/sorted.h"
#include "engine/sql/frame_table.h"
#include "engine/table/selection.h"

#include <math.h>
#include <stdlib.h>

/* Up to this many new samples are each put in their place; more are sorted with the rest. */
enum { MAX_INSERTIONS = 64 };

static bool read_number(sqlite3_context *result, sqlite3_value *value, double *number)
{
    int type = sqlite3_value_numeric_type(value);
    *number = sqlite3_value_double(value);
    if (type == SQLITE_TEXT || type == SQLITE_BLOB)
        sqlite3_result_error(result, "median, percentile and stdev take numbers, not text", -1);
    return (type == SQLITE_INTEGER || type == SQLITE_FLOAT) && isfinite(*number);
}

/* In SQLite's memory, so that it counts against the limit. Only a window keeps them in order. */
struct samples {
    int64_t *values; /* see real_encode, which keeps the order */
    size_t count, capacity;
    size_t sorted_count;
    double fraction;
};

static void add_sample(sqlite3_context *result, int count, sqlite3_value **arguments)
{
    double number, percent = 50;
    if (count > 1 && !(read_number(result, arguments[1], &percent) && percent >= 0 && percent <= 100)) {
        sqlite3_result_error(
            result, "percentile takes a percentage from 0 to 100, as in percentile(duration_ns, 95)", -1);
        return;
    }
    if (!read_number(result, arguments[0], &number))
        return;
    struct samples *samples = sqlite3_aggregate_context(result, sizeof *samples);
    if (samples && samples->count && samples->fraction != percent / 100) {
        sqlite3_result_error(result, "percentile takes the same percentage for every row of a group", -1);
        return;
    }
    if (samples && samples->count == samples->capacity) {
        size_t capacity = samples->capacity * 2 + 16;
        int64_t *values = sqlite3_realloc64(samples->values, capacity * sizeof *values);
        if (values) {
            samples->values = values;
            samples->capacity = capacity;
        }
    }
    if (!samples || samples->count == samples->capacity) {
        sqlite3_result_error_nomem(result);
        return;
    }
    samples->fraction = percent / 100;
    samples->values[samples->count++] = real_encode(number);
}

/* How many of the sorted samples are at most `value`. */
static size_t count_up_to(const struct samples *samples, int64_t value)
{
    return sorted_first_above(samples->values, 0, samples->sorted_count, value);
}

static void sort_samples(struct samples *samples)
{
    int64_t *values = samples->values;
    if (samples->count - samples->sorted_count > MAX_INSERTIONS) {
        qsort(values, samples->count, sizeof *values, sorted_compare);
        samples->sorted_count = samples->count;
    }
    for (; samples->sorted_count < samples->count; samples->sorted_count++) {
        int64_t value = values[samples->sorted_count];
        size_t place = count_up_to(samples, value);
        memmove(values + place + 1, values + place, (samples->sorted_count - place) * sizeof *values);
        values[place] = value;
    }
}

/* For a row that leaves the window. */
static void remove_sample(sqlite3_context *result, int count, sqlite3_value **arguments)
{
    (void)count;
    double number;
    struct samples *samples = sqlite3_aggregate_context(result, 0);
    if (!samples || !read_number(result, arguments[0], &number))
        return;
    sort_samples(samples);
    size_t after = count_up_to(samples, real_encode(number));
    if (!after)
        return;
    memmove(samples->values + after - 1, samples->values + after,
            (samples->count - after) * sizeof *samples->values);
    samples->sorted_count = --samples->count;
}

static void window_percentile(sqlite3_context *result)
{
    struct samples *samples = sqlite3_aggregate_context(result, 0);
    if (!samples || !samples->count)
        return;
    sort_samples(samples);
    double position = samples->fraction * (double)(samples->count - 1);
    size_t rank = (size_t)position, next = rank + (rank + 1 < samples->count);
    sqlite3_result_double(result, interpolate(TYPE_REAL, samples->values[rank], samples->values[next],
                                              position - (double)rank));
}

static void finish_percentile(sqlite3_context *result)
{
    struct samples *samples = sqlite3_aggregate_context(result, 0);
    if (!samples)
        return;
    if (samples->count)
        sqlite3_result_double(
            result, select_percentile(TYPE_REAL, samples->values, samples->count, samples->fraction));
    sqlite3_free(samples->values);
}

/* Welford's method. Taking a row out again would lose precision, so it has no window form. */
struct spread {
    double count, mean, squares;
};

static void add_to_spread(sqlite3_context *result, int count, sqlite3_value **arguments)
{
    (void)count;
    double number;
    struct spread *spread =
        read_number(result, arguments[0], &number) ? sqlite3_aggregate_context(result, sizeof *spread) : NULL;
    if (!spread)
        return;
    double step = number - spread->mean;
    spread->mean += step / ++spread->count;
    spread->squares += step * (number - spread->mean);
}

static void finish_stdev(sqlite3_context *result)
{
    const struct spread *spread = sqlite3_aggregate_context(result, 0);
    if (spread)
        sqlite3_result_double(result, spread->count > 1 ? sqrt(spread->squares / (spread->count - 1)) : 0);
}

bool sql_add_aggregates(sqlite3 *db)
{
    static const struct aggregate {
        const char *name;
        int arguments;
        void (*add)(sqlite3_context *, int, sqlite3_value **);
        void (*finish)(sqlite3_context *);
        void (*value)(sqlite3_context *); /* this and the next are for OVER */
        void (*remove)(sqlite3_context *, int, sqlite3_value **);
    } aggregates[] = {
        {"median", 1, add_sample, finish_percentile, window_percentile, remove_sample},
        {"percentile", 2, add_sample, finish_percentile, window_percentile, remove_sample},
        {"stdev", 1, add_to_spread, finish_stdev, NULL, NULL},
        {"stddev", 1, add_to_spread, finish_stdev, NULL, NULL},
    };
    for (const struct aggregate *it = aggregates; it < aggregates + COUNT_OF(aggregates); it++)
        if (sqlite3_create_window_function(db, it->name, it->arguments, SQL_PURE_FUNCTION, NULL, it->add,
                                           it->finish, it->value, it->remove, NULL) != SQLITE_OK)
            return false;
    return true;
}
