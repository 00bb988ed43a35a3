/* Many rows are cut into runs, which are sorted on threads and then merged. A run gets a radix sort by the
 * first key; each stretch of ties is then sorted by the next key, and so on. A long run is first dealt into
 * buckets, so that only a window of rows ever has its keys spelled out. */
#include "engine/table/sort.h"

#include "engine/base/threads.h"
#include "engine/table/column_writer.h"
#include "engine/table/sort_merge.h"

#include <stdlib.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, SHORT_RUN = 96, WINDOW_ROWS = 32768 };
enum { LEAST_LONG_RUN = 1 << 21, MOST_LONG_RUNS = 256 };

struct sorter {
    struct workspace scratch;
    struct sort_key *keys; /* text is replaced by its rank when first needed */
    size_t key_count;
    uint32_t *rows;
    /* For one window. */
    uint32_t *spare_rows;
    uint64_t *codes, *spare_codes;
};

static int compare_texts(const void *a, const void *b, void *texts)
{
    return strcmp(dictionary_text(texts, *(const int64_t *)a), dictionary_text(texts, *(const int64_t *)b));
}

/* Lists the ids that the column has, and returns how many. Where few are possible, it lists those unread. */
static size_t list_texts(const struct column *text, size_t limit, const struct dictionary *texts,
                         int64_t *ids)
{
    enum { ROWS_A_COMPARED_TEXT = 256 };
    size_t used = 0;
    if (limit <= text->rows / ROWS_A_COMPARED_TEXT && limit <= texts->count) {
        for (; used < limit; used++)
            ids[used] = (int64_t)used;
        return used;
    }
    bool *seen = memory_zeroed(limit, sizeof *seen);
    int64_t batch[BATCH_ROWS];
    for (size_t first = 0; first < text->rows; first += BATCH_ROWS) {
        size_t count = batch_size(first, text->rows);
        column_read(text, first, count, batch);
        for (size_t i = 0; i < count; i++) {
            if (batch[i] != VALUE_NULL && !seen[batch[i]]) {
                seen[batch[i]] = true;
                ids[used++] = batch[i];
            }
        }
    }
    free(seen);
    return used;
}

static struct column *text_ranks(struct workspace *space, struct column *text)
{
    size_t limit = text->low <= text->high ? (size_t)text->high + 1 : 0;
    int64_t *ids = memory_zeroed(limit, sizeof *ids);
    size_t used = list_texts(text, limit, space->texts, ids);
    qsort_r(ids, used, sizeof *ids, compare_texts, space->texts);
    struct column *ranks = column_new(space, TYPE_INT, limit, 0, (int64_t)used - 1);
    for (size_t i = 0; i < used; i++)
        column_set(ranks, (size_t)ids[i], (int64_t)i);
    free(ids);
    return column_lookup(space, text, ranks);
}

/* Fills in codes whose unsigned order is the wanted one, and says whether they are in it already. */
static bool load_codes(struct sorter *sorter, struct sort_key *key, const uint32_t *rows, size_t total,
                       uint64_t *codes)
{
    if (key->column->type == TYPE_TEXT)
        key->column = text_ranks(&sorter->scratch, key->column);
    uint64_t flip = key->descending ? (uint64_t)INT64_MAX : (uint64_t)INT64_MAX + 1, previous = 0;
    bool in_order = true;
    for (size_t first = 0; first < total; first += BATCH_ROWS) {
        size_t count = batch_size(first, total);
        int64_t *batch = (int64_t *)codes + first;
        for (size_t i = 0; i < count; i++)
            batch[i] = rows[first + i];
        column_gather(key->column, batch, count, batch);
        for (size_t i = first; i < first + count; i++) {
            codes[i] ^= flip;
            in_order &= codes[i] >= previous;
            previous = codes[i];
        }
    }
    return in_order;
}

/* Gives up, leaving a stable partial order, once it has moved `budget` rows. Traces are mostly in order
 * already, and for them this beats any general sort. */
static bool insertion_sort(uint64_t *codes, uint32_t *rows, size_t count, size_t budget)
{
    for (size_t i = 1; i < count; i++) {
        uint64_t code = codes[i];
        uint32_t row = rows[i];
        size_t at = i;
        for (; at > 0 && codes[at - 1] > code; at--) {
            codes[at] = codes[at - 1];
            rows[at] = rows[at - 1];
        }
        codes[at] = code;
        rows[at] = row;
        if (i - at > budget)
            return false;
        budget -= i - at;
    }
    return true;
}

static void radix_sort(struct sorter *sorter, uint64_t *codes, uint32_t *rows, size_t count)
{
    uint64_t *other_codes = sorter->spare_codes, least = UINT64_MAX, varying = 0;
    uint32_t *other_rows = sorter->spare_rows;
    for (size_t i = 0; i < count; i++)
        least = codes[i] < least ? codes[i] : least;
    for (size_t i = 0; i < count; i++)
        varying |= codes[i] -= least;
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if (!(varying >> shift & (DIGITS - 1)))
            continue;
        uint32_t places[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            places[(codes[i] >> shift & (DIGITS - 1)) + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            places[digit] += places[digit - 1];
        for (size_t i = 0; i < count; i++) {
            uint32_t place = places[codes[i] >> shift & (DIGITS - 1)]++;
            other_codes[place] = codes[i];
            other_rows[place] = rows[i];
        }
        uint64_t *read_codes = codes;
        uint32_t *read_rows = rows;
        codes = other_codes, rows = other_rows;
        other_codes = read_codes, other_rows = read_rows;
    }
    if (codes == sorter->spare_codes) {
        memcpy(other_codes, codes, count * sizeof *codes);
        memcpy(other_rows, rows, count * sizeof *rows);
    }
}

/* `codes` has room for `count`, which is at most a window. */
static void sort_window(struct sorter *sorter, size_t key, uint32_t *rows, size_t count, uint64_t *codes)
{
    if (!load_codes(sorter, &sorter->keys[key], rows, count, codes) &&
        !insertion_sort(codes, rows, count, count <= SHORT_RUN ? SIZE_MAX : count * 8))
        radix_sort(sorter, codes, rows, count);
    for (size_t begin = 0, end; key + 1 < sorter->key_count && begin < count; begin = end) {
        for (end = begin + 1; end < count && codes[end] == codes[begin];)
            end++;
        if (end - begin > 1)
            sort_window(sorter, key + 1, rows + begin, end - begin, codes + begin);
    }
}

static void sort_run(struct sorter *sorter, size_t key, uint32_t *rows, size_t count);

/* A long run's codes, stored compactly. As a column holds signed values, their top bits are flipped. */
struct long_run {
    struct workspace space;
    struct column *codes;
    uint64_t least, most;
    bool in_order;
};

static void load_long_run(struct sorter *sorter, size_t key, const uint32_t *rows, size_t total,
                          struct long_run *run)
{
    struct column_writer *writer = column_writer_new(&run->space, TYPE_INT);
    uint64_t *codes = sorter->codes, previous = 0;
    run->in_order = true;
    for (size_t first = 0; first < total; first += BATCH_ROWS) {
        size_t count = batch_size(first, total);
        run->in_order &=
            load_codes(sorter, &sorter->keys[key], rows + first, count, codes) && codes[0] >= previous;
        previous = codes[count - 1];
        for (size_t i = 0; i < count; i++)
            codes[i] ^= (uint64_t)INT64_MIN;
        column_writer_add_all(writer, (const int64_t *)codes, count);
    }
    run->codes = column_writer_finish(writer);
    run->least = (uint64_t)(run->codes->has_no_nulls ? run->codes->low : VALUE_NULL);
    run->most = (uint64_t)run->codes->high;
}

static void sort_ties(struct sorter *sorter, size_t key, uint32_t *rows, const struct column *codes)
{
    int64_t *batch = memory_resize(NULL, BATCH_ROWS, sizeof *batch), previous = 0;
    size_t begin = 0;
    for (size_t row = 0; key + 1 < sorter->key_count && row < codes->rows; row++) {
        if (row % BATCH_ROWS == 0)
            column_read(codes, row, batch_size(row, codes->rows), batch);
        if (batch[row % BATCH_ROWS] == previous)
            continue;
        if (row - begin > 1)
            sort_run(sorter, key + 1, rows + begin, row - begin);
        previous = batch[row % BATCH_ROWS];
        begin = row;
    }
    free(batch);
    sort_run(sorter, key + 1, rows + begin, codes->rows - begin);
}

/* Deals the rows, stably, by the top bits of their codes, and fills in where each bucket ends. */
static void distribute(struct long_run *run, uint32_t *rows, unsigned shift, uint32_t ends[DIGITS + 1])
{
    size_t total = run->codes->rows;
    struct column_writer *writer = column_writer_new(&run->space, TYPE_INT);
    int64_t codes[BATCH_ROWS], batch[BATCH_ROWS];
    for (size_t first = 0; first < total; first += BATCH_ROWS) {
        size_t count = batch_size(first, total);
        column_read(run->codes, first, count, codes);
        for (size_t i = 0; i < count; i++) {
            ends[(((uint64_t)codes[i] - run->least) >> shift) + 1]++;
            batch[i] = rows[first + i];
        }
        column_writer_add_all(writer, batch, count);
    }
    const struct column *undealt = column_writer_finish(writer);
    for (size_t digit = 1; digit < DIGITS; digit++)
        ends[digit] += ends[digit - 1];
    for (size_t first = 0; first < total; first += BATCH_ROWS) {
        size_t count = batch_size(first, total);
        column_read(run->codes, first, count, codes);
        column_read(undealt, first, count, batch);
        for (size_t i = 0; i < count; i++)
            rows[ends[((uint64_t)codes[i] - run->least) >> shift]++] = (uint32_t)batch[i];
    }
}

static void sort_long_run(struct sorter *sorter, size_t key, uint32_t *rows, size_t count)
{
    struct long_run run = {0};
    load_long_run(sorter, key, rows, count, &run);
    if (run.in_order) {
        sort_ties(sorter, key, rows, run.codes);
        pool_clear(&run.space.pool);
        return;
    }
    int bits = 64 - __builtin_clzll(run.most - run.least);
    unsigned shift = bits > DIGIT_BITS ? (unsigned)bits - DIGIT_BITS : 0;
    uint32_t *ends = memory_zeroed(DIGITS + 1, sizeof *ends);
    distribute(&run, rows, shift, ends);
    pool_clear(&run.space.pool);
    for (size_t digit = 0, begin = 0; digit < DIGITS; begin = ends[digit++]) {
        while (shift && digit + 1 < DIGITS && ends[digit + 1] - begin <= WINDOW_ROWS)
            digit++;
        sort_run(sorter, shift ? key : key + 1, rows + begin, ends[digit] - begin);
    }
    free(ends);
}

static void sort_run(struct sorter *sorter, size_t key, uint32_t *rows, size_t count)
{
    if (key < sorter->key_count && count > WINDOW_ROWS)
        sort_long_run(sorter, key, rows, count);
    else if (key < sorter->key_count && count > 1)
        sort_window(sorter, key, rows, count, sorter->codes);
}

struct sort {
    struct workspace scratch;
    struct sort_key *keys;
    size_t key_count, rows, run_rows;
    struct sorter *sorters; /* by slot */
    struct order_writer runs;
};

static size_t run_length(const struct sort *sort, size_t run)
{
    size_t rest = sort->rows - run * sort->run_rows;
    return rest < sort->run_rows ? rest : sort->run_rows;
}

static void make_run(void *context, size_t run, size_t slot)
{
    const struct sort *sort = context;
    struct sorter *sorter = &sort->sorters[slot];
    size_t count = run_length(sort, run);
    if (!sorter->rows) {
        size_t longest = run_length(sort, 0), window = longest < WINDOW_ROWS ? longest : WINDOW_ROWS;
        struct pool *pool = &sorter->scratch.pool;
        *sorter = (struct sorter){{.texts = sort->scratch.texts}, sort->keys, .key_count = sort->key_count};
        sorter->codes = pool_zeroed(pool, window, sizeof *sorter->codes);
        sorter->spare_codes = pool_zeroed(pool, window, sizeof *sorter->codes);
        sorter->spare_rows = pool_zeroed(pool, window, sizeof *sorter->rows);
        sorter->rows = pool_zeroed(pool, longest, sizeof *sorter->rows);
    }
    for (size_t i = 0, first = run * sort->run_rows; i < count; i++)
        sorter->rows[i] = (uint32_t)(first + i);
    sort_run(sorter, 0, sorter->rows, count);
}

static bool take_run(void *context, size_t run, size_t slot)
{
    struct sort *sort = context;
    const uint32_t *rows = sort->sorters[slot].rows;
    int64_t batch[BATCH_ROWS];
    for (size_t first = 0, total = run_length(sort, run); first < total; first += BATCH_ROWS) {
        size_t count = batch_size(first, total);
        for (size_t i = 0; i < count; i++)
            batch[i] = rows[first + i];
        order_writer_add(&sort->runs, batch, count);
    }
    return true;
}

/* Whether, in a sample, rows seldom go far back to follow each other. So it is with the events of threads or
 * streams by time, and then runs hardly overlap. */
static bool is_orderly(struct sort *sort)
{
    enum { SAMPLE_ROWS = 4096, FAR_ROWS = 256, MOST_JUMPS = SAMPLE_ROWS / 16 };
    struct sorter sorter = {0};
    struct sort sample = *sort;
    sample.run_rows = SAMPLE_ROWS;
    sample.sorters = &sorter;
    make_run(&sample, sort->rows / SAMPLE_ROWS / 2, 0);
    size_t jumps = 0;
    for (size_t i = 1; i < SAMPLE_ROWS; i++)
        jumps += sorter.rows[i] + FAR_ROWS < sorter.rows[i - 1];
    pool_clear(&sorter.scratch.pool);
    return jumps <= MOST_JUMPS;
}

/* Runs that overlap are dear to merge, so those are made long and few. */
static void choose_runs(struct sort *sort)
{
    sort->run_rows = (size_t)2 * WINDOW_ROWS;
    if (sort->rows <= sort->run_rows)
        return;
    for (struct sort_key *key = sort->keys; key < sort->keys + sort->key_count; key++)
        if (key->column->type == TYPE_TEXT) /* threads must not do this */
            key->column = text_ranks(&sort->scratch, key->column);
    size_t share = sort->rows / MOST_LONG_RUNS;
    if (is_orderly(sort))
        sort->run_rows = WINDOW_ROWS;
    else
        sort->run_rows = share > LEAST_LONG_RUN ? share : LEAST_LONG_RUN;
}

/* The keys of long runs are stored in their new order, so that the merge reads each straight through. */
static struct column *merge_runs(struct workspace *space, struct sort *sort, struct column *runs)
{
    for (struct sort_key *key = sort->keys; key < sort->keys + sort->key_count; key++) {
        key->column = column_lookup(&sort->scratch, runs, key->column);
        if (sort->run_rows > WINDOW_ROWS)
            key->column = column_materialize(&sort->scratch, key->column);
    }
    return sort_merge(space, runs, sort->run_rows, sort->keys, sort->key_count);
}

struct column *sort_rows(struct workspace *space, const struct sort_key *keys, size_t key_count)
{
    struct sort sort = {.scratch.texts = space->texts, .rows = keys[0].column->rows};
    sort.keys = pool_zeroed(&sort.scratch.pool, key_count, sizeof *keys);
    for (size_t k = 0; k < key_count; k++)
        if (!column_is_constant(keys[k].column))
            sort.keys[sort.key_count++] = keys[k];
    choose_runs(&sort);
    size_t runs = (sort.rows + sort.run_rows - 1) / sort.run_rows, slots = threads_slots(runs);
    sort.sorters = pool_zeroed(&sort.scratch.pool, slots, sizeof *sort.sorters);
    sort.runs.space = runs > 1 ? &sort.scratch : space;
    threads_in_order(runs, make_run, take_run, &sort);
    for (size_t slot = 0; slot < slots; slot++)
        pool_clear(&sort.sorters[slot].scratch.pool);
    struct column *order = order_writer_finish(&sort.runs);
    order = runs > 1 ? merge_runs(space, &sort, order) : order;
    pool_clear(&sort.scratch.pool);
    return order;
}
