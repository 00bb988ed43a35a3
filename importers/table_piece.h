/* The half of a table's scan that any thread can do: taking rows out of SQLite, a piece of the table at a
 * time. Private to the scan. */
#ifndef GPUAN_IMPORTERS_TABLE_PIECE_H
#define GPUAN_IMPORTERS_TABLE_PIECE_H

#include "importers/table_scan.h"

enum { PIECE_ROWS = 16384, RECENT_PATTERN_BITS = 12 };

/* A row's cells are of two sorts. Facts, such as times, differ from row to row. The others make up its
 * pattern, which many rows share. */
struct table_plan {
    const struct table_map *table;
    int64_t origin_ns;
    struct column_map facts[TABLE_MAX_COLUMNS], pattern[TABLE_MAX_COLUMNS];
    size_t fact_count, pattern_count;
    char *call; /* of gather_row in SQL, on the facts and then the pattern */
};

/* Whether a column of this form needs nothing but table_number to become a field's value. */
bool table_form_is_arithmetic(enum cell_form form);
/* `start` is for AS_END. */
int64_t table_number(enum cell_form form, int64_t number, int64_t origin_ns, int64_t start);

struct cell_route {
    uint64_t weight; /* in the hash of the pattern */
    enum cell_form form;
    uint8_t argument; /* of gather_row */
    bool tells_zero_from_null;
};

/* Start it as all zeros. */
struct table_piece {
    size_t count;
    int64_t *facts[EVENT_MAX_FIELDS]; /* by field, each row's value; NULL for a field that no fact fills */
    int64_t *pattern_of;              /* each row's */
    /* Cells as they are stored, but that a text is its number in `texts`, a real is encoded, and an AS_OBJECT
     * is its first 8 bytes. */
    struct tuple_set patterns;
    size_t *uses; /* how many rows have each pattern */
    size_t use_capacity;
    uint16_t recent[1 << RECENT_PATTERN_BITS]; /* by hash, a pattern that may be the one */
    struct dictionary texts;
    struct cell_route integers[TABLE_MAX_COLUMNS], others[TABLE_MAX_COLUMNS];
    size_t integer_count, other_count;
};

/* Makes it empty, and ready for rows of the plan. */
void table_piece_start(struct table_piece *piece, const struct table_plan *plan);
/* Works out `facts`, once it has all of its rows. */
void table_piece_finish(struct table_piece *piece, const struct table_plan *plan);
void table_piece_free(struct table_piece *piece);

struct gathering {
    struct database *database;
    const struct table_plan *plan;
    struct table_piece *piece;
    uint64_t rows_to_skip;
    /* Gets a piece that has no room for the next row. Unless it empties it, the statement fails. Optional. */
    bool (*on_full)(struct gathering *gathering);
};

/* Defines the SQL aggregate gather_row, which adds each row to `*current` and gives the piece's count. */
bool table_gathering_define(sqlite3 *db, struct gathering **current);

/* VALUE_NULL for what is no number. */
int64_t table_integer(sqlite3_value *value);

#endif
