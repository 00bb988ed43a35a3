/* The reader of --table. The input is the file. */
#include "fuzz.h"
#include "importers/csv/plain_table.h"

#include <math.h>
#include <strings.h>
#include <unistd.h>

static void check_column(const struct plain_table *table, const struct plain_column *column)
{
    REQUIRE(*column->name, "a column has no name");
    for (const struct plain_column *earlier = table->columns; earlier < column; earlier++)
        REQUIRE(strcasecmp(earlier->name, column->name) != 0, "two columns are named %s", column->name);
    for (const struct plain_value *value = column->values; value < column->values + table->rows; value++) {
        REQUIRE(!value->text || *value->text, "an empty cell is not NULL");
        REQUIRE(!value->text || column->type != PLAIN_REALS || isfinite(value->real), "%s is not finite",
                value->text);
    }
}

static bool run(const uint8_t *data, size_t size)
{
    struct fuzz_file file = fuzz_file_of(data, size);
    struct plain_table table = {.name = "t", .path = file.path};
    struct pool pool = {0};
    struct error err;
    bool is_read = plain_table_read(&table, NULL, &pool, &err);
    REQUIRE(is_read || strstr(err.message, FUZZ_FILE_FOLDER), "the refusal does not name the file: %s",
            err.message);
    REQUIRE(!is_read || table.column_count, "the table has no columns");
    for (size_t i = 0; is_read && i < table.column_count; i++)
        check_column(&table, &table.columns[i]);
    pool_clear(&pool);
    close(file.fd);
    return is_read;
}

const struct fuzz_target table_target = {.name = "table", .run = run};
