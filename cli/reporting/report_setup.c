#include "cli/reporting/report_setup.h"

#include "cli/console.h"
#include "cli/progress.h"
#include "cli/reporting/user_tables.h"
#include "engine/io/temporary.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEFAULT_MEMORY_MB = 2000, DEFAULT_SECONDS = 60 };

const struct option_spec *report_setup_options(struct report_setup *setup)
{
    struct filter_options *filters = &setup->filters;
    const struct option_spec options[] = {
        {"device", 0, OPTION_LIST, &filters->devices, "N,...",
         "Count only work on these GPUs, as each process numbers them."},
        {"pid", 0, OPTION_LIST, &filters->pids, "N,...", "Count only these processes."},
        {"stream", 0, OPTION_LIST, &filters->streams, "N,...", "Count only work on these streams."},
        {"kernel", 0, OPTION_LIST, &filters->kernels, "PATTERN",
         "Count only kernels whose name contains PATTERN, in which * ? | ^ and $ work."},
        {"filter-time", 0, OPTION_TEXT, &filters->time, "[START]/[END]",
         "Count only events that overlap this time, as in 1.5s/2s."},
        {"filter-nvtx", 0, OPTION_TEXT, &filters->nvtx, "RANGE[@DOMAIN][/N]",
         "Count only events that overlap the range's Nth instance, from 0."},
        {"launched-in", 0, OPTION_TEXT, &filters->launched_in, "RANGE[@DOMAIN][/FIRST-LAST]",
         "Count only GPU work launched inside the range, whenever it ran. 'step/3-' skips three steps."},
        {"any-thread", 0, OPTION_FLAG, &filters->any_thread, NULL,
         "With --launched-in, count launches by the process's other threads too."},
        {"steps", 0, OPTION_TEXT, &filters->steps, "FIRST-LAST|steady",
         "Count only these steps, from 0. '3-' skips three; 'steady' skips warm-up and cut steps."},
        {"step-range", 0, OPTION_TEXT, &filters->step_range, "RANGE[@DOMAIN]",
         "The range that is a step. Default: a framework's, or else repetition in the launches."},
        {"table", 0, OPTION_LIST, &setup->tables, "NAME=FILE",
         "Give reports and SQL a CSV of your own, as the table NAME."},
        REPORT_DIR_OPTION(setup),
        {"memory-limit", 0, OPTION_TEXT, &setup->memory_limit, "MB",
         "Stop a report that takes more memory; 0 for no limit. Default: 2000 for your own scripts and SQL, "
         "or more on a large capture. To run in less memory, set GPUAN_MEMORY in MB instead."},
        {"time-limit", 0, OPTION_TEXT, &setup->time_limit, "SECONDS",
         "Stop a report that takes more processor time; 0 for no limit. Default: 60 for your own scripts and "
         "SQL, or more on a large capture."},
        {0},
    };
    _Static_assert(sizeof options <= sizeof setup->options, "make room for the options");
    return memcpy(setup->options, options, sizeof options);
}

static bool read_limit(const struct command_line *line, const char *name, const char *text, double *value)
{
    char *end = NULL;
    if (text)
        *value = strtod(text, &end);
    if (!text || (end > text && !*end && *value >= 0 && *value < 1e9))
        return true;
    options_refuse(line, "--%s takes a number, not '%s'", name, text);
    return false;
}

static const char *config_folder(struct pool *pool)
{
    const char *config_home = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    if (config_home && *config_home == '/')
        return pool_format(pool, "%s/gpuan", config_home);
    return home && *home == '/' ? pool_format(pool, "%s/.config/gpuan", home) : NULL;
}

/* An empty item in the path would mean the current folder, which is searched only if named. */
static struct string_list report_folders(const struct report_setup *setup, const char *config,
                                         struct pool *pool)
{
    struct string_list folders = {0};
    for (size_t i = 0; i < setup->folders.count; i++)
        if (*setup->folders.items[i])
            string_list_add(&folders, setup->folders.items[i], pool);
    const char *path = getenv("GPUAN_REPORT_PATH");
    char *rest = pool_format(pool, "%s", path ? path : "");
    for (const char *folder; (folder = strsep(&rest, ":"));)
        if (*folder)
            string_list_add(&folders, folder, pool);
    if (config)
        string_list_add(&folders, pool_format(pool, "%s/reports", config), pool);
    return folders;
}

static void abandon(const char *message)
{
    const char *pieces[] = {"gpuan: ", message, "\n"};
    progress_erase_for_good();
    temporary_remove_all();
    for (size_t i = 0; i < COUNT_OF(pieces) && write(STDERR_FILENO, pieces[i], strlen(pieces[i])) > 0;)
        i++;
    _exit(EXIT_FAILED);
}

bool report_setup_apply(const struct report_setup *setup, struct command_line *line,
                        struct report_options *options)
{
    struct sandbox_options *sandbox = &options->sandbox;
    options->filters = setup->filters;
    double megabytes = 0;
    if (!read_limit(line, "memory-limit", setup->memory_limit, &megabytes) ||
        !read_limit(line, "time-limit", setup->time_limit, &sandbox->time_limit))
        return false;
    sandbox->memory_limit = megabytes > 0 ? (size_t)fmax(1, round(megabytes * 1e6)) : 0;
    sandbox->default_memory_limit = setup->memory_limit ? 0 : (size_t)DEFAULT_MEMORY_MB * 1000000;
    sandbox->default_time_limit = setup->time_limit ? 0 : DEFAULT_SECONDS;
    sandbox->config_folder = config_folder(&line->pool);
    sandbox->abandon = abandon;
    struct string_list folders = report_folders(setup, sandbox->config_folder, &line->pool);
    sandbox->folders = folders.items;
    sandbox->folder_count = folders.count;
    struct error err;
    bool ok = user_tables_read(&setup->tables, sandbox, &line->pool, &err);
    if (!ok)
        console_fail(&err);
    return ok;
}
