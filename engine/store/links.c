/* Which call launched an operation, which range and operator enclose a call, and how those nest.
 * Each is worked out once, and remembered in the cache. */
#include "engine/store/store_parts.h"
#include "engine/table/enclose.h"
#include "engine/table/group.h"
#include "schema/labels.h"

#include <stdlib.h>

/* Events grouped within their process by a second key. */
struct keyed_events {
    struct keys keys;
    struct intervals intervals; /* the caller sets the groups */
};

static bool load_keyed(struct workspace *scratch, const struct frame *frame, const char *key,
                       struct keyed_events *events, struct error *err)
{
    struct column *columns[4];
    if (!frame || !frame_load_all(frame, NAMES("process", key, "start_ns", "duration_ns"), columns, err))
        return false;
    events->keys = (struct keys){{columns[0], columns[1]}, 2, frame->rows};
    events->intervals =
        (struct intervals){NULL, columns[2], column_formula(scratch, columns[2], OP_ADD, columns[3])};
    return true;
}

/* Hides the intervals for which `column OPERATION value` does not hold. */
static void keep_if(struct workspace *scratch, struct intervals *intervals, struct column *column,
                    enum operation operation, int64_t value)
{
    struct column *condition = column_formula(scratch, column, operation,
                                              column_constant(scratch, column->type, column->rows, value));
    intervals->end = column_formula(scratch, intervals->end, OP_IF, condition);
}

static bool load_correlated(struct workspace *scratch, const struct frame *frame, struct keyed_events *events,
                            struct error *err)
{
    if (!load_keyed(scratch, frame, "correlation", events, err))
        return false;
    keep_if(scratch, &events->intervals, events->keys.columns[1], OP_GREATER, 0);
    return true;
}

/* One number for each pair of a `major` from 0 up and a `minor` from 0 to `most`, or NULL if they would not
 * fit. Unlike grouping, it needs no table, which for ids would be as long as the events. */
static struct column *pair_numbers(struct workspace *scratch, struct column *major, struct column *minor,
                                   int64_t most)
{
    if (most < 0 || most >= INT64_MAX / 2 || major->high >= INT64_MAX / (most + 1) - 1)
        return NULL;
    struct column *scale = column_constant(scratch, TYPE_INT, major->rows, most + 1);
    return major->high > 0
               ? column_formula(scratch, column_formula(scratch, major, OP_MULTIPLY, scale), OP_ADD, minor)
               : minor;
}

/* With 0 for those that tie nothing. */
static struct column *correlations_of(struct workspace *scratch, const struct keyed_events *events)
{
    struct column *ids = events->keys.columns[1], *zero = column_constant(scratch, TYPE_INT, ids->rows, 0);
    if (ids->has_no_nulls && ids->low >= 0)
        return ids;
    return column_formula(scratch, column_formula(scratch, ids, OP_OR, zero), OP_MAX, zero);
}

static struct keys processes_of(const struct keyed_events *events)
{
    return (struct keys){{events->keys.columns[0]}, 1, events->keys.rows};
}

/* Groups both by process and correlation. */
static void group_by_id(struct workspace *scratch, struct keyed_events *ops, struct keyed_events *calls)
{
    struct keys of_ops = processes_of(ops), of_calls = processes_of(calls);
    struct column *op_process, *call_process, *op_id = correlations_of(scratch, ops),
                                              *call_id = correlations_of(scratch, calls);
    int64_t most = op_id->high > call_id->high ? op_id->high : call_id->high;
    group_both(scratch, &of_ops, &of_calls, &op_process, &call_process);
    ops->intervals.group = pair_numbers(scratch, op_process, op_id, most);
    calls->intervals.group = pair_numbers(scratch, call_process, call_id, most);
    if (!ops->intervals.group || !calls->intervals.group)
        group_both(scratch, &ops->keys, &calls->keys, &ops->intervals.group, &calls->intervals.group);
}

/* Whether no two rows can be equal, as most often none are. */
static bool always_rises(const struct column *column)
{
    int64_t values[BATCH_ROWS], last = VALUE_NULL;
    bool rises = true;
    for (size_t first = 0; rises && first < column->rows; first += BATCH_ROWS) {
        size_t count = batch_size(first, column->rows);
        column_read(column, first, count, values);
        for (size_t i = 0; i < count; last = values[i++])
            rises &= values[i] > last;
    }
    return rises;
}

/* 1 for each row that is nobody's parent. */
static struct column *childless(struct workspace *scratch, const struct column *parents)
{
    if (column_is_only_null(parents))
        return column_constant(scratch, TYPE_INT, parents->rows, 1);
    struct column *is_parent = column_new(scratch, TYPE_INT, parents->rows, 1, 1);
    int64_t rows[BATCH_ROWS];
    for (size_t first = 0; first < parents->rows; first += BATCH_ROWS) {
        size_t count = batch_size(first, parents->rows);
        column_read(parents, first, count, rows);
        for (size_t i = 0; i < count; i++)
            if (rows[i] != VALUE_NULL)
                column_set(is_parent, (size_t)rows[i], 1);
    }
    return column_formula(scratch, is_parent, OP_EQUAL,
                          column_constant(scratch, TYPE_INT, parents->rows, VALUE_NULL));
}

struct column *links_distinct_calls(struct workspace *scratch, const struct segment *segment,
                                    struct error *err)
{
    const struct frame *frame = segment->parts[PART_FACT];
    struct keyed_events calls = {.keys = {.count = 2, .rows = frame->rows}};
    if (!frame_load_all(frame, NAMES("process", "correlation"), calls.keys.columns, err))
        return NULL;
    struct keys keys = processes_of(&calls);
    struct column *id = correlations_of(scratch, &calls);
    id = pair_numbers(scratch, group_rows(scratch, &keys).group_of_row, id, id->high);
    if (id && always_rises(id))
        return column_constant(scratch, TYPE_INT, frame->rows, 1);

    keys.count = 2;
    if (!load_correlated(scratch, frame, &calls, err) ||
        !frame_load_all(frame, NAMES("tid", "name"), keys.columns, err))
        return NULL;
    struct column *function = group_rows(scratch, &keys).group_of_row;
    calls.intervals.group = id ? pair_numbers(scratch, id, function, function->high) : NULL;
    if (!calls.intervals.group) {
        calls.keys.columns[calls.keys.count++] = function;
        calls.intervals.group = group_rows(scratch, &calls.keys).group_of_row;
    }
    return childless(scratch, enclose_parents(scratch, &calls.intervals));
}

bool links_read_outermost(struct interval_reader *calls, const struct interval *outer, struct interval *next)
{
    while (interval_read(calls, next))
        if (next->group != outer->group || next->end > outer->end)
            return true;
    return false;
}

/* Ids wrap in long runs, so an id can name several calls. The launch is the last one before the
 * operation, unless the next is so much nearer that only clock skew can have put it after. */
static int64_t choose_launch(const struct interval *op, const struct interval *before,
                             const struct interval *after)
{
    enum { MUCH_NEARER = 1000 };
    if (before->group != op->group)
        return after && after->group == op->group ? after->row : VALUE_NULL;
    bool is_skew = after && after->group == op->group &&
                   after->start - op->start < (op->start - before->start) / MUCH_NEARER;
    return is_skew ? after->row : before->row;
}

static struct column *launches(struct workspace *scratch, const struct segment *segment, struct error *err)
{
    struct keyed_events ops, calls;
    if (!load_correlated(scratch, segment->parts[PART_FACT], &ops, err) ||
        !load_correlated(scratch, store_view(segment->store, EVENT_API_CALL, err), &calls, err))
        return NULL;
    group_by_id(scratch, &ops, &calls);
    struct column *launch = column_new(scratch, TYPE_INT, ops.keys.rows, 0, (int64_t)calls.keys.rows - 1);
    struct interval_reader *op_reader = interval_reader_new(&ops.intervals),
                           *call_reader = interval_reader_new(&calls.intervals);
    struct interval op, before = {.group = -1}, after;
    bool has_after = interval_read(call_reader, &after);
    while (interval_read(op_reader, &op)) {
        while (has_after && (after.group != op.group ? after.group < op.group : after.start <= op.start)) {
            before = after;
            has_after = links_read_outermost(call_reader, &before, &after);
        }
        column_set(launch, (size_t)op.row, choose_launch(&op, &before, has_after ? &after : NULL));
    }
    interval_reader_free(op_reader);
    interval_reader_free(call_reader);
    return launch;
}

static struct column *ranges_around_calls(struct workspace *scratch, const struct segment *segment,
                                          struct error *err)
{
    struct keyed_events calls, ranges;
    const struct frame *range_view = store_view(segment->store, EVENT_RANGE, err);
    struct column *end_tid = range_view ? frame_load(range_view, "end_tid", err) : NULL;
    if (!end_tid || !load_keyed(scratch, range_view, "tid", &ranges, err) ||
        !load_keyed(scratch, segment->parts[PART_FACT], "tid", &calls, err))
        return NULL;
    keep_if(scratch, &ranges.intervals, end_tid, OP_EQUAL, VALUE_NULL);
    group_both(scratch, &calls.keys, &ranges.keys, &calls.intervals.group, &ranges.intervals.group);
    return enclose_innermost(scratch, &calls.intervals, &ranges.intervals);
}

static bool load_push_pop_ranges(struct workspace *scratch, const struct segment *segment,
                                 struct intervals *nested, struct error *err)
{
    struct keyed_events ranges;
    struct column *style = frame_load(segment->parts[PART_FACT], "style", err);
    if (!style || !load_keyed(scratch, segment->parts[PART_FACT], "tid", &ranges, err))
        return false;
    *nested = ranges.intervals;
    nested->group = group_rows(scratch, &ranges.keys).group_of_row;
    keep_if(scratch, nested, style, OP_EQUAL, dictionary_add_string(scratch->texts, STYLE_PUSH_POP));
    return true;
}

static struct column *parents(struct workspace *scratch, const struct segment *segment, struct error *err)
{
    struct intervals nested;
    return load_push_pop_ranges(scratch, segment, &nested, err) ? enclose_parents(scratch, &nested) : NULL;
}

static struct column *depths(struct workspace *scratch, const struct segment *segment, struct error *err)
{
    struct intervals nested;
    struct column *found = NULL;
    if (load_push_pop_ranges(scratch, segment, &nested, err))
        enclose_nest(scratch, &nested, NULL, &found);
    return found;
}

static struct column *operator_parents(struct workspace *scratch, const struct segment *segment,
                                       struct error *err)
{
    struct keyed_events operators;
    if (!load_keyed(scratch, segment->parts[PART_FACT], "tid", &operators, err))
        return NULL;
    operators.intervals.group = group_rows(scratch, &operators.keys).group_of_row;
    return enclose_parents(scratch, &operators.intervals);
}

/* By the call's start alone: the two come from different clocks, so a call can seem to outlast its operator.
 */
static struct column *operators_around_calls(struct workspace *scratch, const struct segment *segment,
                                             struct error *err)
{
    const struct frame *frame = segment->parts[PART_FACT],
                       *operator_view = store_view(segment->store, EVENT_OPERATOR, err);
    if (operator_view && !operator_view->rows)
        return column_constant(scratch, TYPE_INT, frame->rows, VALUE_NULL);
    struct keyed_events calls, operators;
    if (!load_keyed(scratch, operator_view, "tid", &operators, err) ||
        !load_keyed(scratch, frame, "tid", &calls, err))
        return NULL;
    calls.intervals.end = calls.intervals.start;
    group_both(scratch, &calls.keys, &operators.keys, &calls.intervals.group, &operators.intervals.group);
    return enclose_innermost(scratch, &calls.intervals, &operators.intervals);
}

static row_solver *solver_of(enum link_solver link)
{
    switch (link) {
    case LINK_LAUNCH:
        return launches;
    case LINK_ENCLOSING_RANGE:
        return ranges_around_calls;
    case LINK_PARENT_RANGE:
        return parents;
    case LINK_RANGE_DEPTH:
        return depths;
    case LINK_PARENT_OPERATOR:
        return operator_parents;
    case LINK_ENCLOSING_OPERATOR:
        return operators_around_calls;
    case LINK_RECORDING_CALL:
        return links_recording_calls;
    case LINK_AWAITED_RECORD:
        return links_awaited_records;
    case LINK_SUSPECT_LENGTH:
        return suspect_lengths_solve;
    }
    abort();
}

struct column *links_solve(struct segment *segment, const struct view_column *column, struct error *err)
{
    return store_remember(segment, column->name, segment->parts[PART_FACT]->rows, solver_of(column->link),
                          err);
}
