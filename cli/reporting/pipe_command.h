/* A program that reads a table on its standard input: the output "@COMMAND". No shell is involved. */
#ifndef GPUAN_CLI_REPORTING_PIPE_COMMAND_H
#define GPUAN_CLI_REPORTING_PIPE_COMMAND_H

#include "engine/base/error.h"

#include <sys/types.h>

struct pipe_command {
    const char *text;
    pid_t pid;
    int fd;
};

/* `text` is split at white space, with no quoting or expansion. */
bool pipe_command_start(struct pipe_command *command, const char *text, struct error *err);
/* Waits for the program. Fails if `ok` is false, or if the program did. */
bool pipe_command_finish(const struct pipe_command *command, bool ok, struct error *err);

#endif
