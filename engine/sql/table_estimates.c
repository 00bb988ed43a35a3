/* Data that cannot be loaded gives a guess here, and its error when the statement runs. */
#include "engine/sql/frame_table.h"

#include <math.h>

enum { SAMPLES = BATCH_ROWS };

double table_count_strings(struct sql_connection *connection)
{
    if (!connection->string_count) {
        const struct frame *strings =
            nsys_checks_load(connection, nsys_table_named("StringIds"), NSYS_FILL_ONE);
        connection->string_count = strings && strings->rows ? strings->rows : 1;
    }
    return (double)connection->string_count;
}

/* Reads the field in the same rows each time, spread over the table. Returns how many. */
static size_t read_samples(struct frame_table *table, int field, int64_t *values)
{
    const struct column *column = table_load_column(table, field);
    size_t count = column ? batch_size(0, column->rows) : 0;
    for (size_t i = 0; i < count; i++)
        values[i] = (int64_t)(i * column->rows / count);
    if (count)
        column_gather(column, values, count, values);
    return count;
}

double table_share_between(struct frame_table *table, int field, double least, double most)
{
    int64_t values[SAMPLES];
    size_t count = read_samples(table, field, values), within = 0;
    for (size_t i = 0; i < count; i++)
        within += values[i] != VALUE_NULL && (double)values[i] >= least && (double)values[i] <= most;
    return (double)(within + 1) / (double)(count + 1);
}

/* Long intervals are few and count the most, so this reads every row. */
static double mean_depth(const struct column *starts, const struct column *ends)
{
    double last = (double)starts->high, covered = 0;
    int64_t start[BATCH_ROWS], end[BATCH_ROWS];
    for (size_t first = 0; first < starts->rows; first += BATCH_ROWS) {
        size_t count = batch_size(first, starts->rows);
        column_read(starts, first, count, start);
        column_read(ends, first, count, end);
        for (size_t i = 0; i < count; i++)
            if (start[i] != VALUE_NULL)
                covered += (end[i] == VALUE_NULL ? last : fmin((double)end[i], last)) - (double)start[i];
    }
    return covered / fmax(last - (double)starts->low, 1);
}

double table_mean_depth(struct frame_table *table)
{
    if (table->depth < 1) {
        const struct column *starts = table_load_column(table, table->start),
                            *ends = table_load_column(table, table->end);
        table->depth = starts && ends ? fmax(mean_depth(starts, ends), 1) : 1;
    }
    return table->depth;
}
