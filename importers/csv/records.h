/* Splits a text file into CSV records, in bounded memory, whatever its encoding and line ends. */
#ifndef GPUAN_IMPORTERS_CSV_RECORDS_H
#define GPUAN_IMPORTERS_CSV_RECORDS_H

#include "engine/io/byte_source.h"
#include "engine/io/input.h"

enum { RECORD_MAX_BYTES = 1 << 20, RECORD_MAX_CELLS = 1024 };
enum { END_OF_DOS_FILE = 0x1a };
#define RECORD_DELIMITERS ",;\t|"

struct record {
    const char **cells; /* trimmed C strings, good until the next split */
    size_t count;       /* stops at RECORD_MAX_CELLS, or what records_allow_cells says */
    bool is_unended;    /* the file ends in this line */
    bool is_broken;     /* a quote is never closed, or the compressed stream ends here */
};

/* Whether the cells from `first` on are all empty. */
bool record_is_blank_from(const struct record *record, size_t first);

struct records;

struct records *records_open(const struct input *input, struct error *err);
void records_allow_cells(struct records *records, size_t most);
/* Moves past the last split, or else the last line. At the end, `line` is NULL. It is not terminated. */
bool records_next(struct records *records, const char **line, size_t *size, struct error *err);
/* Splits the current line. A quoted cell may go on over further lines only if that gives a well-formed
 * record of `width` cells, so that a stray quote cannot swallow the rows after it. */
const struct record *records_split(struct records *records, char delimiter, size_t width);
/* Whether records_next failed to read the file, and not over what it holds. */
bool records_are_unreadable(const struct records *records);
uint64_t records_line_number(const struct records *records);
/* Bytes of text that lie before the current line. */
uint64_t records_offset(const struct records *records);
const struct byte_source *records_source(const struct records *records);
void records_close(struct records *records);

#endif
