#include "cli/query/script.h"

#include "cli/progress.h"
#include "engine/sql/connection.h"

#include <stdlib.h>

bool script_set_format(struct query *query, const char *format, struct error *err)
{
    struct delivery_request request = query->request;
    struct delivery delivery;
    bool has_name = *format && *format != ':';
    const struct format *implied =
        has_name || *request.output == '@' ? NULL : format_of_file(request.output, true);
    request.format = pool_format(query->pool, "%s%s", implied ? implied->name : "", format);
    if (!delivery_plan(&delivery, &request, query->pool, err))
        return false;
    query->delivery = delivery;
    return true;
}

/* A statement without columns has done its work once it has run. */
static bool deliver(struct query *query, struct report *report, struct error *err)
{
    struct reporting_context *context = &query->context;
    context->notes.size = 0;
    return reporting_warn(context, report_run(report, context->capture.store, err), err) &&
           (!report_head(report)->column_count || reporting_send(context, report, &query->delivery, err));
}

/* On failure, `fault` is the offset in `sql` to blame. */
static bool run_statement(struct query *query, const char *sql, size_t *fault, struct error *err)
{
    struct report *report = reporting_new_report(&query->context, err);
    bool ok = report && report_load_query(report, sql, query->parameters, &query->connection, err) &&
              (!query->cancelled || !*query->cancelled || error_set(err, "interrupted")) &&
              deliver(query, report, err) &&
              capture_warn(&query->context.capture, err); /* a late row may have read another kind */
    int offset = report ? report_sql_error_offset(report) : -1;
    *fault = offset >= 0 && (size_t)offset < strlen(sql) ? (size_t)offset : sql_statement_start(sql);
    report_free(report);
    return ok;
}

static size_t line_at(const char *text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\n';
    return line;
}

bool script_run(struct query *query, const char *sql, const char *name, struct error *err)
{
    for (size_t at = 0, size; (size = sql_first_statement_size(sql + at)); at += size) {
        char *statement = memory_format("%.*s", (int)size, sql + at);
        size_t fault;
        progress_begin("");
        bool ok = run_statement(query, statement, &fault, err);
        progress_end();
        free(statement);
        if (!ok)
            return name && error_prefix(err, "%s:%zu: ", name, line_at(sql, at + fault));
    }
    return true;
}
