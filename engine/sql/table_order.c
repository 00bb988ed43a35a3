/* Puts rows in the order that ORDER BY or GROUP BY wants, so that SQLite need not. */
#include "engine/sql/frame_table.h"
#include "engine/table/column_writer.h"

#include <stdlib.h>

/* Kept, since a subquery may scan in the same order for every outer row. */
struct table_order {
    struct table_order *next;
    const char *terms;
    struct column *rows;
};

/* Sorts `rows`, or the whole table if that is NULL, and returns places among them. */
static struct column *sort_by(struct frame_table *table, const char *terms, struct workspace *space,
                              struct column *rows)
{
    struct sort_key keys[MAX_ORDER_TERMS];
    size_t count = 0;
    for (char *rest = (char *)terms; *rest; count++) {
        int term = (int)strtol(rest, &rest, 10);
        struct column *column = table_load_column(table, abs(term) - 1);
        if (!column)
            return NULL;
        keys[count] = (struct sort_key){rows ? column_lookup(space, rows, column) : column, term < 0};
    }
    return count ? sort_rows(space, keys, count) : column_sequence(space, table->frame->rows);
}

bool table_find_all(struct frame_table *table, const char *terms, struct table_rows *found)
{
    struct table_order *order = table->orders;
    while (order && strcmp(order->terms, terms) != 0)
        order = order->next;
    if (!order) {
        struct workspace *space = table->connection->options.space;
        struct column *rows = sort_by(table, terms, space, NULL);
        if (!rows)
            return false;
        order = pool_zeroed(&space->pool, 1, sizeof *order);
        *order = (struct table_order){table->orders, pool_format(&space->pool, "%s", terms), rows};
        table->orders = order;
    }
    *found = (struct table_rows){.order = order->rows, .span.end = table->frame->rows};
    return true;
}

static struct column *list_rows(struct workspace *space, const struct table_rows *found)
{
    struct column_writer *rows = column_writer_new(space, TYPE_INT);
    int64_t places[BATCH_ROWS];
    for (size_t at = table_rows_next(found, found->span.first); at < found->span.end;) {
        size_t count = 0;
        for (; count < BATCH_ROWS && at < found->span.end; at = table_rows_next(found, at + 1))
            places[count++] = (int64_t)at;
        column_gather(found->order, places, count, places);
        column_writer_add_all(rows, places, count);
    }
    return column_writer_finish(rows);
}

bool table_sort_found(struct frame_table *table, const char *terms, struct workspace *space,
                      struct table_rows *found)
{
    struct column *rows = list_rows(space, found), *places = sort_by(table, terms, space, rows);
    if (places)
        *found = (struct table_rows){.order = column_lookup(space, places, rows), .span.end = rows->rows};
    return places != NULL;
}
