/* Pairs each inner row with the keys of the outer rows that are open around it. */
#include "engine/base/sorted.h"
#include "engine/table/column_writer.h"
#include "engine/table/enclose_grouped.h"
#include "engine/table/enclose_outers.h"

/* The open intervals of one key. */
struct open_key {
    size_t key;
    int64_t *starts; /* sorted, from `first` to before `last` */
    size_t first, last, capacity;
    size_t outlasted, outlasted_new; /* those that end within the present inner interval */
};

struct keys_walk {
    struct outers outers;  /* `number` is the key */
    struct open_key *open; /* those past `count` keep their memory for reuse */
    size_t count, made, capacity;
    uint32_t *place_of_key; /* from 1; 0 if it is not open */
};

static size_t first_start_after(const struct open_key *open, int64_t time)
{
    return sorted_first_above(open->starts, open->first, open->last, time);
}

static void open_in_key(struct keys_walk *walk, const struct interval *outer, size_t key)
{
    if (!walk->place_of_key[key]) {
        if (walk->count == walk->made) {
            walk->open = memory_reserve(walk->open, &walk->capacity, walk->made + 1, sizeof *walk->open);
            walk->open[walk->made++] = (struct open_key){0};
        }
        struct open_key *unused = &walk->open[walk->count++];
        *unused = (struct open_key){.key = key, .starts = unused->starts, .capacity = unused->capacity};
        walk->place_of_key[key] = (uint32_t)walk->count;
    }
    struct open_key *open = &walk->open[walk->place_of_key[key] - 1];
    if (open->last == open->capacity)
        open->starts = memory_reserve(open->starts, &open->capacity, open->last + 1, sizeof *open->starts);
    open->starts[open->last++] = outer->start;
    outers_push(&walk->outers, (struct open_interval){outer->start, outer->end, 0, key});
}

/* The shorter side moves, so that neither a stack nor a queue of intervals costs anything. */
static void remove_start(struct open_key *open, int64_t start)
{
    size_t at = first_start_after(open, start) - 1, before = at - open->first, after = open->last - at - 1;
    if (before < after) {
        memmove(open->starts + open->first + 1, open->starts + open->first, before * sizeof start);
        open->first++;
    } else {
        memmove(open->starts + at, open->starts + at + 1, after * sizeof start);
        open->last--;
    }
}

static void close_in_keys(struct keys_walk *walk, int64_t time)
{
    for (struct open_interval item; outers_pop(&walk->outers, time, &item);) {
        uint32_t place = walk->place_of_key[item.number];
        struct open_key *open = &walk->open[place - 1];
        if (open->last - open->first > 1) {
            remove_start(open, item.start);
            continue;
        }
        walk->place_of_key[item.number] = 0;
        if (place > --walk->count)
            continue;
        struct open_key unused = *open;
        *open = walk->open[walk->count];
        walk->place_of_key[open->key] = place;
        walk->open[walk->count] = unused;
    }
}

/* Counts, in their keys, the intervals that end before `end`, from `at` down the heap. */
static void count_outlasted(struct keys_walk *walk, size_t at, int64_t end, int64_t new_after)
{
    if (at >= walk->outers.count || walk->outers.heap[at].end >= end)
        return;
    const struct open_interval *item = &walk->outers.heap[at];
    struct open_key *open = &walk->open[walk->place_of_key[item->number] - 1];
    open->outlasted++;
    open->outlasted_new += item->start > new_after;
    count_outlasted(walk, 2 * at + 1, end, new_after);
    count_outlasted(walk, 2 * at + 2, end, new_after);
}

/* For each inner row, the time after which an outer one must start to count as new to the row's class.
 * A row that lies around another of its class counts none. The rest end in the order that they start, so an
 * outer interval encloses an unbroken run of them, and is new if it starts after the one before. */
static int64_t *new_after_times(struct interval_reader *reader, const struct grouping *classes)
{
    struct latest {
        int64_t row, start, end;
    } *latest = memory_resize(NULL, classes->count, sizeof *latest);
    const struct latest none = {VALUE_NULL, INT64_MIN, INT64_MIN};
    for (size_t i = 0; i < classes->count; i++)
        latest[i] = none;
    const struct intervals *inner = &reader->intervals;
    int64_t *times = memory_resize(NULL, inner->start->rows, sizeof *times);
    uint32_t *previous = memory_resize(NULL, inner->start->rows, sizeof *previous);
    struct gathered gathered = {0};
    for (struct interval item; interval_read(reader, &item);) {
        struct latest *last = &latest[interval_value(reader, classes->group_of_row, &gathered)];
        int64_t end = interval_reach(item.start, item.end);
        while (last->end >= end) {
            int64_t row = previous[last->row], start = times[last->row];
            times[last->row] = INT64_MAX;
            *last = start == none.start
                        ? none
                        : (struct latest){row, start, interval_reach(start, column_at(inner->end, row))};
        }
        times[item.row] = last->start;
        previous[item.row] = (uint32_t)last->row;
        *last = (struct latest){item.row, item.start, end};
    }
    free(previous);
    free(latest);
    interval_reader_rewind(reader);
    return times;
}

struct key_pair_writers {
    struct column_writer *inner, *key, *pairs, *distinct;
    size_t count;
};

static inline void write_pair(struct key_pair_writers *out, int64_t row, int64_t key, size_t pairs,
                              size_t distinct)
{
    column_writer_add(out->inner, row);
    column_writer_add(out->key, key);
    column_writer_add(out->pairs, (int64_t)pairs);
    column_writer_add(out->distinct, (int64_t)distinct);
    out->count++;
}

static void write_open_keys(struct keys_walk *walk, const struct interval *item, int64_t new_after,
                            struct key_pair_writers *out)
{
    count_outlasted(walk, 0, interval_reach(item->start, item->end), new_after);
    for (size_t i = 0; i < walk->count; i++) {
        struct open_key *open = &walk->open[i];
        size_t pairs = open->last - open->first - open->outlasted;
        if (pairs)
            write_pair(out, item->row, (int64_t)open->key, pairs,
                       open->last - first_start_after(open, new_after) - open->outlasted_new);
        open->outlasted = open->outlasted_new = 0;
    }
}

bool enclose_keys(struct workspace *space, const struct intervals *inner, const struct grouping *classes,
                  const struct intervals *outer, const struct grouping *keys, bool keep_unenclosed,
                  size_t limit, struct key_pairs *out)
{
    struct interval_reader *reader = interval_reader_new(inner);
    int64_t *new_after = new_after_times(reader, classes);
    struct keys_walk walk = {.outers = outers_new(outer),
                             .place_of_key = memory_zeroed(keys->count, sizeof *walk.place_of_key)};
    struct key_pair_writers writers = {column_writer_new(space, TYPE_INT), column_writer_new(space, TYPE_INT),
                                       column_writer_new(space, TYPE_INT), column_writer_new(space, TYPE_INT),
                                       0};
    struct gathered gathered = {0};
    int64_t group = VALUE_NULL;
    for (struct interval item;
         writers.count <= limit && pairs_fit(writers.count) && interval_read(reader, &item);
         group = item.group) {
        close_in_keys(&walk, item.group == group ? item.start : INT64_MAX);
        for (; outers_due(&walk.outers, &item); outers_advance(&walk.outers))
            open_in_key(&walk, &walk.outers.next,
                        (size_t)interval_value(walk.outers.reader, keys->group_of_row, &gathered));
        size_t before = writers.count;
        write_open_keys(&walk, &item, new_after[item.row], &writers);
        if (keep_unenclosed && writers.count == before)
            write_pair(&writers, item.row, VALUE_NULL, 1, 0);
    }
    *out = (struct key_pairs){column_writer_finish(writers.inner), column_writer_finish(writers.key),
                              column_writer_finish(writers.pairs), column_writer_finish(writers.distinct)};
    for (size_t i = 0; i < walk.made; i++)
        free(walk.open[i].starts);
    free(walk.open);
    free(walk.place_of_key);
    free(new_after);
    outers_free(&walk.outers);
    interval_reader_free(reader);
    return writers.count <= limit && pairs_fit(writers.count);
}
