#include "cli/commands.h"
#include "cli/console.h"
#include "cli/reporting/batch.h"
#include "engine/io/paths.h"

#include <unistd.h>

struct compare_request {
    struct reporting reporting;
    struct comparison_options comparison;
    struct string_list metrics;
    bool are_ranks;
};

/* A path may hold a '=' too, as n=8/run.qdz does. */
static bool starts_configuration(const char *word)
{
    return strchr(word, '=') && *word != '=' && access(word, F_OK) != 0;
}

static bool are_several_folders(const struct string_list *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        if (!path_is_folder(inputs->items[i]))
            return false;
    return inputs->count > 1;
}

/* Takes the operands from `*next` to the next label. */
static bool add_configuration(struct compare_request *request, struct command_line *line, size_t *next,
                              struct samples *samples, struct error *err)
{
    struct pool *pool = &line->pool;
    struct string_list *labels = &request->comparison.labels, inputs = {0};
    const char *word = line->operands.items[*next],
               *label = pool_format(pool, "%.*s", (int)strcspn(word, "="), word);
    word += strlen(label) + 1;
    do {
        struct string_list found = *word ? samples_expand(word, pool) : (struct string_list){0};
        for (size_t i = 0; i < found.count; i++)
            string_list_add(&inputs, found.items[i], pool);
        word = ++*next < line->operands.count ? line->operands.items[*next] : NULL;
    } while (word && !starts_configuration(word));
    if (!inputs.count)
        return error_usage(err, "'%s=' names no input; write it as %s=run.qdz", label, label);
    size_t first = samples->count;
    bool is_one_job = request->are_ranks && !are_several_folders(&inputs);
    if (!samples_add(samples, &inputs, is_one_job ? SAMPLE_JOB : SAMPLE_RUNS, (int)labels->count,
                     &console_listener, pool, err))
        return false;
    for (struct sample *sample = samples->list + first; sample < samples->list + samples->count; sample++)
        sample->source = pool_format(pool, "%s=%s", label, sample->source);
    string_list_add(labels, label, pool);
    return true;
}

static int run(struct command_line *line, void *state)
{
    struct compare_request *request = state;
    struct reporting *reporting = &request->reporting;
    struct comparison_options *comparison = &request->comparison;
    if (reporting->help_formats)
        return reporting_describe_formats(reporting);
    if (!line->operands.count || !starts_configuration(line->operands.items[0]))
        return options_refuse(line, "name each configuration as LABEL=INPUTS, as in 1=one.qdz 8=eight.qdz");
    struct samples samples = {0};
    struct error err;
    console_set_quiet(reporting->quiet);
    for (size_t next = 0; next < line->operands.count;)
        if (!add_configuration(request, line, &next, &samples, &err))
            return console_fail(&err);
    if (comparison->labels.count < 2)
        return options_refuse(
            line, "name two configurations or more; for the repeats of one, use gpuan stats --runs");
    for (size_t i = 0; i < request->metrics.count; i++)
        comparison->metric =
            pool_format(&line->pool, "%s,%s", i ? comparison->metric : "", request->metrics.items[i]);
    line->operands = samples.list->paths; /* the output "." is named after the first */
    return batch_compare(reporting, &samples, COMBINE_CONFIGURATIONS, comparison, line);
}

int command_compare(int argc, char **argv)
{
    struct compare_request request = {0};
    struct comparison_options *comparison = &request.comparison;
    const struct option_spec options[] = {
        {"report", 'r', OPTION_LIST, &request.reporting.reports, "NAME[:ARG...],...",
         "Summary reports to compare. Default: cuda_gpu_kern_sum."},
        {"metric", 0, OPTION_LIST, &request.metrics, "COLUMN,...",
         "The figures to show. Speed-up is of the first. Default: the report's total."},
        {"baseline", 0, OPTION_TEXT, &comparison->baseline, "LABEL",
         "What speed-up is against. Default: the first."},
        {"by", 0, OPTION_TEXT, &comparison->by, "HEADER",
         "What the labels are, such as GPUs. Default: Label."},
        {"scaling", 0, OPTION_TEXT, &comparison->scaling, "strong|weak|none",
         "The efficiency to give. Default: strong, for a time and labels that are numbers."},
        {"total", 0, OPTION_FLAG, &comparison->total, NULL,
         "Add up the report's rows, for one row a configuration."},
        {"wide", 0, OPTION_FLAG, &comparison->wide, NULL, "Give each configuration columns, and not rows."},
        {"better", 0, OPTION_TEXT, &comparison->better, "higher|lower",
         "Which way of the first metric is a speed-up. Default: as its column declares."},
        {"per", 0, OPTION_TEXT, &request.reporting.setup.filters.per, "RANGE[@DOMAIN][/FIRST-LAST]",
         "Divide totals by the instances of this range, and count only what it launched."},
        {"per-step", 0, OPTION_FLAG, &request.reporting.setup.filters.per_step, NULL,
         "Divide totals by the steps of step_trace. Add '--steps steady' to skip warm-up."},
        {"same-work", 0, OPTION_FLAG, &comparison->same_work, NULL,
         "All captures hold the same work, so give speed-ups though their launches differ."},
        {"ranks", 0, OPTION_FLAG, &request.are_ranks, NULL,
         "A label's files, or its one folder, are the ranks of one job, not repeats."},
        {0},
    };
    struct command_line line = {
        .command = "compare",
        .usage = "[OPTION...] LABEL=INPUTS LABEL=INPUTS...",
        .description =
            "Sets any number of configurations side by side, with speed-up against a baseline and its 95%\n"
            "interval. INPUTS are repeats: a list with commas, a pattern, a folder, or the words up to the\n"
            "next label. Among several, a folder is one job's ranks. Labels that are numbers also give\n"
            "scaling efficiency, and a line chart.",
        .epilogue =
            "Examples:\n"
            "  gpuan compare --total --per-step eager='eager*.qdz' fused='fused*.qdz'\n"
            "  gpuan compare -r step_sum --by GPUs --spread ci 1='g1/run*' 2='g2/run*' 8='g8/run*'\n\n"
            "Exit status: 0 done, 1 failed, 2 wrong usage, 3 an input had no data.",
        .groups = {options, reporting_options(&request.reporting),
                   table_setup_options(&request.reporting.table),
                   report_setup_options(&request.reporting.setup)},
    };
    return options_run(&line, argc, argv, run, &request);
}
