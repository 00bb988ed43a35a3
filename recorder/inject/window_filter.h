/* Lets through those of CUPTI's events that belong to a recording window. Work that starts just after one is
 * held back until it is known whether its launch lay inside. Every function needs the encoder's lock. */
#ifndef GPUAN_RECORDER_WINDOW_FILTER_H
#define GPUAN_RECORDER_WINDOW_FILTER_H

#include "recorder/inject/recording.h"

/* Starts as all zeros. */
struct window_filter {
    struct held_event *held;
    size_t held_count;
};

/* Whether the caller is to record the event now. An unknown duration marks one whose times are invalid. */
bool window_filter_passes(struct window_filter *filter, struct recording *recording, enum event_kind kind,
                          const union event *event);
/* Judges the events held back; finally, where their window ended before `settled_ns`. Records those that
 * belong, and returns how many more would, but are invalid. */
uint64_t window_filter_release(struct window_filter *filter, struct recording *recording, int64_t settled_ns);

#endif
