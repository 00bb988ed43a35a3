#include "engine/table/tree.h"

#include "engine/table/column_writer.h"
#include "engine/table/summary.h"

#include <stdlib.h>

/* Release it with free. */
static uint32_t *new_rows(size_t count)
{
    return memset(memory_resize(NULL, count, sizeof(uint32_t)), 0xFF, count * sizeof(uint32_t));
}

/* As new_rows, from a column of row numbers. Only NULL becomes TREE_NO_ROW. */
static uint32_t *read_rows(const struct column *column)
{
    uint32_t *rows = memory_resize(NULL, column->rows, sizeof *rows);
    int64_t batch[BATCH_ROWS];
    for (size_t first = 0; first < column->rows; first += BATCH_ROWS) {
        size_t count = batch_size(first, column->rows);
        column_read(column, first, count, batch);
        for (size_t i = 0; i < count; i++)
            rows[first + i] = batch[i] == VALUE_NULL ? TREE_NO_ROW : (uint32_t)batch[i];
    }
    return rows;
}

/* Walks up from each row until a row that was seen before. If this walk saw it, it lies on a cycle. */
static uint32_t find_cycle(const struct tree *tree)
{
    uint32_t *walk_of = new_rows(tree->rows), found = TREE_NO_ROW;
    for (uint32_t start = 0; found == TREE_NO_ROW && start < tree->rows; start++) {
        uint32_t row = start;
        for (; row != TREE_NO_ROW && walk_of[row] == TREE_NO_ROW; row = tree->parents[row])
            walk_of[row] = start;
        if (row != TREE_NO_ROW && walk_of[row] == start)
            found = row;
    }
    free(walk_of);
    return found;
}

/* False if some rows lie beneath no root. */
static bool order_depth_first(struct tree *tree)
{
    uint32_t *first_child = new_rows(tree->rows), *next_sibling = new_rows(tree->rows), row = TREE_NO_ROW;
    for (size_t i = tree->rows; i-- > 0;) {
        uint32_t *first = tree->parents[i] == TREE_NO_ROW ? &row : &first_child[tree->parents[i]];
        next_sibling[i] = *first;
        *first = (uint32_t)i;
    }
    size_t count = 0;
    while (row != TREE_NO_ROW) {
        tree->order[count++] = row;
        uint32_t next = first_child[row];
        for (; next == TREE_NO_ROW && row != TREE_NO_ROW; row = tree->parents[row])
            next = next_sibling[row];
        row = next;
    }
    free(first_child);
    free(next_sibling);
    return count == tree->rows;
}

static uint32_t find_repeated_id(struct workspace *space, struct column *ids)
{
    struct column *known = column_known_rows(space, ids);
    struct grouping same =
        group_rows(space, &(struct keys){{column_lookup(space, known, ids)}, 1, known->rows});
    for (int64_t at = 0; same.count < known->rows; at++)
        if (column_at(same.group_of_row, at) != at)
            return (uint32_t)column_at(known, at);
    return TREE_NO_ROW;
}

/* False, with `row`, if an id repeats. */
static bool find_parents(struct pool *pool, struct column *ids, struct column *parent_ids, struct tree *tree,
                         size_t *row)
{
    size_t rows = ids->rows;
    struct workspace scratch = {.texts = ids->space->texts};
    const struct column *parents = parent_ids;
    if (parent_ids->type != TYPE_INT || !column_is_row_number(ids)) { /* a view's ids need no matching */
        *row = find_repeated_id(&scratch, ids);
        if (*row != TREE_NO_ROW) {
            pool_clear(&scratch.pool);
            return false;
        }
        struct column *matches =
            group_match(&scratch, &(struct keys){{parent_ids}, 1, rows}, &(struct keys){{ids}, 1, rows});
        parents = ids->has_no_nulls ? matches : column_formula(&scratch, matches, OP_IF, parent_ids);
    }
    *tree = (struct tree){.rows = rows, .parents = pool_zeroed(pool, rows, sizeof *tree->parents)};
    int64_t batch[BATCH_ROWS];
    for (size_t first = 0; first < rows; first += BATCH_ROWS) {
        size_t count = batch_size(first, rows);
        column_read(parents, first, count, batch);
        for (size_t i = 0; i < count; i++)
            tree->parents[first + i] = (uint64_t)batch[i] < rows ? (uint32_t)batch[i] : TREE_NO_ROW;
    }
    pool_clear(&scratch.pool);
    return true;
}

enum tree_fault tree_new(struct workspace *space, struct column *ids, struct column *parent_ids,
                         struct tree *tree, size_t *row)
{
    if (!find_parents(&space->pool, ids, parent_ids, tree, row))
        return TREE_REPEATED_ID;
    tree->order = pool_zeroed(&space->pool, tree->rows, sizeof *tree->order);
    if (order_depth_first(tree))
        return TREE_SOUND;
    *row = find_cycle(tree);
    return TREE_CYCLE;
}

/* False if there is a cycle. */
static bool measure_height(const struct tree *tree, size_t *height)
{
    const uint32_t *parents = tree->parents;
    uint32_t *depths = memory_zeroed(tree->rows, sizeof *depths), last = TREE_NO_ROW;
    size_t steps = 0;
    *height = 1;
    for (size_t start = 0; start < tree->rows && steps <= tree->rows; last = parents[start++]) {
        uint32_t row = parents[start];
        if (row == last)
            continue;
        for (steps = 0; row != TREE_NO_ROW && !depths[row] && steps <= tree->rows; row = parents[row])
            steps++;
        size_t depth = steps + (row == TREE_NO_ROW ? 0 : depths[row]);
        *height = depth + 1 > *height ? depth + 1 : *height;
        row = parents[start];
        for (size_t i = 0; i < steps; i++, row = parents[row])
            depths[row] = (uint32_t)(depth - i);
    }
    free(depths);
    return steps <= tree->rows;
}

enum tree_fault tree_new_unordered(struct pool *pool, struct column *ids, struct column *parent_ids,
                                   struct tree *tree, size_t *height, size_t *row)
{
    if (!find_parents(pool, ids, parent_ids, tree, row))
        return TREE_REPEATED_ID;
    if (measure_height(tree, height))
        return TREE_SOUND;
    *row = find_cycle(tree);
    return TREE_CYCLE;
}

/* The usual case, in a fraction of the memory that summaries take. NULL for reals, or if a sum may overflow.
 */
static struct column *add_up_integers(struct workspace *space, const struct tree *tree,
                                      const struct column *values)
{
    int64_t limit = INT64_MAX / (int64_t)(tree->rows + 1);
    if (values->type != TYPE_INT || values->low < -limit || values->high > limit)
        return NULL;
    struct pool scratch = {0};
    int64_t *sums = column_values(&scratch, values);
    for (size_t row = 0; row < tree->rows; row++)
        sums[row] = sums[row] == VALUE_NULL ? 0 : sums[row];
    for (size_t i = tree->rows; i-- > 0;) {
        uint32_t row = tree->order[i], parent = tree->parents[row];
        if (parent != TREE_NO_ROW)
            sums[parent] += sums[row];
    }
    struct column_writer *results = column_writer_new(space, TYPE_INT);
    for (size_t first = 0; first < tree->rows; first += BATCH_ROWS)
        column_writer_add_all(results, sums + first, batch_size(first, tree->rows));
    pool_clear(&scratch);
    return column_writer_finish(results);
}

static struct column *roll(struct workspace *space, const struct tree *tree, const struct column *values,
                           enum statistic statistic, bool is_upwards)
{
    struct summarizer summarizer = {.statistic = statistic, .type = values->type};
    struct summary *summaries = memory_resize(NULL, tree->rows, sizeof *summaries);
    int64_t batch[BATCH_ROWS];
    for (size_t row = 0; row < tree->rows; row++) {
        if (row % BATCH_ROWS == 0)
            column_read(values, row, batch_size(row, tree->rows), batch);
        summaries[row] = summary_of(&summarizer, batch[row % BATCH_ROWS]);
    }
    for (size_t i = 0; i < tree->rows; i++) {
        uint32_t row = tree->order[is_upwards ? tree->rows - 1 - i : i], parent = tree->parents[row];
        if (parent != TREE_NO_ROW)
            summary_merge(&summarizer, &summaries[is_upwards ? parent : row],
                          &summaries[is_upwards ? row : parent]);
    }
    struct column_writer *results = column_writer_new(space, summary_type(&summarizer));
    for (size_t row = 0; row < tree->rows; row++)
        column_writer_add(results, summary_result(&summarizer, &summaries[row]));
    free(summaries);
    return column_writer_finish(results);
}

struct column *tree_roll_up(struct workspace *space, const struct tree *tree, const struct column *values,
                            enum statistic statistic)
{
    struct column *sums = statistic == STAT_SUM ? add_up_integers(space, tree, values) : NULL;
    return sums ? sums : roll(space, tree, values, statistic, true);
}

struct column *tree_roll_down(struct workspace *space, const struct tree *tree, const struct column *values,
                              enum statistic statistic)
{
    return roll(space, tree, values, statistic, false);
}

struct column *tree_find_ancestor(struct workspace *space, const struct tree *tree,
                                  const struct ancestor_search *search)
{
    uint32_t *groups = read_rows(search->alike->group_of_row);
    uint32_t *found =
        read_rows(search->eligible); /* TREE_NO_ROW unless eligible, until the walk comes to it */
    uint32_t *current = new_rows(search->alike->count); /* each group's answer on the path being walked */
    uint32_t *above = new_rows(tree->rows);             /* that answer when the walk came to the row */
    uint32_t last = TREE_NO_ROW;
    for (size_t i = 0; i < tree->rows; i++) {
        uint32_t row = tree->order[i], *answer = &current[groups[row]];
        for (; last != tree->parents[row]; last = tree->parents[last])
            current[groups[last]] = above[last];
        above[row] = *answer;
        if (found[row] != TREE_NO_ROW && (!search->wants_outermost || *answer == TREE_NO_ROW))
            *answer = row;
        found[row] = search->includes_self ? *answer : above[row];
        last = row;
    }
    struct column_writer *rows = column_writer_new(space, TYPE_INT);
    for (size_t row = 0; row < tree->rows; row++)
        column_writer_add(rows, found[row] == TREE_NO_ROW ? VALUE_NULL : found[row]);
    free(current);
    free(above);
    free(found);
    free(groups);
    return column_writer_finish(rows);
}

static size_t count_ancestors(const struct tree *tree)
{
    uint32_t *depths = new_rows(tree->rows);
    size_t total = 0;
    for (size_t i = 0; i < tree->rows; i++) {
        uint32_t row = tree->order[i], parent = tree->parents[row];
        depths[row] = parent == TREE_NO_ROW ? 0 : depths[parent] + 1;
        total += depths[row];
    }
    free(depths);
    return total;
}

bool tree_ancestors(struct workspace *space, const struct tree *tree, bool includes_self,
                    struct row_pairs *pairs)
{
    size_t count = count_ancestors(tree) + (includes_self ? tree->rows : 0);
    if (!pairs_fit(count))
        return false;
    struct column_writer *rows = column_writer_new(space, TYPE_INT),
                         *ancestors = column_writer_new(space, TYPE_INT);
    for (uint32_t row = 0; pairs_fit(count) && row < tree->rows; row++) {
        for (uint32_t at = includes_self ? row : tree->parents[row]; at != TREE_NO_ROW;
             at = tree->parents[at]) {
            column_writer_add(rows, row);
            column_writer_add(ancestors, at);
        }
    }
    *pairs = (struct row_pairs){column_writer_finish(rows), column_writer_finish(ancestors)};
    return pairs_fit(count);
}
