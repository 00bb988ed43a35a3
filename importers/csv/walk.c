#include "importers/csv/walk.h"

#include "engine/base/text.h"
#include "importers/csv/numeral.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HEADER_SEARCH_BYTES = 16 << 20, NEAR_HEADER_LINES = 10 };

bool walk_open(struct walk *walk, const struct input *input, struct error *err)
{
    *walk = (struct walk){.input = input, .records = records_open(input, err)};
    return walk->records != NULL;
}

static bool fail_at(const struct walk *walk, uint64_t line, struct error *err)
{
    return error_prefix(err, "%s: line %" PRIu64 ": ", walk->input->path, line);
}

bool walk_fail(const struct walk *walk, struct error *err)
{
    return fail_at(walk, records_line_number(walk->records), err);
}

/* nvprof's own lines start "==PID== " or "======== ". A spreadsheet may have quoted them. */
static bool read_nvprof_message(struct walk *walk, const char *line, size_t size)
{
    size_t lead = size && *line == '"';
    if (size < lead + 6 || memcmp(line + lead, "==", 2) != 0)
        return false;
    char text[256], *rest;
    snprintf(text, sizeof text, "%.*s", (int)(size - lead - 2), line + lead + 2);
    unsigned long pid = strtoul(text, &rest, 10);
    if (!starts_with(rest, "=="))
        return false;
    const char *found = strcasestr(rest, "Warning: Found ");
    if (strcasestr(rest, "Profiling result")) {
        walk->follows_nvprof = true;
        walk->nvprof_pid = (uint32_t)pid;
    } else if (found && strcasestr(found, "invalid record")) {
        walk->nvprof_invalid += (uint32_t)strtoul(found + strlen("Warning: Found "), NULL, 10);
    } else if (strcasestr(rest, "insufficient") || strcasestr(rest, "not recorded")) {
        walk->nvprof_dropped = true;
    }
    return true;
}

/* Further down, such a line is more likely to be chance, in a text that is no table. */
static void note_near_header(struct walk *walk, const struct header *header)
{
    uint64_t line = records_line_number(walk->records);
    if (walk->missing_column || line > NEAR_HEADER_LINES)
        return;
    walk->missing_column = header_missing_column(header);
    walk->missing_column_line = line;
}

static bool read_header(struct walk *walk, const char *line, size_t size)
{
    for (const char *delimiter = RECORD_DELIMITERS; *delimiter; delimiter++) {
        if (!memchr(line, *delimiter, size))
            continue;
        struct header header;
        header_read(&header, records_split(walk->records, *delimiter, 0), *delimiter, walk->follows_nvprof);
        if (header.dialect == DIALECT_NONE) {
            note_near_header(walk, &header);
            continue;
        }
        walk->other_width = header.dialect < DIALECT_PLAIN ? header.width : 0;
        if (!walk->other_width) {
            walk->header = header;
            walk->header_line = records_line_number(walk->records);
            walk->is_header_checked = false;
        } else if (!walk->other_table) {
            walk->other_table = header.dialect;
        }
        return true;
    }
    return false;
}

static bool lines_up(const struct header *header, const struct record *record)
{
    return !record->is_broken && record->count >= header->labelled_width &&
           record_is_blank_from(record, header->width);
}

/* A last line with no end may have been cut before it had a second cell, or a number. */
static bool could_start_a_row(const struct header *header, const struct record *record)
{
    const char *first = record->count ? record->cells[0] : "";
    for (enum role role = 0; role < FIRST_TEXT_ROLE; role++)
        if (header->columns[role].index == 0)
            return numeral_is_one(first);
    return *first && *first != '#' && *first != END_OF_DOS_FILE;
}

/* Whether a line that is no good row is a damaged one, and not a note or the program's output. */
static bool seems_meant_as_row(const struct header *header, const struct record *record, const char *line,
                               size_t size)
{
    /* An open quote hides the cells after it. */
    if (record->is_broken && (record->is_unended || memchr(line, header->delimiter, size)))
        return true;
    if (record->is_unended && record->count < header->labelled_width && could_start_a_row(header, record))
        return true;
    size_t filled = 0, numbers = 0;
    for (size_t i = 0; i < record->count; i++) {
        filled += *record->cells[i] != 0;
        numbers += numeral_is_one(record->cells[i]);
    }
    if (filled + record->is_broken < 2)
        return false;
    return record->count >= header->labelled_width || 2 * numbers >= filled ||
           numeral_is_one(header_cell(header, record, ROLE_START));
}

/* The delimiter, other than the header's, that makes a good row of the line; else 0. */
static char find_other_delimiter(struct walk *walk, const char *line, size_t size)
{
    const struct header *header = &walk->header;
    for (const char *delimiter = RECORD_DELIMITERS; *delimiter; delimiter++) {
        if (*delimiter == header->delimiter || !memchr(line, *delimiter, size))
            continue;
        const struct record *record = records_split(walk->records, *delimiter, 0);
        if (lines_up(header, record) && numeral_is_one(header_cell(header, record, ROLE_START)))
            return *delimiter;
    }
    return 0;
}

/* Sets `row` if the line is one. */
static void read_line(struct walk *walk, const char *line, size_t size)
{
    struct header *header = &walk->header;
    if (read_nvprof_message(walk, line, size))
        return;
    if (!walk->header_line) {
        read_header(walk, line, size);
        return;
    }
    const struct record *record = records_split(walk->records, header->delimiter, header->width);
    walk->is_misshapen = !lines_up(header, record);
    walk->other_delimiter = 0;
    if (walk->is_misshapen || !numeral_is_one(header_cell(header, record, ROLE_START))) {
        if (header_read_units(header, record) || read_header(walk, line, size))
            return;
        if (walk->is_misshapen)
            walk->other_delimiter = find_other_delimiter(walk, line, size);
        record = records_split(walk->records, header->delimiter, header->width);
        if (walk->other_width || !(walk->other_delimiter || seems_meant_as_row(header, record, line, size)))
            return;
    }
    /* The program may have printed what passes for a header, so rows of the trace's own shape still count. */
    if (walk->other_width && (record->count == walk->other_width || record->count != header->width))
        return;
    walk->other_width = 0;
    walk->row = record;
}

bool walk_next(struct walk *walk, struct error *err)
{
    for (walk->row = NULL; !walk->row;) {
        const char *line;
        size_t size;
        if (!records_next(walk->records, &line, &size, err))
            return false;
        if (!line || (!walk->header_line && records_offset(walk->records) > HEADER_SEARCH_BYTES))
            return true;
        read_line(walk, line, size);
    }
    if (walk->is_header_checked || walk->is_misshapen)
        return true;
    walk->is_header_checked = true;
    return header_check(&walk->header, err) || fail_at(walk, walk->header_line, err);
}

void walk_close(struct walk *walk)
{
    if (walk->records)
        records_close(walk->records);
}
