#include "engine/table/sort_merge.h"

#include "engine/table/column_writer.h"

#include <stdlib.h>

/* Every run may hold a batch at once, so they are short. */
enum { CURSOR_ROWS = 256 };

/* A record is a row's keys, made to sort ascending, and then its number, which settles ties. */
struct cursor {
    const int64_t *head, *last; /* records */
    int64_t *batch;
    size_t next, end; /* the places in the runs that are yet to be read */
};

struct merge {
    const struct column *runs;
    const struct sort_key *keys;
    size_t key_count;
    struct cursor *heap; /* the least head is on top */
    size_t count;
    struct order_writer out;
    size_t held;
    int64_t rows[BATCH_ROWS]; /* on their way out */
};

static inline bool precedes(const int64_t *record, const int64_t *other)
{
    while (*record == *other)
        record++, other++;
    return *record < *other;
}

static void read_records(const struct merge *merge, size_t first, size_t count, int64_t *records)
{
    int64_t values[CURSOR_ROWS];
    for (size_t k = 0; k <= merge->key_count; k++) {
        bool is_key = k < merge->key_count;
        int64_t flip = is_key && merge->keys[k].descending ? -1 : 0;
        column_read(is_key ? merge->keys[k].column : merge->runs, first, count, values);
        for (size_t i = 0; i < count; i++)
            records[i * (merge->key_count + 1) + k] = values[i] ^ flip;
    }
}

static void load(const struct merge *merge, struct cursor *cursor, size_t count)
{
    size_t width = merge->key_count + 1;
    cursor->head = cursor->batch = memory_resize(cursor->batch, count * width, sizeof *cursor->batch);
    cursor->last = cursor->head + (count - 1) * width;
    read_records(merge, cursor->next, count, cursor->batch);
    cursor->next += count;
}

static void flush(struct merge *merge)
{
    order_writer_add(&merge->out, merge->rows, merge->held);
    merge->held = 0;
}

static inline size_t lesser_child(const struct merge *merge, size_t at)
{
    size_t child = 2 * at + 1;
    return child +
           (child + 1 < merge->count && precedes(merge->heap[child + 1].head, merge->heap[child].head));
}

static inline void sift_down(struct merge *merge, size_t at)
{
    struct cursor *heap = merge->heap, sinking = heap[at];
    for (size_t child;
         (child = lesser_child(merge, at)) < merge->count && precedes(heap[child].head, sinking.head);
         at = child)
        heap[at] = heap[child];
    heap[at] = sinking;
}

/* Runs of a trace hardly overlap, so most batches go out whole, on the evidence of their last row. */
static void refill_top(struct merge *merge)
{
    struct cursor *top = merge->heap;
    size_t rival = lesser_child(merge, 0);
    for (size_t count; (count = batch_size(top->next, top->end)); top->next += count) {
        read_records(merge, top->next + count - 1, 1, top->batch);
        if (rival < merge->count && !precedes(top->batch, merge->heap[rival].head)) {
            load(merge, top, count < CURSOR_ROWS ? count : CURSOR_ROWS);
            return;
        }
        flush(merge);
        column_read(merge->runs, top->next, count, merge->rows);
        order_writer_add(&merge->out, merge->rows, count);
    }
    free(top->batch);
    *top = merge->heap[--merge->count];
}

/* Takes the top's head, and what follows it in the batch for as long as no other run comes between. */
static void take_from_top(struct merge *merge)
{
    struct cursor *top = merge->heap;
    size_t rival = lesser_child(merge, 0), key_count = merge->key_count;
    const int64_t *head = top->head, *bound = rival < merge->count ? merge->heap[rival].head : NULL;
    do {
        merge->rows[merge->held++] = head[key_count];
        if (merge->held == BATCH_ROWS)
            flush(merge);
        if (head == top->last) {
            refill_top(merge);
            return;
        }
        head += key_count + 1;
    } while (!bound || precedes(head, bound));
    top->head = head;
}

struct column *sort_merge(struct workspace *space, const struct column *runs, size_t run_rows,
                          const struct sort_key *keys, size_t key_count)
{
    size_t count = (runs->rows + run_rows - 1) / run_rows;
    struct merge merge = {
        runs, keys, key_count, memory_zeroed(count, sizeof *merge.heap), count, .out.space = space};
    for (size_t run = count; run-- > 0;) {
        merge.heap[run].next = run * run_rows;
        merge.heap[run].end = run + 1 < count ? (run + 1) * run_rows : runs->rows;
        load(&merge, &merge.heap[run], 1);
        sift_down(&merge, run);
    }
    for (; merge.count; sift_down(&merge, 0))
        take_from_top(&merge);
    flush(&merge);
    free(merge.heap);
    return order_writer_finish(&merge.out);
}
