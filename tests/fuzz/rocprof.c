/* The importer of rocprofv3's CSVs. */
#include "imported.h"

/* The input is a table, or with a form feed between them, a set of two. */
static bool run_tables(const uint8_t *data, size_t size)
{
    struct offered offered = {&rocprof_tables_importer, .bytes = data, .size = size};
    const uint8_t *divider = memchr(data, '\f', size);
    if (divider) {
        offered.size = (size_t)(divider - data);
        offered.part = divider + 1;
        offered.part_size = size - offered.size - 1;
    }
    struct overheard heard;
    return imported_from(&offered, &heard) && heard.is_read;
}

const struct fuzz_target rocprof_target = {.name = "rocprof", .run = run_tables};
