/* Reading the same rows of many columns. Those of one table mostly rest on the same order, the same parts and
 * the same links, so each of those steps is taken once for all that share it. */
#include "engine/table/column.h"
#include "engine/table/formula.h"

#include <stdlib.h>

/* Each formula that is taken apart adds a request, and holds a batch on the stack. */
enum { MOST_COLUMNS = 32, MOST_FORMULAS = 16, MOST_AT_ONCE = MOST_COLUMNS + MOST_FORMULAS };

struct request {
    const struct column *column;
    int64_t *out;
};

struct wanted {
    const int64_t *rows;
    size_t count;
    size_t formulas; /* taken apart on the way here */
};

static void gather_together(struct request *requests, size_t count, struct wanted wanted);

static bool share_a_step(const struct column *a, const struct column *b)
{
    if (a->form == FORM_LOOKUP && b->form == FORM_LOOKUP)
        return a->lookup.rows == b->lookup.rows;
    if (a->form != FORM_CONCAT || b->form != FORM_CONCAT || a->concat.count != b->concat.count)
        return false;
    for (size_t i = 0; i < a->concat.count; i++)
        if (a->concat.parts[i]->rows != b->concat.parts[i]->rows)
            return false;
    return a->concat.count > 0;
}

static void gather_lookups(struct request *requests, size_t count, struct wanted wanted)
{
    int64_t inner[BATCH_ROWS];
    column_gather(requests->column->lookup.rows, wanted.rows, wanted.count, inner);
    for (size_t i = 0; i < count; i++)
        requests[i].column = requests[i].column->lookup.target;
    gather_together(requests, count, (struct wanted){inner, wanted.count, wanted.formulas});
}

/* Rows of a concatenation, dealt by part. A row that does not exist goes to a part that lacks it too. */
struct dealt_rows {
    int64_t rows[BATCH_ROWS];    /* within their parts */
    uint32_t places[BATCH_ROWS]; /* in `rows`, of each row that was asked for */
    bool has_moved;
    uint32_t ends[]; /* by part */
};

static struct dealt_rows *deal_rows(const struct column *column, const int64_t *rows, size_t count)
{
    struct column *const *parts = column->concat.parts;
    size_t part_count = column->concat.count, part = 0;
    struct dealt_rows *dealt = memory_resize(NULL, 1, sizeof *dealt + (part_count + 1) * sizeof *dealt->ends);
    uint32_t *ends = memset(dealt->ends, 0, (part_count + 1) * sizeof *dealt->ends);
    int64_t inner[BATCH_ROWS];
    uint64_t offset = 0;
    for (size_t i = 0; i < count;) {
        for (; (uint64_t)rows[i] < offset; offset -= parts[part]->rows)
            part--;
        for (; part + 1 < part_count && (uint64_t)rows[i] - offset >= parts[part]->rows; part++)
            offset += parts[part]->rows;
        size_t run = i;
        do {
            inner[i] = (int64_t)((uint64_t)rows[i] - offset);
            dealt->places[i] = (uint32_t)part;
        } while (++i < count && (uint64_t)rows[i] - offset < parts[part]->rows);
        ends[part + 1] += (uint32_t)(i - run);
    }
    for (part = 1; part < part_count; part++)
        ends[part] += ends[part - 1];
    dealt->has_moved = false;
    for (size_t i = 0; i < count;) {
        part = dealt->places[i];
        uint32_t place = ends[part];
        dealt->has_moved |= place != i;
        for (; i < count && dealt->places[i] == part; i++, place++) {
            dealt->rows[place] = inner[i];
            dealt->places[i] = place;
        }
        ends[part] = place;
    }
    return dealt;
}

static void gather_concats(const struct request *requests, size_t count, struct wanted wanted)
{
    struct dealt_rows *dealt = deal_rows(requests->column, wanted.rows, wanted.count);
    for (size_t part = 0, begin = 0; begin < wanted.count; begin = dealt->ends[part++]) {
        if (dealt->ends[part] == begin)
            continue;
        struct request inner[MOST_AT_ONCE];
        for (size_t i = 0; i < count; i++)
            inner[i] = (struct request){requests[i].column->concat.parts[part], requests[i].out + begin};
        gather_together(inner, count,
                        (struct wanted){dealt->rows + begin, dealt->ends[part] - begin, wanted.formulas});
    }
    for (size_t i = 0; dealt->has_moved && i < count; i++) {
        int64_t *out = requests[i].out;
        memcpy(dealt->rows, out, wanted.count * sizeof *out);
        for (size_t row = 0; row < wanted.count; row++)
            out[row] = dealt->rows[dealt->places[row]];
    }
    free(dealt);
}

static void gather_by_step(struct request *requests, size_t count, struct wanted wanted)
{
    for (size_t alike; count; requests += alike, count -= alike) {
        alike = 1;
        for (size_t i = 1; i < count; i++) {
            struct request other = requests[i];
            if (share_a_step(requests->column, other.column)) {
                requests[i] = requests[alike];
                requests[alike++] = other;
            }
        }
        if (alike == 1)
            column_gather(requests->column, wanted.rows, wanted.count, requests->out);
        else if (requests->column->form == FORM_LOOKUP)
            gather_lookups(requests, alike, wanted);
        else
            gather_concats(requests, alike, wanted);
    }
}

/* Asks for the two sides of a formula in its place, since they may share steps with other columns. The one
 * that makes something of two NULLs is left whole, for the rows that do not exist. */
static bool gather_formula(struct request *requests, size_t count, struct wanted wanted)
{
    for (size_t i = 0; count > 1 && wanted.formulas < MOST_FORMULAS && i < count; i++) {
        const struct request whole = requests[i];
        if (whole.column->form != FORM_FORMULA || whole.column->formula.operation == OP_EQUAL)
            continue;
        struct request sides[MOST_AT_ONCE];
        int64_t right[BATCH_ROWS];
        memcpy(sides, requests, count * sizeof *sides);
        sides[i].column = whole.column->formula.left;
        sides[count] = (struct request){whole.column->formula.right, right};
        wanted.formulas++;
        gather_together(sides, count + 1, wanted);
        formula_apply(whole.column, whole.out, right, wanted.count);
        return true;
    }
    return false;
}

static bool gather_repeat(struct request *requests, size_t count, struct wanted wanted)
{
    for (size_t i = 1; i < count; i++) {
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (requests[earlier].column != requests[i].column)
                continue;
            int64_t *original = requests[earlier].out, *copy = requests[i].out;
            requests[i] = requests[count - 1];
            gather_together(requests, count - 1, wanted);
            memcpy(copy, original, wanted.count * sizeof *copy);
            return true;
        }
    }
    return false;
}

/* Changes `requests`. */
static void gather_together(struct request *requests, size_t count, struct wanted wanted)
{
    if (!gather_repeat(requests, count, wanted) && !gather_formula(requests, count, wanted))
        gather_by_step(requests, count, wanted);
}

void columns_read(const struct column *const *columns, size_t column_count, size_t first, size_t count,
                  int64_t *out)
{
    int64_t rows[BATCH_ROWS];
    for (size_t i = 0; i < count; i++)
        rows[i] = (int64_t)(first + i);
    for (size_t done = 0; done < column_count;) {
        struct request requests[MOST_AT_ONCE];
        size_t taken = 0;
        for (; taken < MOST_COLUMNS && done < column_count; taken++, done++)
            requests[taken] = (struct request){columns[done], out + done * count};
        gather_together(requests, taken, (struct wanted){rows, count, 0});
    }
}
