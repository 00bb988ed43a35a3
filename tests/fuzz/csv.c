/* The CSV importer. The input is the file. */
#include "imported.h"

/* A second import doubles the cost, so only some inputs get one. */
enum { COMPARED_EVERY = 8 };

static bool is_ascii_text(const uint8_t *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (!data[i] || data[i] > 0x7F)
            return false;
    return true;
}

static void compare_as_utf16(struct offered offered, const struct overheard *heard)
{
    struct buffer wide = {0};
    buffer_text(&wide, "\xFF\xFE");
    for (size_t i = 0; i < offered.size; i++)
        buffer_add(&wide, (char[]){((const char *)offered.bytes)[i], 0}, 2);
    offered.bytes = wide.data;
    offered.size = wide.size;
    imported_require_same(heard, &offered, "in UTF-16");
    buffer_free(&wide);
}

static bool run(const uint8_t *data, size_t size)
{
    const struct offered offered = {&csv_importer, .bytes = data, .size = size};
    struct overheard heard;
    if (!imported_from(&offered, &heard) || !is_ascii_text(data, size))
        return heard.is_read;
    size_t line_ends = 0, events = 0;
    for (size_t i = 0; i < size; i++)
        line_ends += data[i] == '\n' || data[i] == '\r';
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++)
        events += METADATA_KINDS & KIND_BIT(kind) ? 0 : heard.events[kind];
    REQUIRE(events <= line_ends, "%zu events from %zu lines below the header", events, line_ends);
    if (size % COMPARED_EVERY == 0)
        compare_as_utf16(offered, &heard);
    return heard.is_read;
}

const struct fuzz_target csv_target = {.name = "csv", .run = run};
