#include "cli/reporting/delivery.h"

#include "cli/console.h"
#include "cli/progress.h"
#include "cli/reporting/pipe_command.h"
#include "engine/base/activity.h"
#include "engine/io/whole_file.h"
#include "engine/output/printer.h"
#include "engine/output/safe_text.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum { PROSE_WIDTH = 100 };

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && extension && strcasecmp(dot + 1, extension) == 0;
}

static const char *file_name(const struct delivery_request *request, const struct format *format,
                             struct pool *pool)
{
    const char *base = request->output;
    if (!request->file_label || has_extension(base, format->other_extension) ||
        (format->extension_selects_format && format_of_file(base, false) == format))
        return base;
    if (strcmp(base, ".") == 0)
        base = request->default_base;
    else if (base[strlen(base) - 1] == '/')
        base = pool_format(pool, "%s%s", base, basename(request->default_base));
    return pool_format(pool, "%s_%s.%s", base, request->file_label, format->extension);
}

/* An option that stands for a format's argument, whose text could not hold a colon or a comma. */
static void add_argument(struct format_choice *choice, const char *name, const char *value, struct pool *pool)
{
    if (value && choice->word_count < MAX_FORMAT_WORDS)
        for (const char *const *argument = choice->format->arguments; *argument; argument++)
            if (strcmp(*argument, name) == 0)
                choice->words[choice->word_count++] = pool_format(pool, "%s%s", name, value);
}

static const char *default_format(const char *output)
{
    const struct format *format = *output == '@' ? NULL : format_of_file(output, false);
    return format && format->extension_selects_format ? format->name : "csv";
}

bool delivery_plan(struct delivery *delivery, const struct delivery_request *request, struct pool *pool,
                   struct error *err)
{
    const char *output = request->output, *format = request->format;
    delivery->destination = !*output || strcmp(output, "-") == 0 ? TO_CONSOLE
                            : *output == '@'                     ? TO_COMMAND
                                                                 : TO_FILE;
    delivery->overwrite = request->overwrite;
    if (delivery->destination == TO_FILE && has_extension(output, "pdf"))
        return error_usage(err,
                           "%s: gpuan writes no PDF; write -f tikz:standalone for a figure, or -f "
                           "latex:standalone for a table, to -o %.*s.tex, and run pdflatex on that",
                           output, (int)strlen(output) - 4, output);
    const char *time_unit = request->time_unit ? unit_time_name(request->time_unit) : NULL;
    if (request->time_unit && !time_unit)
        return error_usage(err, "--timeunit takes nsec, usec, msec or seconds, not '%s'%s",
                           request->time_unit,
                           strcmp(request->time_unit, "auto") == 0 ? "; use --units auto" : "");
    int name_size = (int)strcspn(format, ":");
    const char *name = name_size > (*format == '.')          ? pool_format(pool, "%.*s", name_size, format)
                       : delivery->destination == TO_CONSOLE ? "column"
                                                             : default_format(output);
    if (!format_parse(&delivery->format, pool_format(pool, "%s%s", name, format + name_size), pool, err))
        return false;
    add_argument(&delivery->format, "caption=", request->caption, pool);
    add_argument(&delivery->format, "label=", request->label, pool);
    if (time_unit) /* it overrides the format's own, as in nsys */
        delivery->format.units[QUANTITY_DURATION] = delivery->format.units[QUANTITY_TIMESTAMP] =
            unit_by_name(QUANTITY_DURATION, time_unit, err);
    delivery->output = delivery->destination == TO_FILE ? file_name(request, delivery->format.format, pool)
                                                        : output + (*output == '@');
    return true;
}

static bool print_table(const struct delivery *delivery, struct report *report, struct print_target target,
                        struct error *err)
{
    struct printer *printer = printer_new(&delivery->format, report_head(report), target);
    return printer_finish(printer, report_print(report, printer, err), err);
}

static bool print_prose(struct buffer *prose, struct print_target target, struct error *err)
{
    bool ok = write_all(target.fd, prose->data, prose->size, target.name, err) || errno == EPIPE;
    buffer_free(prose);
    return ok;
}

/* Notes go under a table meant for reading, and otherwise to standard error, away from the data. */
static void add_notes(const char *notes, struct buffer *prose, size_t width)
{
    for (size_t size; *notes; notes += size + 1) {
        size = strcspn(notes, "\n");
        char *note = memory_format("%.*s", (int)size, notes);
        if (prose && *note == ' ') { /* a command to copy, which no line break may cut */
            buffer_byte(prose, '\n');
            text_add_printable(prose, note, size);
            buffer_byte(prose, '\n');
        } else if (prose) {
            buffer_byte(prose, '\n');
            text_add_paragraph(prose, note, width);
        } else {
            console_notice("%s", note);
        }
        free(note);
    }
}

static bool print_report(const struct delivery *delivery, struct report *report, const char *notes,
                         struct print_target target, struct error *err)
{
    static bool follows_a_table; /* on the console */
    const struct table_head *head = report_head(report);
    size_t width = target.terminal_width ? target.terminal_width : PROSE_WIDTH;
    bool is_for_reading = delivery->format.format->is_for_reading, has_title = is_for_reading && *head->title;
    struct buffer prose = {0};
    if (has_title || (follows_a_table && delivery->destination == TO_CONSOLE))
        buffer_byte(&prose, '\n');
    follows_a_table |= delivery->destination == TO_CONSOLE;
    if (has_title) {
        char *title = memory_format("** %s (%s):", head->title, head->name);
        text_add_paragraph(&prose, title, width);
        buffer_byte(&prose, '\n');
        free(title);
    }
    if (!print_prose(&prose, target, err) || !print_table(delivery, report, target, err))
        return false;
    add_notes(notes, is_for_reading ? &prose : NULL, width);
    return print_prose(&prose, target, err);
}

/* Whatever came before or after a binary table would spoil it. */
static bool claim_console(const struct format *format, struct error *err)
{
    static const struct format *last;
    const struct format *binary = last && last->is_binary ? last : format;
    if (binary->is_binary && (last || isatty(STDOUT_FILENO)))
        return error_usage(err, "%s is binary, so it cannot %s; name a file with --output", binary->name,
                           last ? "share standard output with another table" : "go to a terminal");
    last = format;
    return true;
}

bool delivery_send(const struct delivery *delivery, struct report *report, const char *notes,
                   const struct capture *capture, struct error *err)
{
    const char *output = delivery->output;
    activity_set((struct activity){.doing = "writing"});
    if (delivery->format.format->needs_chart && report_head(report)->chart.kind == CHART_NONE)
        return error_usage(
            err,
            "%s has no chart to draw; choose another format, or a report that has one, such as "
            "cuda_gpu_kern_sum, and keep its figure in any --columns",
            report_head(report)->name);
    if (delivery->destination == TO_CONSOLE)
        return claim_console(delivery->format.format, err) &&
               print_report(
                   delivery, report, notes,
                   (struct print_target){STDOUT_FILENO, "standard output", console_width(STDOUT_FILENO)},
                   err);
    if (delivery->destination == TO_COMMAND) {
        struct pipe_command command;
        progress_hide(); /* the command may print at any time */
        bool ok = pipe_command_start(&command, output, err) &&
                  pipe_command_finish(&command,
                                      print_report(delivery, report, notes,
                                                   (struct print_target){command.fd, output, 0}, err),
                                      err);
        progress_allow();
        return ok;
    }
    struct whole_file file;
    if (!capture_protect(capture, output, err) ||
        !whole_file_open(&file, output, delivery->overwrite, "--force-overwrite true", err) ||
        !whole_file_close(
            &file, print_report(delivery, report, notes, (struct print_target){file.fd, output, 0}, err),
            err))
        return false;
    console_notice("wrote %s", output);
    return true;
}
