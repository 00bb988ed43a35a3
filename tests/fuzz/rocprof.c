/* The importers of rocprofv3's database and of its CSVs. */
#include "imported.h"

/* The input is the file. */
static bool run_database(const uint8_t *data, size_t size)
{
    struct overheard heard;
    return imported_from(&(struct offered){&rocpd_importer, .bytes = data, .size = size}, &heard) &&
           heard.is_read;
}

/* An insertion would shift every later page, and SQLite would refuse them all. */
static size_t mutate_in_place(uint8_t *data, size_t size, size_t limit, uint64_t *chance)
{
    enum { STRETCH_BYTES = 16 };
    (void)limit;
    if (size <= STRETCH_BYTES)
        return size;
    size_t at = fuzz_pick(chance, size - STRETCH_BYTES);
    fuzz_mutate_bytes(data + at, 1 + fuzz_pick(chance, STRETCH_BYTES / 2), STRETCH_BYTES, chance);
    return size;
}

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

const struct fuzz_target rocpd_target = {.name = "rocpd", .run = run_database, .mutate = mutate_in_place};
const struct fuzz_target rocprof_target = {.name = "rocprof", .run = run_tables};
