/* An array with one object a row. As in nsys, an unknown value is "", unless `null` is given. */
#include "engine/output/printer.h"
#include "engine/output/safe_text.h"

static void escape(const struct printer *printer, struct buffer *out, const char *text, size_t size)
{
    (void)printer;
    struct buffer valid = {0};
    text_add_valid(&valid, text, size);
    buffer_byte(out, '"');
    for (const unsigned char *at = (const unsigned char *)buffer_string(&valid), *end = at + valid.size;
         at < end; at++) {
        if (*at == '"' || *at == '\\')
            buffer_format(out, "\\%c", *at);
        else if (*at == '\n' || *at == '\t')
            buffer_text(out, *at == '\n' ? "\\n" : "\\t");
        else if (*at < 0x20 || *at == 0x7f)
            buffer_format(out, "\\u%04x", *at);
        else if (*at == 0xc2 && at[1] < 0xa0) /* these controls steer terminals too */
            buffer_format(out, "\\u%04x", *++at);
        else if (*at == '<' && (at[1] == '/' || at[1] == '!')) /* so that it cannot end a <script> */
            buffer_text(out, "\\u003c");
        else
            buffer_byte(out, (char)*at);
    }
    buffer_byte(out, '"');
    buffer_free(&valid);
}

static void begin(struct printer *printer)
{
    buffer_byte(&printer->out, '[');
}

/* Only the first row comes here. It alone has no comma before it. */
static void first_row(struct printer *printer, const struct cell *cells)
{
    struct field *fields = printer_new_fields(printer);
    const char **names = printer_unique_headers(printer);
    struct buffer key = {0};
    for (size_t i = 0; i < printer->count; i++) {
        key.size = 0;
        escape(printer, &key, names[i], strlen(names[i]));
        fields[i] = (struct field){
            .before = pool_format(&printer->pool, ",%s\n    %s: ", i ? "" : "\n  {", buffer_string(&key)),
            .after = i + 1 < printer->count ? NULL : "\n  }",
            .unknown = format_argument(printer->choice, "null") ? "null" : "\"\"",
            .quote = "\""};
    }
    buffer_free(&key);
    printer->fields = fields;
    fields[0].before++;
    for (size_t i = 0; i < printer->count; i++)
        printer_add_field(printer, &printer->out, i, &cells[i]);
    fields[0].before--;
}

static void end(struct printer *printer)
{
    buffer_text(&printer->out, printer->rows ? "\n]\n" : "]\n");
}

const struct format json_format = {
    .name = "json",
    .extension = "json",
    .summary = "An array with one object a row",
    .arguments = (const char *const[]){"null", NULL},
    .begin = begin,
    .row = first_row,
    .end = end,
    .escape = escape,
};
