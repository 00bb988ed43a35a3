#include "engine/table/summary.h"

#include <math.h>

bool summary_supports(enum statistic statistic)
{
    return statistic != STAT_DISTINCT && statistic != STAT_FIRST && statistic != STAT_PERCENTILE;
}

struct summary summary_of(struct summarizer *summarizer, int64_t value)
{
    struct summary summary = {.count = value != VALUE_NULL};
    if (!summary.count || summarizer->statistic == STAT_COUNT)
        return summary;
    bool is_real = summarizer->type == TYPE_REAL;
    if (summarizer->statistic == STAT_MIN || summarizer->statistic == STAT_MAX) {
        summary.extreme = value;
    } else if (summarizer->statistic == STAT_STDDEV) {
        long double number = is_real ? real_decode(value) : (long double)value;
        if (!summarizer->has_origin)
            summarizer->origin = number;
        summarizer->has_origin = true;
        summary.real = number - summarizer->origin;
    } else if (is_real) {
        summary.real = real_decode(value);
    } else {
        summary.sum = value;
    }
    return summary;
}

/* The pairwise update of Chan, Golub and LeVeque. */
static void merge_deviations(struct summary *into, const struct summary *other)
{
    long double apart = other->real - into->real;
    long double share = (long double)other->count / ((long double)into->count + other->count);
    into->squares += other->squares + (double)(apart * apart * share * into->count);
    into->real += apart * share;
}

void summary_merge(const struct summarizer *summarizer, struct summary *into, const struct summary *other)
{
    if (!other->count)
        return;
    if (!into->count) {
        *into = *other;
        return;
    }
    switch (summarizer->statistic) {
    case STAT_SUM:
    case STAT_MEAN:
        if (summarizer->type == TYPE_REAL)
            into->real += other->real;
        else
            into->sum += other->sum;
        break;
    case STAT_MIN:
        into->extreme = other->extreme < into->extreme ? other->extreme : into->extreme;
        break;
    case STAT_MAX:
        into->extreme = other->extreme > into->extreme ? other->extreme : into->extreme;
        break;
    case STAT_STDDEV:
        merge_deviations(into, other);
        break;
    case STAT_COUNT:
    case STAT_DISTINCT:
    case STAT_FIRST:
    case STAT_PERCENTILE:
        break;
    }
    into->count += other->count;
}

enum value_type summary_type(const struct summarizer *summarizer)
{
    if (summarizer->statistic == STAT_COUNT)
        return TYPE_INT;
    return summarizer->statistic >= STAT_MEAN ? TYPE_REAL : summarizer->type;
}

int64_t summary_result(const struct summarizer *summarizer, const struct summary *summary)
{
    bool is_real = summarizer->type == TYPE_REAL;
    if (!summary->count)
        return summarizer->statistic == STAT_COUNT || summarizer->statistic == STAT_SUM ? 0 : VALUE_NULL;
    switch (summarizer->statistic) {
    case STAT_COUNT:
        return summary->count;
    case STAT_SUM:
        if (is_real)
            return real_encode((double)summary->real);
        return wide_sum_value(summary->sum);
    case STAT_MIN:
    case STAT_MAX:
        return summary->extreme;
    case STAT_MEAN:
        return real_encode((is_real ? (double)summary->real : (double)summary->sum) / summary->count);
    case STAT_STDDEV:
        return real_encode(summary->count > 1 ? sqrt(summary->squares / (summary->count - 1)) : 0);
    case STAT_DISTINCT:
    case STAT_FIRST:
    case STAT_PERCENTILE:
        break;
    }
    return VALUE_NULL;
}
