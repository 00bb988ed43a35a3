#include "cli/commands.h"
#include "cli/reporting/report_command.h"

int command_stats(int argc, char **argv)
{
    struct reporting reporting = {0};
    const struct option_spec options[] = {
        {"report", 'r', OPTION_LIST, &reporting.reports, "NAME[:ARG...],...",
         "Reports to print. Default: the summaries that have data."},
        {"per-step", 0, OPTION_FLAG, &reporting.setup.filters.per_step, NULL,
         "Count only work in steps, and divide totals and counts by the number of steps."},
        {"help-reports", 0, OPTION_OPTIONAL, &reporting.help_reports, "NAME|ALL",
         "List the reports, or describe one or all."},
        {0},
    };
    struct command_line line = {
        .command = "stats",
        .usage = "[OPTION...] FILE|FOLDER...",
        .description =
            "Prints reports on a capture: a .qdz, a trace CSV, or a file from nsys, ncu, nvprof, rocprofv3,\n"
            "PyTorch, JAX or TensorFlow. It may be compressed, and - is standard input.\n"
            "Several inputs are pooled as the ranks of one job, unless --per-file or --runs is given.\n"
            "The Nth report takes the Nth format and output; a short list repeats its last item.",
        .epilogue =
            "Examples:\n"
            "  gpuan stats -r gpukernsum run.qdz\n"
            "  gpuan stats -r cuda_gpu_kern_sum:base,cuda_api_sum -f csv -o tables run.qdz\n"
            "  gpuan stats -r gpukernsum --runs --top 5 --names short --units auto -f latex run*.qdz\n\n"
            "Exit status: 0 done, 1 failed, 2 wrong usage, 3 no report had data.",
        .groups = {options},
    };
    return report_command_run(&reporting, &line, argc, argv);
}
