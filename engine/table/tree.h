/* Rows as a forest. Nothing here recurses, and all but tree_ancestors take time in proportion to the rows. */
#ifndef GPUAN_TABLE_TREE_H
#define GPUAN_TABLE_TREE_H

#include "engine/table/statistics.h"

#define TREE_NO_ROW UINT32_MAX

struct tree {
    size_t rows;
    uint32_t *parents; /* TREE_NO_ROW for a root */
    uint32_t *order;   /* depth first, each row before those beneath it */
};

enum tree_fault { TREE_SOUND, TREE_REPEATED_ID, TREE_CYCLE };

/* A row whose parent is NULL, or is no row's id, is a root. After a fault, `row` is one that has it. */
enum tree_fault tree_new(struct workspace *space, struct column *ids, struct column *parent_ids,
                         struct tree *tree, size_t *row);
/* The same, but faster, and with no `order`. Only `parents` comes from `pool`. `height` is the number of rows
 * on the longest path from a root. */
enum tree_fault tree_new_unordered(struct pool *pool, struct column *ids, struct column *parent_ids,
                                   struct tree *tree, size_t *height, size_t *row);

/* For each row, the statistic (one that summary_supports) of itself and every row beneath it. */
struct column *tree_roll_up(struct workspace *space, const struct tree *tree, const struct column *values,
                            enum statistic statistic);
/* The same of itself and every row above it. */
struct column *tree_roll_down(struct workspace *space, const struct tree *tree, const struct column *values,
                              enum statistic statistic);

struct ancestor_search {
    const struct column *eligible; /* not NULL for the rows that may be found */
    const struct grouping *alike;  /* an ancestor is found only by rows of its group */
    bool wants_outermost;          /* rather than the nearest */
    bool includes_self;
};

/* For each row, the ancestor that the search finds, or NULL. */
struct column *tree_find_ancestor(struct workspace *space, const struct tree *tree,
                                  const struct ancestor_search *search);

/* Pairs each row (inner) with each of its ancestors (outer), nearest first. Makes none, and returns false, if
 * they do not fit: see pairs_fit. */
bool tree_ancestors(struct workspace *space, const struct tree *tree, bool includes_self,
                    struct row_pairs *pairs);

#endif
