/* Evaluating columns, a batch at a time. */
#include "engine/table/column.h"
#include "engine/table/formula.h"

#define READ_CODES(code_type)                                  \
    for (size_t i = 0; i < count; i++) {                       \
        uint64_t code = ((const code_type *)codes)[first + i]; \
        out[i] = code ? (int64_t)(base + code) : VALUE_NULL;   \
    }

ALSO_FOR_AVX2 static void read_packed(const struct column *column, size_t first, size_t count,
                                      int64_t *restrict out)
{
    const void *codes = column->packed.codes;
    uint64_t base = (uint64_t)column->packed.base;
    if (column->packed.width == 1) {
        READ_CODES(uint8_t)
    } else if (column->packed.width == 2) {
        READ_CODES(uint16_t)
    } else if (column->packed.width == 4) {
        READ_CODES(uint32_t)
    } else if (column->packed.width == 8) {
        READ_CODES(uint64_t)
    } else {
        fill_values(out, count, (int64_t)base);
    }
}

#define GATHER_CODES(code_type)                                                              \
    for (size_t i = 0; i < count; i++) {                                                     \
        uint64_t code = (uint64_t)rows[i] < limit ? ((const code_type *)codes)[rows[i]] : 0; \
        out[i] = code ? (int64_t)(base + code) : VALUE_NULL;                                 \
    }

static void gather_packed(const struct column *column, const int64_t *rows, size_t count, int64_t *out)
{
    const void *codes = column->packed.codes;
    uint64_t base = (uint64_t)column->packed.base, limit = column->rows;
    if (column->packed.width == 1) {
        GATHER_CODES(uint8_t)
    } else if (column->packed.width == 2) {
        GATHER_CODES(uint16_t)
    } else if (column->packed.width == 4) {
        GATHER_CODES(uint32_t)
    } else if (column->packed.width == 8) {
        GATHER_CODES(uint64_t)
    } else {
        for (size_t i = 0; i < count; i++)
            out[i] = (uint64_t)rows[i] < limit ? (int64_t)base : VALUE_NULL;
    }
}

#define REPLACE_BY_CODES(code_type)    \
    for (size_t i = 0; i < count; i++) \
    values[i] = (int64_t)(base + ((const code_type *)codes)[values[i]])

/* Replaces row numbers by their values, given that each row exists and is not NULL. */
static void look_up_known(const struct column *column, int64_t *restrict values, size_t count)
{
    const void *codes = column->packed.codes;
    uint64_t base = (uint64_t)column->packed.base;
    if (column->packed.width == 1)
        REPLACE_BY_CODES(uint8_t);
    else if (column->packed.width == 2)
        REPLACE_BY_CODES(uint16_t);
    else if (column->packed.width == 4)
        REPLACE_BY_CODES(uint32_t);
    else
        gather_packed(column, values, count, values);
}

static void read_blocks(const struct column *column, size_t first, size_t count, int64_t *out)
{
    for (size_t taken; count; first += taken, count -= taken, out += taken) {
        size_t at = first % BLOCK_ROWS;
        taken = BLOCK_ROWS - at < count ? BLOCK_ROWS - at : count;
        block_unpack(&column->blocks[first / BLOCK_ROWS], at, taken, out);
    }
}

ALSO_FOR_AVX2 static bool are_consecutive(const int64_t *rows, size_t count)
{
    uint64_t first = (uint64_t)rows[0], strays = (uint64_t)rows[count - 1] - first - (count - 1);
    if (strays)
        return false;
    for (size_t i = 1; i < count; i++)
        strays |= (uint64_t)rows[i] - first - i;
    return !strays;
}

/* Rows that lie close together, as the launch calls of a batch of kernels do, cost less if all between them
 * are unpacked. False if they do not. */
__attribute__((noinline)) static bool gather_close_rows(const struct column *column, const int64_t *rows,
                                                        size_t count, int64_t *out)
{
    enum { LEAST_ROWS = 64, MOST_APART = 4, MARGIN = 16 };
    int64_t near[MOST_APART * BATCH_ROWS + 2 * MARGIN];
    if (count < LEAST_ROWS)
        return false;
    uint64_t first = (uint64_t)rows[0], last = (uint64_t)rows[count - 1];
    if (first > last || last >= column->rows || last - first >= MOST_APART * count)
        return false;
    first -= first < MARGIN ? first : MARGIN;
    size_t span = (last + MARGIN < column->rows ? last + MARGIN : column->rows) - first;
    read_blocks(column, first, span, near);
    for (size_t i = 0; i < count; i++) {
        uint64_t row = (uint64_t)rows[i];
        out[i] = __builtin_expect(row - first < span, 1) ? near[row - first]
                 : row < column->rows ? block_value(&column->blocks[row / BLOCK_ROWS], row % BLOCK_ROWS)
                                      : VALUE_NULL;
    }
    return true;
}

/* Rows tend to come in runs from one block, whose facts then stay in registers. */
static void gather_blocks(const struct column *column, const int64_t *rows, size_t count, int64_t *out)
{
    for (size_t i = 0; i < count;) {
        if ((uint64_t)rows[i] >= column->rows) {
            out[i++] = VALUE_NULL;
            continue;
        }
        const struct block block = column->blocks[(size_t)rows[i] / BLOCK_ROWS];
        size_t start = (size_t)rows[i] / BLOCK_ROWS * BLOCK_ROWS, limit = batch_size(start, column->rows);
        for (size_t at; i < count && (at = (size_t)rows[i] - start) < limit; i++)
            out[i] = block_value(&block, at);
    }
}

static void read_concat(const struct column *column, size_t first, size_t count, int64_t *out)
{
    for (size_t p = 0; p < column->concat.count && count; p++) {
        const struct column *part = column->concat.parts[p];
        if (first >= part->rows) {
            first -= part->rows;
            continue;
        }
        size_t taken = part->rows - first < count ? part->rows - first : count;
        column_read(part, first, taken, out);
        out += taken;
        count -= taken;
        first = 0;
    }
}

/* Rows tend to come in runs from one part, so each run is one gather. */
static void gather_concat(const struct column *column, const int64_t *rows, size_t count, int64_t *out)
{
    for (size_t i = 0; i < count;) {
        if ((uint64_t)rows[i] >= column->rows) {
            out[i++] = VALUE_NULL;
            continue;
        }
        struct column *const *part = column->concat.parts;
        uint64_t offset = 0;
        while ((uint64_t)rows[i] - offset >= (*part)->rows)
            offset += (*part++)->rows;
        size_t run = i;
        for (uint64_t limit = (*part)->rows; i < count && (uint64_t)rows[i] - offset < limit; i++)
            out[i] = rows[i] - (int64_t)offset;
        column_gather(*part, out + run, i - run, out + run);
    }
}

static void read_formula(const struct column *column, size_t first, size_t count, int64_t *out)
{
    int64_t right[BATCH_ROWS];
    column_read(column->formula.right, first, count, right);
    column_read(column->formula.left, first, count, out);
    formula_apply(column, out, right, count);
}

static void gather_formula(const struct column *column, const int64_t *rows, size_t count, int64_t *out)
{
    int64_t right[BATCH_ROWS];
    bool exists[BATCH_ROWS];
    size_t doubtful = column->formula.operation == OP_EQUAL ? count : 0; /* the rest make NULL of two NULLs */
    for (size_t i = 0; i < doubtful; i++)
        exists[i] = (uint64_t)rows[i] < column->rows;
    column_gather(column->formula.right, rows, count, right);
    column_gather(column->formula.left, rows, count, out);
    formula_apply(column, out, right, count);
    for (size_t i = 0; i < doubtful; i++)
        out[i] = exists[i] ? out[i] : VALUE_NULL;
}

void column_read(const struct column *column, size_t first, size_t count, int64_t *out)
{
    switch (column->form) {
    case FORM_PACKED:
        read_packed(column, first, count, out);
        break;
    case FORM_BLOCKS:
        read_blocks(column, first, count, out);
        break;
    case FORM_SEQUENCE:
        for (size_t i = 0; i < count; i++)
            out[i] = (int64_t)(first + i);
        break;
    case FORM_LOOKUP:
        column_read(column->lookup.rows, first, count, out);
        if (column->has_no_nulls && column->lookup.target->form == FORM_PACKED)
            look_up_known(column->lookup.target, out, count);
        else
            column_gather(column->lookup.target, out, count, out);
        break;
    case FORM_FORMULA:
        read_formula(column, first, count, out);
        break;
    case FORM_CONCAT:
        read_concat(column, first, count, out);
        break;
    case FORM_DEFERRED:
        __builtin_trap();
    }
}

void column_gather(const struct column *column, const int64_t *rows, size_t count, int64_t *out)
{
    if (count > 1 && rows[0] >= 0 && (size_t)rows[0] + count <= column->rows &&
        are_consecutive(rows, count)) {
        column_read(column, (size_t)rows[0], count, out);
        return;
    }
    switch (column->form) {
    case FORM_PACKED:
        gather_packed(column, rows, count, out);
        break;
    case FORM_BLOCKS:
        if (!gather_close_rows(column, rows, count, out))
            gather_blocks(column, rows, count, out);
        break;
    case FORM_SEQUENCE:
        for (size_t i = 0; i < count; i++)
            out[i] = (uint64_t)rows[i] < column->rows ? rows[i] : VALUE_NULL;
        break;
    case FORM_LOOKUP:
        column_gather(column->lookup.rows, rows, count, out);
        column_gather(column->lookup.target, out, count, out);
        break;
    case FORM_FORMULA:
        gather_formula(column, rows, count, out);
        break;
    case FORM_CONCAT:
        gather_concat(column, rows, count, out);
        break;
    case FORM_DEFERRED:
        __builtin_trap();
    }
}
