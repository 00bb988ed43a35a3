/* Turns one row of a trace into an event. */
#ifndef GPUAN_IMPORTERS_CSV_ROW_H
#define GPUAN_IMPORTERS_CSV_ROW_H

#include "engine/base/dictionary.h"
#include "engine/store/sink.h"
#include "importers/csv/footer.h"
#include "importers/csv/survey.h"
#include "importers/csv/walk.h"

/* Starts as all zeros but for the first three. */
struct row_decoder {
    struct sink *sink;
    const struct walk *walk;
    const struct survey *survey;
    kind_set seen, rounded; /* kinds with an event, and with a rounded size */
    kind_set garbled;       /* kinds with a memory kind that is none */
    uint32_t scope;
    uint64_t header_line;
    int64_t previous_start;
    struct footer footer;
    struct dictionary unnumbered_devices;
    char fault[160]; /* why the last row was left out; "" if it was not */
};

/* Sends the walk's row, or else sets `fault`. Fails if the whole file must be refused. */
bool row_decode(struct row_decoder *decoder, struct error *err);
void row_decoder_free(struct row_decoder *decoder);

#endif
