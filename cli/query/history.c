#include "cli/query/history.h"

#include "cli/console.h"
#include "engine/base/memory.h"
#include "engine/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_ENTRIES = 1000 };

static char *history_path(void)
{
    const char *state_home = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (state_home && *state_home == '/')
        return memory_format("%s/gpuan/query_history", state_home);
    return home && *home == '/' ? memory_format("%s/.local/state/gpuan/query_history", home) : NULL;
}

static History *load_entries(const char *path)
{
    History *entries = history_init();
    HistEvent event;
    history(entries, &event, H_SETSIZE, MAX_ENTRIES);
    history(entries, &event, H_SETUNIQUE, 1);
    if (path)
        history(entries, &event, H_LOAD, path);
    return entries;
}

void shell_history_open(struct shell_history *recall)
{
    recall->path = history_path();
    recall->entries = load_entries(recall->path);
}

static void make_folders_above(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
}

static bool save_entry(char *path, const char *entry)
{
    make_folders_above(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    flock(fd, LOCK_EX);
    History *saved = load_entries(path);
    HistEvent event;
    history(saved, &event, H_ENTER, entry);
    bool ok = history(saved, &event, H_SAVE, path) >= 0;
    int cause = errno;
    history_end(saved);
    close(fd);
    errno = cause;
    return ok;
}

/* The editor works on one line, so lines are joined wherever that keeps the meaning. */
static void join_lines(char *text)
{
    bool in_string = false, in_comment = false;
    for (char *at = text; *at; at++) {
        in_comment |= !in_string && starts_with(at, "--");
        in_string ^= !in_comment && *at == '\'';
        if (*at == '\n' && !at[1])
            *at = '\0';
        else if (*at == '\n' && in_comment)
            in_comment = false;
        else if (*at == '\n' && !in_string)
            *at = ' ';
    }
}

void shell_history_add(struct shell_history *recall, const char *text)
{
    char *entry = memory_string(text);
    join_lines(entry);
    HistEvent event;
    history(recall->entries, &event, H_ENTER, entry);
    if (recall->path && !save_entry(recall->path, entry)) {
        console_warning("%s: %s; the history will not be kept", recall->path, strerror(errno));
        free(recall->path);
        recall->path = NULL;
    }
    free(entry);
}

void shell_history_close(struct shell_history *recall)
{
    history_end(recall->entries);
    free(recall->path);
}
