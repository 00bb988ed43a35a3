/* CUPTI's activity records as events. Every record is read through its 11.8 layout, which later
 * releases only extend. */
#ifndef GPUAN_RECORDER_CUPTI_RECORDS_H
#define GPUAN_RECORDER_CUPTI_RECORDS_H

#include "recorder/inject/cupti_library.h"
#include "recorder/inject/recording.h"
#include "recorder/inject/window_filter.h"

enum { CALL_IDS = 2048, KNOWN_THREADS = 4096, KNOWN_CONTEXTS = 256, RECENT_TEXT_BITS = 11 };

/* The encoder's lock guards those from `invalid` on. */
struct translator {
    const struct cupti *cupti;
    struct recording *recording;
    _Atomic uint64_t clock_origin; /* the capture's origin on CUPTI's clock */
    _Atomic uint32_t own_tid; /* of the recorder's thread that calls CUDA, whose calls are left out; or 0 */

    uint64_t invalid; /* records without usable times */
    uint64_t text_epoch;
    uint64_t text_round; /* recent texts of an earlier round are void */
    struct recent_text {
        const char *string;
        uint64_t round;
        int64_t id;
    } recent_texts[1 << RECENT_TEXT_BITS];
    int64_t api_texts[2];
    struct {
        const char *name; /* CUPTI's own; it and `is_chatter` never change */
        bool is_chatter;  /* and so not recorded */
        int64_t text;     /* its id plus one, or 0 */
    } calls[2][CALL_IDS]; /* runtime, then driver */
    uint32_t named_threads[KNOWN_THREADS];
    struct {
        uint32_t context, device;
    } contexts[KNOWN_CONTEXTS];
    struct window_filter filter;
};

/* `translator` is all zeros. */
void translator_start(struct translator *translator, const struct cupti *cupti, struct recording *recording);
/* Records the first `used` bytes of a buffer. Call it with no lock held. False if CUPTI could not walk all
 * of it. */
bool translator_read_buffer(struct translator *translator, uint8_t *buffer, size_t used);
/* Counts the buffer's records as dropped, which is much quicker. */
bool translator_drop_buffer(struct translator *translator, uint8_t *buffer, size_t used);
/* Judges the events held back; finally, where their window ended before `settled_ns`. Needs the lock. */
void translator_release_held(struct translator *translator, int64_t settled_ns);

#endif
