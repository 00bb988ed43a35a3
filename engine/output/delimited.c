/* Formats of one line a row, with a delimiter between cells. */
#include "engine/output/printer.h"
#include "engine/output/safe_text.h"

#include <csv.h>

static bool is_among(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

/* Where the list separator is a semicolon, a spreadsheet starts a cell after each one and after each line
 * break, whatever our quotes say. Returns the size of the text before the next such cell that is a formula.
 */
static size_t find_inner_formula(const char *text, size_t size)
{
    for (size_t at = 1; at < size; at++) {
        char before = text[at - 1];
        if (before != ';' && before != '\t' && before != '\r' && before != '\n')
            continue;
        size_t first = at;
        while (first + 1 < size && text[first] == '"')
            first++;
        if (is_among(text[first], "=+-@"))
            return at;
    }
    return size;
}

/* The cell as it should read once parsed. A ' keeps a spreadsheet from running what follows as a formula. */
static void clean_cell(const struct printer *printer, struct buffer *out, const char *text, size_t size)
{
    bool is_raw = format_argument(printer->choice, "raw");
    if (!is_raw && size && is_among(*text, "=+-@\t\r"))
        buffer_byte(out, '\'');
    while (size) {
        size_t part = is_raw ? size : find_inner_formula(text, size);
        if (printer->target.terminal_width)
            text_add_printable(out, text, part);
        else if (is_raw)
            buffer_add(out, text, part);
        else
            text_add_valid(out, text, part);
        text += part;
        size -= part;
        if (size)
            buffer_byte(out, '\'');
    }
}

static void escape_csv(const struct printer *printer, struct buffer *out, const char *text, size_t size)
{
    struct buffer clean = {0};
    clean_cell(printer, &clean, text, size);
    const char *cell = buffer_string(&clean);
    bool is_blank_line = printer->count == 1 && strspn(cell, " \t") == clean.size; /* which readers skip */
    if (!is_blank_line && strcspn(cell, ",\"\r\n") == clean.size && !strstr(cell, ";'")) {
        buffer_add(out, clean.data, clean.size);
    } else {
        size_t most = 2 * clean.size + 2;
        size_t written = csv_write(buffer_room(out, most), most, clean.data, clean.size);
        out->size += written;
    }
    buffer_free(&clean);
}

static void begin(struct printer *printer, const char *delimiter, const char *unknown)
{
    struct field *fields = printer_new_fields(printer);
    for (size_t i = 0; i < printer->count; i++) {
        fields[i] = (struct field){.after = i + 1 < printer->count ? delimiter : "\n", .unknown = unknown};
        if (!format_argument(printer->choice, "nohdr")) {
            printer_add_text(printer, printer->headers[i]);
            buffer_text(&printer->out, fields[i].after);
        }
    }
    printer->fields = fields;
}

static void begin_csv(struct printer *printer)
{
    begin(printer, ",", printer->count == 1 ? "\"\"" : NULL);
}

const struct format csv_format = {
    .name = "csv",
    .extension = "csv",
    .summary = "Comma-separated values, quoted only where needed",
    .arguments = (const char *const[]){"nohdr", "raw", NULL},
    .begin = begin_csv,
    .escape = escape_csv,
};

static void escape_tsv(const struct printer *printer, struct buffer *out, const char *text, size_t size)
{
    struct buffer clean = {0};
    clean_cell(printer, &clean, text, size);
    bool spells_out = format_argument(printer->choice, "esc");
    for (const char *at = buffer_string(&clean); at < clean.data + clean.size; at++) {
        if (*at != '\t' && *at != '\n' && *at != '\r')
            buffer_byte(out, *at);
        else
            buffer_text(out, !spells_out ? " " : *at == '\t' ? "\\t" : *at == '\n' ? "\\n" : "\\r");
    }
    buffer_free(&clean);
}

static void begin_tsv(struct printer *printer)
{
    begin(printer, "\t", NULL);
}

const struct format tsv_format = {
    .name = "tsv",
    .extension = "tsv",
    .summary = "Tab-separated values",
    .arguments = (const char *const[]){"nohdr", "esc", "raw", NULL},
    .begin = begin_tsv,
    .escape = escape_tsv,
};
