/* Columns of 64-bit values. Most are recipes over other columns and take no memory; they are
 * evaluated a batch of rows at a time, and stored data is loaded only when something reads it. */
#ifndef GPUAN_TABLE_COLUMN_H
#define GPUAN_TABLE_COLUMN_H

#include "engine/base/dictionary.h"
#include "engine/table/block.h"

#include <string.h>

/* The most rows that one read may ask for. */
enum { BATCH_ROWS = BLOCK_ROWS };
#define MAX_ROWS ((size_t)UINT32_MAX - 1)

/* Owns columns and frames. They may refer to those of a longer-lived workspace with the same texts. */
struct workspace {
    struct pool pool;
    struct dictionary *texts;
    bool is_of_capture; /* loading its columns is capture_work */
};

enum value_type {
    TYPE_INT,
    TYPE_REAL, /* see real_encode */
    TYPE_TEXT, /* an id in the workspace's texts */
};

/* NULL in gives NULL out, except where noted, as does overflow or division by zero. */
enum operation {
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE, /* always gives a real */
    OP_FLOOR_DIVIDE,
    OP_MODULO, /* has the sign of right */
    OP_POWER,  /* always gives a real */
    /* Functions of left alone. Right is a constant integer. */
    OP_ABS,
    OP_FLOOR, /* this and the next two give integers */
    OP_CEIL,
    OP_ROUND, /* halves go away from zero */
    OP_SQRT,
    OP_LOG2,
    OP_MIN,
    OP_MAX,
    OP_OR, /* left, or right where left is NULL */
    OP_IF, /* left where right is not NULL */
    /* Comparisons give 1 or NULL. For the first two, NULL equals NULL. */
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_KNOWN_EQUAL,
    OP_KNOWN_NOT_EQUAL,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
};

enum column_form {
    FORM_PACKED,
    FORM_BLOCKS,
    FORM_SEQUENCE,
    FORM_LOOKUP,
    FORM_FORMULA,
    FORM_CONCAT,
    FORM_DEFERRED
};

struct column;
typedef struct column *column_loader(void *context, struct error *err);

struct column {
    enum column_form form;
    enum value_type type;
    size_t rows;
    struct workspace *space;
    bool has_no_nulls;      /* once ready: if false, it may have some */
    bool is_condition;      /* an expression's 1 for true and NULL for false, or some rows of one */
    bool ready;             /* see column_prepare */
    unsigned unready_depth; /* until ready: the longest chain of recipes that it rests on */
    unsigned cost;          /* once ready: reads of stored data for one value */
    int64_t low, high;      /* once ready: every value but NULL lies within; low > high if there is none */
    union {
        /* Each row is a code of `width` bytes: 0 for NULL, else the value less `base`. With a width of
         * 0, every row is `base`. */
        struct {
            void *codes;
            int64_t base;
            unsigned width;
        } packed;
        const struct block *blocks; /* all but the last are full */
        struct {
            struct column *rows, *target;
        } lookup;
        struct {
            struct column *left, *right;
            enum operation operation;
        } formula;
        struct {
            struct column **parts;
            size_t count;
        } concat;
        struct {
            column_loader *load;
            void *context;
        } deferred;
    };
};

/* Rows of two tables, side by side. */
struct row_pairs {
    struct column *inner, *outer;
};

/* Pairs can be as many as the square of the rows, so whatever makes them asks as it goes. */
static inline bool pairs_fit(size_t count)
{
    return count <= MAX_ROWS && !memory_is_overrun;
}

static inline double value_as_real(enum value_type type, int64_t value)
{
    return type == TYPE_REAL ? real_decode(value) : (double)value;
}

/* All NULL, for column_set to fill with values from `low` to `high`. Where rows come in
 * order, a column_writer takes less memory. */
struct column *column_new(struct workspace *space, enum value_type type, size_t rows, int64_t low,
                          int64_t high);
struct column *column_from_values(struct workspace *space, enum value_type type, const int64_t *values,
                                  size_t rows);
/* `blocks` must last as long as the column. */
struct column *column_from_blocks(struct workspace *space, enum value_type type, const struct block *blocks,
                                  size_t rows, int64_t low, int64_t high);
struct column *column_constant(struct workspace *space, enum value_type type, size_t rows, int64_t value);
/* 0, 1, 2, ... */
struct column *column_sequence(struct workspace *space, size_t rows);
/* Row i is target[rows[i]]; NULL where there is no such row. */
struct column *column_lookup(struct workspace *space, struct column *rows, struct column *target);
/* Both sides have the same length. Text takes only OR, IF and equality. */
struct column *column_formula(struct workspace *space, struct column *left, enum operation operation,
                              struct column *right);
/* One or more parts of one type, end to end. Copies the array. */
struct column *column_concat(struct workspace *space, struct column *const *parts, size_t count);
/* Stands for what `load` returns, which must have this type and length. */
struct column *column_deferred(struct workspace *space, enum value_type type, size_t rows,
                               column_loader *load, void *context);

/* Loads whatever the column depends on. Every function below, and every function that takes columns
 * but no `err`, needs ready columns. Recipes over ready columns are born ready. */
bool column_prepare(struct column *column, struct error *err);

/* A stored copy, for a column that will be read many times. */
struct column *column_materialize(struct workspace *space, const struct column *column);
/* All its values, as an array. */
int64_t *column_values(struct pool *pool, const struct column *column);
/* The numbers of the rows that are not NULL. */
struct column *column_known_rows(struct workspace *space, const struct column *column);
/* Whether each row holds its own number, as ids do. */
bool column_is_row_number(const struct column *column);
/* No text of a text column has more bytes. */
size_t column_longest_text(const struct column *column);

/* Whether every row is known to be the same. */
static inline bool column_is_constant(const struct column *column)
{
    return column->low > column->high || (column->low == column->high && column->has_no_nulls);
}

/* The column need not be ready. One that is only NULL suits any type. */
static inline bool column_is_only_null(const struct column *column)
{
    return column->ready && column->low > column->high;
}

/* For a column that has a value other than NULL. */
static inline uint64_t column_spread(const struct column *column)
{
    return (uint64_t)column->high - (uint64_t)column->low;
}

/* `count` is at most BATCH_ROWS. */
void column_read(const struct column *column, size_t first, size_t count, int64_t *out);
/* The same for several columns, whose values go end to end in `out`. Faster than one by one. */
void columns_read(const struct column *const *columns, size_t column_count, size_t first, size_t count,
                  int64_t *out);
/* `rows` and `out` may be one array. A row that doesn't exist reads as NULL. */
void column_gather(const struct column *column, const int64_t *rows, size_t count, int64_t *out);

static inline int64_t column_at(const struct column *column, int64_t row)
{
    column_gather(column, &row, 1, &row);
    return row;
}

/* The size of the batch that starts at row `first` of `rows`. */
static inline size_t batch_size(size_t first, size_t rows)
{
    return rows - first < BATCH_ROWS ? rows - first : BATCH_ROWS;
}

/* Only for columns from column_new. */
static inline void column_set(struct column *column, size_t row, int64_t value)
{
    uint64_t code = value == VALUE_NULL ? 0 : (uint64_t)value - (uint64_t)column->packed.base;
    switch (column->packed.width) {
    case 1:
        ((uint8_t *)column->packed.codes)[row] = (uint8_t)code;
        break;
    case 2:
        ((uint16_t *)column->packed.codes)[row] = (uint16_t)code;
        break;
    case 4:
        ((uint32_t *)column->packed.codes)[row] = (uint32_t)code;
        break;
    case 8:
        ((uint64_t *)column->packed.codes)[row] = code;
        break;
    default:
        break;
    }
}

#endif
