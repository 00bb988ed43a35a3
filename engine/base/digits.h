/* Whole numbers in decimal, four digits at a time. */
#ifndef GPUAN_BASE_DIGITS_H
#define GPUAN_BASE_DIGITS_H

#include <stdint.h>
#include <string.h>

/* The most bytes of a number, and those that writing it may touch. */
enum { DIGITS_MOST = 20, DIGITS_ROOM = 32 };

/* "0000" to "9999", with no terminators. */
extern const char digits_in_fours[10000][4];

/* The text of a value below 10^8, with its leading zeros. */
static inline uint64_t digits_in_eight(uint32_t value)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the lowest byte is stored first");
    uint32_t high, low;
    memcpy(&high, digits_in_fours[value / 10000], sizeof high);
    memcpy(&low, digits_in_fours[value % 10000], sizeof low);
    return high | (uint64_t)low << 32;
}

static inline char *digits_write_eight(char *at, uint64_t value)
{
    uint64_t text = digits_in_eight((uint32_t)value);
    memcpy(at, &text, sizeof text);
    return at + sizeof text;
}

static inline char *digits_write_up_to_eight(char *at, uint64_t value)
{
    const uint64_t zeros_before_last = UINT64_C(0x0030303030303030);
    uint64_t text = digits_in_eight((uint32_t)value);
    unsigned zeros = (unsigned)__builtin_ctzll(text ^ zeros_before_last) / 8;
    text >>= zeros * 8;
    memcpy(at, &text, sizeof text);
    return at + sizeof text - zeros;
}

/* For a value other than 0. */
static inline char *digits_write_up_to_four(char *at, uint64_t value)
{
    uint32_t text;
    memcpy(&text, digits_in_fours[value], sizeof text);
    unsigned zeros = (unsigned)__builtin_ctz(text ^ UINT32_C(0x30303030)) / 8;
    text >>= zeros * 8;
    memcpy(at, &text, sizeof text);
    return at + sizeof text - zeros;
}

/* These two return the end of the number. */
static inline char *digits_write(char *at, uint64_t value)
{
    const uint64_t eight = 100000000;
    if (value < eight)
        return digits_write_up_to_eight(at, value);
    uint64_t high = value / eight;
    if (high < 10000) /* as in most timestamps */
        at = digits_write_up_to_four(at, high);
    else if (high < eight)
        at = digits_write_up_to_eight(at, high);
    else
        at = digits_write_eight(digits_write_up_to_eight(at, high / eight), high % eight);
    return digits_write_eight(at, value % eight);
}

static inline char *digits_write_signed(char *at, int64_t value)
{
    if (value < 0)
        *at++ = '-';
    return digits_write(at, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

#endif
