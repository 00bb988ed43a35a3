/* Which intervals enclose which. An outer interval encloses an inner one of its group that starts no
 * earlier and ends no later. An inner one of no length is a point, and lies in [start, end). */
#ifndef GPUAN_TABLE_ENCLOSE_H
#define GPUAN_TABLE_ENCLOSE_H

#include "engine/table/intervals.h"

/* For each inner row, the enclosing outer row that starts last (then the shortest), or NULL. */
struct column *enclose_innermost(struct workspace *space, const struct intervals *inner,
                                 const struct intervals *outer);

/* Every pair of an inner row and an outer row that encloses it. With `keep_unenclosed`, an inner row in
 * none is paired with NULL. Gives up if they do not fit: see pairs_fit. */
bool enclose_all(struct workspace *space, const struct intervals *inner, const struct intervals *outer,
                 bool keep_unenclosed, struct row_pairs *pairs);

/* For each row, the innermost other row that encloses it, or NULL. Of two equal intervals, the
 * earlier row is the parent. */
struct column *enclose_parents(struct workspace *space, const struct intervals *intervals);

/* The same, and for each row how many ancestors that gives it. Either result may be left out, as NULL. */
void enclose_nest(struct workspace *space, const struct intervals *intervals, struct column **parents,
                  struct column **depths);

#endif
