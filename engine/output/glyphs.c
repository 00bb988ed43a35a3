#include "engine/output/glyphs.h"

#include "engine/output/safe_text.h"

static const struct {
    const char *characters;
    double ems[2]; /* by typeface */
} classes[] = {
    {"0123456789", {0.5, 0.64}}, {"il.,:;'|", {0.28, 0.32}},  {" fjI", {0.35, 0.33}},
    {"tr()[]!-", {0.39, 0.41}},  {"scz*/\\", {0.46, 0.54}},   {"_", {0.7, 0.52}},
    {"mMW%@", {0.92, 0.99}},     {"w<>=+#&~^", {0.79, 0.84}}, {"ABCDGHKNOQRUVXY", {0.76, 0.77}},
    {"EFJLPSTZ", {0.68, 0.64}},  {"aeogv", {0.5, 0.63}},
};

uint32_t glyphs_next(const char **text)
{
    uint32_t code = (unsigned char)*(*text)++;
    if (code < 0x80)
        return code;
    code &= code >= 0xf0 ? 0x07 : code >= 0xe0 ? 0x0f : 0x1f;
    while ((**text & 0xc0) == 0x80)
        code = code << 6 | (*(*text)++ & 0x3f);
    return code;
}

static double ascii_width(enum typeface typeface, char character)
{
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (strchr(classes[i].characters, character))
            return classes[i].ems[typeface];
    return typeface == TYPEFACE_SERIF ? 0.56 : 0.64;
}

double glyphs_width(enum typeface typeface, const char *text)
{
    double ems = 0;
    while (*text) {
        const char *start = text;
        uint32_t code = glyphs_next(&text);
        if (code < 0x80)
            ems += ascii_width(typeface, (char)code);
        else if (code < 0x300)
            ems += 0.7;
        else
            ems += text_width(start, (size_t)(text - start)) > 1 ? 1.3 : 1;
    }
    return ems;
}

const char *glyphs_unit_symbol(const struct unit *unit, enum quantity quantity, struct pool *pool)
{
    if (quantity == QUANTITY_RATE)
        return pool_format(pool, "%s/s", unit->name);
    return strcmp(unit->name, "us") == 0 ? "µs" : strcmp(unit->name, "sec") == 0 ? "s" : unit->name;
}
