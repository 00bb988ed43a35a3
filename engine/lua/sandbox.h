/* What a script may use and how it is heard: the part of the Lua host that its callers see. */
#ifndef GPUAN_LUA_SANDBOX_H
#define GPUAN_LUA_SANDBOX_H

#include "engine/base/plain_table.h"

/* A loss is a warning that fails --strict; it has no text if an error that follows says it. A verdict says
 * why a comparison fails its gate. */
enum remark_rank { REMARK_NOTE, REMARK_WARNING, REMARK_LOSS, REMARK_PRINT, REMARK_VERDICT };

struct dictionary;

struct sandbox_options {
    const char *const *folders; /* searched for reports, before the built-in ones */
    size_t folder_count;
    const char *config_folder; /* or NULL */
    /* In bytes, and seconds of processor time; 0 for none. A default holds only where the user's own script
     * or SQL runs, grows with a large capture, and takes the place of the other. */
    size_t memory_limit, default_memory_limit;
    double time_limit, default_time_limit;
    bool has_counters;          /* the view `counters` comes from --counters */
    struct plain_table *tables; /* the user's own, which scripts and SQL read by name */
    size_t table_count;
    /* Short names that are settled beforehand, by the number of the full name; or NULL. */
    const struct dictionary *full_names;
    const char *const *short_names;
    /* Must end the process. Called from a signal handler or any thread, when a step in C is past a limit. */
    void (*abandon)(const char *message);
    void *context;
    /* Hears what a script says to its reader. May be NULL. */
    void (*remark)(void *context, enum remark_rank rank, const char *text);
};

/* The settled short name, or NULL. */
const char *sandbox_short_name(const struct sandbox_options *options, const char *name);

/* Makes the running script fail, if there is one. Safe in a signal handler. */
void sandbox_interrupt(void);
/* Makes SQLite's memory count against the limits. Call it once, before any use of SQLite. */
void sandbox_count_sqlite(void);

#endif
