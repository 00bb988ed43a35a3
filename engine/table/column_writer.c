#include "engine/table/column_writer.h"

#include <stdlib.h>

enum { MOST_ROOM = 256 * 1024 };

struct column_writer *column_writer_new(struct workspace *space, enum value_type type)
{
    struct column_writer *writer = memory_resize(NULL, 1, sizeof *writer);
    memset(writer, 0, offsetof(struct column_writer, values));
    writer->space = space;
    writer->type = type;
    writer->low = INT64_MAX;
    writer->high = -INT64_MAX;
    return writer;
}

static void add_block(struct column_writer *writer, const int64_t *values, size_t count)
{
    struct block block = block_plan(values, count, &writer->low, &writer->high);
    size_t bytes = block_bytes(&block, count);
    if (writer->room_size < bytes + BLOCK_SLACK) {
        size_t doubled = writer->last_room_size * 2 < MOST_ROOM ? writer->last_room_size * 2 : MOST_ROOM;
        writer->room_size = writer->last_room_size = doubled + bytes + BLOCK_SLACK;
        writer->room = pool_zeroed(&writer->space->pool, writer->room_size, 1);
    }
    block.codes = writer->room;
    block_pack(&block, values, count, writer->room);
    writer->room += bytes;
    writer->room_size -= bytes;
    writer->blocks = memory_reserve(writer->blocks, &writer->capacity, writer->block_count + 1, sizeof block);
    writer->blocks[writer->block_count++] = block;
}

void column_writer_flush(struct column_writer *writer)
{
    add_block(writer, writer->values, writer->held);
    writer->held = 0;
}

void column_writer_add_all(struct column_writer *writer, const int64_t *values, size_t count)
{
    for (size_t taken; count; values += taken, count -= taken) {
        taken = BLOCK_ROWS - writer->held < count ? BLOCK_ROWS - writer->held : count;
        if (taken == BLOCK_ROWS) {
            add_block(writer, values, taken);
            continue;
        }
        memcpy(writer->values + writer->held, values, taken * sizeof *values);
        writer->held += taken;
        if (writer->held == BLOCK_ROWS)
            column_writer_flush(writer);
    }
}

struct column *column_writer_finish(struct column_writer *writer)
{
    struct workspace *space = writer->space;
    size_t rows = writer->block_count * BLOCK_ROWS + writer->held;
    struct column *column;
    if (!writer->block_count) {
        column = column_from_values(space, writer->type, writer->values, rows);
    } else {
        if (writer->held)
            column_writer_flush(writer);
        struct block *blocks = pool_zeroed(&space->pool, writer->block_count, sizeof *blocks);
        memcpy(blocks, writer->blocks, writer->block_count * sizeof *blocks);
        column = column_from_blocks(space, writer->type, blocks, rows, writer->low, writer->high);
    }
    free(writer->blocks);
    free(writer);
    return column;
}

void order_writer_add(struct order_writer *writer, const int64_t *rows, size_t count)
{
    size_t same = 0;
    while (!writer->moved && same < count && (size_t)rows[same] == writer->unmoved + same)
        same++;
    writer->unmoved += same;
    if (same == count)
        return;
    if (!writer->moved) {
        writer->moved = column_writer_new(writer->space, TYPE_INT);
        for (size_t row = 0; row < writer->unmoved; row++)
            column_writer_add(writer->moved, (int64_t)row);
    }
    column_writer_add_all(writer->moved, rows + same, count - same);
}

struct column *order_writer_finish(struct order_writer *writer)
{
    return writer->moved ? column_writer_finish(writer->moved)
                         : column_sequence(writer->space, writer->unmoved);
}
