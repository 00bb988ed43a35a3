#include "importers/table_split.h"

#include "engine/base/threads.h"

#include <stdlib.h>

/* A connection of its own, and the piece that it last read. */
struct slot {
    struct database database;
    sqlite3_stmt *query;
    struct table_piece piece;
    struct gathering gathering, *current;
    bool is_whole;
    uint64_t work; /* that the piece took */
};

struct split {
    struct database *database;
    const struct table_plan *plan;
    char *sql;
    size_t piece_count;
    int64_t last_rowid;
    struct slot *slots;
    piece_taker *take;
    void *context;
};

static void open_slot(const struct split *split, struct slot *slot)
{
    slot->gathering = (struct gathering){&slot->database, split->plan, &slot->piece, 0, NULL};
    slot->current = &slot->gathering;
    if (database_open_again(&slot->database, split->database) &&
        table_gathering_define(slot->database.db, &slot->current))
        slot->query = database_prepare(&slot->database, split->sql, split->plan->table->name);
}

/* Where rowids are damaged, a search by rowid can miss rows that a plain scan would give. So a piece counts
 * only if it has a row for each of its rowids, and the first and last pieces reach to the table's ends. */
static void read_piece(void *context, size_t number, size_t slot_number)
{
    const struct split *split = context;
    struct slot *slot = &split->slots[slot_number];
    if (!slot->current)
        open_slot(split, slot);
    slot->is_whole = false;
    if (!slot->query)
        return;
    bool is_last = number + 1 == split->piece_count;
    int64_t before = (int64_t)number * PIECE_ROWS, rows = is_last ? split->last_rowid - before : PIECE_ROWS;
    uint64_t work_left = slot->database.work_left;
    table_piece_start(&slot->piece, split->plan);
    sqlite3_bind_int64(slot->query, 1, number ? before + 1 : INT64_MIN);
    sqlite3_bind_int64(slot->query, 2, is_last ? INT64_MAX : before + rows);
    slot->is_whole = sqlite3_step(slot->query) == SQLITE_ROW && !slot->database.has_failed &&
                     sqlite3_column_int64(slot->query, 0) == rows;
    sqlite3_reset(slot->query);
    table_piece_finish(&slot->piece, split->plan);
    slot->work = work_left - slot->database.work_left;
}

static bool take_piece(void *context, size_t number, size_t slot_number)
{
    (void)number;
    const struct split *split = context;
    const struct slot *slot = &split->slots[slot_number];
    if (!slot->is_whole || slot->work >= split->database->work_left)
        return false;
    split->database->work_left -= slot->work;
    return split->take(split->context, &slot->piece);
}

/* Its first value is how many rows are in the range, whether or not they are wanted. */
static char *range_query(const struct table_plan *plan)
{
    static const char range[] = "NOT INDEXED WHERE rowid BETWEEN ? AND ?";
    const struct table_map *table = plan->table;
    if (!table->where)
        return memory_format("SELECT %s FROM %s %s", plan->call, table->name, range);
    return memory_format("SELECT count(1), %s FILTER (WHERE %s) FROM %s %s", plan->call, table->where,
                         table->name, range);
}

bool table_split_scan(struct database *database, const struct table_plan *plan, int64_t last_rowid,
                      piece_taker *take, void *context)
{
    size_t piece_count = (size_t)(last_rowid - 1) / PIECE_ROWS + 1, slot_count = threads_slots(piece_count);
    struct split split = {.database = database,
                          .plan = plan,
                          .sql = range_query(plan),
                          .piece_count = piece_count,
                          .last_rowid = last_rowid,
                          .slots = memory_zeroed(slot_count, sizeof *split.slots),
                          .take = take,
                          .context = context};
    bool is_done = threads_in_order(piece_count, read_piece, take_piece, &split);
    for (struct slot *slot = split.slots; slot < split.slots + slot_count; slot++) {
        struct error ignored;
        sqlite3_finalize(slot->query);
        database_close(&slot->database, true, &ignored);
        table_piece_free(&slot->piece);
    }
    free(split.slots);
    free(split.sql);
    return is_done;
}
