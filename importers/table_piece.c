#include "importers/table_piece.h"

#include "schema/labels.h"

#include <stdlib.h>

enum { UUID_LENGTH = 36, MOST_TEXT_BYTES = 16 << 20 };
/* Of a piece's arrays. The excess keeps a row's cells from competing for one place in the processor's cache.
 */
enum { STRIDE = PIECE_ROWS + 8 };

static bool is_number(sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

int64_t table_integer(sqlite3_value *value)
{
    int64_t number = sqlite3_value_int64(value);
    return number || is_number(value) ? number : VALUE_NULL;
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

static bool is_stored_as_integer(enum cell_form form)
{
    return form != AS_REAL && form != AS_OBJECT && form != AS_UUID && form != AS_TEXT &&
           form != AS_NONEMPTY_TEXT && form != AS_RAW_TEXT;
}

static int64_t read_other(const struct gathering *gathering, enum cell_form form, sqlite3_value *value)
{
    if (form == AS_REAL)
        return is_number(value) ? real_encode(sqlite3_value_double(value)) : VALUE_NULL;
    if (form == AS_OBJECT)
        return read_object(value);
    return form == AS_UUID ? read_uuid(gathering, value) : read_text(gathering, form, value);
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

int64_t table_number(enum cell_form form, int64_t number, int64_t origin_ns, int64_t start)
{
    switch (form) {
    case AS_NONZERO:
        return number ? number : VALUE_NULL;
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
        return duration_between(start, origin_ns ? duration_between(origin_ns, number) : number);
    default:
        return number;
    }
}

/* As table_integer, but with no branch on a cell's value, which would often be mispredicted. Returns the
 * cells' part of the hash, which costs nothing beside the calls. */
static uint64_t read_integers(const struct table_piece *piece, sqlite3_value **values, int64_t *cells)
{
    uint8_t zeros[TABLE_MAX_COLUMNS + 1];
    size_t zero_count = 0;
    uint64_t hash = 0;
    const struct cell_route *route = piece->integers, *end = route + piece->integer_count;
    for (; route < end; route++) {
        uint8_t argument = route->argument;
        int64_t number = cells[argument] = sqlite3_value_int64(values[argument]);
        hash += (uint64_t)number * route->weight;
        zeros[zero_count] = argument;
        zero_count += (number == 0) & route->tells_zero_from_null;
    }
    for (size_t i = 0; i < zero_count; i++)
        cells[zeros[i]] = VALUE_NULL * !is_number(values[zeros[i]]);
    return hash;
}

static uint64_t read_others(const struct gathering *gathering, sqlite3_value **values, int64_t *cells)
{
    uint64_t hash = 0;
    const struct cell_route *route = gathering->piece->others, *end = route + gathering->piece->other_count;
    for (; route < end; route++) {
        sqlite3_value *value = values[route->argument];
        bool is_null = sqlite3_value_type(value) == SQLITE_NULL;
        cells[route->argument] = is_null ? VALUE_NULL : read_other(gathering, route->form, value);
        hash += (uint64_t)cells[route->argument] * route->weight;
    }
    return hash;
}

static size_t number_pattern(struct table_piece *piece, const int64_t *cells, uint64_t hash)
{
    _Static_assert(PIECE_ROWS <= UINT16_MAX, "`recent` must hold any pattern's number");
    uint16_t *recent = &piece->recent[hash >> (64 - RECENT_PATTERN_BITS)];
    size_t known = piece->patterns.count, width = piece->patterns.width;
    if (*recent < known &&
        memcmp(piece->patterns.tuples + *recent * width, cells, width * sizeof *cells) == 0)
        return *recent;
    *recent = (uint16_t)tuple_set_add(&piece->patterns, cells);
    if (*recent == known) {
        piece->uses = memory_reserve(piece->uses, &piece->use_capacity, known + 1, sizeof *piece->uses);
        piece->uses[known] = 0;
    }
    return *recent;
}

static int64_t *fact_cells(const struct table_piece *piece, size_t fact)
{
    return piece->pattern_of + (1 + fact) * STRIDE;
}

static void add_row(const struct gathering *gathering, sqlite3_value **values)
{
    struct table_piece *piece = gathering->piece;
    const size_t fact_count = gathering->plan->fact_count, row = piece->count++;
    int64_t cells[TABLE_MAX_COLUMNS];
    uint64_t hash = read_integers(piece, values, cells);
    hash += read_others(gathering, values, cells);
    for (size_t i = 0; i < fact_count; i++)   /* those two have set every cell */
        fact_cells(piece, i)[row] = cells[i]; // NOLINT(clang-analyzer-core.uninitialized.Assign)
    size_t pattern = number_pattern(piece, cells + fact_count, hash);
    piece->uses[pattern]++;
    piece->pattern_of[row] = (int64_t)pattern;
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

static void add_route(struct table_piece *piece, enum cell_form form, size_t argument, uint64_t weight)
{
    struct cell_route route = {weight, form, (uint8_t)argument, form != AS_NONZERO};
    if (is_stored_as_integer(form))
        piece->integers[piece->integer_count++] = route;
    else
        piece->others[piece->other_count++] = route;
}

void table_piece_start(struct table_piece *piece, const struct table_plan *plan)
{
    piece->count = 0;
    tuple_set_clear(&piece->patterns);
    piece->patterns.width = plan->pattern_count;
    dictionary_free(&piece->texts);
    if (piece->pattern_of)
        return;
    piece->pattern_of = memory_resize(NULL, (1 + plan->fact_count) * STRIDE, sizeof *piece->pattern_of);
    for (size_t i = 0; i < plan->fact_count; i++)
        add_route(piece, plan->facts[i].form, i, 0);
    uint64_t weight = 1;
    for (size_t i = 0; i < plan->pattern_count; i++)
        add_route(piece, plan->pattern[i].form, plan->fact_count + i, weight *= UINT64_C(0x9E3779B97F4A7C15));
}

void table_piece_finish(struct table_piece *piece, const struct table_plan *plan)
{
    const size_t count = piece->count;
    memset(piece->facts, 0, sizeof piece->facts);
    for (size_t i = 0; i < plan->fact_count; i++) {
        const size_t field = plan->facts[i].slot;
        const enum cell_form form = plan->facts[i].form;
        const int64_t *starts = form == AS_END ? piece->facts[field - 1] : NULL;
        int64_t *cells = fact_cells(piece, i), *values = piece->facts[field];
        for (size_t row = 0; form != AS_INTEGER && form != AS_REAL && row < count; row++)
            if (cells[row] != VALUE_NULL)
                cells[row] =
                    table_number(form, cells[row], plan->origin_ns, starts ? starts[row] : VALUE_NULL);
        for (size_t row = 0; values && row < count; row++)
            values[row] = values[row] == VALUE_NULL ? cells[row] : values[row];
        if (!values)
            piece->facts[field] = cells;
    }
}

void table_piece_free(struct table_piece *piece)
{
    free(piece->pattern_of);
    free(piece->uses);
    tuple_set_clear(&piece->patterns);
    dictionary_free(&piece->texts);
}
