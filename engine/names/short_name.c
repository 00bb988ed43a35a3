#include "engine/names/short_name.h"

#include "engine/base/text.h"
#include "engine/names/names.h"

#include <ctype.h>

enum { MAX_WORDS = 24 };

struct word {
    const char *text;
    size_t size;
};

static bool is(struct word word, const char *text)
{
    return strlen(text) == word.size && memcmp(text, word.text, word.size) == 0;
}

/* Syntax, and the boilerplate types that nearly every kernel of a framework has. */
static bool is_noise(struct word word)
{
    static const char *const noise[] = {"lambda",
                                        "operator",
                                        "const",
                                        "instance",
                                        "unnamed",
                                        "anonymous",
                                        "namespace",
                                        "void",
                                        "unsigned",
                                        "TensorIteratorBase",
                                        "TensorIterator",
                                        "gpu_kernel_impl",
                                        "gpu_kernel_impl_nocast"};
    for (size_t i = 0; i < COUNT_OF(noise); i++)
        if (is(word, noise[i]))
            return true;
    return word.size > 1 && *word.text == 'T' && strspn(word.text + 1, "0123456789") == word.size - 1;
}

/* Types whose own arguments say nothing about the operation either. */
static bool is_boilerplate(struct word word)
{
    return is(word, "array") || is(word, "Array") || is(word, "TrivialOffsetCalculator") ||
           is(word, "OffsetCalculator");
}

static bool is_among(struct word word, const struct word *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (words[i].size == word.size && memcmp(words[i].text, word.text, word.size) == 0)
            return true;
    return false;
}

/* Numbers count only as the function's direct arguments, where they are tile sizes and switches. */
static size_t collect_words(const char *at, const char *end, struct word *words)
{
    size_t count = 0, depth = 0;
    while (at < end && count < MAX_WORDS) {
        struct word word = {at, 0};
        while (at + word.size < end && is_word_byte(at[word.size]))
            word.size++;
        if (!word.size) {
            const char *close = *at == '(' ? name_skip_brackets(at) : NULL;
            bool is_cast = close && (isdigit((unsigned char)*close) || *close == '-');
            if (!is_cast && strchr("<([{", *at))
                depth++;
            else if (depth && strchr(">)]}", *at))
                depth--;
            at = is_cast ? close : at + 1;
            continue;
        }
        at += word.size;
        if (*at == '<' && is_boilerplate(word))
            at = name_skip_brackets(at);
        else if (isdigit((unsigned char)*word.text)
                     ? depth == 1
                     : *at != ':' && !is_noise(word) && !is_among(word, words, count))
            words[count++] = word;
    }
    return count;
}

void short_name_add(struct buffer *out, const char *name)
{
    size_t size, length = strlen(name);
    const char *base = name_base(name, &size), *rest = base + size;
    bool is_signature = length && strchr(")>", name[length - 1]) && *rest && strchr("(<", *rest);
    if (!is_signature) {
        buffer_add(out, name, length);
        return;
    }
    buffer_add(out, base, size);
    struct word words[MAX_WORDS];
    size_t count = *rest == '<' ? collect_words(rest, name_skip_brackets(rest), words) : 0;
    for (size_t i = 0; i < count; i++) {
        buffer_text(out, i ? ", " : "<");
        buffer_add(out, words[i].text, words[i].size);
    }
    buffer_text(out, count ? ">" : "");
}
