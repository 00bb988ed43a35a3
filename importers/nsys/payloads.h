/* Turns NVTX's extended payloads, which an export holds as JSON, into attribute sets. */
#ifndef GPUAN_IMPORTERS_NSYS_PAYLOADS_H
#define GPUAN_IMPORTERS_NSYS_PAYLOADS_H

#include "engine/base/buffer.h"
#include "importers/table_scan.h"

/* Starts as all zeros. */
struct nsys_payloads {
    struct pair_memo entry_types; /* NVTX's type number, by an entry's name */
    bool has_entry_types;
    struct buffer key, array;
    int64_t count, unreadable_count;
};

/* The value for the `attributes` field of `count` events. A member of a nested struct has the key
 * "outer.inner", and an array is one text, such as "[1,2,3]". Gives VALUE_NULL, and counts them, for what is
 * not JSON. */
int64_t nsys_payloads_read(struct nsys_payloads *payloads, struct table_reader *reader, const char *json,
                           size_t count);
/* Reports what was left out of `kind`, whose payloads these were, and frees them. */
void nsys_payloads_finish(struct nsys_payloads *payloads, struct table_reader *reader, enum event_kind kind);

#endif
