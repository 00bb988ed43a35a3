#include "importers/rocm/rocpd_query.h"

#include "engine/base/buffer.h"
#include "engine/base/text.h"

#include <stdio.h>

static const char *full_name(const struct rocpd_tables *tables, const char *table, struct pool *pool)
{
    return pool_format(pool, "rocpd_%s%s", table, tables->ending);
}

static bool has_column(const struct rocpd_tables *tables, const char *table, const char *column)
{
    return database_has_table(tables->database, table) &&
           database_has_column(tables->database, table, column);
}

bool rocpd_has_table(const struct rocpd_tables *tables, const char *table)
{
    struct pool pool = {0};
    bool found = database_has_table(tables->database, full_name(tables, table, &pool));
    pool_clear(&pool);
    return found;
}

/* The column `name` of the row of rocpd_`other` that `key` refers to; NULL if the file lacks any of those. */
static const char *look_up(const struct rocpd_tables *tables, const char *table, const char *key,
                           const char *other, const char *name, struct pool *pool)
{
    other = full_name(tables, other, pool);
    return has_column(tables, table, key) && has_column(tables, other, name) &&
                   has_column(tables, other, "id")
               ? pool_format(pool, "(SELECT \"%s\" FROM %s WHERE id = t.%s)", name, other, key)
               : NULL;
}

static const char *expression_for(const struct rocpd_tables *tables, const char *table, const char *name,
                                  bool has_event, struct pool *pool)
{
    const char *colon = strchr(name, ':');
    if (colon) {
        const char *json = expression_for(tables, table, pool_format(pool, "%.*s", (int)(colon - name), name),
                                          has_event, pool);
        return json ? pool_format(pool,
                                  "CASE WHEN %s <> '{}' AND json_valid(%s) THEN json_extract(%s, '$.%s') END",
                                  json, json, json, colon + 1)
                    : NULL;
    }
    if (starts_with(name, "e."))
        return has_event && has_column(tables, full_name(tables, "event", pool), name + 2) ? name : NULL;
    if (has_column(tables, table, name))
        return pool_format(pool, "t.\"%s\"", name);
    if (strcmp(name, "start") == 0 || strcmp(name, "end") == 0 || strcmp(name, "timestamp") == 0)
        return look_up(tables, table, pool_format(pool, "%s_id", name), "timestamp", "value", pool);
    return look_up(tables, table, "track_id", "track", name, pool);
}

static void report_missing(const struct rocpd_tables *tables, const char *table, const char *column,
                           enum event_kind kind, struct pool *pool)
{
    sqlite3_stmt *any =
        database_prepare(tables->database, pool_format(pool, "SELECT 1 FROM %s", table), table);
    if (database_step(tables->database, any, table))
        sink_loss(
            tables->sink, kind, "missing_column", VALUE_NULL,
            "table %s has no column %s, so its rows are left out; upgrade gpuan, or give it the CSVs of "
            "`rocpd convert --output-format csv`",
            table, column);
    sqlite3_finalize(any);
}

struct rocpd_query rocpd_select(const struct rocpd_tables *tables, const char *table,
                                const char *const *columns, const char *rest, enum event_kind kind)
{
    struct pool pool = {0};
    struct buffer sql = {0};
    struct rocpd_query query = {.database = tables->database};
    table = full_name(tables, table, &pool);
    snprintf(query.table, sizeof query.table, "table %s", table);
    const char *events = full_name(tables, "event", &pool);
    bool has_event = has_column(tables, table, "event_id") && has_column(tables, events, "id"),
         uses_event = false;
    bool is_readable = database_has_table(tables->database, table);
    for (size_t i = 0; is_readable && columns[i]; i++) {
        bool is_essential = *columns[i] == '!';
        const char *name = columns[i] + is_essential,
                   *expression = expression_for(tables, table, name, has_event, &pool);
        buffer_format(&sql, "%s%s", i ? ", " : "SELECT ", expression ? expression : "NULL");
        uses_event |= expression && starts_with(name, "e.");
        is_readable = expression || !is_essential;
        if (!is_readable)
            report_missing(tables, table, name, kind, &pool);
    }
    buffer_format(&sql, " FROM %s AS t NOT INDEXED", table);
    if (uses_event)
        buffer_format(&sql, " LEFT JOIN %s AS e ON e.id = t.event_id", events);
    buffer_format(&sql, " %s", rest ? rest : "");
    if (is_readable &&
        !(query.statement = database_prepare(tables->database, buffer_string(&sql), query.table)))
        database_fail(tables->database, query.table);
    buffer_free(&sql);
    pool_clear(&pool);
    return query;
}

bool rocpd_next(struct rocpd_query *query)
{
    if (database_step(query->database, query->statement, query->table))
        return true;
    rocpd_finish(query);
    return false;
}

void rocpd_finish(struct rocpd_query *query)
{
    sqlite3_finalize(query->statement);
    query->statement = NULL;
}

int64_t rocpd_integer(const struct rocpd_query *query, int column)
{
    sqlite3_value *value = sqlite3_column_value(query->statement, column);
    return sqlite3_value_type(value) == SQLITE_INTEGER ? sqlite3_value_int64(value) : VALUE_NULL;
}

const char *rocpd_text(const struct rocpd_query *query, int column)
{
    const char *text = database_text(query->database, sqlite3_column_value(query->statement, column));
    return text && *text ? text : NULL;
}
