/* What the files behind the virtual tables share. Nothing outside engine/sql includes this. */
#ifndef GPUAN_SQL_FRAME_TABLE_H
#define GPUAN_SQL_FRAME_TABLE_H

#include "engine/sql/connection.h"
#include "engine/sql/row_index.h"
#include "schema/views.h"

/* Tables are numbered as the views are. Then come nsys's, and from TABLE_COUNT on the connection's own
 * frames. */
#define TABLE_COUNT (VIEW_COUNT + nsys_table_count)
enum { MAX_ORDER_TERMS = MAX_INDEX_TERMS - MAX_GROUP_COLUMNS };

struct table_field {
    const char *name; /* in the frame; NULL for the rowid */
    enum field_part part;
    bool is_text, is_real, is_never_null;
    bool is_string_id; /* it refers to StringIds */
    struct column *column;
};

struct frame_table {
    sqlite3_vtab base;
    struct sql_connection *connection;
    int number;
    const struct nsys_table *nsys; /* if it is one of those */
    unsigned use;                  /* the connection's use that `frame`, and all made from it, belong to */
    const struct frame *frame;
    struct table_field *fields;
    int rowid;      /* the last field */
    int start, end; /* the fields of an interval; both -1 if rows are not intervals */
    struct table_order *orders;
    struct table_index *indexes;
    double depth; /* see table_mean_depth; 0 until that is asked for */
    enum nsys_fill fill;
    struct frame_table
        *twin; /* of NVTX_EVENTS: the same table under NSYS_FILL_BOTH, with indexes of its own */
};

/* A plan is SQLite's idxNum and idxStr. An order is written as a signed number for each term: the field plus
 * one, negative for descending. A scan has only its order. A lookup names the field of its key, and has one
 * of these for each argument, those for groups first, and then the order of its index. If the rows that it
 * finds are to be put in another order, PLAN_THEN_SORT and that order follow. */
enum bound {
    BOUND_GROUP = 'g', /* an equality on a field other than the key */
    BOUND_EQUAL = '=',
    BOUND_LOWER = '>',
    BOUND_UPPER = '<',
    BOUND_REACH = 'r', /* on the end */
    BOUND_OPEN = 'o',  /* the end IS NULL */
};
enum { PLAN_SCAN = -1, PLAN_THEN_SORT = ';' };
/* Added to a plan that is for the table's twin. */
enum { PLAN_TWIN = 1 << 20 };

/* The rows that a plan reads. */
struct table_rows {
    const struct column *order;
    struct row_span span;
    const struct row_index *intervals; /* if set, rows that end before `reach` are skipped */
    int64_t reach;                     /* VALUE_NULL skips all that have an end */
};

/* The first place from `place` on that is not skipped. */
static inline size_t table_rows_next(const struct table_rows *rows, size_t place)
{
    if (!rows->intervals)
        return place;
    return rows->reach == VALUE_NULL ? row_index_next_open(rows->intervals, place)
                                     : row_index_next_reaching(rows->intervals, place, rows->reach);
}

/* frame_table.c: marks the connection's failure as the cause of the error that it returns. */
int table_fail(const struct frame_table *table);

/* frame_table.c: NULL after filling in the connection's failure. */
struct column *table_load_column(struct frame_table *table, int number);

/* table_cursor.c: gives SQLite a column's value. */
void sql_result_value(const struct sql_connection *connection, sqlite3_context *result, enum value_type type,
                      int64_t value);

enum { SQL_PURE_FUNCTION = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS };

/* aggregates.c */
bool sql_add_aggregates(sqlite3 *db);

/* attribute.c */
void sql_attribute(sqlite3_context *result, int count, sqlite3_value **arguments);

/* distinct_name.c */
void sql_distinct_name(sqlite3_context *result, int count, sqlite3_value **arguments);

/* table_cursor.c: the methods of the module that read rows. */
void table_add_cursor_methods(sqlite3_module *module);

/* table_plan.c: the frame is loaded. */
int table_plan(struct frame_table *table, sqlite3_index_info *info);

/* table_estimates.c: what the planner learns from the data. */

/* The rows of StringIds. At least 1. */
double table_count_strings(struct sql_connection *connection);
/* The share of rows whose integer field is from `least` to `most`. Never 0. */
double table_share_between(struct frame_table *table, int field, double least, double most);
/* How many intervals are open at a typical start. At least 1. */
double table_mean_depth(struct frame_table *table);

/* table_lookup.c: these fail as table_load_column does. */

/* The index that a cursor's last lookup used, which saves reading the plan again. Starts as zeros. */
struct last_index {
    const char *plan;
    struct row_index *index;
    int group_fields[MAX_GROUP_COLUMNS];
};

bool table_look_up(struct frame_table *table, int field, const char *plan, int count,
                   sqlite3_value **arguments, struct last_index *last, struct table_rows *found);

/* table_order.c: so do these. `terms` is an order, as a plan writes it. */

bool table_find_all(struct frame_table *table, const char *terms, struct table_rows *found);
/* Rows that tie keep their order. The new order is in `space`. */
bool table_sort_found(struct frame_table *table, const char *terms, struct workspace *space,
                      struct table_rows *found);

/* table_layout.c */

/* Takes the number of any table. */
const char *table_name(const struct sql_connection *connection, int number);
/* Fills in what follows from the table's number. `fields` is the caller's to free. */
void table_lay_out(struct frame_table *table);

/* open_ranges.c: a statement that gives the same rows sooner, for the caller to free; or NULL. `sql` is
 * valid. */
char *sql_spell_out_open_ranges(const char *sql);

/* permissions.c: SQLite's authorizer, whose context is the connection. */
int sql_authorize(void *context, int action, const char *first, const char *second, const char *database,
                  const char *trigger);

/* nsys_checks.c: these keep SQL written for nsys from getting a wrong answer in silence. */

/* Before a statement is compiled: enters nsys's tables in sqlite_master, if it may look there. */
bool nsys_checks_begin(struct sql_connection *connection, const char *sql);
/* While it is compiled. */
void nsys_checks_note_read(struct sql_connection *connection, const char *table, const char *column);
/* Afterwards: fails or warns if it reads what gpuan does not keep. */
bool nsys_checks_finish(struct sql_connection *connection, const char *sql, struct error *err);
/* How the statement being compiled must see the names of NVTX events. */
enum nsys_fill nsys_checks_fill(const struct sql_connection *connection);
/* Loads the table, and warns if it lacks rows that an export has. */
const struct frame *nsys_checks_load(struct sql_connection *connection, const struct nsys_table *table,
                                     enum nsys_fill fill);
/* Whether the name is in the style of nsys's tables. */
bool nsys_checks_looks_like_table(const char *name, size_t size);

#endif
