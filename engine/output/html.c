/* An HTML table, alone or in a document. */
#include "engine/output/markup.h"

static void add_between(struct printer *printer, const char *before, const char *text, const char *after)
{
    buffer_text(&printer->out, before);
    printer_add_text(printer, text);
    buffer_text(&printer->out, after);
}

static void begin_table(struct printer *printer)
{
    buffer_text(&printer->out, "<table>\n  <thead>\n    <tr>\n");
    for (size_t i = 0; i < printer->count; i++)
        add_between(printer, "      <th>", printer->headers[i], "</th>\n");
    buffer_text(&printer->out, "    </tr>\n  </thead>\n  <tbody>\n");
    struct field *fields = printer_new_fields(printer);
    for (size_t i = 0; i < printer->count; i++)
        fields[i] = (struct field){.before = i ? "      <td>" : "    <tr>\n      <td>",
                                   .after = i + 1 < printer->count ? "</td>\n" : "</td>\n    </tr>\n"};
    printer->fields = fields;
}

static void end_table(struct printer *printer)
{
    buffer_text(&printer->out, "  </tbody>\n</table>\n");
}

static void begin_document(struct printer *printer)
{
    const char *title = format_argument(printer->choice, "title="),
               *css = format_argument(printer->choice, "css=");
    struct buffer comments =
        printer->out; /* they move down: a browser seeks the charset only near the start */
    printer->out = (struct buffer){0};
    buffer_text(&printer->out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n  <meta charset=\"UTF-8\">\n");
    buffer_add(&printer->out, comments.data, comments.size);
    buffer_free(&comments);
    add_between(printer, "  <title>", title ? title : printer->head->title, "</title>\n");
    if (css)
        add_between(printer, "  <link rel=\"stylesheet\" href=\"", css, "\">\n");
    add_between(printer, "</head>\n<body>\n<h1>", printer->head->title, " (");
    add_between(printer, "", printer->head->name, ")</h1>\n");
    begin_table(printer);
}

static void end_document(struct printer *printer)
{
    end_table(printer);
    buffer_text(&printer->out, "</body>\n</html>\n");
}

const struct format hdoc_format = {
    .name = "hdoc",
    .extension = "html",
    .summary = "An HTML document that holds the table",
    .arguments = (const char *const[]){"title=", "css=", NULL},
    .comment = markup_comment,
    .begin = begin_document,
    .is_for_people = true,
    .end = end_document,
    .escape = markup_escape,
};

const struct format htable_format = {
    .name = "htable",
    .extension = "html",
    .summary = "An HTML table, to include in a page",
    .arguments = (const char *const[]){NULL},
    .comment = markup_comment,
    .begin = begin_table,
    .is_for_people = true,
    .end = end_table,
    .escape = markup_escape,
};
