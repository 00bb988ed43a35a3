#include "cli/complete/offers.h"

#include "engine/base/text.h"
#include "engine/output/format.h"

#include <ctype.h>

void offers_add(struct offers *offers, const char *choice, const char *description)
{
    if (starts_with(choice, offers->rest))
        buffer_format(&offers->choices, "%s\t%.*s\n", choice, (int)strcspn(description, "\t\n"), description);
}

/* Moves on to the last item of a list, and then to its last argument. Returns the item's name if it has
 * an argument, or else NULL. */
static const char *skip_finished_items(struct offers *offers)
{
    const char *comma = strrchr(offers->rest, ','), *item = comma ? comma + 1 : offers->rest;
    const char *colon = strrchr(item, ':');
    offers->rest = colon ? colon + 1 : item;
    return colon ? pool_format(&offers->line->pool, "%.*s", (int)strcspn(item, ":"), item) : NULL;
}

/* "" on any failure: a key press is no time to complain. */
static char *ask_catalog(struct offers *offers, const char *function, const char *argument)
{
    struct report_options options = {0};
    struct buffer answer = {0};
    struct error err;
    offers->setup.time_limit = "2";
    bool ok = report_setup_apply(&offers->setup, offers->line, &options) &&
              report_catalog(&options, function, argument, &answer, &err);
    char *text = pool_format(&offers->line->pool, "%s", ok ? buffer_string(&answer) : "");
    buffer_free(&answer);
    return text;
}

/* A report's help starts "NAME[:flag][:argument=VALUE] -- Title". */
static void add_report_arguments(struct offers *offers, const char *report)
{
    char *help = ask_catalog(offers, "help", report);
    help[strcspn(help, " ")] = 0;
    for (const char *next = help; (next = strstr(next, "[:"));) {
        next += 2;
        int size = (int)strcspn(next, "=]");
        offers_add(offers, pool_format(&offers->line->pool, "%.*s", size + (next[size] == '='), next), "");
    }
}

/* Each line of the list is "  NAME, OLD_NAME   Title". */
static void add_listed(struct offers *offers, const char *list, bool old_names)
{
    char *lines = pool_format(&offers->line->pool, "%s", list);
    for (char *line; (line = strsep(&lines, "\n")) && *line == ' ';) {
        struct string_list names = {0};
        for (bool has_more = true; has_more; line += strspn(line, ", ")) {
            line += strspn(line, " ");
            int size = (int)strcspn(line, ", ");
            string_list_add(&names, pool_format(&offers->line->pool, "%.*s", size, line),
                            &offers->line->pool);
            line += size;
            has_more = *line == ',';
        }
        for (size_t i = old_names; i < (old_names ? names.count : 1); i++)
            offers_add(offers, names.items[i], line);
    }
}

void offers_add_reports(struct offers *offers, bool only_rules, bool is_list)
{
    const char *report = is_list ? skip_finished_items(offers) : NULL;
    if (report) {
        add_report_arguments(offers, report);
    } else if (*offers->rest == '.' || strchr(offers->rest, '/')) {
        offers->kind = "files";
    } else {
        const char *list = ask_catalog(offers, only_rules ? "help_rules" : "help", NULL);
        add_listed(offers, list, false);
        if (!offers->choices.size)
            add_listed(offers, list, true);
        if (!offers->choices.size && only_rules) /* any report may be named as a rule */
            add_listed(offers, ask_catalog(offers, "help", NULL), false);
    }
}

static void add_formats(struct offers *offers, bool is_list)
{
    const char *name = is_list ? skip_finished_items(offers) : NULL;
    for (const struct format *const *format = formats; *format; format++) {
        if (!name)
            offers_add(offers, (*format)->name, (*format)->summary);
        else if (strcmp(name, (*format)->name) == 0)
            for (const char *const *argument = (*format)->arguments; *argument; argument++)
                if (islower((unsigned char)**argument))
                    offers_add(offers, *argument, "");
    }
    for (size_t i = 0; name && format_shared_argument(i); i++)
        offers_add(offers, format_shared_argument(i), "");
}

/* In a value's name, such as "all|none|N,...", words that start in lower case stand for themselves. */
static void add_literals(struct offers *offers, const char *value)
{
    if (strchr(value, ','))
        skip_finished_items(offers);
    char *words = pool_format(&offers->line->pool, "%s", value);
    for (char *word; (word = strsep(&words, "|,"));) {
        word[strcspn(word, "[")] = 0;
        if (islower((unsigned char)*word))
            offers_add(offers, word, "");
    }
}

static bool is(const char *text, const char *wanted)
{
    return strcmp(text, wanted) == 0;
}

void offers_add_values(struct offers *offers, const struct option_spec *spec)
{
    const char *name = spec->name, *value = options_value_name(spec);
    if (!value)
        return;
    if (is(name, "report") || is(name, "rule"))
        offers_add_reports(offers, is(name, "rule"), true);
    else if (is(name, "help-reports") || is(name, "help-rules") || is(value, "REPORT"))
        offers_add_reports(offers, is(name, "help-rules"), false);
    else if (is(name, "format") || is(name, "help-formats"))
        add_formats(offers, is(name, "format"));
    else if (is(name, "output") || is(value, "FILE") || is(value, "SCRIPT"))
        offers->kind = "files";
    else if (is(value, "FOLDER"))
        offers->kind = "folders";
    else
        add_literals(offers, value);
    if (is(value, "NAME|ALL"))
        offers_add(offers, "ALL", "Describe them all");
}
