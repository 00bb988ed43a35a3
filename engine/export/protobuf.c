#include "engine/export/protobuf.h"

enum wire_type { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_SIZED = 2 };
enum { MAX_VARINT_BYTES = 10 };

static size_t encode(char *bytes, uint64_t value)
{
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (char)(value | 0x80);
    bytes[size] = (char)value;
    return size + 1;
}

static void add_varint(struct buffer *out, uint64_t value)
{
    out->size += encode(buffer_room(out, MAX_VARINT_BYTES), value);
}

void protobuf_integer(struct buffer *out, unsigned field, uint64_t value)
{
    add_varint(out, field << 3 | WIRE_VARINT);
    add_varint(out, value);
}

void protobuf_fixed64(struct buffer *out, unsigned field, uint64_t value)
{
    add_varint(out, field << 3 | WIRE_FIXED64);
    for (unsigned shift = 0; shift < 64; shift += 8)
        buffer_byte(out, (char)(value >> shift));
}

/* Leaves one byte for the size, which is nearly always enough. */
size_t protobuf_open(struct buffer *out, unsigned field)
{
    add_varint(out, field << 3 | WIRE_SIZED);
    buffer_byte(out, 0);
    return out->size;
}

void protobuf_close(struct buffer *out, size_t opened)
{
    char prefix[MAX_VARINT_BYTES];
    size_t size = out->size - opened, extra = encode(prefix, size) - 1;
    if (extra) {
        buffer_room(out, extra);
        memmove(out->data + opened + extra, out->data + opened, size);
        out->size += extra;
    }
    memcpy(out->data + opened - 1, prefix, extra + 1);
}
