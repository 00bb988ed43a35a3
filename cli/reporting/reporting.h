/* Running reports on a capture, for every command that prints tables. */
#ifndef GPUAN_CLI_REPORTING_REPORTING_H
#define GPUAN_CLI_REPORTING_REPORTING_H

#include "cli/reporting/delivery.h"
#include "cli/reporting/report_setup.h"
#include "cli/reporting/table_setup.h"

#define FORMAT_HELP                                                                                  \
    "column, table, csv, tsv, json, parquet, latex, markdown, svg, tikz, pgfplots, folded, hdoc or " \
    "htable, with any :ARGUMENTs. "

/* Starts as all zeros. The lists hold the options' values, each of which may be a list with commas. */
struct reporting {
    struct string_list reports, formats, outputs, counters;
    bool overwrite, import_afresh, quiet, strict;
    const char *help_reports, *help_formats, *time_unit, *sqlite;
    struct report_setup setup;
    struct table_setup table;
    struct option_spec options[16];
};

/* The options that all such commands share. */
const struct option_spec *reporting_options(struct reporting *reporting);

struct reporting_context {
    const struct reporting *reporting;
    const struct command_line *line;
    struct report_options options;
    struct presentation_options presentation;
    struct buffer notes, verdicts, provenance; /* each holds lines */
    struct dictionary warnings;                /* each is given once, however many reports raise it */
    const char *source;                        /* if set, goes before the warnings of reports */
    bool lost_data;
    struct capture capture;
};

/* False, having complained, on wrong usage. `context` starts as all zeros, and must stay in place. */
bool reporting_begin(struct reporting_context *context, const struct reporting *reporting,
                     struct command_line *line);
/* With the context's filters and presentation, and ready to load. */
struct report *reporting_new_report(const struct reporting_context *context, struct error *err);
struct delivery_request reporting_request(const struct reporting *reporting, const char *format,
                                          const char *output);
/* Opens the operands, pooled, as the context's capture. */
bool reporting_open(struct reporting_context *context, const struct string_list *operands, struct error *err);
/* Warns of lost data under a report that `ran`, or that failed with `err`. Returns whether all is well. */
bool reporting_warn(struct reporting_context *context, bool ran, struct error *err);
/* Sends the rows of a report that has run, with its notes. */
bool reporting_send(struct reporting_context *context, struct report *report, const struct delivery *delivery,
                    struct error *err);
/* Runs the report on the capture, warns, and sends. */
bool reporting_deliver(struct reporting_context *context, struct report *report,
                       const struct delivery *delivery, struct error *err);
/* Follows a reporting_open, whether that worked or not. */
void reporting_close(struct reporting_context *context);
/* Answers --help-formats, and returns the exit code. */
int reporting_describe_formats(const struct reporting *reporting);

#endif
