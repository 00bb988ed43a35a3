#include "cli/commands.h"

#include <string.h>

const struct command commands[] = {
    {"profile", command_profile, "Run a program and record its CUDA and NVTX activity"},
    {"stats", command_stats, "Print reports on a capture"},
    {"analyze", command_analyze, "Look for common causes of lost time"},
    {"diff", command_diff, "Compare two captures or two sets of runs, and gate on the change"},
    {"compare", command_compare, "Set configurations side by side, with speed-up and scaling"},
    {"doctor", command_doctor, "Say what a capture holds, and why anything is missing"},
    {"status", command_status, "Check whether this machine can record"},
    {"report", command_report, "List reports, show one's source, or start your own"},
    {"query", command_query, "Run SQL on a capture, or open an SQL shell"},
    {"import", command_import, "Fill the caches of many captures, in parallel or under mpirun"},
    {"export", command_export, "Convert a capture to .qdz, SQLite, Parquet, Perfetto or HTML"},
    {"schema", command_schema, "Describe the views that reports and queries read"},
    {"complete", command_complete, NULL},
    {"manual", command_manual, NULL},
    {0},
};

const struct command *command_named(const char *name)
{
    for (const struct command *command = commands; command->name; command++)
        if (strcmp(command->name, name) == 0)
            return command;
    return NULL;
}

int command_inspect(const struct command *command, options_inspector inspector, void *context)
{
    options_divert(inspector, context);
    return command->run(1, (char *[]){(char *)command->name, NULL});
}
