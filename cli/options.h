/* Command-line options: one table for each command drives getopt_long, the help, the manual page and
 * the shells' completions. */
#ifndef GPUAN_CLI_OPTIONS_H
#define GPUAN_CLI_OPTIONS_H

#include "engine/base/string_list.h"
#include "engine/base/threads.h"

enum option_type {
    OPTION_FLAG,     /* bool */
    OPTION_BOOLEAN,  /* bool: --name, --name=false, or --name false */
    OPTION_TEXT,     /* const char * */
    OPTION_OPTIONAL, /* const char *: the next word if that is no option, else "" */
    OPTION_LIST,     /* struct string_list: one item each time it is given */
    OPTION_COUNT,    /* size_t: 1 or more */
    OPTION_MARK,     /* size_t: 1 more than the operands before it; given once at most */
};

struct option_spec {
    const char *name;
    char letter; /* or 0 */
    enum option_type type;
    void *target;
    const char *value; /* the value's name in the help */
    const char *help;  /* NULL hides the option */
};

#define JOBS_OPTION                                                 \
    {                                                               \
        "jobs", 'j', OPTION_COUNT, &threads_limit, "N",             \
            "Work on N processors at once. Default: all, up to 16." \
    }

struct command_line {
    const char *command;
    const char *usage; /* what follows the command's name */
    const char *description;
    const char *epilogue;
    const struct option_spec *groups[6]; /* each ends with a NULL name; unused groups are NULL */
    bool options_end_at_operand;         /* for a command that runs another */
    char *const *words;                  /* as typed, from the command's name on; ends in NULL */
    struct string_list operands;
    struct pool pool;
};

/* Fills in the targets and operands. Returns -1 to go on, or else the exit code, having printed the
 * help or the error. */
int options_parse(struct command_line *line, int argc, char **argv);

/* Parses the line, calls `run` unless that ends the command, and clears the line's pool. `request` is what
 * the options' targets lie in. Returns the exit code. */
int options_run(struct command_line *line, int argc, char **argv,
                int (*run)(struct command_line *line, void *request), void *request);

/* Gets a command's line and its options, hidden ones too, ending in NULL. Returns an exit code. */
typedef int (*options_inspector)(struct command_line *line, const struct option_spec *const *specs,
                                 void *context);
/* Makes the next options_parse return what `inspector` does, and parse nothing. */
void options_divert(options_inspector inspector, void *context);

bool options_needs_value(const struct option_spec *spec);
/* As the help shows it; NULL if the option takes none. */
const char *options_value_name(const struct option_spec *spec);
/* Whether `word` is the value of the option just before it. */
bool options_takes_word(const struct option_spec *spec, const char *word);

/* Prints a complaint about the command line, and returns the exit code. */
int options_refuse(const struct command_line *line, const char *format, ...) PRINTF_LIKE(2, 3);

/* The one operand that names the capture; or NULL, having complained. */
const char *options_one_capture(const struct command_line *line);

#endif
