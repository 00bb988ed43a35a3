/* Small tests on C strings. None depends on the locale. */
#ifndef GPUAN_BASE_TEXT_H
#define GPUAN_BASE_TEXT_H

#include <stdbool.h>
#include <string.h>
#include <strings.h>

#define UTF8_BOM "\xef\xbb\xbf"

/* These read no more of `text` than `start` is long. */
static inline bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static inline bool starts_with_any_case(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

/* Whether it can be part of a name in C++, SQL or an expression, all of which take any letter in UTF-8. */
static inline bool is_word_byte(char byte)
{
    return (byte >= '0' && byte <= '9') || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || byte == '_' ||
           (byte & 0x80);
}

#endif
