#include "cli/capture.h"

#include "cli/console.h"
#include "cli/nsys_report.h"
#include "engine/report/report.h"
#include "importers/importer.h"

#include <stdlib.h>
#include <unistd.h>

const char *capture_operand(const struct command_line *line)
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

const char *capture_stem(const char *path, struct pool *pool)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *dot = strrchr(name, '.');
    return dot && dot > name ? pool_format(pool, "%.*s", (int)(dot - path), path) : path;
}

static void show_progress(void *context, double fraction)
{
    report_pause_limits(fraction >= 0);
    console_progress(((struct capture *)context)->input.path, fraction);
}

static void show_notice(void *context, const char *message)
{
    (void)context;
    console_notice("%s", message);
}

static bool open_input(struct input *input, const char *path, const struct capture_options *options,
                       struct error *err)
{
    if (!input_open(input, path, err))
        return false;
    if (!nsys_report_probe(input))
        return !options->sqlite ||
               error_usage(err, "--sqlite is for a .nsys-rep or .qdrep input, which %s is not", path);
    char *export = nsys_report_export(input, options->sqlite, options->import_afresh, err);
    bool is_for_once = input->is_temporary && !options->sqlite;
    input_close(input);
    bool ok = export && input_open(input, export, err);
    if (ok && is_for_once) { /* no later command could find a piped report's export */
        struct input kept = *input;
        ok = input_unpack(&kept, input, err);
        input_close(&kept);
        unlink(export);
    }
    free(export);
    return ok;
}

bool capture_open(struct capture *capture, const char *path, const struct capture_options *options,
                  struct error *err)
{
    *capture = (struct capture){0};
    const struct importer *importer =
        open_input(&capture->input, path, options, err) ? importer_for(&capture->input, err) : NULL;
    if (!importer)
        return false;
    capture->name = capture->input.path;
    capture->store =
        store_open(&(struct store_options){&capture->input, importer->decode, importer->is_one_pass,
                                           options->import_afresh, capture, show_progress, show_notice},
                   err);
    return capture->store != NULL;
}

static void show_warning(void *context, const char *message, bool lost)
{
    struct capture *capture = context;
    capture->lost_data |= lost;
    console_warning("%s: %s", capture->input.path, message);
}

bool capture_warn(struct capture *capture, struct error *err)
{
    return store_warn(capture->store, show_warning, capture, err);
}

bool capture_protect(const struct capture *capture, const char *path, struct error *err)
{
    return !input_contains(&capture->input, path) ||
           error_set(err, "%s: is the input; choose another output", path);
}

void capture_close(struct capture *capture)
{
    store_close(capture->store);
    input_close(&capture->input);
}
