#include "importers/table_piece.h"

#include "schema/labels.h"

#include <stdlib.h>

enum { UUID_LENGTH = 36, MOST_TEXT_BYTES = 16 << 20 };

/* Asks for the type only where it matters, since this runs for every cell. */
int64_t table_integer(sqlite3_value *value)
{
    int64_t number = sqlite3_value_int64(value);
    if (number != 0)
        return number;
    int type = sqlite3_value_type(value);
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT ? 0 : VALUE_NULL;
}

static int64_t read_real(sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT ? real_encode(sqlite3_value_double(value))
                                                          : VALUE_NULL;
}

static int64_t read_text(const struct gathering *gathering, enum cell_form form, sqlite3_value *value)
{
    const char *text = database_text(gathering->database, value);
    if (!text || (!*text && form != AS_TEXT))
        return VALUE_NULL;
    return dictionary_add(&gathering->piece->texts, text,
                          form == AS_RAW_TEXT ? strlen(text) : (size_t)sqlite3_value_bytes(value));
}

static int64_t read_object(sqlite3_value *value)
{
    int64_t ids;
    const void *bytes = sqlite3_value_blob(value);
    if (!bytes || (size_t)sqlite3_value_bytes(value) < sizeof ids)
        return VALUE_NULL;
    memcpy(&ids, bytes, sizeof ids);
    return ids;
}

static int64_t read_uuid(const struct gathering *gathering, sqlite3_value *value)
{
    char spelled[UUID_TEXT_BYTES];
    bool is_binary = sqlite3_value_type(value) == SQLITE_BLOB && sqlite3_value_bytes(value) == UUID_BYTES;
    const char *text = is_binary ? label_uuid(sqlite3_value_blob(value), spelled)
                                 : database_text(gathering->database, value);
    size_t size = text ? strlen(text) : 0;
    if (size < UUID_LENGTH)
        return VALUE_NULL;
    text += size - UUID_LENGTH; /* past a prefix such as "GPU-" */
    if (strspn(text, "0-") == UUID_LENGTH)
        return VALUE_NULL;
    char uuid[UUID_LENGTH];
    for (size_t i = 0; i < UUID_LENGTH; i++)
        uuid[i] = (char)(text[i] >= 'A' && text[i] <= 'F' ? text[i] - 'A' + 'a' : text[i]);
    return dictionary_add(&gathering->piece->texts, uuid, sizeof uuid);
}

static enum cell_reading reading_of(enum cell_form form)
{
    if (form == AS_REAL || form == AS_OBJECT || form == AS_UUID || form == AS_TEXT ||
        form == AS_NONEMPTY_TEXT || form == AS_RAW_TEXT)
        return READ_OTHER;
    return form == AS_NONZERO ? READ_NONZERO : READ_INTEGER;
}

static int64_t read_any(const struct gathering *gathering, enum cell_form form, sqlite3_value *value)
{
    if (reading_of(form) != READ_OTHER)
        return table_integer(value);
    if (form == AS_REAL)
        return read_real(value);
    if (form == AS_OBJECT)
        return read_object(value);
    return form == AS_UUID ? read_uuid(gathering, value) : read_text(gathering, form, value);
}

/* Most cells take one call into SQLite: for the number, or for the type where the last was NULL. */
static inline int64_t read_cell(const struct gathering *gathering, const struct planned_column *column,
                                sqlite3_value **values, enum cell_reading *readings)
{
    sqlite3_value *value = values[column->argument];
    enum cell_reading *reading = &readings[column->argument];
    if (*reading <= READ_NONZERO) {
        int64_t number = sqlite3_value_int64(value);
        if (__builtin_expect(number != 0, true))
            return number;
        if (*reading == READ_NONZERO)
            return VALUE_NULL;
        if (sqlite3_value_type(value) == SQLITE_INTEGER)
            return 0;
    } else if (*reading == READ_AFTER_NULL && sqlite3_value_type(value) == SQLITE_NULL) {
        return VALUE_NULL;
    }
    int64_t cell = read_any(gathering, column->map.form, value);
    *reading = cell == VALUE_NULL ? READ_AFTER_NULL : reading_of(column->map.form);
    return cell;
}

/* A difference that does not fit is negative, so that the sink counts the record as invalid. */
static int64_t duration_between(int64_t start, int64_t end)
{
    int64_t duration;
    return __builtin_sub_overflow(end, start, &duration) || duration == VALUE_NULL ? -1 : duration;
}

bool table_form_is_arithmetic(enum cell_form form)
{
    return form <= AS_END;
}

int64_t table_number(enum cell_form form, int64_t number, int64_t origin_ns, int64_t *slot)
{
    switch (form) {
    case AS_CUPTI_ID:
        return number == UINT32_MAX || number == -1 ? VALUE_NULL : number;
    case AS_INT32:
        return (int32_t)number;
    case AS_UINT32:
        return (uint32_t)number;
    case AS_THOUSANDS:
        return __builtin_mul_overflow(number, 1000, &number) ? VALUE_NULL : number;
    case AS_TIME:
        return number < origin_ns ? VALUE_NULL : number - origin_ns;
    case AS_END:
        return duration_between(slot[-1], origin_ns ? duration_between(origin_ns, number) : number);
    default:
        return number;
    }
}

static void add_facts(const struct gathering *gathering, sqlite3_value **values)
{
    const struct table_plan *plan = gathering->plan;
    struct table_piece *piece = gathering->piece;
    const size_t row = piece->count;
    int64_t slots[EVENT_MAX_FIELDS];
    const struct planned_column *column, *end = plan->facts + plan->fact_count;
    for (column = plan->facts; column < end; column++)
        slots[column->map.slot] = VALUE_NULL;
    for (column = plan->facts; column < end; column++) {
        int64_t *slot = &slots[column->map.slot];
        if (*slot != VALUE_NULL)
            continue;
        int64_t number = read_cell(gathering, column, values, piece->readings);
        if (number != VALUE_NULL && column->map.form != AS_INTEGER)
            number = table_number(column->map.form, number, plan->origin_ns, slot);
        piece->facts[column->map.slot][row] = *slot = number;
    }
}

static size_t read_pattern(const struct gathering *gathering, sqlite3_value **values)
{
    struct table_piece *piece = gathering->piece;
    const struct planned_column *columns = gathering->plan->pattern;
    int64_t pattern[TABLE_MAX_COLUMNS];
    size_t known = piece->patterns.count;
    for (size_t i = 0, count = piece->patterns.width; i < count; i++)
        pattern[i] = read_cell(gathering, &columns[i], values, piece->readings);
    size_t number = tuple_set_add(&piece->patterns, pattern);
    if (number == known) {
        piece->uses = memory_reserve(piece->uses, &piece->use_capacity, known + 1, sizeof *piece->uses);
        piece->uses[number] = 0;
    }
    return number;
}

static void add_row(const struct gathering *gathering, sqlite3_value **values)
{
    struct table_piece *piece = gathering->piece;
    add_facts(gathering, values);
    size_t pattern = read_pattern(gathering, values);
    piece->uses[pattern]++;
    piece->pattern_of[piece->count++] = (int64_t)pattern;
}

static struct gathering *gathering_of(sqlite3_context *call)
{
    return *(struct gathering **)sqlite3_user_data(call);
}

/* The step of a SQL aggregate. Taking rows this way spares a call of sqlite3_column_* a cell. */
static void gather_row(sqlite3_context *call, int count, sqlite3_value **values)
{
    (void)count;
    struct gathering *gathering = gathering_of(call);
    const struct table_piece *piece = gathering->piece;
    bool is_full = piece->count == PIECE_ROWS || piece->texts.pool.bytes > MOST_TEXT_BYTES;
    if (gathering->rows_to_skip)
        gathering->rows_to_skip--;
    else if (gathering->database->has_failed ||
             (is_full && !(gathering->on_full && gathering->on_full(gathering))))
        sqlite3_result_error(call, "stopped", -1);
    else
        add_row(gathering, values);
}

static void give_count(sqlite3_context *call)
{
    sqlite3_result_int64(call, (int64_t)gathering_of(call)->piece->count);
}

bool table_gathering_define(sqlite3 *db, struct gathering **current)
{
    return sqlite3_create_function(db, "gather_row", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, (void *)current,
                                   NULL, gather_row, give_count) == SQLITE_OK;
}

void table_piece_start(struct table_piece *piece, const struct table_plan *plan)
{
    piece->count = 0;
    tuple_set_clear(&piece->patterns);
    piece->patterns.width = plan->pattern_count;
    dictionary_free(&piece->texts);
    if (piece->pattern_of)
        return;
    enum { STRIDE = PIECE_ROWS + 8 }; /* so that a row's cells do not compete for one place in the cache */
    piece->pattern_of = memory_resize(NULL, (1 + plan->fact_count) * STRIDE, sizeof *piece->pattern_of);
    for (size_t i = 0; i < plan->fact_count; i++) {
        piece->facts[plan->facts[i].map.slot] = piece->pattern_of + (1 + i) * STRIDE;
        piece->readings[plan->facts[i].argument] = reading_of(plan->facts[i].map.form);
    }
    for (size_t i = 0; i < plan->pattern_count; i++)
        piece->readings[plan->pattern[i].argument] = reading_of(plan->pattern[i].map.form);
}

void table_piece_free(struct table_piece *piece)
{
    free(piece->pattern_of);
    free(piece->uses);
    tuple_set_clear(&piece->patterns);
    dictionary_free(&piece->texts);
}
