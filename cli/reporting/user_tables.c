#include "cli/reporting/user_tables.h"

#include "cli/console.h"
#include "engine/base/text.h"
#include "engine/nsys/tables.h"
#include "engine/output/safe_text.h"
#include "importers/csv/plain_table.h"
#include "schema/views.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

static bool is_taken(const char *name, const struct sandbox_options *sandbox)
{
    bool taken = strcasecmp(name, CONFIGURATION_TABLE) == 0 || starts_with_any_case(name, "sqlite_");
    for (int i = 0; i < VIEW_COUNT; i++)
        taken |= strcasecmp(name, view_name(i)) == 0;
    for (int i = 0; i < (int)nsys_table_count; i++)
        taken |= strcasecmp(name, nsys_tables[i].name) == 0;
    for (size_t i = 0; i < sandbox->table_count; i++)
        taken |= strcasecmp(name, sandbox->tables[i].name) == 0;
    return taken;
}

/* Such text would match no name in a capture, in silence. */
static bool check_text(const struct plain_table *table, const char *text, struct error *err)
{
    struct buffer valid = {0};
    text_add_valid(&valid, text, strlen(text));
    bool ok = valid.size == strlen(text) ||
              error_set(err, "%s: '%.60s' is not UTF-8; save the file as CSV in UTF-8", table->path,
                        buffer_string(&valid));
    buffer_free(&valid);
    return ok;
}

static bool check_encoding(const struct plain_table *table, struct error *err)
{
    for (const struct plain_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        if (!check_text(table, column->name, err))
            return false;
        for (size_t row = 0; column->type == PLAIN_TEXTS && row < table->rows; row++)
            if (column->values[row].text && !check_text(table, column->values[row].text, err))
                return false;
    }
    return true;
}

bool user_tables_read(const struct string_list *requests, struct sandbox_options *sandbox, struct pool *pool,
                      struct error *err)
{
    sandbox->tables = pool_zeroed(pool, requests->count + 1, sizeof *sandbox->tables); /* and the label's */
    for (size_t i = 0; i < requests->count; i++) {
        const char *request = requests->items[i], *end = request;
        while (isalnum((unsigned char)*end) || *end == '_')
            end++;
        if (end == request || isdigit((unsigned char)*request) || *end != '=' || !end[1])
            return error_usage(err, "--table takes NAME=FILE, with a NAME of letters, digits and _, not '%s'",
                               request);
        struct plain_table table = {.name = pool_format(pool, "%.*s", (int)(end - request), request),
                                    .path = end + 1};
        if (is_taken(table.name, sandbox))
            return error_usage(err, "--table: there is already a table named '%s'; choose another name",
                               table.name);
        if (!plain_table_read(&table, &console_listener, pool, err) || !check_encoding(&table, err))
            return error_prefix(err, "--table %s: ", table.name);
        sandbox->tables[sandbox->table_count++] = table;
    }
    return true;
}

void user_tables_set_label(struct sandbox_options *sandbox, const char *label, struct pool *pool)
{
    struct plain_column *column = pool_zeroed(pool, 1, sizeof *column);
    *column = (struct plain_column){"label", PLAIN_TEXTS, pool_zeroed(pool, 1, sizeof *column->values)};
    column->values->text = label;
    char *end;
    double real = strtod(label, &end);
    if (!label[strspn(label, "0123456789")] && real < 1e18) {
        column->type = PLAIN_INTEGERS;
        column->values->integer = strtoll(label, NULL, 10);
    } else if (!*end && !label[strspn(label, "0123456789.")] && real < 1e18) {
        column->type = PLAIN_REALS;
        column->values->real = real;
    }
    sandbox->table_count -= sandbox->table_count && !sandbox->tables[sandbox->table_count - 1].path;
    sandbox->tables[sandbox->table_count++] = (struct plain_table){CONFIGURATION_TABLE, NULL, column, 1, 1};
}

bool user_tables_protect(const struct sandbox_options *sandbox, const char *output, struct error *err)
{
    struct stat target, file;
    for (size_t i = 0; i < sandbox->table_count && stat(output, &target) == 0; i++)
        if (sandbox->tables[i].path && stat(sandbox->tables[i].path, &file) == 0 &&
            file.st_dev == target.st_dev && file.st_ino == target.st_ino)
            return error_usage(err, "%s: is the input of --table %s; choose another output", output,
                               sandbox->tables[i].name);
    return true;
}
