/* SQL over frames. The connection has no file, and its statements can neither reach one nor change a frame.
 */
#ifndef GPUAN_SQL_CONNECTION_H
#define GPUAN_SQL_CONNECTION_H

#include "engine/nsys/tables.h"

#include <signal.h>
#include <sqlite3.h>

/* A frame that statements can name. It hides a view of the same name. */
struct sql_frame {
    const char *name;
    const struct frame *frame;
};

struct sql_options {
    struct workspace *space; /* for indexes; must last until the connection is closed or released */
    void *context;
    /* As in struct nsys_source. A view is asked for when a statement first uses it. */
    const struct frame *(*view)(void *context, int number, bool filtered, struct error *err);
    bool (*clock)(void *context, int64_t *origin_ns, int64_t *end_ns, struct error *err);
    size_t (*repeated_calls)(void *context); /* as store_repeated_calls */
    /* Hears that a statement's answer may lack something. */
    void (*warn)(void *context, const char *message);
    bool has_own_tables; /* statements may make and change tables, views and indexes, in memory */
    const volatile sig_atomic_t *stop; /* a statement ends soon after this becomes non-zero */
    const struct sql_frame *frames;    /* these must outlive the connection */
    int frame_count;
};

/* Something that a statement can name. */
struct sql_name {
    enum { NAME_VIEW, NAME_COLUMN, NAME_FUNCTION } kind;
    const char *text;
    const char *view; /* of a column; these follow their view, in order */
    const struct sql_name *next;
};

struct sql_connection {
    struct sql_options options;
    sqlite3 *db;
    struct pool pool;
    unsigned use; /* counts the calls of sql_resume */
    struct nsys_source nsys;
    bool is_listing_tables;           /* gpuan's own statements are running, which need no permission */
    struct unkept_read *unkept_reads; /* of the statement being compiled */
    bool reads_text, reads_text_id;   /* of NVTX_EVENTS, in that statement */
    bool names_text_and_id;           /* its SQL has both words */
    bool reads_strings;               /* it reads StringIds */
    size_t string_count;              /* the rows of that, once the planner has needed to know */
    bool has_made_tables;             /* or views; by any statement so far */
    const struct frame *attributes;   /* that view, once attribute() has needed it */
    const struct kernel_names *kernel_names; /* once distinct_name() has needed them */
    struct error failure; /* of `view` or of loading a column, which SQLite would only garble */
    bool has_failure;
    int error_offset; /* where in the statement the last error lies, or -1 */
    /* After sql_prepare fails: whether the statement is to blame, and not the reading of a view; and the
     * column that it names, if no view has one like it. */
    bool is_statement_wrong;
    const char *unknown_column;
};

struct sql_connection *sql_open(const struct sql_options *options, struct error *err);
/* Also finalizes every statement. */
void sql_close(struct sql_connection *connection);
/* Finalizes every statement and lets go of the options, but keeps the connection's own tables. */
void sql_release(struct sql_connection *connection);
/* Takes up a released connection again. The options have frames of the same names and columns as before. */
void sql_resume(struct sql_connection *connection, const struct sql_options *options);
/* The memory that its own tables take. */
size_t sql_table_bytes(const struct sql_connection *connection);

/* Compiles exactly one statement. One that changes the connection's own tables has no columns. */
sqlite3_stmt *sql_prepare(struct sql_connection *connection, const char *sql, struct error *err);
/* Moves to the next row; `has_row` says whether there is one. */
bool sql_step(struct sql_connection *connection, sqlite3_stmt *statement, bool *has_row, struct error *err);

/* The size of the first statement in `sql`, with its semicolon; 0 if only space and comments are left. */
size_t sql_first_statement_size(const char *sql);
/* Whether `sql` stops between statements, rather than inside one or inside a comment. */
bool sql_is_complete(const char *sql);
/* How many of the statements in `sql` may give rows, going by their first words. */
size_t sql_count_queries(const char *sql);
/* The offset of the first thing in `sql` that is neither space nor a comment. */
size_t sql_statement_start(const char *sql);

/* names.c: the list lasts as long as the workspace. It reads no data, and resets SQLite's last error. */
const struct sql_name *sql_names(struct sql_connection *connection);

/* nsys_checks.c: for a statement with its parameters bound. Warns if it looks in sqlite_master for a table
 * of nsys's that gpuan lacks. */
void sql_check_lookups(struct sql_connection *connection, sqlite3_stmt *statement);

/* frame_table.c, functions.c */
bool sql_add_views(struct sql_connection *connection);
bool sql_add_functions(struct sql_connection *connection);

#endif
