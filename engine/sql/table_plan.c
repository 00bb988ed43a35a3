/* Chooses how to read a virtual table. An index mostly just narrows the rows, and SQLite still judges each.
 * It is spared only the equalities on integers. */
#include "engine/sql/frame_table.h"

#include <math.h>

enum {
    MAX_BOUNDS = 16,
    /* Reading a table name by name costs this many scans. It then loses to a scan that looks up each row's
     * name, which keeps a plain join in the table's order, and wins where it spares SQLite a sort. */
    SCANS_BY_NAME = 8,
    /* What SQLite spends on sorting a row, in rows read. */
    SORT_COST = 60,
    FEWEST_ROWS_TO_SORT = 32,
    /* Where intervals nest deeper, going back to the first match beats finding every match. */
    SHALLOW_DEPTH = 64,
};

struct lookup {
    int field; /* the key */
    char bounds[MAX_BOUNDS + 1];
    int constraints[MAX_BOUNDS];
    size_t count, group_columns;
    bool gives_order;
    bool is_then_sorted;
    double rows;
};

/* SQLite tells these three things from 3.38 on. */
#if SQLITE_VERSION_NUMBER >= 3038000
/* An IN list looks like an equality, but costs a lookup for each of its values. Only the first 32 constraints
 * can be told apart. */
static bool may_be_list(sqlite3_index_info *info, int number)
{
    return number >= 32 || sqlite3_vtab_in(info, number, -1);
}

/* The constraint's value, if the statement spells it out. */
static sqlite3_value *literal_of(sqlite3_index_info *info, int number)
{
    sqlite3_value *value = NULL;
    sqlite3_vtab_rhs_value(info, number, &value);
    return value;
}

static bool is_for_group_by(sqlite3_index_info *info)
{
    return info->nOrderBy && sqlite3_vtab_distinct(info) == 1;
}
#else
#define may_be_list(info, number) true
#define literal_of(info, number) ((sqlite3_value *)NULL)
#define is_for_group_by(info) false
#endif

static int field_of(const struct frame_table *table, int column)
{
    return column < 0 ? table->rowid : column;
}

/* What a constraint gives the index of `field`, or 0. No interval starts after it ends, so the index of
 * starts serves a bound on the end too. Reals have no index. */
static char bound_of(const struct frame_table *table, sqlite3_index_info *info, int number, int field)
{
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[number];
    int subject = field_of(table, constraint->iColumn), op = constraint->op;
    bool is_on_end = field == table->start && subject == table->end;
    if (!constraint->usable || table->fields[field].is_real || (subject != field && !is_on_end))
        return 0;
    if (table->fields[field].is_text)
        return op == SQLITE_INDEX_CONSTRAINT_EQ &&
                       sqlite3_stricmp(sqlite3_vtab_collation(info, number), "BINARY") == 0
                   ? BOUND_EQUAL
                   : 0;
    if (op == SQLITE_INDEX_CONSTRAINT_ISNULL)
        return is_on_end ? BOUND_OPEN : 0;
    if (op == SQLITE_INDEX_CONSTRAINT_GT || op == SQLITE_INDEX_CONSTRAINT_GE)
        return is_on_end ? BOUND_REACH : BOUND_LOWER;
    if (op == SQLITE_INDEX_CONSTRAINT_LT || op == SQLITE_INDEX_CONSTRAINT_LE)
        return BOUND_UPPER;
    return op == SQLITE_INDEX_CONSTRAINT_EQ && !is_on_end ? BOUND_EQUAL : 0;
}

static bool can_order(const struct frame_table *table, const sqlite3_index_info *info, int field)
{
    return info->nOrderBy && info->nOrderBy <= MAX_ORDER_TERMS &&
           field_of(table, info->aOrderBy[0].iColumn) == field && !table->fields[field].is_text &&
           !table->fields[field].is_real;
}

/* Facts are nearly unique, while a shape has many rows, and a place very many. */
static double rows_of_one_value(const struct frame_table *table, int field, double all)
{
    enum field_part part = table->fields[field].part;
    bool is_unique = field == 0 || field == table->rowid;
    if (part == PART_FACT)
        return 2 - is_unique;
    double rows = part == PART_SHAPE ? all / 30 : all / 2;
    if (!table->fields[field].is_string_id || !table->connection->reads_strings)
        return rows;
    return fmin(rows, SCANS_BY_NAME * fmax(all / table_count_strings(table->connection), 1));
}

/* The share of rows that a lookup's bounds leave, if all are numbers that the statement spells out; or 0. */
static double share_within_literals(struct frame_table *table, sqlite3_index_info *info,
                                    const struct lookup *lookup)
{
    double least = -INFINITY, most = INFINITY;
    for (size_t i = lookup->group_columns; i < lookup->count; i++) {
        sqlite3_value *value = literal_of(info, lookup->constraints[i]);
        int type = value ? sqlite3_value_type(value) : SQLITE_NULL;
        if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
            return 0;
        if (lookup->bounds[i] == BOUND_UPPER)
            most = fmin(most, sqlite3_value_double(value));
        else
            least = fmax(least, sqlite3_value_double(value));
    }
    return table_share_between(table, lookup->field, least, most);
}

/* To cost `start <= a AND (end >= b OR end IS NULL)`, SQLite asks about each side of the OR alone, though it
 * then runs each with the other terms. So a lone bound on the end is costed as if the start had one too. An
 * OR gives no order, and so reads every match where LIMIT 1 or max() would want one. */
static bool is_side_of_or(struct frame_table *table, sqlite3_index_info *info, const struct lookup *lookup)
{
    if (info->nConstraint != 1 || (lookup->bounds[0] != BOUND_REACH && lookup->bounds[0] != BOUND_OPEN))
        return false;
    return !lookup->gives_order || is_for_group_by(info) || table_mean_depth(table) <= SHALLOW_DEPTH;
}

static double rows_within_bounds(struct frame_table *table, sqlite3_index_info *info,
                                 const struct lookup *lookup, double all)
{
    double share = share_within_literals(table, info, lookup), at_one_time = fmin(all / 100, sqrt(all));
    if (share > 0)
        return fmin(all * share, all / 3);
    if (is_side_of_or(table, info, lookup))
        return at_one_time / 4;
    if (!strchr(lookup->bounds, BOUND_UPPER) ||
        !strpbrk(lookup->bounds, (char[]){BOUND_LOWER, BOUND_REACH, BOUND_OPEN, 0}))
        return all / 3;
    return lookup->field == table->start ? at_one_time : all / 20;
}

static void add_bound(struct lookup *lookup, char bound, int constraint)
{
    lookup->bounds[lookup->count] = bound;
    lookup->constraints[lookup->count++] = constraint;
}

/* Confines a lookup to one stream, thread, name or the like. Returns about how many rows that leaves. */
static double add_groups(const struct frame_table *table, sqlite3_index_info *info, struct lookup *lookup,
                         double all)
{
    double rows = INFINITY;
    for (int i = 0; i < info->nConstraint && lookup->count < MAX_GROUP_COLUMNS; i++) {
        int field = field_of(table, info->aConstraint[i].iColumn);
        if (info->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_EQ && field != lookup->field &&
            table->fields[field].part != PART_FACT && bound_of(table, info, i, field) == BOUND_EQUAL &&
            !may_be_list(info, i)) {
            add_bound(lookup, BOUND_GROUP, i);
            rows = fmin(rows, rows_of_one_value(table, field, all));
        }
    }
    lookup->group_columns = lookup->count;
    return rows;
}

static struct lookup lookup_by(struct frame_table *table, sqlite3_index_info *info, int field, double all)
{
    struct lookup lookup = {.field = field, .gives_order = can_order(table, info, field)};
    double in_group = add_groups(table, info, &lookup, all);
    for (int i = 0; i < info->nConstraint && lookup.count < MAX_BOUNDS; i++) {
        char bound = bound_of(table, info, i, field);
        if (bound == BOUND_EQUAL) /* alone, or IN lists would multiply */
            return (struct lookup){
                field, {BOUND_EQUAL}, {i}, 1, .rows = rows_of_one_value(table, field, all)};
        if (bound)
            add_bound(&lookup, bound, i);
    }
    if (lookup.count > lookup.group_columns)
        lookup.rows = fmin(rows_within_bounds(table, info, &lookup, all), in_group / 3);
    else
        lookup.rows = lookup.gives_order ? in_group : INFINITY;
    return lookup;
}

/* Of two that find as many rows, the one in the wanted order is better: min() and LIMIT then stop early. */
static struct lookup best_lookup(struct frame_table *table, sqlite3_index_info *info, double all)
{
    struct lookup best = {.field = PLAN_SCAN, .gives_order = info->nOrderBy <= MAX_ORDER_TERMS, .rows = all};
    for (int field = 0; field <= table->rowid; field++) {
        struct lookup lookup = lookup_by(table, info, field, all);
        if (lookup.rows < best.rows || (lookup.rows == best.rows && lookup.gives_order))
            best = lookup;
    }
    return best;
}

/* Sorting what a lookup finds is many times quicker than SQLite's sort for GROUP BY. But it is wasted in an
 * inner loop, of which SQLite says nothing, so it is for lookups that are fixed or open on one side. */
static bool is_worth_sorting(sqlite3_index_info *info, const struct lookup *lookup, double all)
{
    if (lookup->gives_order || !is_for_group_by(info) || info->nOrderBy > MAX_ORDER_TERMS ||
        lookup->rows < FEWEST_ROWS_TO_SORT)
        return false;
    size_t literals = 0;
    for (size_t i = 0; i < lookup->count; i++)
        literals += literal_of(info, lookup->constraints[i]) != NULL;
    bool is_one_sided =
        lookup->bounds[0] != BOUND_GROUP && lookup->bounds[0] != BOUND_EQUAL && lookup->rows >= all / 3;
    return literals == lookup->count || is_one_sided;
}

/* See equal_key. */
static bool is_exact(const struct frame_table *table, sqlite3_index_info *info, int number)
{
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[number];
    return constraint->op == SQLITE_INDEX_CONSTRAINT_EQ &&
           !table->fields[field_of(table, constraint->iColumn)].is_text && !may_be_list(info, number);
}

static char *write_plan(const struct frame_table *table, const sqlite3_index_info *info,
                        const struct lookup *lookup)
{
    char *plan = sqlite3_mprintf("%s", lookup->bounds);
    for (size_t i = 0; plan && i < lookup->group_columns; i++)
        plan = sqlite3_mprintf("%z+%d", plan,
                               field_of(table, info->aConstraint[lookup->constraints[i]].iColumn) + 1);
    if (plan && lookup->count && !lookup->gives_order)
        plan = sqlite3_mprintf("%z+%d", plan, lookup->field + 1);
    if (plan && lookup->is_then_sorted)
        plan = sqlite3_mprintf("%z%c", plan, PLAN_THEN_SORT);
    for (int i = 0; plan && info->orderByConsumed && i < info->nOrderBy; i++)
        plan = sqlite3_mprintf("%z%c%d", plan, info->aOrderBy[i].desc ? '-' : '+',
                               field_of(table, info->aOrderBy[i].iColumn) + 1);
    return plan;
}

/* SQLite 3.40 counts nothing for a sort if the outer table is virtual. Where a statement groups by a name,
 * the table of names adds that cost, so that it becomes the outer table unless the other is small. */
static double cost_of_grouping(const struct frame_table *table, sqlite3_index_info *info, double rows)
{
    if (!table->nsys || !nsys_table_is_keyed(table->nsys) || !is_for_group_by(info))
        return 0;
    return rows * (info->orderByConsumed ? SORT_COST / 2 : SORT_COST);
}

int table_plan(struct frame_table *table, sqlite3_index_info *info)
{
    double all = (double)table->frame->rows + 1;
    struct lookup lookup = best_lookup(table, info, all);
    lookup.is_then_sorted = is_worth_sorting(info, &lookup, all);
    for (size_t i = 0; i < lookup.count; i++) {
        info->aConstraintUsage[lookup.constraints[i]].argvIndex = (int)i + 1;
        info->aConstraintUsage[lookup.constraints[i]].omit = is_exact(table, info, lookup.constraints[i]);
    }
    info->estimatedRows = (sqlite3_int64)lookup.rows + 1;
    info->orderByConsumed = lookup.gives_order || lookup.is_then_sorted;
    info->estimatedCost =
        lookup.rows + (lookup.count ? log2(all) / 8 : 0) + cost_of_grouping(table, info, lookup.rows);
    info->idxNum = lookup.field;
    info->idxStr = write_plan(table, info, &lookup);
    info->needToFreeIdxStr = true;
    return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}
