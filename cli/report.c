#include "cli/commands.h"
#include "cli/console.h"
#include "cli/reporting/report_setup.h"
#include "engine/io/paths.h"
#include "engine/io/whole_file.h"

struct report_request {
    struct report_setup setup;
    const char *from;
    bool overwrite;
};

static bool write_new(const struct report_request *request, const struct report_options *options,
                      const char *name, struct pool *pool, struct error *err)
{
    const char *path = path_without_suffix(name, ".lua", pool) ? name : pool_format(pool, "%s.lua", name);
    const char *request_name = strchr(path, '/') ? path : pool_format(pool, "./%s", path);
    struct buffer text = {0};
    struct whole_file file;
    bool ok = report_catalog(options, request->from ? "source" : "scaffold",
                             request->from ? request->from : request_name, &text, err) &&
              whole_file_open(&file, path, request->overwrite, "--force-overwrite true", err) &&
              whole_file_close(&file, write_all(file.fd, text.data, text.size, path, err), err);
    buffer_free(&text);
    if (ok)
        console_notice("wrote %s; run it with gpuan stats -r %s FILE", path, request_name);
    return ok;
}

static int run(struct command_line *line, void *state)
{
    const struct report_request *request = state;
    struct report_options options = {0};
    if (!report_setup_apply(&request->setup, line, &options))
        return EXIT_USAGE;
    const char *action = line->operands.count ? line->operands.items[0] : "";
    bool lists = strcmp(action, "list") == 0, shows = strcmp(action, "show") == 0;
    if ((!lists && !shows && strcmp(action, "new") != 0) || line->operands.count != (lists ? 1 : 2))
        return options_refuse(line, "say list, show NAME or new NAME");
    if (request->from && (lists || shows))
        return options_refuse(line, "--from goes only with new");
    struct error err;
    if (!lists && !shows)
        return write_new(request, &options, line->operands.items[1], &line->pool, &err) ? EXIT_DONE
                                                                                        : console_fail(&err);
    struct buffer text = {0};
    int status = report_catalog(&options, lists ? "help" : "source", lists ? NULL : line->operands.items[1],
                                &text, &err)
                     ? console_print(buffer_string(&text))
                     : console_fail(&err);
    buffer_free(&text);
    return status;
}

int command_report(int argc, char **argv)
{
    struct report_request request = {0};
    const struct option_spec options[] = {
        {"from", 0, OPTION_TEXT, &request.from, "REPORT", "With new: start from a copy of this report."},
        {"force-overwrite", 0, OPTION_BOOLEAN, &request.overwrite, NULL,
         "With new: replace the file if it exists."},
        REPORT_DIR_OPTION(&request.setup),
        {0},
    };
    struct command_line line = {
        .command = "report",
        .usage = "list | show NAME | new NAME [--from REPORT]",
        .description =
            "Lists the reports, prints one's Lua source, or writes NAME.lua to start your own from.\n"
            "Reports are found by name in --report-dir, GPUAN_REPORT_PATH and ~/.config/gpuan/reports.",
        .groups = {options},
    };
    return options_run(&line, argc, argv, run, &request);
}
