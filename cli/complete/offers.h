/* What may be typed at the cursor, in the form that the scripts in packaging/completions/ read.
 *
 * The first line is a kind, a tab, and the start of the word that stays as it is, such as "--report=a,".
 * After the kind "words", each line is a choice for the rest of the word, a tab and its description.
 * For "files" and "folders", the shell offers its own. "program" has a number after the tab: the
 * word, counted from 0 at gpuan's command, at which another program's command line starts. */
#ifndef GPUAN_CLI_COMPLETE_OFFERS_H
#define GPUAN_CLI_COMPLETE_OFFERS_H

#include "cli/reporting/report_setup.h"

struct offers {
    const char *kind;
    const char *word; /* up to the cursor */
    const char *rest; /* the end of `word` that the choices replace */
    struct buffer choices;
    struct report_setup setup; /* says where the user's reports are */
    struct command_line *line; /* of the command that is being typed */
};

/* Drops a choice that does not start with `rest`. */
void offers_add(struct offers *offers, const char *choice, const char *description);
/* `is_list` allows commas and arguments. */
void offers_add_reports(struct offers *offers, bool only_rules, bool is_list);
/* The values of an option, as its name or its value's name tells. */
void offers_add_values(struct offers *offers, const struct option_spec *spec);

#endif
