#include "importers/importer.h"

#include "importers/database.h"
#include "importers/other_formats.h"
#include "schema/qdz_format.h"

/* Databases, .qdz files and XPlane profiles are read out of order, so a compressed one is unpacked to a file
 * first. */
static bool probe_packed(const struct input *input)
{
    return input->is_compressed &&
           (database_has_magic(input) || qdz_header_begins(input->head, input->head_size) ||
            xplane_importer.probe(input));
}

static bool decode_packed(const struct input *input, struct sink *sink, struct error *err)
{
    struct input plain;
    if (!input_unpack(input, &plain, err))
        return false;
    const struct importer *importer = importer_for(&plain, err);
    bool ok = importer && importer->decode(&plain, sink, err);
    input_close(&plain);
    return ok;
}

static const struct importer packed_importer = {"compressed file", probe_packed, decode_packed, true};

/* These lists end in NULL. The text in a database could pass for a table, so no importer of text sees one. */
static const struct importer *const database_importers[] = {
    &packed_importer, &gpuan_sqlite_importer, &nsys_importer, &nvprof_importer, &rocpd_importer, NULL};
static const struct importer *const other_importers[] = {
    &packed_importer,         &qdz_importer, &xplane_importer, &kineto_importer,
    &rocprof_tables_importer, &ncu_importer, &csv_importer,    NULL};

static const struct importer *first_to_claim(const struct input *input)
{
    const struct importer *const *importer = database_has_magic(input) ? database_importers : other_importers;
    while (*importer && !(*importer)->probe(input))
        importer++;
    return *importer;
}

const struct importer *importer_for(const struct input *input, struct error *err)
{
    if (input->is_set)
        return &rocprof_tables_importer;
    const char *verdict = other_formats_by_mark(input);
    if (verdict) {
        error_fill(err, ERROR_FAILED, "%s: %s", input->path, verdict);
        return NULL;
    }
    /* A probe whose read fails says no, and the CSV importer reports only a failure that lasts. */
    const struct importer *importer = first_to_claim(input);
    if (!importer && !(importer = first_to_claim(input)))
        other_formats_refuse(input, err);
    return importer;
}
