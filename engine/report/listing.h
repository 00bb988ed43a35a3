/* Printing a long table from its columns, on threads. The bytes are those of printing it row by row. */
#ifndef GPUAN_REPORT_LISTING_H
#define GPUAN_REPORT_LISTING_H

#include "engine/output/printer.h"
#include "engine/table/spelled.h"

/* Fewer rows are not worth the preparation. */
enum { LISTING_LEAST_ROWS = 4096 };

struct listing {
    size_t rows, count;
    const struct column **columns;     /* ready; for a spelled column, its codes */
    const struct spelling **spellings; /* NULL for each of the others */
    const struct dictionary *texts;
};

static inline size_t listing_hash(int64_t value, unsigned bits)
{
    return (uint64_t)value * UINT64_C(0x9E3779B97F4A7C15) >> (64 - bits);
}

/* listing.c */

/* One for each column. */
struct speller *listing_new_spellers(const struct listing *listing);
void listing_free_spellers(const struct listing *listing, struct speller *spellers);
/* It has no `text_key`, and is valid until the column's speller is used again. */
struct cell listing_cell(const struct listing *listing, struct speller *spellers, size_t column,
                         int64_t value);

/* Gives the printer's format the extents of the first `rows`. */
void listing_lay_out(const struct listing *listing, struct printer *printer, size_t rows);
/* Prints the rows from `first` on. The printer has `fields`, and a column for each of the listing's. */
bool listing_print(const struct listing *listing, struct printer *printer, size_t first, struct error *err);

/* listing_rows.c */

/* How rows are put together, in batches of at most `batch_rows`. Threads may share it. */
struct row_plan *row_plan_new(const struct listing *listing, struct printer *printer, size_t batch_rows);
void row_plan_free(struct row_plan *plan);

/* What one thread needs to follow a plan. */
struct row_writer *row_writer_new(const struct row_plan *plan);
void row_writer_add_batch(struct row_writer *writer, size_t first, size_t count, struct buffer *out);
void row_writer_free(struct row_writer *writer);

#endif
