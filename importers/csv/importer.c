/* GPU traces as CSV: those of nvprof, Nsight Systems, gpuan and rocprofv3, and plain tables. */
#include "importers/importer.h"
#include "importers/conventions.h"
#include "importers/csv/bad_rows.h"

#include "importers/csv/row.h"

#include <inttypes.h>
#include <stdio.h>

enum { PROGRESS_ROWS = 4096 };

static const struct {
    const char *description;
    kind_set holds;
} formats[] = {
    [DIALECT_PLAIN] = {"a plain trace CSV", GPU_WORK_KINDS},
    [DIALECT_NVPROF] = {"an nvprof trace CSV", GPU_WORK_KINDS | KIND_BIT(EVENT_PAGE_FAULT)},
    [DIALECT_NSYS] = {"a cuda_gpu_trace CSV", GPU_WORK_KINDS},
    [DIALECT_ROCPROF] = {"a rocprofv3 kernel trace CSV", KIND_BIT(EVENT_KERNEL)},
};

/* The program's own output can push the header far beyond the input's head, so this reads the file.
 * One that cannot be read is claimed, so that decoding it gives the true cause. */
static bool probe(const struct input *input)
{
    struct walk walk;
    struct error ignored;
    if (walk_open(&walk, input, &ignored))
        walk_next(&walk, &ignored);
    bool is_unreadable = !walk.records || records_are_unreadable(walk.records);
    walk_close(&walk);
    return is_unreadable || walk.header_line || walk.other_table || walk.missing_column;
}

static void report_nvprof_losses(const struct walk *walk, struct sink *sink)
{
    if (walk->nvprof_invalid)
        sink_loss(sink, EVENT_DIAGNOSTIC, "invalid_records", walk->nvprof_invalid,
                  "nvprof left out %" PRId64 " invalid record%s", walk->nvprof_invalid,
                  walk->nvprof_invalid == 1 ? "" : "s");
    if (walk->nvprof_dropped)
        sink_loss(sink, EVENT_DIAGNOSTIC, "records_dropped", VALUE_NULL,
                  "nvprof warned that it did not record everything; see its messages in the file");
}

static void report_rounding(const struct row_decoder *decoder)
{
    static const char *const messages[] = {
        [EVENT_KERNEL] = "shared memory sizes are approximate: the CSV has rounded them",
        [EVENT_MEMCPY] = "copy sizes are approximate: the CSV has rounded them",
        [EVENT_MEMSET] = "memset sizes are approximate: the CSV has rounded them"};
    for (enum event_kind kind = 0; kind < COUNT_OF(messages); kind++)
        if (decoder->rounded & KIND_BIT(kind))
            sink_caveat(decoder->sink, kind, "approximate_sizes", messages[kind]);
    if (decoder->survey->has_lost_digits)
        sink_caveat(
            decoder->sink, EVENT_DIAGNOSTIC, "approximate_times",
            "every start is a multiple of 10 us, as when a spreadsheet has kept only 15 digits; use the "
            "original file if there is one");
}

static void report_unread_place(const struct header *header, struct sink *sink)
{
    if (!*header->unread_place)
        return;
    char message[240];
    snprintf(message, sizeof message,
             "the column \"%s\" is not read, so rows that differ only in it count as one GPU's; if it tells "
             "GPUs apart, name it \"device\"",
             header->unread_place);
    sink_caveat(sink, EVENT_DIAGNOSTIC, "unread_column", message);
}

static bool decode(const struct input *input, struct sink *sink, struct error *err)
{
    struct survey survey;
    if (!survey_file(input, &survey, err))
        return false;
    struct walk walk;
    struct row_decoder decoder = {.sink = sink, .walk = &walk, .survey = &survey};
    struct bad_rows bad = {0};
    bool ok = walk_open(&walk, input, err);
    for (uint64_t rows = 0; ok && (ok = walk_next(&walk, err)) && walk.row; rows++) {
        ok = row_decode(&decoder, err);
        if (decoder.fault[0])
            bad_rows_add(&bad, walk.records, "%s", decoder.fault);
        if (rows % PROGRESS_ROWS == 0)
            sink_progress(sink, byte_source_position(records_source(walk.records)), input->files[0].size);
    }
    if (ok && bad.count && !decoder.seen)
        ok =
            bad_rows_refuse(&bad, input->path, "use the original file, or see docs/reference/inputs.md", err);
    if (ok) {
        sink_clock(sink, survey.origin_ns, VALUE_NULL);
        sink_format(sink, formats[walk.header.dialect].description,
                    formats[walk.header.dialect].holds | decoder.seen);
        if (walk.header.dialect == DIALECT_ROCPROF)
            sink_setting(sink, "tool.name", "rocprofv3");
        bad_rows_report(&bad, walk.records, NULL, sink);
        report_nvprof_losses(&walk, sink);
        footer_report(&decoder.footer, sink);
        report_rounding(&decoder);
        report_unread_place(&walk.header, sink);
    }
    row_decoder_free(&decoder);
    walk_close(&walk);
    return ok;
}

const struct importer csv_importer = {"trace CSV", probe, decode, true};
