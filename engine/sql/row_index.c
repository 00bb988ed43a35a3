#include "engine/sql/row_index.h"

#include <stdlib.h>

static void read_in_order(const struct column *order, const struct column *column, int64_t *out)
{
    for (size_t first = 0; first < order->rows; first += BATCH_ROWS) {
        size_t count = batch_size(first, order->rows);
        column_read(order, first, count, out + first);
        column_gather(column, out + first, count, out + first);
    }
}

/* Counts the groups, and fills in `groups` unless that is NULL. */
static size_t find_groups(const struct row_index *index, const struct sort_key *terms, int64_t *groups)
{
    size_t width = index->group_columns, found = 0;
    int64_t rows[BATCH_ROWS], previous[MAX_GROUP_COLUMNS] = {0};
    int64_t(*values)[BATCH_ROWS] = memory_zeroed(width, sizeof *values);
    for (size_t first = 0; first < index->order->rows; first += BATCH_ROWS) {
        size_t count = batch_size(first, index->order->rows);
        column_read(index->order, first, count, rows);
        for (size_t term = 0; term < width; term++)
            column_gather(terms[term].column, rows, count, values[term]);
        for (size_t i = 0; i < count; i++) {
            bool is_new = !found;
            for (size_t term = 0; term < width; term++) {
                is_new |= values[term][i] != previous[term];
                previous[term] = values[term][i];
            }
            found += is_new;
            if (groups && is_new)
                memcpy(groups + (found - 1) * (width + 1), previous, width * sizeof *groups);
            if (groups)
                groups[found * (width + 1) - 1] = (int64_t)(first + i + 1);
        }
    }
    free(values);
    return found;
}

struct row_index *row_index_new(struct workspace *space, const struct sort_key *terms, size_t count,
                                size_t group_columns)
{
    struct column as_integers[MAX_GROUP_COLUMNS + 1];
    struct sort_key sorted_by[MAX_INDEX_TERMS];
    memcpy(sorted_by, terms, count * sizeof *terms);
    for (size_t i = 0; i <= group_columns; i++) {
        as_integers[i] = *terms[i].column;
        as_integers[i].type = TYPE_INT;
        sorted_by[i].column = &as_integers[i];
    }
    struct row_index *index = pool_zeroed(&space->pool, 1, sizeof *index);
    index->order = sort_rows(space, sorted_by, count);
    index->keys = pool_zeroed(&space->pool, index->order->rows, sizeof *index->keys);
    read_in_order(index->order, terms[group_columns].column, index->keys);
    index->is_descending = terms[group_columns].descending;
    for (size_t place = 0; index->is_descending && place < index->order->rows; place++)
        index->keys[place] = ~index->keys[place];
    index->group_columns = group_columns;
    if (group_columns) {
        index->group_count = find_groups(index, terms, NULL);
        index->groups = pool_zeroed(&space->pool, index->group_count, (group_columns + 1) * sizeof(int64_t));
        find_groups(index, terms, index->groups);
    }
    return index;
}

struct row_span row_index_group(const struct row_index *index, const int64_t *values)
{
    size_t width = index->group_columns;
    if (!width)
        return (struct row_span){0, index->order->rows};
    for (size_t low = 0, high = index->group_count; low < high;) {
        size_t middle = low + (high - low) / 2, same = 0;
        const int64_t *group = index->groups + middle * (width + 1);
        while (same < width && group[same] == values[same])
            same++;
        if (same == width)
            return (struct row_span){middle ? (size_t)group[-1] : 0, (size_t)group[width]};
        if (group[same] < values[same])
            low = middle + 1;
        else
            high = middle;
    }
    return (struct row_span){0, 0};
}

/* The first place in the span whose stored key is at least `key`, or above it. */
static size_t search(const struct row_index *index, struct row_span span, int64_t key, bool above)
{
    while (span.first < span.end) {
        size_t middle = span.first + (span.end - span.first) / 2;
        if (index->keys[middle] < key || (above && index->keys[middle] == key))
            span.first = middle + 1;
        else
            span.end = middle;
    }
    return span.first;
}

struct row_span row_index_between(const struct row_index *index, struct row_span span, int64_t least,
                                  int64_t most)
{
    int64_t from = index->is_descending ? ~most : least, to = index->is_descending ? ~least : most;
    if (from != INT64_MIN)
        span.first = search(index, span, from, false);
    if (to != INT64_MAX)
        span.end = search(index, span, to, true);
    return span;
}

void row_index_add_ends(struct workspace *space, struct row_index *index, const struct column *ends)
{
    for (index->leaves = 1; index->leaves < ends->rows;)
        index->leaves *= 2;
    int64_t *tree = index->ends = pool_zeroed(&space->pool, 2 * index->leaves, sizeof *tree);
    read_in_order(index->order, ends, tree + index->leaves);
    for (size_t place = 0; place < ends->rows; place++)
        index->open_count += tree[index->leaves + place] == VALUE_NULL;
    index->open = pool_zeroed(&space->pool, index->open_count, sizeof *index->open);
    for (size_t place = 0, listed = 0; listed < index->open_count; place++)
        if (tree[index->leaves + place] == VALUE_NULL)
            index->open[listed++] = place;
    for (size_t place = ends->rows; place < index->leaves; place++)
        tree[index->leaves + place] = VALUE_NULL;
    for (size_t node = index->leaves - 1; node > 0; node--)
        tree[node] = tree[2 * node] > tree[2 * node + 1] ? tree[2 * node] : tree[2 * node + 1];
}

size_t row_index_next_reaching(const struct row_index *index, size_t place, int64_t time)
{
    if (place >= index->leaves)
        return place;
    size_t node = index->leaves + place;
    while (index->ends[node] < time) { /* on to the largest subtree just to the right */
        while (node & 1)
            node /= 2;
        if (!node++)
            return index->leaves;
    }
    while (node < index->leaves)
        node = 2 * node + (index->ends[2 * node] < time);
    return node - index->leaves;
}

size_t row_index_next_open(const struct row_index *index, size_t place)
{
    size_t low = 0;
    for (size_t high = index->open_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (index->open[middle] < place)
            low = middle + 1;
        else
            high = middle;
    }
    return low < index->open_count ? index->open[low] : index->leaves;
}
