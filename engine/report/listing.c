#include "engine/report/listing.h"

#include "engine/base/threads.h"

#include <stdlib.h>

/* Not a power of two, at which the columns' values of one row would all compete for one place in the cache.
 */
enum { MOST_BATCH_ROWS = BATCH_ROWS - 24 };
/* A piece is what one thread formats, and one call writes. */
enum { MOST_PIECE_ROWS = 2 * MOST_BATCH_ROWS, MOST_PIECE_BYTES = 8 << 20, OTHER_BYTES_A_CELL = 128 };
enum { ROWS_MEASURED_A_TASK = 64 * BATCH_ROWS, MEASURED_VALUE_BITS = 10 };

struct speller *listing_new_spellers(const struct listing *listing)
{
    struct speller *spellers = memory_zeroed(listing->count, sizeof *spellers);
    for (size_t i = 0; i < listing->count; i++)
        spellers[i].spelling = listing->spellings[i];
    return spellers;
}

void listing_free_spellers(const struct listing *listing, struct speller *spellers)
{
    for (size_t i = 0; spellers && i < listing->count; i++)
        speller_free(&spellers[i]);
    free(spellers);
}

struct cell listing_cell(const struct listing *listing, struct speller *spellers, size_t column,
                         int64_t value)
{
    if (value == VALUE_NULL)
        return (struct cell){.type = CELL_NULL};
    if (listing->spellings[column]) {
        struct buffer *text = speller_spell(&spellers[column], value);
        return (struct cell){.type = CELL_TEXT, .size = text->size, .text = buffer_string(text)};
    }
    if (listing->columns[column]->type == TYPE_INT)
        return (struct cell){.type = CELL_INT, .integer = value};
    if (listing->columns[column]->type == TYPE_REAL)
        return (struct cell){.type = CELL_REAL, .real = real_decode(value)};
    const struct dictionary_entry *entry = &listing->texts->entries[value];
    return (struct cell){.type = CELL_TEXT, .size = entry->size, .text = entry->text};
}

struct measuring {
    const struct listing *listing;
    struct printer *printer;
    size_t rows;
    struct extent *extents; /* for each worker, those of all columns */
};

/* Leaves only the two that can be widest, and returns how many that is. */
static size_t keep_extremes(int64_t *values, size_t count)
{
    int64_t least = 0, most = VALUE_NULL;
    for (size_t i = 0; i < count; i++) {
        least = values[i] < least && values[i] != VALUE_NULL ? values[i] : least;
        most = values[i] > most ? values[i] : most;
    }
    values[0] = most;
    values[1] = least;
    return least < 0 ? 2 : 1;
}

static void measure_part(void *context, size_t task, size_t worker)
{
    const struct measuring *measuring = context;
    const struct listing *listing = measuring->listing;
    const size_t column = task % listing->count, begin = task / listing->count * ROWS_MEASURED_A_TASK;
    const struct table_column *shown = &measuring->printer->columns[column];
    bool is_digits = listing->columns[column]->type == TYPE_INT && !listing->spellings[column] &&
                     shown->quantity != QUANTITY_TEXT && unit_keeps_integers(shown);
    struct extent *extent = &measuring->extents[worker * listing->count + column];
    struct speller *spellers = listing_new_spellers(listing);
    struct buffer scratch = {0};
    struct {
        int64_t value;
        bool is_set;
    } measured[1 << MEASURED_VALUE_BITS] = {0};
    for (size_t first = begin; first < begin + ROWS_MEASURED_A_TASK && first < measuring->rows;
         first += BATCH_ROWS) {
        int64_t values[BATCH_ROWS];
        size_t count = batch_size(first, measuring->rows);
        column_read(listing->columns[column], first, count, values);
        count = is_digits ? keep_extremes(values, count) : count;
        for (size_t i = 0; i < count; i++) {
            size_t place = listing_hash(values[i], MEASURED_VALUE_BITS);
            if (measured[place].is_set && measured[place].value == values[i])
                continue;
            measured[place].value = values[i];
            measured[place].is_set = true;
            struct cell cell = listing_cell(listing, spellers, column, values[i]);
            scratch.size = 0;
            printer_measure(measuring->printer, &scratch, column, &cell, extent);
        }
    }
    buffer_free(&scratch);
    listing_free_spellers(listing, spellers);
}

void listing_lay_out(const struct listing *listing, struct printer *printer, size_t rows)
{
    size_t tasks = (rows + ROWS_MEASURED_A_TASK - 1) / ROWS_MEASURED_A_TASK * listing->count;
    size_t extent_count = threads_for(tasks) * listing->count;
    struct extent *extents = memory_zeroed(extent_count, sizeof *extents);
    threads_run(tasks, measure_part, &(struct measuring){listing, printer, rows, extents});
    for (size_t i = listing->count; i < extent_count; i++) {
        struct extent *whole = &extents[i % listing->count];
        whole->widest = extents[i].widest > whole->widest ? extents[i].widest : whole->widest;
        whole->has_text |= extents[i].has_text;
    }
    printer->choice->format->lay_out(printer, extents);
    free(extents);
}

struct piece {
    struct row_writer *writer;
    struct buffer text;
    size_t rows;
};

struct printing {
    struct printer *printer;
    struct row_plan *plan;
    size_t first, end, piece_rows;
    struct piece *pieces; /* by slot */
    struct error *err;
};

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Fewer where rows can be long, so that memory stays bounded. */
static size_t rows_of_a_piece(const struct listing *listing, const struct printer *printer)
{
    size_t longest_row = 1;
    for (size_t i = 0; i < listing->count; i++) {
        const struct field *field = &printer->fields[i];
        size_t longest = 0;
        if (listing->spellings[i])
            longest = listing->spellings[i]->longest;
        else if (listing->columns[i]->type == TYPE_TEXT)
            longest = column_longest_text(listing->columns[i]);
        if (field->limit && field->limit < longest)
            longest = field->limit;
        longest_row += longest + field->width + OTHER_BYTES_A_CELL;
    }
    return smaller(MOST_PIECE_BYTES / longest_row + 1, MOST_PIECE_ROWS);
}

static void make_piece(void *context, size_t task, size_t slot)
{
    const struct printing *printing = context;
    struct piece piece = printing->pieces[slot]; /* a copy, since its neighbours are other threads' */
    size_t first = printing->first + task * printing->piece_rows;
    piece.rows = smaller(printing->end - first, printing->piece_rows);
    piece.writer = piece.writer ? piece.writer : row_writer_new(printing->plan);
    piece.text.size = 0;
    for (size_t done = 0; done < piece.rows; done += MOST_BATCH_ROWS)
        row_writer_add_batch(piece.writer, first + done, smaller(piece.rows - done, MOST_BATCH_ROWS),
                             &piece.text);
    printing->pieces[slot] = piece;
}

static bool write_piece(void *context, size_t task, size_t slot)
{
    (void)task;
    const struct printing *printing = context;
    const struct piece *piece = &printing->pieces[slot];
    return printer_write_rows(printing->printer, &piece->text, piece->rows, printing->err) &&
           !printing->printer->reader_left;
}

bool listing_print(const struct listing *listing, struct printer *printer, size_t first, struct error *err)
{
    size_t piece_rows = rows_of_a_piece(listing, printer);
    size_t tasks = (listing->rows - first + piece_rows - 1) / piece_rows, slots = threads_slots(tasks);
    struct printing printing = {.printer = printer,
                                .plan = row_plan_new(listing, printer, smaller(piece_rows, MOST_BATCH_ROWS)),
                                .first = first,
                                .end = listing->rows,
                                .piece_rows = piece_rows,
                                .pieces = memory_zeroed(slots, sizeof *printing.pieces),
                                .err = err};
    bool ok = threads_in_order(tasks, make_piece, write_piece, &printing) || printer->reader_left;
    for (size_t i = 0; i < slots; i++) {
        row_writer_free(printing.pieces[i].writer);
        buffer_free(&printing.pieces[i].text);
    }
    free(printing.pieces);
    row_plan_free(printing.plan);
    return ok;
}
