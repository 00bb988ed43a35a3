/* Carries out a plan's lookup. SQLite builds no indexes on virtual tables, so each is built here on first
 * use. */
#include "engine/sql/frame_table.h"

#include <math.h>
#include <stdlib.h>

/* What an index is built on. Terms are numbered as in a plan. */
struct index_terms {
    size_t count, group_columns;
    int terms[MAX_INDEX_TERMS];
};

struct table_index {
    struct table_index *next;
    struct index_terms on;
    struct row_index *rows;
};

static struct row_index *load_index(struct frame_table *table, const struct index_terms *on)
{
    for (const struct table_index *index = table->indexes; index; index = index->next)
        if (index->on.count == on->count && index->on.group_columns == on->group_columns &&
            memcmp(index->on.terms, on->terms, on->count * sizeof *on->terms) == 0)
            return index->rows;
    struct sort_key keys[MAX_INDEX_TERMS];
    for (size_t i = 0; i < on->count; i++) {
        keys[i] = (struct sort_key){table_load_column(table, abs(on->terms[i]) - 1), on->terms[i] < 0};
        if (!keys[i].column)
            return NULL;
    }
    struct workspace *space = table->connection->options.space;
    struct table_index *index = pool_zeroed(&space->pool, 1, sizeof *index);
    *index =
        (struct table_index){table->indexes, *on, row_index_new(space, keys, on->count, on->group_columns)};
    table->indexes = index;
    return index->rows;
}

/* How a value compares with those of a field: as its key does, as some number within one of its key does, or
 * in a way that no index can follow. A value that nothing matches has the exact key VALUE_NULL. */
enum key_fit { KEY_EXACT, KEY_NEAR, KEY_NONE };

static enum key_fit key_of(const struct frame_table *table, int number, sqlite3_value *value, int64_t *key)
{
    bool is_text = table->fields[number].is_text;
    int type = is_text ? sqlite3_value_type(value) : sqlite3_value_numeric_type(value);
    *key = VALUE_NULL;
    if (type == SQLITE_NULL)
        return KEY_EXACT;
    if (is_text ? type != SQLITE_TEXT : type != SQLITE_INTEGER && type != SQLITE_FLOAT)
        return KEY_NONE;
    if (is_text) {
        *key =
            dictionary_find(table->connection->options.space->texts, (const char *)sqlite3_value_text(value));
        return KEY_EXACT;
    }
    *key = sqlite3_value_int64(value);
    if (*key == VALUE_NULL || *key == INT64_MAX)
        return KEY_NONE;
    return type == SQLITE_FLOAT ? KEY_NEAR : KEY_EXACT;
}

/* The key of the values that equal `value`, or VALUE_NULL if none can. For an integer field it is never in
 * doubt, which lets a plan spare SQLite the test. For a text field, false says that no index can tell. */
static bool equal_key(const struct frame_table *table, int number, sqlite3_value *value, int64_t *key)
{
    if (table->fields[number].is_text)
        return key_of(table, number, value, key) != KEY_NONE;
    int type = sqlite3_value_numeric_type(value);
    bool is_whole = type == SQLITE_INTEGER;
    if (type == SQLITE_FLOAT) {
        double real = sqlite3_value_double(value);
        is_whole = fabs(real) < 0x1p63 && real == trunc(real);
    }
    *key = is_whole ? sqlite3_value_int64(value) : VALUE_NULL;
    return true;
}

/* Narrows the rows by one bound on the index's key. */
static void narrow(const struct frame_table *table, struct table_rows *found, const struct row_index *index,
                   int field, enum bound bound, sqlite3_value *value)
{
    int64_t key;
    enum key_fit fit;
    if (bound == BOUND_EQUAL)
        fit = equal_key(table, field, value, &key) ? KEY_EXACT : KEY_NONE;
    else
        fit = key_of(table, field, value, &key);
    int64_t slack = fit == KEY_NEAR;
    if (fit == KEY_NONE)
        return;
    if (key == VALUE_NULL) {
        found->span.end = found->span.first;
    } else if (bound == BOUND_REACH) {
        found->intervals = index;
        found->reach = key - slack > found->reach ? key - slack : found->reach;
    } else {
        found->span = row_index_between(index, found->span, bound == BOUND_UPPER ? VALUE_NULL : key - slack,
                                        bound == BOUND_LOWER ? INT64_MAX : key + slack);
    }
}

/* Finds the index that a plan names. A text field whose value has no key is left out of the group, which
 * widens that and keeps the order. */
static bool find_index(struct frame_table *table, const char *plan, int count, sqlite3_value **arguments,
                       struct last_index *last, int64_t *group)
{
    struct index_terms on = {0};
    char *rest = (char *)plan + count;
    last->plan = plan;
    for (int i = 0; *rest && *rest != PLAN_THEN_SORT; i++) {
        int term = (int)strtol(rest, &rest, 10);
        bool is_group = i < count && plan[i] == BOUND_GROUP;
        if (is_group && !equal_key(table, term - 1, arguments[i], &group[on.group_columns])) {
            last->plan = NULL;
            continue;
        }
        if (is_group)
            last->group_fields[on.group_columns++] = term - 1;
        on.terms[on.count++] = term;
    }
    last->index = load_index(table, &on);
    if (!last->index || last->index->ends || !strpbrk(plan, (char[]){BOUND_REACH, BOUND_OPEN, 0}))
        return last->index != NULL;
    const struct column *ends = table_load_column(table, table->end);
    if (ends)
        row_index_add_ends(table->connection->options.space, last->index, ends);
    return ends != NULL;
}

static bool can_use_again(const struct frame_table *table, const char *plan, sqlite3_value **arguments,
                          const struct last_index *last, int64_t *group)
{
    bool can = plan == last->plan;
    for (size_t i = 0; can && i < last->index->group_columns; i++)
        can = equal_key(table, last->group_fields[i], arguments[i], &group[i]);
    return can;
}

bool table_look_up(struct frame_table *table, int field, const char *plan, int count,
                   sqlite3_value **arguments, struct last_index *last, struct table_rows *found)
{
    int64_t group[MAX_GROUP_COLUMNS] = {0};
    if (!can_use_again(table, plan, arguments, last, group) &&
        !find_index(table, plan, count, arguments, last, group)) {
        last->plan = NULL;
        return false;
    }
    const struct row_index *index = last->index;
    struct row_span span = row_index_group(index, group);
    for (size_t i = 0; i < index->group_columns; i++)
        if (group[i] == VALUE_NULL)
            span.end = span.first;
    *found = (struct table_rows){index->order, span, NULL, VALUE_NULL};
    for (int i = 0; i < count; i++) {
        if (plan[i] == BOUND_OPEN)
            found->intervals = index;
        else if (plan[i] != BOUND_GROUP)
            narrow(table, found, index, field, (enum bound)plan[i], arguments[i]);
    }
    return true;
}
