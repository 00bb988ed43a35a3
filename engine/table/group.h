/* Grouping rows by equal keys, and joins built on it. */
#ifndef GPUAN_TABLE_GROUP_H
#define GPUAN_TABLE_GROUP_H

#include "engine/table/column.h"

enum { MAX_KEYS = 32 };

/* Up to MAX_KEYS ready columns of `rows` rows. With none, all rows are one group. */
struct keys {
    struct column *columns[MAX_KEYS];
    size_t count;
    size_t rows;
};

/* Groups are numbered in order of first appearance. NULL is a key like any other. */
struct grouping {
    struct column *group_of_row;
    struct column *first_row; /* of each group */
    size_t count;
};

struct grouping group_rows(struct workspace *space, const struct keys *keys);

/* Numbers the keys of two tables alike. */
void group_both(struct workspace *space, const struct keys *left, const struct keys *right,
                struct column **left_groups, struct column **right_groups);

/* For each left row, the first right row with equal keys, or NULL. */
struct column *group_match(struct workspace *space, const struct keys *left, const struct keys *right);

/* Every pair of a left row (inner) and a right row (outer) with equal keys, in the order of both. With
 * `keep_unmatched`, a left row that has none is paired with NULL. Returns false if they do not fit: see
 * pairs_fit. */
bool group_match_all(struct workspace *space, const struct keys *left, const struct keys *right,
                     bool keep_unmatched, struct row_pairs *pairs);

/* The rows of group g, in order, are those from rows[starts[g]] to before rows[starts[g + 1]]. */
struct partition {
    uint32_t *rows, *starts;
};

/* `groups` gives each row a number below `count`. */
struct partition group_partition(struct pool *pool, const struct column *groups, size_t count);

#endif
