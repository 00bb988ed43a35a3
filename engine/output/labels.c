#include "engine/output/labels.h"

#include "engine/output/clip.h"

#include <stdlib.h>

struct fitting {
    enum typeface typeface;
    double ems;
    struct dictionary neighbours;
    struct dictionary taken;
    size_t numbered;
};

static void clip_to_fit(const struct fitting *fitting, struct buffer *out, const char *text,
                        const char *suffix)
{
    enum { MOST_CHARACTERS_IN_AN_EM = 3 };
    for (size_t width = (size_t)(fitting->ems * MOST_CHARACTERS_IN_AN_EM) + 2;; width -= 1 + width / 64) {
        out->size = 0;
        clip_name(out, text, width, &fitting->neighbours);
        buffer_text(out, suffix);
        if (width <= 2 || glyphs_width(fitting->typeface, buffer_string(out)) <= fitting->ems)
            return;
    }
}

static const char *shorten(struct fitting *fitting, const char *text, struct pool *pool)
{
    struct buffer clipped = {0};
    clip_to_fit(fitting, &clipped, text, "");
    while (dictionary_find(&fitting->taken, buffer_string(&clipped)) >= 0)
        clip_to_fit(fitting, &clipped, text, pool_format(pool, " #%zu", ++fitting->numbered + 1));
    const char *result = pool_format(pool, "%s", buffer_string(&clipped));
    dictionary_add_string(&fitting->taken, result);
    buffer_free(&clipped);
    return result;
}

void labels_fit(const char **texts, size_t count, enum typeface typeface, double ems, struct pool *pool)
{
    struct fitting fitting = {.typeface = typeface, .ems = ems};
    struct dictionary distinct = {0};
    for (size_t i = 0; i < count; i++)
        dictionary_add_string(&distinct, texts[i]);
    const char **fitted = memory_zeroed(distinct.count + 1, sizeof *fitted);
    for (size_t i = 0; i < distinct.count; i++) {
        clip_add_neighbour(&fitting.neighbours, distinct.entries[i].text);
        if (glyphs_width(typeface, distinct.entries[i].text) <= ems)
            dictionary_add_string(&fitting.taken, distinct.entries[i].text);
    }
    for (size_t i = 0; i < count; i++) {
        int64_t id = dictionary_find(&distinct, texts[i]);
        if (!fitted[id])
            fitted[id] =
                glyphs_width(typeface, texts[i]) <= ems ? texts[i] : shorten(&fitting, texts[i], pool);
        texts[i] = fitted[id];
    }
    free(fitted);
    dictionary_free(&distinct);
    dictionary_free(&fitting.neighbours);
    dictionary_free(&fitting.taken);
}
