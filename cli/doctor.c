#include "cli/commands.h"
#include "cli/console.h"
#include "cli/progress.h"
#include "cli/reporting/delivery.h"
#include "cli/reporting/report_setup.h"
#include "engine/output/printer.h"
#include "engine/output/safe_text.h"

#include <ctype.h>
#include <stdlib.h>

/* The columns of reports/doctor.lua. */
enum { SEVERITY, CODE, FINDING, EVIDENCE, CAUSES, NEXT };
enum { PROSE_WIDTH = 100, LABEL_WIDTH = 11 };

struct doctor_request {
    const char *format, *output;
    bool overwrite, strict, quiet;
};

/* For --strict, which must not depend on the format. */
static bool saw_error;

static void watch_row(const struct cell *cells)
{
    saw_error |= cells[SEVERITY].type == CELL_TEXT && strcmp(cells[SEVERITY].text, "error") == 0;
}

/* Wraps each line of the cell beside the label, with `bullet` before it. */
static void add_item(struct printer *printer, const char *label, const char *bullet, const struct cell *cell)
{
    size_t width = printer->target.terminal_width > (size_t)3 * LABEL_WIDTH ? printer->target.terminal_width
                                                                            : PROSE_WIDTH;
    char *text = memory_string(cell->type == CELL_TEXT ? cell->text : ""), *rest = text;
    struct buffer wrapped = {0};
    for (const char *piece; (piece = strsep(&rest, "\n")); wrapped.size = 0) {
        text_add_paragraph(&wrapped, piece, width - LABEL_WIDTH - strlen(bullet));
        const char *mark = bullet;
        for (const char *line = buffer_string(&wrapped); *line;
             line = strchr(line, '\n') + 1, label = mark = "")
            buffer_format(&printer->out, "%-*s%-*s%.*s\n", LABEL_WIDTH, label, (int)strlen(bullet), mark,
                          (int)strcspn(line, "\n"), line);
    }
    buffer_free(&wrapped);
    free(text);
}

static void print_as_prose(struct printer *printer, const struct cell *cells)
{
    const char *severity = cells[SEVERITY].text, *code = cells[CODE].text;
    if (strcmp(severity, "fact") == 0) {
        const char *label =
            strcmp(code, "gpus") == 0
                ? "GPUs:"
                : pool_format(&printer->pool, "%c%s:", toupper((unsigned char)*code), code + 1);
        add_item(printer, label, "", &cells[FINDING]);
        return;
    }
    buffer_byte(&printer->out, '\n');
    struct cell headline = {.type = CELL_TEXT,
                            .text = pool_format(&printer->pool, "%s [%s]", cells[FINDING].text, code)};
    add_item(printer, pool_format(&printer->pool, "%s:", severity), "", &headline);
    add_item(printer, "  Evidence", " -", &cells[EVIDENCE]);
    add_item(printer, "  Possibly", " -", &cells[CAUSES]);
    add_item(printer, "  Next", "", &cells[NEXT]);
}

static int run(struct command_line *line, void *state)
{
    const struct doctor_request *request = state;
    const char *path = options_one_capture(line);
    struct report_options options = {0};
    if (!path || !report_setup_apply(&(struct report_setup){0}, line, &options))
        return EXIT_USAGE;
    options.sandbox.folder_count = 0; /* the prose is written for the built-in report's columns */
    console_set_quiet(request->quiet);
    struct error err;
    struct delivery delivery;
    const struct delivery_request wanted = {.format = request->format,
                                            .output = request->output,
                                            .default_base = capture_stem(path, &line->pool),
                                            .file_label = "doctor",
                                            .overwrite = request->overwrite};
    if (!delivery_plan(&delivery, &wanted, &line->pool, &err))
        return console_fail(&err);
    struct format format = !*request->format && delivery.destination == TO_CONSOLE
                               ? (struct format){.row = print_as_prose}
                               : *delivery.format.format;
    format.watch = watch_row;
    delivery.format.format = &format;

    struct capture capture;
    struct report *report =
        capture_open(&capture, path, &(struct capture_options){.listener = &console_listener}, &err)
            ? report_new(&options, &err)
            : NULL;
    progress_begin("");
    bool ok = report && report_load(report, "doctor", &err) && store_import(capture.store, ALL_KINDS, &err) &&
              report_run(report, capture.store, &err) && delivery_send(&delivery, report, "", &capture, &err);
    progress_end();
    report_free(report);
    capture_close(&capture);
    return !ok ? console_fail(&err) : request->strict && saw_error ? EXIT_FAILED : EXIT_DONE;
}

int command_doctor(int argc, char **argv)
{
    struct doctor_request request = {.format = "", .output = ""};
    const struct option_spec options[] = {
        {"format", 'f', OPTION_TEXT, &request.format, "FORMAT",
         "Print a table, in any format of gpuan stats, instead of prose."},
        {"output", 'o', OPTION_TEXT, &request.output, "OUTPUT", "As for gpuan stats."},
        {"force-overwrite", 0, OPTION_BOOLEAN, &request.overwrite, NULL,
         "Replace the output file if it exists."},
        {"strict", 0, OPTION_FLAG, &request.strict, NULL,
         "Exit with 1 if data was lost: if any finding is an error."},
        {"quiet", 'q', OPTION_BOOLEAN, &request.quiet, NULL, "Print no notices or progress."},
        {0},
    };
    struct command_line line = {
        .command = "doctor",
        .usage = "[OPTION...] FILE",
        .description =
            "Says what a capture holds, and then what is missing or misleading, worst first, each with its\n"
            "evidence and what to do next. Exits with 0 whenever the file could be read.",
        .groups = {options},
    };
    return options_run(&line, argc, argv, run, &request);
}
