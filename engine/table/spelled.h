/* Text columns that are spelled from a code for each row, since storing their texts could take far more than
 * the table itself. Such a column is not ready, and nor is a lookup in one, which is again spelled. Whoever
 * only writes the texts out can use a speller. Making it ready puts the texts of its rows in the dictionary.
 */
#ifndef GPUAN_TABLE_SPELLED_H
#define GPUAN_TABLE_SPELLED_H

#include "engine/base/buffer.h"
#include "engine/table/tree.h"

struct spelling {
    enum { SPELLING_PATH, SPELLING_INDENT } kind;
    const char *mark; /* goes before each step of a path, or once for each level of an indent */
    size_t mark_size;
    const struct column *values;
    const struct dictionary *texts;
    const uint32_t *parents; /* of a path's rows, which are its codes */
    size_t longest;          /* no text has more bytes */
    bool is_plain;           /* a path of only digits and colons */
};

struct spelled {
    const struct spelling *spelling;
    struct column *codes; /* equal codes have equal texts, and NULL has none */
    struct workspace *space;
};

/* For each row, the `values` (integers or texts) from its root down to itself, each after `mark`. A NULL
 * value is empty. Keeps `mark`, `values` and the tree's `parents`. */
struct column *spelled_path(struct workspace *space, const struct tree *tree, size_t height,
                            const struct column *values, const char *mark);
/* Each text after `mark` as many times as `levels` says, which is from 0 to SPELLED_MOST_LEVELS. */
struct column *spelled_indent(struct workspace *space, struct column *texts, struct column *levels,
                              const char *mark);
enum { SPELLED_MOST_LEVELS = INT32_MAX };

/* NULL for any other column, and for one that has been made ready. */
const struct spelled *spelled_of(const struct column *column);
/* For column_lookup. */
struct column *spelled_lookup(struct workspace *space, struct column *rows, const struct spelled *target);

/* Spells texts on one thread, and reuses what each shares with the one before. Starts as all zeros but for
 * `spelling`. */
struct speller {
    const struct spelling *spelling;
    struct buffer text;
    size_t depth; /* the steps or marks that `text` begins with */
    struct path_step *steps;
    size_t step_capacity;
};

/* For a code other than NULL. The text is valid until the next call. */
struct buffer *speller_spell(struct speller *speller, int64_t code);
/* The same for up to BATCH_ROWS codes of a plain spelling, but faster: adds each text to `out`, and notes
 * where it ends. Adds nothing for NULL. */
void speller_spell_plain(struct speller *speller, const int64_t *codes, size_t count, struct buffer *out,
                         size_t *ends);
void speller_free(struct speller *speller);

#endif
