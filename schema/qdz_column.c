#include "schema/qdz_column.h"

#include <endian.h>
#include <string.h>

/* Values are handled as unsigned, so that differences wrap. */
static uint64_t zigzag(uint64_t value)
{
    return value << 1 ^ (0 - (value >> 63));
}

static uint64_t unzigzag(uint64_t code)
{
    return code >> 1 ^ (0 - (code & 1));
}

static unsigned bit_length(uint64_t code)
{
    return 64 - (unsigned)__builtin_clzll(code | 1);
}

static size_t bitmap_bytes(size_t rows)
{
    return (rows + 7) / 8;
}

bool qdz_column_is_constant(const int64_t *values, size_t rows)
{
    return memcmp(values, values + 1, (rows - 1) * sizeof *values) == 0;
}

static bool has_null(const int64_t *values, size_t rows)
{
    /* Only VALUE_NULL has its top bit set and loses it when one is subtracted. This form vectorizes. */
    uint64_t found = 0;
    for (size_t row = 0; row < rows; row++)
        found |= (uint64_t)values[row] & ~((uint64_t)values[row] - 1);
    return found >> 63;
}

/* Judges by short runs from all over the column. */
static bool deltas_are_smaller(const int64_t *values, size_t rows)
{
    enum { RUN = 32, RUN_SPACING = 256 };
    uint64_t plain_bits = 0, delta_bits = 0;
    int64_t previous = VALUE_NULL;
    for (size_t start = 0; start < rows; start += RUN_SPACING) {
        for (size_t row = start; row < start + RUN && row < rows; row++) {
            if (values[row] == VALUE_NULL)
                continue;
            if (previous != VALUE_NULL) {
                plain_bits += bit_length(zigzag((uint64_t)values[row]));
                delta_bits += bit_length(zigzag((uint64_t)values[row] - (uint64_t)previous));
            }
            previous = values[row];
        }
    }
    /* Differences spoil the repeats that zstd would find, so they must save a good deal. */
    return 4 * delta_bits < 3 * plain_bits;
}

static unsigned choose_encoding(const int64_t *values, size_t rows)
{
    if (values[0] != VALUE_NULL && qdz_column_is_constant(values, rows))
        return QDZ_CONSTANT;
    return (has_null(values, rows) ? QDZ_SPARSE : 0) |
           (deltas_are_smaller(values, rows) ? QDZ_DELTA : QDZ_PLAIN);
}

static unsigned char *put_bitmap(unsigned char *out, const int64_t *values, size_t rows)
{
    memset(out, 0, bitmap_bytes(rows));
    for (size_t row = 0; row < rows; row++)
        out[row / 8] |= (unsigned char)((values[row] != VALUE_NULL) << row % 8);
    return out + bitmap_bytes(rows);
}

/* `base` is what the first value's difference is from; `base_mask` is 0 for plain values. */
static unsigned char *put_singly(unsigned char *out, const int64_t *values, size_t rows, uint64_t base,
                                 uint64_t base_mask)
{
    for (size_t row = 0; row < rows; row++) {
        if (values[row] == VALUE_NULL)
            continue;
        out = qdz_put_varint(out, zigzag((uint64_t)values[row] - (base & base_mask)));
        base = (uint64_t)values[row];
    }
    return out;
}

enum { BATCH = 64 };

/* The same for BATCH values, which are known and follow a known one. Codes of up to three bytes, the usual
 * case, take loops that vectorize and have no branch for jittering times to mispredict. */
static unsigned char *put_batch(unsigned char *out, const int64_t *values, uint64_t base_mask)
{
    const int64_t *previous = values - 1;
    uint32_t words[BATCH], sizes[BATCH];
    uint64_t all_bits = 0;
    for (size_t i = 0; i < BATCH; i++) {
        uint64_t code = zigzag((uint64_t)values[i] - ((uint64_t)previous[i] & base_mask));
        all_bits |= code;
        words[i] = (uint32_t)code;
    }
    if (all_bits >> 21)
        return put_singly(out, values, BATCH, (uint64_t)*previous, base_mask);
    for (size_t i = 0; i < BATCH; i++) {
        uint32_t code = words[i], has_second = (int32_t)code > 0x7f, has_third = (int32_t)code > 0x3fff;
        words[i] = htole32((code & 0x7f) | has_second << 7 | (code << 1 & 0x7f00) | has_third << 15 |
                           code >> 14 << 16);
        sizes[i] = 1 + has_second + has_third;
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < BATCH; i++) {
        memcpy(out, &words[i], sizeof *words); /* each value has room for the longest varint */
        out += sizes[i];
    }
    return out;
}

static unsigned char *put_values(unsigned char *out, unsigned encoding, const int64_t *values, size_t rows)
{
    uint64_t base_mask = encoding & QDZ_DELTA ? UINT64_MAX : 0;
    if (encoding & QDZ_SPARSE)
        return put_singly(put_bitmap(out, values, rows), values, rows, 0, base_mask);
    out = put_singly(out, values, 1, 0, 0);
    if (encoding == QDZ_CONSTANT)
        return out;
    size_t row = 1;
    for (; row + BATCH <= rows; row += BATCH)
        out = put_batch(out, values + row, base_mask);
    return put_singly(out, values + row, rows - row, (uint64_t)values[row - 1], base_mask);
}

bool qdz_column_write(struct qdz_bytes *out, unsigned field_number, const int64_t *values, size_t rows)
{
    size_t tag_room = 3 * QDZ_VARINT_MAX_BYTES;
    unsigned char *tag = qdz_bytes_room(out, tag_room + bitmap_bytes(rows) + rows * QDZ_VARINT_MAX_BYTES);
    if (!tag)
        return false;
    unsigned encoding = choose_encoding(values, rows);
    unsigned char *data = tag + tag_room;
    size_t size = (size_t)(put_values(data, encoding, values, rows) - data);
    unsigned char *end = qdz_put_varint(qdz_put_varint(qdz_put_varint(tag, field_number), encoding), size);
    memmove(end, data, size);
    out->size += (size_t)(end - tag) + size;
    return true;
}

bool qdz_column_take(struct qdz_span *span, struct qdz_column *column)
{
    return qdz_take_varint(span, &column->field_number) && qdz_take_varint(span, &column->encoding) &&
           qdz_take_sized(span, &column->data);
}

static bool take_values(struct qdz_span *span, uint64_t method, int64_t *values, size_t count)
{
    struct qdz_span data = *span;
    uint64_t code, value = 0, base_mask = method == QDZ_DELTA ? UINT64_MAX : 0;
    size_t stored = method == QDZ_CONSTANT ? 1 : count;
    for (size_t i = 0; i < stored; i++) {
        if (!qdz_take_varint(&data, &code))
            return false;
        value = (value & base_mask) + unzigzag(code);
        values[i] = (int64_t)value;
    }
    for (size_t i = stored; i < count; i++)
        values[i] = (int64_t)value;
    *span = data;
    return true;
}

static bool has_value(const unsigned char *bitmap, size_t row)
{
    return bitmap[row / 8] >> row % 8 & 1;
}

static bool take_sparse_values(struct qdz_span *data, uint64_t method, int64_t *values, size_t rows)
{
    struct qdz_span bitmap;
    size_t known = 0;
    if (!qdz_take_bytes(data, bitmap_bytes(rows), &bitmap))
        return false;
    for (size_t row = 0; row < rows; row++)
        known += has_value(bitmap.at, row);
    if (!take_values(data, method, values, known))
        return false;
    for (size_t row = rows; row-- > 0;)
        values[row] = has_value(bitmap.at, row) ? values[--known] : VALUE_NULL;
    return true;
}

bool qdz_column_decode(const struct qdz_column *column, int64_t *values, size_t rows)
{
    struct qdz_span data = column->data;
    uint64_t method = column->encoding & ~(uint64_t)QDZ_SPARSE;
    if (method > QDZ_DELTA)
        return false;
    if (column->encoding & QDZ_SPARSE ? !take_sparse_values(&data, method, values, rows)
                                      : !take_values(&data, method, values, rows))
        return false;
    return data.at == data.end;
}

bool qdz_values_are_below(const int64_t *values, size_t count, size_t limit, bool may_be_null)
{
    uint64_t signs = 0; /* this form vectorizes */
    for (size_t i = 0; i < count; i++)
        signs |= (uint64_t)values[i] | (limit - 1 - (uint64_t)values[i]);
    for (size_t i = 0; signs >> 63 && i < count; i++)
        if ((uint64_t)values[i] >= limit && !(may_be_null && values[i] == VALUE_NULL))
            return false;
    return true;
}

bool qdz_values_suit(enum field_type type, const int64_t *values, size_t count, size_t string_count)
{
    for (size_t i = 0; type == FIELD_REAL && i < count; i++)
        if (values[i] != VALUE_NULL && !__builtin_isfinite(real_decode(values[i])))
            return false;
    return type != FIELD_TEXT || qdz_values_are_below(values, count, string_count, true);
}
