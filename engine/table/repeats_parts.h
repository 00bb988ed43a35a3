/* What the files behind repeats.h share. */
#ifndef GPUAN_TABLE_REPEATS_PARTS_H
#define GPUAN_TABLE_REPEATS_PARTS_H

#include "engine/base/tuple_set.h"
#include "engine/table/repeats.h"

struct sequence {
    size_t length;
    uint32_t *symbols;   /* numbered from 0 */
    uint32_t *lane_gaps; /* how far back the last item of the same lane is; 0 if there is none */
    int64_t *times;
    uint32_t *counts;  /* of each symbol */
    uint32_t *scratch; /* a count for each symbol, all 0 between uses */
};

struct stretch {
    size_t first, end;
};

static inline size_t stretch_length(struct stretch stretch)
{
    return stretch.end - stretch.first;
}

static inline uint64_t hash_step(uint64_t hash, uint64_t value)
{
    hash = (hash + value + 1) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 29;
}

/* repeats_body.c: a loop's usual turn, and how others differ from it */

enum { SHORT_BODY = 8 }; /* one with fewer items is too easily mistaken */

struct body {
    const struct sequence *sequence;
    const uint32_t *symbols;
    size_t first, length;
    unsigned depth;         /* items in a gram */
    struct tuple_set grams; /* each item with those before it in its lane */
    uint32_t *counts, *unmatched;
};

void body_open(struct body *body, const struct sequence *sequence, struct stretch turn);
void body_close(struct body *body);
bool body_equals(const struct body *body, struct stretch turn);
/* Whether the turn shares two thirds of its grams with the body; a short body may only gain items. If so,
 * `edits` is about how many items were added, removed or replaced. */
bool body_is_like(const struct body *body, struct stretch turn, size_t *edits);
/* The length of the stretch from `edge` towards `limit` that best holds the body's items, in any order.
 * `held` is how many of them it has. */
size_t body_reach(const struct body *body, size_t edge, size_t limit, size_t *held);

/* repeats_loop.c: the search for one loop */

enum turn_match { TURN_ODD, TURN_ALTERED, TURN_CLOSE, TURN_EQUAL };

/* Turn i is from starts[i] to starts[i + 1]. Turns begin at some item that marks them, and not yet where the
 * loop does. */
struct loop {
    size_t *starts;
    uint8_t *matches; /* enum turn_match */
    size_t turns;
    struct stretch usual;
    size_t cover; /* the items in turns that are not odd */
};

/* The loop that explains most of `range`; it has no turns if there is none. */
struct loop loop_find(const struct sequence *sequence, struct stretch range);
void loop_free(struct loop *loop);

static inline struct stretch loop_turn(const struct loop *loop, size_t turn)
{
    return (struct stretch){loop->starts[turn], loop->starts[turn + 1]};
}

/* repeats_turns.c */

struct positions {
    size_t *items;
    size_t count, capacity;
};

void positions_add(struct positions *positions, size_t position);
/* The edges of the loop's turns, from where it really begins to where it ends. None if fewer than three turns
 * are whole. */
struct positions loop_edges(const struct sequence *sequence, const struct loop *loop, struct stretch range);

#endif
