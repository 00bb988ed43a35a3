#include "importers/database.h"

#include "engine/base/buffer.h"
#include "engine/io/locks.h"
#include "engine/io/private_database.h"
#include "schema/events.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Offsets in the header that every SQLite database starts with. */
enum {
    HEADER_PAGE_SIZE = 16,
    HEADER_READ_VERSION = 19,
    HEADER_CHANGE_COUNTER = 24,
    HEADER_PAGE_COUNT = 28,
    HEADER_USER_VERSION = 60,
    HEADER_APPLICATION_ID = 68,
    HEADER_VALID_FOR = 92,
    HEADER_SIZE = 100,
};

enum { READ_VERSION_WAL = 2, BUSY_WAIT_MS = 5000 };

/* Work is counted in SQLite's instructions. A real export takes about one for each of its bytes. */
enum { WORK_A_BYTE = 200, WORK_A_TEXT_BYTE = 20, STEPS_A_CHECK = 1000 };
enum { MAX_VALUE_BYTES = 64 << 20, MAX_STATEMENT_BYTES = 1 << 20 };

#define REMEDY_DAMAGED "export or copy it again"

static uint32_t header_word(const struct input *input, size_t offset)
{
    if (input->head_size < HEADER_SIZE)
        return 0;
    const unsigned char *bytes = input->head + offset;
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

bool database_has_magic(const struct input *input)
{
    static const char magic[] = "SQLite format 3";
    return input->head_size >= sizeof magic && memcmp(input->head, magic, sizeof magic) == 0;
}

uint32_t database_application_id(const struct input *input)
{
    return header_word(input, HEADER_APPLICATION_ID);
}

uint32_t database_user_version(const struct input *input)
{
    return header_word(input, HEADER_USER_VERSION);
}

/* The least size that the header promises. */
static uint64_t promised_size(const struct input *input)
{
    uint64_t page_size = header_word(input, HEADER_PAGE_SIZE) >> 16;
    bool count_is_valid = header_word(input, HEADER_CHANGE_COUNTER) == header_word(input, HEADER_VALID_FOR);
    uint64_t pages = count_is_valid ? header_word(input, HEADER_PAGE_COUNT) : 1;
    uint64_t size = pages * (page_size == 1 ? 65536 : page_size);
    return size > HEADER_SIZE ? size : HEADER_SIZE;
}

/* The size of the file that SQLite would look for beside `path`: 0 if there is none, and -1 if it is
 * something, such as a pipe, that could keep SQLite waiting. */
static int64_t companion_size(const char *path, const char *suffix)
{
    struct stat status;
    char *name = memory_format("%s%s", path, suffix);
    bool found = stat(name, &status) == 0;
    free(name);
    return !found ? 0 : S_ISREG(status.st_mode) ? status.st_size : -1;
}

/* An ordinary reader of a database in WAL mode creates -wal and -shm files. With no log to read,
 * `immutable` avoids both. With one, exclusive mode keeps its index in memory; that mode's lock needs
 * write access, so locking is turned off, and input_check_unchanged catches a writer instead, as it does on
 * a file system without locks. */
static char *make_uri(const struct input *input, const char *absolute_path, bool has_log)
{
    struct buffer uri = {0};
    buffer_text(&uri, "file://");
    for (const char *at = absolute_path; *at; at++) {
        if (strchr("%?#", *at))
            buffer_format(&uri, "%%%02X", (unsigned)*at);
        else
            buffer_byte(&uri, *at);
    }
    if (input->is_temporary)
        buffer_format(&uri, "?immutable=1&vfs=%s", private_database_vfs());
    else if (!has_log && input->head[HEADER_READ_VERSION] == READ_VERSION_WAL)
        buffer_text(&uri, "?immutable=1");
    else if (has_log || !locks_work_on(absolute_path))
        buffer_text(&uri, "?vfs=unix-none");
    return buffer_string(&uri);
}

static bool spend(struct database *database, uint64_t work)
{
    database->work_left -= work < database->work_left ? work : database->work_left;
    return database->work_left > 0;
}

/* Pages that point to one another can make a small table endless. */
static int must_stop(void *database)
{
    return !spend(database, STEPS_A_CHECK);
}

static char *column_key(const char *table, const char *column)
{
    char *key = memory_format("%s.%s", table, column);
    for (char *at = key; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return key;
}

/* Reading a generated column would run the file's own expression, and no setting turns that off. */
static int authorize(void *context, int action, const char *table, const char *column, const char *schema,
                     const char *trigger)
{
    (void)schema, (void)trigger;
    struct database *database = context;
    if (action != SQLITE_READ || !database->generated.count)
        return SQLITE_OK;
    char *key = column_key(table, column);
    bool is_generated = dictionary_find(&database->generated, key) != VALUE_NULL;
    free(key);
    return is_generated ? SQLITE_DENY : SQLITE_OK;
}

/* Such a column has the word AS in its table's definition. */
static bool forbid_generated_columns(struct database *database)
{
    static const char place[] = "list of tables";
    sqlite3_stmt *query = NULL;
    if (sqlite3_prepare_v2(database->db,
                           "WITH t AS (SELECT CAST(type AS TEXT) AS type, CAST(name AS TEXT) AS name,"
                           " CAST(sql AS TEXT) AS sql FROM sqlite_master)"
                           " SELECT t.name, c.name FROM t CROSS JOIN pragma_table_xinfo(t.name) AS c"
                           " WHERE t.type LIKE 'table' AND t.sql NOT LIKE 'CREATE VIRTUAL %'"
                           " AND t.sql GLOB '*[^A-Za-z_][Aa][Ss][^A-Za-z_]*' AND c.hidden = 2",
                           -1, &query, NULL) != SQLITE_OK)
        return database_fail(database, place);
    while (database_step(database, query, place)) {
        const char *table = database_text(database, sqlite3_column_value(query, 0)),
                   *column = database_text(database, sqlite3_column_value(query, 1));
        char *key = table && column ? column_key(table, column) : NULL;
        if (key)
            dictionary_add_string(&database->generated, key);
        free(key);
    }
    sqlite3_finalize(query);
    sqlite3_set_authorizer(database->db, authorize, database);
    return !database->has_failed;
}

static bool begin_reading(struct database *database)
{
    sqlite3 *db = database->db;
    static const struct {
        int option, value;
    } options[] = {
        {SQLITE_DBCONFIG_DEFENSIVE, 1},   {SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0},
        {SQLITE_DBCONFIG_ENABLE_VIEW, 0}, {SQLITE_DBCONFIG_ENABLE_TRIGGER, 0},
        {SQLITE_DBCONFIG_DQS_DML, 0},     {SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1},
    };
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (sqlite3_db_config(db, options[i].option, options[i].value, NULL) != SQLITE_OK)
            return false;
    sqlite3_drop_modules(db, NULL);
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES);
    sqlite3_limit(db, SQLITE_LIMIT_SQL_LENGTH, MAX_STATEMENT_BYTES);
    sqlite3_progress_handler(db, STEPS_A_CHECK, must_stop, database);
    sqlite3_busy_timeout(db, BUSY_WAIT_MS);
    if (database->has_log &&
        sqlite3_exec(db, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL) != SQLITE_OK)
        return false;
    return sqlite3_exec(db, "PRAGMA cell_size_check = ON; BEGIN; SELECT 1 FROM sqlite_master LIMIT 1", NULL,
                        NULL, NULL) == SQLITE_OK;
}

static bool open_uri(struct database *database)
{
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    database->work_left = database->work_allowed;
    return (sqlite3_open_v2(database->uri, &database->db, flags, NULL) == SQLITE_OK &&
            begin_reading(database)) ||
           database_fail(database, "list of tables");
}

static bool connect_to(struct database *database, const char *path)
{
    const struct input *input = database->input;
    int64_t log_size = companion_size(path, "-wal");
    if (log_size < 0 || companion_size(path, "-journal") < 0)
        return error_set(&database->failure, "%s: %s%s is not an ordinary file; remove it", input->path, path,
                         log_size < 0 ? "-wal" : "-journal");
    if (!log_size && input->files[0].size < promised_size(input))
        return error_set(&database->failure,
                         "%s: the database is cut short, at byte %" PRIu64 " of %" PRIu64 "; " REMEDY_DAMAGED,
                         input->path, input->files[0].size, promised_size(input));
    database->work_allowed = (input->files[0].size + (uint64_t)log_size) * WORK_A_BYTE;
    database->has_log = log_size > 0;
    database->uri = make_uri(input, path, database->has_log);
    return open_uri(database);
}

static bool open_unguarded(struct database *database, const struct input *input)
{
    *database = (struct database){.input = input};
    char *path =
        input->is_temporary ? memory_string(input->files[0].path) : realpath(input->files[0].path, NULL);
    bool ok = path ? connect_to(database, path)
                   : error_set(&database->failure, "%s: %s; check the path", input->path, strerror(errno));
    database->has_failed = !ok;
    free(path);
    return ok;
}

bool database_open(struct database *database, const struct input *input)
{
    return open_unguarded(database, input) && forbid_generated_columns(database);
}

/* make_uri would open and close the file, and so drop the first connection's lock. A scan reads each page
 * once, and is quickest with so few that they stay in the processor's cache. */
bool database_open_again(struct database *database, const struct database *first)
{
    *database = (struct database){.input = first->input,
                                  .uri = memory_string(first->uri),
                                  .has_log = first->has_log,
                                  .work_allowed = first->work_allowed};
    return open_uri(database) && forbid_generated_columns(database) &&
           sqlite3_exec(database->db, "PRAGMA cache_size = 16", NULL, NULL, NULL) == SQLITE_OK;
}

bool database_close(struct database *database, bool ok, struct error *err)
{
    sqlite3_close(database->db);
    free(database->uri);
    dictionary_free(&database->generated);
    if (database->has_failed)
        *err = database->failure;
    return ok && !database->has_failed;
}

sqlite3_stmt *database_prepare(struct database *database, const char *sql, const char *place)
{
    sqlite3_stmt *query = NULL;
    if (sqlite3_prepare_v2(database->db, sql, -1, &query, NULL) != SQLITE_OK &&
        sqlite3_errcode(database->db) != SQLITE_ERROR)
        database_fail(database, place);
    return query;
}

bool database_step(struct database *database, sqlite3_stmt *query, const char *place)
{
    int status = query && !database->has_failed ? sqlite3_step(query) : SQLITE_DONE;
    return status == SQLITE_ROW || (status != SQLITE_DONE && database_fail(database, place));
}

static bool query_has_row(struct database *database, const char *sql, const char *first, const char *second)
{
    static const char place[] = "list of tables";
    sqlite3_stmt *query = NULL;
    bool found = (sqlite3_prepare_v2(database->db, sql, -1, &query, NULL) == SQLITE_OK &&
                  sqlite3_bind_text(query, 1, first, -1, SQLITE_STATIC) == SQLITE_OK &&
                  (!second || sqlite3_bind_text(query, 2, second, -1, SQLITE_STATIC) == SQLITE_OK))
                     ? database_step(database, query, place)
                     : database_fail(database, place);
    sqlite3_finalize(query);
    return found;
}

bool database_has_table(struct database *database, const char *table)
{
    return query_has_row(
        database,
        "SELECT 1 FROM sqlite_master WHERE type = 'table' AND rootpage > 0 AND name = ? COLLATE NOCASE",
        table, NULL);
}

bool database_has_column(struct database *database, const char *table, const char *column)
{
    return query_has_row(database, "SELECT 1 FROM pragma_table_xinfo(?) WHERE name = ? COLLATE NOCASE", table,
                         column);
}

bool database_probe(const struct input *input, database_test *is_of_format)
{
    if (!database_has_magic(input) || database_application_id(input) != 0)
        return false;
    struct database database;
    struct error ignored;
    bool found = open_unguarded(&database, input) && is_of_format(&database);
    return !database_close(&database, true, &ignored) || found;
}

bool database_confirm(struct database *database, database_test *is_of_format, struct error *err)
{
    return is_of_format(database) ||
           error_set(err, "%s: an I/O error or a lack of memory hid its format; run the command again",
                     database->input->path);
}

static const char *remedy_for(int extended_code)
{
    switch (extended_code & 0xFF) {
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
        return "another program is writing it, so wait until that ends";
    case SQLITE_READONLY:
        return "a write to it was interrupted, so " REMEDY_DAMAGED;
    case SQLITE_CANTOPEN:
    case SQLITE_PERM:
    case SQLITE_IOERR:
        return "check the disk and the file's permissions";
    case SQLITE_AUTH:
        return "gpuan runs no generated column, so " REMEDY_DAMAGED;
    case SQLITE_NOMEM:
        return "free some memory";
    default:
        return "the database is damaged, so " REMEDY_DAMAGED;
    }
}

static bool note_failure(struct database *database, const char *place, const char *cause, int code)
{
    if (!database->has_failed)
        error_fill(&database->failure, ERROR_FAILED, "%s: %s: %s; %s", database->input->path, place,
                   !database->work_left ? "it takes more reading than the file's size can explain" : cause,
                   remedy_for(code));
    database->has_failed = true;
    return false;
}

/* SQLite takes a read that fails with EIO for a damaged database. */
bool database_fail(struct database *database, const char *place)
{
    int code = sqlite3_extended_errcode(database->db), cause = 0;
    if (code == SQLITE_CORRUPT)
        sqlite3_file_control(database->db, "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
    return cause ? note_failure(database, place, strerror(cause), SQLITE_IOERR)
                 : note_failure(database, place, sqlite3_errmsg(database->db), code);
}

/* Rows that share their pages can make a small file give any amount of text. */
const char *database_text(struct database *database, sqlite3_value *value)
{
    if (sqlite3_value_type(value) == SQLITE_NULL)
        return NULL;
    const char *text = (const char *)sqlite3_value_text(value);
    if (text && spend(database, (uint64_t)sqlite3_value_bytes(value) * WORK_A_TEXT_BYTE))
        return text;
    note_failure(database, "its text", sqlite3_errstr(SQLITE_NOMEM), text ? SQLITE_CORRUPT : SQLITE_NOMEM);
    return NULL;
}
