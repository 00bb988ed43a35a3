/* Everything that goes to standard error, and the exit codes. Messages are made safe for a terminal. */
#ifndef GPUAN_CLI_CONSOLE_H
#define GPUAN_CLI_CONSOLE_H

#include "engine/base/listener.h"

#include <stddef.h>

enum exit_code { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_NO_DATA = 3, EXIT_GATE_FAILED = 4 };

void console_set_quiet(bool quiet);

/* Silenced by console_set_quiet. */
void console_notice(const char *format, ...) PRINTF_LIKE(1, 2);
void console_warning(const char *format, ...) PRINTF_LIKE(1, 2);
/* A line with no prefix. */
void console_echo(const char *text);
/* Prints the error, and returns the exit code for it. */
int console_fail(const struct error *err);

/* Prints a layer's notices and warnings, and shows the progress of its imports. */
extern const struct listener console_listener;

/* The columns of the terminal at `fd`; 0 if it is none. */
size_t console_width(int fd);
/* Writes text to standard output, and returns the exit code. */
int console_print(const char *text);

#endif
