#include "cli/commands.h"
#include "cli/console.h"
#include "cli/progress.h"
#include "engine/base/buffer.h"
#include "engine/base/memory_bound.h"
#include "engine/base/nearest.h"
#include "engine/io/temporary.h"
#include "engine/lua/sandbox.h"

#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static int print_help(bool was_asked_for)
{
    struct buffer help = {0};
    buffer_text(&help,
                "usage: gpuan COMMAND [OPTION...] [FILE...]\n\nAnalyses GPU traces offline.\n\nCommands:\n");
    for (const struct command *command = commands; command->summary; command++)
        buffer_format(&help, "  %-10s %s\n", command->name, command->summary);
    buffer_text(
        &help,
        "\nTry:\n  gpuan stats --report gpukernsum run.qdz\n  gpuan COMMAND --help\n  gpuan --version\n");
    int status = was_asked_for ? console_print(buffer_string(&help)) : EXIT_USAGE;
    if (!was_asked_for)
        fputs(buffer_string(&help), stderr);
    buffer_free(&help);
    return status;
}

static void end_on_signal(int number)
{
    progress_erase_for_good();
    temporary_remove_all();
    raise(number);
}

static void end_on_exhaustion(const char *message)
{
    progress_erase_for_good();
    temporary_remove_all();
    fprintf(stderr, "gpuan: %s\n", message);
    _exit(EXIT_FAILED);
}

static void do_nothing(int number)
{
    (void)number;
}

/* Handlers, unlike ignored signals, are not handed down to the programs that gpuan starts. */
static void handle_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        bool becomes_write_error = numbers[i] == SIGPIPE || numbers[i] == SIGXFSZ;
        struct sigaction before, action = {.sa_handler = becomes_write_error ? do_nothing : end_on_signal,
                                           .sa_flags = becomes_write_error ? SA_RESTART : (int)SA_RESETHAND};
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
}

int main(int argc, char **argv)
{
    mallopt(M_MMAP_THRESHOLD, 1 << 20); /* left to itself, this grows, and freed columns are then kept */
    memory_on_exhaustion(end_on_exhaustion);
    sandbox_count_sqlite();
    handle_signals();
    struct error err;
    if (!memory_bound_find(&err))
        return console_fail(&err);
    if (argc < 2)
        return print_help(false);
    if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-v") == 0)
        return console_print("gpuan " GPUAN_VERSION "\n");
    bool wants_help =
        strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0;
    if (wants_help && argc == 2)
        return print_help(true);
    struct nearest nearest = {.wanted = argv[wants_help ? 2 : 1]};
    const struct command *command = command_named(nearest.wanted);
    if (command)
        return wants_help ? command->run(2, (char *[]){argv[2], "--help", NULL})
                          : command->run(argc - 1, argv + 1);
    for (command = commands; command->summary; command++)
        nearest_offer(&nearest, command->name);
    error_fill(&err, ERROR_USAGE, "unknown command '%s'%s (see gpuan --help)", nearest.wanted,
               nearest_hint(&nearest));
    return console_fail(&err);
}
