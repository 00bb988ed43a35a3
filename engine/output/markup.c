#include "engine/output/markup.h"

#include "engine/output/glyphs.h"
#include "engine/output/safe_text.h"

static void add_with_entities(struct buffer *out, const char *text, size_t size, size_t special_count)
{
    static const char special[] = "<>&\"'", *const entities[] = {"&lt;", "&gt;", "&amp;", "&quot;", "&#39;"};
    struct buffer printable = {0};
    text_add_printable(&printable, text, size);
    for (const char *at = buffer_string(&printable); *at;) {
        const char *start = at, *found = memchr(special, *at, special_count);
        uint32_t code = glyphs_next(&at);
        if (found)
            buffer_text(out, entities[found - special]);
        else if (code == 0xfffe || code == 0xffff) /* valid UTF-8, but not valid XML */
            buffer_format(out, "\\u%04x", code);
        else
            buffer_add(out, start, (size_t)(at - start));
    }
    buffer_free(&printable);
}

void markup_escape(const struct printer *printer, struct buffer *out, const char *text, size_t size)
{
    (void)printer;
    add_with_entities(out, text, size, strlen("<>&\"'"));
}

void markup_comment(struct printer *printer, const char *line)
{
    buffer_text(&printer->out, "<!-- ");
    add_with_entities(&printer->out, line, strlen(line), strlen("<>"));
    buffer_text(&printer->out, " -->\n");
}
