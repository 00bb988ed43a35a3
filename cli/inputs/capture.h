/* A capture named on the command line, open for reading: one input, or the ranks of one job. */
#ifndef GPUAN_CLI_INPUTS_CAPTURE_H
#define GPUAN_CLI_INPUTS_CAPTURE_H

#include "cli/options.h"
#include "engine/store/store.h"

struct capture_options {
    bool import_afresh;
    const char *sqlite; /* where the export of an Nsight Systems report is, or is to go */
    size_t jobs;        /* processes that may import at once; 0 for one a processor */
};

#define JOBS_OPTION(target)                                                \
    {                                                                      \
        "jobs", 'j', OPTION_COUNT, target, "N",                            \
            "Import N inputs at once. Default: one a processor, up to 16." \
    }

struct capture_member {
    struct input input;
    struct store *store;
};

struct capture {
    const char *name; /* for messages */
    struct store *store;
    struct capture_member *members;
    size_t member_count;
    bool lost_data; /* in anything warned of so far */
    struct string_list paths;
    size_t jobs;
    struct dictionary texts;
    struct pool pool;
};

/* The one operand that names the capture; or NULL, having complained. */
const char *capture_operand(const struct command_line *line);

/* The path without its extension. */
const char *capture_stem(const char *path, struct pool *pool);

/* `capture` must stay in place until it is closed, which is safe after a failure too. */
bool capture_open(struct capture *capture, const char *path, const struct capture_options *options,
                  struct error *err);
/* The same for one or more operands, each a file or a folder of them, pooled as the ranks of one job. */
bool capture_open_job(struct capture *capture, const struct string_list *operands,
                      const struct capture_options *options, struct error *err);
/* Prints the warnings about what has been read, each once. */
bool capture_warn(struct capture *capture, struct error *err);
/* Fails if writing `path` would change the capture. */
bool capture_protect(const struct capture *capture, const char *path, struct error *err);
void capture_close(struct capture *capture);

#endif
