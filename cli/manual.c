/* Writes the manual pages, from the tables that the help comes from. The build runs this. */
#include "cli/commands.h"
#include "cli/console.h"
#include "engine/base/buffer.h"
#include "engine/io/whole_file.h"

#include <ctype.h>

static const char overview[] =
    ".SH SYNOPSIS\n"
    ".SY gpuan\n.I COMMAND\n.RI [ OPTION ...]\n.RI [ FILE ...]\n.YS\n"
    ".SY gpuan\n.BR \\-\\-help \" | \" \\-\\-version\n.YS\n"
    ".SH DESCRIPTION\n"
    "gpuan records the CUDA and NVTX activity of a program, and prints reports on it.\n"
    "It also reads trace CSVs, and files from Nsight Systems, Nsight Compute, nvprof, rocprofv3,\n"
    "PyTorch, JAX and TensorFlow.\n"
    "Analysis needs no GPU.\n"
    ".PP\nData goes to standard output; notices, warnings and progress go to standard error.\n"
    ".SH COMMANDS\n";

static const char reference[] =
    ".SH EXIT STATUS\n"
    ".TP\n.B 0\nDone.\n"
    ".TP\n.B 1\nAn unreadable input, a failing script or a failed write.\n"
    ".TP\n.B 2\nWrong usage.\n"
    ".TP\n.B 3\nNo report had data.\n"
    ".TP\n.B 4\nThe gate of\n.B gpuan diff\nfailed.\n"
    ".PP\n.B gpuan profile\nexits as its program did.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B GPUAN_REPORT_PATH\nFolders of reports, separated by colons.\n"
    ".TP\n.B GPUAN_MEMORY\nThe MB of memory to stay within. What does not fit goes to\n.BR TMPDIR .\n"
    ".TP\n.B GPUAN_NSYS\nThe nsys that exports a .nsys\\-rep input.\n"
    ".TP\n.B GPUAN_NCU\nThe ncu that reads a .ncu\\-rep input.\n"
    ".TP\n.B GPUAN_RECORDER\nThe recorder library, in place of the one installed with gpuan.\n"
    ".TP\n.B GPUAN_CUPTI\nThe libcupti to load, unless the program has one already.\n"
    ".SH FILES\n"
    ".TP\n.IB INPUT .gpuan\\-cache\nAn input's cache. It is safe to delete.\n"
    ".TP\n.B \\(ti/.cache/gpuan/\nCaches that cannot be beside their input. It follows XDG_CACHE_HOME.\n"
    ".TP\n.B \\(ti/.config/gpuan/reports/\nYour own reports. It follows XDG_CONFIG_HOME.\n"
    ".TP\n.IB PREFIX /share/doc/gpuan/\nThe full documentation, which starts at README.md, and example "
    "reports.\n";

/* Keeps text literal, so that it can be searched for and pasted, and is never taken for a request. */
static void add_text(struct buffer *page, const char *text, size_t size)
{
    static const char special[] = "\\-'`~^\"";
    static const char *const escapes[] = {"\\e", "\\-", "\\(aq", "\\(ga", "\\(ti", "\\(ha", "\\(dq"};
    for (size_t i = 0; i < size; i++) {
        const char *found = strchr(special, text[i]);
        if (text[i] == '.' && page->data[page->size - 1] == '\n')
            buffer_text(page, "\\&");
        if (found)
            buffer_text(page, escapes[found - special]);
        else
            buffer_byte(page, text[i]);
    }
}

static void add_between(struct buffer *page, const char *before, const char *text, const char *after)
{
    buffer_text(page, before);
    add_text(page, text, strlen(text));
    buffer_text(page, after);
}

static void add_capitals(struct buffer *page, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        buffer_byte(page, (char)toupper((unsigned char)text[i]));
}

/* `command` is NULL for the page of gpuan itself. */
static void add_head(struct buffer *page, const char *command, const char *summary)
{
    const char *dash = command ? "\\-" : "", *name = command ? command : "";
    buffer_format(page, ".TH GPUAN%s", dash);
    add_capitals(page, name, strlen(name));
    buffer_text(page, " 1 \"\" \"gpuan " GPUAN_VERSION "\" \"gpuan manual\"\n.nr HY 0\n.nh\n.ad l\n");
    buffer_format(page, ".SH NAME\ngpuan%s%s \\- %c", command ? "-" : "", name,
                  tolower((unsigned char)*summary));
    add_between(page, "", summary + 1, "\n");
}

/* An indented line is an example, and is not filled. */
static void add_paragraph(struct buffer *page, const char *text, const char *end)
{
    bool is_example = *text == ' ';
    buffer_text(page, is_example ? ".EX\n" : "");
    while (text < end) {
        text += strspn(text, " ");
        size_t size = strcspn(text, "\n");
        add_text(page, text, size);
        buffer_byte(page, '\n');
        text += size + (text[size] != 0);
    }
    buffer_text(page, is_example ? ".EE\n" : "");
}

/* With `has_labels`, a paragraph that starts like "Exit status:" is a section of that name. */
static void add_paragraphs(struct buffer *page, const char *text, bool has_labels)
{
    for (bool is_first = true; *text; is_first = false) {
        const char *end = strstr(text, "\n\n");
        size_t label = strcspn(text, ":\n");
        end = end ? end : text + strlen(text);
        if (has_labels && text[label] == ':') {
            buffer_text(page, ".SH ");
            add_capitals(page, text, label);
            buffer_byte(page, '\n');
            text += label + 1 + (text[label + 1] != 0);
        } else if (has_labels || !is_first) {
            buffer_text(page, ".PP\n");
        }
        add_paragraph(page, text, end);
        text = end + strspn(end, "\n");
    }
}

static void add_option(struct buffer *page, const struct option_spec *spec)
{
    const char *value = options_value_name(spec);
    buffer_text(page, ".TP\n");
    if (spec->letter)
        buffer_format(page, "\\fB\\-%c\\fR, ", spec->letter);
    add_between(page, "\\fB\\-\\-", spec->name, "\\fR");
    if (value && options_needs_value(spec))
        add_between(page, " \\fI", value, "\\fR");
    else if (value)
        add_between(page, " [\\fI", value, "\\fR]");
    add_between(page, "\n", spec->help, "\n");
}

static int add_command(struct command_line *line, const struct option_spec *const *specs, void *context)
{
    struct buffer *page = context;
    const char *start = pool_format(&line->pool, "gpuan %s ", line->command);
    buffer_text(page, ".SH SYNOPSIS\n");
    char *forms = pool_format(&line->pool, "%s", line->usage);
    for (const char *form; (form = strsep(&forms, "\n"));) {
        const char *repeated = strstr(form, start);
        buffer_format(page, ".SY \"gpuan %s\"\n", line->command);
        add_between(page, "", repeated ? repeated + strlen(start) : form, "\n.YS\n");
    }
    buffer_text(page, ".SH DESCRIPTION\n");
    add_paragraphs(page, line->description, false);
    buffer_text(page, ".SH OPTIONS\n");
    for (; *specs; specs++)
        if ((*specs)->help)
            add_option(page, *specs);
    if (line->epilogue)
        add_paragraphs(page, line->epilogue, true);
    buffer_text(page, ".SH SEE ALSO\n.BR gpuan (1)\n");
    return EXIT_DONE;
}

static void add_overview(struct buffer *page)
{
    add_head(page, NULL, "Record GPU traces, and analyse them offline");
    buffer_text(page, overview);
    for (const struct command *command = commands; command->summary; command++) {
        buffer_format(page, ".TP\n.BR gpuan\\-%s (1)\n", command->name);
        add_between(page, "", command->summary, ".\n");
    }
    buffer_text(page, reference);
}

/* Empties `page`. */
static bool write_page(struct buffer *page, const char *path, struct error *err)
{
    struct whole_file file;
    bool ok = whole_file_open(&file, path, true, NULL, err) &&
              whole_file_close(&file, write_all(file.fd, page->data, page->size, path, err), err);
    buffer_free(page);
    return ok;
}

static int write_pages(const char *folder, struct pool *pool)
{
    struct buffer page = {0};
    struct error err;
    add_overview(&page);
    bool ok = write_page(&page, pool_format(pool, "%s/gpuan.1", folder), &err);
    for (const struct command *command = commands; ok && command->summary; command++) {
        add_head(&page, command->name, command->summary);
        command_inspect(command, add_command, &page);
        ok = write_page(&page, pool_format(pool, "%s/gpuan-%s.1", folder, command->name), &err);
    }
    return ok ? EXIT_DONE : console_fail(&err);
}

static int run(struct command_line *line, void *state)
{
    (void)state;
    return line->operands.count == 1 ? write_pages(line->operands.items[0], &line->pool)
                                     : options_refuse(line, "name one folder");
}

int command_manual(int argc, char **argv)
{
    struct command_line line = {
        .command = "manual",
        .usage = "FOLDER",
        .description = "Writes gpuan.1, and a manual page for each command, in a folder.",
    };
    return options_run(&line, argc, argv, run, NULL);
}
