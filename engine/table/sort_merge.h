/* The second half of a long sort. */
#ifndef GPUAN_TABLE_SORT_MERGE_H
#define GPUAN_TABLE_SORT_MERGE_H

#include "engine/table/column_writer.h"
#include "engine/table/sort.h"

/* Gathers an order of rows, and stores nothing while they come as 0, 1, 2, ... Set `space`; zero the rest. */
struct order_writer {
    struct workspace *space;
    size_t unmoved;
    struct column_writer *moved;
};

void order_writer_add(struct order_writer *writer, const int64_t *rows, size_t count);
struct column *order_writer_finish(struct order_writer *writer);

/* `runs` lists rows, of which each `run_rows` are sorted. `keys` are numbers, in the order of `runs`. Of
 * equal rows, the one from the earlier run comes first. */
struct column *sort_merge(struct workspace *space, const struct column *runs, size_t run_rows,
                          const struct sort_key *keys, size_t key_count);

#endif
