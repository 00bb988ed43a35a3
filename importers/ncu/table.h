/* Finds the metrics in what Nsight Compute printed, in either layout: a row for each metric of each launch,
 * or with `--page raw` a row for each launch, under a row of units. */
#ifndef GPUAN_IMPORTERS_NCU_TABLE_H
#define GPUAN_IMPORTERS_NCU_TABLE_H

#include "engine/base/memory.h"
#include "importers/csv/bad_rows.h"

enum ncu_column {
    NCU_ID,
    NCU_PID,
    NCU_PROGRAM,
    NCU_KERNEL,
    NCU_CONTEXT,
    NCU_STREAM,
    NCU_BLOCK,
    NCU_GRID,
    NCU_DEVICE,
    NCU_CAPABILITY,
    NCU_SECTION,
    NCU_METRIC,
    NCU_UNIT,
    NCU_VALUE,
    NCU_COLUMN_COUNT
};

/* Texts are never NULL, and last until the next row. */
struct ncu_metric {
    const char *section, *name, *unit, *value;
};

struct ncu_table {
    struct records *records;
    const char *path;
    char delimiter;
    uint64_t header_count;          /* files that were joined have several */
    size_t width;                   /* of the header */
    int places[NCU_COLUMN_COUNT];   /* -1 for a column that it lacks */
    const char **names, **units;    /* in the raw layout, of each column; NULL for one that is no metric */
    bool awaits_units, lacks_units; /* the first, until the header's first launch */
    uint64_t units_line;            /* of the header's row of units, or 0 */
    struct pool pool;               /* of the header */
    const struct record *row;       /* NULL at the end */
    bool has_messages;              /* a line such as ==PROF== was seen */
    char first_error[240];          /* the first ==ERROR== line, or "" */
    struct bad_rows bad;
};

/* The table needs closing after a failure too. */
bool ncu_table_open(struct ncu_table *table, const struct input *input, struct error *err);
/* Whether a header or a message of ncu's comes early in the file. It may pass over lines. */
bool ncu_table_is_one(struct ncu_table *table);
/* Moves to the next row of a launch, passing over messages and the program's own output. */
bool ncu_table_next(struct ncu_table *table, struct error *err);
/* "" if the header or the row lacks it. */
const char *ncu_table_cell(const struct ncu_table *table, enum ncu_column column);
/* The row's next metric that has a value. `cursor` starts as 0. False after the last. */
bool ncu_table_metric(const struct ncu_table *table, size_t *cursor, struct ncu_metric *metric);
void ncu_table_close(struct ncu_table *table);

#endif
