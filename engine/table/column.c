/* Making columns, and making them ready. column_read.c evaluates them. */
#include "engine/table/column.h"

#include "engine/base/capture_work.h"
#include "engine/table/column_writer.h"
#include "engine/table/formula.h"
#include "engine/table/scan.h"
#include "engine/table/spelled.h"

/* A recipe dearer than this is stored, which also bounds the stack and time that reading takes. */
enum { MAX_COST = 48 };

static struct column *make(struct workspace *space, enum column_form form, enum value_type type, size_t rows)
{
    struct column *column = pool_zeroed(&space->pool, 1, sizeof *column);
    *column = (struct column){.form = form, .type = type, .rows = rows, .space = space};
    return column;
}

static struct column *make_ready(struct column *column, unsigned cost, int64_t low, int64_t high)
{
    column->ready = true;
    column->cost = cost;
    column->low = low;
    column->high = high;
    return column;
}

static unsigned column_width(int64_t low, int64_t high)
{
    uint64_t spread = (uint64_t)high - (uint64_t)low;
    return low > high ? 0 : spread < UINT8_MAX ? 1 : spread < UINT16_MAX ? 2 : spread < UINT32_MAX ? 4 : 8;
}

struct column *column_new(struct workspace *space, enum value_type type, size_t rows, int64_t low,
                          int64_t high)
{
    if (low > high)
        return column_constant(space, type, rows, VALUE_NULL);
    struct column *column = make(space, FORM_PACKED, type, rows);
    low = low == VALUE_NULL ? low + 1 : low;
    column->packed.base = low - 1;
    column->packed.width = column_width(low, high);
    column->packed.codes = pool_zeroed(&space->pool, rows, column->packed.width);
    return make_ready(column, 1, low, high);
}

struct column *column_constant(struct workspace *space, enum value_type type, size_t rows, int64_t value)
{
    struct column *column = make(space, FORM_PACKED, type, rows);
    column->packed.base = value;
    column->has_no_nulls = value != VALUE_NULL;
    return value == VALUE_NULL ? make_ready(column, 1, INT64_MAX, -INT64_MAX)
                               : make_ready(column, 1, value, value);
}

struct column *column_from_blocks(struct workspace *space, enum value_type type, const struct block *blocks,
                                  size_t rows, int64_t low, int64_t high)
{
    struct column *column = make(space, FORM_BLOCKS, type, rows);
    column->blocks = blocks;
    column->has_no_nulls = true;
    for (size_t i = 0; i * BLOCK_ROWS < rows; i++)
        column->has_no_nulls &= !blocks[i].has_nulls;
    make_ready(column, 1, low, high);
    return column_is_constant(column) ? column_constant(space, type, rows, low > high ? VALUE_NULL : low)
                                      : column;
}

struct column *column_from_values(struct workspace *space, enum value_type type, const int64_t *values,
                                  size_t rows)
{
    int64_t low = INT64_MAX, least = INT64_MAX, high = VALUE_NULL;
    for (size_t i = 0; i < rows; i++) {
        low = values[i] < low && values[i] != VALUE_NULL ? values[i] : low;
        least = values[i] < least ? values[i] : least;
        high = values[i] > high ? values[i] : high;
    }
    if (least >= high)
        return column_constant(space, type, rows, high);
    struct column *column = column_new(space, type, rows, low, high);
    for (size_t i = 0; i < rows; i++)
        column_set(column, i, values[i]);
    column->has_no_nulls = least != VALUE_NULL;
    return column;
}

struct column *column_sequence(struct workspace *space, size_t rows)
{
    struct column *column = make(space, FORM_SEQUENCE, TYPE_INT, rows);
    column->has_no_nulls = true;
    return make_ready(column, 1, 0, (int64_t)rows - 1);
}

static size_t list_inputs(struct column *column, struct column *pair[2], struct column ***inputs)
{
    if (column->form == FORM_CONCAT) {
        *inputs = column->concat.parts;
        return column->concat.count;
    }
    pair[0] = column->form == FORM_LOOKUP ? column->lookup.rows : column->formula.left;
    pair[1] = column->form == FORM_LOOKUP ? column->lookup.target : column->formula.right;
    *inputs = pair;
    return 2;
}

static bool lacks_nulls(const struct column *column, struct column *const *inputs, size_t count)
{
    if (column->form == FORM_FORMULA)
        return formula_lacks_nulls(column);
    bool lacks =
        column->form == FORM_CONCAT || (inputs[0]->low >= 0 && (uint64_t)inputs[0]->high < inputs[1]->rows);
    for (size_t i = 0; i < count; i++)
        lacks &= inputs[i]->has_no_nulls;
    return lacks;
}

/* Whether it reads a much shorter column, and every row finds one there. */
static bool is_short_lookup(const struct column *column)
{
    enum { LEAST_ROWS_A_VALUE = 8 };
    if (column->form != FORM_LOOKUP || column->rows < BATCH_ROWS)
        return false;
    const struct column *rows = column->lookup.rows, *target = column->lookup.target;
    return target->rows <= column->rows / LEAST_ROWS_A_VALUE && rows->has_no_nulls && rows->low >= 0 &&
           (uint64_t)rows->high < target->rows;
}

/* What an operand is for each row of the short table that `lookup` reads; NULL if it depends on more. */
static struct column *in_short_table(struct workspace *space, const struct column *lookup,
                                     struct column *operand)
{
    size_t rows = lookup->lookup.target->rows;
    if (column_is_constant(operand))
        return column_constant(space, operand->type, rows, operand->has_no_nulls ? operand->low : VALUE_NULL);
    bool is_alike = operand->form == FORM_LOOKUP && operand->lookup.rows == lookup->lookup.rows &&
                    operand->lookup.target->rows == rows;
    return is_alike ? operand->lookup.target : NULL;
}

/* Names, threads and launch shapes are looked up in short tables. A recipe over those alone is worked out in
 * the short table, and becomes a lookup too. NULL for any other recipe. */
static struct column *shortened(const struct column *recipe, struct column *const *inputs)
{
    struct workspace *space = recipe->space;
    if (recipe->form == FORM_CONCAT)
        return NULL;
    const struct column *lookup = inputs[recipe->form == FORM_FORMULA && column_is_constant(inputs[0])];
    if (!is_short_lookup(lookup))
        return NULL;
    struct column *left = in_short_table(space, lookup, inputs[0]),
                  *right = recipe->form == FORM_LOOKUP ? inputs[1] : in_short_table(space, lookup, inputs[1]);
    if (!left || !right)
        return NULL;
    struct column *values = recipe->form == FORM_LOOKUP
                                ? column_lookup(space, left, right)
                                : column_formula(space, left, recipe->formula.operation, right);
    return column_lookup(space, lookup->lookup.rows, column_materialize(space, values));
}

/* Makes a recipe ready if all its inputs are. */
static struct column *make_recipe_ready(struct column *column)
{
    struct column *pair[2], **inputs;
    size_t count = list_inputs(column, pair, &inputs);
    unsigned cost = 1;
    int64_t low = INT64_MAX, high = -INT64_MAX;
    column->unready_depth = 0;
    for (size_t i = 0; i < count; i++)
        if (!inputs[i]->ready && inputs[i]->unready_depth >= column->unready_depth)
            column->unready_depth = inputs[i]->unready_depth + 1;
    if (column->unready_depth)
        return column;
    for (size_t i = 0; i < count; i++) {
        if (column->form != FORM_CONCAT)
            cost += inputs[i]->cost;
        else if (inputs[i]->cost >= cost)
            cost = inputs[i]->cost + 1;
        if (column->form == FORM_CONCAT ? inputs[i]->rows > 0 && inputs[i]->low <= inputs[i]->high : i == 1) {
            low = inputs[i]->low < low ? inputs[i]->low : low;
            high = inputs[i]->high > high ? inputs[i]->high : high;
        }
    }
    if (column->form == FORM_FORMULA)
        formula_bounds(column, &low, &high);
    make_ready(column, cost, low, high);
    column->has_no_nulls = lacks_nulls(column, inputs, count);
    bool is_condition = column->is_condition, has_no_nulls = column->has_no_nulls;
    bool finds_no_row = column->form == FORM_LOOKUP && inputs[0]->low > inputs[0]->high;
    struct column *shorter;
    if (finds_no_row || column_is_constant(column))
        *column = *column_constant(column->space, column->type, column->rows,
                                   finds_no_row || low > high ? VALUE_NULL : low);
    else if ((shorter = shortened(column, inputs)))
        *column = *shorter;
    else if (cost > MAX_COST)
        *column = *column_materialize(column->space, column);
    column->is_condition = is_condition;
    column->has_no_nulls |= has_no_nulls;
    return column;
}

struct column *column_lookup(struct workspace *space, struct column *rows, struct column *target)
{
    if (spelled_of(target))
        return spelled_lookup(space, rows, spelled_of(target));
    struct column *column = make(space, FORM_LOOKUP, target->type, rows->rows);
    column->lookup.rows = rows;
    column->lookup.target = target;
    column->is_condition = target->is_condition;
    return make_recipe_ready(column);
}

struct column *column_formula(struct workspace *space, struct column *left, enum operation operation,
                              struct column *right)
{
    struct column *column =
        make(space, FORM_FORMULA, formula_type(left->type, operation, right->type), left->rows);
    column->formula.left = left;
    column->formula.operation = operation;
    column->formula.right = right;
    return make_recipe_ready(column);
}

struct column *column_concat(struct workspace *space, struct column *const *parts, size_t count)
{
    struct column *column = make(space, FORM_CONCAT, parts[0]->type, 0);
    column->concat.parts = pool_zeroed(&space->pool, count, sizeof(struct column *));
    for (size_t i = 0; i < count; i++) {
        column->rows += parts[i]->rows;
        if (parts[i]->rows)
            column->concat.parts[column->concat.count++] = parts[i];
    }
    return column->concat.count == 1 ? column->concat.parts[0] : make_recipe_ready(column);
}

struct column *column_deferred(struct workspace *space, enum value_type type, size_t rows,
                               column_loader *load, void *context)
{
    struct column *column = make(space, FORM_DEFERRED, type, rows);
    column->deferred.load = load;
    column->deferred.context = context;
    return column;
}

bool column_prepare(struct column *column, struct error *err)
{
    if (column->ready)
        return true;
    if (column->form == FORM_DEFERRED) {
        bool is_of_capture = column->space->is_of_capture;
        if (is_of_capture)
            capture_work_begin();
        struct column *loaded = column->deferred.load(column->deferred.context, err);
        bool ok = loaded && column_prepare(loaded, err);
        if (is_of_capture)
            capture_work_end();
        if (ok)
            *column = *loaded;
        return ok;
    }
    struct column *pair[2], **inputs;
    size_t count = list_inputs(column, pair, &inputs);
    for (size_t i = 0; i < count; i++)
        if (!column_prepare(inputs[i], err))
            return false;
    make_recipe_ready(column);
    return true;
}

static void write_batch(void *writer, const struct batch *batch, size_t part)
{
    (void)part;
    column_writer_add_all(writer, batch->values[0], batch->count);
}

struct column *column_materialize(struct workspace *space, const struct column *column)
{
    struct column_writer *copy = column_writer_new(space, column->type);
    scan_in_order(&(struct scan){.columns = &column, .width = 1, .visit = write_batch, .context = copy});
    return column_writer_finish(copy);
}

int64_t *column_values(struct pool *pool, const struct column *column)
{
    int64_t *values = pool_zeroed(pool, column->rows, sizeof *values);
    for (size_t first = 0; first < column->rows; first += BATCH_ROWS)
        column_read(column, first, batch_size(first, column->rows), values + first);
    return values;
}

static void number_known(const void *context, struct batch *batch)
{
    (void)context;
    int64_t *values = batch->values[0];
    size_t known = 0;
    for (size_t row = batch->first, i = 0, count = batch->count; i < count; i++, row++) {
        bool is_known = values[i] != VALUE_NULL;
        values[known] = (int64_t)row;
        known += is_known;
    }
    batch->count = known;
}

static void write_known(void *context, const struct batch *batch, size_t part)
{
    (void)part;
    struct order_writer *known = context;
    if (!known->moved && known->unmoved == batch->first && batch->count == BATCH_ROWS)
        known->unmoved += BATCH_ROWS; /* spares reading them */
    else
        order_writer_add(known, batch->values[0], batch->count);
}

struct column *column_known_rows(struct workspace *space, const struct column *column)
{
    if (column->has_no_nulls || column->low > column->high)
        return column_sequence(space, column->has_no_nulls ? column->rows : 0);
    struct order_writer known = {.space = space};
    scan_in_order(&(struct scan){&column, 1, number_known, write_known, &known});
    return order_writer_finish(&known);
}

bool column_is_row_number(const struct column *column)
{
    if (column->form == FORM_SEQUENCE)
        return true;
    int64_t values[BATCH_ROWS];
    bool is_own = column->type == TYPE_INT;
    for (size_t first = 0; is_own && first < column->rows; first += BATCH_ROWS) {
        size_t count = batch_size(first, column->rows);
        column_read(column, first, count, values);
        for (size_t i = 0; i < count; i++)
            is_own &= values[i] == (int64_t)(first + i);
    }
    return is_own;
}

size_t column_longest_text(const struct column *column)
{
    const struct dictionary *texts = column->space->texts;
    size_t longest = 0;
    for (int64_t id = column->low < 0 ? 0 : column->low; id <= column->high && (size_t)id < texts->count;
         id++)
        longest = texts->entries[id].size > longest ? texts->entries[id].size : longest;
    return longest;
}
