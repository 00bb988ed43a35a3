/* Reading an input that is a SQLite database. */
#ifndef GPUAN_IMPORTERS_DATABASE_H
#define GPUAN_IMPORTERS_DATABASE_H

#include "engine/base/dictionary.h"
#include "engine/io/input.h"

#include <sqlite3.h>

/* The file is not trusted. Its views, triggers, generated columns and virtual tables do not run, and reading
 * may take only as much work, and give only as much text, as its size can explain.
 *
 * A failure is remembered, so that it cannot pass for an absent table or value: the first is described in
 * `failure`, and database_close returns it. */
struct database {
    sqlite3 *db;
    const struct input *input;
    char *uri;
    bool has_log;
    uint64_t work_allowed, work_left;
    struct dictionary generated; /* "table.column", in lower case */
    bool has_failed;
    struct error failure;
};

bool database_has_magic(const struct input *input);
/* These read the header. The input must have the magic. An application id of 0 means none. */
uint32_t database_application_id(const struct input *input);
uint32_t database_user_version(const struct input *input);

/* Opens the input read-only, inside one read transaction, and creates no file beside it. Close it even if
 * this fails. */
bool database_open(struct database *database, const struct input *input);
/* Opens a second connection, for scanning on another thread while `first` is in use. Close it even if this
 * fails. */
bool database_open_again(struct database *database, const struct database *first);
/* Returns `ok`, unless anything has failed since it was opened; `err` then says what. */
bool database_close(struct database *database, bool ok, struct error *err);

typedef bool database_test(struct database *database);

/* For a database with no application id. Also true if the test cannot be made, so that decoding says what is
 * wrong. The trouble may have passed by then, so decoding must confirm the format. */
bool database_probe(const struct input *input, database_test *is_of_format);
bool database_confirm(struct database *database, database_test *is_of_format, struct error *err);

/* Only ordinary tables count. Names are compared as SQL does, without regard to case. */
bool database_has_table(struct database *database, const char *table);
bool database_has_column(struct database *database, const char *table, const char *column);

/* NULL on failure, and also, with no failure, if the file lacks a table or column that `sql` names. */
sqlite3_stmt *database_prepare(struct database *database, const char *sql, const char *place);
/* Whether there is another row. Accepts NULL, which has none. */
bool database_step(struct database *database, sqlite3_stmt *query, const char *place);
/* NULL for SQL's NULL, and on failure. */
const char *database_text(struct database *database, sqlite3_value *value);

/* Notes the connection's last failure, at a `place` such as "table StringIds". Returns false. */
bool database_fail(struct database *database, const char *place);

#endif
