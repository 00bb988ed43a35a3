#include "engine/output/printer.h"

#include "engine/base/dictionary.h"
#include "engine/io/whole_file.h"
#include "engine/output/clip.h"
#include "engine/output/safe_text.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

enum { FLUSH_BYTES = 64 * 1024, MAX_ESCAPED_KEYS = 1 << 18 };

struct escaped_text {
    const char *text;
    size_t size;
};

static bool joins_previous(const struct printer *printer, size_t source)
{
    return source && printer->choice->format->is_for_people && printer->head->columns[source].joins_previous;
}

static void prepare_column(struct printer *printer, size_t index, size_t source)
{
    const struct format_choice *choice = printer->choice;
    struct table_column *column = &printer->columns[index];
    *column = printer->head->columns[source];
    if (column->time_stem && choice->units[QUANTITY_DURATION]) {
        column->name = column->time_stem;
        column->quantity = QUANTITY_DURATION;
    }
    const struct unit *own = column->unit ? column->unit : unit_default(column->quantity);
    column->unit = choice->base_units                ? unit_base(column->quantity)
                   : choice->units[column->quantity] ? choice->units[column->quantity]
                                                     : own;
    if (column->unit != own && !column->digits_are_final)
        column->digits = -1;
    column->is_size_bin &=
        choice->format->is_for_people && !choice->base_units && !choice->units[column->quantity];
    struct buffer header = {0};
    buffer_text(&header, column->name);
    if (!choice->bare_headers && !column->is_size_bin)
        unit_write_suffix(&header, column);
    printer->headers[index] = pool_format(&printer->pool, "%s", buffer_string(&header));
    buffer_free(&header);
}

void printer_add_comments(struct printer *printer, void (*add)(struct printer *printer, const char *line))
{
    for (const char *line = printer->choice->comment; line && *line;) {
        int size = (int)strcspn(line, "\n");
        add(printer, pool_format(&printer->pool, "%.*s", size, line));
        line += size + 1;
    }
}

struct printer *printer_new(const struct format_choice *choice, const struct table_head *head,
                            struct print_target target)
{
    struct printer *printer = memory_zeroed(1, sizeof *printer);
    *printer =
        (struct printer){.choice = choice, .target = target, .head = head, .count = head->column_count};
    printer->columns = pool_zeroed(&printer->pool, printer->count, sizeof *printer->columns);
    printer->headers = pool_zeroed(&printer->pool, printer->count, sizeof *printer->headers);
    printer->count = 0;
    for (size_t i = 0; i < head->column_count; i++)
        if (!joins_previous(printer, i))
            prepare_column(printer, printer->count++, i);
    if (printer->count < head->column_count) {
        printer->figures = pool_zeroed(&printer->pool, printer->count, sizeof *printer->figures);
        printer->spreads = pool_zeroed(&printer->pool, printer->count, sizeof *printer->spreads);
    }
    if (choice->format->comment)
        printer_add_comments(printer, choice->format->comment);
    if (choice->format->begin)
        choice->format->begin(printer);
    return printer;
}

static bool send(struct printer *printer, const struct buffer *text, struct error *err)
{
    if (printer->kept)
        buffer_add(printer->kept, text->data, text->size);
    if (printer->kept || printer->reader_left ||
        write_all(printer->target.fd, text->data, text->size, printer->target.name, err))
        return true;
    printer->reader_left = errno == EPIPE;
    return printer->reader_left;
}

static bool flush(struct printer *printer, struct error *err)
{
    if (printer->has_failed) {
        *err = printer->failure;
        return error_prefix(err, "%s: ", printer->target.name);
    }
    bool ok = send(printer, &printer->out, err);
    printer->out.size = 0;
    return ok;
}

bool printer_write_rows(struct printer *printer, const struct buffer *text, size_t rows, struct error *err)
{
    printer->rows += rows;
    return flush(printer, err) && send(printer, text, err);
}

static void add_row(struct printer *printer, const struct cell *cells)
{
    if (!printer->fields) {
        printer->choice->format->row(printer, cells);
        return;
    }
    for (size_t i = 0; i < printer->count; i++)
        printer_add_field(printer, &printer->out, i, &cells[i]);
    if (printer->trims_lines)
        printer_end_trimmed_line(&printer->out);
}

bool printer_row(struct printer *printer, const struct cell *cells, struct error *err)
{
    for (size_t i = 0, shown = 0; printer->figures && i < printer->head->column_count; i++) {
        if (joins_previous(printer, i))
            printer->spreads[shown - 1] = cells[i];
        else
            printer->figures[shown++] = cells[i];
    }
    if (printer->choice->format->watch)
        printer->choice->format->watch(cells);
    add_row(printer, printer->figures ? printer->figures : cells);
    printer->rows++;
    return (printer->out.size < FLUSH_BYTES && !printer->has_failed) || flush(printer, err);
}

bool printer_finish(struct printer *printer, bool ok, struct error *err)
{
    if (printer->choice->format->end)
        printer->choice->format->end(printer);
    ok = ok && flush(printer, err);
    buffer_free(&printer->out);
    pool_clear(&printer->pool);
    free(printer->escaped);
    free(printer);
    return ok;
}

static void add_keyed_text(struct printer *printer, struct buffer *out, const struct cell *cell)
{
    size_t known = printer->escaped_count;
    if (cell->text_key >= known) {
        printer->escaped = memory_reserve(printer->escaped, &printer->escaped_count, cell->text_key + 1,
                                          sizeof *printer->escaped);
        memset(printer->escaped + known, 0, (printer->escaped_count - known) * sizeof *printer->escaped);
    }
    struct escaped_text *escaped = &printer->escaped[cell->text_key];
    if (escaped->text) {
        buffer_add(out, escaped->text, escaped->size);
        return;
    }
    size_t start = out->size;
    printer->choice->format->escape(printer, out, cell->text, cell->size);
    escaped->size = out->size - start;
    escaped->text =
        memcpy(pool_zeroed(&printer->pool, escaped->size, 1), buffer_string(out) + start, escaped->size);
}

static bool is_number(const struct cell *cell)
{
    return cell->type == CELL_INT || (cell->type == CELL_REAL && isfinite(cell->real));
}

void printer_add_cell(struct printer *printer, struct buffer *out, size_t column, const struct cell *cell)
{
    if (is_number(cell) && printer->spreads && is_number(&printer->spreads[column]))
        unit_write_with_spread(out, &printer->columns[column], cell, &printer->spreads[column]);
    else if (cell->type == CELL_INT && printer->columns[column].is_size_bin)
        unit_write_exact_size(out, cell->integer);
    else if (is_number(cell))
        unit_write_number(out, &printer->columns[column], cell);
    else if (cell->type == CELL_TEXT && cell->text_key && cell->text_key < MAX_ESCAPED_KEYS)
        add_keyed_text(printer, out, cell);
    else if (cell->type == CELL_TEXT)
        printer->choice->format->escape(printer, out, cell->text, cell->size);
}

struct field *printer_new_fields(struct printer *printer)
{
    return pool_zeroed(&printer->pool, printer->count, sizeof(struct field));
}

/* Clips and pads the escaped text that runs from `start` to the end of `out`. */
static void fit(struct buffer *out, size_t start, const struct field *field)
{
    size_t width = text_width(buffer_string(out) + start, out->size - start);
    if (field->limit && width > field->limit) {
        char *whole = memory_string(out->data + start);
        out->size = start;
        if (field->neighbours)
            clip_name(out, whole, field->limit, field->neighbours);
        else
            clip_end(out, whole, field->limit);
        free(whole);
        width = text_width(buffer_string(out) + start, out->size - start);
    }
    if (width >= field->width)
        return;
    size_t size = out->size - start, padding = field->width - width;
    buffer_repeat(out, ' ', padding);
    if (!field->is_left_aligned) {
        memmove(out->data + start + padding, out->data + start, size);
        memset(out->data + start, ' ', padding);
    }
}

void printer_add_held(struct buffer *out, const struct field *field, const char *escaped)
{
    buffer_text(out, field->before);
    if (!field->is_hidden) {
        size_t start = out->size;
        buffer_text(out, escaped);
        fit(out, start, field);
    }
    buffer_text(out, field->after);
}

void printer_end_trimmed_line(struct buffer *out)
{
    while (out->size && out->data[out->size - 1] == ' ')
        out->size--;
    buffer_byte(out, '\n');
}

/* Drops the end of a long text, where clipping is sure to, so that it costs no more than is shown. */
static struct cell without_hidden_end(const struct field *field, struct cell cell)
{
    if (cell.type != CELL_TEXT || !field->limit || field->neighbours || cell.size <= field->limit)
        return cell;
    for (size_t i = 0; i <= field->limit; i++)
        if ((unsigned char)cell.text[i] >= 0x80)
            return cell;
    return (struct cell){.type = CELL_TEXT, .size = field->limit + 1, .text = cell.text};
}

/* Most are a byte or two, for which a call would cost more than the copy. */
static void add_short_text(struct buffer *out, const char *text)
{
    if (text && *text && !text[1])
        buffer_byte(out, *text);
    else if (text && *text)
        buffer_text(out, text);
}

void printer_add_field(struct printer *printer, struct buffer *out, size_t column, const struct cell *cell)
{
    const struct field *field = &printer->fields[column];
    add_short_text(out, field->before);
    if (!field->is_hidden) {
        bool is_quoted = field->quote && cell->type == CELL_INT && unit_is_hex(&printer->columns[column]);
        struct cell shown = without_hidden_end(field, *cell);
        size_t start = out->size;
        add_short_text(out, is_quoted ? field->quote : NULL);
        printer_add_cell(printer, out, column, &shown);
        add_short_text(out, is_quoted ? field->quote : NULL);
        if (out->size == start)
            add_short_text(out, field->unknown);
        if (field->width || field->limit)
            fit(out, start, field);
    }
    add_short_text(out, field->after);
}

void printer_measure(struct printer *printer, struct buffer *scratch, size_t column, const struct cell *cell,
                     struct extent *extent)
{
    size_t start = scratch->size;
    printer_add_cell(printer, scratch, column, cell);
    size_t width = text_width(buffer_string(scratch) + start, scratch->size - start);
    extent->widest = width > extent->widest ? width : extent->widest;
    extent->has_text |= cell->type == CELL_TEXT ||
                        (cell->type == CELL_NULL && printer->columns[column].quantity == QUANTITY_TEXT);
}

void printer_add_text(struct printer *printer, const char *text)
{
    printer->choice->format->escape(printer, &printer->out, text, strlen(text));
}

static bool is_repeated(const struct printer *printer, size_t index)
{
    for (size_t i = 0; i < printer->count; i++)
        if (i != index && strcmp(printer->headers[i], printer->headers[index]) == 0)
            return true;
    return false;
}

/* Readers keep only one value of a repeated key. So a percentage keeps the unit that tells it from its
 * namesake, and any other repeat gets a number that no header has. */
static void add_unique_name(const struct printer *printer, size_t index, struct dictionary *taken,
                            const struct dictionary *headers, struct buffer *name)
{
    buffer_text(name, printer->headers[index]);
    bool is_changed = printer->choice->bare_headers && printer->columns[index].quantity == QUANTITY_PERCENT &&
                      is_repeated(printer, index);
    if (is_changed)
        unit_write_suffix(name, &printer->columns[index]);
    size_t stem = name->size;
    for (size_t number = 2; dictionary_find(taken, buffer_string(name)) >= 0 ||
                            (is_changed && dictionary_find(headers, buffer_string(name)) >= 0);
         number++) {
        name->size = stem;
        buffer_format(name, " #%zu", number);
        is_changed = true;
    }
    dictionary_add_string(taken, buffer_string(name));
}

const char **printer_unique_headers(struct printer *printer)
{
    const char **names = pool_zeroed(&printer->pool, printer->count, sizeof *names);
    struct buffer name = {0};
    struct dictionary taken = {0}, headers = {0};
    for (size_t i = 0; i < printer->count; i++)
        dictionary_add_string(&headers, printer->headers[i]);
    for (size_t i = 0; i < printer->count; i++) {
        name.size = 0;
        add_unique_name(printer, i, &taken, &headers, &name);
        names[i] = pool_format(&printer->pool, "%s", buffer_string(&name));
    }
    dictionary_free(&taken);
    dictionary_free(&headers);
    buffer_free(&name);
    return names;
}
