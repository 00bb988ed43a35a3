/* What an importer sends to a sink. The linker sends the importers' calls through overheard.c. */
#ifndef GPUAN_TESTS_FUZZ_OVERHEARD_H
#define GPUAN_TESTS_FUZZ_OVERHEARD_H

#include "importers/importer.h"

struct overheard {
    bool is_read;
    bool has_loss;
    bool is_called_broken; /* a loss speaks of cut or damaged text */
    bool is_novel;         /* some field has a sort of value that it had in no earlier import */
    size_t events[EVENT_KIND_COUNT];
    uint64_t digest; /* of every event and text; not of the losses, which name places in the file */
};

/* Decodes the input into a sink that stores nothing, which is many times faster than one that does. */
struct overheard overheard_from(const struct importer *importer, const struct input *input,
                                struct error *err);

#endif
