#include "importers/csv/survey.h"

#include "importers/conventions.h"
#include "importers/csv/numeral.h"
#include "importers/csv/walk.h"
#include "schema/events.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A spreadsheet keeps 15 digits, and a time since 1970 has 19. */
enum { SPREADSHEET_STEP_NS = 10000, ROUNDED_EXPONENT = 6 };

static const char marks[] = ".,";

struct example {
    uint64_t line; /* 0 until one is seen */
    char text[40];
};

/* The arrays go by `marks`. */
struct evidence {
    struct example proof[2], ambiguous;
    bool fails_a_rate[2]; /* rates are not imported, so they only break a tie */
    int64_t first_epoch_ns[2];
    uint64_t epoch_count[2], round_count[2];
};

static void note(struct example *example, const struct walk *walk, const char *text)
{
    if (example->line)
        return;
    example->line = records_line_number(walk->records);
    snprintf(example->text, sizeof example->text, "%s", text);
}

/* Whether the column holds whole numbers, so that a mark which makes a fraction of `text` is wrong. */
static bool is_whole(const struct header *header, enum role role, const char *text)
{
    int64_t unit = header->columns[role].unit;
    if (role >= FIRST_WHOLE_ROLE)
        return true;
    if (header->delimiter == ',')
        return unit <= 1 && !strchr(text, '.');
    return unit == 1 || (!unit && header->dialect == DIALECT_ROCPROF);
}

static void examine_marks(struct evidence *evidence, const struct walk *walk, enum role role,
                          const char *text)
{
    struct numeral read[2];
    bool fits[2] = {numeral_parse(text, marks[0], &read[0]), numeral_parse(text, marks[1], &read[1])};
    if (fits[0] && fits[1] && is_whole(&walk->header, role, text))
        for (int i = 0; i < 2; i++)
            fits[i] = numeral_is_whole(&read[i]);
    if (fits[0] != fits[1])
        note(&evidence->proof[fits[1]], walk, text);
    else if (fits[0] && !(walk->header.delimiter == ',' && strchr(text, '.')))
        note(&evidence->ambiguous, walk, text);
}

static bool is_rounded_away(const char *text)
{
    struct numeral numeral;
    return strpbrk(text, "eE") &&
           (numeral_parse(text, '.', &numeral) || numeral_parse(text, ',', &numeral)) &&
           numeral.exponent >= ROUNDED_EXPONENT && numeral.power > 0;
}

static void examine_start(struct evidence *evidence, const struct walk *walk)
{
    const char *text = header_cell(&walk->header, walk->row, ROLE_START);
    int64_t unit = walk->header.columns[ROLE_START].unit, start;
    for (int i = 0; i < 2; i++) {
        struct numeral numeral;
        if (!numeral_parse(text, marks[i], &numeral) || !numeral_scale(&numeral, unit ? unit : 1, &start) ||
            start < EPOCH_SIZED_NS)
            continue;
        if (!evidence->epoch_count[i]++ || start < evidence->first_epoch_ns[i])
            evidence->first_epoch_ns[i] = start;
        evidence->round_count[i] += start % SPREADSHEET_STEP_NS == 0;
    }
}

static bool examine_row(struct evidence *evidence, const struct walk *walk, struct error *err)
{
    if (!header_check_unit_cell(&walk->header, walk->row, err))
        return walk_fail(walk, err);
    for (enum role role = 0; role < FIRST_TEXT_ROLE; role++) {
        const char *text = header_cell(&walk->header, walk->row, role);
        if (!*text)
            continue;
        if (role < FIRST_SIZE_ROLE && is_rounded_away(text)) {
            error_fill(
                err, ERROR_FAILED,
                "the time %.40s has lost its last digits, as happens in a spreadsheet; use the original "
                "file, or write times in full",
                text);
            return walk_fail(walk, err);
        }
        if (strpbrk(text, marks))
            examine_marks(evidence, walk, role, text);
    }
    const char *rate = header_cell(&walk->header, walk->row, ROLE_THROUGHPUT);
    struct numeral numeral;
    for (int i = 0; i < 2 && !evidence->proof[0].line && numeral_is_one(rate); i++)
        evidence->fails_a_rate[i] |= !numeral_parse(rate, marks[i], &numeral);
    examine_start(evidence, walk);
    return true;
}

static bool finish_survey(const struct evidence *evidence, const char *path, struct survey *survey,
                          struct error *err)
{
    const struct example *point = &evidence->proof[0], *comma = &evidence->proof[1];
    if (point->line && comma->line)
        return error_set(err,
                         "%s: line %" PRIu64 ": %s needs a decimal comma, but %s on line %" PRIu64
                         " needs a decimal point; use the original file, or one number format throughout",
                         path, comma->line, comma->text, point->text, point->line);
    bool is_proven = point->line || comma->line;
    bool rates_tell = evidence->fails_a_rate[0] != evidence->fails_a_rate[1];
    if (!is_proven && !rates_tell && evidence->ambiguous.line)
        return error_set(
            err,
            "%s: line %" PRIu64 ": %s could have a decimal mark or a thousands separator, and no "
            "other number tells which; save the file with commas between cells, decimal points and "
            "no thousands separators",
            path, evidence->ambiguous.line, evidence->ambiguous.text);
    int mark = is_proven ? comma->line != 0 : rates_tell && evidence->fails_a_rate[0];
    uint64_t epoch_count = evidence->epoch_count[mark];
    survey->decimal_mark = marks[mark];
    /* Strictly before the first start, because an event at 0 that lasts 0 counts as invalid. */
    survey->origin_ns =
        epoch_count ? (evidence->first_epoch_ns[mark] - 1) / SECOND_NS * SECOND_NS : VALUE_NULL;
    survey->has_lost_digits = epoch_count > 1 && evidence->round_count[mark] == epoch_count;
    return true;
}

static bool explain_other_table(const struct walk *walk, struct error *err)
{
    static const char *const tables[] = {
        [DIALECT_NONE] = "without a trace header",
        [DIALECT_SUMMARY] = "a summary CSV, which holds totals and no timeline",
        [DIALECT_CPU_TRACE] = "a trace of API calls or ranges on the CPU, which holds no GPU work",
        [DIALECT_INCOMPLETE] = "a trace CSV that has lost its column of names, starts or durations"};
    if (!walk->other_table && walk->missing_column)
        return error_set(err,
                         "%s: line %" PRIu64 ": the header has no %s column; add or rename one, as in "
                         "\"name,start_us,duration_us\"",
                         walk->input->path, walk->missing_column_line, walk->missing_column);
    return error_set(err,
                     "%s: is %s; give gpuan the capture itself, or a GPU trace from `nsys stats -r "
                     "cuda_gpu_trace -f csv`, `nvprof --print-gpu-trace --csv` or `rocprofv3 --kernel-trace`",
                     walk->input->path, tables[walk->other_table]);
}

bool survey_file(const struct input *input, struct survey *survey, struct error *err)
{
    struct evidence evidence = {0};
    struct walk walk;
    bool ok = walk_open(&walk, input, err);
    while (ok && (ok = walk_next(&walk, err)) && walk.row)
        ok = walk.is_misshapen || examine_row(&evidence, &walk, err);
    ok = ok && (walk.header_line || explain_other_table(&walk, err)) &&
         finish_survey(&evidence, input->path, survey, err);
    walk_close(&walk);
    return ok;
}
