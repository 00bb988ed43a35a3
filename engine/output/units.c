#include "engine/output/units.h"

#include "engine/base/digits.h"
#include "engine/base/nearest.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A quantity's first unit is its base. */
static const struct unit units[] = {
    {"ns", QUANTITY_DURATION, 1, 1},       {"us", QUANTITY_DURATION, 1000, 3},
    {"ms", QUANTITY_DURATION, 1000000, 4}, {"sec", QUANTITY_DURATION, 1000000000, 4},
    {"B", QUANTITY_BYTES, 1, 1},           {"KB", QUANTITY_BYTES, 1000, 2},
    {"KiB", QUANTITY_BYTES, 1 << 10, 2},   {"MB", QUANTITY_BYTES, 1000000, 3},
    {"MiB", QUANTITY_BYTES, 1 << 20, 3},   {"GB", QUANTITY_BYTES, 1000000000, 3},
    {"GiB", QUANTITY_BYTES, 1 << 30, 3},   {"%", QUANTITY_PERCENT, 1, 1},
    {"uint", QUANTITY_ADDRESS, 1, 0},      {"hex", QUANTITY_ADDRESS, 1, 0},
};

bool quantity_by_name(const char *name, enum quantity *quantity, struct error *err)
{
    static const struct {
        const char *name;
        enum quantity quantity;
    } names[] = {{"text", QUANTITY_TEXT},      {"int", QUANTITY_INT},      {"count", QUANTITY_INT},
                 {"number", QUANTITY_NUMBER},  {"ns", QUANTITY_DURATION},  {"timestamp", QUANTITY_TIMESTAMP},
                 {"bytes", QUANTITY_BYTES},    {"bytes/s", QUANTITY_RATE}, {"percent", QUANTITY_PERCENT},
                 {"address", QUANTITY_ADDRESS}};
    struct nearest nearest = {.wanted = name};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        *quantity = names[i].quantity;
        if (strcmp(names[i].name, name) == 0)
            return true;
        nearest_offer(&nearest, names[i].name);
    }
    return error_set(err,
                     "unknown column type '%s'%s (the types are text, int, count, number, ns, timestamp, "
                     "bytes, bytes/s, percent and address)",
                     name, nearest_hint(&nearest));
}

const char *unit_time_name(const char *text)
{
    static const char *const names[][3] = {{"ns", "nsec", "nanoseconds"},
                                           {"us", "usec", "microseconds"},
                                           {"ms", "msec", "milliseconds"},
                                           {"sec", "sec", "seconds"}};
    const char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strncmp(names[i][1], text, strlen(text)) != 0 && strncmp(names[i][2], text, strlen(text)) != 0)
            continue;
        if (found)
            return NULL;
        found = names[i][0];
    }
    return found;
}

static bool measures(const struct unit *unit, enum quantity quantity)
{
    return unit->quantity == (quantity == QUANTITY_TIMESTAMP ? QUANTITY_DURATION
                              : quantity == QUANTITY_RATE    ? QUANTITY_BYTES
                                                             : quantity);
}

const struct unit *unit_by_name(enum quantity quantity, const char *name, struct error *err)
{
    if (measures(units, quantity) && unit_time_name(name))
        name = unit_time_name(name);
    struct nearest nearest = {.wanted = name};
    char choices[128] = "";
    for (const struct unit *unit = units; unit < units + COUNT_OF(units); unit++) {
        if (!measures(unit, quantity))
            continue;
        if (strcmp(unit->name, name) == 0)
            return unit;
        nearest_offer(&nearest, unit->name);
        snprintf(choices + strlen(choices), sizeof choices - strlen(choices), "%s%s", *choices ? ", " : "",
                 unit->name);
    }
    error_fill(err, ERROR_USAGE, "unknown unit '%s'%s (the units here: %s)", name, nearest_hint(&nearest),
               *choices ? choices : "none");
    return NULL;
}

const struct unit *unit_base(enum quantity quantity)
{
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (measures(&units[i], quantity))
            return &units[i];
    return NULL;
}

const struct unit *unit_default(enum quantity quantity)
{
    struct error unused;
    if (quantity == QUANTITY_BYTES || quantity == QUANTITY_RATE || quantity == QUANTITY_ADDRESS)
        return unit_by_name(quantity, quantity == QUANTITY_ADDRESS ? "hex" : "MB", &unused);
    return unit_base(quantity);
}

bool unit_is_hex(const struct table_column *column)
{
    return column->quantity == QUANTITY_ADDRESS && column->unit != unit_base(QUANTITY_ADDRESS);
}

void unit_write_suffix(struct buffer *out, const struct table_column *column)
{
    if (column->unit && column->quantity != QUANTITY_ADDRESS)
        buffer_format(out, " (%s%s)", column->unit->name, column->quantity == QUANTITY_RATE ? "/s" : "");
}

static void write_whole(struct buffer *out, int64_t value)
{
    char *at = buffer_room(out, DIGITS_ROOM);
    out->size += (size_t)(digits_write_signed(at, value) - at);
}

/* Writes `magnitude` with its last `digits` digits after the point. `power` is 10 to that number. */
static void write_scaled(struct buffer *out, bool negative, uint64_t magnitude, int digits, uint64_t power)
{
    char *start = buffer_room(out, (size_t)2 * DIGITS_ROOM);
    *start = '-';
    char *point = digits_write(start + negative, magnitude / power);
    char *end = digits ? digits_write(point, power + magnitude % power) : point;
    *point = '.'; /* over the leading 1 that kept the fraction's zeros */
    out->size += (size_t)(end - start);
}

/* As printf's %.*f, which is left to decide what is too large or too near a tie. */
static void write_fixed(struct buffer *out, double value, int digits)
{
    static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};
    double power = (size_t)digits < COUNT_OF(powers) ? powers[digits] : INFINITY,
           scaled = fabs(value) * power;
    uint64_t rounded = scaled < 1e12 ? (uint64_t)(int64_t)(scaled + 0.5) : 0;
    if (scaled < 1e12 && fabs((double)(int64_t)rounded - scaled) < 0.499)
        write_scaled(out, value < 0 && rounded, rounded, digits, (uint64_t)power);
    else
        buffer_format(out, "%.*f", digits, value);
}

static void write_shortest(struct buffer *out, double value)
{
    char text[32];
    for (int precision = 15; precision <= 17; precision++) {
        snprintf(text, sizeof text, "%.*g", precision, value);
        if (strtod(text, NULL) == value)
            break;
    }
    buffer_text(out, text);
    if (!strpbrk(text, ".e"))
        buffer_text(out, ".0");
}

/* Which way a tie rounds depends on whether one divides or multiplies. These choices give nsys's digits. */
static double in_unit(double value, const struct unit *unit)
{
    if (!unit)
        return value;
    return unit->quantity == QUANTITY_DURATION ? value * (1 / (double)unit->scale)
                                               : value / (double)unit->scale;
}

static double cell_in_unit(const struct cell *cell, const struct unit *unit)
{
    return in_unit(cell->type == CELL_REAL ? cell->real : (double)cell->integer, unit);
}

/* The digits after the point that show three significant ones of `cell`, if `digits` are too few. */
static int significant_digits(const struct cell *cell, const struct unit *unit, int digits)
{
    enum { MOST_DIGITS = 17 };
    double size = fabs(cell_in_unit(cell, unit));
    while (size > 0 && digits < MOST_DIGITS && size * pow(10, digits) < 99.95)
        digits++;
    return digits;
}

static bool stays_whole(const struct table_column *column)
{
    return (!column->unit || column->unit->scale == 1) && (column->digits < 0 || column->digits_are_final) &&
           column->quantity != QUANTITY_PERCENT;
}

bool unit_keeps_integers(const struct table_column *column)
{
    return stays_whole(column) && column->quantity != QUANTITY_ADDRESS && !column->is_size_bin;
}

void unit_write_number(struct buffer *out, const struct table_column *column, const struct cell *cell)
{
    const struct unit *unit = column->unit;
    int64_t scale = unit ? unit->scale : 1;
    int digits = column->digits >= 0 ? column->digits : unit ? unit->digits : -1;
    if (stays_whole(column) && column->digits < 0 && column->quantity == QUANTITY_RATE)
        digits = 0;
    if (column->keeps_significance && !column->digits_are_final && digits >= 0 && (scale > 1 || !unit))
        digits = significant_digits(cell, unit, digits);
    if (cell->type == CELL_REAL && digits < 0)
        write_shortest(out, cell->real);
    else if (cell->type == CELL_REAL && scale == 1) /* a tie rounds away from zero, as in nsys */
        write_fixed(out, nextafter(cell->real, 2 * cell->real), digits);
    else if (cell->type == CELL_REAL)
        write_fixed(out, in_unit(cell->real, unit), digits);
    else if (column->quantity == QUANTITY_ADDRESS)
        buffer_format(out, unit_is_hex(column) ? "0x%" PRIX64 : "%" PRIu64, (uint64_t)cell->integer);
    else if (stays_whole(column))
        write_whole(out, cell->integer);
    else if (cell->integer > -(INT64_C(1) << 48) && cell->integer < INT64_C(1) << 48)
        write_fixed(out, in_unit((double)cell->integer, unit), digits);
    else /* a double would drop nanoseconds */
        buffer_format(out, "%.*Lf", digits, (long double)cell->integer / scale);
}

void unit_write_with_spread(struct buffer *out, const struct table_column *column, const struct cell *cell,
                            const struct cell *spread)
{
    enum { MOST_ADDED_DIGITS = 3 };
    double margin = cell_in_unit(spread, column->unit);
    int digits = column->digits >= 0 ? column->digits : column->unit ? column->unit->digits : -1;
    if (digits < 0 || (column->keeps_significance && !column->digits_are_final))
        digits = significant_digits(cell, column->unit, digits < 0 ? 0 : digits);
    int most = column->digits_are_final ? digits : digits + MOST_ADDED_DIGITS;
    while (digits < most && margin > 0 && margin * pow(10, digits) < 0.95)
        digits++;
    write_fixed(out, cell_in_unit(cell, column->unit), digits);
    buffer_text(out, SPREAD_SIGN);
    write_fixed(out, margin, digits);
}

void unit_write_exact_size(struct buffer *out, int64_t bytes)
{
    static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; bytes && bytes % 1024 == 0 && unit + 1 < COUNT_OF(names); unit++)
        bytes /= 1024;
    buffer_format(out, "%" PRId64 " %s", bytes, names[unit]);
}
