/* Command lines, one word a line. After the word "profile" come that command's options. Any other first word
 * stands for a command with an option of every type, which prints its operands as a table. */
#include "cli/console.h"
#include "cli/profile/command_file.h"
#include "cli/profile/request.h"
#include "fuzz.h"
#include "printed.h"

#include <signal.h>
#include <unistd.h>

enum { MAX_WORDS = 100 };

WRAP(console_fail);
WRAP(console_print);
WRAP(console_notice);
WRAP(console_warning);
WRAP(command_file_read);

static size_t complaints, answers;

int wrapped_console_fail(const struct error *err)
{
    REQUIRE(err->code == ERROR_USAGE && *err->message, "not refused as wrong usage: %s", err->message);
    complaints++;
    return EXIT_USAGE;
}

int wrapped_console_print(const char *text)
{
    answers += *text != '\0';
    return EXIT_DONE;
}

void wrapped_console_notice(const char *format, ...)
{
    (void)format;
}

void wrapped_console_warning(const char *format, ...)
{
    (void)format;
}

/* The value of --command-file is the file's text, so that no input names a real file. */
bool wrapped_command_file_read(const char *text, struct string_list *words, struct pool *pool,
                               struct error *err)
{
    struct fuzz_file file = fuzz_file_of(text, strlen(text));
    bool ok = real_command_file_read(file.path, words, pool, err);
    close(file.fd);
    return ok;
}

static void check_status(int status)
{
    REQUIRE(complaints == (status == EXIT_USAGE) && answers == (status == EXIT_DONE) &&
                (status < 0 || complaints || answers),
            "status %d after %zu complaints and %zu answers", status, complaints, answers);
}

static bool run_profile(struct command_line *line, int argc, char **argv)
{
    struct profile_request request;
    line->options_end_at_operand = true;
    int status = request_parse(&request, line, argc, argv);
    check_status(status);
    if (status >= 0)
        return false;
    size_t count = line->operands.count - 1;
    REQUIRE(count && count < (size_t)argc &&
                !memcmp(request.program, argv + argc - count, (count + 1) * sizeof *argv),
            "the program is not the last words as they were typed");
    REQUIRE(request.delay_ns >= 0 && request.duration_ns >= 0 && request.metric_period_ns > 0 &&
                request.kill_signal >= 0 && request.kill_signal <= SIGRTMAX,
            "a time or a signal is out of range");
    REQUIRE(request.stop_on_exit || request.duration_ns, "the recording would never stop");
    for (size_t i = 0; i < request.variables.count; i++)
        REQUIRE(strchr(request.variables.items[i], '=') > request.variables.items[i], "%s is no assignment",
                request.variables.items[i]);
    return true;
}

static bool run_table(struct command_line *line, int argc, char **argv)
{
    struct sketch sketch = {.columns = "TD", .chart = "bars", .title = "Name"};
    struct string_list formats_given = {0};
    bool comments = false, quiet = false;
    size_t mark = 0;
    const struct option_spec options[] = {
        {"format", 'f', OPTION_LIST, &formats_given, "FORMAT", "A format and its arguments."},
        {"columns", 'c', OPTION_TEXT, &sketch.columns, "LETTERS", "See struct sketch."},
        {"chart", 0, OPTION_OPTIONAL, &sketch.chart, "KIND", "Likewise."},
        {"title", 't', OPTION_TEXT, &sketch.title, "TEXT", "Likewise."},
        {"width", 'w', OPTION_COUNT, &sketch.terminal_width, "N", "The terminal's."},
        {"digits", 0, OPTION_COUNT, &sketch.digits, "N", "One more than the digits after the point."},
        {"comment", 0, OPTION_FLAG, &comments, NULL, "Give the title as a comment too."},
        {"quiet", 'q', OPTION_BOOLEAN, &quiet, NULL, NULL},
        {"mark", 0, OPTION_MARK, &mark, NULL, NULL},
        {0},
    };
    line->groups[0] = options;
    int status = options_parse(line, argc, argv);
    check_status(status);
    if (status >= 0)
        return false;
    REQUIRE(line->operands.count < (size_t)argc && mark <= line->operands.count + 1, "too many operands");
    sketch.cells = line->operands.items;
    sketch.cell_count = line->operands.count;
    for (size_t i = 0; i < formats_given.count; i++) {
        struct format_choice choice;
        struct error err;
        if (!format_parse(&choice, formats_given.items[i], &line->pool, &err)) {
            wrapped_console_fail(&err);
            return false;
        }
        choice.comment = comments ? pool_format(&line->pool, "%s\n", sketch.title) : NULL;
        printed_check(&choice, &sketch);
    }
    return true;
}

static bool run(const uint8_t *data, size_t size)
{
    char *words[MAX_WORDS + 1] = {0};
    size_t count = fuzz_split_lines(data, size, words, MAX_WORDS);
    struct command_line line = {.command = "fuzz", .usage = "", .description = ""};
    complaints = answers = 0;
    bool is_accepted =
        count && (strcmp(*words, "profile") == 0 ? run_profile : run_table)(&line, (int)count, words);
    pool_clear(&line.pool);
    fuzz_free_lines(words, count);
    return is_accepted;
}

const struct fuzz_target options_target = {.name = "options", .run = run};
