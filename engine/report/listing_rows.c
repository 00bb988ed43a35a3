/* Putting rows together quickly. Columns are taken in runs of neighbours. Most of a trace's repeat together,
 * as a kernel's grid, block and registers do, so a run's text is made once for each combination and then
 * copied. A sample of the rows decides the runs, and it bears only on speed. */
#include "engine/base/digits.h"
#include "engine/base/tuple_set.h"
#include "engine/report/listing.h"

#include <stdlib.h>

enum { SAMPLE_WINDOWS = 8, SAMPLE_ROWS = LISTING_LEAST_ROWS, MOST_DISTINCT_IN_SAMPLE = SAMPLE_ROWS / 8 };
enum { MEMO_ENTRIES_A_BATCH_ROW = 8, MOST_MEMO_BYTES = 2 << 20 };
/* Text is copied in whole chunks, so each buffer has this much room past its end. */
enum { CHUNK_BYTES = 32 };

enum run_kind {
    RUN_REPEATED, /* the only kind with several columns */
    RUN_DIGITS,   /* written straight into the row */
    RUN_PLAIN,    /* spelled text that needs no escaping */
    RUN_OTHER,
};

struct run {
    enum run_kind kind;
    size_t first, count; /* its columns */
    /* Of the first column's field. */
    struct buffer before, after, unknown; /* the last is all of it, for NULL */
    size_t width;
    char delimiter; /* of RUN_DIGITS, if that is all of its field; else 0 */
};

struct row_plan {
    const struct listing *listing;
    struct printer *printer;
    size_t batch_rows;
    unsigned memo_bits;
    size_t count;
    struct run runs[];
};

struct span {
    size_t at, size;
};

struct memo_entry {
    int64_t key;
    struct span span; /* `at` is 0 in a free entry */
};

/* A run's part of the batch at hand. */
struct run_texts {
    const int64_t *values; /* of its first column */
    struct buffer text;
    struct span *spans; /* in `text`, by row */
    struct memo_entry *memo;
    size_t remembered;
};

struct row_writer {
    const struct row_plan *plan;
    int64_t *values; /* each column's, end to end */
    struct speller *spellers;
    struct run_texts runs[];
};

/* Enough to tell all its values and NULL apart. */
static unsigned key_bits(const struct column *column)
{
    return column_is_constant(column) ? 0 : 64 - (unsigned)__builtin_clzll(column_spread(column) + 1);
}

ALSO_FOR_AVX2 static void add_to_keys(int64_t *restrict keys, const struct column *column,
                                      const int64_t *restrict values, size_t count)
{
    unsigned bits = key_bits(column);
    uint64_t base = (uint64_t)column->low - 1;
    for (size_t i = 0; bits && i < count; i++) {
        uint64_t code = values[i] == VALUE_NULL ? 0 : (uint64_t)values[i] - base;
        keys[i] = (int64_t)((uint64_t)keys[i] << (bits - 1) << 1 | code);
    }
}

static void read_sample(const struct column *column, int64_t sample[SAMPLE_ROWS])
{
    const size_t window = SAMPLE_ROWS / SAMPLE_WINDOWS;
    for (size_t i = 0; i < SAMPLE_WINDOWS; i++)
        column_read(column, column->rows / SAMPLE_WINDOWS * i, window, sample + i * window);
}

static bool repeats(const int64_t sample[SAMPLE_ROWS])
{
    struct tuple_set seen = {.width = 1};
    for (size_t i = 0; i < SAMPLE_ROWS && seen.count <= MOST_DISTINCT_IN_SAMPLE; i++)
        if (!i || sample[i] != sample[i - 1])
            tuple_set_add(&seen, &sample[i]);
    bool are_few = seen.count <= MOST_DISTINCT_IN_SAMPLE;
    tuple_set_clear(&seen);
    return are_few;
}

static enum run_kind kind_of_one_column(const struct row_plan *plan, size_t column, bool is_repeated)
{
    const struct field *field = &plan->printer->fields[column];
    const struct spelling *spelling = plan->listing->spellings[column];
    enum value_type type = plan->listing->columns[column]->type;
    bool is_as_given = !field->is_hidden && !field->limit;
    if (spelling && spelling->kind == SPELLING_PATH && !is_repeated)
        return spelling->is_plain && is_as_given && !field->width ? RUN_PLAIN : RUN_OTHER;
    if (spelling || type == TYPE_TEXT) /* escaping costs so much that a rare repeat pays */
        return RUN_REPEATED;
    if (type == TYPE_INT && is_as_given && !field->is_left_aligned &&
        unit_keeps_integers(&plan->printer->columns[column]))
        return RUN_DIGITS;
    return is_repeated ? RUN_REPEATED : RUN_OTHER;
}

static void start_run(struct row_plan *plan, size_t column, bool is_repeated)
{
    const struct field *field = &plan->printer->fields[column];
    struct run *run = &plan->runs[plan->count++];
    *run = (struct run){.kind = kind_of_one_column(plan, column, is_repeated),
                        .first = column,
                        .count = 1,
                        .width = field->width};
    const char *quote = run->kind == RUN_PLAIN && field->quote ? field->quote : "";
    buffer_format(&run->before, "%s%s", field->before ? field->before : "", quote);
    buffer_format(&run->after, "%s%s", quote, field->after ? field->after : "");
    printer_add_field(plan->printer, &run->unknown, column, &(struct cell){.type = CELL_NULL});
    if (run->kind == RUN_DIGITS && !run->before.size && !run->width && run->after.size == 1)
        run->delimiter = *run->after.data;
    buffer_room(&run->before, CHUNK_BYTES);
    buffer_room(&run->after, CHUNK_BYTES);
    buffer_room(&run->unknown, CHUNK_BYTES);
}

struct row_plan *row_plan_new(const struct listing *listing, struct printer *printer, size_t batch_rows)
{
    struct row_plan *plan = memory_zeroed(1, sizeof *plan + listing->count * sizeof *plan->runs);
    *plan = (struct row_plan){.listing = listing, .printer = printer, .batch_rows = batch_rows};
    while ((size_t)1 << plan->memo_bits < batch_rows * MEMO_ENTRIES_A_BATCH_ROW)
        plan->memo_bits++;
    int64_t sample[SAMPLE_ROWS], keys[SAMPLE_ROWS]; /* the keys are the last run's */
    unsigned bits = 0;
    bool may_grow = false;
    for (size_t i = 0; i < listing->count; i++) {
        const struct column *column = listing->columns[i];
        read_sample(column, sample);
        bits += key_bits(column);
        if (may_grow && bits <= 64) {
            add_to_keys(keys, column, sample, SAMPLE_ROWS);
            if (repeats(keys)) {
                struct run *run = &plan->runs[plan->count - 1];
                run->kind = RUN_REPEATED;
                run->delimiter = '\0';
                run->count++;
                continue;
            }
        }
        may_grow = repeats(sample);
        start_run(plan, i, may_grow);
        bits = key_bits(column);
        add_to_keys(memset(keys, 0, sizeof keys), column, sample, SAMPLE_ROWS);
    }
    return plan;
}

void row_plan_free(struct row_plan *plan)
{
    for (struct run *run = plan->runs; run < plan->runs + plan->count; run++) {
        buffer_free(&run->before);
        buffer_free(&run->after);
        buffer_free(&run->unknown);
    }
    free(plan);
}

struct row_writer *row_writer_new(const struct row_plan *plan)
{
    struct row_writer *writer = memory_zeroed(1, sizeof *writer + plan->count * sizeof *writer->runs);
    writer->plan = plan;
    writer->values = memory_zeroed(plan->listing->count * plan->batch_rows, sizeof *writer->values);
    writer->spellers = listing_new_spellers(plan->listing);
    for (size_t i = 0; i < plan->count; i++) {
        if (plan->runs[i].kind != RUN_DIGITS)
            writer->runs[i].spans = memory_zeroed(plan->batch_rows, sizeof(struct span));
        if (plan->runs[i].kind == RUN_REPEATED)
            writer->runs[i].memo = memory_zeroed((size_t)1 << plan->memo_bits, sizeof(struct memo_entry));
    }
    return writer;
}

void row_writer_free(struct row_writer *writer)
{
    if (!writer)
        return;
    for (struct run_texts *texts = writer->runs; texts < writer->runs + writer->plan->count; texts++) {
        buffer_free(&texts->text);
        free(texts->spans);
        free(texts->memo);
    }
    listing_free_spellers(writer->plan->listing, writer->spellers);
    free(writer->values);
    free(writer);
}

/* Formats one row of a run, in a batch of `count`. */
static struct span add_fields(const struct row_writer *writer, const struct run *run, struct run_texts *texts,
                              size_t row, size_t count)
{
    size_t start = texts->text.size;
    for (size_t i = 0; i < run->count; i++) {
        struct cell cell = listing_cell(writer->plan->listing, writer->spellers, run->first + i,
                                        texts->values[i * count + row]);
        printer_add_field(writer->plan->printer, &texts->text, run->first + i, &cell);
    }
    return (struct span){start, texts->text.size - start};
}

static void find_repeated(const struct row_writer *writer, const struct run *run, struct run_texts *texts,
                          size_t count)
{
    const unsigned bits = writer->plan->memo_bits;
    const size_t mask = ((size_t)1 << bits) - 1;
    struct memo_entry *memo = texts->memo;
    if (texts->remembered > mask / 2 || texts->text.size > MOST_MEMO_BYTES) {
        memset(memo, 0, (mask + 1) * sizeof *memo);
        texts->remembered = texts->text.size = 0;
    }
    if (!texts->text.size)
        buffer_byte(&texts->text, '\0');
    int64_t combined[BATCH_ROWS];
    const int64_t *keys = run->count == 1 ? texts->values : memset(combined, 0, count * sizeof *combined);
    for (size_t i = 0; run->count > 1 && i < run->count; i++)
        add_to_keys(combined, writer->plan->listing->columns[run->first + i], texts->values + i * count,
                    count);
    struct span *spans = texts->spans;
    for (size_t row = 0; row < count; row++) {
        size_t place = listing_hash(keys[row], bits);
        while (memo[place].key != keys[row] && memo[place].span.at)
            place = (place + 1) & mask;
        if (!memo[place].span.at) {
            memo[place] = (struct memo_entry){keys[row], add_fields(writer, run, texts, row, count)};
            texts->remembered++;
        }
        spans[row] = memo[place].span;
    }
}

static void spell_each(const struct row_writer *writer, const struct run *run, struct run_texts *texts,
                       size_t count)
{
    size_t ends[BATCH_ROWS];
    texts->text.size = 0;
    speller_spell_plain(&writer->spellers[run->first], texts->values, count, &texts->text, ends);
    for (size_t row = 0, start = 0; row < count; start = ends[row++])
        texts->spans[row] = (struct span){start, ends[row] - start};
}

static void format_each(const struct row_writer *writer, const struct run *run, struct run_texts *texts,
                        size_t count)
{
    texts->text.size = 0;
    buffer_add(&texts->text, run->unknown.data, run->unknown.size);
    for (size_t row = 0; row < count; row++)
        texts->spans[row] = texts->values[row] == VALUE_NULL ? (struct span){0, run->unknown.size}
                                                             : add_fields(writer, run, texts, row, count);
}

/* Returns the most bytes that the run adds to the batch. */
static size_t prepare_run(const struct row_writer *writer, const struct run *run, struct run_texts *texts,
                          size_t count)
{
    texts->values = writer->values + run->first * count;
    if (run->kind == RUN_DIGITS)
        return count * (run->unknown.size + DIGITS_MOST);
    if (run->kind == RUN_REPEATED)
        find_repeated(writer, run, texts, count);
    else if (run->kind == RUN_PLAIN)
        spell_each(writer, run, texts, count);
    else
        format_each(writer, run, texts, count);
    buffer_room(&texts->text, CHUNK_BYTES);
    size_t bytes =
        run->kind == RUN_PLAIN ? count * (run->before.size + run->after.size + run->unknown.size) : 0;
    for (size_t row = 0; row < count; row++)
        bytes += texts->spans[row].size;
    return bytes;
}

static inline char *copy_chunks(char *to, const char *from, size_t size)
{
    memcpy(to, from, CHUNK_BYTES);
    for (size_t at = CHUNK_BYTES; at < size; at += CHUNK_BYTES)
        memcpy(to + at, from + at, CHUNK_BYTES);
    return to + size;
}

static inline char *add_digits(char *at, const struct run *run, int64_t value)
{
    if (value == VALUE_NULL)
        return copy_chunks(at, run->unknown.data, run->unknown.size);
    if (run->before.size)
        at = copy_chunks(at, run->before.data, run->before.size);
    char *end = digits_write_signed(at, value);
    if ((size_t)(end - at) < run->width) {
        char *start = at + (run->width - (size_t)(end - at));
        for (; at < start; at += CHUNK_BYTES)
            memset(at, ' ', CHUNK_BYTES);
        end = digits_write_signed(start, value);
    }
    return copy_chunks(end, run->after.data, run->after.size);
}

static inline char *add_plain(char *at, const struct run *run, const char *text, size_t size)
{
    if (!size)
        return copy_chunks(at, run->unknown.data, run->unknown.size);
    if (run->before.size)
        at = copy_chunks(at, run->before.data, run->before.size);
    return copy_chunks(copy_chunks(at, text, size), run->after.data, run->after.size);
}

ALSO_FOR_AVX2 static char *join_runs(const struct row_writer *writer, size_t count, char *at)
{
    const struct run *runs = writer->plan->runs;
    const size_t run_count = writer->plan->count;
    const bool trims_lines = writer->plan->printer->trims_lines;
    for (size_t row = 0; row < count; row++) {
        const char *line = at;
        for (size_t i = 0; i < run_count; i++) {
            const struct run_texts *texts = &writer->runs[i];
            const char delimiter = runs[i].delimiter;
            if (delimiter && texts->values[row] >= 0) {
                at = digits_write(at, (uint64_t)texts->values[row]);
                *at++ = delimiter;
            } else if (runs[i].kind == RUN_DIGITS) {
                at = add_digits(at, &runs[i], texts->values[row]);
            } else if (runs[i].kind == RUN_PLAIN) {
                at = add_plain(at, &runs[i], texts->text.data + texts->spans[row].at, texts->spans[row].size);
            } else {
                at = copy_chunks(at, texts->text.data + texts->spans[row].at, texts->spans[row].size);
            }
        }
        if (!trims_lines)
            continue;
        while (at > line && at[-1] == ' ')
            at--;
        *at++ = '\n';
    }
    return at;
}

void row_writer_add_batch(struct row_writer *writer, size_t first, size_t count, struct buffer *out)
{
    const struct row_plan *plan = writer->plan;
    columns_read(plan->listing->columns, plan->listing->count, first, count, writer->values);
    size_t bytes = count + CHUNK_BYTES + DIGITS_ROOM;
    for (size_t i = 0; i < plan->count; i++)
        bytes += prepare_run(writer, &plan->runs[i], &writer->runs[i], count);
    char *start = buffer_room(out, bytes);
    out->size += (size_t)(join_runs(writer, count, start) - start);
}
