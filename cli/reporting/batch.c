#include "cli/reporting/batch.h"

#include "cli/console.h"
#include "cli/progress.h"
#include "cli/reporting/user_tables.h"
#include "engine/captures/prefetch.h"

/* One report, and where it goes. */
struct entry {
    struct report *report; /* NULL if it failed to load */
    struct delivery delivery;
    bool has_failed;
    /* For samples. */
    size_t gathered;
    const char *lacking_source, *lack; /* the first that had no data, and why */
};

struct session {
    const struct reporting *reporting;
    const struct batch *batch;
    struct command_line *line;
    struct reporting_context *context;
    struct entry *entries;
    size_t entry_count, delivered, failed;
    struct error last_failure;
    /* Why a default report had no data: an essential one, or else the first. */
    const char *reason, *reason_source;
    const char *missing; /* the essential one's name in a sentence */
    bool is_incomplete;
};

/* A full disk or a damaged input fails every report alike, which needs saying once. */
static void note_failure(struct session *session, const struct error *err)
{
    if (!session->failed++ || strcmp(session->last_failure.message, err->message) != 0)
        console_fail(err);
    session->last_failure = *err;
}

/* As strsep at a comma, but for those within a closed pair of <> or (), as in a kernel's name. */
static char *take_item(char **rest)
{
    char *item = *rest, *comma = NULL;
    size_t depth = 0;
    for (char *at = item; *at && (depth || !comma); at++) {
        if (*at == '<' || *at == '(')
            depth++;
        else if ((*at == '>' || *at == ')') && depth && --depth == 0)
            comma = NULL;
        else if (*at == ',' && !comma)
            comma = at;
    }
    *rest = comma ? comma + 1 : NULL;
    if (comma)
        *comma = '\0';
    return item;
}

/* A blank item repeats the one before it; at the start it is "". */
static struct string_list split_lists(const struct string_list *lists, struct pool *pool)
{
    struct string_list items = {0};
    for (size_t i = 0; i < lists->count; i++) {
        for (char *rest = pool_format(pool, "%s", lists->items[i]); rest;) {
            const char *item = take_item(&rest);
            string_list_add(&items, !*item && items.count ? items.items[items.count - 1] : item, pool);
        }
    }
    return items;
}

/* A list that is too short goes on with its last item. */
static const char *paired_item(const struct string_list *list, size_t index)
{
    return list->count ? list->items[index < list->count ? index : list->count - 1] : "";
}

static bool plan_delivery(struct session *session, struct entry *entry, const char *format,
                          const char *output, struct error *err)
{
    const struct reporting *reporting = session->reporting;
    struct pool *pool = &session->line->pool;
    struct delivery_request request = reporting_request(reporting, format, output);
    request.default_base =
        capture_stem(reporting->sqlite ? reporting->sqlite : session->line->operands.items[0], pool);
    if (request.label && session->entry_count > 1) /* LaTeX wants each label once */
        request.label = pool_format(pool, "%s:%s", request.label, report_file_label(entry->report));
    request.file_label = report_file_label(entry->report);
    return delivery_plan(&entry->delivery, &request, pool, err);
}

static bool check_file_is_own(const struct entry *entries, size_t index, struct error *err)
{
    const struct delivery *delivery = &entries[index].delivery;
    for (size_t i = 0; i < index && delivery->destination == TO_FILE; i++)
        if (entries[i].report && entries[i].delivery.destination == TO_FILE &&
            strcmp(entries[i].delivery.output, delivery->output) == 0)
            return error_usage(err,
                               "%s: two reports would be written to this file; give each its own --output",
                               delivery->output);
    return true;
}

static struct report *load_report(const struct session *session, const char *request, struct error *err)
{
    const struct comparison_options *comparison = session->batch->comparison;
    struct report *report = reporting_new_report(session->context, err);
    if (report && (!comparison || compare_set(report, comparison, err)) && report_load(report, request, err))
        return report;
    report_free(report);
    return NULL;
}

/* Fails only on wrong usage; a report that fails to load merely doesn't run. */
static bool plan_entries(struct session *session, const struct string_list *reports, struct entry *entries,
                         struct error *err)
{
    struct pool *pool = &session->line->pool;
    struct string_list format_names = split_lists(&session->reporting->formats, pool),
                       outputs = split_lists(&session->reporting->outputs, pool);
    if (format_names.count > reports->count || outputs.count > reports->count)
        console_warning("there are more formats or outputs than reports, and the rest are ignored; to write "
                        "a report twice, name it twice");
    for (size_t i = 0; i < reports->count; i++) {
        entries[i].report = load_report(session, reports->items[i], err);
        if (!entries[i].report &&
            err->code == ERROR_NO_DATA) { /* out of scope; the others in the list still run */
            console_fail(err);
        } else if (!entries[i].report && err->code != ERROR_USAGE) {
            note_failure(session, err);
        } else if (!entries[i].report ||
                   !plan_delivery(session, &entries[i], paired_item(&format_names, i),
                                  paired_item(&outputs, i), err) ||
                   !check_file_is_own(entries, i, err)) {
            return false;
        }
    }
    return true;
}

static void note_no_data(struct session *session, const struct entry *entry, const char *source,
                         const char *reason)
{
    struct pool *pool = &session->line->pool;
    const char *name = report_head(entry->report)->name;
    if (session->batch->is_by_default) {
        const char *essential = report_essential_name(entry->report);
        if (essential)
            session->missing = pool_format(pool, "%s", essential);
        if (essential || !session->reason) {
            session->reason = pool_format(pool, "%s", reason);
            session->reason_source = pool_format(pool, "%s", source);
        }
        return;
    }
    struct error err;
    error_fill(&err, ERROR_NO_DATA, "%s: %s has no data: %s", source, name, reason);
    console_fail(&err);
}

static bool run_pooled(struct session *session, struct error *err)
{
    struct reporting_context *context = session->context;
    if (!reporting_open(context, &session->line->operands, err))
        return false;
    for (struct entry *entry = session->entries; entry < session->entries + session->entry_count; entry++) {
        if (!entry->report)
            continue;
        if (reporting_deliver(context, entry->report, &entry->delivery, err))
            session->delivered++;
        else if (err->code == ERROR_NO_DATA)
            note_no_data(session, entry, context->capture.name, err->message);
        else
            note_failure(session, err);
        report_free(entry->report);
        entry->report = NULL;
    }
    return true;
}

static void gather(struct session *session, struct entry *entry, const struct sample *sample)
{
    struct reporting_context *context = session->context;
    struct error err;
    bool ok = (entry->delivery.destination != TO_FILE ||
               capture_protect(&context->capture, entry->delivery.output, &err)) &&
              reporting_warn(context,
                             compare_gather(entry->report, session->batch->combination,
                                            context->capture.store, sample->source, sample->side, &err),
                             &err);
    entry->gathered += ok;
    entry->has_failed = !ok && err.code != ERROR_NO_DATA;
    if (entry->has_failed) {
        note_failure(session, &err);
    } else if (!ok && !entry->lack) {
        entry->lacking_source = sample->source;
        entry->lack = pool_format(&session->line->pool, "%s", err.message);
    }
}

/* A comparison with a capture missing could pass a gate that the whole would fail. */
static void combine(struct session *session, const struct entry *entry)
{
    const struct samples *samples = session->batch->samples;
    struct reporting_context *context = session->context;
    size_t lacking = samples->count - entry->gathered;
    bool is_comparison = session->batch->comparison != NULL;
    struct error err;
    if (!entry->gathered || (lacking && is_comparison)) {
        note_no_data(session, entry, entry->lacking_source, entry->lack);
        session->is_incomplete |= is_comparison;
        return;
    }
    if (lacking)
        console_warning("%s leaves out %zu of %zu inputs, which have no data; %s: %s",
                        report_head(entry->report)->name, lacking, samples->count, entry->lacking_source,
                        entry->lack);
    context->notes.size = 0;
    if (compare_combine(entry->report, session->batch->combination, &err) &&
        reporting_send(context, entry->report, &entry->delivery, &err))
        session->delivered++;
    else
        note_failure(session, &err);
}

/* The first sample shows which kinds the reports read; the rest are then imported in parallel. */
static void prefetch_rest(struct session *session, kind_set kinds)
{
    const struct samples *samples = session->batch->samples;
    struct string_list paths = {0};
    for (const struct sample *sample = samples->list + 1; sample < samples->list + samples->count; sample++)
        for (size_t i = 0; i < sample->paths.count; i++)
            string_list_add(&paths, sample->paths.items[i], &session->line->pool);
    if (!session->reporting->import_afresh)
        prefetch_kinds(&paths, kinds, &(struct capture_options){.listener = &console_listener});
}

static bool run_samples(struct session *session, struct error *err)
{
    const struct samples *samples = session->batch->samples;
    struct reporting_context *context = session->context;
    struct entry *end = session->entries + session->entry_count;
    if (session->reporting->sqlite)
        return error_usage(err, "--sqlite names the export of one input, so it cannot serve several");
    for (const struct sample *sample = samples->list; sample < samples->list + samples->count; sample++) {
        if (!reporting_open(context, &sample->paths, err))
            return false;
        context->source = sample->source;
        if (session->batch->combination == COMBINE_CONFIGURATIONS)
            user_tables_set_label(&context->options.sandbox,
                                  session->batch->comparison->labels.items[sample->side],
                                  &session->line->pool);
        for (struct entry *entry = session->entries; entry < end; entry++)
            if (entry->report && !entry->has_failed)
                gather(session, entry, sample);
        kind_set kinds = store_kinds_read(context->capture.store);
        capture_close(&context->capture);
        if (sample == samples->list)
            prefetch_rest(session, kinds);
    }
    context->source = NULL;
    for (struct entry *entry = session->entries; entry < end; entry++)
        if (entry->report && !entry->has_failed)
            combine(session, entry);
    return true;
}

static int conclude(struct session *session)
{
    struct reporting_context *context = session->context;
    struct error err;
    if (session->delivered && session->missing)
        console_notice("there is no %s: %s", session->missing, session->reason);
    if (session->delivered && !session->missing && session->batch->default_hint)
        console_notice("%s", session->batch->default_hint);
    char *verdicts = buffer_string(&context->verdicts);
    for (const char *verdict; (verdict = strsep(&verdicts, "\n")) && *verdict;) {
        error_fill(&err, ERROR_FAILED, "%s", verdict);
        console_fail(&err);
    }
    if (session->failed)
        return session->last_failure.code == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILED;
    if (session->reporting->strict && context->lost_data)
        return EXIT_FAILED;
    if (context->verdicts.size)
        return EXIT_GATE_FAILED;
    if (session->delivered && !session->is_incomplete)
        return EXIT_DONE;
    if (session->reason) {
        error_fill(&err, ERROR_NO_DATA, "%s: no default report has data: %s", session->reason_source,
                   session->reason);
        console_fail(&err);
    }
    return EXIT_NO_DATA;
}

int batch_run(struct reporting_context *context, const struct batch *batch, struct command_line *line)
{
    struct string_list reports = split_lists(batch->reports, &line->pool);
    struct session session = {.reporting = context->reporting,
                              .batch = batch,
                              .line = line,
                              .context = context,
                              .entries = pool_zeroed(&line->pool, reports.count, sizeof(struct entry)),
                              .entry_count = reports.count};
    struct error err;
    progress_begin("");
    bool ok = plan_entries(&session, &reports, session.entries, &err) &&
              (batch->samples ? run_samples : run_pooled)(&session, &err);
    for (size_t i = 0; i < reports.count; i++)
        report_free(session.entries[i].report);
    progress_end();
    int status = ok ? conclude(&session) : console_fail(&err);
    reporting_close(context);
    return status;
}

int batch_compare(struct reporting *reporting, const struct samples *samples, enum combination combination,
                  const struct comparison_options *comparison, struct command_line *line)
{
    struct reporting_context context = {0};
    if (!reporting_begin(&context, reporting, line))
        return EXIT_USAGE;
    if (!reporting->reports.count)
        string_list_add(&reporting->reports, "cuda_gpu_kern_sum", &line->pool);
    const struct batch batch = {.reports = &reporting->reports,
                                .samples = samples,
                                .combination = combination,
                                .comparison = comparison};
    return batch_run(&context, &batch, line);
}
