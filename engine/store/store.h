/* An open capture. Its views are frames whose columns are imported, read from the cache or worked out
 * when something first needs them. Frames live as long as the store. */
#ifndef GPUAN_STORE_STORE_H
#define GPUAN_STORE_STORE_H

#include "engine/io/input.h"
#include "engine/store/sink.h"
#include "engine/table/frame.h"
#include "schema/views.h"

struct store_options {
    const struct input *input; /* must outlive the store */
    bool (*decode)(const struct input *input, struct sink *sink, struct error *err);
    bool is_one_pass;   /* see struct importer */
    bool import_afresh; /* ignore what the cache holds */
    const char *source; /* what the views call the input; by default, its file name */
    /* Optional. Numbers the texts, in common with the other stores of a job; must outlive the store. */
    struct dictionary *texts;
    void *context;
    /* Optional. Called with a fraction from 0 to 1 during an import of `kinds`, and with -1 when it ends. */
    void (*progress)(void *context, kind_set kinds, double fraction);
    /* Optional. Hears of trouble that costs only time. */
    void (*notice)(void *context, const char *message);
};

struct store;

struct store *store_open(const struct store_options *options, struct error *err);
/* The ranks of one job, as one store whose views hold the rows of all, on one clock where their origins
 * are known. The members share their texts, and outlive the result. `prefetch` is optional: it is told of
 * kinds that some member has yet to import, and may import them by other means, such as in parallel. */
struct store *store_open_job(struct store *const *members, size_t count,
                             void (*prefetch)(void *context, kind_set kinds), void *context,
                             struct error *err);
void store_close(struct store *store);

/* A view's ready `process` column as it is in a job, of whose `count` inputs its own is number `index`. */
struct column *store_pool_processes(struct workspace *space, struct column *processes, int view, size_t index,
                                    size_t count, struct error *err);

struct dictionary *store_texts(struct store *store);
/* Whether what has been imported is on disk, for later commands. */
bool store_is_kept(const struct store *store);
/* For one store among many, between uses: see cache_release. */
void store_release_cache(struct store *store);

/* Imports these kinds in one pass. Only ever an optimisation. */
bool store_import(struct store *store, kind_set kinds, struct error *err);

/* Imports everything, and works out the links between events, so that no later command has to. */
bool store_complete(struct store *store, struct error *err);
/* The kinds whose views have been read. */
kind_set store_kinds_read(const struct store *store);

/* The value of a setting of the capture, or NULL if it has none. */
bool store_setting(struct store *store, const char *name, const char **value, struct error *err);

/* When the capture began, since 1970, and how long it lasted; for a job, from its first member's start to its
 * last one's end. Either may be VALUE_NULL. */
bool store_clock(struct store *store, int64_t *origin_ns, int64_t *end_ns, struct error *err);

/* The records that api_calls leaves out, each being a second one of a call. That view must have been read. */
size_t store_repeated_calls(const struct store *store);

/* All of a view, by its number in schema/views.h. */
const struct frame *store_view(struct store *store, int view, struct error *err);

/* From now on the view is `frame`, which has the store's texts and lasts while the store is read. */
void store_replace_view(struct store *store, int view, const struct frame *frame);

/* Keeps a copy of `frame`, which has the store's texts, for later reports of this command, and returns it. */
const struct frame *store_share(struct store *store, const char *key, const struct frame *frame,
                                struct error *err);
/* What was shared under `key`, or NULL. */
const struct frame *store_shared(const struct store *store, const char *key);

/* Passes on each warning that concerns the capture, or a kind read so far, and was not passed on
 * before. `lost` tells lost data from mere oddities. A job passes on only its own, not its members'. */
bool store_warn(struct store *store, void (*warn)(void *context, const char *message, bool lost),
                void *context, struct error *err);

#endif
