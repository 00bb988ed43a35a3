/* The .qdz importer. The input is the file, and perhaps a part. */
#include "imported.h"
#include "qdz_blocks.h"

/* A few bytes can stand for 65,536 equal events, which take long and show nothing more. */
enum { MAX_EVENTS = 1100 };

/* Without a warning, every event that the headers count is there. */
static void check_counts(const struct overheard *heard, const size_t *counted)
{
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
        if (kind == EVENT_RANGE) /* an open one may be replaced, or closed later */
            continue;
        REQUIRE(heard->has_loss || heard->events[kind] == counted[kind], "%zu of %zu %s, and no warning",
                heard->events[kind], counted[kind], event_types[kind].view);
    }
}

static bool run(const uint8_t *data, size_t size)
{
    struct offered offered = {&qdz_importer, .bytes = data, .size = size};
    const uint8_t *mark = size ? memmem(data, size, QDZ_PART_MARK, strlen(QDZ_PART_MARK)) : NULL;
    if (mark) {
        offered.size = (size_t)(mark - data);
        offered.part = mark + strlen(QDZ_PART_MARK);
        offered.part_size = size - offered.size - strlen(QDZ_PART_MARK);
    }
    struct found_block found[QDZ_MAX_FOUND];
    size_t count = qdz_blocks_find(data, size, found), counted[EVENT_KIND_COUNT] = {0}, total = 0;
    for (size_t i = 0; i < count; i++) {
        int kind = event_kind_by_number(found[i].header.kind_number);
        total += found[i].header.event_count;
        if (kind >= 0)
            counted[kind] += found[i].header.event_count;
    }
    if (total > MAX_EVENTS)
        return false;
    struct overheard heard;
    if (imported_from(&offered, &heard) && heard.is_read && !mark && count < QDZ_MAX_FOUND)
        check_counts(&heard, counted);
    return heard.is_read;
}

const struct fuzz_target qdz_target = {.name = "qdz", .run = run, .mutate = qdz_blocks_mutate};
