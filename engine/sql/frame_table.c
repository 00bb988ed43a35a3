/* Views as virtual tables. */
#include "engine/sql/frame_table.h"

#include <stdlib.h>

struct module_binding {
    struct sql_connection *connection;
    int number;
};

int table_fail(const struct frame_table *table)
{
    table->connection->has_failure = true;
    return SQLITE_ERROR;
}

static struct column *load_rowids(struct frame_table *table)
{
    struct workspace *space = table->connection->options.space;
    struct column *places = column_sequence(space, table->frame->rows);
    if (!table->nsys)
        return places;
    if (nsys_table_is_keyed(table->nsys))
        return frame_load(table->frame, table->fields[0].name, &table->connection->failure);
    return column_formula(space, places, OP_ADD, column_constant(space, TYPE_INT, places->rows, 1));
}

struct column *table_load_column(struct frame_table *table, int number)
{
    struct table_field *field = &table->fields[number];
    if (!field->column)
        field->column = field->name ? frame_load(table->frame, field->name, &table->connection->failure)
                                    : load_rowids(table);
    return field->column;
}

static const char *declared_type(const struct table_field *field)
{
    if (field->is_text)
        return "TEXT";
    return field->is_real ? "REAL" : "INTEGER";
}

static struct frame_table *new_table(const struct module_binding *binding, enum nsys_fill fill)
{
    struct frame_table *table = memory_zeroed(1, sizeof *table);
    table->connection = binding->connection;
    table->number = binding->number;
    table->fill = fill;
    table_lay_out(table);
    return table;
}

static int disconnect(sqlite3_vtab *base)
{
    struct frame_table *table = (struct frame_table *)base;
    if (table->twin)
        free(table->twin->fields);
    free(table->twin);
    free(table->fields);
    free(table);
    return SQLITE_OK;
}

static int connect(sqlite3 *db, void *context, int count, const char *const *words, sqlite3_vtab **out,
                   char **message)
{
    (void)count, (void)words;
    struct frame_table *table = new_table(context, NSYS_FILL_ONE);
    if (table->nsys && table->nsys->rows == NSYS_FROM_ANNOTATIONS)
        table->twin = new_table(context, NSYS_FILL_BOTH);
    sqlite3_str *text = sqlite3_str_new(db);
    for (const struct table_field *field = table->fields; field->name; field++)
        sqlite3_str_appendf(text, "%s\"%w\" %s%s", field > table->fields ? ", " : "CREATE TABLE x (",
                            field->name, declared_type(field), field->is_never_null ? " NOT NULL" : "");
    sqlite3_str_appendchar(text, 1, ')');
    char *sql = sqlite3_str_finish(text);
    sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS);
    int status = sql ? sqlite3_declare_vtab(db, sql) : SQLITE_NOMEM;
    sqlite3_free(sql);
    if (status != SQLITE_OK) {
        *message = sqlite3_mprintf("%s", table->rowid ? sqlite3_errmsg(db) : "the table has no columns");
        disconnect(&table->base);
    }
    *out = status == SQLITE_OK ? &table->base : NULL;
    return status;
}

static const struct frame *load_frame(const struct frame_table *table)
{
    struct sql_connection *connection = table->connection;
    const struct sql_options *options = &connection->options;
    if (table->nsys)
        return nsys_checks_load(connection, table->nsys, table->fill);
    if (table->number >= TABLE_COUNT)
        return options->frames[table->number - TABLE_COUNT].frame;
    return options->view(options->context, table->number, true, &connection->failure);
}

/* What an earlier use loaded went with that use's workspace. */
static void forget_frame(struct frame_table *table)
{
    table->use = table->connection->use;
    table->frame = NULL;
    table->orders = NULL;
    table->indexes = NULL;
    table->depth = 0;
    for (struct table_field *field = table->fields; field <= table->fields + table->rowid; field++)
        field->column = NULL;
}

static int best_index(sqlite3_vtab *base, sqlite3_index_info *info)
{
    struct frame_table *table = (struct frame_table *)base;
    bool is_for_twin = table->twin && nsys_checks_fill(table->connection) == table->twin->fill;
    if (is_for_twin)
        table = table->twin;
    if (table->use != table->connection->use)
        forget_frame(table);
    if (!table->frame)
        table->frame = load_frame(table);
    int status = table->frame ? table_plan(table, info) : table_fail(table);
    info->idxNum += is_for_twin ? PLAN_TWIN : 0;
    return status;
}

bool sql_add_views(struct sql_connection *connection)
{
    sqlite3_module *module = pool_zeroed(&connection->pool, 1, sizeof *module);
    *module = (sqlite3_module){.xCreate = connect,
                               .xConnect = connect,
                               .xDestroy = disconnect,
                               .xBestIndex = best_index,
                               .xDisconnect = disconnect};
    table_add_cursor_methods(module);
    for (int number = 0; number < TABLE_COUNT + connection->options.frame_count; number++) {
        struct module_binding *binding = pool_zeroed(&connection->pool, 1, sizeof *binding);
        *binding = (struct module_binding){connection, number};
        if (sqlite3_create_module(connection->db, table_name(connection, number), module, binding) !=
            SQLITE_OK)
            return false;
    }
    return true;
}
