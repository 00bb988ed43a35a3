/* Reading .qdz files: a scanner finds the blocks, and a decoder turns one into events.
 * Both take any bytes safely, check every allocation and keep no global state. */
#ifndef GPUAN_SCHEMA_QDZ_READER_H
#define GPUAN_SCHEMA_QDZ_READER_H

#include "schema/event_batch.h"
#include "schema/qdz_format.h"

/* Reads exactly `size` bytes, or fails with errno set. */
bool qdz_read_at(int fd, uint64_t offset, void *bytes, size_t size);

/* A block, or a stretch of a file where one should be. */
struct qdz_block {
    uint64_t offset;
    uint64_t number; /* counts from 1 within the file */
    bool has_header;
    struct qdz_header header;
};

enum { QDZ_WINDOW_BYTES = 4096 };

/* Set `fd` and `size`, beyond which nothing is read, and zero the rest. */
struct qdz_scanner {
    int fd;
    uint64_t size;
    uint64_t offset;
    uint64_t count;
    uint64_t window_at;
    size_t window_size;
    unsigned char window[QDZ_WINDOW_BYTES];
};

/* Finds the next block without decoding it. QDZ_OK means that all of it is there. After QDZ_CUT and
 * QDZ_DAMAGED, scanning goes on at the next sound header; any other status is the last. */
enum qdz_status qdz_scanner_next(struct qdz_scanner *scanner, struct qdz_block *block);

/* What the headers of one writer's file say. */
struct qdz_summary {
    uint64_t blocks; /* whole ones; `last` is valid if there are any */
    uint64_t faults; /* cut or damaged stretches */
    struct qdz_header last;
    uint32_t next_sequence;            /* the first_sequence for a writer that continues the file */
    uint64_t events[EVENT_KIND_COUNT]; /* open ranges are not counted */
};

/* Gives QDZ_OK, QDZ_TOO_NEW or QDZ_READ_FAILED. */
enum qdz_status qdz_summarize(int fd, uint64_t size, struct qdz_summary *summary);

/* Gives the value that TEXT fields get for a string. `text` has no terminator, and lasts until the
 * decoder's next load. */
typedef int64_t qdz_intern(void *context, const char *text, size_t size);

/* Gives the value that references get for a row of an interned kind. Its texts, and its PARENT_FIELD, hold
 * values that the caller gave before. */
typedef int64_t qdz_intern_row(void *context, enum event_kind kind, const union event *row);

struct qdz_decoder;

struct qdz_decoder *qdz_decoder_new(qdz_intern *intern, void *context);
/* Without this, every event's attributes and stack read as unknown. */
void qdz_decoder_keep_references(struct qdz_decoder *decoder, qdz_intern_row *intern_row);
/* Reads and checks the whole of a block that the scanner gave as QDZ_OK, so that a damaged one yields
 * no event at all. Nor does one of an unknown kind. */
enum qdz_status qdz_decoder_load(struct qdz_decoder *decoder, int fd, const struct qdz_block *block);
/* The two halves of qdz_decoder_load. The first makes no call back, so any thread can do it. If it gave
 * QDZ_OK, the second gives the block's events, which the caller may change until the next block is read. */
enum qdz_status qdz_decoder_read(struct qdz_decoder *decoder, int fd, const struct qdz_block *block);
struct event_batch *qdz_decoder_intern(struct qdz_decoder *decoder);
/* The block's next event, valid until the next call, or NULL. Times are from the block's own origin. */
const union event *qdz_decoder_next(struct qdz_decoder *decoder);
void qdz_decoder_free(struct qdz_decoder *decoder);

#endif
