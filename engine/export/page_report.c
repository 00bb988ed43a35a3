/* Runs reports for the page, and keeps a failure of one from the rest. */
#include "engine/export/page.h"
#include "engine/output/markup.h"
#include "engine/output/printer.h"

#include <stdlib.h>

void page_add(struct buffer *out, const char *before, const char *text, const char *after)
{
    buffer_text(out, before);
    markup_escape(NULL, out, text, strlen(text));
    buffer_text(out, after);
}

static void hear_remark(void *context, enum remark_rank rank, const char *text)
{
    struct page_report *run = context;
    if (rank != REMARK_PRINT && *text) {
        buffer_text(&run->notes, rank == REMARK_NOTE ? "<p class=\"note\">" : "<p class=\"note warning\">");
        page_add_linked(&run->notes, text, run->named);
        buffer_text(&run->notes, "</p>\n");
    }
    if (rank != REMARK_NOTE)
        run->job->options->sandbox.remark(run->job->options->sandbox.context, rank, text);
}

void page_report_listen(struct page_report *run, const struct export_job *job)
{
    *run = (struct page_report){.job = job, .options = *job->options};
    run->options.sandbox.folder_count = 0; /* the page is written for the built-in reports' columns */
    run->options.sandbox.context = run;
    run->options.sandbox.remark = hear_remark;
}

bool page_report_run_item(struct page_report *run, const struct export_job *job, const struct page_item *item,
                          const struct presentation_options *presentation, struct error *err)
{
    page_report_listen(run, job);
    run->request = item->request;
    run->named = item->named;
    if (!item->is_built_in)
        run->options.sandbox.folder_count = job->options->sandbox.folder_count;
    if (item->steps)
        run->options.filters.steps = item->steps;
    run->report = report_new(&run->options, err);
    if (!run->report || (presentation && !presentation_set(run->report, presentation, err)) ||
        !report_load(run->report, item->request, err))
        return false;
    run->has_data = report_run(run->report, job->store, &run->absence);
    if (run->has_data || run->absence.code == ERROR_NO_DATA)
        return true;
    *err = run->absence;
    return false;
}

bool page_report_run(struct page_report *run, const struct export_job *job, const char *request,
                     const struct presentation_options *presentation, struct error *err)
{
    const struct page_item item = {.request = request, .is_built_in = true};
    return page_report_run_item(run, job, &item, presentation, err);
}

bool page_add_failure(struct buffer *out, const struct export_job *job, const char *request,
                      const struct error *err)
{
    if (err->is_about_input || err->code == ERROR_CACHE)
        return false;
    page_add(out, "<p class=\"banner failed\"><code>", request, "</code> failed, and is left out: ");
    page_add(out, "", err->message, "</p>\n");
    char *warning = memory_format("the page lacks %s, which failed: %s", request, err->message);
    job->options->sandbox.remark(job->options->sandbox.context, REMARK_WARNING, warning);
    free(warning);
    return true;
}

void page_report_close(struct page_report *run)
{
    report_free(run->report);
    buffer_free(&run->notes);
    *run = (struct page_report){0};
}

bool page_add_chart(struct buffer *out, struct page_report *run, struct error *err)
{
    const struct table_head *head = report_head(run->report);
    const struct format_choice choice = {.format = format_by_name("svg", err)};
    if (!choice.format)
        return false;
    struct printer *printer = printer_new(&choice, head, (struct print_target){-1, head->name, 0});
    printer->kept = out;
    return printer_finish(printer, report_print(run->report, printer, err), err);
}
