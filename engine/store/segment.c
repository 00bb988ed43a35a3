#include "engine/store/segment.h"

#include "schema/database.h"

#include <stdio.h>
#include <stdlib.h>

enum { TEXT_CHUNK_BYTES = 1 << 20 };

struct entry_name segment_name(enum event_kind owner, enum event_kind kind, bool is_attached)
{
    struct entry_name name;
    snprintf(name.text, sizeof name.text, "%s%s%s", event_types[owner].name, is_attached ? "+" : "",
             is_attached ? event_types[kind].name : "");
    return name;
}

struct entry_name segment_entry(const char *segment, const char *entry)
{
    struct entry_name name;
    snprintf(name.text, sizeof name.text, "%.79s.%.47s", segment, entry);
    return name;
}

struct segment_writer *segment_writer_new(struct cache *cache, struct entry_name name, enum event_kind kind)
{
    struct segment_writer *writer = memory_zeroed(1, sizeof *writer);
    writer->cache = cache;
    writer->type = &event_types[kind];
    writer->name = name;
    for (size_t i = 0; i < writer->type->field_count; i++) {
        enum field_part part = writer->type->fields[i].part;
        writer->fields[part][writer->field_count[part]++] = i;
        writer->dimensions[part].width++;
    }
    writer->chunk =
        memory_resize(NULL, (writer->field_count[PART_FACT] + 2) * CACHE_CHUNK_ROWS, sizeof *writer->chunk);
    return writer;
}

static bool write_chunk(struct segment_writer *writer, struct error *err)
{
    size_t facts = writer->field_count[PART_FACT], held = writer->held;
    writer->held = 0;
    for (size_t i = 0; held && i < facts + 2; i++) {
        const char *entry = i < facts ? writer->type->fields[writer->fields[PART_FACT][i]].name
                                      : database_part_name(i == facts ? PART_PLACE : PART_SHAPE);
        if (!cache_append(writer->cache, segment_entry(writer->name.text, entry).text,
                          writer->chunk + i * CACHE_CHUNK_ROWS, held, err))
            return false;
    }
    return true;
}

static int64_t dimension_entry(struct segment_writer *writer, enum field_part part, const union event *event)
{
    struct tuple_set *dimension = &writer->dimensions[part];
    size_t width = dimension->width, last = writer->last_entry[part] * width;
    int64_t tuple[EVENT_MAX_FIELDS], differences = !dimension->count;
    for (size_t i = 0; i < width; i++) { /* memcmp would stall on the stores just before it */
        tuple[i] = event->field[writer->fields[part][i]];
        differences |= dimension->count ? tuple[i] ^ dimension->tuples[last + i] : 0;
    }
    if (differences)
        writer->last_entry[part] = tuple_set_add(dimension, tuple);
    return (int64_t)writer->last_entry[part];
}

bool segment_has_room(const struct event_type *type, size_t rows, struct error *err)
{
    return rows <= MAX_ROWS || error_set(err, "more than %zu %s; record a shorter run", MAX_ROWS, type->view);
}

static bool count_rows(struct segment_writer *writer, size_t count, struct error *err)
{
    writer->rows += count;
    return segment_has_room(writer->type, writer->rows, err);
}

bool segment_writer_add(struct segment_writer *writer, const union event *event, struct error *err)
{
    if (!count_rows(writer, 1, err))
        return false;
    int64_t *cell = writer->chunk + writer->held++;
    for (size_t i = 0; i < writer->field_count[PART_FACT]; i++, cell += CACHE_CHUNK_ROWS)
        *cell = event->field[writer->fields[PART_FACT][i]];
    cell[0] = dimension_entry(writer, PART_PLACE, event);
    cell[CACHE_CHUNK_ROWS] = dimension_entry(writer, PART_SHAPE, event);
    return writer->held < CACHE_CHUNK_ROWS || write_chunk(writer, err);
}

void segment_writer_start_batch(struct segment_writer *writer, const struct event_batch *batch)
{
    for (enum field_part part = PART_PLACE; part < PART_COUNT; part++) {
        struct known_entries *known = &writer->known[part];
        const struct batch_field *table = NULL;
        bool is_one_table = true;
        for (size_t i = 0; i < writer->field_count[part]; i++) {
            const struct batch_field *field = &batch->fields[writer->fields[part][i]];
            if (!table && field->values)
                table = field;
            is_one_table &= !field->values || field->index == table->index;
        }
        known->index = table && is_one_table ? table->index : NULL;
        if (!known->index)
            continue;
        known->entries = memory_reserve(known->entries, &known->capacity, table->rows, sizeof(int64_t));
        memset(known->entries, -1, table->rows * sizeof(int64_t));
    }
}

static int64_t entry_in_batch(struct segment_writer *writer, enum field_part part,
                              const struct event_batch *batch, size_t number)
{
    union event event;
    for (size_t i = 0; i < writer->field_count[part]; i++) {
        size_t field = writer->fields[part][i];
        event.field[field] = batch_field_at(&batch->fields[field], number);
    }
    return dimension_entry(writer, part, &event);
}

static void copy_entries(struct segment_writer *writer, enum field_part part, const struct event_batch *batch,
                         size_t first, size_t count, int64_t *out)
{
    const int64_t *index = writer->known[part].index;
    int64_t *entries = writer->known[part].entries;
    for (size_t i = 0; !index && i < count; i++)
        out[i] = entry_in_batch(writer, part, batch, first + i);
    for (size_t i = 0; index && i < count; i++) {
        int64_t *entry = &entries[index[first + i]];
        if (*entry < 0)
            *entry = entry_in_batch(writer, part, batch, first + i);
        out[i] = *entry;
    }
}

static void copy_facts(struct batch_field field, size_t first, size_t count, int64_t *out)
{
    if (field.values && !field.index)
        memcpy(out, field.values + first, count * sizeof *out);
    else
        for (size_t i = 0; i < count; i++)
            out[i] = batch_field_at(&field, first + i);
}

bool segment_writer_add_run(struct segment_writer *writer, const struct event_batch *batch, size_t first,
                            size_t end, struct error *err)
{
    if (!count_rows(writer, end - first, err))
        return false;
    for (size_t count; first < end; first += count) {
        size_t room = CACHE_CHUNK_ROWS - writer->held;
        count = end - first < room ? end - first : room;
        int64_t *cells = writer->chunk + writer->held;
        for (size_t i = 0; i < writer->field_count[PART_FACT]; i++, cells += CACHE_CHUNK_ROWS)
            copy_facts(batch->fields[writer->fields[PART_FACT][i]], first, count, cells);
        copy_entries(writer, PART_PLACE, batch, first, count, cells);
        copy_entries(writer, PART_SHAPE, batch, first, count, cells + CACHE_CHUNK_ROWS);
        writer->held += count;
        if (count == room && !write_chunk(writer, err))
            return false;
    }
    return true;
}

void segment_writer_amend_shapes(struct segment_writer *writer, void (*amend)(void *, union event *),
                                 void *context)
{
    const struct tuple_set *shapes = &writer->dimensions[PART_SHAPE];
    for (size_t row = 0; row < shapes->count; row++) {
        int64_t *tuple = shapes->tuples + row * shapes->width;
        union event event = event_unknown;
        for (size_t i = 0; i < shapes->width; i++)
            event.field[writer->fields[PART_SHAPE][i]] = tuple[i];
        amend(context, &event);
        for (size_t i = 0; i < shapes->width; i++)
            tuple[i] = event.field[writer->fields[PART_SHAPE][i]];
    }
}

/* Numbers the text it meets by `used`, so that a segment holds only its own strings. */
static bool write_dimension(struct segment_writer *writer, enum field_part part, struct tuple_set *used,
                            struct error *err)
{
    const struct tuple_set *dimension = &writer->dimensions[part];
    for (size_t i = 0; i < dimension->width; i++) {
        const struct event_field *field = &writer->type->fields[writer->fields[part][i]];
        for (size_t row = 0, held = 0; row < dimension->count; row++) {
            int64_t value = dimension->tuples[row * dimension->width + i];
            writer->chunk[held++] = field->type == FIELD_TEXT && value != VALUE_NULL
                                        ? (int64_t)tuple_set_add(used, &value)
                                        : value;
            if (held < CACHE_CHUNK_ROWS && row + 1 < dimension->count)
                continue;
            if (!cache_append(writer->cache, segment_entry(writer->name.text, field->name).text,
                              writer->chunk, held, err))
                return false;
            held = 0;
        }
    }
    return true;
}

static bool write_texts(struct segment_writer *writer, const struct tuple_set *used,
                        const struct dictionary *texts, int64_t *total, struct error *err)
{
    struct buffer bytes = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < used->count; i++) {
        const char *text = dictionary_text(texts, used->tuples[i]);
        buffer_text(&bytes, text ? text : "");
        buffer_byte(&bytes, '\0');
        if (bytes.size >= TEXT_CHUNK_BYTES || i + 1 == used->count) {
            ok = cache_append_bytes(writer->cache, segment_entry(writer->name.text, "text").text, bytes.data,
                                    bytes.size, err);
            *total += (int64_t)bytes.size;
            bytes.size = 0;
        }
    }
    buffer_free(&bytes);
    return ok;
}

bool segment_writer_finish(struct segment_writer *writer, const struct dictionary *texts, struct error *err)
{
    int64_t sizes[SEGMENT_SIZE_COUNT] = {[PART_FACT] = (int64_t)writer->rows,
                                         [PART_PLACE] = (int64_t)writer->dimensions[PART_PLACE].count,
                                         [PART_SHAPE] = (int64_t)writer->dimensions[PART_SHAPE].count};
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++)
        sizes[SIZE_ATTACHED + kind] = (int64_t)writer->attached[kind];
    struct tuple_set used = {.width = 1};
    bool ok = write_chunk(writer, err) && write_dimension(writer, PART_PLACE, &used, err) &&
              write_dimension(writer, PART_SHAPE, &used, err) &&
              write_texts(writer, &used, texts, &sizes[SIZE_TEXT_BYTES], err) &&
              cache_append(writer->cache, segment_entry(writer->name.text, "sizes").text, sizes,
                           SEGMENT_SIZE_COUNT, err);
    tuple_set_clear(&used);
    return ok;
}

void segment_writer_free(struct segment_writer *writer)
{
    if (!writer)
        return;
    for (size_t part = 0; part < PART_COUNT; part++) {
        tuple_set_clear(&writer->dimensions[part]);
        free(writer->known[part].entries);
    }
    free(writer->chunk);
    free(writer);
}
