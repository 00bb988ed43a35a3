/* Counts the rows of a CSV that cannot be read, and reports them as lost. */
#ifndef GPUAN_IMPORTERS_CSV_BAD_ROWS_H
#define GPUAN_IMPORTERS_CSV_BAD_ROWS_H

#include "engine/store/sink.h"
#include "importers/csv/records.h"

/* Starts as all zeros. */
struct bad_rows {
    int64_t count;
    char first[200];
    bool includes_values; /* a row's other values may have been read */
};

/* Counts the current line. The reason follows "line N". */
void bad_rows_add(struct bad_rows *bad, const struct records *records, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Fails, for a file that has no other rows. */
bool bad_rows_refuse(const struct bad_rows *bad, const char *path, const char *remedy, struct error *err);
/* Also reports a compressed stream that is cut short. `file` says which of several; or NULL. */
void bad_rows_report(const struct bad_rows *bad, const struct records *records, const char *file,
                     struct sink *sink);

#endif
