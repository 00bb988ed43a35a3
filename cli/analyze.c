#include "cli/commands.h"
#include "cli/reporting/report_command.h"

int command_analyze(int argc, char **argv)
{
    struct reporting reporting = {0};
    const struct option_spec options[] = {
        {"rule", 'r', OPTION_LIST, &reporting.reports, "NAME[:ARG...],...",
         "Rules to apply. Default: all that have data."},
        {"report", 0, OPTION_LIST, &reporting.reports, "NAME", NULL},
        {"help-rules", 0, OPTION_OPTIONAL, &reporting.help_reports, "NAME|ALL",
         "List the rules, or describe one or all."},
        {0},
    };
    struct command_line line = {
        .command = "analyze",
        .usage = "[OPTION...] FILE|FOLDER...",
        .description =
            "Looks for common causes of lost time, and gives advice. Rules are ordinary reports, and take\n"
            "the options of gpuan stats.",
        .epilogue = "Example:\n  gpuan analyze -r gpu_gaps:gap=10,cuda_memcpy_async run.qdz",
        .groups = {options},
    };
    return report_command_run(&reporting, &line, argc, argv);
}
