/* A capture that is open for reading: one input, or the ranks of one job. */
#ifndef GPUAN_CAPTURES_CAPTURE_H
#define GPUAN_CAPTURES_CAPTURE_H

#include "engine/base/listener.h"
#include "engine/base/string_list.h"
#include "engine/store/store.h"

struct capture_options {
    bool import_afresh;
    const char *sqlite;              /* where the export of an Nsight Systems report is, or is to go */
    const struct listener *listener; /* or NULL; it must last as long as the capture */
    const char *source;              /* what the views call a single input; NULL for its file name */
    struct dictionary *texts;        /* another capture's, to share; or NULL */
};

struct capture_member {
    struct input input;
    const struct listener *listener;
    struct store *store;
};

struct capture {
    const char *name; /* for messages */
    struct store *store;
    struct capture_member *members;
    size_t member_count;
    struct capture *counters; /* see capture_join_counters; or NULL */
    bool lost_data;           /* in anything warned of so far */
    struct string_list paths;
    const struct listener *listener;
    struct dictionary texts;
    struct pool pool;
};

/* The path without its extension. */
const char *capture_stem(const char *path, struct pool *pool);

/* `capture` must stay in place until it is closed, which is safe after a failure too. */
bool capture_open(struct capture *capture, const char *path, const struct capture_options *options,
                  struct error *err);
/* The same for one or more operands, each a file or a folder of them, pooled as the ranks of one job. */
bool capture_open_job(struct capture *capture, const struct string_list *operands,
                      const struct capture_options *options, struct error *err);
/* Makes the view `counters` that of other files, which are then warned of, protected and closed with it. */
bool capture_join_counters(struct capture *capture, const struct string_list *operands,
                           const struct capture_options *options, struct error *err);
/* Gives the listener the warnings about what has been read, each once. */
bool capture_warn(struct capture *capture, struct error *err);
/* Fails if writing `path` would change the capture. */
bool capture_protect(const struct capture *capture, const char *path, struct error *err);
void capture_close(struct capture *capture);

#endif
