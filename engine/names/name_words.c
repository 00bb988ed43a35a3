#include "engine/names/name_words.h"

#include "engine/base/text.h"
#include "engine/names/names.h"

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool matches(struct word word, const char *pattern)
{
    const char *at = word.text, *end = at + word.size;
    if (*pattern == '*') {
        size_t size = strlen(++pattern);
        return size <= word.size && memcmp(end - size, pattern, size) == 0;
    }
    for (; *pattern && *pattern != '*'; pattern++) {
        if (at == end || (*pattern == '#' ? !is_digit(*at) : *at != *pattern))
            return false;
        at++;
        while (*pattern == '#' && at < end && is_digit(*at))
            at++;
    }
    return *pattern || at == end;
}

bool word_matches(struct word word, const char *const *patterns)
{
    for (; word.size && *patterns; patterns++)
        if ((**patterns == *word.text || **patterns == '*' || **patterns == '#') && matches(word, *patterns))
            return true;
    return false;
}

struct word word_take_piece(struct word *rest)
{
    const char *gap = memchr(rest->text, '_', rest->size);
    struct word piece = {rest->text, gap ? (size_t)(gap - rest->text) : rest->size};
    size_t used = piece.size + (gap != NULL);
    *rest = (struct word){rest->text + used, rest->size - used};
    return piece;
}

struct word word_stem(struct word word)
{
    static const char *const starts[] = {
        "CUDAFunctor_", "CUDAFunctorOnSelf_", "CUDAFunctorOnOther_", "scalar_", "launch_", "__", "_"};
    static const char *const ends[] = {"_cuda_out", "_impl",  "Impl",  "_cuda", "_gpu",
                                       "_kernel",   "Kernel", "_cuda", "CUDA",  "_functor",
                                       "Functor",   "Agent",  "Ops",   "_op"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        size_t size = strlen(starts[i]);
        if (word.size > size && memcmp(word.text, starts[i], size) == 0)
            word = (struct word){word.text + size, word.size - size};
    }
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        size_t size = strlen(ends[i]);
        if (word.size > size && memcmp(word.text + word.size - size, ends[i], size) == 0)
            word.size -= size;
    }
    return word;
}

enum { RANK_INDEX = 1, RANK_INTEGER, RANK_REAL };

/* Longer spellings come before those that start them. */
static const struct {
    const char *spelling, *shown;
    unsigned rank;
} types[] = {
    {"float", "float", RANK_REAL},
    {"double", "double", RANK_REAL},
    {"float2", "float2", RANK_REAL},
    {"float4", "float4", RANK_REAL},
    {"double2", "double2", RANK_REAL},
    {"Half", "half", RANK_REAL},
    {"__half", "half", RANK_REAL},
    {"half_t", "half", RANK_REAL},
    {"half", "half", RANK_REAL},
    {"_Float16", "half", RANK_REAL},
    {"__half2", "half2", RANK_REAL},
    {"BFloat16", "bf16", RANK_REAL},
    {"__nv_bfloat16", "bf16", RANK_REAL},
    {"bfloat16_t", "bf16", RANK_REAL},
    {"__hip_bfloat16", "bf16", RANK_REAL},
    {"bfloat16", "bf16", RANK_REAL},
    {"tfloat32_t", "tf32", RANK_REAL},
    {"Float8_e4m3fn", "e4m3", RANK_REAL},
    {"float_e4m3_t", "e4m3", RANK_REAL},
    {"__nv_fp8_e4m3", "e4m3", RANK_REAL},
    {"Float8_e5m2", "e5m2", RANK_REAL},
    {"float_e5m2_t", "e5m2", RANK_REAL},
    {"__nv_fp8_e5m2", "e5m2", RANK_REAL},
    {"complex<float>", "cfloat", RANK_REAL},
    {"complex<double>", "cdouble", RANK_REAL},
    {"unsigned char", "uint8", RANK_INTEGER},
    {"signed char", "int8", RANK_INTEGER},
    {"unsigned short", "ushort", RANK_INTEGER},
    {"unsigned long long", "ulonglong", RANK_INDEX},
    {"unsigned long", "ulong", RANK_INDEX},
    {"unsigned int", "uint", RANK_INDEX},
    {"long long", "longlong", RANK_INTEGER},
    {"long", "long", RANK_INTEGER},
    {"int", "int", RANK_INTEGER},
    {"short", "short", RANK_INTEGER},
    {"char", "char", RANK_INTEGER},
    {"bool", "bool", RANK_INDEX},
};

static bool read_type(struct word_reader *reader, struct signature_word *next)
{
    const char *at = next->word.text;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (*at != *types[i].spelling)
            continue;
        size_t size = strlen(types[i].spelling);
        if (strncmp(at, types[i].spelling, size) == 0 && !is_word_byte(at[size])) {
            next->word = word_of(types[i].shown);
            next->type_rank = types[i].rank;
            reader->at = at + size;
            return true;
        }
    }
    return false;
}

/* PyTorch moves data of any type as OpaqueType<BYTES>. */
static bool read_opaque_type(struct word_reader *reader, struct signature_word *next)
{
    static const char *const sizes[] = {"1-byte", "2-byte", "4-byte", "8-byte", "16-byte"};
    if (*reader->at != '<' || !WORD_MATCHES(next->word, "OpaqueType"))
        return false;
    const char *digits = reader->at + strcspn(reader->at, "0123456789>");
    size_t size = strspn(digits, "0123456789");
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (size && strncmp(sizes[i], digits, size) == 0 && sizes[i][size] == '-') {
            next->word = word_of(sizes[i]);
            next->type_rank = RANK_REAL;
            reader->at = name_skip_brackets(reader->at);
            return true;
        }
    return false;
}

static bool is_in_boilerplate(const struct word_reader *reader)
{
    return reader->boilerplate_end && reader->at < reader->boilerplate_end;
}

static void enter_boilerplate(struct word_reader *reader)
{
    if (!is_in_boilerplate(reader))
        reader->boilerplate_end = name_skip_brackets(reader->at);
}

static bool read_value(struct word_reader *reader, struct signature_word *next, enum word_kind kind)
{
    const char *digits = reader->at + (*reader->at == '-'), *end = digits;
    while (is_digit(*end))
        end++;
    next->word = (struct word){reader->at, (size_t)(end - reader->at)};
    next->kind = kind;
    for (reader->at = end; is_word_byte(*reader->at);)
        reader->at++;
    return true;
}

static bool skip_text(struct word_reader *reader, const char *text)
{
    size_t size = strlen(text);
    bool is_there = strncmp(reader->at, text, size) == 0;
    reader->at += is_there ? size : 0;
    return is_there;
}

/* At a '(', which starts a cast, a lambda's number or a function's parameters. */
static bool read_parenthesis(struct word_reader *reader, struct signature_word *next)
{
    if (skip_text(reader, "(instance "))
        return read_value(reader, next, WORD_ORDINAL);
    if (skip_text(reader, "(bool)0") || skip_text(reader, "(bool)1")) {
        next->word = word_of(reader->at[-1] == '1' ? "true" : "false");
        next->kind = WORD_VALUE;
        return true;
    }
    const char *close = reader->at + 1 + strcspn(reader->at + 1, "()");
    if (*close == ')' && (is_digit(close[1]) || close[1] == '-')) {
        reader->at = close + 1;
    } else if (!skip_text(reader, "(anonymous namespace)")) {
        enter_boilerplate(reader);
        reader->at++;
    }
    return false;
}

static bool read_identifier(struct word_reader *reader, struct signature_word *next)
{
    next->word.text = reader->at;
    while (is_word_byte(*reader->at))
        reader->at++;
    next->word.size = (size_t)(reader->at - next->word.text);
    if (*reader->at == '(' && WORD_MATCHES(next->word, "lambda")) {
        if (reader->at[1] != ')' && !is_in_boilerplate(reader) && !next->lambda) {
            reader->lambdas++;
            reader->lambda_end = name_skip_brackets(reader->at);
        }
        reader->at++;
        return false;
    }
    if (*reader->at == ':' && !starts_with(reader->at, "::{lambda") && !starts_with(reader->at, "::[lambda"))
        next->kind = WORD_SCOPE;
    else if (read_type(reader, next) || read_opaque_type(reader, next))
        next->kind = WORD_TYPE;
    else
        next->kind = WORD_MATCHES(next->word, "true", "false") ? WORD_VALUE : WORD_NAME;
    if (*reader->at == '<' && WORD_MATCHES(next->word, "array", "Array", "*OffsetCalculator")) {
        enter_boilerplate(reader);
        next->is_in_boilerplate = true;
    }
    return !WORD_MATCHES(next->word, "const", "void", "operator", "decltype", "T#");
}

bool word_read(struct word_reader *reader, struct signature_word *next)
{
    while (reader->at < reader->end) {
        const char *at = reader->at;
        *next = (struct signature_word){
            .depth = reader->depth,
            .lambda = reader->lambda_end && at < reader->lambda_end ? reader->lambdas : 0,
            .is_in_boilerplate = is_in_boilerplate(reader),
        };
        next->is_in_boilerplate |= next->lambda > 1;
        if (is_digit(at[*at == '-']))
            return read_value(reader, next, WORD_VALUE);
        if (*at == '#' && is_digit(at[1])) {
            reader->at++;
            return read_value(reader, next, WORD_ORDINAL);
        }
        if (is_word_byte(*at) || *at == '(') {
            if (*at == '(' ? read_parenthesis(reader, next) : read_identifier(reader, next))
                return true;
        } else if (!(*at == '<' && skip_text(reader, "<unnamed>")) &&
                   !(*at == '&' && skip_text(reader, "&("))) {
            reader->depth += *at == '<';
            reader->depth -= *at == '>' && reader->depth;
            reader->at++;
        }
    }
    return false;
}
