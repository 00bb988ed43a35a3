/* The Lua report host. Each report has its own interpreter: load it, run it on a store, then pull its rows.
 */
#ifndef GPUAN_REPORT_REPORT_H
#define GPUAN_REPORT_REPORT_H

#include "engine/base/buffer.h"
#include "engine/output/cell.h"
#include "engine/store/store.h"

/* A loss is a warning that fails --strict; it has no text if an error that follows says it. A verdict says
 * why a comparison fails its gate. */
enum remark_rank { REMARK_NOTE, REMARK_WARNING, REMARK_LOSS, REMARK_PRINT, REMARK_VERDICT };

/* One use of an option that filters events or shapes tables, such as "device" and "0,1". */
struct report_filter {
    const char *option, *value;
};

struct report_options {
    const struct report_filter *filters;
    size_t filter_count;
    const char *const *folders; /* searched for reports, before the built-in ones */
    size_t folder_count;
    const char *config_folder; /* or NULL */
    size_t memory_limit;       /* bytes */
    double time_limit;         /* seconds of processor time; 0 for none */
    /* Must end the process. Called from a signal handler when a report is out of time and won't stop. */
    void (*abandon)(const char *message);
    void *context;
    /* Hears what the report says to its reader. */
    void (*remark)(void *context, enum remark_rank rank, const char *text);
};

struct report;

/* Loads NAME[:ARGUMENT...] and checks the arguments. `options` must outlive the report. */
struct report *report_load(const char *request, const struct report_options *options, struct error *err);
/* A report of one SQL statement, with no title. Each parameter is NAME=VALUE; the list ends in NULL. */
struct report *report_load_query(const char *sql, const char *const *parameters,
                                 const struct report_options *options, struct error *err);
void report_free(struct report *report);

const struct table_head *report_head(const struct report *report);
/* The name and arguments as requested, made fit for a file name: "cuda_gpu_kern_sum_base". */
const char *report_file_label(const struct report *report);

/* Fails with ERROR_NO_DATA, and the reason, if the capture has nothing for this report. */
bool report_run(struct report *report, struct store *store, struct error *err);
/* In place of report_run, to make one table of several captures. Each report_gather runs the report afresh
 * and keeps its rows, so that the store may be closed. `side` tells a comparison's base (0) from its new
 * captures (1). report_combine then makes the rows; `method` is "per_file", "runs" or "comparison". */
bool report_gather(struct report *report, struct store *store, const char *source, int side,
                   struct error *err);
bool report_combine(struct report *report, const char *method, struct error *err);
/* Sets `cells` to the next row, valid until the next call, or to NULL after the last. */
bool report_next_row(struct report *report, const struct cell **cells, struct error *err);

/* Makes the running report fail, if there is one. Safe in a signal handler. */
void report_interrupt(void);
/* While paused, time does not count against the running report: for an import that it set off. */
void report_pause_limits(bool pause);

/* Calls a function of engine/report/catalog.lua that answers in text, such as "help". */
bool report_catalog(const struct report_options *options, const char *function, const char *argument,
                    struct buffer *answer, struct error *err);

#endif
