/* Reads a large table on several threads, by ranges of rowids. Private to the scan. */
#ifndef GPUAN_IMPORTERS_TABLE_SPLIT_H
#define GPUAN_IMPORTERS_TABLE_SPLIT_H

#include "importers/table_piece.h"

typedef bool piece_taker(void *context, const struct table_piece *piece);

/* Gives `take` the table's pieces in stored order, on the calling thread, and returns whether it gave all.
 * It stops, with no error, if `take` fails or at the first piece that is in any doubt: one with gaps in its
 * rowids, or that could not be read. A plain scan must then go on from there, and will meet any damage. */
bool table_split_scan(struct database *database, const struct table_plan *plan, int64_t last_rowid,
                      piece_taker *take, void *context);

#endif
