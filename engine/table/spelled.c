#include "engine/table/spelled.h"

#include "engine/base/digits.h"
#include "engine/table/column_writer.h"

#include <stdlib.h>

enum { PLAIN_MARK = ':' };

struct path_step {
    uint32_t row;
    size_t end; /* of the text up to this step */
};

static void add_value(const struct spelling *spelling, struct buffer *text, int64_t value)
{
    if (value == VALUE_NULL)
        return;
    if (spelling->values->type == TYPE_TEXT) {
        buffer_add(text, spelling->texts->entries[value].text, spelling->texts->entries[value].size);
        return;
    }
    char *at = buffer_room(text, DIGITS_ROOM);
    text->size += (size_t)(digits_write_signed(at, value) - at);
}

static void add_step(struct speller *speller, uint32_t row, int64_t value)
{
    const struct spelling *spelling = speller->spelling;
    buffer_add(&speller->text, spelling->mark, spelling->mark_size);
    add_value(spelling, &speller->text, value);
    if (speller->depth == speller->step_capacity)
        speller->steps = memory_reserve(speller->steps, &speller->step_capacity, speller->depth + 1,
                                        sizeof *speller->steps);
    speller->steps[speller->depth++] = (struct path_step){row, speller->text.size};
}

/* Spells the path to `last` from nothing. */
static void restart_path(struct speller *speller, uint32_t last)
{
    const uint32_t *parents = speller->spelling->parents;
    size_t depth = 0;
    for (uint32_t row = last; row != TREE_NO_ROW; row = parents[row])
        depth++;
    speller->steps = memory_reserve(speller->steps, &speller->step_capacity, depth, sizeof *speller->steps);
    for (size_t at = depth; at-- > 0; last = parents[last])
        speller->steps[at].row = last;
    int64_t values[BATCH_ROWS];
    for (size_t first = 0; first < depth; first += BATCH_ROWS) {
        size_t count = batch_size(first, depth);
        for (size_t i = 0; i < count; i++)
            values[i] = speller->steps[first + i].row;
        column_gather(speller->spelling->values, values, count, values);
        for (size_t i = 0; i < count; i++)
            add_step(speller, speller->steps[first + i].row, values[i]);
    }
}

/* Leaves the path to `row` in the speller, which is empty for TREE_NO_ROW. */
static void return_to(struct speller *speller, uint32_t row)
{
    while (speller->depth && speller->steps[speller->depth - 1].row != row)
        speller->depth--;
    speller->text.size = speller->depth ? speller->steps[speller->depth - 1].end : 0;
    if (!speller->depth && row != TREE_NO_ROW)
        restart_path(speller, row);
}

/* An indent's code is its level times this, plus its text's distance from the least. */
static int64_t text_span(const struct column *texts)
{
    return (int64_t)column_spread(texts) + 1;
}

static void spell_indent(struct speller *speller, int64_t code)
{
    const struct spelling *spelling = speller->spelling;
    size_t level = (size_t)(code / text_span(spelling->values));
    speller->depth = level < speller->depth ? level : speller->depth;
    speller->text.size = speller->depth * spelling->mark_size;
    for (; spelling->mark_size && speller->depth < level; speller->depth++)
        buffer_add(&speller->text, spelling->mark, spelling->mark_size);
    add_value(spelling, &speller->text, spelling->values->low + code % text_span(spelling->values));
}

struct buffer *speller_spell(struct speller *speller, int64_t code)
{
    const struct spelling *spelling = speller->spelling;
    if (spelling->kind == SPELLING_PATH) {
        return_to(speller, spelling->parents[code]);
        add_step(speller, (uint32_t)code, column_at(spelling->values, code));
    } else {
        spell_indent(speller, code);
    }
    return &speller->text;
}

/* Most rows have no children, so a row's own step goes straight to `out`. */
void speller_spell_plain(struct speller *speller, const int64_t *codes, size_t count, struct buffer *out,
                         size_t *ends)
{
    enum { SHORT_PATH = 32 }; /* a fixed size copies faster */
    const uint32_t *parents = speller->spelling->parents;
    int64_t values[BATCH_ROWS];
    column_gather(speller->spelling->values, codes, count, values);
    for (size_t i = 0; i < count; ends[i++] = out->size) {
        if (codes[i] == VALUE_NULL)
            continue;
        uint32_t parent = parents[codes[i]];
        if (i && codes[i - 1] == parent)
            add_step(speller, parent, values[i - 1]);
        else
            return_to(speller, parent);
        size_t size = speller->text.size;
        char *start = buffer_room(out, size + SHORT_PATH + DIGITS_ROOM), *end = start + size;
        if (size <= SHORT_PATH)
            memcpy(start, buffer_room(&speller->text, SHORT_PATH) - size, SHORT_PATH);
        else
            memcpy(start, speller->text.data, size);
        *end++ = PLAIN_MARK;
        end = values[i] == VALUE_NULL ? end : digits_write(end, (uint64_t)values[i]);
        out->size += (size_t)(end - start);
    }
}

void speller_free(struct speller *speller)
{
    buffer_free(&speller->text);
    free(speller->steps);
}

static struct column *store_texts(void *context, struct error *err)
{
    const struct spelled *spelled = context;
    if (!column_prepare(spelled->codes, err))
        return NULL;
    struct grouping distinct =
        group_rows(spelled->space, &(struct keys){{spelled->codes}, 1, spelled->codes->rows});
    const struct column *codes = column_lookup(spelled->space, distinct.first_row, spelled->codes);
    struct column_writer *ids = column_writer_new(spelled->space, TYPE_TEXT);
    struct speller speller = {.spelling = spelled->spelling};
    int64_t batch[BATCH_ROWS];
    for (size_t row = 0; row < codes->rows; row++) {
        if (row % BATCH_ROWS == 0)
            column_read(codes, row, batch_size(row, codes->rows), batch);
        int64_t code = batch[row % BATCH_ROWS];
        const struct buffer *text = code == VALUE_NULL ? NULL : speller_spell(&speller, code);
        column_writer_add(ids,
                          text ? dictionary_add(spelled->space->texts, text->data, text->size) : VALUE_NULL);
    }
    speller_free(&speller);
    return column_lookup(spelled->space, distinct.group_of_row, column_writer_finish(ids));
}

static struct column *spelled_new(struct workspace *space, const struct spelling *spelling,
                                  struct column *codes)
{
    struct spelled *spelled = pool_zeroed(&space->pool, 1, sizeof *spelled);
    *spelled = (struct spelled){spelling, codes, space};
    return column_deferred(space, TYPE_TEXT, codes->rows, store_texts, spelled);
}

const struct spelled *spelled_of(const struct column *column)
{
    return column->form == FORM_DEFERRED && column->deferred.load == store_texts ? column->deferred.context
                                                                                 : NULL;
}

struct column *spelled_lookup(struct workspace *space, struct column *rows, const struct spelled *target)
{
    return spelled_new(space, target->spelling, column_lookup(space, rows, target->codes));
}

static struct spelling *spelling_new(struct workspace *space, const struct column *values, const char *mark)
{
    struct spelling *spelling = pool_zeroed(&space->pool, 1, sizeof *spelling);
    *spelling =
        (struct spelling){.mark = mark,
                          .mark_size = strlen(mark),
                          .values = values,
                          .texts = space->texts,
                          .longest = values->type == TYPE_TEXT ? column_longest_text(values) : DIGITS_MOST};
    return spelling;
}

struct column *spelled_path(struct workspace *space, const struct tree *tree, size_t height,
                            const struct column *values, const char *mark)
{
    struct spelling *spelling = spelling_new(space, values, mark);
    spelling->kind = SPELLING_PATH;
    spelling->parents = tree->parents;
    spelling->longest = (spelling->mark_size + spelling->longest) * height;
    spelling->is_plain =
        values->type == TYPE_INT && values->low >= 0 && spelling->mark_size == 1 && *mark == PLAIN_MARK;
    return spelled_new(space, spelling, column_sequence(space, tree->rows));
}

struct column *spelled_indent(struct workspace *space, struct column *texts, struct column *levels,
                              const char *mark)
{
    size_t rows = texts->rows;
    if (column_is_only_null(texts) || column_is_only_null(levels))
        return column_constant(space, TYPE_TEXT, rows, VALUE_NULL);
    struct spelling *spelling = spelling_new(space, texts, mark);
    spelling->kind = SPELLING_INDENT;
    spelling->longest += spelling->mark_size * (size_t)levels->high;
    struct column *ids = pool_zeroed(&space->pool, 1, sizeof *ids);
    *ids = *texts;
    ids->type = TYPE_INT;
    struct column *scaled =
        column_formula(space, levels, OP_MULTIPLY, column_constant(space, TYPE_INT, rows, text_span(texts)));
    ids = column_formula(space, ids, OP_SUBTRACT, column_constant(space, TYPE_INT, rows, texts->low));
    return spelled_new(space, spelling, column_formula(space, scaled, OP_ADD, ids));
}
