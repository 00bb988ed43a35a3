/* gpuan complete WORD...: tells a shell what may follow. The words are those typed after "gpuan", and the
 * last one, which may be empty, ends at the cursor. */
#include "cli/commands.h"
#include "cli/complete/offers.h"
#include "cli/console.h"
#include "engine/base/text.h"
#include "schema/views.h"

#include <stdlib.h>

struct typed {
    char **words; /* from the command's name on */
    int last;
    const struct option_spec *const *specs;
    struct offers offers;
};

static int print_offers(struct offers *offers)
{
    char *text = memory_format("%s\t%.*s\n%s", offers->kind, (int)(offers->rest - offers->word), offers->word,
                               buffer_string(&offers->choices));
    int status = console_print(text);
    free(text);
    buffer_free(&offers->choices);
    return status;
}

/* As getopt_long does, takes any start of a name that only one option has. */
static const struct option_spec *find_long(const struct option_spec *const *specs, const char *name,
                                           size_t size)
{
    const struct option_spec *found = NULL;
    size_t count = 0;
    for (; *specs; specs++) {
        if (strncmp((*specs)->name, name, size) != 0)
            continue;
        if (!(*specs)->name[size])
            return *specs;
        found = *specs;
        count++;
    }
    return count == 1 ? found : NULL;
}

/* The last option in `word`, or NULL. `value` is set to the value in the same word, or NULL. */
static const struct option_spec *find_option(const struct option_spec *const *specs, const char *word,
                                             const char **value)
{
    if (word[1] == '-') {
        const char *equals = strchr(word, '=');
        *value = equals ? equals + 1 : NULL;
        return find_long(specs, word + 2, strcspn(word + 2, "="));
    }
    const struct option_spec *const *spec = specs;
    do {
        word++;
        for (spec = specs; *spec && (*spec)->letter != *word;)
            spec++;
    } while (*spec && word[1] && !options_value_name(*spec));
    *value = word[1] ? word + 1 : NULL;
    return *spec;
}

static void note_value(struct offers *offers, const struct option_spec *spec, const char *value)
{
    if (strcmp(spec->name, "report-dir") != 0)
        return;
    struct pool *pool = &offers->line->pool;
    const char *home = getenv("HOME");
    bool is_in_home = home && starts_with(value, "~/"); /* the shell has not expanded it yet */
    string_list_add(&offers->setup.folders, is_in_home ? pool_format(pool, "%s%s", home, value + 1) : value,
                    pool);
}

static void offer_operands(struct offers *offers)
{
    const struct command_line *line = offers->line;
    if (strcmp(line->command, "report") == 0 && !line->operands.count) {
        char *forms = pool_format(&offers->line->pool, "%s", line->usage);
        for (char *form; (form = strsep(&forms, "|"));) {
            form += strspn(form, " ");
            offers_add(offers, strsep(&form, " "), "");
        }
    } else if (strcmp(line->command, "report") == 0) {
        if (line->operands.count == 1 && strcmp(line->operands.items[0], "show") == 0)
            offers_add_reports(offers, false, false);
    } else if (strcmp(line->command, "schema") == 0) {
        for (int number = 0; number < VIEW_COUNT; number++) {
            struct view view;
            view_describe(number, &view);
            offers_add(offers, view.name, view.meaning);
        }
    } else if (strcmp(line->usage, "[OPTION...]") != 0) {
        offers->kind = "files";
    }
}

static void offer_options(struct typed *typed)
{
    struct offers *offers = &typed->offers;
    const char *value = NULL;
    const struct option_spec *given =
        offers->word[1] ? find_option(typed->specs, offers->word, &value) : NULL;
    if (given && value) {
        offers->rest = value;
        offers_add_values(offers, given);
        return;
    }
    if (given && given->help && offers->word[1] != '-')
        offers_add(offers, offers->word, given->help);
    for (const struct option_spec *const *spec = typed->specs; *spec; spec++)
        if ((*spec)->help)
            offers_add(offers, pool_format(&offers->line->pool, "--%s", (*spec)->name), (*spec)->help);
    offers_add(offers, "--help", "Describe this command.");
}

static int complete_command_line(struct command_line *line, const struct option_spec *const *specs,
                                 void *context)
{
    struct typed *typed = context;
    struct offers *offers = &typed->offers;
    const struct option_spec *open = NULL; /* the option just passed, if it has no value yet */
    bool options_ended = false;
    typed->specs = specs;
    offers->line = line;
    int at = 1;
    for (; at < typed->last; at++) {
        const char *word = typed->words[at], *value = NULL;
        if (open && options_takes_word(open, word)) {
            value = word;
        } else if (!options_ended && strcmp(word, "--") == 0) {
            options_ended = true;
            open = NULL;
        } else if (!options_ended && word[0] == '-' && word[1]) {
            open = find_option(specs, word, &value);
        } else if (line->options_end_at_operand) {
            open = NULL;
            options_ended = true;
            break;
        } else {
            string_list_add(&line->operands, word, &line->pool);
            open = NULL;
        }
        if (open && value)
            note_value(offers, open, value);
        open = value ? NULL : open;
    }
    /* After a switch, a file or a program is likelier than true or false. */
    if (open && open->type != OPTION_BOOLEAN && options_takes_word(open, offers->word))
        offers_add_values(offers, open);
    else if (!options_ended && *offers->word == '-')
        offer_options(typed);
    else if (line->options_end_at_operand)
        return console_print(pool_format(&line->pool, "program\t%d\n", at));
    else
        offer_operands(offers);
    return print_offers(offers);
}

int command_complete(int argc, char **argv)
{
    const char *word = argc > 1 ? argv[argc - 1] : "";
    struct typed typed = {argv + 1, argc - 2, .offers = {.kind = "words", .word = word, .rest = word}};
    const struct command *command = argc > 2 ? command_named(argv[1]) : NULL;
    if (command && command->summary)
        return command_inspect(command, complete_command_line, &typed);
    if (argc <= 2 || (argc == 3 && strcmp(argv[1], "help") == 0))
        for (command = commands; command->summary; command++)
            offers_add(&typed.offers, command->name, command->summary);
    if (argc == 2 && *word == '-') {
        offers_add(&typed.offers, "--help", "List the commands");
        offers_add(&typed.offers, "--version", "Print the version");
    }
    return print_offers(&typed.offers);
}
