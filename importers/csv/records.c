#include "importers/csv/records.h"

#include "engine/base/buffer.h"
#include "engine/base/text.h"

#include <csv.h>
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdlib.h>

enum { READ_BYTES = 1 << 16 };

struct records {
    const char *name;
    struct byte_source *source;
    bool is_utf16, is_drained, is_unreadable;
    iconv_t converter;
    char raw[READ_BYTES]; /* UTF-16 that is not converted yet */
    size_t raw_size;
    struct buffer text; /* UTF-8; holds more than one whole record from `at`, unless drained */
    size_t at, line_size, taken;
    uint64_t line_number, lines_taken, dropped;
    struct csv_parser parser;
    struct buffer cells;
    size_t *cell_offsets, most_cells;
    bool has_ended;
    struct record record;
};

/* Without a byte-order mark, UTF-16 shows in the zero half of its ASCII characters. */
static const char *utf16_encoding(const struct input *input)
{
    const unsigned char *head = input->head;
    if (input->head_size < 4)
        return NULL;
    if ((head[0] == 0xff && head[1] == 0xfe) || (head[0] && !head[1] && head[2] && !head[3]))
        return "UTF-16LE";
    if ((head[0] == 0xfe && head[1] == 0xff) || (!head[0] && head[1] && !head[2] && head[3]))
        return "UTF-16BE";
    return NULL;
}

static void *resize_cell(void *block, size_t size)
{
    return memory_resize(block, size, 1);
}

void records_allow_cells(struct records *records, size_t most)
{
    records->most_cells = most;
    records->cell_offsets = memory_resize(records->cell_offsets, most, sizeof *records->cell_offsets);
    records->record.cells = memory_resize(records->record.cells, most, sizeof *records->record.cells);
}

struct records *records_open(const struct input *input, struct error *err)
{
    struct records *records = memory_zeroed(1, sizeof *records);
    records->name = input->path;
    records->line_number = 1;
    records_allow_cells(records, RECORD_MAX_CELLS);
    csv_init(&records->parser, 0);
    csv_set_realloc_func(&records->parser, resize_cell);
    csv_set_free_func(&records->parser, free);
    csv_set_blk_size(&records->parser, READ_BYTES);
    const char *encoding = utf16_encoding(input);
    records->is_utf16 = encoding && (records->converter = iconv_open("UTF-8", encoding)) != (iconv_t)-1;
    if (encoding && !records->is_utf16)
        error_fill(err, ERROR_FAILED, "%s: this system cannot convert %s; save the file as UTF-8",
                   input->path, encoding);
    else
        records->source = byte_source_open(input->files[0].path, input->path, err);
    if (records->source)
        return records;
    records_close(records);
    return NULL;
}

static void convert_raw(struct records *records)
{
    char *from = records->raw;
    while (records->raw_size) {
        size_t room = 2 * records->raw_size;
        char *to = buffer_room(&records->text, room);
        bool is_invalid =
            iconv(records->converter, &from, &records->raw_size, &to, &room) == (size_t)-1 && errno == EILSEQ;
        records->text.size = (size_t)(to - records->text.data);
        if (!is_invalid)
            break;
        buffer_text(&records->text, "\xef\xbf\xbd");
        from += 2;
        records->raw_size -= 2;
    }
    memmove(records->raw, from, records->raw_size);
}

static bool refill(struct records *records, struct error *err)
{
    struct buffer *text = &records->text;
    if (records->is_drained || text->size - records->at > RECORD_MAX_BYTES + 8)
        return true;
    text->size -= records->at;
    if (records->at)
        memmove(text->data, text->data + records->at, text->size);
    records->dropped += records->at;
    records->at = 0;
    while (!records->is_drained && text->size < 2 * RECORD_MAX_BYTES) {
        size_t got, wanted = READ_BYTES - records->raw_size;
        char *to = records->is_utf16 ? records->raw + records->raw_size : buffer_room(text, wanted);
        if (!byte_source_read(records->source, to, wanted, &got, err))
            return false;
        records->is_drained = got < wanted;
        *(records->is_utf16 ? &records->raw_size : &text->size) += got;
        if (records->is_utf16)
            convert_raw(records);
    }
    buffer_string(text);
    return true;
}

/* The size of the line at `at`; `whole` includes its end. */
static size_t measure_line(const struct buffer *text, size_t at, size_t *whole)
{
    const char *line = text->data + at;
    size_t size = strcspn(line, "\r\n"), left = text->size - at;
    while (size < left && !line[size])
        size += 1 + strcspn(line + size + 1, "\r\n");
    *whole = size == left ? size : size + (line[size] == '\r' && line[size + 1] == '\n' ? 2 : 1);
    return size;
}

bool records_next(struct records *records, const char **line, size_t *size, struct error *err)
{
    records->at += records->taken;
    records->line_number += records->lines_taken;
    records->is_unreadable = !refill(records, err);
    if (records->is_unreadable)
        return false;
    if (starts_with(records->text.data + records->at, UTF8_BOM)) /* joined files have several */
        records->at += strlen(UTF8_BOM);
    *size = records->line_size = measure_line(&records->text, records->at, &records->taken);
    *line = records->taken ? records->text.data + records->at : NULL;
    records->lines_taken = 1;
    return *size <= RECORD_MAX_BYTES ||
           error_set(err, "%s: line %" PRIu64 ": is longer than the limit of 1 MiB; shorten or remove it",
                     records->name, records->line_number);
}

/* No-break spaces and zero bytes become spaces, which are then trimmed from the ends. */
static void add_cell(void *bytes, size_t size, void *context)
{
    struct records *records = context;
    if (records->record.count == records->most_cells)
        return;
    const char *text = bytes;
    char *cell = buffer_room(&records->cells, size);
    size_t used = 0;
    for (size_t i = 0; i < size; i++) {
        bool is_no_break = text[i] == '\xc2' && i + 1 < size && text[i + 1] == '\xa0';
        char byte = is_no_break || !text[i] ? ' ' : text[i];
        i += is_no_break;
        if (used || byte != ' ')
            cell[used++] = byte;
    }
    while (used && cell[used - 1] == ' ')
        used--;
    cell[used] = 0;
    records->cell_offsets[records->record.count++] = records->cells.size;
    records->cells.size += used + 1;
}

static void end_record(int terminator, void *context)
{
    (void)terminator;
    ((struct records *)context)->has_ended = true;
}

static bool feed(struct records *records, const char *bytes, size_t size)
{
    return csv_parse(&records->parser, bytes, size, add_cell, end_record, records) == size;
}

static void restart(struct records *records, unsigned char options)
{
    csv_set_opts(&records->parser, 0);
    csv_fini(&records->parser, NULL, NULL, NULL);
    csv_set_opts(&records->parser, options | CSV_REPALL_NL);
    records->record.count = records->cells.size = 0;
    records->has_ended = false;
}

static void split_line(struct records *records)
{
    restart(records, 0);
    feed(records, records->text.data + records->at, records->line_size);
    feed(records, "\n", 1);
}

static bool split_lines(struct records *records, size_t width)
{
    restart(records, CSV_STRICT);
    size_t taken = 0, lines = 0;
    for (size_t whole; !records->has_ended; taken += whole, lines++) {
        size_t size = measure_line(&records->text, records->at + taken, &whole);
        if (!whole || taken + size > RECORD_MAX_BYTES ||
            !feed(records, records->text.data + records->at + taken, size) || !feed(records, "\n", 1))
            return false;
    }
    if (records->record.count != width)
        return false;
    records->taken = taken;
    records->lines_taken = lines;
    return true;
}

const struct record *records_split(struct records *records, char delimiter, size_t width)
{
    struct record *record = &records->record;
    csv_set_delim(&records->parser, (unsigned char)delimiter);
    split_line(records);
    record->is_broken = !records->has_ended && !(width && split_lines(records, width));
    if (record->is_broken)
        split_line(records);
    record->is_unended = records->taken == records->line_size;
    if (record->is_unended && byte_source_fault(records->source))
        record->is_broken = true;
    for (size_t i = 0; i < record->count; i++)
        record->cells[i] = records->cells.data + records->cell_offsets[i];
    return record;
}

bool record_is_blank_from(const struct record *record, size_t first)
{
    for (size_t i = first; i < record->count; i++)
        if (*record->cells[i])
            return false;
    return true;
}

bool records_are_unreadable(const struct records *records)
{
    return records->is_unreadable;
}

uint64_t records_line_number(const struct records *records)
{
    return records->line_number;
}

uint64_t records_offset(const struct records *records)
{
    return records->dropped + records->at;
}

const struct byte_source *records_source(const struct records *records)
{
    return records->source;
}

void records_close(struct records *records)
{
    if (records->source)
        byte_source_close(records->source);
    if (records->is_utf16)
        iconv_close(records->converter);
    csv_free(&records->parser);
    buffer_free(&records->text);
    buffer_free(&records->cells);
    free(records->cell_offsets);
    free(records->record.cells);
    free(records);
}
