/* The block header and the limits of the .qdz format, as docs/reference/qdz-format.md specifies them. */
#ifndef GPUAN_SCHEMA_QDZ_FORMAT_H
#define GPUAN_SCHEMA_QDZ_FORMAT_H

#include "schema/events.h"

enum {
    QDZ_VERSION = 1,
    QDZ_HEADER_BYTES = 64,
    QDZ_SIGNATURE_AT = 8,
    QDZ_SIGNATURE_BYTES = 4,
    QDZ_TAIL_BYTES = 4,

    QDZ_MAX_HEADER_BYTES = 1024,
    QDZ_MAX_EVENTS = 1 << 16,
    QDZ_MAX_STRINGS = 1 << 16,
    QDZ_MAX_LOOKUPS = 4,
    QDZ_MAX_TREE_ROWS = 1 << 16,
    QDZ_MAX_CONTENT_BYTES = 32 << 20,
    QDZ_MAX_PAYLOAD_BYTES = 33 << 20,
    /* The writer cuts a text short that is longer, or that would take a block's texts past the second limit,
     * so that any one event fits a block. */
    QDZ_MAX_TEXT_BYTES = 4 << 20,
    QDZ_MAX_BLOCK_TEXT_BYTES = 24 << 20,
};

#define QDZ_SIGNATURE "\x89QDZ"

enum qdz_flag {
    QDZ_OPEN_RANGES = 1,  /* the block holds the ranges that were open when it was written */
    QDZ_CONTINUED = 2,    /* and adds to the set in the block before, which was full */
    QDZ_MORE_FOLLOWS = 4, /* the writer will write again, so a file that ends here is incomplete */
    QDZ_OBSERVER = 8,     /* the writer tells of processes that may have writers of their own */
};

enum qdz_status {
    QDZ_OK,
    QDZ_END,
    QDZ_CUT,
    QDZ_DAMAGED,
    QDZ_TOO_NEW,
    QDZ_READ_FAILED, /* errno has the cause */
    QDZ_NO_MEMORY,
};

struct qdz_header {
    uint64_t writer_id;
    int64_t origin_ns;  /* since 1970, or VALUE_NULL */
    int64_t reached_ns; /* from the origin, or VALUE_NULL */
    uint32_t size;      /* of the header itself */
    uint32_t version;
    uint32_t kind_number;
    uint32_t flags;
    uint32_t event_count;
    uint32_t sequence;
    uint32_t payload_size;
    unsigned char payload_tail[QDZ_TAIL_BYTES];
};

/* Writes QDZ_HEADER_BYTES. `header->size` is not used. */
void qdz_header_write(const struct qdz_header *header, unsigned char *bytes);

/* Gives QDZ_OK, QDZ_DAMAGED, or QDZ_TOO_NEW with only `size` and `version` filled in. */
enum qdz_status qdz_header_parse(const unsigned char *bytes, size_t available, struct qdz_header *header);

/* Whether `bytes` agree, as far as they go, with the way that every header of this version starts. */
bool qdz_header_begins(const unsigned char *bytes, size_t available);

#endif
