#include "schema/qdz_reader.h"

#include "schema/qdz_column.h"
#include "schema/qdz_tree.h"

#include <zstd.h>

struct qdz_decoder {
    qdz_intern *intern;
    qdz_intern_row *intern_row;
    void *context;
    ZSTD_DCtx *zstd;
    struct qdz_bytes payload;
    struct qdz_bytes content;

    size_t array_rows; /* of string_values, and of each column and index */
    struct qdz_span strings;
    size_t string_count;
    int64_t *string_values;
    int64_t *columns[EVENT_MAX_FIELDS];
    int64_t *indexes[QDZ_MAX_LOOKUPS];
    size_t lookup_count;
    struct batch_field table;                /* the index and rows of the columns that come next */
    struct qdz_tree trees[EVENT_KIND_COUNT]; /* of interned kinds; with no rows if the block has none */

    struct event_batch batch;
    size_t next_event;
    union event event;
};

struct qdz_decoder *qdz_decoder_new(qdz_intern *intern, void *context)
{
    struct qdz_decoder *decoder = calloc(1, sizeof *decoder);
    if (!decoder)
        return NULL;
    decoder->intern = intern;
    decoder->context = context;
    decoder->zstd = ZSTD_createDCtx();
    if (decoder->zstd)
        return decoder;
    free(decoder);
    return NULL;
}

void qdz_decoder_keep_references(struct qdz_decoder *decoder, qdz_intern_row *intern_row)
{
    decoder->intern_row = intern_row;
}

static void free_arrays(struct qdz_decoder *decoder)
{
    for (size_t i = 0; i < EVENT_MAX_FIELDS; i++) {
        free(decoder->columns[i]);
        decoder->columns[i] = NULL;
    }
    for (size_t i = 0; i < QDZ_MAX_LOOKUPS; i++) {
        free(decoder->indexes[i]);
        decoder->indexes[i] = NULL;
    }
    free(decoder->string_values);
    decoder->string_values = NULL;
}

/* Every array is made on first use, for the largest block so far. */
static bool have_array(const struct qdz_decoder *decoder, int64_t **array)
{
    if (!*array)
        *array = malloc((decoder->array_rows ? decoder->array_rows : 1) * sizeof **array);
    return *array != NULL;
}

static bool has_checksum(const unsigned char *frame, size_t size)
{
    enum { DESCRIPTOR_AT = 4, CHECKSUM_FLAG = 4 };
    return size > DESCRIPTOR_AT && frame[0] == (ZSTD_MAGICNUMBER & 0xFF) &&
           frame[DESCRIPTOR_AT] & CHECKSUM_FLAG;
}

static enum qdz_status read_content(struct qdz_decoder *decoder, int fd, const struct qdz_block *block,
                                    struct qdz_span *span)
{
    size_t size = block->header.payload_size;
    unsigned char *payload = qdz_bytes_room(&decoder->payload, size);
    if (!payload)
        return QDZ_NO_MEMORY;
    if (!qdz_read_at(fd, block->offset + block->header.size, payload, size))
        return QDZ_READ_FAILED;
    /* zstd's values for an error and for an unknown size are both over the limit. */
    unsigned long long content_size = ZSTD_getFrameContentSize(payload, size);
    if (content_size > QDZ_MAX_CONTENT_BYTES || !has_checksum(payload, size) ||
        ZSTD_findFrameCompressedSize(payload, size) != size)
        return QDZ_DAMAGED;
    unsigned char *content = qdz_bytes_room(&decoder->content, content_size);
    if (!content)
        return QDZ_NO_MEMORY;
    if (ZSTD_decompressDCtx(decoder->zstd, content, content_size, payload, size) != content_size)
        return QDZ_DAMAGED;
    *span = (struct qdz_span){content, content + content_size};
    return QDZ_OK;
}

static bool take_strings(struct qdz_decoder *decoder, struct qdz_span *content)
{
    uint64_t count;
    struct qdz_span text;
    if (!qdz_take_varint(content, &count) || count > QDZ_MAX_STRINGS)
        return false;
    decoder->string_count = count;
    decoder->strings = *content;
    while (count && qdz_take_sized(content, &text))
        count--;
    return count == 0;
}

static enum qdz_status start_lookup(struct qdz_decoder *decoder, const struct qdz_column *index,
                                    struct qdz_span *content)
{
    size_t events = decoder->batch.count;
    uint64_t rows;
    if (decoder->lookup_count == QDZ_MAX_LOOKUPS || !qdz_take_varint(content, &rows) || rows > events)
        return QDZ_DAMAGED;
    int64_t **array = &decoder->indexes[decoder->lookup_count++];
    if (!have_array(decoder, array))
        return QDZ_NO_MEMORY;
    decoder->table = (struct batch_field){.index = *array, .rows = rows};
    bool ok = qdz_column_decode(index, *array, events) && qdz_values_are_below(*array, events, rows, false);
    return ok ? QDZ_OK : QDZ_DAMAGED;
}

/* Passes over a column that is not a known tree. */
static enum qdz_status add_tree(struct qdz_decoder *decoder, const struct qdz_column *column)
{
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
        if (!event_kind_is_interned(kind) ||
            column->field_number != QDZ_FIRST_TREE_FIELD + event_types[kind].number)
            continue;
        if (decoder->trees[kind].rows || column->encoding)
            return QDZ_DAMAGED;
        return qdz_tree_parse(&decoder->trees[kind], kind, column->data, decoder->string_count);
    }
    return QDZ_OK;
}

static enum qdz_status add_column(struct qdz_decoder *decoder, const struct qdz_column *column)
{
    struct event_batch *batch = &decoder->batch;
    int field = event_field_by_number(batch->kind, column->field_number);
    if (field < 0)
        return add_tree(decoder, column);
    if (!have_array(decoder, &decoder->columns[field]))
        return QDZ_NO_MEMORY;
    enum field_type type = event_types[batch->kind].fields[field].type;
    int64_t *values = decoder->columns[field];
    size_t rows = decoder->table.rows;
    if (batch->fields[field].values || !qdz_column_decode(column, values, rows) ||
        !qdz_values_suit(type, values, rows, decoder->string_count) ||
        (FIELD_IS_REFERENCE(type) &&
         !qdz_values_are_below(values, rows, decoder->trees[FIELD_TARGET(type)].rows, true)))
        return QDZ_DAMAGED;
    batch->fields[field] = (struct batch_field){values, decoder->table.index, rows};
    return QDZ_OK;
}

static enum qdz_status parse_content(struct qdz_decoder *decoder, struct qdz_span content)
{
    size_t events = decoder->batch.count;
    decoder->table = (struct batch_field){.rows = events};
    decoder->lookup_count = 0;
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++)
        decoder->trees[kind].rows = 0;
    if (!take_strings(decoder, &content))
        return QDZ_DAMAGED;
    size_t rows = events > decoder->string_count ? events : decoder->string_count;
    if (rows > decoder->array_rows) {
        free_arrays(decoder);
        decoder->array_rows = rows;
    }
    enum qdz_status status = have_array(decoder, &decoder->string_values) ? QDZ_OK : QDZ_NO_MEMORY;
    while (status == QDZ_OK && content.at < content.end) {
        struct qdz_column column;
        if (!qdz_column_take(&content, &column))
            return QDZ_DAMAGED;
        status = column.field_number == QDZ_INDEX_FIELD ? start_lookup(decoder, &column, &content)
                                                        : add_column(decoder, &column);
    }
    return status;
}

enum qdz_status qdz_decoder_read(struct qdz_decoder *decoder, int fd, const struct qdz_block *block)
{
    decoder->batch = (struct event_batch){0};
    decoder->next_event = 0;
    int kind = event_kind_by_number(block->header.kind_number);
    if (kind < 0)
        return QDZ_OK;
    struct qdz_span content;
    enum qdz_status status = read_content(decoder, fd, block, &content);
    if (status != QDZ_OK)
        return status;
    decoder->batch.kind = (enum event_kind)kind;
    decoder->batch.count = block->header.event_count;
    status = parse_content(decoder, content);
    if (status != QDZ_OK)
        decoder->batch.count = 0;
    return status;
}

/* Replaces places in the block's strings and trees with the caller's values. */
struct event_batch *qdz_decoder_intern(struct qdz_decoder *decoder)
{
    struct event_batch *batch = &decoder->batch;
    if (!batch->count)
        return batch;
    struct qdz_span text;
    for (size_t i = 0; i < decoder->string_count && qdz_take_sized(&decoder->strings, &text); i++)
        decoder->string_values[i] =
            decoder->intern(decoder->context, (const char *)text.at, (size_t)(text.end - text.at));
    const int64_t *tree_values[EVENT_KIND_COUNT] = {NULL};
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++)
        if (decoder->trees[kind].rows)
            tree_values[kind] = qdz_tree_intern(&decoder->trees[kind], kind, decoder->string_values,
                                                decoder->intern_row, decoder->context);
    for (size_t i = 0; i < event_types[batch->kind].field_count; i++) {
        enum field_type type = event_types[batch->kind].fields[i].type;
        const int64_t *replacements = type == FIELD_TEXT ? decoder->string_values : NULL;
        if (FIELD_IS_REFERENCE(type))
            replacements = tree_values[FIELD_TARGET(type)];
        int64_t *values = batch->fields[i].values;
        for (size_t row = 0; replacements && row < batch->fields[i].rows; row++)
            if (values[row] != VALUE_NULL)
                values[row] = replacements[values[row]];
    }
    return batch;
}

enum qdz_status qdz_decoder_load(struct qdz_decoder *decoder, int fd, const struct qdz_block *block)
{
    enum qdz_status status = qdz_decoder_read(decoder, fd, block);
    qdz_decoder_intern(decoder);
    decoder->event = event_unknown;
    return status;
}

const union event *qdz_decoder_next(struct qdz_decoder *decoder)
{
    if (decoder->next_event == decoder->batch.count)
        return NULL;
    event_batch_read(&decoder->batch, decoder->next_event++, &decoder->event);
    return &decoder->event;
}

void qdz_decoder_free(struct qdz_decoder *decoder)
{
    if (!decoder)
        return;
    free_arrays(decoder);
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++)
        free(decoder->trees[kind].values.data);
    ZSTD_freeDCtx(decoder->zstd);
    free(decoder->payload.data);
    free(decoder->content.data);
    free(decoder);
}
