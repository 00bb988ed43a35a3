#include "engine/table/formula.h"

#include <math.h>

int formula_operation(const char *symbol)
{
    static const char *const symbols[] = {
        [OP_ADD] = "+",     [OP_SUBTRACT] = "-",      [OP_MULTIPLY] = "*", [OP_DIVIDE] = "/",
        [OP_MIN] = "min",   [OP_MAX] = "max",         [OP_OR] = "or",      [OP_IF] = "if",
        [OP_EQUAL] = "==",  [OP_NOT_EQUAL] = "~=",    [OP_LESS] = "<",     [OP_LESS_EQUAL] = "<=",
        [OP_GREATER] = ">", [OP_GREATER_EQUAL] = ">="};
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        if (symbols[i] && strcmp(symbols[i], symbol) == 0)
            return (int)i;
    return -1;
}

static bool works_on_reals(enum value_type left, enum operation operation, enum value_type right)
{
    bool needs_reals =
        operation == OP_DIVIDE || operation == OP_POWER || operation == OP_SQRT || operation == OP_LOG2;
    return operation != OP_IF && (needs_reals || left == TYPE_REAL || right == TYPE_REAL);
}

enum value_type formula_type(enum value_type left, enum operation operation, enum value_type right)
{
    if (operation >= OP_EQUAL || operation == OP_FLOOR || operation == OP_CEIL || operation == OP_ROUND)
        return TYPE_INT;
    return works_on_reals(left, operation, right) ? TYPE_REAL : left;
}

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t most(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

void formula_bounds(const struct column *formula, int64_t *low, int64_t *high)
{
    const struct column *left = formula->formula.left, *right = formula->formula.right;
    enum operation operation = formula->formula.operation;
    bool bounded = true;
    if (operation >= OP_EQUAL) {
        *low = *high = 1;
    } else if (operation == OP_IF) {
        *low = left->low;
        *high = left->high;
    } else if (formula->type == TYPE_REAL || (operation >= OP_MULTIPLY && operation < OP_MIN)) {
        bounded = false;
    } else if (operation == OP_ADD) {
        bounded = !__builtin_add_overflow(left->low, right->low, low) &&
                  !__builtin_add_overflow(left->high, right->high, high);
    } else if (operation == OP_SUBTRACT) {
        bounded = !__builtin_sub_overflow(left->low, right->high, low) &&
                  !__builtin_sub_overflow(left->high, right->low, high);
    } else {
        *low = least(left->low, right->low);
        *high = most(left->high, right->high);
    }
    if (!bounded || *low == VALUE_NULL) {
        *low = -INT64_MAX;
        *high = INT64_MAX;
    }
}

static bool cannot_overflow(const struct column *formula)
{
    return formula->low > -INT64_MAX && formula->high < INT64_MAX;
}

bool formula_lacks_nulls(const struct column *formula)
{
    bool left = formula->formula.left->has_no_nulls, right = formula->formula.right->has_no_nulls;
    enum operation operation = formula->formula.operation;
    if (operation == OP_OR)
        return left || right;
    return left && right && operation < OP_EQUAL && (operation >= OP_MIN || cannot_overflow(formula));
}

static void convert_to_reals(enum value_type type, int64_t *values, size_t count)
{
    for (size_t i = 0; type == TYPE_INT && i < count; i++)
        values[i] = values[i] == VALUE_NULL ? VALUE_NULL : real_encode((double)values[i]);
}

#define FOR_ALL(result)                    \
    for (size_t i = 0; i < count; i++) {   \
        int64_t a = left[i], b = right[i]; \
        left[i] = (result);                \
    }                                      \
    break
#define FOR_KNOWN(result) FOR_ALL(a == VALUE_NULL || b == VALUE_NULL ? VALUE_NULL : (result))
#define TRUTH(condition) ((condition) ? 1 : VALUE_NULL)

static int64_t whole_or_null(double whole)
{
    return fabs(whole) < 0x1p63 ? (int64_t)whole : VALUE_NULL;
}

static int64_t floor_modulo(int64_t a, int64_t b)
{
    int64_t rest = a % b;
    return rest && (rest < 0) != (b < 0) ? rest + b : rest;
}

static int64_t floor_divide(int64_t a, int64_t b)
{
    return a / b - (a % b && (a < 0) != (b < 0));
}

static double real_modulo(double a, double b)
{
    double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static void apply_real_arithmetic(enum operation operation, int64_t *left, const int64_t *right, size_t count)
{
    switch (operation) {
    case OP_ADD:
        FOR_KNOWN(real_encode(real_decode(a) + real_decode(b)));
    case OP_SUBTRACT:
        FOR_KNOWN(real_encode(real_decode(a) - real_decode(b)));
    case OP_MULTIPLY:
        FOR_KNOWN(real_encode(real_decode(a) * real_decode(b)));
    case OP_DIVIDE:
        FOR_KNOWN(b ? real_encode(real_decode(a) / real_decode(b)) : VALUE_NULL);
    case OP_FLOOR_DIVIDE:
        FOR_KNOWN(b ? real_encode(floor(real_decode(a) / real_decode(b))) : VALUE_NULL);
    case OP_MODULO:
        FOR_KNOWN(real_encode(real_modulo(real_decode(a), real_decode(b))));
    case OP_POWER:
        FOR_KNOWN(real_encode(pow(real_decode(a), real_decode(b))));
    case OP_ABS:
        FOR_KNOWN(real_encode(fabs(real_decode(a))));
    case OP_FLOOR:
        FOR_KNOWN(whole_or_null(floor(real_decode(a))));
    case OP_CEIL:
        FOR_KNOWN(whole_or_null(ceil(real_decode(a))));
    case OP_ROUND:
        FOR_KNOWN(whole_or_null(round(real_decode(a))));
    case OP_SQRT:
        FOR_KNOWN(real_encode(sqrt(real_decode(a))));
    case OP_LOG2:
        FOR_KNOWN(real_encode(log2(real_decode(a))));
    default:
        __builtin_trap();
    }
}

ALSO_FOR_AVX2 static void apply_to_codes(enum operation operation, int64_t *left, const int64_t *right,
                                         size_t count)
{
    int64_t exact;
    switch (operation) {
    case OP_ADD:
        FOR_KNOWN(__builtin_add_overflow(a, b, &exact) ? VALUE_NULL : exact);
    case OP_SUBTRACT:
        FOR_KNOWN(__builtin_sub_overflow(a, b, &exact) ? VALUE_NULL : exact);
    case OP_MULTIPLY:
        FOR_KNOWN(__builtin_mul_overflow(a, b, &exact) ? VALUE_NULL : exact);
    case OP_FLOOR_DIVIDE:
        FOR_KNOWN(b ? floor_divide(a, b) : VALUE_NULL);
    case OP_MODULO:
        FOR_KNOWN(b ? floor_modulo(a, b) : VALUE_NULL);
    case OP_ABS:
        FOR_KNOWN(a < 0 ? -a : a);
    case OP_MIN:
        FOR_KNOWN(least(a, b));
    case OP_MAX:
        FOR_KNOWN(most(a, b));
    case OP_OR:
        FOR_ALL(a == VALUE_NULL ? b : a);
    case OP_IF:
        FOR_KNOWN(a);
    case OP_EQUAL:
        FOR_ALL(TRUTH(a == b));
    case OP_NOT_EQUAL:
        FOR_ALL(TRUTH(a != b));
    case OP_KNOWN_EQUAL:
        FOR_KNOWN(TRUTH(a == b));
    case OP_KNOWN_NOT_EQUAL:
        FOR_KNOWN(TRUTH(a != b));
    case OP_LESS:
        FOR_KNOWN(TRUTH(a < b));
    case OP_LESS_EQUAL:
        FOR_KNOWN(TRUTH(a <= b));
    case OP_GREATER:
        FOR_KNOWN(TRUTH(a > b));
    case OP_GREATER_EQUAL:
        FOR_KNOWN(TRUTH(a >= b));
    case OP_FLOOR: /* an integer is whole already */
    case OP_CEIL:
    case OP_ROUND:
    case OP_DIVIDE: /* the rest work on reals alone */
    case OP_POWER:
    case OP_SQRT:
    case OP_LOG2:
        break;
    }
}

/* With no test for overflow, this can use vectors. */
ALSO_FOR_AVX2 static void add_within_bounds(enum operation operation, int64_t *left, const int64_t *right,
                                            size_t count)
{
    switch (operation) {
    case OP_ADD:
        FOR_KNOWN((int64_t)((uint64_t)a + (uint64_t)b));
    default:
        FOR_KNOWN((int64_t)((uint64_t)a - (uint64_t)b));
    }
}

void formula_apply(const struct column *formula, int64_t *left, int64_t *right, size_t count)
{
    enum value_type left_type = formula->formula.left->type, right_type = formula->formula.right->type;
    enum operation operation = formula->formula.operation;
    bool on_reals = works_on_reals(left_type, operation, right_type);
    if (on_reals) {
        convert_to_reals(left_type, left, count);
        convert_to_reals(right_type, right, count);
    }
    if (on_reals && operation < OP_MIN)
        apply_real_arithmetic(operation, left, right, count);
    else if (operation <= OP_SUBTRACT && cannot_overflow(formula))
        add_within_bounds(operation, left, right, count);
    else
        apply_to_codes(operation, left, right, count);
}
