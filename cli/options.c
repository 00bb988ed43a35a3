#include "cli/options.h"

#include "cli/console.h"
#include "engine/base/buffer.h"
#include "engine/base/nearest.h"
#include "engine/base/text.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_OPTIONS = 192, FIRST_LONG_ONLY = 256, HELP_INDENT = 32, HELP_WIDTH = 100 };

struct parser {
    struct command_line *line;
    const struct option_spec *specs[MAX_OPTIONS + 1];
    size_t count;
    struct option table[MAX_OPTIONS + 1];
    char letters[3 * MAX_OPTIONS];
    int argc;
    char **argv;
};

static struct {
    options_inspector inspector;
    void *context;
} diversion;

void options_divert(options_inspector inspector, void *context)
{
    diversion.inspector = inspector;
    diversion.context = context;
}

int options_refuse(const struct command_line *line, const char *format, ...)
{
    struct error err = {.code = ERROR_USAGE};
    va_list args;
    va_start(args, format);
    vsnprintf(err.message, sizeof err.message, format, args);
    va_end(args);
    error_fill(&err, ERROR_USAGE, "%s (see gpuan %s --help)", err.message, line->command);
    return console_fail(&err);
}

static int value_rule(const struct option_spec *spec)
{
    if (spec->type == OPTION_FLAG || spec->type == OPTION_MARK)
        return no_argument;
    return spec->type == OPTION_BOOLEAN || spec->type == OPTION_OPTIONAL ? optional_argument
                                                                         : required_argument;
}

bool options_needs_value(const struct option_spec *spec)
{
    return value_rule(spec) == required_argument;
}

const char *options_value_name(const struct option_spec *spec)
{
    return value_rule(spec) == no_argument ? NULL : spec->type == OPTION_BOOLEAN ? "true|false" : spec->value;
}

static void describe_option(struct buffer *out, const struct option_spec *spec)
{
    size_t start = out->size;
    buffer_format(out, spec->letter ? "  -%c, " : "     %c", spec->letter ? spec->letter : ' ');
    buffer_format(out, "--%s", spec->name);
    if (options_value_name(spec))
        buffer_format(out, options_needs_value(spec) ? " %s" : " [%s]", options_value_name(spec));
    size_t column = out->size - start;
    for (const char *word = spec->help; *word; word += strspn(word, " ")) {
        size_t size = strcspn(word, " ");
        if (word == spec->help ? column >= HELP_INDENT - 1 : column + 1 + size > HELP_WIDTH) {
            buffer_byte(out, '\n');
            column = 0;
        }
        size_t padding = column < HELP_INDENT ? HELP_INDENT - column : 1;
        buffer_repeat(out, ' ', padding);
        buffer_add(out, word, size);
        column += padding + size;
        word += size;
    }
    buffer_byte(out, '\n');
}

static int print_help(const struct parser *parser)
{
    const struct command_line *line = parser->line;
    struct buffer help = {0};
    buffer_format(&help, "usage: gpuan %s %s\n\n%s\n\nOptions:\n", line->command, line->usage,
                  line->description);
    for (size_t i = 0; i < parser->count; i++)
        if (parser->specs[i]->help)
            describe_option(&help, parser->specs[i]);
    if (line->epilogue)
        buffer_format(&help, "\n%s\n", line->epilogue);
    int status = console_print(buffer_string(&help));
    buffer_free(&help);
    return status;
}

static void add_spec(struct parser *parser, const struct option_spec *spec)
{
    int has_value = value_rule(spec);
    parser->table[parser->count] = (struct option){
        spec->name, has_value, NULL, spec->letter ? spec->letter : FIRST_LONG_ONLY + (int)parser->count};
    parser->specs[parser->count++] = spec;
    if (spec->letter)
        snprintf(parser->letters + strlen(parser->letters), 4, "%c%.*s", spec->letter, has_value, "::");
}

static bool is_boolean(const char *text)
{
    return strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0;
}

bool options_takes_word(const struct option_spec *spec, const char *word)
{
    if (spec->type == OPTION_BOOLEAN)
        return is_boolean(word);
    return spec->type == OPTION_OPTIONAL ? *word != '-' : options_needs_value(spec);
}

static int store_value(struct parser *parser, const struct option_spec *spec, const char *value)
{
    const char *next = optind < parser->argc ? parser->argv[optind] : NULL;
    if (!value && next && options_takes_word(spec, next))
        value = parser->argv[optind++];
    if (spec->type == OPTION_BOOLEAN && value && !is_boolean(value + (*value == '=')))
        return options_refuse(parser->line, "--%s takes true or false, not '%s'", spec->name, value);
    size_t count =
        spec->type == OPTION_COUNT && value && strlen(value) < 10 && !value[strspn(value, "0123456789")]
            ? strtoul(value, NULL, 10)
            : 0;
    if (spec->type == OPTION_COUNT && !count)
        return options_refuse(parser->line, "--%s takes a whole number from 1, not '%s'", spec->name,
                              value ? value : "");
    if (spec->type == OPTION_MARK && *(size_t *)spec->target)
        return options_refuse(parser->line, "--%s divides the operands in two, so give it once", spec->name);
    if (spec->type == OPTION_COUNT || spec->type == OPTION_MARK)
        *(size_t *)spec->target = count ? count : parser->line->operands.count + 1;
    else if (spec->type == OPTION_FLAG || spec->type == OPTION_BOOLEAN)
        *(bool *)spec->target = !value || strcasecmp(value + (*value == '='), "true") == 0;
    else if (spec->type == OPTION_LIST)
        string_list_add(spec->target, value, &parser->line->pool);
    else
        *(const char **)spec->target = value ? value : "";
    return -1;
}

static int refuse_option(const struct parser *parser, int code, const char *word)
{
    if (code == ':')
        return options_refuse(parser->line, "%s needs a value", word);
    if (!starts_with(word, "--"))
        return options_refuse(parser->line, "unknown option '-%c'", optopt);
    int size = (int)strcspn(word, "=");
    if (optopt)
        return options_refuse(parser->line, "%.*s takes no value", size, word);
    struct nearest nearest = {.wanted = pool_format(&parser->line->pool, "%.*s", size, word)};
    for (size_t i = 0; i < parser->count; i++)
        nearest_offer(&nearest, pool_format(&parser->line->pool, "--%s", parser->specs[i]->name));
    return options_refuse(parser->line, "unknown option '%s'%s", nearest.wanted, nearest_hint(&nearest));
}

int options_parse(struct command_line *line, int argc, char **argv)
{
    const char *help_topic = NULL;
    const struct option_spec help = {"help", 'h', OPTION_OPTIONAL, &help_topic, "TOPIC", NULL};
    struct parser parser = {
        .line = line, .argc = argc, .argv = argv, .letters = {line->options_end_at_operand ? '+' : '-', ':'}};
    for (size_t g = 0; g < COUNT_OF(line->groups); g++)
        for (const struct option_spec *spec = line->groups[g]; spec && spec->name; spec++)
            add_spec(&parser, spec);
    add_spec(&parser, &help);
    line->words = argv;
    if (diversion.inspector) {
        options_inspector inspector = diversion.inspector;
        diversion.inspector = NULL;
        return inspector(line, parser.specs, diversion.context);
    }
    optind = 0;
    for (;;) {
        const char *word = argv[optind ? optind : 1];
        int code = getopt_long(argc, argv, parser.letters, parser.table, NULL), status = -1;
        if (code == -1)
            break;
        if (code == 1)
            string_list_add(&line->operands, optarg, &line->pool);
        else if (code == '?' || code == ':')
            return refuse_option(&parser, code, word);
        for (size_t i = 0; i < parser.count; i++)
            if (parser.table[i].val == code)
                status = store_value(&parser, parser.specs[i], optarg);
        if (status >= 0 || help_topic)
            return help_topic ? print_help(&parser) : status;
    }
    while (optind < argc)
        string_list_add(&line->operands, argv[optind++], &line->pool);
    return -1;
}

int options_run(struct command_line *line, int argc, char **argv,
                int (*run)(struct command_line *line, void *request), void *request)
{
    int status = options_parse(line, argc, argv);
    if (status < 0)
        status = run(line, request);
    pool_clear(&line->pool);
    return status;
}

const char *options_one_capture(const struct command_line *line)
{
    if (line->operands.count == 1)
        return line->operands.items[0];
    if (line->operands.count)
        options_refuse(line, "name one capture, not both '%s' and '%s'", line->operands.items[0],
                       line->operands.items[1]);
    else
        options_refuse(line, "name a capture to read");
    return NULL;
}
