/* The words in a C++ signature, and what each says about a kernel. */
#ifndef GPUAN_NAMES_NAME_WORDS_H
#define GPUAN_NAMES_NAME_WORDS_H

#include "engine/base/buffer.h"

/* A piece of another string. */
struct word {
    const char *text;
    size_t size;
};

enum word_kind {
    WORD_NAME,    /* of a functor, a function or a class */
    WORD_TYPE,    /* a data type, in its usual short spelling */
    WORD_VALUE,   /* a number, true or false */
    WORD_SCOPE,   /* a namespace or an outer class */
    WORD_ORDINAL, /* which lambda of its function this is */
};

struct signature_word {
    struct word word;
    enum word_kind kind;
    unsigned depth;         /* angle brackets around it */
    unsigned lambda;        /* in the parameters of the Nth lambda that has any; else 0 */
    unsigned type_rank;     /* how likely a type is to be that of the data, and not of an index or a mask */
    bool is_in_boilerplate; /* among the parameters of a function or a later lambda, or in an array's type */
};

/* Reads the words between `at` and `end`. The other fields start as zeros. */
struct word_reader {
    const char *at, *end;
    const char *boilerplate_end, *lambda_end;
    unsigned depth, lambdas;
};

/* The spellings of different demanglers, such as `(bool)1` and `true`, give the same words. */
bool word_read(struct word_reader *reader, struct signature_word *next);

/* Without the affixes that every kernel or functor has: "gelu" of "gelu_kernel_cuda". Never empty. */
struct word word_stem(struct word word);

/* The part of `rest` before its first underscore; `rest` moves past both. */
struct word word_take_piece(struct word *rest);

/* `patterns` ends with NULL. In each, # is one digit or more, and a * at one end is any text. */
bool word_matches(struct word word, const char *const *patterns);
#define WORD_MATCHES(word, ...) word_matches(word, (const char *const[]){__VA_ARGS__, NULL})

static inline struct word word_of(const char *text)
{
    return (struct word){text, strlen(text)};
}

static inline bool word_equals(struct word a, struct word b)
{
    return a.size == b.size && memcmp(a.text, b.text, a.size) == 0;
}

#endif
