/* Tells kernels' names from other text, and finds their parts. */
#include "engine/base/text.h"
#include "engine/names/name_gist.h"
#include "engine/names/names.h"

#include <stdlib.h>

enum { LONGEST_LABEL_LIKE_A_CALL = 40 };

static struct word between(const char *start, const char *end)
{
    return (struct word){start, (size_t)(end - start)};
}

/* A mangled name that was cut short still holds its identifiers, each after its length. */
static void add_identifiers(const char *mangled, struct buffer *out)
{
    bool is_nested = mangled[2] == 'N', in_arguments = false;
    const char *end = mangled + strlen(mangled), *separator = "void ";
    out->size = 0;
    for (const char *at = mangled + 2; at < end;) {
        char *text = NULL;
        size_t size = *at >= '1' && *at <= '9' ? strtoul(at, &text, 10) : 0;
        if (size && size <= (size_t)(end - text)) {
            buffer_text(out, separator);
            buffer_add(out, text, size);
            separator = in_arguments ? ", " : is_nested ? "::" : "<";
            in_arguments |= !is_nested;
            at = text + size;
        } else if (size || (out->size && !in_arguments && *at != 'I')) {
            break;
        } else if (out->size && !in_arguments) {
            separator = "<";
            in_arguments = true;
        } else {
            bool is_numbered =
                out->size && strchr("LST", *at); /* a literal, or a reference to an earlier part */
            at += 1 + (is_numbered ? strspn(at + 1, "bijlmxy0123456789") : 0);
        }
    }
}

static const char *readable(const char *name, struct pool *pool)
{
    if (!starts_with(name, "_Z"))
        return name;
    struct buffer plain = {0};
    char *symbol = pool_format(pool, "%.*s", (int)strcspn(name, ". "), name);
    if (!name_demangle(symbol, &plain))
        add_identifiers(symbol, &plain);
    if (plain.size)
        name = pool_format(pool, "%s", buffer_string(&plain));
    buffer_free(&plain);
    return name;
}

static bool is_from_library(struct word name)
{
    return WORD_MATCHES(name, "sm#_*", "cutlass*", "cudnn_*", "trt_*", "nvjet_*", "Cijk_*", "triton_*",
                        "__myl_*", "nccl*", "maxwell_*", "pascal_*", "volta_*", "turing_*", "ampere_*",
                        "hopper_*", "fmha_*");
}

/* Whether the text is only names joined by "::". */
static bool is_qualifier(struct word scope)
{
    const char *at = scope.text, *end = at + scope.size;
    while (at < end && (is_word_byte(*at) || strchr("<(", *at) || (*at == ':' && at[1] == ':')))
        at = strchr("<(", *at) ? name_skip_brackets(at) : at + (*at == ':' ? 2 : 1);
    return at >= end && (!scope.size || end[-1] == ':');
}

static bool has_types(struct word parameters)
{
    struct word_reader reader = {.at = parameters.text, .end = parameters.text + parameters.size};
    for (struct signature_word next; word_read(&reader, &next);)
        if (next.kind == WORD_TYPE || next.kind == WORD_SCOPE)
            return true;
    return memchr(parameters.text, '*', parameters.size);
}

/* A range may well be called "step(3)" or "load (cached)". */
static bool is_kernel(const struct name_parts *parts, bool was_mangled)
{
    for (size_t i = 0; i < parts->function.size; i++)
        if (!is_word_byte(parts->function.text[i]))
            return false;
    const char *after = parts->parameters.text;
    after = *after == '(' ? name_skip_brackets(after) : after;
    if (*after && !WORD_MATCHES(word_of(after), " const", " [clone *", " [#]", ".kd", "..."))
        return false;
    bool has_brackets = parts->arguments.size || *parts->parameters.text == '(';
    bool is_qualified = memchr(parts->scope.text, ':', parts->scope.size);
    if (was_mangled || ((has_brackets || is_qualified) &&
                        WORD_MATCHES(parts->scope, "void *", "std::enable_if<*", "__global__ *")))
        return true;
    if (!is_qualifier(parts->scope))
        return false;
    bool is_long = strlen(parts->scope.text) > LONGEST_LABEL_LIKE_A_CALL;
    if (is_from_library(parts->function) && (is_long || has_brackets))
        return true;
    return (has_brackets && has_types(parts->parameters)) ||
           (is_long && (parts->arguments.size || (has_brackets && is_qualified)) &&
            !strpbrk(parts->scope.text, "=\"'"));
}

struct name_parts name_split(const char *name, struct pool *pool)
{
    const char *slash = strrchr(name, '/'), *own = slash ? slash + 1 : name, *text = readable(own, pool);
    struct name_parts parts = {.prefix = between(name, own)};
    parts.function.text = name_base(text, &parts.function.size);
    const char *rest = parts.function.text + parts.function.size;
    if (WORD_MATCHES(parts.function, "*.kd", "*...")) {
        parts.function.size -= 3;
        rest -= 3;
    }
    parts.scope = between(text, parts.function.text);
    parts.arguments = between(rest, *rest == '<' ? name_skip_brackets(rest) : rest);
    parts.parameters = word_of(rest + parts.arguments.size);
    if (parts.function.size && is_kernel(&parts, text != own))
        return parts;
    struct word none = word_of("");
    return (struct name_parts){word_of(name), none, none, none, none};
}
