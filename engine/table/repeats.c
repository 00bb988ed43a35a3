/* Makes a sequence of each group's rows, and takes loops out of it, the largest first. */
#include "engine/table/column_writer.h"
#include "engine/table/repeats_parts.h"

#include <stdlib.h>

/* The search stops when it has read this many times the sequence, and ignores what is less than that share of
 * it. */
enum { MOST_READINGS = 8, LEAST_SHARE = 500 };

struct finder {
    struct sequence sequence;
    const uint32_t *rows;  /* of the group */
    uint32_t *item_starts; /* in `rows`, with one more for the end */
    uint64_t *contents;    /* each symbol's hash, which is the same in every group */
    size_t budget;         /* items that may yet be searched */
    bool is_twice;
    struct column_writer *first_row, *last_row, *body, *twice;
};

/* `last_in_lane` has, for each lane, a position in all groups' rows plus one. `base` is this group's first.
 */
static void read_sequence(struct finder *finder, struct pool *pool, const struct repeat_search *search,
                          size_t count, size_t base, size_t *last_in_lane)
{
    struct sequence *sequence = &finder->sequence;
    *sequence = (struct sequence){.symbols = pool_zeroed(pool, count, sizeof(uint32_t)),
                                  .lane_gaps = pool_zeroed(pool, count, sizeof(uint32_t)),
                                  .times = pool_zeroed(pool, count, sizeof(int64_t))};
    finder->item_starts = pool_zeroed(pool, count + 1, sizeof(uint32_t));
    struct tuple_set alphabet = {.width = 1};
    uint64_t content = 0;
    int64_t rows[BATCH_ROWS], values[BATCH_ROWS], lanes[BATCH_ROWS], times[BATCH_ROWS];
    for (size_t place = 0; place < count; place++) {
        size_t i = place % BATCH_ROWS;
        if (!i) {
            size_t size = batch_size(place, count);
            for (size_t j = 0; j < size; j++)
                rows[j] = finder->rows[place + j];
            column_gather(search->values, rows, size, values);
            column_gather(search->lanes->group_of_row, rows, size, lanes);
            column_gather(search->times, rows, size, times);
        }
        if (!place || times[i] != sequence->times[sequence->length - 1]) {
            size_t item = sequence->length++, *last = &last_in_lane[lanes[i]];
            if (item)
                sequence->symbols[item - 1] =
                    (uint32_t)tuple_set_add(&alphabet, &(int64_t){(int64_t)content});
            content = 0;
            finder->item_starts[item] = (uint32_t)place;
            sequence->times[item] = times[i];
            sequence->lane_gaps[item] = *last > base ? (uint32_t)(base + item + 1 - *last) : 0;
            *last = base + item + 1;
        }
        content += hash_step(0, (uint64_t)values[i]);
    }
    sequence->symbols[sequence->length - 1] =
        (uint32_t)tuple_set_add(&alphabet, &(int64_t){(int64_t)content});
    finder->item_starts[sequence->length] = (uint32_t)count;
    sequence->counts = pool_zeroed(pool, alphabet.count, sizeof(uint32_t));
    sequence->scratch = pool_zeroed(pool, alphabet.count, sizeof(uint32_t));
    finder->contents = pool_zeroed(pool, alphabet.count, sizeof(uint64_t));
    for (size_t i = 0; i < alphabet.count; i++)
        finder->contents[i] = (uint64_t)alphabet.tuples[i];
    tuple_set_clear(&alphabet);
    for (size_t i = 0; i < sequence->length; i++)
        sequence->counts[sequence->symbols[i]]++;
}

/* Whether some item that occurs just twice marks two equal stretches, which are half of the sequence or more.
 */
static bool is_twice(const struct sequence *sequence)
{
    enum { MOST_TRIES = 8 };
    const uint32_t *symbols = sequence->symbols;
    for (size_t first = 0, tries = 0; first < sequence->length && tries < MOST_TRIES; first++) {
        if (sequence->counts[symbols[first]] != 2)
            continue;
        tries++;
        size_t period = 1, from = first, to = first;
        while (first + period < sequence->length && symbols[first + period] != symbols[first])
            period++;
        if (first + period == sequence->length || 4 * period < sequence->length)
            continue;
        while (from > 0 && symbols[from - 1] == symbols[from - 1 + period])
            from--;
        while (to + period < sequence->length && symbols[to] == symbols[to + period])
            to++;
        if (to - from >= period)
            return true;
    }
    return false;
}

static void write_turns(struct finder *finder, struct stretch usual, const struct positions *edges)
{
    uint64_t body = 0;
    for (size_t at = usual.first; at < usual.end; at++)
        body += finder->contents[finder->sequence.symbols[at]];
    for (size_t i = 0; i + 1 < edges->count; i++) {
        column_writer_add(finder->first_row, finder->rows[finder->item_starts[edges->items[i]]]);
        column_writer_add(finder->last_row, finder->rows[finder->item_starts[edges->items[i + 1]] - 1]);
        column_writer_add(finder->body, (int64_t)(body >> 2));
        column_writer_add(finder->twice, finder->is_twice ? 1 : VALUE_NULL);
    }
}

/* Each level takes a share of the sequence, which bounds the depth. What repeats too seldom to be a loop is
 * taken out all the same, so that the loops within it are not found in its place. */
static void take_loops(struct finder *finder, struct stretch range)
{
    const struct sequence *sequence = &finder->sequence;
    size_t length = stretch_length(range);
    if (length < 3 || length < sequence->length / LEAST_SHARE || length > finder->budget)
        return;
    finder->budget -= length;
    struct loop loop = loop_find(sequence, range);
    if (loop.turns && loop.cover >= sequence->length / LEAST_SHARE) {
        struct positions edges = loop_edges(sequence, &loop, range);
        take_loops(finder, (struct stretch){range.first, edges.count ? edges.items[0] : loop.starts[0]});
        write_turns(finder, loop.usual, &edges);
        take_loops(finder,
                   (struct stretch){edges.count ? edges.items[edges.count - 1] : loop.starts[loop.turns],
                                    range.end});
        free(edges.items);
    }
    loop_free(&loop);
}

struct repeats repeats_find(struct workspace *space, const struct repeat_search *search)
{
    struct finder finder = {.first_row = column_writer_new(space, TYPE_INT),
                            .last_row = column_writer_new(space, TYPE_INT),
                            .body = column_writer_new(space, TYPE_INT),
                            .twice = column_writer_new(space, TYPE_INT)};
    struct pool shared = {0}, own = {0};
    struct partition groups = group_partition(&shared, search->groups->group_of_row, search->groups->count);
    size_t *last_in_lane = pool_zeroed(&shared, search->lanes->count, sizeof *last_in_lane);
    for (size_t group = 0; group < search->groups->count; group++) {
        size_t base = groups.starts[group], count = groups.starts[group + 1] - base;
        if (!count)
            continue;
        finder.rows = groups.rows + base;
        read_sequence(&finder, &own, search, count, base, last_in_lane);
        finder.budget = MOST_READINGS * finder.sequence.length;
        finder.is_twice = is_twice(&finder.sequence);
        take_loops(&finder, (struct stretch){0, finder.sequence.length});
        pool_clear(&own);
    }
    pool_clear(&shared);
    return (struct repeats){column_writer_finish(finder.first_row), column_writer_finish(finder.last_row),
                            column_writer_finish(finder.body), column_writer_finish(finder.twice)};
}
