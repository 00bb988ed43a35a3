#include "cli/console.h"

#include "cli/progress.h"
#include "engine/io/whole_file.h"
#include "engine/output/safe_text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool is_quiet;

void console_set_quiet(bool quiet)
{
    is_quiet = quiet;
    if (quiet)
        progress_silence();
}

static void print_message(const char *prefix, const char *message)
{
    struct buffer line = {0};
    buffer_text(&line, prefix);
    text_add_printable(&line, message, strlen(message));
    buffer_byte(&line, '\n');
    progress_hide();
    fputs(buffer_string(&line), stderr);
    progress_allow();
    buffer_free(&line);
}

PRINTF_LIKE(2, 0) static void say_formatted(const char *prefix, const char *format, va_list args)
{
    char message[4096];
    vsnprintf(message, sizeof message, format, args);
    print_message(prefix, message);
}

void console_notice(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (!is_quiet)
        say_formatted("gpuan: ", format, args);
    va_end(args);
}

void console_warning(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say_formatted("gpuan: warning: ", format, args);
    va_end(args);
}

void console_echo(const char *text)
{
    print_message("", text);
}

int console_fail(const struct error *err)
{
    char calls[sizeof err->call_stack], *rest = memcpy(calls, err->call_stack, strlen(err->call_stack) + 1);
    print_message("gpuan: ", err->message);
    for (const char *call; (call = strsep(&rest, "\n"));)
        if (*call)
            print_message("  ", call);
    return err->code == ERROR_USAGE ? EXIT_USAGE : err->code == ERROR_NO_DATA ? EXIT_NO_DATA : EXIT_FAILED;
}

static void show_message(void *context, enum message_level level, const char *text)
{
    (void)context;
    if (level == MESSAGE_WARNING)
        console_warning("%s", text);
    else
        console_notice("%s", text);
}

const struct listener console_listener = {.message = show_message, .progress = progress_import};

size_t console_width(int fd)
{
    struct winsize size;
    if (ioctl(fd, TIOCGWINSZ, &size) != 0)
        return 0;
    const char *columns = getenv("COLUMNS");
    size_t from_environment = columns ? strtoul(columns, NULL, 10) % 10000 : 0;
    return size.ws_col ? size.ws_col : from_environment ? from_environment : 80;
}

int console_print(const char *text)
{
    struct error err;
    return write_all(STDOUT_FILENO, text, strlen(text), "standard output", &err) || errno == EPIPE
               ? EXIT_DONE
               : console_fail(&err);
}
