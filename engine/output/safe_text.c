#include "engine/output/safe_text.h"

#include <locale.h>
#include <pthread.h>
#include <stdint.h>
#include <wchar.h>

/* The size of the UTF-8 sequence at `text`, or 0 if there is none. */
static size_t decode(const char *text, size_t size, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    size_t length = *code >= 0xf8 ? 0 : *code >= 0xf0 ? 4 : *code >= 0xe0 ? 3 : *code >= 0xc0 ? 2 : 0;
    if (!length || length > size)
        return 0;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    return *code < smallest[length] || *code > 0x10ffff || (*code >= 0xd800 && *code < 0xe000) ? 0 : length;
}

static bool steers_terminals(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static void add_text(struct buffer *out, const char *text, size_t size, bool spell_controls)
{
    size_t kept = 0;
    for (size_t at = 0; at < size;) {
        uint32_t code;
        size_t length = decode(text + at, size - at, &code);
        if (length && !(spell_controls && steers_terminals(code))) {
            at += length;
            continue;
        }
        buffer_add(out, text + kept, at - kept);
        if (length > 1)
            buffer_format(out, "\\u%04x", code);
        else if (text[at] == '\n' || text[at] == '\r' || text[at] == '\t')
            buffer_text(out, text[at] == '\n' ? "\\n" : text[at] == '\r' ? "\\r" : "\\t");
        else
            buffer_format(out, "\\x%02x", (unsigned char)text[at]);
        kept = at += length ? length : 1;
    }
    buffer_add(out, text + kept, size - kept);
}

void text_add_valid(struct buffer *out, const char *text, size_t size)
{
    add_text(out, text, size, false);
}

void text_add_printable(struct buffer *out, const char *text, size_t size)
{
    add_text(out, text, size, true);
}

/* A fixed locale, so that the user's does not change the output. */
static locale_t utf8;

static void open_locale(void)
{
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

static size_t code_width(uint32_t code)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (code < 0x300)
        return 1;
    pthread_once(&once, open_locale);
    locale_t before = uselocale(utf8);
    int width = wcwidth((wchar_t)code);
    uselocale(before);
    return width < 0 ? 1 : (size_t)width;
}

/* Takes characters while they fit in `*width`, which becomes the width taken. Returns their bytes. */
static size_t measure(const char *text, size_t size, size_t *width)
{
    size_t at = 0, used = 0;
    while (at < size) {
        uint32_t code;
        size_t length = decode(text + at, size - at, &code), cells = length > 1 ? code_width(code) : 1;
        if (used + cells > *width)
            break;
        used += cells;
        at += length ? length : 1;
    }
    *width = used;
    return at;
}

const char *text_printable(const char *text, struct pool *pool)
{
    struct buffer printable = {0};
    text_add_printable(&printable, text, strlen(text));
    const char *copy = pool_format(pool, "%s", buffer_string(&printable));
    buffer_free(&printable);
    return copy;
}

size_t text_width(const char *text, size_t size)
{
    size_t width = SIZE_MAX;
    measure(text, size, &width);
    return width;
}

size_t text_fit(const char *text, size_t size, size_t width)
{
    return measure(text, size, &width);
}

void text_add_paragraph(struct buffer *out, const char *text, size_t width)
{
    struct buffer printable = {0};
    text_add_printable(&printable, text, strlen(text));
    size_t room = width > 2 ? width - 1 : 1;
    for (const char *rest = buffer_string(&printable); *rest; rest += strspn(rest, " ")) {
        size_t size = text_fit(rest, strlen(rest), room + (room == 1));
        const char *space = rest[size] ? memrchr(rest, ' ', size + 1) : NULL;
        size = space && space > rest ? (size_t)(space - rest) : size;
        buffer_format(out, " %.*s\n", (int)size, rest);
        rest += size;
    }
    buffer_free(&printable);
}
