#include "recorder/inject/window_filter.h"

#include <stdlib.h>

enum { MAX_HELD_EVENTS = 16384 };

struct held_event {
    enum event_kind kind;
    union event event;
};

static enum verdict judge(struct windows *windows, enum event_kind kind, const union event *event,
                          int64_t settled_ns)
{
    int field = event_field_by_name(kind, "correlation");
    uint32_t correlation = field < 0 || event->field[field] == VALUE_NULL ? 0 : (uint32_t)event->field[field];
    if (kind == EVENT_API_CALL)
        return windows_judge_call(windows, event->api_call.start_ns, correlation) ? VERDICT_KEEP
                                                                                  : VERDICT_DROP;
    return windows_judge_work(windows, event->kernel.start_ns, correlation, settled_ns);
}

/* Without room to hold an event, keeping too much beats losing work. */
__attribute__((noinline)) bool window_filter_passes(struct window_filter *filter, struct recording *recording,
                                                    enum event_kind kind, const union event *event)
{
    enum verdict verdict = judge(&recording->windows, kind, event, VALUE_NULL);
    if (verdict != VERDICT_TOO_EARLY)
        return verdict == VERDICT_KEEP;
    if (!filter->held)
        filter->held = malloc(MAX_HELD_EVENTS * sizeof *filter->held);
    if (!filter->held || filter->held_count == MAX_HELD_EVENTS)
        return true;
    filter->held[filter->held_count++] = (struct held_event){kind, *event};
    recording->encoder.text_users = filter->held_count;
    return false;
}

uint64_t window_filter_release(struct window_filter *filter, struct recording *recording, int64_t settled_ns)
{
    size_t kept = 0;
    uint64_t invalid = 0;
    for (size_t i = 0; i < filter->held_count; i++) {
        const struct held_event *held = &filter->held[i];
        enum verdict verdict = judge(&recording->windows, held->kind, &held->event, settled_ns);
        if (verdict == VERDICT_KEEP && held->event.kernel.duration_ns == VALUE_NULL)
            invalid++;
        else if (verdict == VERDICT_KEEP)
            encoder_add(&recording->encoder, held->kind, &held->event);
        else if (verdict == VERDICT_TOO_EARLY)
            filter->held[kept++] = *held;
    }
    recording->encoder.text_users = filter->held_count = kept;
    return invalid;
}
