#include "cli/commands.h"
#include "cli/console.h"
#include "cli/share.h"
#include "engine/captures/capture.h"

struct import_request {
    const char *share_option;
    struct capture_options options;
    bool quiet, strict;
    struct share share;
};

static bool import_one(const void *context, size_t input, const struct listener *listener)
{
    const struct import_request *request = context;
    struct capture_options options = request->options;
    options.listener = listener;
    struct capture capture;
    struct error err;
    bool ok = capture_open(&capture, request->share.inputs.items[input], &options, &err) &&
              store_complete(capture.store, &err) && capture_warn(&capture, &err) &&
              (store_is_kept(capture.store) ||
               error_set(&err,
                         "%s: its cache cannot be kept, beside it or under XDG_CACHE_HOME; check that one of "
                         "them is writable, has room and supports locks, and that the input is no pipe",
                         capture.name));
    if (!ok)
        console_fail(&err);
    ok = ok && !(request->strict && capture.lost_data);
    capture_close(&capture);
    return ok;
}

static int run(struct command_line *line, void *state)
{
    struct import_request *request = state;
    if (!line->operands.count)
        return options_refuse(line, "name the captures to import");
    console_set_quiet(request->quiet);
    int status = share_find(&request->share, request->share_option, line);
    if (status != EXIT_DONE)
        return status;
    return share_run(&request->share, import_one, request, "imported") ? EXIT_DONE : EXIT_FAILED;
}

int command_import(int argc, char **argv)
{
    struct import_request request = {0};
    const struct option_spec options[] = {
        JOBS_OPTION,
        SHARE_OPTION(&request.share_option, "Import"),
        {"force-export", 0, OPTION_BOOLEAN, &request.options.import_afresh, NULL,
         "Import again, ignoring the cache."},
        {"strict", 0, OPTION_FLAG, &request.strict, NULL, "Exit with 1 if a capture has lost data."},
        {"quiet", 'q', OPTION_BOOLEAN, &request.quiet, NULL, "Print only warnings and errors."},
        {0},
    };
    struct command_line line = {
        .command = "import",
        .usage = "[OPTION...] FILE|FOLDER...",
        .description =
            "Fills the caches of captures, so that later commands start at once. Under mpirun or srun,\n"
            "each task takes its share of the files.",
        .epilogue = "Example:\n  srun -n 64 gpuan import ranks/ && gpuan stats -r rank_skew ranks/",
        .groups = {options},
    };
    return options_run(&line, argc, argv, run, &request);
}
