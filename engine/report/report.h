/* Running reports. Each has its own interpreter: load it, run it on a store, then pull its rows. */
#ifndef GPUAN_REPORT_REPORT_H
#define GPUAN_REPORT_REPORT_H

#include "engine/base/buffer.h"
#include "engine/lua/sandbox.h"
#include "engine/output/cell.h"
#include "engine/report/filters.h"
#include "engine/store/store.h"

struct report_options {
    struct sandbox_options sandbox;
    struct filter_options filters;
};

struct printer;
struct report;
struct sql_connection;

/* An interpreter with the filters checked, and no report yet. `options` must outlive it. Give it any other
 * options before loading, so that a mistake in them is wrong usage whatever the report. */
struct report *report_new(const struct report_options *options, struct error *err);
/* Loads NAME[:ARGUMENT...] and checks the arguments. */
bool report_load(struct report *report, const char *request, struct error *err);
/* Loads one SQL statement as a report with no title. Each parameter is NAME=VALUE; the list ends in NULL.
 * With a `connection`, which starts as NULL and is the caller's to close, the statement may make tables that
 * later ones see. Such a statement gives no columns. */
bool report_load_query(struct report *report, const char *sql, const char *const *parameters,
                       struct sql_connection **connection, struct error *err);
void report_free(struct report *report);

const struct table_head *report_head(const struct report *report);
/* The name and arguments as requested, made fit for a file name: "cuda_gpu_kern_sum_base". */
const char *report_file_label(const struct report *report);
/* What to call the report if a default set has to do without it; NULL if it would not be missed. */
const char *report_essential_name(const struct report *report);

/* Fails with ERROR_NO_DATA, and the reason, if the capture has nothing for this report. */
bool report_run(struct report *report, struct store *store, struct error *err);
/* Sets `cells` to the next row, valid until the next call, or to NULL after the last. */
bool report_next_row(struct report *report, const struct cell **cells, struct error *err);
/* In place of that, gives the printer every row, or as many as its reader takes. */
bool report_print(struct report *report, struct printer *printer, struct error *err);
/* Where in its SQL a query that has failed went wrong, or -1. */
int report_sql_error_offset(const struct report *report);

/* Calls a function of engine/report/catalog.lua that answers in text, such as "help". */
bool report_catalog(const struct report_options *options, const char *function, const char *argument,
                    struct buffer *answer, struct error *err);

#endif
