#include "engine/table/expression_tokens.h"

#include "engine/base/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static const char *word_end(const char *at)
{
    while (is_word_byte(*at))
        at++;
    return at;
}

static const char *number_end(const char *at)
{
    for (at++;; at++) {
        bool signs_exponent = (*at == '+' || *at == '-') && (at[-1] == 'e' || at[-1] == 'E');
        if (!is_word_byte(*at) && *at != '.' && !signs_exponent)
            return at;
    }
}

/* A doubled quote stands for itself. */
static struct token read_quoted(const char *start)
{
    for (const char *at = start + 1; (at = strchr(at, *start)); at += 2)
        if (at[1] != *start)
            return (struct token){*start == '"' ? TOKEN_QUOTED_NAME : TOKEN_TEXT, start, at + 1};
    return (struct token){TOKEN_UNCLOSED_QUOTE, start, start + strlen(start)};
}

struct token token_read(const char *text)
{
    static const char *const pairs[] = {
        "==", "~=", "!=", "<>", "<=", ">=", "//", "--", "**", "&&", "||", ".."};
    const char *start = text + strspn(text, " \t\r\n");
    if (!*start)
        return (struct token){TOKEN_END, start, start};
    if (*start == '"' || *start == '\'')
        return read_quoted(start);
    if (isdigit((unsigned char)start[*start == '.']))
        return (struct token){TOKEN_NUMBER, start, number_end(start)};
    if (is_word_byte(*start))
        return (struct token){TOKEN_WORD, start, word_end(start)};
    if (*start == ':' && is_word_byte(start[1]))
        return (struct token){TOKEN_PARAMETER, start, word_end(start + 1)};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (strncmp(start, pairs[i], 2) == 0)
            return (struct token){TOKEN_SIGN, start, start + 2};
    return (struct token){TOKEN_SIGN, start, start + 1};
}

bool token_is(struct token token, const char *spelling)
{
    size_t size = (size_t)(token.end - token.start);
    return strncasecmp(token.start, spelling, size) == 0 && !spelling[size];
}

const char *token_value(struct pool *pool, struct token token)
{
    bool is_quoted = token.kind == TOKEN_QUOTED_NAME || token.kind == TOKEN_TEXT;
    const char *at = token.start + (is_quoted || token.kind == TOKEN_PARAMETER), *end = token.end - is_quoted;
    char *value = pool_zeroed(pool, (size_t)(end - at) + 1, 1);
    for (char *out = value; at < end; at += is_quoted && *at == *token.start ? 2 : 1)
        *out++ = *at;
    return value;
}
