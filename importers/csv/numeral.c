#include "importers/csv/numeral.h"

#include "engine/base/text.h"

#include <stddef.h>
#include <string.h>

/* With a unit below 10^13, a product stays within the 38 digits of 128 bits. */
enum { MAX_DIGITS = 25, MAX_POWER = 38 };

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static __int128 power_of_ten(int power)
{
    __int128 result = 1;
    while (power-- > 0)
        result *= 10;
    return result;
}

static size_t separator_size(const char *at, char mark)
{
    static const char *const wide[] = {"\xe2\x80\xaf", "\xe2\x80\x89", "\xe2\x80\x99", "\xa0"};
    if (*at == (mark == '.' ? ',' : '.') || *at == ' ' || *at == '\'')
        return 1;
    for (size_t i = 0; (*at & 0x80) && i < sizeof wide / sizeof *wide; i++)
        if (starts_with(at, wide[i]))
            return strlen(wide[i]);
    return 0;
}

/* Adds a run of digits, and returns its length. `kept` counts the significant ones. */
static size_t add_digits(const char *at, bool is_fraction, struct numeral *numeral, int *kept)
{
    size_t count = 0;
    for (; is_digit(at[count]); count++) {
        if (*kept == MAX_DIGITS) {
            numeral->power += !is_fraction;
            continue;
        }
        numeral->digits = numeral->digits * 10 + (at[count] - '0');
        numeral->power -= is_fraction;
        *kept += numeral->digits != 0;
    }
    return count;
}

static const char *scan_exponent(const char *at, struct numeral *numeral)
{
    if (*at != 'e' && *at != 'E')
        return at;
    const char *digit = at + 1 + (at[1] == '+' || at[1] == '-');
    if (!is_digit(*digit))
        return at;
    for (; is_digit(*digit) && numeral->exponent < 1000; digit++)
        numeral->exponent = numeral->exponent * 10 + (*digit - '0');
    if (at[1] == '-')
        numeral->exponent = -numeral->exponent;
    numeral->power += numeral->exponent;
    return digit;
}

const char *numeral_scan(const char *text, char mark, struct numeral *numeral)
{
    *numeral = (struct numeral){0};
    size_t minus_size = *text == '-' ? 1 : strncmp(text, "\xe2\x88\x92", 3) == 0 ? 3 : 0;
    const char *at = text + minus_size + (*text == '+');
    int kept = 0;
    size_t leading = add_digits(at, false, numeral, &kept), group = 3;
    bool may_group = leading >= 1 && leading <= 3 && *at != '0';
    at += leading;
    for (size_t size; may_group && (size = separator_size(at, mark)) && is_digit(at[size]);
         at += size + group) {
        group = add_digits(at + size, false, numeral, &kept);
        if (group != 3 && group != 2) /* India groups by two, above the first thousand */
            return NULL;
    }
    size_t decimals = *at == mark ? add_digits(++at, true, numeral, &kept) : 0;
    if (group != 3 || leading + decimals == 0)
        return NULL;
    if (minus_size)
        numeral->digits = -numeral->digits;
    return scan_exponent(at + decimals, numeral);
}

bool numeral_parse(const char *text, char mark, struct numeral *numeral)
{
    const char *rest = numeral_scan(text, mark, numeral);
    return rest && !*rest;
}

bool numeral_is_one(const char *text)
{
    struct numeral numeral;
    return numeral_parse(text, '.', &numeral) || numeral_parse(text, ',', &numeral);
}

bool numeral_is_whole(const struct numeral *numeral)
{
    if (numeral->power >= 0 || !numeral->digits)
        return true;
    return -numeral->power <= MAX_POWER && numeral->digits % power_of_ten(-numeral->power) == 0;
}

bool numeral_scale(const struct numeral *numeral, int64_t unit, int64_t *value)
{
    __int128 size = (numeral->digits < 0 ? -numeral->digits : numeral->digits) * unit;
    if (-numeral->power > MAX_POWER) {
        size = 0;
    } else if (numeral->power < 0) {
        __int128 divisor = power_of_ten(-numeral->power);
        size = (size + divisor / 2) / divisor;
    }
    for (int i = 0; i < numeral->power && size <= INT64_MAX; i++)
        size *= 10;
    if (size > INT64_MAX)
        return false;
    *value = (int64_t)(numeral->digits < 0 ? -size : size);
    return true;
}

bool numeral_is_coarse(const struct numeral *numeral, int64_t unit)
{
    return numeral->power > 0 || (-numeral->power <= MAX_POWER && unit > power_of_ten(-numeral->power));
}
