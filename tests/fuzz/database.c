/* The importers of other tools' SQLite databases. The input is the file, or else SQL that makes it, a
 * statement a line. Changed bytes mostly damage a database's pages; changed SQL gives sound ones with odd
 * contents. */
#include "imported.h"

#include <sqlite3.h>

enum { MAX_STATEMENTS = 256, MAX_VALUE_BYTES = 1 << 14 };

static bool is_database(const uint8_t *data, size_t size)
{
    return size >= strlen("SQLite") && memcmp(data, "SQLite", strlen("SQLite")) == 0;
}

/* Keeps the input from opening files, and from running for long. */
static int authorize(void *context, int action, const char *first, const char *second, const char *database,
                     const char *trigger)
{
    (void)context, (void)first, (void)second, (void)database, (void)trigger;
    bool fills_table = action == SQLITE_CREATE_TABLE || action == SQLITE_INSERT || action == SQLITE_UPDATE ||
                       action == SQLITE_READ || action == SQLITE_CREATE_INDEX;
    return fills_table || action == SQLITE_CREATE_VIEW ? SQLITE_OK : SQLITE_DENY;
}

/* A statement that fails is passed over. The result is for sqlite3_free, and NULL if it is empty. */
static uint8_t *database_from(const uint8_t *sql, size_t sql_size, size_t *size)
{
    char *statements[MAX_STATEMENTS];
    size_t count = fuzz_split_lines(sql, sql_size, statements, MAX_STATEMENTS);
    sqlite3 *db;
    REQUIRE(sqlite3_open(":memory:", &db) == SQLITE_OK, "cannot open a database in memory");
    sqlite3_exec(db, "PRAGMA page_size = 512; BEGIN", NULL, NULL, NULL);
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES);
    sqlite3_set_authorizer(db, authorize, NULL);
    for (size_t i = 0; i < count; i++)
        sqlite3_exec(db, statements[i], NULL, NULL, NULL);
    sqlite3_set_authorizer(db, NULL, NULL);
    sqlite3_exec(db, "COMMIT", NULL, NULL, NULL);
    sqlite3_int64 bytes = 0;
    uint8_t *database = sqlite3_serialize(db, "main", &bytes, 0);
    *size = (size_t)bytes;
    sqlite3_close(db);
    fuzz_free_lines(statements, count);
    return database;
}

static bool run(const struct importer *importer, const uint8_t *data, size_t size)
{
    uint8_t *made = is_database(data, size) ? NULL : database_from(data, size, &size);
    struct overheard heard;
    bool is_read =
        size &&
        imported_from(&(struct offered){importer, .bytes = made ? made : data, .size = size}, &heard) &&
        heard.is_read;
    sqlite3_free(made);
    return is_read;
}

static bool run_rocpd(const uint8_t *data, size_t size)
{
    return run(&rocpd_importer, data, size);
}

static bool run_nsys(const uint8_t *data, size_t size)
{
    return run(&nsys_importer, data, size);
}

/* A number is replaced whole, which keeps its statement sound. */
static size_t replace_number(uint8_t *data, size_t size, size_t limit, uint64_t *chance)
{
    static const char *const values[] = {"NULL",
                                         "0",
                                         "1",
                                         "2",
                                         "3",
                                         "-1",
                                         "4294967295",
                                         "9223372036854775807",
                                         "-9223372036854775808",
                                         "1e999",
                                         "0.5",
                                         "''",
                                         "'x'",
                                         "x'ff00'"};
    size_t at = fuzz_pick(chance, size + 1);
    while (at < size && !(at && strchr("(,", data[at - 1]) && data[at] >= '0' && data[at] <= '9'))
        at++;
    size_t end = at;
    while (end < size && data[end] >= '0' && data[end] <= '9')
        end++;
    const char *value = PICK(chance, values);
    size_t length = strlen(value);
    if (at == end || size - (end - at) + length > limit)
        return size;
    memmove(data + at + length, data + end, size - end);
    memcpy(data + at, value, length); // NOLINT(bugprone-not-null-terminated-result)
    return size - (end - at) + length;
}

/* In a database, an insertion would shift every later page, and SQLite would refuse them all. */
static size_t mutate(uint8_t *data, size_t size, size_t limit, uint64_t *chance)
{
    enum { STRETCH_BYTES = 16 };
    if (!is_database(data, size))
        return (fuzz_pick(chance, 2) ? replace_number : fuzz_mutate_bytes)(data, size, limit, chance);
    if (size <= STRETCH_BYTES)
        return size;
    size_t at = fuzz_pick(chance, size - STRETCH_BYTES);
    fuzz_mutate_bytes(data + at, 1 + fuzz_pick(chance, STRETCH_BYTES / 2), STRETCH_BYTES, chance);
    return size;
}

const struct fuzz_target rocpd_target = {.name = "rocpd", .run = run_rocpd, .mutate = mutate};
const struct fuzz_target nsys_target = {.name = "nsys", .run = run_nsys, .mutate = mutate};
