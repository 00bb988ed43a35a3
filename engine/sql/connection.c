#include "engine/base/nearest.h"
#include "engine/base/text.h"
#include "engine/sql/frame_table.h"

#include <stdlib.h>

enum { STEPS_A_CHECK = 10000 };

static int must_stop(void *context)
{
    const struct sql_connection *connection = context;
    return connection->options.stop && *connection->options.stop;
}

struct sql_connection *sql_open(const struct sql_options *options, struct error *err)
{
    struct sql_connection *connection = memory_zeroed(1, sizeof *connection);
    sql_resume(connection, options);
    if (sqlite3_open_v2(":memory:", &connection->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) !=
            SQLITE_OK ||
        !sql_add_views(connection) || !sql_add_functions(connection) ||
        sqlite3_exec(connection->db, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL) != SQLITE_OK) {
        error_fill(err, ERROR_FAILED, "cannot start SQLite: %s", sqlite3_errmsg(connection->db));
        sql_close(connection);
        return NULL;
    }
    sqlite3_db_config(connection->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(connection->db, SQLITE_DBCONFIG_DQS_DML, 0, NULL); /* a mistyped "name" is no string */
    sqlite3_limit(connection->db, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_set_authorizer(connection->db, sql_authorize, connection);
    sqlite3_progress_handler(connection->db, STEPS_A_CHECK, must_stop, connection);
    return connection;
}

void sql_resume(struct sql_connection *connection, const struct sql_options *options)
{
    connection->options = *options;
    connection->use++;
    connection->nsys =
        (struct nsys_source){options->space, options->context, options->view, options->clock, NULL};
    connection->string_count = 0;
    connection->attributes = NULL;
    connection->kernel_names = NULL;
    connection->has_failure = false;
    connection->error_offset = -1;
}

void sql_release(struct sql_connection *connection)
{
    for (sqlite3_stmt *statement; connection->db && (statement = sqlite3_next_stmt(connection->db, NULL));)
        sqlite3_finalize(statement);
    connection->options = (struct sql_options){0};
}

void sql_close(struct sql_connection *connection)
{
    if (!connection)
        return;
    sql_release(connection);
    sqlite3_close(connection->db);
    pool_clear(&connection->pool);
    free(connection);
}

size_t sql_table_bytes(const struct sql_connection *connection)
{
    int bytes = 0, most = 0;
    sqlite3_db_status(connection->db, SQLITE_DBSTATUS_CACHE_USED, &bytes, &most, false);
    return (unsigned)bytes;
}

/* SQLite's complaints about a name that it does not know, by the kind of name. */
static const struct {
    const char *complaint, *noun, *remedy;
} unknown_names[] = {
    [NAME_VIEW] = {"no such table: ", "view", " (see gpuan schema)"},
    [NAME_COLUMN] = {"no such column: ", "column", " (see gpuan schema)"},
    [NAME_FUNCTION] = {"no such function: ", "function", ""},
};

/* Of columns, only those of the views that `sql` mentions are offered. */
static bool fail_on_name(struct sql_connection *connection, const char *sql, size_t kind, const char *unknown,
                         struct error *err)
{
    const char *name = pool_format(&connection->options.space->pool, "%s", unknown),
               *dot = strrchr(name, '.');
    struct nearest nearest = {.wanted = dot ? dot + 1 : name};
    for (const struct sql_name *known = sql_names(connection); known; known = known->next)
        if (known->kind == kind && (!known->view || strcasestr(sql, known->view)))
            nearest_offer(&nearest, known->text);
    const char *place = strcasestr(sql, nearest.wanted);
    if (connection->error_offset < 0 && place)
        connection->error_offset = (int)(place - sql);
    if (nearest.best && !nearest.best_distance) /* it exists, but not where the statement looks */
        nearest.best = NULL;
    if (kind == NAME_COLUMN && !dot && !*nearest_hint(&nearest))
        connection->unknown_column = name;
    bool is_for_nsys =
        kind == NAME_VIEW && nsys_checks_looks_like_table(nearest.wanted, strlen(nearest.wanted));
    return error_set(err, "SQL: unknown %s '%s'%s%s", unknown_names[kind].noun, name, nearest_hint(&nearest),
                     is_for_nsys
                         ? " (gpuan lacks some of nsys's tables; sqlite3 can read those in nsys's own export)"
                         : unknown_names[kind].remedy);
}

static bool is_refused_write(struct sql_connection *connection, const char *message)
{
    return sqlite3_errcode(connection->db) == SQLITE_AUTH || strstr(message, "not authorized to use") ||
           strstr(message, " because it is a view") || strstr(message, " may not be modified") ||
           strstr(message, " may not be altered") || strstr(message, " may not be dropped");
}

static bool refuse_write(const struct sql_connection *connection, struct error *err)
{
    return error_set(err, connection->options.has_own_tables
                              ? "SQL here can only read the capture; to change a table, copy it with CREATE "
                                "TEMP TABLE ... AS SELECT"
                              : "SQL here can only read; use SELECT");
}

static bool fail(struct sql_connection *connection, const char *sql, struct error *err)
{
    const char *message = sqlite3_errmsg(connection->db);
#if SQLITE_VERSION_NUMBER >= 3038000
    connection->error_offset = sqlite3_error_offset(connection->db);
#endif
    if (connection->has_failure) {
        connection->has_failure = connection->is_statement_wrong = false;
        *err = connection->failure;
        return false;
    }
    if (is_refused_write(connection, message))
        return refuse_write(connection, err);
    for (size_t kind = 0; kind < COUNT_OF(unknown_names); kind++) {
        size_t size = strlen(unknown_names[kind].complaint);
        if (strncmp(message, unknown_names[kind].complaint, size) == 0)
            return fail_on_name(connection, sql, kind, message + size, err);
    }
    return error_set(err, "SQL: %s", message);
}

static const char *skip_blanks(const char *sql)
{
    for (;;) {
        sql += strspn(sql, " \t\r\n\f;");
        if (starts_with(sql, "--"))
            sql += strcspn(sql, "\n");
        else if (starts_with(sql, "/*"))
            sql = strstr(sql + 2, "*/") ? strstr(sql + 2, "*/") + 2 : sql + strlen(sql);
        else
            return sql;
    }
}

size_t sql_first_statement_size(const char *sql)
{
    const char *first = skip_blanks(sql);
    char *copy = memory_string(first), *end = copy;
    for (bool is_complete = false; !is_complete && *end;) {
        end += strcspn(end, ";");
        end += *end == ';';
        char after = *end;
        *end = '\0';
        is_complete = sqlite3_complete(copy);
        *end = after;
    }
    size_t size = *first ? (size_t)(first - sql) + (size_t)(end - copy) : 0;
    free(copy);
    return size;
}

bool sql_is_complete(const char *sql)
{
    char *after_a_statement = memory_format(";%s", sql);
    bool is_complete = sqlite3_complete(after_a_statement);
    free(after_a_statement);
    return is_complete;
}

size_t sql_count_queries(const char *sql)
{
    size_t count = 0;
    for (size_t size; (size = sql_first_statement_size(sql)); sql += size)
        for (const char *const *word = NAMES("SELECT", "WITH", "VALUES", "PRAGMA", "EXPLAIN"); *word; word++)
            count += sqlite3_strnicmp(skip_blanks(sql), *word, (int)strlen(*word)) == 0;
    return count;
}

size_t sql_statement_start(const char *sql)
{
    return (size_t)(skip_blanks(sql) - sql);
}

/* Scripts index the capture's tables, where every column has an index already; and they clear the way for a
 * table of their own, which may hide a view of its name. SQLite refuses both, and has no code for either. */
static bool is_needless(const struct sql_connection *connection, const char *sql)
{
    const char *message = sqlite3_errmsg(connection->db);
    return connection->options.has_own_tables &&
           (strcmp(message, "virtual tables may not be indexed") == 0 ||
            (strstr(message, " may not be dropped") && strcasestr(sql, "EXISTS")));
}

/* A column without an alias is named after its text, so a change there is not kept. */
static void speed_up(struct sql_connection *connection, sqlite3_stmt **statement)
{
    char *sql = *statement ? sql_spell_out_open_ranges(sqlite3_sql(*statement)) : NULL;
    sqlite3_stmt *faster = NULL;
    bool is_alike = sql && sqlite3_prepare_v2(connection->db, sql, -1, &faster, NULL) == SQLITE_OK;
    for (int i = 0; is_alike && i < sqlite3_column_count(faster); i++)
        is_alike = sqlite3_stricmp(sqlite3_column_name(faster, i), sqlite3_column_name(*statement, i)) == 0;
    sqlite3_finalize(is_alike ? *statement : faster);
    if (is_alike)
        *statement = faster;
    free(sql);
}

static bool compile(struct sql_connection *connection, const char *sql, sqlite3_stmt **statement,
                    const char **rest)
{
    static const char nothing[] = "DROP INDEX IF EXISTS temp.\"\"";
    if (!nsys_checks_begin(connection, sql))
        return false;
    if (sqlite3_prepare_v2(connection->db, sql, -1, statement, rest) == SQLITE_OK) {
        speed_up(connection, statement);
        return true;
    }
    return is_needless(connection, sql) &&
           sqlite3_prepare_v2(connection->db, nothing, -1, statement, rest) == SQLITE_OK;
}

/* RETURNING would be a change that is made only as far as its rows are read. */
static bool is_allowed(const struct sql_connection *connection, sqlite3_stmt *statement)
{
    return sqlite3_column_count(statement) ? sqlite3_stmt_readonly(statement)
                                           : connection->options.has_own_tables;
}

sqlite3_stmt *sql_prepare(struct sql_connection *connection, const char *sql, struct error *err)
{
    sqlite3_stmt *statement = NULL;
    const char *rest = NULL;
    connection->error_offset = -1;
    connection->is_statement_wrong = true;
    connection->unknown_column = NULL;
    if (!compile(connection, skip_blanks(sql), &statement, &rest)) {
        fail(connection, skip_blanks(sql), err);
        connection->error_offset += connection->error_offset < 0 ? 0 : (int)sql_statement_start(sql);
    } else if (!statement) {
        error_fill(err, ERROR_FAILED, "the SQL is empty");
    } else if (!is_allowed(connection, statement)) {
        refuse_write(connection, err);
    } else if (*skip_blanks(rest)) {
        error_fill(err, ERROR_FAILED, "SQL: only one statement can be run here; join them with WITH");
    } else if (nsys_checks_finish(connection, sql, err)) {
        return statement;
    }
    sqlite3_finalize(statement);
    return NULL;
}

bool sql_step(struct sql_connection *connection, sqlite3_stmt *statement, bool *has_row, struct error *err)
{
    int status = sqlite3_step(statement);
    *has_row = status == SQLITE_ROW;
    return status == SQLITE_ROW || status == SQLITE_DONE || fail(connection, sqlite3_sql(statement), err);
}
