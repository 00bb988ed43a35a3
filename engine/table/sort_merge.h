/* The second half of a long sort. */
#ifndef GPUAN_TABLE_SORT_MERGE_H
#define GPUAN_TABLE_SORT_MERGE_H

#include "engine/table/sort.h"

/* `runs` lists rows, of which each `run_rows` are sorted. `keys` are numbers, in the order of `runs`. Of
 * equal rows, the one from the earlier run comes first. */
struct column *sort_merge(struct workspace *space, const struct column *runs, size_t run_rows,
                          const struct sort_key *keys, size_t key_count);

#endif
