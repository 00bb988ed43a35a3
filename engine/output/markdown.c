/* A table in GitHub's Markdown. The first rows are held back to learn the widths; the rest stream. */
#include "engine/output/markup.h"
#include "engine/output/safe_text.h"

#include <ctype.h>
#include <strings.h>

enum { HELD_ROWS = 1000, MIN_WIDTH = 3, MAX_PADDED_WIDTH = 100 };

struct markdown {
    struct field *fields;
    struct buffer held; /* escaped cells, each ending in NUL; the header's come first */
};

static bool needs_backslash(const char *start, const char *at)
{
    switch (*at) {
    case '_': /* means nothing inside a word */
        return at == start || !isalnum((unsigned char)at[-1]) || !isalnum((unsigned char)at[1]);
    case ':':
        return at[1] == '/';
    case '.':
        return at - start >= 3 && strncasecmp(at - 3, "www", 3) == 0;
    default:
        return strchr("\\`*[]<>|&~$", *at);
    }
}

/* Addresses, mentions and references to issues are linked after escapes are read: only a node parts them. */
static bool starts_late_link(const char *at)
{
    return (*at == '@' && at[1]) || (*at == '#' && isdigit((unsigned char)at[1]));
}

static void escape(const struct printer *printer, struct buffer *out, const char *text, size_t size)
{
    (void)printer;
    struct buffer printable = {0};
    text_add_printable(&printable, text, size);
    for (const char *start = buffer_string(&printable), *at = start; *at; at++) {
        if (needs_backslash(start, at))
            buffer_byte(out, '\\');
        buffer_byte(out, *at);
        if (starts_late_link(at))
            buffer_text(out, "<!-- -->");
    }
    buffer_free(&printable);
}

static void end_cell(struct markdown *markdown, size_t index, size_t start)
{
    size_t width = text_width(buffer_string(&markdown->held) + start, markdown->held.size - start);
    if (width > markdown->fields[index].width && width <= MAX_PADDED_WIDTH)
        markdown->fields[index].width = width;
    buffer_byte(&markdown->held, '\0');
}

static void add_caption(struct printer *printer, const char *caption)
{
    size_t size = strlen(caption += strspn(caption, " "));
    while (size && caption[size - 1] == ' ')
        size--;
    if (!size)
        return;
    buffer_text(&printer->out, "**");
    escape(printer, &printer->out, caption, size);
    buffer_text(&printer->out, "**\n\n");
}

static void begin(struct printer *printer)
{
    struct markdown *markdown = printer->state = pool_zeroed(&printer->pool, 1, sizeof *markdown);
    markdown->fields = printer_new_fields(printer);
    if (printer->out.size) /* after comments */
        buffer_byte(&printer->out, '\n');
    const char *caption = format_argument(printer->choice, "caption=");
    add_caption(printer, caption ? caption : "");
    for (size_t i = 0; i < printer->count; i++) {
        size_t start = markdown->held.size;
        markdown->fields[i] = (struct field){.before = "| ",
                                             .after = i + 1 < printer->count ? " " : " |\n",
                                             .is_left_aligned = printer->columns[i].quantity == QUANTITY_TEXT,
                                             .width = MIN_WIDTH};
        escape(printer, &markdown->held, printer->headers[i], strlen(printer->headers[i]));
        end_cell(markdown, i, start);
    }
}

/* Takes one cell a column from `cells`, and returns what follows them. */
static const char *add_line(struct printer *printer, const char *cells)
{
    const struct markdown *markdown = printer->state;
    for (size_t i = 0; i < printer->count; i++, cells += strlen(cells) + 1)
        printer_add_held(&printer->out, &markdown->fields[i], cells);
    return cells;
}

static void add_rule(struct printer *printer)
{
    const struct markdown *markdown = printer->state;
    for (size_t i = 0; i < printer->count; i++) {
        buffer_text(&printer->out, markdown->fields[i].is_left_aligned ? "| :" : "| ");
        buffer_repeat(&printer->out, '-', markdown->fields[i].width - 1);
        buffer_text(&printer->out, markdown->fields[i].is_left_aligned ? " " : ": ");
    }
    buffer_text(&printer->out, "|\n");
}

static void release_held(struct printer *printer)
{
    struct markdown *markdown = printer->state;
    const char *cells = buffer_string(&markdown->held), *end = cells + markdown->held.size;
    cells = add_line(printer, cells);
    add_rule(printer);
    while (cells < end)
        cells = add_line(printer, cells);
    buffer_free(&markdown->held);
    printer->fields = markdown->fields;
}

static void hold_row(struct printer *printer, const struct cell *cells)
{
    struct markdown *markdown = printer->state;
    for (size_t i = 0; i < printer->count; i++) {
        size_t start = markdown->held.size;
        printer_add_cell(printer, &markdown->held, i, &cells[i]);
        end_cell(markdown, i, start);
        if (!printer->rows && cells[i].type != CELL_NULL) /* a query's columns have no declared type */
            markdown->fields[i].is_left_aligned = false;
        if (cells[i].type == CELL_TEXT)
            markdown->fields[i].is_left_aligned = true;
    }
    if (printer->rows + 1 >= HELD_ROWS)
        release_held(printer);
}

/* A blank line ends the table, so that whatever follows is not taken for a row. */
static void end(struct printer *printer)
{
    if (!printer->fields)
        release_held(printer);
    buffer_byte(&printer->out, '\n');
}

const struct format markdown_format = {
    .name = "markdown",
    .extension = "md",
    .extension_selects_format = true,
    .summary = "A table in GitHub's Markdown",
    .arguments = (const char *const[]){"caption=", NULL},
    .comment = markup_comment,
    .begin = begin,
    .is_for_people = true,
    .row = hold_row,
    .end = end,
    .escape = escape,
};
