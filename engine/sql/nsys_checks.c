/* SQL written for nsys can ask for tables and columns that gpuan lacks in ways that are no error to SQLite.
 */
#include "engine/base/buffer.h"
#include "engine/base/text.h"
#include "engine/sql/frame_table.h"

#define REMEDY "query nsys's own export with sqlite3"

struct unkept_read {
    const struct nsys_table *table;
    const struct nsys_column *column;
    struct unkept_read *next;
};

static bool has_word(const char *sql, const char *word)
{
    for (const char *at = sql; (at = strcasestr(at, word)); at++)
        if ((at == sql || !is_word_byte(at[-1])) && !is_word_byte(at[strlen(word)]))
            return true;
    return false;
}

static bool lists_tables(const char *sql)
{
    return strcasestr(sql, "sqlite_master") || strcasestr(sql, "sqlite_schema") ||
           strcasestr(sql, "table_list");
}

/* A module's name serves as a table without being entered anywhere, which keeps other statements quick. */
bool nsys_checks_begin(struct sql_connection *connection, const char *sql)
{
    connection->unkept_reads = NULL;
    connection->reads_text = connection->reads_text_id = connection->reads_strings = false;
    connection->names_text_and_id = has_word(sql, "text") && has_word(sql, "textId");
    if (!lists_tables(sql))
        return true;
    struct buffer entries = {0};
    for (int i = 0; i < nsys_table_count; i++)
        buffer_format(&entries, "CREATE VIRTUAL TABLE IF NOT EXISTS main.%s USING %s;", nsys_tables[i].name,
                      nsys_tables[i].name);
    connection->is_listing_tables = true;
    bool ok = sqlite3_exec(connection->db, buffer_string(&entries), NULL, NULL, NULL) == SQLITE_OK;
    connection->is_listing_tables = false;
    buffer_free(&entries);
    return ok;
}

void nsys_checks_note_read(struct sql_connection *connection, const char *table_name, const char *column_name)
{
    const struct nsys_table *table = nsys_table_named(table_name);
    if (!table)
        return;
    connection->reads_strings |= table->rows == NSYS_FROM_STRINGS;
    const struct nsys_column *column = table->columns;
    while (column->name && strcmp(column->name, column_name) != 0)
        column++;
    connection->reads_text |= column->only_if && column->form == NSYS_TEXT;
    connection->reads_text_id |= column->only_if && column->form == NSYS_STRING_ID;
    struct unkept_read **end = &connection->unkept_reads;
    while (*end && (*end)->column != column)
        end = &(*end)->next;
    if (*end || !column->name || nsys_column_is_kept(column))
        return;
    *end = pool_zeroed(&connection->options.space->pool, 1, sizeof **end);
    **end = (struct unkept_read){table, column, NULL};
}

/* A NULL is surely wrong only in a column that nsys always fills, and surely wanted only where the statement
 * names the column. `SELECT *` and `coalesce(text, jsonText)` go on, with a warning. */
bool nsys_checks_finish(struct sql_connection *connection, const char *sql, struct error *err)
{
    for (const struct unkept_read *read = connection->unkept_reads; read; read = read->next)
        if (read->column->form == NSYS_NOT_KEPT && has_word(sql, read->column->name))
            return error_set(err, "SQL: gpuan does not keep %s.%s; leave it out, or " REMEDY,
                             read->table->name, read->column->name);
    if (!connection->unkept_reads)
        return true;
    struct buffer message = {0};
    const struct nsys_table *last = NULL;
    for (const struct unkept_read *read = connection->unkept_reads; read;
         last = read->table, read = read->next) {
        buffer_text(&message, last ? ", " : "gpuan does not keep these columns, so they are NULL: ");
        if (read->table != last)
            buffer_format(&message, "%s.", read->table->name);
        buffer_text(&message, read->column->name);
    }
    connection->options.warn(connection->options.context, buffer_string(&message));
    buffer_free(&message);
    return true;
}

/* A script that makes tables or views can add the two columns up over several statements. */
enum nsys_fill nsys_checks_fill(const struct sql_connection *connection)
{
    bool uses_both = connection->reads_text && connection->reads_text_id && connection->names_text_and_id;
    return uses_both || connection->has_made_tables ? NSYS_FILL_ONE : NSYS_FILL_BOTH;
}

const struct frame *nsys_checks_load(struct sql_connection *connection, const struct nsys_table *table,
                                     enum nsys_fill fill)
{
    const struct sql_options *options = &connection->options;
    const struct frame *frame = nsys_table_load(table, &connection->nsys, fill, &connection->failure);
    size_t repeats = frame && table->view == EVENT_API_CALL ? options->repeated_calls(options->context) : 0;
    if (repeats)
        options->warn(
            options->context,
            pool_format(
                &options->space->pool,
                "%s has one row for each call; the input has %zu more, for calls that it records twice",
                table->name, repeats));
    return frame;
}

bool nsys_checks_looks_like_table(const char *name, size_t size)
{
    static const char *const exceptions[] = {"PROCESSES", "ProcessStreams", "UnwindMethodType"};
    for (size_t i = 0; i < COUNT_OF(exceptions); i++)
        if (strlen(exceptions[i]) == size && strncmp(name, exceptions[i], size) == 0)
            return true;
    return strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_%") >= size && memchr(name, '_', size);
}

static bool matches_a_table(const char *pattern)
{
    for (int i = 0; i < nsys_table_count; i++)
        if (sqlite3_strlike(pattern, nsys_tables[i].name, 0) == 0)
            return true;
    return false;
}

/* A table may be named in quotes, or bare, as PRAGMA takes it. */
void sql_check_lookups(struct sql_connection *connection, sqlite3_stmt *statement)
{
    const char *text = sqlite3_sql(statement);
    if (!lists_tables(text) && !strcasestr(text, "table_info") && !strcasestr(text, "table_xinfo"))
        return;
    char *sql = sqlite3_expanded_sql(statement);
    struct pool *pool = &connection->options.space->pool;
    for (const char *at = sql ? sql : text; *at; at++) {
        size_t size = 0;
        while (is_word_byte(at[size]) || at[size] == '%')
            size++;
        const char *name =
            nsys_checks_looks_like_table(at, size) ? pool_format(pool, "%.*s", (int)size, at) : NULL;
        if (name && !matches_a_table(name) && !starts_with(name, "SQLITE_") && !starts_with(name, "PRAGMA_"))
            connection->options.warn(
                connection->options.context,
                pool_format(pool, "gpuan has no table %s, even where the input does; to read it, " REMEDY,
                            name));
        at += size - (size > 0);
    }
    sqlite3_free(sql);
}
