/* What the events of each kind of plane become. docs/reference/inputs.md has the rules. */
#ifndef GPUAN_IMPORTERS_XPLANE_EVENTS_H
#define GPUAN_IMPORTERS_XPLANE_EVENTS_H

#include "importers/xplane/plane.h"

/* The set that says which XLA op an event belongs to; VALUE_NULL if it names none. */
int64_t xplane_op_attributes(struct xplane_reader *reader, const struct xplane_stats *stats);

/* These fail with the reader's error. */
bool xplane_send_device(struct xplane_reader *reader, struct xplane_plane *plane, int64_t ordinal);
/* `wide_ids` numbers the threads whose ids are 64-bit hashes, throughout the file. Its width is 1. */
bool xplane_send_host(struct xplane_reader *reader, struct xplane_plane *plane, struct tuple_set *wide_ids);

#endif
