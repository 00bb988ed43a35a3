#include "engine/table/group.h"

#include "engine/base/tuple_set.h"
#include "engine/table/column_writer.h"
#include "engine/table/scan.h"
#include "engine/table/seen_set.h"

#include <stdlib.h>

/* Keys whose bounds allow at most this many combinations index an array instead of a hash table. */
enum { DIRECT_SLOTS = 1 << 22 };

/* Numbers the combinations of keys, in one table or in two. */
struct numbering {
    size_t key_count;
    int64_t low[MAX_KEYS];
    uint64_t choices[MAX_KEYS]; /* values that the key can take, NULL among them */
    uint32_t *direct;           /* a group's number plus one, by combination */
    struct tuple_set hashed;
    size_t count;
    struct column_writer *group_of_row, *first_rows;
};

static void numbering_begin(struct numbering *numbering, const struct keys *keys, const struct keys *others)
{
    size_t rows = keys->rows + (others ? others->rows : 0);
    uint64_t limit = rows * 64 < DIRECT_SLOTS ? rows * 64 : DIRECT_SLOTS, slots = 1;
    limit = rows * 2 > limit ? rows * 2 : limit;
    limit = limit < UINT32_MAX ? limit : UINT32_MAX;
    *numbering = (struct numbering){.key_count = keys->count, .hashed.width = keys->count};
    for (size_t k = 0; k < keys->count; k++) {
        const struct column *key = keys->columns[k], *other = others ? others->columns[k] : key;
        key = key->low <= key->high ? key : other;
        other = other->low <= other->high ? other : key;
        int64_t low = key->low < other->low ? key->low : other->low,
                high = key->high > other->high ? key->high : other->high;
        uint64_t spread = (uint64_t)high - (uint64_t)low;
        numbering->low[k] = low;
        numbering->choices[k] = low > high ? 1 : spread < UINT32_MAX ? spread + 2 : 0;
        if (__builtin_mul_overflow(slots, numbering->choices[k], &slots) || slots > limit)
            slots = 0;
    }
    numbering->direct = slots ? memory_zeroed(slots, sizeof *numbering->direct) : NULL;
}

static void numbering_end(struct numbering *numbering)
{
    free(numbering->direct);
    tuple_set_clear(&numbering->hashed);
}

ALSO_FOR_AVX2 static void add_key(int64_t *restrict slots, const int64_t *restrict values, size_t count,
                                  int64_t low, uint32_t choices)
{
    for (size_t i = 0; i < count; i++)
        slots[i] = (int64_t)((uint64_t)(uint32_t)slots[i] * choices) +
                   (values[i] == VALUE_NULL ? 0 : values[i] - low + 1);
}

/* Leaves each row's place in `direct` where its first key was. */
static void combine_keys(const void *context, struct batch *batch)
{
    const struct numbering *numbering = context;
    int64_t slots[BATCH_ROWS];
    fill_values(slots, batch->count, 0);
    for (size_t k = 0; k < numbering->key_count; k++)
        add_key(slots, batch->values[k], batch->count, numbering->low[k], (uint32_t)numbering->choices[k]);
    memcpy(batch->values[0], slots, batch->count * sizeof *slots);
}

static void number_directly(struct numbering *numbering, const struct batch *batch, int64_t *restrict groups)
{
    uint32_t *direct = numbering->direct;
    const int64_t *slots = batch->values[0];
    for (size_t i = 0, count = batch->count; i < count; i++) {
        uint32_t *slot = &direct[slots[i]];
        if (!*slot)
            *slot = (uint32_t)++numbering->count;
        groups[i] = *slot - 1;
    }
}

static void number_by_hash(struct numbering *numbering, const struct batch *batch, int64_t *restrict groups)
{
    int64_t tuple[MAX_KEYS] = {0};
    for (size_t i = 0; i < batch->count; i++) {
        bool repeats = i > 0;
        for (size_t k = 0; k < numbering->key_count; k++) {
            repeats &= tuple[k] == batch->values[k][i];
            tuple[k] = batch->values[k][i];
        }
        groups[i] = repeats ? groups[i - 1] : (int64_t)tuple_set_add(&numbering->hashed, tuple);
    }
    numbering->count = numbering->hashed.count;
}

static void number_batch(void *context, const struct batch *batch, size_t part)
{
    (void)part;
    struct numbering *numbering = context;
    int64_t groups[BATCH_ROWS];
    size_t next_group = numbering->count;
    (numbering->direct ? number_directly : number_by_hash)(numbering, batch, groups);
    column_writer_add_all(numbering->group_of_row, groups, batch->count);
    for (size_t i = 0; numbering->first_rows && i < batch->count && next_group < numbering->count; i++) {
        if (groups[i] != (int64_t)next_group)
            continue;
        column_writer_add(numbering->first_rows, (int64_t)(batch->first + i));
        next_group++;
    }
}

/* Returns each row's group, and lists in `first_rows`, if there is one, the rows that start a new group. */
static struct column *number_rows(struct workspace *space, struct numbering *numbering,
                                  const struct keys *keys, struct column_writer *first_rows)
{
    numbering->group_of_row = column_writer_new(space, TYPE_INT);
    numbering->first_rows = first_rows;
    scan_in_order(&(struct scan){(const struct column *const *)keys->columns, keys->count,
                                 numbering->direct ? combine_keys : NULL, number_batch, numbering});
    return column_writer_finish(numbering->group_of_row);
}

/* The keys that tell some rows from others. */
static struct keys varying_keys(const struct keys *keys)
{
    struct keys varying = {.rows = keys->rows};
    for (size_t k = 0; k < keys->count; k++)
        if (!column_is_constant(keys->columns[k]))
            varying.columns[varying.count++] = keys->columns[k];
    return varying;
}

/* Whether the key is an id that no two rows share. Any other key soon repeats, which ends the search. */
static bool is_unique(const struct column *key)
{
    if (key->rows < BATCH_ROWS || column_spread(key) < key->rows - 1 || !seen_set_suits(key))
        return false;
    uint64_t *seen = seen_set_new(key);
    int64_t values[BATCH_ROWS];
    bool unique = true;
    for (size_t first = 0; unique && first < key->rows; first += BATCH_ROWS) {
        size_t count = batch_size(first, key->rows);
        column_read(key, first, count, values);
        for (size_t i = 0; unique && i < count; i++)
            unique =
                seen_set_add(seen, values[i] == VALUE_NULL ? 0 : (uint64_t)values[i] - (uint64_t)key->low);
    }
    free(seen);
    return unique;
}

/* The column through which every key is looked up, if they share one that has few values. So it is with a
 * view's names and threads, also after some of its rows have been taken. */
static struct column *shared_lookup(struct workspace *space, const struct keys *keys)
{
    enum { LEAST_ROWS_A_VALUE = 8 };
    struct keys targets = {.count = keys->count};
    for (size_t k = 0; k < keys->count; k++) {
        const struct column *key = keys->columns[k];
        if (key->form != FORM_LOOKUP || key->lookup.rows != keys->columns[0]->lookup.rows)
            return NULL;
        targets.columns[k] = key->lookup.target;
        if (targets.columns[k]->rows != targets.columns[0]->rows)
            return NULL;
    }
    struct column *through = keys->columns[0]->lookup.rows;
    targets.rows = keys->rows;
    if (keys->rows < BATCH_ROWS || !through->has_no_nulls || through->low < 0)
        return NULL;
    if ((uint64_t)through->high < keys->rows / LEAST_ROWS_A_VALUE)
        return through;
    struct column *further = shared_lookup(space, &targets);
    through = further ? column_lookup(space, through, further) : NULL;
    return through && through->has_no_nulls ? column_materialize(space, through) : NULL;
}

/* The rows in which each value of such a column first appears. */
static struct column *first_appearances(struct workspace *space, const struct column *column)
{
    struct column_writer *rows = column_writer_new(space, TYPE_INT);
    uint64_t *seen = seen_set_new(column), unseen = column_spread(column) + 1;
    int64_t values[BATCH_ROWS];
    for (size_t first = 0; unseen && first < column->rows; first += BATCH_ROWS) {
        size_t count = batch_size(first, column->rows);
        column_read(column, first, count, values);
        for (size_t i = 0; i < count; i++) {
            if (!seen_set_add(seen, (uint64_t)(values[i] - column->low)))
                continue;
            column_writer_add(rows, (int64_t)(first + i));
            unseen--;
        }
    }
    free(seen);
    return column_writer_finish(rows);
}

/* Groups one row for each value of `through`. The other rows find their group by that value. */
static struct grouping group_through(struct workspace *space, const struct keys *keys, struct column *through)
{
    struct column *samples = first_appearances(space, through);
    struct keys sampled = {.count = keys->count, .rows = samples->rows};
    for (size_t k = 0; k < keys->count; k++)
        sampled.columns[k] = column_lookup(space, samples, keys->columns[k]);
    struct grouping few = group_rows(space, &sampled);
    struct column *group_of_value =
        column_new(space, TYPE_INT, (size_t)through->high + 1, 0, (int64_t)few.count - 1);
    for (int64_t sample = 0; sample < (int64_t)samples->rows; sample++)
        column_set(group_of_value, (size_t)column_at(through, column_at(samples, sample)),
                   column_at(few.group_of_row, sample));
    struct column *group_of_row = column_lookup(space, through, group_of_value);
    group_of_row->has_no_nulls = true;
    return (struct grouping){group_of_row, column_lookup(space, few.first_row, samples), few.count};
}

struct grouping group_rows(struct workspace *space, const struct keys *keys)
{
    const struct keys varying = varying_keys(keys);
    if (!varying.count) {
        size_t count = !keys->count || keys->rows;
        return (struct grouping){column_constant(space, TYPE_INT, keys->rows, 0),
                                 column_sequence(space, count), count};
    }
    struct column *through = shared_lookup(space, &varying);
    if (through)
        return group_through(space, &varying, through);
    for (size_t k = 0; k < varying.count; k++)
        if (is_unique(varying.columns[k]))
            return (struct grouping){column_sequence(space, keys->rows), column_sequence(space, keys->rows),
                                     keys->rows};
    struct numbering numbering;
    numbering_begin(&numbering, &varying, NULL);
    struct column_writer *first_rows = column_writer_new(space, TYPE_INT);
    struct column *group_of_row = number_rows(space, &numbering, &varying, first_rows);
    numbering_end(&numbering);
    return (struct grouping){group_of_row, column_writer_finish(first_rows), numbering.count};
}

/* The right rows are numbered first. */
static void number_both(struct workspace *space, const struct keys *left, const struct keys *right,
                        struct column **left_groups, struct column **right_groups,
                        struct column_writer *right_first_rows)
{
    struct keys left_varying = {.rows = left->rows}, right_varying = {.rows = right->rows};
    for (size_t k = 0; k < left->count; k++) {
        struct column *own = left->columns[k], *other = right->columns[k];
        if (column_is_constant(own) && column_is_constant(other) && own->low == other->low &&
            own->high == other->high)
            continue;
        left_varying.columns[left_varying.count++] = own;
        right_varying.columns[right_varying.count++] = other;
    }
    if (!left_varying.count) {
        *left_groups = column_constant(space, TYPE_INT, left->rows, 0);
        *right_groups = column_constant(space, TYPE_INT, right->rows, 0);
        if (right_first_rows && right->rows)
            column_writer_add(right_first_rows, 0);
        return;
    }
    struct numbering numbering;
    numbering_begin(&numbering, &left_varying, &right_varying);
    *right_groups = number_rows(space, &numbering, &right_varying, right_first_rows);
    *left_groups = number_rows(space, &numbering, &left_varying, NULL);
    numbering_end(&numbering);
}

void group_both(struct workspace *space, const struct keys *left, const struct keys *right,
                struct column **left_groups, struct column **right_groups)
{
    number_both(space, left, right, left_groups, right_groups, NULL);
}

/* For each id, the first row that has it. NULL unless the ids are from 0 to `limit`. */
static struct column *first_rows_by_id(struct workspace *space, const struct column *ids, size_t limit)
{
    if (ids->type != TYPE_INT || ids->low < 0 || ids->low > ids->high || (uint64_t)ids->high > limit)
        return NULL;
    struct column *rows = column_new(space, TYPE_INT, (size_t)ids->high + 1, 0, (int64_t)ids->rows - 1);
    int64_t values[BATCH_ROWS];
    for (size_t end = ids->rows, first; end; end = first) {
        first = (end - 1) / BATCH_ROWS * BATCH_ROWS;
        column_read(ids, first, end - first, values);
        for (size_t row = end; row-- > first;) {
            if (values[row - first] == VALUE_NULL)
                return NULL;
            column_set(rows, (size_t)values[row - first], (int64_t)row);
        }
    }
    return rows;
}

struct column *group_match(struct workspace *space, const struct keys *left, const struct keys *right)
{
    if (right->count == 1 && column_is_row_number(right->columns[0]))
        return column_lookup(space, left->columns[0], column_sequence(space, right->rows));
    size_t most_ids = left->rows < MAX_ROWS / 2 ? 2 * left->rows : left->rows;
    struct column *by_id = right->count == 1 ? first_rows_by_id(space, right->columns[0], most_ids) : NULL;
    if (by_id)
        return column_lookup(space, left->columns[0], by_id);
    struct column_writer *first_rows = column_writer_new(space, TYPE_INT);
    struct column *left_groups, *right_groups;
    number_both(space, left, right, &left_groups, &right_groups, first_rows);
    /* A group that only the left side has lies past the end of that list, and so reads as NULL. */
    return column_lookup(space, left_groups, column_writer_finish(first_rows));
}

struct partition group_partition(struct pool *pool, const struct column *groups, size_t count)
{
    /* Counted two places up, so that filling each group moves its start into its own place. */
    struct partition partition = {pool_zeroed(pool, groups->rows, sizeof *partition.rows),
                                  pool_zeroed(pool, count + 2, sizeof *partition.starts)};
    int64_t batch[BATCH_ROWS];
    for (size_t first = 0; first < groups->rows; first += BATCH_ROWS) {
        column_read(groups, first, batch_size(first, groups->rows), batch);
        for (size_t i = 0; i < batch_size(first, groups->rows); i++)
            partition.starts[batch[i] + 2]++;
    }
    for (size_t group = 2; group < count + 2; group++)
        partition.starts[group] += partition.starts[group - 1];
    for (size_t first = 0; first < groups->rows; first += BATCH_ROWS) {
        column_read(groups, first, batch_size(first, groups->rows), batch);
        for (size_t i = 0; i < batch_size(first, groups->rows); i++)
            partition.rows[partition.starts[batch[i] + 1]++] = (uint32_t)(first + i);
    }
    return partition;
}

bool group_match_all(struct workspace *space, const struct keys *left, const struct keys *right,
                     bool keep_unmatched, struct row_pairs *pairs)
{
    struct workspace scratch = {0};
    struct column *left_groups, *right_groups;
    group_both(&scratch, left, right, &left_groups, &right_groups);
    int64_t highest = left_groups->high > right_groups->high ? left_groups->high : right_groups->high;
    struct partition matches =
        group_partition(&scratch.pool, right_groups, highest < 0 ? 0 : (size_t)highest + 1);
    const int64_t *groups = column_values(&scratch.pool, left_groups);
    size_t count = 0;
    for (size_t row = 0; row < left->rows; row++) {
        size_t found = matches.starts[groups[row] + 1] - matches.starts[groups[row]];
        count += found ? found : keep_unmatched;
    }
    struct column_writer *lefts = column_writer_new(space, TYPE_INT),
                         *rights = column_writer_new(space, TYPE_INT);
    for (size_t row = 0; pairs_fit(count) && row < left->rows; row++) {
        size_t begin = matches.starts[groups[row]], end = matches.starts[groups[row] + 1];
        for (size_t at = begin; at < end + (keep_unmatched && begin == end); at++) {
            column_writer_add(lefts, (int64_t)row);
            column_writer_add(rights, at < end ? matches.rows[at] : VALUE_NULL);
        }
    }
    pool_clear(&scratch.pool);
    *pairs = (struct row_pairs){column_writer_finish(lefts), column_writer_finish(rights)};
    return pairs_fit(count);
}
