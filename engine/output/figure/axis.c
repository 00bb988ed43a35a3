#include "engine/output/figure/axis.h"

#include "engine/output/glyphs.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define MINUS "−"

struct shown_unit {
    double scale;
    const char *symbol;
};

enum quantity axis_quantity(const struct table_column *column)
{
    return column->time_stem                  ? QUANTITY_DURATION
           : column->quantity == QUANTITY_INT ? QUANTITY_NUMBER
                                              : column->quantity;
}

/* The largest unit that `value` has one of. */
static struct shown_unit unit_for(enum quantity quantity, double value, bool is_binary)
{
    static const char *const times[] = {"ns", "µs", "ms", "s", NULL};
    static const char *const sizes[] = {"B", "KB", "MB", "GB", "TB", NULL};
    static const char *const binary_sizes[] = {"B", "KiB", "MiB", "GiB", "TiB", NULL};
    static const char *const rates[] = {"B/s", "KB/s", "MB/s", "GB/s", "TB/s", NULL};
    const char *const *symbol = quantity == QUANTITY_DURATION || quantity == QUANTITY_TIMESTAMP ? times
                                : quantity == QUANTITY_RATE                                     ? rates
                                : quantity == QUANTITY_BYTES ? (is_binary ? binary_sizes : sizes)
                                                             : NULL;
    if (!symbol)
        return (struct shown_unit){1, quantity == QUANTITY_PERCENT ? "%" : ""};
    double scale = 1, factor = symbol == binary_sizes ? 1024 : 1000;
    for (; symbol[1] && fabs(value) >= scale * factor; symbol++)
        scale *= factor;
    return (struct shown_unit){scale, *symbol};
}

void axis_add_number(struct buffer *out, double number)
{
    double size = fabs(number);
    buffer_text(out, number < 0 ? MINUS : "");
    if (size >= 1e9 || (size > 0 && size < 1e-4))
        buffer_format(out, "%.2g", size);
    else if (size >= 99.95 || size == floor(size))
        buffer_format(out, "%.0f", size);
    else
        buffer_format(out, "%.*f", size >= 9.995 ? 1 : size >= 0.1 ? 2 : size >= 0.01 ? 3 : 4, size);
}

void axis_add_amount(struct buffer *out, const struct table_column *column, double value)
{
    struct shown_unit unit = unit_for(axis_quantity(column), value, fmod(value, 1024) == 0);
    buffer_format(out, "%s%g%s%s", value < 0 ? MINUS : "", fabs(value) / unit.scale, *unit.symbol ? " " : "",
                  unit.symbol);
}

#define LEAST_ON_LOG_SCALE 1e-150

static bool refuse(struct printer *printer, const char *message)
{
    printer->has_failed = true;
    return error_usage(&printer->failure, "%s", message);
}

/* A number with any unit of the quantity. Only 0 means the same in all of them, so only it may lack one. */
static bool read_end(struct printer *printer, const char *name, enum quantity quantity, double *value,
                     bool *is_given)
{
    const char *text = format_argument(printer->choice, name);
    if (!text)
        return true;
    char *rest;
    struct error unused;
    *value = strtod(text, &rest);
    *is_given = true;
    bool has_units = unit_base(quantity) && quantity != QUANTITY_ADDRESS;
    const char *unit_name =
        pool_format(&printer->pool, "%.*s", (int)strcspn(rest, quantity == QUANTITY_RATE ? "/" : ""), rest);
    const struct unit *unit = has_units && *rest ? unit_by_name(quantity, unit_name, &unused) : NULL;
    bool needs_unit = has_units && quantity != QUANTITY_PERCENT && *value != 0;
    if (rest > text && fabs(*value) < 1e100 && (unit || (!*rest && !needs_unit))) {
        *value *= unit ? (double)unit->scale : 1;
        return true;
    }
    static const char *const examples[QUANTITY_COUNT] = {[QUANTITY_DURATION] = "a time, such as 20ms",
                                                         [QUANTITY_TIMESTAMP] = "a time, such as 20ms",
                                                         [QUANTITY_BYTES] = "a size, such as 64MiB",
                                                         [QUANTITY_RATE] = "a rate, such as 25GB/s"};
    return refuse(printer, pool_format(&printer->pool, "'%s%s' needs %s", name, text,
                                       examples[quantity] ? examples[quantity] : "a number"));
}

bool axis_take_arguments(struct axis *axis, struct printer *printer, size_t column)
{
    enum quantity quantity = axis_quantity(&printer->columns[column]);
    const char *scale = format_argument(printer->choice, axis->is_vertical ? "y=" : "x=");
    axis->is_log = scale ? strcmp(scale, "log") == 0 : axis->is_log;
    if (axis->is_log) {
        axis->low = INFINITY;
        axis->high = -INFINITY;
    }
    if (!read_end(printer, axis->is_vertical ? "ymin=" : "xmin=", quantity, &axis->low, &axis->has_low) ||
        !read_end(printer, axis->is_vertical ? "ymax=" : "xmax=", quantity, &axis->high, &axis->has_high))
        return false;
    if (axis->has_low && axis->has_high && axis->high - axis->low <= fabs(axis->high) * 1e-12)
        return refuse(printer, "an axis must end above its start; swap or change its min and max");
    if (axis->is_log && ((axis->has_low && axis->low < LEAST_ON_LOG_SCALE) ||
                         (axis->has_high && axis->high < LEAST_ON_LOG_SCALE)))
        return refuse(printer, "a logarithmic axis lies above 0; raise its min or max, or make it linear");
    return true;
}

bool axis_admits(const struct axis *axis, double value)
{
    return !isnan(value) && !(axis->is_log && value < LEAST_ON_LOG_SCALE) &&
           !(axis->has_low && value < axis->low) && !(axis->has_high && value > axis->high);
}

void axis_include(struct axis *axis, double value)
{
    if (axis->is_log && value < LEAST_ON_LOG_SCALE)
        return;
    axis->low = axis->has_low ? axis->low : fmin(axis->low, value);
    axis->high = axis->has_high ? axis->high : fmax(axis->high, value);
}

/* Where no data lies within the one end that was given, the other is put a little way off. */
static void open_range(struct axis *axis)
{
    if (axis->low < axis->high)
        return;
    if (axis->has_low)
        axis->high = axis->low + (axis->low != 0 ? fabs(axis->low) : 1);
    else if (axis->has_high)
        axis->low = axis->high - (axis->high != 0 ? fabs(axis->high) / 2 : 1);
    else if (axis->low > axis->high)
        axis->low = axis->high = axis->is_log;
}

static const char *quantity_name(enum quantity quantity)
{
    static const char *const names[QUANTITY_COUNT] = {[QUANTITY_DURATION] = "Time",
                                                      [QUANTITY_TIMESTAMP] = "Time",
                                                      [QUANTITY_BYTES] = "Size",
                                                      [QUANTITY_RATE] = "Bandwidth",
                                                      [QUANTITY_PERCENT] = "Share"};
    return names[quantity] ? names[quantity] : "Value";
}

void axis_choose_unit(struct axis *axis, struct printer *printer, size_t column, const char *name)
{
    enum quantity quantity = axis_quantity(&printer->columns[column]);
    const struct unit *asked =
        printer->choice->base_units ? unit_base(quantity) : printer->choice->units[quantity];
    open_range(axis);
    /* Half, so that the axis runs to 1500 ms rather than to 1.5 s. */
    struct shown_unit unit = unit_for(quantity, fmax(fabs(axis->low), fabs(axis->high)) / 2, false);
    if (asked && quantity != QUANTITY_ADDRESS)
        unit = (struct shown_unit){(double)asked->scale, glyphs_unit_symbol(asked, quantity, &printer->pool)};
    axis->scale = unit.scale;
    name = name ? name : quantity_name(quantity);
    axis->title = axis->is_log ? pool_format(&printer->pool, "%s (log scale)", name)
                  : *unit.symbol && !printer->choice->bare_headers
                      ? pool_format(&printer->pool, "%s (%s)", name, unit.symbol)
                      : name;
}

double axis_position(const struct axis *axis, double value)
{
    double share = axis->is_log ? (log(value) - log(axis->low)) / (log(axis->high) - log(axis->low))
                                : (value - axis->low) / (axis->high - axis->low);
    return axis->start + share * (axis->end - axis->start);
}

double axis_clamped_position(const struct axis *axis, double value)
{
    return axis_position(axis, fmin(fmax(value, axis->low), axis->high));
}

bool axis_holds(const struct axis *axis, double value)
{
    double slack = axis->is_log ? 1e-9 * fabs(value) : 1e-9 * (axis->high - axis->low);
    return value >= axis->low - slack && value <= axis->high + slack;
}

static bool ticks_have_room(const struct axis *axis, double em)
{
    for (const struct axis_tick *tick = axis->ticks + 1; tick < axis->ticks + axis->tick_count; tick++) {
        double labels =
            (glyphs_width(TYPEFACE_SANS, tick[-1].text) + glyphs_width(TYPEFACE_SANS, tick->text)) / 2;
        double needed = axis->is_vertical ? 2.2 : fmax(labels + 0.8, 3);
        if (fabs(axis_position(axis, tick->value) - axis_position(axis, tick[-1].value)) < needed * em)
            return false;
    }
    return true;
}

/* Puts a tick at each multiple of `step`, which is in the unit shown. False if they are too many. */
static bool place_linear_ticks(struct axis *axis, double step)
{
    const double slack = 1e-9;
    double first = ceil(axis->low / axis->scale / step - slack),
           last = floor(axis->high / axis->scale / step + slack);
    int decimals = (int)fmax(0, -floor(log10(step) + slack));
    if (last - first >= MAX_TICKS)
        return false;
    axis->tick_count = (size_t)(last - first + 1);
    for (size_t i = 0; i < axis->tick_count; i++) {
        double number = (first + (double)i) * step;
        bool is_plain = decimals < 7 && fabs(number) < 1e15 && step < 1e7;
        axis->ticks[i].value = number * axis->scale;
        snprintf(axis->ticks[i].text, sizeof axis->ticks[i].text, is_plain ? "%s%.*f" : "%s%.*g",
                 number < 0 ? MINUS : "",
                 !is_plain     ? 12 - 9 * (step >= 1e7)
                 : number != 0 ? decimals
                               : 0,
                 fabs(number));
    }
    return true;
}

static void choose_linear_ticks(struct axis *axis, bool is_whole, double em)
{
    static const double multiples[] = {1, 2, 5};
    double size = fmax(fabs(axis->low), fabs(axis->high));
    if (size < 1e-150) {
        axis->high = axis->scale;
    } else if (axis->high - axis->low < size * 1e-12) {
        axis->low -= size / 2;
        axis->high += size / 2;
    }
    double power = floor(log10((axis->high - axis->low) / axis->scale / MAX_TICKS));
    power = is_whole ? fmax(power, 0) : power;
    for (int i = 0;; i++) {
        int decade = i / 3;
        if (place_linear_ticks(axis, multiples[i % 3] * pow(10, power + decade)) && ticks_have_room(axis, em))
            return;
    }
}

static void add_tick(struct axis *axis, const struct table_column *column, double value)
{
    struct axis_tick *tick = &axis->ticks[axis->tick_count++];
    struct buffer text = {0};
    if (column->quantity == QUANTITY_INT && value >= 1 && value < 1e12 && value == floor(value))
        buffer_format(&text, "%.0f", value);
    else
        axis_add_amount(&text, column, value);
    tick->value = value;
    snprintf(tick->text, sizeof tick->text, "%s", buffer_string(&text));
    buffer_free(&text);
}

/* Sizes and counts get powers of two, and all else powers of ten. */
static void choose_log_ticks(struct axis *axis, const struct table_column *column, double em)
{
    static const int binary_strides[] = {1, 2, 5, 10}, decimal_strides[] = {1, 2, 3, 6};
    const double slack = 1e-9;
    bool is_binary =
        axis_quantity(column) == QUANTITY_BYTES || column->quantity == QUANTITY_INT ||
        (axis->prefers_doublings && column->quantity == QUANTITY_NUMBER && axis->high < 1000 * axis->low);
    double base = is_binary ? 2 : 10;
    int first = (int)floor(log(axis->low) / log(base) + slack),
        last = (int)ceil(log(axis->high) / log(base) - slack);
    if (first >= last) {
        first--;
        last++;
    }
    axis->low = axis->has_low ? axis->low : pow(base, first);
    axis->high = axis->has_high ? axis->high : pow(base, last);
    first = (int)ceil(log(axis->low) / log(base) - slack);
    last = (int)floor(log(axis->high) / log(base) + slack);
    for (int attempt = 0;; attempt++) {
        int stride = (is_binary ? binary_strides : decimal_strides)[attempt < 3 ? attempt : 3];
        stride *= attempt > 3 ? attempt - 2 : 1;
        int power = (int)ceil((double)first / stride) * stride;
        for (axis->tick_count = 0; power <= last && axis->tick_count < MAX_TICKS; power += stride) {
            add_tick(axis, column, pow(base, power));
        }
        if (power > last && ticks_have_room(axis, em))
            break;
    }
    if (axis->tick_count < 2 && (axis->has_low || axis->has_high)) { /* one tick gives no scale */
        axis->tick_count = 0;
        add_tick(axis, column, axis->low);
        add_tick(axis, column, axis->high);
    }
}

void axis_choose_ticks(struct axis *axis, const struct table_column *column, double em)
{
    if (axis->is_log)
        choose_log_ticks(axis, column, em);
    else
        choose_linear_ticks(axis, column->quantity == QUANTITY_INT && axis->scale == 1, em);
}
