/* The PyTorch trace importer. The input is the file. */
#include "imported.h"
#include "well_formed.h"

/* A second import doubles the cost, so only some inputs get one. READ_BYTES is the importer's own. */
enum { COMPARED_EVERY = 16, READ_BYTES = 1 << 17 };

/* Space after the first bracket moves the end of the importer's first read to somewhere within the text. */
static void compare_across_reads(struct offered offered, const struct overheard *heard)
{
    const char *text = offered.bytes;
    if (*text != '{' && *text != '[')
        return;
    struct buffer padded = {0};
    buffer_byte(&padded, *text);
    buffer_repeat(&padded, ' ', READ_BYTES - 1 - heard->digest % offered.size % (READ_BYTES / 2));
    buffer_add(&padded, text + 1, offered.size - 1);
    offered.bytes = padded.data;
    offered.size = padded.size;
    imported_require_same(heard, &offered, "when it is read in two pieces");
    buffer_free(&padded);
}

static bool run(const uint8_t *data, size_t size)
{
    const struct offered offered = {&kineto_importer, .bytes = data, .size = size};
    struct overheard heard;
    if (!imported_from(&offered, &heard))
        return false;
    REQUIRE(!heard.is_called_broken || !well_formed_is_json(data, size), "sound JSON is called broken");
    if (size % COMPARED_EVERY == 0)
        compare_across_reads(offered, &heard);
    return heard.is_read;
}

const struct fuzz_target kineto_target = {.name = "kineto", .run = run};
