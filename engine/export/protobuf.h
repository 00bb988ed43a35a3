/* Writes the Protocol Buffers wire format. */
#ifndef GPUAN_EXPORT_PROTOBUF_H
#define GPUAN_EXPORT_PROTOBUF_H

#include "engine/base/buffer.h"

#include <stdint.h>

/* For every integer type but the zigzag and fixed ones. */
void protobuf_integer(struct buffer *out, unsigned field, uint64_t value);
void protobuf_fixed64(struct buffer *out, unsigned field, uint64_t value);

/* A message or string is whatever is added between these two; pass the first's result to the second. */
size_t protobuf_open(struct buffer *out, unsigned field);
void protobuf_close(struct buffer *out, size_t opened);

#endif
