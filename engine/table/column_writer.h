/* Makes a stored column from its values in row order, with no need to know their number or range first. */
#ifndef GPUAN_TABLE_COLUMN_WRITER_H
#define GPUAN_TABLE_COLUMN_WRITER_H

#include "engine/table/column.h"

struct column_writer {
    struct workspace *space;
    enum value_type type;
    int64_t low, high;
    struct block *blocks;
    size_t block_count, capacity;
    unsigned char *room; /* for codes */
    size_t room_size, last_room_size;
    size_t held;
    int64_t values[BLOCK_ROWS];
};

struct column_writer *column_writer_new(struct workspace *space, enum value_type type);
/* Frees the writer. */
struct column *column_writer_finish(struct column_writer *writer);

void column_writer_add_all(struct column_writer *writer, const int64_t *values, size_t count);
/* For column_writer_add alone. */
void column_writer_flush(struct column_writer *writer);

static inline void column_writer_add(struct column_writer *writer, int64_t value)
{
    writer->values[writer->held++] = value;
    if (writer->held == BLOCK_ROWS)
        column_writer_flush(writer);
}

/* Gathers row numbers, and stores nothing while they come as 0, 1, 2, ... Set `space`; zero the rest. */
struct order_writer {
    struct workspace *space;
    size_t unmoved;
    struct column_writer *moved;
};

void order_writer_add(struct order_writer *writer, const int64_t *rows, size_t count);
struct column *order_writer_finish(struct order_writer *writer);

#endif
