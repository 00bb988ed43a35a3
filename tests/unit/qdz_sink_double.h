/* Runs the .qdz importer on bytes in memory, into a sink that keeps what it is sent. These
 * definitions take the place of the store's, so only one file of a program may include them. */
#ifndef GPUAN_TESTS_QDZ_SINK_DOUBLE_H
#define GPUAN_TESTS_QDZ_SINK_DOUBLE_H

#include "importers/importer.h"
#include "qdz_support.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

struct sink {
    kind_set unwanted;
    struct buffer events[EVENT_KIND_COUNT];
    int64_t origin_ns;
    int64_t end_ns;
    size_t loss_count;
    char loss[512]; /* the last one, as "view code: message" */
    uint64_t done;
    uint64_t total;
    bool claimed;
    struct error err;
};

bool sink_wants(const struct sink *sink, enum event_kind kind)
{
    return !(sink->unwanted & KIND_BIT(kind));
}

bool sink_has_room(enum event_kind kind, size_t count, struct error *err)
{
    (void)kind, (void)count, (void)err;
    return true;
}

int64_t sink_text(struct sink *sink, const char *text, size_t size)
{
    (void)sink;
    return dictionary_add(&texts, text, size);
}

int64_t sink_intern(struct sink *sink, enum event_kind kind, const union event *row)
{
    return intern_row(sink, kind, row);
}

bool sink_batch(struct sink *sink, const struct event_batch *batch, struct error *err)
{
    union event event = event_unknown;
    for (size_t i = 0; i < batch->count; i++) {
        event_batch_read(batch, i, &event);
        if (!sink_event(sink, batch->kind, &event, err))
            return false;
    }
    return true;
}

bool sink_event(struct sink *sink, enum event_kind kind, const union event *event, struct error *err)
{
    (void)err;
    buffer_add(&sink->events[kind], event, sizeof *event);
    return true;
}

void sink_clock(struct sink *sink, int64_t origin_ns, int64_t end_ns)
{
    sink->origin_ns = origin_ns;
    sink->end_ns = end_ns;
}

void sink_loss(struct sink *sink, enum event_kind kind, const char *code, int64_t count, const char *format,
               ...)
{
    (void)count;
    size_t used = (size_t)snprintf(sink->loss, sizeof sink->loss, "%s %s: ", event_types[kind].view, code);
    va_list args;
    va_start(args, format);
    vsnprintf(sink->loss + used, sizeof sink->loss - used, format, args);
    va_end(args);
    sink->loss_count++;
}

void sink_progress(struct sink *sink, uint64_t done, uint64_t total)
{
    sink->done = done;
    sink->total = total;
}

/* What the latest import sent. Set `unwanted` beforehand; it lasts for one import. */
static struct sink imported;

/* Imports a named file with, if `part` is not NULL, one part. */
static inline bool import_with_part(const struct buffer *named, const struct buffer *part)
{
    for (int kind = 0; kind < EVENT_KIND_COUNT; kind++)
        buffer_free(&imported.events[kind]);
    imported = (struct sink){.unwanted = imported.unwanted};
    const struct buffer *contents[] = {named, part};
    char paths[2][32];
    int descriptors[2];
    struct input_file files[2];
    struct input input = {.path = paths[0], .files = files, .file_count = part ? 2 : 1};
    for (size_t i = 0; i < input.file_count; i++) {
        descriptors[i] = memfd_create("capture", 0);
        assert_int_equal(write(descriptors[i], contents[i]->data, contents[i]->size), contents[i]->size);
        snprintf(paths[i], sizeof paths[i], "/proc/self/fd/%d", descriptors[i]);
        files[i] = (struct input_file){.path = paths[i], .size = contents[i]->size, .is_part = i > 0};
        if (!input.head_size)
            input.head_size = (size_t)pread(descriptors[i], input.head, sizeof input.head, 0);
    }
    imported.claimed = qdz_importer.probe(&input);
    bool ok = qdz_importer.decode(&input, &imported, &imported.err);
    imported.unwanted = 0;
    for (size_t i = 0; i < input.file_count; i++)
        close(descriptors[i]);
    return ok;
}

static inline bool import(const struct buffer *bytes)
{
    return import_with_part(bytes, NULL);
}

static inline size_t imported_count(enum event_kind kind)
{
    return imported.events[kind].size / sizeof(union event);
}

static inline const union event *imported_event(enum event_kind kind, size_t number)
{
    assert_true(number < imported_count(kind));
    return (const union event *)imported.events[kind].data + number;
}

static inline void assert_contains(const char *text, const char *wanted)
{
    if (!strstr(text, wanted))
        fail_msg("\"%s\" lacks \"%s\"", text, wanted);
}

static inline void assert_one_loss(const char *wanted)
{
    assert_int_equal(imported.loss_count, 1);
    assert_contains(imported.loss, wanted);
}

#endif
