#include "cli/reporting/reporting.h"

#include "cli/console.h"
#include "cli/reporting/provenance.h"
#include "cli/reporting/user_tables.h"

const struct option_spec *reporting_options(struct reporting *reporting)
{
    const struct option_spec options[] = {
        {"format", 'f', OPTION_LIST, &reporting->formats, "FORMAT,...",
         FORMAT_HELP "Default: column on standard output, else csv."},
        {"output", 'o', OPTION_LIST, &reporting->outputs, "OUTPUT,...",
         "- for standard output (the default); BASE for the file BASE_REPORT.EXTENSION; NAME.parquet, "
         "NAME.tex, "
         "NAME.md, NAME.svg or NAME.tikz for that file; . for the input's name as BASE; @COMMAND to pipe "
         "into a "
         "program, with no shell."},
        {"timeunit", 0, OPTION_TEXT, &reporting->time_unit, "nsec|usec|msec|seconds",
         "The unit of times. Default: nsec."},
        {"help-formats", 0, OPTION_OPTIONAL, &reporting->help_formats, "NAME|ALL",
         "Describe the formats and their arguments."},
        {"sqlite", 0, OPTION_TEXT, &reporting->sqlite, "FILE",
         "For a .nsys-rep or .qdrep input: where its export is, or is to go."},
        {"counters", 0, OPTION_LIST, &reporting->counters, "FILE",
         "A CSV or report of Nsight Compute, whose metrics are joined to the kernels by name and launch "
         "shape."},
        {"force-overwrite", 0, OPTION_BOOLEAN, &reporting->overwrite, NULL,
         "Replace output files that exist."},
        {"force-export", 0, OPTION_BOOLEAN, &reporting->import_afresh, NULL,
         "Import again, ignoring the cache."},
        JOBS_OPTION,
        {"strict", 0, OPTION_FLAG, &reporting->strict, NULL,
         "Exit with 1 if data that a report reads was lost."},
        {"quiet", 'q', OPTION_BOOLEAN, &reporting->quiet, NULL,
         "Print no notices or progress; warnings and errors remain."},
        {0},
    };
    _Static_assert(sizeof options <= sizeof reporting->options, "make room for the options");
    return memcpy(reporting->options, options, sizeof options);
}

static void hear_remark(void *listener, enum remark_rank rank, const char *text)
{
    struct reporting_context *context = listener;
    size_t known = context->warnings.count;
    context->lost_data |= rank == REMARK_LOSS;
    if ((rank == REMARK_WARNING || rank == REMARK_LOSS) && *text &&
        dictionary_add_string(&context->warnings, text) == (int64_t)known)
        console_warning("%s%s%s", context->source ? context->source : "", context->source ? ": " : "", text);
    else if (rank == REMARK_PRINT)
        console_echo(text);
    else if (rank == REMARK_NOTE || rank == REMARK_VERDICT)
        buffer_format(rank == REMARK_NOTE ? &context->notes : &context->verdicts, "%s\n", text);
}

bool reporting_begin(struct reporting_context *context, const struct reporting *reporting,
                     struct command_line *line)
{
    context->reporting = reporting;
    context->line = line;
    context->options = (struct report_options){.sandbox = {.context = context, .remark = hear_remark}};
    context->options.sandbox.has_counters = reporting->counters.count > 0;
    console_set_quiet(reporting->quiet);
    if (!report_setup_apply(&reporting->setup, line, &context->options) ||
        !table_setup_apply(&reporting->table, line, &context->presentation))
        return false;
    context->presentation.per_step = reporting->setup.filters.per_step;
    return true;
}

struct report *reporting_new_report(const struct reporting_context *context, struct error *err)
{
    struct report *report = report_new(&context->options, err);
    if (!report || presentation_set(report, &context->presentation, err))
        return report;
    report_free(report);
    return NULL;
}

struct delivery_request reporting_request(const struct reporting *reporting, const char *format,
                                          const char *output)
{
    return (struct delivery_request){.format = format,
                                     .output = output,
                                     .time_unit = reporting->time_unit,
                                     .caption = reporting->table.caption,
                                     .label = reporting->table.label,
                                     .overwrite = reporting->overwrite};
}

bool reporting_open(struct reporting_context *context, const struct string_list *operands, struct error *err)
{
    const struct reporting *reporting = context->reporting;
    const struct capture_options options = {.import_afresh = reporting->import_afresh,
                                            .sqlite = reporting->sqlite,
                                            .listener = &console_listener};
    if (!capture_open_job(&context->capture, operands, &options, err) ||
        !store_import(context->capture.store, METADATA_KINDS, err) ||
        (reporting->counters.count &&
         !capture_join_counters(&context->capture, &reporting->counters, &options, err)))
        return false;
    if (reporting->table.provenance && !context->provenance.size)
        provenance_add_command(&context->provenance, context->line);
    return !reporting->table.provenance ||
           provenance_add_inputs(&context->provenance, &context->capture, err);
}

bool reporting_warn(struct reporting_context *context, bool ran, struct error *err)
{
    struct error warning_err;
    if ((ran || err->code == ERROR_NO_DATA) && !capture_warn(&context->capture, &warning_err)) {
        ran = false;
        *err = warning_err;
    }
    context->lost_data |= context->capture.lost_data;
    return ran;
}

bool reporting_send(struct reporting_context *context, struct report *report, const struct delivery *delivery,
                    struct error *err)
{
    if (delivery->destination == TO_FILE &&
        !user_tables_protect(&context->options.sandbox, delivery->output, err))
        return false;
    struct delivery annotated = *delivery;
    annotated.format.comment = buffer_string(&context->provenance);
    if (context->provenance.size && !delivery->format.format->comment)
        console_notice("%s has no comments, so --provenance adds nothing to it",
                       delivery->format.format->name);
    return delivery_send(&annotated, report, buffer_string(&context->notes), &context->capture, err);
}

bool reporting_deliver(struct reporting_context *context, struct report *report,
                       const struct delivery *delivery, struct error *err)
{
    context->notes.size = 0;
    return reporting_warn(context, report_run(report, context->capture.store, err), err) &&
           reporting_send(context, report, delivery, err);
}

void reporting_close(struct reporting_context *context)
{
    capture_close(&context->capture);
    buffer_free(&context->notes);
    buffer_free(&context->verdicts);
    buffer_free(&context->provenance);
    dictionary_free(&context->warnings);
}

int reporting_describe_formats(const struct reporting *reporting)
{
    const char *name = *reporting->help_formats && strcmp(reporting->help_formats, "ALL") != 0
                           ? reporting->help_formats
                           : NULL;
    struct buffer help = {0};
    struct error err;
    int status = format_help(name, &help, &err) ? console_print(buffer_string(&help)) : console_fail(&err);
    buffer_free(&help);
    return status;
}
