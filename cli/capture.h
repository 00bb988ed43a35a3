/* A capture named on the command line, open for reading. */
#ifndef GPUAN_CLI_CAPTURE_H
#define GPUAN_CLI_CAPTURE_H

#include "cli/options.h"
#include "engine/store/store.h"

struct capture {
    const char *name; /* for messages */
    struct input input;
    struct store *store;
    bool lost_data; /* in anything warned of so far */
};

struct capture_options {
    bool import_afresh;
    const char *sqlite; /* where the export of an Nsight Systems report is, or is to go */
};

/* The one operand that names the capture; or NULL, having complained. */
const char *capture_operand(const struct command_line *line);

/* The path without its extension. */
const char *capture_stem(const char *path, struct pool *pool);

/* `capture` must stay in place until it is closed, which is safe after a failure too. */
bool capture_open(struct capture *capture, const char *path, const struct capture_options *options,
                  struct error *err);
/* Prints the warnings about what has been read, each once. */
bool capture_warn(struct capture *capture, struct error *err);
/* Fails if writing `path` would change the capture. */
bool capture_protect(const struct capture *capture, const char *path, struct error *err);
void capture_close(struct capture *capture);

#endif
