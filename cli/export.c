#include "engine/store/export.h"

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/export/dataset.h"
#include "cli/progress.h"
#include "cli/share.h"
#include "engine/base/activity.h"
#include "engine/captures/nsys_report.h"
#include "engine/export/export.h"

#include <unistd.h>

/* A type converts a whole capture, or shows what the filters keep of one or more, or else is a dataset. */
static const struct export_type {
    const char *name, *extension;
    bool (*convert)(struct store *store, const struct whole_file *file, struct error *err);
    bool (*show)(const struct export_job *job, struct error *err);
    bool takes_one_capture;
} types[] = {
    {"qdz", "qdz", export_qdz, NULL, true},     {"sqlite", "sqlite", export_sqlite, NULL, false},
    {"parquet", "parquet", NULL, NULL, false},  {"perfetto", "pftrace", NULL, export_perfetto, false},
    {"html", "html", NULL, export_html, false},
};

enum { USUAL_TIMELINE_MEGABYTES = 26, MAX_TIMELINE_MEGABYTES = 400 }; /* a browser holds it as one string */

struct export_request {
    const char *type, *output;
    bool lacks_nsys_tables;
    size_t timeline_megabytes;
    struct dataset_request dataset;
    struct reporting reporting;
};

static const struct export_type *choose_type(const struct export_request *request)
{
    const char *extension = request->output ? strrchr(request->output, '.') : NULL;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (request->type ? strcmp(types[i].name, request->type) == 0
                          : extension && strcmp(types[i].extension, extension + 1) == 0)
            return &types[i];
    return NULL;
}

/* Without folders, since a page is for passing on. */
static const char *title_of(struct capture *capture)
{
    const char *first = basename(capture->members->input.path);
    return capture->member_count > 1
               ? pool_format(&capture->pool, "%s and %zu more", first, capture->member_count - 1)
               : first;
}

static bool write_export(const struct export_type *type, struct reporting_context *context, size_t megabytes,
                         const struct whole_file *file, struct error *err)
{
    struct capture *capture = &context->capture;
    const struct export_job job = {
        capture->store, title_of(capture),
        GPUAN_VERSION,  &context->options,
        file,           (megabytes ? megabytes : USUAL_TIMELINE_MEGABYTES) * 1000000};
    activity_set((struct activity){.doing = "writing"});
    bool ok = type->convert ? type->convert(capture->store, file, err) : type->show(&job, err);
    if (!ok && err->code == ERROR_NO_DATA)
        error_prepend(err, "%s: there is nothing to show: ", capture->name);
    char *notes = buffer_string(&context->notes);
    for (const char *note; ok && (note = strsep(&notes, "\n")) && *note;)
        console_notice("%s", note);
    return ok && capture_warn(capture, err);
}

static int export_dataset(const struct export_request *request, struct reporting_context *context,
                          struct command_line *line)
{
    struct filter_options filters = context->options.filters;
    filters.step_range = NULL; /* it leaves nothing out */
    const struct option_field *filter = option_first_given(&filters, filter_fields);
    if (filter)
        return options_refuse(
            line,
            "--type parquet keeps whole views, so --%s does not apply; for a part of one, use "
            "gpuan query --output NAME.parquet",
            filter->name);
    if (!request->output && line->operands.count > 1)
        return options_refuse(line, "name the dataset of several inputs with --output");
    if (request->output && (!*request->output || strcmp(request->output, "-") == 0))
        return options_refuse(line, "a dataset is a folder; for a pipe, use gpuan query --format parquet");
    struct dataset_request dataset = request->dataset;
    dataset.folder = request->output ? request->output
                                     : pool_format(&line->pool, "%s.parquet",
                                                   capture_stem(line->operands.items[0], &line->pool));
    progress_begin("export");
    int status = dataset_export(&dataset, context, line);
    progress_end();
    reporting_close(context);
    return status;
}

static int run(struct command_line *line, void *state)
{
    const struct export_request *request = state;
    const struct reporting *reporting = &request->reporting;
    const struct export_type *type = choose_type(request);
    if ((!line->operands.count || (type && type->takes_one_capture)) && !options_one_capture(line))
        return EXIT_USAGE;
    if (!type)
        return options_refuse(line, "choose --type qdz, sqlite, parquet, perfetto or html");
    static const struct export_type lean_database = {"sqlite", "sqlite", export_sqlite_without_nsys, NULL,
                                                     false};
    if (request->lacks_nsys_tables && type->convert != export_sqlite)
        return options_refuse(line, "--no-nsys-tables is for --type sqlite");
    if (request->lacks_nsys_tables)
        type = &lean_database;
    if (request->timeline_megabytes && type->show != export_html)
        return options_refuse(line, "--timeline-size is for --type html");
    if (request->timeline_megabytes > MAX_TIMELINE_MEGABYTES)
        return options_refuse(line, "--timeline-size is at most %d; for more, use --type perfetto",
                              MAX_TIMELINE_MEGABYTES);
    bool is_dataset = !type->convert && !type->show;
    if (!is_dataset && (request->dataset.views.count || request->dataset.share))
        return options_refuse(line, "--views and --share are for --type parquet");
    struct reporting_context context = {0};
    if (!reporting_begin(&context, reporting, line))
        return EXIT_USAGE;
    if (is_dataset)
        return export_dataset(request, &context, line);
    const struct option_field *filter = option_first_given(&context.options.filters, filter_fields);
    if (type->convert && filter)
        return options_refuse(line,
                              "--type %s keeps the whole capture, so --%s does not apply; filters are for "
                              "perfetto and html",
                              type->name, filter->name);
    const char *path = line->operands.items[0];
    const char *output =
        request->output ? request->output
                        : pool_format(&line->pool, "%s.%s", capture_stem(path, &line->pool), type->extension);
    bool pools_database = type->convert && line->operands.count > 1;
    if (pools_database && !request->output)
        return options_refuse(line, "name the database of several inputs with --output");
    const char *report = type->convert ? nsys_report_owning(output, &line->pool) : NULL;
    if (report && pools_database)
        return options_refuse(line, "%s would be taken for the export of %s alone; choose another name",
                              output, report);
    if (!request->output && !reporting->overwrite && access(output, F_OK) == 0 &&
        strcmp(output, path) != 0) /* it may be the original */
        return options_refuse(line, "%s exists already; name the output with --output", output);
    if (strcmp(output, "-") == 0)
        return options_refuse(line, "an export is written to a file; for a pipe, name /dev/stdout");

    struct error err;
    struct whole_file file;
    const struct capture_options options = {.listener = &console_listener};
    progress_begin("export");
    bool ok =
        (type->takes_one_capture ? capture_open(&context.capture, path, &options, &err)
                                 : capture_open_job(&context.capture, &line->operands, &options, &err)) &&
        capture_protect(&context.capture, output, &err) &&
        whole_file_open(&file, output, reporting->overwrite, "--force-overwrite true", &err) &&
        whole_file_close(&file, write_export(type, &context, request->timeline_megabytes, &file, &err), &err);
    progress_end();
    bool lost_data = context.lost_data || context.capture.lost_data;
    reporting_close(&context);
    if (!ok)
        return console_fail(&err);
    console_notice("wrote %s", output);
    if (report)
        console_warning(
            "nsys will take %s for its own export of %s, though it lacks some of nsys's tables and columns; "
            "choose another name with --output, or give nsys --force-export=true",
            output, report);
    return reporting->strict && lost_data ? EXIT_FAILED : EXIT_DONE;
}

int command_export(int argc, char **argv)
{
    struct export_request request = {0};
    const struct option_spec options[] = {
        {"type", 't', OPTION_TEXT, &request.type, "qdz|sqlite|parquet|perfetto|html",
         "What to write. Default: what the output's extension says."},
        {"output", 'o', OPTION_TEXT, &request.output, "FILE",
         "Where to write. Default: the input's name with .qdz, .sqlite, .parquet, .pftrace or .html."},
        {"force-overwrite", 'f', OPTION_BOOLEAN, &request.reporting.overwrite, NULL,
         "Replace the output if it exists."},
        {"no-nsys-tables", 0, OPTION_FLAG, &request.lacks_nsys_tables, NULL,
         "Leave out of a database the tables that scripts for Nsight Systems read, which are over half of "
         "it."},
        {"timeline-size", 0, OPTION_COUNT, &request.timeline_megabytes, "MB",
         "The most that a page's timeline may take; beyond it, short events are merged. Default: 26."},
        {"views", 0, OPTION_LIST, &request.dataset.views, "VIEW,...",
         "The views of a dataset. Default: all."},
        SHARE_OPTION(&request.dataset.share, "Of a dataset's inputs, write"),
        JOBS_OPTION,
        {"strict", 0, OPTION_FLAG, &request.reporting.strict, NULL,
         "Exit with 1 if the capture has lost data."},
        {"quiet", 'q', OPTION_BOOLEAN, &request.reporting.quiet, NULL, "Print only warnings and errors."},
        {0},
    };
    struct command_line line = {
        .command = "export",
        .usage = "--type qdz|sqlite|parquet|perfetto|html [--output FILE] [OPTION...] INPUT...",
        .description =
            "Converts a capture. A .qdz is the compact form; a database opens in any SQLite tool, with the\n"
            "views that reports use and the tables of an nsys export. Both keep all that a report reads, "
            "and\n"
            "both are inputs in turn.\n\n"
            "parquet is a dataset for pandas, Polars, DuckDB, Dask and Spark: a folder for each view, with "
            "a\n"
            "file for each input. Under mpirun or srun, each task writes its share of the inputs.\n\n"
            "perfetto is a timeline for the Perfetto UI. html is one offline page with findings, figures,\n"
            "tables and a timeline. These two take filters. All but qdz take several inputs, as the ranks "
            "of\n"
            "one job.",
        .epilogue = "Example:\n  gpuan export --type html --launched-in 'step/3-' run.qdz",
        .groups = {options, report_setup_options(&request.reporting.setup)},
    };
    return options_run(&line, argc, argv, run, &request);
}
