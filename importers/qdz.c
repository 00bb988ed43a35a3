/* Imports .qdz captures: any number of writers, put on one clock, in whatever state they were left. */
#include "importers/importer.h"

#include "engine/base/memory.h"
#include "engine/base/threads.h"
#include "importers/qdz_index.h"
#include "importers/qdz_observed.h"
#include "importers/qdz_open_ranges.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* How far into a file that has lost its start the probe looks for a header. */
enum { PROBE_BYTES = 4 << 20 };

/* Fewer events than this take less time than starting threads for them. */
enum { EVENTS_WORTH_THREADS = 50000 };

/* A block on its way from the thread that reads it to the one that has the sink. */
struct read_block {
    struct qdz_decoder *decoder;
    enum qdz_status status;
    struct error failure; /* for any status but QDZ_OK and QDZ_DAMAGED */
};

struct import {
    struct sink *sink;
    struct error *err;
    struct qdz_index index;
    struct qdz_open_ranges open_ranges;
    struct qdz_observed observed;
    struct qdz_loss bad_payloads[EVENT_KIND_COUNT];
    size_t *wanted; /* the entries to import, in order */
    struct read_block *slots;
    uint64_t events_done, events_wanted;
    int64_t *own_values[EVENT_MAX_FIELDS]; /* see give_own_values */
};

/* These formats can hold a capture's bytes unchanged, which does not make them captures. */
static bool is_container(const struct input *input)
{
    static const char *const magics[] = {"\x28\xB5\x2F\xFD", "\x1F\x8B", "\xFD\x37zXZ", "PK",
                                         "SQLite format 3"};
    for (size_t i = 0; i < COUNT_OF(magics); i++)
        if (input->head_size >= strlen(magics[i]) && memcmp(input->head, magics[i], strlen(magics[i])) == 0)
            return true;
    return false;
}

/* After a lost start, the first header continues a sequence. In an archive of captures it begins one. */
static bool has_surviving_header(const struct input_file *file)
{
    struct error ignored;
    struct qdz_scanner scanner = {.fd = qdz_file_open(file, &ignored),
                                  .size = file->size < PROBE_BYTES ? file->size : PROBE_BYTES};
    if (scanner.fd < 0)
        return false;
    struct qdz_block block = {0};
    enum qdz_status start = qdz_scanner_next(&scanner, &block);
    if (!block.has_header && (start == QDZ_DAMAGED || start == QDZ_CUT))
        qdz_scanner_next(&scanner, &block);
    close(scanner.fd);
    return block.has_header && (start != QDZ_DAMAGED || block.header.sequence > 0);
}

static bool qdz_probe(const struct input *input)
{
    if (input->head_size > 1 && qdz_header_begins(input->head, input->head_size))
        return true;
    if (is_container(input))
        return false;
    if (input->head_size >= QDZ_SIGNATURE_AT + QDZ_SIGNATURE_BYTES &&
        memcmp(input->head + QDZ_SIGNATURE_AT, QDZ_SIGNATURE, QDZ_SIGNATURE_BYTES) == 0)
        return true;
    for (size_t i = 0; i < input->file_count; i++)
        if (has_surviving_header(&input->files[i]))
            return true;
    return false;
}

static int64_t intern_in_sink(void *sink, const char *text, size_t size)
{
    return sink_text(sink, text, size);
}

static int64_t intern_row_in_sink(void *sink, enum event_kind kind, const union event *row)
{
    return sink_intern(sink, kind, row);
}

/* Gives each event a value of its own for the field, so that it can be changed. */
static void give_own_values(struct import *import, struct event_batch *batch, size_t field)
{
    if (batch->fields[field].values && !batch->fields[field].index)
        return;
    if (!import->own_values[field])
        import->own_values[field] = memory_resize(NULL, QDZ_MAX_EVENTS, sizeof(int64_t));
    for (size_t i = 0; i < batch->count; i++)
        import->own_values[field][i] = batch_field_at(&batch->fields[field], i);
    batch->fields[field] = (struct batch_field){import->own_values[field], NULL, batch->count};
}

static void move_to_origin(struct import *import, const struct qdz_entry *entry, struct event_batch *batch)
{
    int time = event_field_by_type(batch->kind, FIELD_TIME);
    int duration = event_field_by_type(batch->kind, FIELD_DURATION);
    if (time < 0)
        return;
    give_own_values(import, batch, (size_t)time);
    int64_t *times = batch->fields[time].values;
    for (size_t i = 0; i < batch->count; i++) {
        bool untimed = times[i] == 0 && event_types[batch->kind].class == CLASS_CUPTI &&
                       batch_field_at(&batch->fields[duration], i) == 0;
        if (!untimed)
            times[i] = qdz_index_time(&import->index, &entry->block.header, times[i]);
    }
}

/* Interleaves the instances' scopes, so that no two share one. */
static bool separate_processes(struct import *import, const struct qdz_entry *entry,
                               struct event_batch *batch)
{
    int field = event_field_by_type(batch->kind, FIELD_PROCESS);
    if (field < 0)
        return true;
    const struct batch_field *processes = &batch->fields[field];
    if (qdz_is_observer(entry) || !processes->values)
        give_own_values(import, batch, (size_t)field);
    bool has_time = event_types[batch->kind].fields[0].type == FIELD_TIME;
    for (size_t i = 0; i < processes->rows; i++) {
        int64_t process = processes->values[i] == VALUE_NULL ? 0 : processes->values[i];
        size_t instance = entry->instance;
        if (qdz_is_observer(entry))
            instance = qdz_observed_instance(&import->observed, entry, process,
                                             has_time ? batch_field_at(&batch->fields[0], i) : VALUE_NULL);
        uint64_t scope = (uint64_t)process_scope(process) * import->index.instance_count + instance;
        if (scope > INT32_MAX)
            return error_set(import->err,
                             "%s: joins too many captures to tell their processes apart; read them singly",
                             entry->file->path);
        processes->values[i] = process_key((uint32_t)scope, process_pid(process));
    }
    return true;
}

static bool holds_open_ranges(const struct qdz_entry *entry)
{
    return entry->kind == EVENT_RANGE && entry->block.header.flags & QDZ_OPEN_RANGES;
}

/* Whether the entry is part of its instance's last set of open ranges, or later than that. */
static bool from_last_open_set(const struct qdz_index *index, const struct qdz_entry *entry)
{
    return (size_t)(entry - index->entries) >= index->instances[entry->instance].open_set_start;
}

static bool is_wanted(const struct import *import, const struct qdz_entry *entry)
{
    return entry->kind >= 0 && sink_wants(import->sink, entry->kind) &&
           (!holds_open_ranges(entry) || from_last_open_set(&import->index, entry));
}

static bool send_events(struct import *import, const struct qdz_entry *entry, struct event_batch *batch)
{
    const struct qdz_index *index = &import->index;
    if (qdz_index_time(index, &entry->block.header, 0) != 0)
        move_to_origin(import, entry, batch);
    if (index->instance_count > 1 && !separate_processes(import, entry, batch))
        return false;
    bool are_open = holds_open_ranges(entry);
    bool may_close =
        entry->kind == EVENT_RANGE && import->open_ranges.count && from_last_open_set(index, entry);
    union event range = event_unknown;
    for (size_t i = 0; (are_open || may_close) && i < batch->count; i++) {
        event_batch_read(batch, i, &range);
        if (are_open)
            qdz_open_ranges_add(&import->open_ranges, &range);
        else
            qdz_open_ranges_close(&import->open_ranges, &range);
    }
    return are_open || sink_batch(import->sink, batch, import->err);
}

/* Uses nothing of the sink's, so any thread can do it. */
static void read_block(struct sink *sink, const struct qdz_entry *entry, struct read_block *read)
{
    if (!read->decoder && (read->decoder = qdz_decoder_new(intern_in_sink, sink)))
        qdz_decoder_keep_references(read->decoder, intern_row_in_sink);
    read->status = QDZ_READ_FAILED;
    int fd = qdz_file_open(entry->file, &read->failure);
    if (fd < 0)
        return;
    read->status = read->decoder ? qdz_decoder_read(read->decoder, fd, &entry->block) : QDZ_NO_MEMORY;
    if (read->status != QDZ_OK && read->status != QDZ_DAMAGED)
        (void)qdz_file_failure(entry->file, &entry->block, read->status, &read->failure);
    close(fd);
}

static bool is_whole_or_damaged(const struct read_block *read, struct error *err)
{
    if (read->status == QDZ_OK || read->status == QDZ_DAMAGED)
        return true;
    *err = read->failure;
    return false;
}

/* A damaged block is reported when it is imported. */
static bool find_observed(struct import *import)
{
    const struct qdz_entry *entries = import->index.entries, *end = entries + import->index.entry_count;
    struct read_block read = {0};
    bool has_observer = false, ok = true;
    for (const struct qdz_entry *entry = entries; entry < end; entry++)
        has_observer |= qdz_is_observer(entry);
    for (const struct qdz_entry *entry = entries; ok && has_observer && entry < end; entry++) {
        if (entry->kind != EVENT_PROCESS_INFO)
            continue;
        read_block(import->sink, entry, &read);
        ok = is_whole_or_damaged(&read, import->err);
        if (read.status != QDZ_OK)
            continue;
        qdz_decoder_intern(read.decoder);
        for (const union event *event; (event = qdz_decoder_next(read.decoder));)
            qdz_observed_add(&import->observed, &import->index, entry, &event->process_info);
    }
    qdz_decoder_free(read.decoder);
    qdz_observed_settle(&import->observed);
    return ok;
}

static void read_wanted(void *context, size_t task, size_t slot)
{
    const struct import *import = context;
    read_block(import->sink, &import->index.entries[import->wanted[task]], &import->slots[slot]);
}

static bool send_wanted(void *context, size_t task, size_t slot)
{
    struct import *import = context;
    const struct qdz_entry *entry = &import->index.entries[import->wanted[task]];
    const struct read_block *read = &import->slots[slot];
    if (!is_whole_or_damaged(read, import->err))
        return false;
    import->events_done += entry->block.header.event_count;
    sink_progress(import->sink, import->events_done, import->events_wanted);
    if (read->status == QDZ_OK)
        return send_events(import, entry, qdz_decoder_intern(read->decoder));
    qdz_loss_add(&import->bad_payloads[entry->kind], entry->file, &entry->block,
                 entry->block.header.event_count);
    return true;
}

/* Observers come first, so that the names which a process gave itself replace theirs. */
static size_t list_wanted(struct import *import)
{
    size_t count = 0;
    import->wanted = memory_zeroed(import->index.entry_count, sizeof *import->wanted);
    for (int observers = 1; observers >= 0; observers--) {
        for (size_t i = 0; i < import->index.entry_count; i++) {
            const struct qdz_entry *entry = &import->index.entries[i];
            if (!is_wanted(import, entry) || qdz_is_observer(entry) != observers)
                continue;
            import->wanted[count++] = i;
            import->events_wanted += entry->block.header.event_count;
        }
    }
    return count;
}

static bool has_room(const struct import *import)
{
    size_t counts[EVENT_KIND_COUNT] = {0};
    for (size_t i = 0; i < import->index.entry_count; i++) {
        const struct qdz_entry *entry = &import->index.entries[i];
        if (is_wanted(import, entry) &&
            !sink_has_room(entry->kind, counts[entry->kind] += entry->block.header.event_count, import->err))
            return false;
    }
    return true;
}

static bool import_blocks(struct import *import)
{
    if (!has_room(import))
        return false;
    size_t count = list_wanted(import), slot_count = threads_slots(count);
    import->slots = memory_zeroed(slot_count, sizeof *import->slots);
    bool is_large = import->events_wanted >= EVENTS_WORTH_THREADS;
    bool ok = !is_large || threads_in_order(count, read_wanted, send_wanted, import);
    for (size_t task = 0; ok && !is_large && task < count; task++) {
        read_wanted(import, task, 0);
        ok = send_wanted(import, task, 0);
    }
    for (size_t i = 0; i < slot_count; i++)
        qdz_decoder_free(import->slots[i].decoder);
    free(import->slots);
    free(import->wanted);
    qdz_open_ranges_settle(&import->open_ranges);
    for (size_t i = 0; ok && i < import->open_ranges.count; i++)
        ok = sink_event(import->sink, EVENT_RANGE, &import->open_ranges.ranges[i], import->err);
    return ok;
}

static void report_losses(const struct import *import)
{
    for (int sort = 0; sort < QDZ_LOSS_SORT_COUNT; sort++)
        qdz_loss_report(&import->index.losses[sort], sort, EVENT_DIAGNOSTIC, import->sink);
    for (int kind = 0; kind < EVENT_KIND_COUNT; kind++)
        qdz_loss_report(&import->bad_payloads[kind], QDZ_LOSS_DAMAGED, kind, import->sink);
}

static bool qdz_decode(const struct input *input, struct sink *sink, struct error *err)
{
    struct import import = {.sink = sink, .err = err};
    bool ok = qdz_index_build(&import.index, input, err);
    if (ok) {
        sink_clock(sink, import.index.origin_ns, import.index.end_ns);
        ok = find_observed(&import) && import_blocks(&import);
    }
    if (ok)
        report_losses(&import);
    for (size_t i = 0; i < EVENT_MAX_FIELDS; i++)
        free(import.own_values[i]);
    qdz_open_ranges_free(&import.open_ranges);
    qdz_observed_free(&import.observed);
    qdz_index_free(&import.index);
    return ok;
}

const struct importer qdz_importer = {.name = "qdz", .probe = qdz_probe, .decode = qdz_decode};
