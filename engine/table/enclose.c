#include "engine/table/enclose.h"

#include "engine/table/column_writer.h"

#include <stdlib.h>

/* The outer intervals that have started by the time reached, in the order they did. */
struct open_list {
    struct interval *items;
    size_t count, capacity;
    struct interval_reader *reader;
    struct interval next;
    bool has_next;
};

static bool encloses(const struct interval *outer, const struct interval *inner)
{
    return inner->end <= outer->end && inner->start < outer->end;
}

static void drop_ended(struct open_list *open, const struct interval *now)
{
    while (open->count && (open->items[open->count - 1].group != now->group ||
                           open->items[open->count - 1].end <= now->start))
        open->count--;
}

static void push(struct open_list *open, const struct interval *interval)
{
    if (open->count == open->capacity)
        open->items = memory_reserve(open->items, &open->capacity, open->count + 1, sizeof *interval);
    open->items[open->count++] = *interval;
}

static void restart(struct open_list *open)
{
    interval_reader_rewind(open->reader);
    open->count = 0;
    open->has_next = interval_read(open->reader, &open->next);
}

static void advance(struct open_list *open, const struct interval *now)
{
    while (open->has_next && (open->next.group != now->group ? open->next.group < now->group
                                                             : open->next.start <= now->start)) {
        drop_ended(open, &open->next);
        push(open, &open->next);
        open->has_next = interval_read(open->reader, &open->next);
    }
    drop_ended(open, now);
}

static int64_t innermost_row(const struct open_list *open, const struct interval *inner)
{
    for (size_t i = open->count; i-- > 0;)
        if (encloses(&open->items[i], inner))
            return open->items[i].row;
    return VALUE_NULL;
}

/* Answers arrive in time order, not row order, so they are drafted in a plain column and packed afterwards.
 */
static struct column *new_draft(struct workspace *scratch, size_t count, const struct intervals *of)
{
    return column_new(scratch, TYPE_INT, count, 0, (int64_t)of->start->rows - 1);
}

static struct column *keep_draft(struct workspace *space, const struct column *draft,
                                 struct workspace *scratch)
{
    struct column *kept = column_materialize(space, draft);
    pool_clear(&scratch->pool);
    return kept;
}

static void finish(struct open_list *open, struct interval_reader *reader)
{
    if (open->reader)
        interval_reader_free(open->reader);
    free(open->items);
    interval_reader_free(reader);
}

struct column *enclose_innermost(struct workspace *space, const struct intervals *inner,
                                 const struct intervals *outer)
{
    struct workspace scratch = {0};
    struct column *found = new_draft(&scratch, inner->start->rows, outer);
    struct open_list open = {.reader = interval_reader_new(outer)};
    struct interval_reader *reader = interval_reader_new(inner);
    restart(&open);
    for (struct interval item; interval_read(reader, &item);) {
        advance(&open, &item);
        column_set(found, (size_t)item.row, innermost_row(&open, &item));
    }
    finish(&open, reader);
    return keep_draft(space, found, &scratch);
}

bool enclose_all(struct workspace *space, const struct intervals *inner, const struct intervals *outer,
                 bool keep_unenclosed, struct row_pairs *pairs)
{
    struct open_list open = {.reader = interval_reader_new(outer)};
    struct interval_reader *reader = interval_reader_new(inner);
    struct column_writer *inners = column_writer_new(space, TYPE_INT),
                         *outers = column_writer_new(space, TYPE_INT);
    size_t count = 0;
    restart(&open);
    for (struct interval item; pairs_fit(count) && interval_read(reader, &item);) {
        advance(&open, &item);
        size_t kept = 0, found = 0;
        for (size_t i = 0; i < open.count; i++) {
            if (encloses(&open.items[i], &item)) {
                column_writer_add(outers, open.items[i].row);
                found++;
            }
            if (open.items[i].end > item.start)
                open.items[kept++] = open.items[i];
        }
        open.count = kept;
        if (keep_unenclosed && !found) {
            column_writer_add(outers, VALUE_NULL);
            found = 1;
        }
        for (count += found; found; found--)
            column_writer_add(inners, item.row);
    }
    finish(&open, reader);
    *pairs = (struct row_pairs){column_writer_finish(inners), column_writer_finish(outers)};
    return pairs_fit(count);
}

/* Depths are drafted in a byte each, until one needs more. */
static struct column *widened(struct workspace *scratch, const struct column *depths,
                              const struct intervals *of)
{
    struct column *wide = new_draft(scratch, depths->rows, of);
    for (size_t row = 0; row < depths->rows; row++)
        column_set(wide, row, column_at(depths, (int64_t)row));
    return wide;
}

void enclose_nest(struct workspace *space, const struct intervals *intervals, struct column **parents,
                  struct column **depths)
{
    struct workspace scratch[2] = {0};
    size_t rows = intervals->start->rows;
    struct interval_reader *reader = interval_reader_new(intervals);
    struct column *parent = parents ? new_draft(&scratch[0], rows, intervals) : NULL,
                  *depth = depths ? column_new(&scratch[1], TYPE_INT, rows, 0, UINT8_MAX - 1) : NULL;
    struct open_list open = {0};
    for (struct interval item; interval_read(reader, &item); push(&open, &item)) {
        drop_ended(&open, &item);
        /* Whatever these would enclose from now on, the item does, and it lies further in. */
        while (open.count && !encloses(&open.items[open.count - 1], &item))
            open.count--;
        if (parent && open.count)
            column_set(parent, (size_t)item.row, open.items[open.count - 1].row);
        if (depth && (int64_t)open.count > depth->high)
            depth = widened(&scratch[1], depth, intervals);
        if (depth)
            column_set(depth, (size_t)item.row, (int64_t)open.count);
    }
    finish(&open, reader);
    if (parents)
        *parents = keep_draft(space, parent, &scratch[0]);
    if (depths)
        *depths = keep_draft(space, depth, &scratch[1]);
}

struct column *enclose_parents(struct workspace *space, const struct intervals *intervals)
{
    struct column *parents;
    enclose_nest(space, intervals, &parents, NULL);
    return parents;
}
