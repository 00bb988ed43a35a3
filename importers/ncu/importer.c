/* Nsight Compute's CSV. It has no timeline, so all that it gives is `counters`. */
#include "importers/importer.h"

#include "engine/base/buffer.h"
#include "engine/base/text.h"
#include "engine/base/tuple_set.h"
#include "importers/csv/numeral.h"
#include "importers/ncu/table.h"
#include "importers/ncu/vocabulary.h"
#include "schema/labels.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { PROGRESS_ROWS = 1024 };

struct reader {
    struct sink *sink;
    struct ncu_table table;
    char decimal_mark; /* 0 if no number shows which it is */
    struct tuple_set launches;
    struct buffer spelling; /* of the current metric's name */
    int64_t metric_count;
    bool is_rounded;
};

static bool probe(const struct input *input)
{
    struct ncu_table table;
    struct error ignored;
    bool is_one = ncu_table_open(&table, input, &ignored) && ncu_table_is_one(&table);
    ncu_table_close(&table);
    return is_one;
}

/* A value may be followed by those of its instances, in brackets. */
static bool parse_number(const char *text, char mark, struct numeral *numeral)
{
    const char *rest = numeral_scan(text, mark, numeral);
    return rest && (!*rest || strncmp(rest, " (", 2) == 0);
}

/* ncu writes numbers as the user's locale does. Most can be read in only one way, and those decide. */
static bool find_decimal_mark(const struct input *input, char *mark, struct error *err)
{
    enum { CLEAR_LEAD = 50 };
    struct ncu_table table;
    struct ncu_metric metric;
    struct numeral ignored;
    int lead = 0; /* of the point over the comma */
    bool ok = ncu_table_open(&table, input, err);
    while (ok && lead > -CLEAR_LEAD && lead < CLEAR_LEAD && (ok = ncu_table_next(&table, err)) && table.row)
        for (size_t cursor = 0; ncu_table_metric(&table, &cursor, &metric);)
            lead += parse_number(metric.value, '.', &ignored) - parse_number(metric.value, ',', &ignored);
    *mark = lead > 0 ? '.' : 0;
    if (lead < 0 || (!lead && table.delimiter == ';'))
        *mark = ',';
    ncu_table_close(&table);
    return ok;
}

/* What is left is a file of numbers such as 31.872 alone. ncu gives a base unit two decimals or none, and
 * keeps a scaled one under a thousand. */
static char mark_for(const struct reader *reader, const char *value, const struct ncu_unit *unit)
{
    if (reader->decimal_mark)
        return reader->decimal_mark;
    return strchr(value, '.') && !unit->power && strcmp(unit->name, "%") != 0 ? ',' : '.';
}

static bool read_value(struct reader *reader, const char *text, const struct ncu_unit *unit, int64_t *value)
{
    struct numeral numeral;
    char mark = mark_for(reader, text, unit);
    if (!parse_number(text, mark, &numeral) && !parse_number(text, mark == '.' ? ',' : '.', &numeral))
        return false;
    int power = numeral.power + unit->power;
    double digits = (double)numeral.digits;
    *value = real_encode(power < 0 ? digits / pow(10, -power) : digits * pow(10, power));
    reader->is_rounded |= numeral.exponent > 0 && numeral.power > 0 && digits < 1e7;
    return *value != VALUE_NULL;
}

static int64_t whole_number(const char *text)
{
    struct numeral numeral;
    int64_t value;
    bool is_whole = (numeral_parse(text, '.', &numeral) && numeral_is_whole(&numeral)) ||
                    (numeral_parse(text, ',', &numeral) && numeral_is_whole(&numeral));
    return is_whole && numeral_scale(&numeral, 1, &value) && value >= 0 && value <= UINT32_MAX ? value
                                                                                               : VALUE_NULL;
}

/* As in "(16, 16, 1)". The sizes stay unknown unless all three are there. */
static void read_shape(const char *text, int64_t *const sizes[3])
{
    char parts[3][12];
    if (sscanf(text, "( %11[0-9] , %11[0-9] , %11[0-9] )", parts[0], parts[1], parts[2]) == 3)
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            *sizes[i] = whole_number(parts[i]);
}

static int64_t text_or_null(struct sink *sink, const char *text)
{
    return *text ? sink_string(sink, text) : VALUE_NULL;
}

/* The fields that all the row's metrics share. */
static struct ev_counter read_launch(struct reader *reader)
{
    const struct ncu_table *table = &reader->table;
    struct ev_counter counter = event_unknown.counter;
    int64_t pid = whole_number(ncu_table_cell(table, NCU_PID));
    counter.process = process_key(0, pid == VALUE_NULL ? 0 : (uint32_t)pid);
    counter.device = whole_number(ncu_table_cell(table, NCU_DEVICE));
    counter.context = whole_number(ncu_table_cell(table, NCU_CONTEXT));
    counter.stream = whole_number(ncu_table_cell(table, NCU_STREAM));
    counter.name = sink_string(reader->sink, ncu_table_cell(table, NCU_KERNEL));
    counter.ncu_id = whole_number(ncu_table_cell(table, NCU_ID));
    read_shape(ncu_table_cell(table, NCU_GRID),
               (int64_t *[]){&counter.grid_x, &counter.grid_y, &counter.grid_z});
    read_shape(ncu_table_cell(table, NCU_BLOCK),
               (int64_t *[]){&counter.block_x, &counter.block_y, &counter.block_z});
    counter.launch = (int64_t)tuple_set_add(
        &reader->launches,
        (const int64_t[]){(int64_t)table->header_count, counter.process, counter.ncu_id, counter.name});
    return counter;
}

static bool describe_place(struct reader *reader, const struct ev_counter *launch, struct error *err)
{
    const struct ncu_table *table = &reader->table;
    union event process = event_unknown, device = event_unknown;
    process.process_info.process = device.device_info.process = launch->process;
    process.process_info.name = text_or_null(reader->sink, ncu_table_cell(table, NCU_PROGRAM));
    device.device_info.device = launch->device;
    char major[4], minor[4];
    if (sscanf(ncu_table_cell(table, NCU_CAPABILITY), "%3[0-9]%*[.,]%3[0-9]", major, minor) == 2) {
        device.device_info.compute_major = whole_number(major);
        device.device_info.compute_minor = whole_number(minor);
    }
    struct ncu_metric metric;
    for (size_t cursor = 0; ncu_table_metric(table, &cursor, &metric);)
        if (strcasecmp(metric.name, "device__attribute_display_name") == 0)
            device.device_info.name = sink_string(reader->sink, metric.value);
    return sink_event(reader->sink, EVENT_PROCESS_INFO, &process, err) &&
           sink_event(reader->sink, EVENT_DEVICE_INFO, &device, err);
}

static bool is_unavailable(const char *value)
{
    static const char *const words[] = {"n/a", "(!) n/a", "nan", "-nan", "(!) nan", "inf", "-inf", "no data"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(value, words[i]) == 0)
            return true;
    return false;
}

static bool read_metric(struct reader *reader, const struct ncu_metric *metric, union event *event,
                        struct error *err)
{
    struct sink *sink = reader->sink;
    struct ev_counter *counter = &event->counter;
    const struct ncu_unit unit = ncu_base_unit(metric->unit);
    reader->spelling.size = 0;
    buffer_text(&reader->spelling, metric->name);
    char *spelling = buffer_string(&reader->spelling);
    ncu_restore_case(spelling);
    const struct ncu_name name = ncu_name_of(spelling, metric->section, unit.name);
    counter->value = counter->text_value = VALUE_NULL;
    if (!is_unavailable(metric->value) && !read_value(reader, metric->value, &unit, &counter->value)) {
        if (*unit.name) {
            bad_rows_add(&reader->table.bad, reader->table.records, "has a value that is no number");
            return true;
        }
        counter->text_value = sink_string(sink, metric->value);
    }
    counter->metric = sink_text(sink, name.metric, name.metric_size);
    counter->label = name.label ? sink_text(sink, name.label, name.label_size) : VALUE_NULL;
    counter->section = text_or_null(sink, metric->section);
    counter->unit = text_or_null(sink, unit.name);
    reader->metric_count++;
    return sink_event(sink, EVENT_COUNTER, event, err);
}

static bool read_row(struct reader *reader, struct error *err)
{
    size_t known = reader->launches.count;
    union event event = {.counter = read_launch(reader)};
    struct ncu_metric metric;
    bool describes_place = reader->launches.count > known ||
                           starts_with_any_case(ncu_table_cell(&reader->table, NCU_METRIC), "device__");
    bool ok = !describes_place || describe_place(reader, &event.counter, err);
    for (size_t cursor = 0; ok && ncu_table_metric(&reader->table, &cursor, &metric);)
        ok = read_metric(reader, &metric, &event, err);
    return ok;
}

static bool refuse_without_metrics(const struct ncu_table *table, struct error *err)
{
    if (*table->first_error)
        return error_set(err, "%s: Nsight Compute wrote no metrics, and said: %s", table->path,
                         table->first_error);
    if (table->bad.count)
        return bad_rows_refuse(&table->bad, table->path, "use the file as ncu wrote it", err);
    return error_set(
        err,
        "%s: is Nsight Compute's output, with no metrics as CSV; run ncu with --csv or --export, and "
        "check that it profiled a kernel",
        table->path);
}

static void report_faults(const struct reader *reader)
{
    const struct ncu_table *table = &reader->table;
    struct sink *sink = reader->sink;
    bad_rows_report(&table->bad, table->records, NULL, sink);
    if (*table->first_error)
        sink_loss(sink, EVENT_DIAGNOSTIC, "records_dropped", VALUE_NULL,
                  "launches may be missing, since Nsight Compute said: %s", table->first_error);
    if (table->lacks_units)
        sink_caveat(
            sink, EVENT_DIAGNOSTIC, "no_units",
            "the row of units under the header is missing, so times, sizes and rates are unknown; use "
            "the file as ncu wrote it");
    if (reader->is_rounded)
        sink_caveat(sink, EVENT_DIAGNOSTIC, "approximate_counters",
                    "some values are as short as 1.34E+11, as when a spreadsheet has rounded them; use the "
                    "original file if there is one");
}

static bool decode(const struct input *input, struct sink *sink, struct error *err)
{
    struct reader reader = {.sink = sink, .launches.width = 4};
    struct ncu_table *table = &reader.table;
    bool ok = find_decimal_mark(input, &reader.decimal_mark, err) && ncu_table_open(table, input, err);
    for (uint64_t rows = 0; ok && (ok = ncu_table_next(table, err)) && table->row; rows++) {
        ok = read_row(&reader, err);
        if (table->names || rows % PROGRESS_ROWS == 0)
            sink_progress(sink, byte_source_position(records_source(table->records)), input->files[0].size);
    }
    ok = ok && (reader.metric_count || refuse_without_metrics(table, err));
    if (ok) {
        sink_clock(sink, VALUE_NULL, VALUE_NULL);
        sink_format(sink, "a profile by Nsight Compute", KIND_BIT(EVENT_COUNTER));
        sink_setting(sink, "tool.name", "Nsight Compute");
        sink_setting(sink, SETTING_NO_TIMELINE, "true");
        report_faults(&reader);
    }
    tuple_set_clear(&reader.launches);
    buffer_free(&reader.spelling);
    ncu_table_close(table);
    return ok;
}

const struct importer ncu_importer = {"Nsight Compute CSV", probe, decode, true};
