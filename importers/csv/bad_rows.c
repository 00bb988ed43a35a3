#include "importers/csv/bad_rows.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void bad_rows_add(struct bad_rows *bad, const struct records *records, const char *format, ...)
{
    if (bad->count++)
        return;
    int used = snprintf(bad->first, sizeof bad->first, "line %" PRIu64 " ", records_line_number(records));
    va_list args;
    va_start(args, format);
    vsnprintf(bad->first + used, sizeof bad->first - (size_t)used, format, args);
    va_end(args);
}

bool bad_rows_refuse(const struct bad_rows *bad, const char *path, const char *remedy, struct error *err)
{
    return error_set(err, "%s: no row can be read: %s; %s", path, bad->first, remedy);
}

void bad_rows_report(const struct bad_rows *bad, const struct records *records, const char *file,
                     struct sink *sink)
{
    static const char *const nouns[2][2] = {{"row", "rows"}, {"row or value", "rows or values"}};
    const char *fault = byte_source_fault(records_source(records)), *name = file ? file : "";
    if (bad->count)
        sink_loss(sink, EVENT_DIAGNOSTIC, "unreadable_rows", bad->count,
                  "%" PRId64 " unreadable %s%s%s left out: %s", bad->count,
                  nouns[bad->includes_values][bad->count > 1], file ? " of " : "", name, bad->first);
    if (fault)
        sink_loss(sink, EVENT_DIAGNOSTIC, "capture_cut", VALUE_NULL,
                  "%s%s%s%s; the rows before that are read", file ? "in " : "", name, file ? ", " : "",
                  fault);
}
