/* A table's rows in order, for looking values up: grouped by the values of some columns, and within a group
 * ordered by a key. Text in those columns is ordered by id. */
#ifndef GPUAN_SQL_ROW_INDEX_H
#define GPUAN_SQL_ROW_INDEX_H

#include "engine/table/sort.h"

enum { MAX_GROUP_COLUMNS = 6, MAX_INDEX_TERMS = MAX_GROUP_COLUMNS + 16 };

/* Places in an index, from `first` up to `end`. */
struct row_span {
    size_t first, end;
};

struct row_index {
    struct column *order; /* row numbers */
    int64_t *keys;        /* in that order; complemented if descending, so that they rise within a group */
    bool is_descending;
    int64_t *groups; /* for each, its values and then the place where it ends */
    size_t group_count, group_columns;
    int64_t *ends; /* a binary tree of maxima, with `leaves` leaves, rooted at 1; or NULL */
    size_t leaves;
    size_t *open, open_count; /* the places whose end is NULL; there with `ends` */
};

/* The first `group_columns` terms make the groups, and ascend. The next is the key, and any others break its
 * ties. Rows that still tie keep the table's order. */
struct row_index *row_index_new(struct workspace *space, const struct sort_key *terms, size_t count,
                                size_t group_columns);
/* The group that has these values, one for each of the group columns. */
struct row_span row_index_group(const struct row_index *index, const int64_t *values);
/* The part of a span within one group whose keys are from `least` to `most`. */
struct row_span row_index_between(const struct row_index *index, struct row_span span, int64_t least,
                                  int64_t most);

/* Makes an index of starts into one of intervals, however unequal their lengths. */
void row_index_add_ends(struct workspace *space, struct row_index *index, const struct column *ends);
/* The first place from `place` on whose interval ends at `time` or later; past the last row if none does. */
size_t row_index_next_reaching(const struct row_index *index, size_t place, int64_t time);
/* The same for an interval that has no end. */
size_t row_index_next_open(const struct row_index *index, size_t place);

#endif
