/* What gpuan stats and gpuan analyze have in common, which is all but their words. */
#ifndef GPUAN_CLI_REPORTING_REPORT_COMMAND_H
#define GPUAN_CLI_REPORTING_REPORT_COMMAND_H

#include "cli/reporting/reporting.h"

/* `line` has the command's own options as its first group, and `reporting` is their target. Runs the
 * reports asked for, or else the command's default set, and returns the exit code. */
int report_command_run(struct reporting *reporting, struct command_line *line, int argc, char **argv);

#endif
