/* With the inner rows in time order, an outer one encloses a stretch of them. So sums come from running
 * totals, and a value of any rank from splitting all stretches by one bit after another, as in a wavelet
 * matrix. */
#include "engine/table/enclose_spread.h"

#include "engine/base/sorted.h"
#include "engine/table/column_writer.h"
#include "engine/table/sort.h"
#include "engine/table/statistics.h"

#include <math.h>
#include <stdlib.h>

/* The inner rows by group and time. */
struct sequence {
    size_t count;
    uint64_t *values; /* less `least` */
    int64_t least;
    int64_t *starts, *ends;
    int64_t *latest_ends; /* so far in the group */
    size_t group_count;
    uint32_t *group_starts; /* one more than the groups */
};

/* Places in the sequence, from `first` to before `last`. */
struct stretch {
    uint32_t first, last;
};

struct key {
    int64_t number;
    size_t first_stretch, last_stretch;
    uint64_t inner_rows, outer_rows, count;
    wrapping_sum sum, squares; /* `squares` may wrap around */
    uint64_t rank, found;      /* of find_ranks */
    uint64_t min, max, lower_middle, upper_middle;
};

struct enclosed {
    struct stretch *stretches;
    size_t stretch_count, stretch_capacity;
    struct key *keys;
    size_t key_count, key_capacity;
};

static struct sequence read_sequence(const struct intervals *inner, const struct column *column)
{
    size_t rows = column->rows, groups = inner->group->high < 0 ? 0 : (size_t)inner->group->high + 1;
    struct sequence all = {.values = memory_resize(NULL, rows, sizeof *all.values),
                           .least = INT64_MAX,
                           .starts = memory_resize(NULL, rows, sizeof *all.starts),
                           .ends = memory_resize(NULL, rows, sizeof *all.ends),
                           .latest_ends = memory_resize(NULL, rows, sizeof *all.latest_ends),
                           .group_count = groups,
                           .group_starts = memory_zeroed(groups + 1, sizeof *all.group_starts)};
    struct interval_reader *reader = interval_reader_new(inner);
    struct gathered gathered = {0};
    for (struct interval item; interval_read(reader, &item);) {
        int64_t value = interval_value(reader, column, &gathered), end = interval_reach(item.start, item.end);
        if (value == VALUE_NULL)
            continue;
        size_t at = all.count++;
        bool is_first = !all.group_starts[item.group + 1]++;
        all.values[at] = (uint64_t)value;
        all.least = value < all.least ? value : all.least;
        all.starts[at] = item.start;
        all.ends[at] = end;
        all.latest_ends[at] = is_first || end > all.latest_ends[at - 1] ? end : all.latest_ends[at - 1];
    }
    interval_reader_free(reader);
    for (size_t group = 0; group < groups; group++)
        all.group_starts[group + 1] += all.group_starts[group];
    for (size_t at = 0; at < all.count; at++)
        all.values[at] -= (uint64_t)all.least;
    return all;
}

static void add_stretch(struct enclosed *found, size_t first, size_t last)
{
    if (first == last)
        return;
    found->stretches = memory_reserve(found->stretches, &found->stretch_capacity, found->stretch_count + 1,
                                      sizeof *found->stretches);
    found->stretches[found->stretch_count++] = (struct stretch){(uint32_t)first, (uint32_t)last};
}

/* An inner row that outlasts the outer one breaks the stretch. */
static void add_stretches(struct enclosed *found, const struct sequence *all, const struct interval *outer)
{
    if ((size_t)outer->group >= all->group_count)
        return;
    size_t end = all->group_starts[outer->group + 1];
    size_t first = sorted_first_above(all->starts, all->group_starts[outer->group], end, outer->start - 1);
    size_t at = sorted_first_above(all->latest_ends, first, end, outer->end);
    for (; at < end && all->starts[at] < outer->end; at++) {
        if (all->ends[at] > outer->end) {
            add_stretch(found, first, at);
            first = at + 1;
        }
    }
    add_stretch(found, first, at);
}

static struct enclosed find_stretches(const struct sequence *all, const struct intervals *outer,
                                      const struct grouping *keys)
{
    struct workspace scratch = {0};
    struct column *order = sort_rows(&scratch, &(struct sort_key){keys->group_of_row, false}, 1);
    struct interval_reader *reader = interval_reader_in_order(outer, order);
    struct gathered gathered = {0};
    struct enclosed found = {0};
    for (struct interval item; interval_read(reader, &item);) {
        size_t before = found.stretch_count;
        add_stretches(&found, all, &item);
        if (found.stretch_count == before)
            continue;
        int64_t number = interval_value(reader, keys->group_of_row, &gathered);
        if (!found.key_count || found.keys[found.key_count - 1].number != number) {
            found.keys =
                memory_reserve(found.keys, &found.key_capacity, found.key_count + 1, sizeof *found.keys);
            found.keys[found.key_count++] = (struct key){.number = number, .first_stretch = before};
        }
        found.keys[found.key_count - 1].last_stretch = found.stretch_count;
        found.keys[found.key_count - 1].outer_rows++;
    }
    interval_reader_free(reader);
    pool_clear(&scratch.pool);
    return found;
}

static int by_first(const void *left, const void *right)
{
    const struct stretch *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

static void add_up(struct enclosed *found, const struct sequence *all)
{
    struct running {
        wrapping_sum sum, squares;
    } *before = memory_zeroed(all->count + 1, sizeof *before);
    for (size_t at = 0; at < all->count; at++) {
        wrapping_sum value = all->values[at];
        before[at + 1] = (struct running){before[at].sum + value, before[at].squares + value * value};
    }
    for (size_t k = 0; k < found->key_count; k++) {
        struct key *key = &found->keys[k];
        qsort(found->stretches + key->first_stretch, key->last_stretch - key->first_stretch,
              sizeof *found->stretches, by_first);
        uint32_t counted = 0;
        for (size_t i = key->first_stretch; i < key->last_stretch; i++) {
            struct stretch stretch = found->stretches[i];
            key->count += stretch.last - stretch.first;
            key->sum += before[stretch.last].sum - before[stretch.first].sum;
            key->squares += before[stretch.last].squares - before[stretch.first].squares;
            if (stretch.last > counted) {
                key->inner_rows += stretch.last - (stretch.first > counted ? stretch.first : counted);
                counted = stretch.last;
            }
        }
    }
    free(before);
}

/* Decides one bit of the key's value, and moves its stretches to the half of the values that have that bit.
 */
static void follow_bit(struct key *key, struct stretch *stretches, const uint32_t *zeros_before,
                       uint32_t zeros)
{
    uint64_t below = 0;
    for (size_t i = key->first_stretch; i < key->last_stretch; i++)
        below += zeros_before[stretches[i].last] - zeros_before[stretches[i].first];
    bool is_one = key->rank >= below;
    key->rank -= is_one ? below : 0;
    key->found = key->found << 1 | is_one;
    for (size_t i = key->first_stretch; i < key->last_stretch; i++) {
        uint32_t first = stretches[i].first, last = stretches[i].last;
        stretches[i].first = is_one ? zeros + first - zeros_before[first] : zeros_before[first];
        stretches[i].last = is_one ? zeros + last - zeros_before[last] : zeros_before[last];
    }
}

/* Sets each key's `found` to its value of rank `rank`. */
static void find_ranks(struct enclosed *found, const struct sequence *all)
{
    struct pool pool = {0};
    size_t count = all->count;
    uint64_t *values = pool_zeroed(&pool, count, sizeof *values), used_bits = 0;
    uint64_t *ones = pool_zeroed(&pool, count, sizeof *ones);
    uint32_t *zeros_before = pool_zeroed(&pool, count + 1, sizeof *zeros_before);
    struct stretch *stretches = pool_zeroed(&pool, found->stretch_count, sizeof *stretches);
    memcpy(stretches, found->stretches, found->stretch_count * sizeof *stretches);
    for (size_t at = 0; at < count; at++)
        used_bits |= values[at] = all->values[at];
    for (size_t k = 0; k < found->key_count; k++)
        found->keys[k].found = 0;
    for (int bit = used_bits ? 63 - __builtin_clzll(used_bits) : -1; bit >= 0; bit--) {
        uint32_t zeros = 0;
        for (size_t at = 0; at < count; at++) {
            uint64_t value = values[at];
            values[zeros] = ones[at - zeros] = value;
            zeros_before[at + 1] = zeros += !(value >> bit & 1);
        }
        memcpy(values + zeros, ones, (count - zeros) * sizeof *values);
        for (size_t k = 0; k < found->key_count; k++)
            follow_bit(&found->keys[k], stretches, zeros_before, zeros);
    }
    pool_clear(&pool);
}

static void find_extremes_and_middles(struct enclosed *found, const struct sequence *all)
{
    for (size_t which = 0; found->key_count && which < 4; which++) {
        for (size_t k = 0; k < found->key_count; k++) {
            uint64_t count = found->keys[k].count;
            found->keys[k].rank = (uint64_t[]){0, count - 1, (count - 1) / 2, count / 2}[which];
        }
        find_ranks(found, all);
        for (struct key *key = found->keys; key < found->keys + found->key_count; key++)
            *(uint64_t *[]){&key->min, &key->max, &key->lower_middle, &key->upper_middle}[which] = key->found;
    }
}

/* The squares are taken about a whole number near the mean, which is exact unless even they wrap around. */
static int64_t deviation_of(const struct key *key)
{
    double width = (double)(key->max - key->min), count = (double)key->count;
    if (width * width * count >= 0x1p127)
        return VALUE_NULL;
    wrapping_sum centre = key->sum / key->count;
    double rest = (double)(key->sum % key->count);
    double squares = (double)(key->squares - 2 * centre * key->sum + centre * centre * key->count);
    return real_encode(key->count > 1 ? sqrt((squares - rest * rest / count) / (count - 1)) : 0);
}

static void write_key(struct column_writer *const *writers, const struct key *key, int64_t least)
{
    wide_sum total = (wide_sum)key->sum + (wide_sum)least * key->count;
    int64_t lower_middle = (int64_t)(key->lower_middle + (uint64_t)least);
    const int64_t figures[SPREAD_FIGURES] = {
        [SPREAD_KEY] = key->number,
        [SPREAD_INNER_ROWS] = (int64_t)key->inner_rows,
        [SPREAD_OUTER_ROWS] = (int64_t)key->outer_rows,
        [SPREAD_COUNT] = (int64_t)key->count,
        [SPREAD_TOTAL] = wide_sum_value(total),
        [SPREAD_MIN] = (int64_t)(key->min + (uint64_t)least),
        [SPREAD_MAX] = (int64_t)(key->max + (uint64_t)least),
        [SPREAD_MEAN] = real_encode((double)total / (double)key->count),
        [SPREAD_MEDIAN] =
            real_encode((double)lower_middle + (double)(key->upper_middle - key->lower_middle) / 2),
        [SPREAD_STDDEV] = deviation_of(key)};
    for (size_t i = 0; i < SPREAD_FIGURES; i++)
        column_writer_add(writers[i], figures[i]);
}

void enclose_spread(struct workspace *space, const struct intervals *inner, const struct column *values,
                    const struct intervals *outer, const struct grouping *keys,
                    struct column *figures[SPREAD_FIGURES])
{
    struct sequence all = read_sequence(inner, values);
    struct enclosed found = all.count ? find_stretches(&all, outer, keys) : (struct enclosed){0};
    void *times[] = {all.starts, all.ends, all.latest_ends, all.group_starts};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        free(times[i]);
    add_up(&found, &all);
    find_extremes_and_middles(&found, &all);
    struct column_writer *writers[SPREAD_FIGURES];
    for (size_t i = 0; i < SPREAD_FIGURES; i++)
        writers[i] = column_writer_new(space, i >= SPREAD_MEAN ? TYPE_REAL : TYPE_INT);
    for (size_t k = 0; k < found.key_count; k++)
        write_key(writers, &found.keys[k], all.least);
    for (size_t i = 0; i < SPREAD_FIGURES; i++)
        figures[i] = column_writer_finish(writers[i]);
    free(all.values);
    free(found.stretches);
    free(found.keys);
}
