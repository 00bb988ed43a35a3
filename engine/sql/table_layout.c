/* The names and columns of the virtual tables, which are known before any data is read. */
#include "engine/sql/frame_table.h"

const char *table_name(const struct sql_connection *connection, int number)
{
    if (number < VIEW_COUNT)
        return view_name(number);
    return number < TABLE_COUNT ? nsys_tables[number - VIEW_COUNT].name
                                : connection->options.frames[number - TABLE_COUNT].name;
}

static void make_fields(struct frame_table *table, size_t count)
{
    table->fields = memory_zeroed(count + 1, sizeof *table->fields);
    table->rowid = (int)count;
    table->fields[count].part = PART_FACT;
    table->start = table->end = -1;
}

static struct table_field typed_field(const char *name, enum field_part part, enum value_type type)
{
    return (struct table_field){name, part, .is_text = type == TYPE_TEXT, .is_real = type == TYPE_REAL};
}

static int field_named(const struct frame_table *table, const char *name)
{
    for (int i = 0; i < table->rowid; i++)
        if (strcmp(table->fields[i].name, name) == 0)
            return i;
    return -1;
}

/* SQLite asks for rows in the order of min()'s argument, and stops at the first, only if that is NOT NULL. It
 * also believes the declaration. The sink lets in no interval without a start, and no GPU work or API call
 * without an end. */
static void find_interval(struct frame_table *table, int view, const char *start, const char *end)
{
    table->end = field_named(table, end);
    table->start = table->end < 0 ? -1 : field_named(table, start);
    if (table->start < 0 || view > VIEW_GPU_OPS)
        return;
    table->fields[table->start].is_never_null = true;
    table->fields[table->end].is_never_null =
        view == VIEW_GPU_OPS || view == EVENT_API_CALL || (GPU_OP_KINDS >> view & 1);
}

static void lay_out_view(struct frame_table *table)
{
    struct view view;
    view_describe(table->number, &view);
    make_fields(table, view.count);
    for (size_t i = 0; i < view.count; i++) {
        const struct view_column *column = &view.columns[i];
        table->fields[i] =
            (struct table_field){column->name, column->part, .is_text = column->type == FIELD_TEXT,
                                 .is_real = column->type == FIELD_REAL};
    }
    find_interval(table, table->number, "start_ns", "end_ns");
}

/* The planner takes a column's part as a guide to how often its values repeat. */
static enum field_part part_of(const struct nsys_table *table, const struct nsys_column *column,
                               const struct view *view)
{
    if (nsys_table_is_keyed(table))
        return PART_FACT;
    const struct view_column *source = column->source ? view_column_named(view, column->source) : NULL;
    return source ? source->part : PART_PLACE;
}

static void lay_out_nsys_table(struct frame_table *table)
{
    const struct nsys_table *nsys = table->nsys = &nsys_tables[table->number - VIEW_COUNT];
    struct view view;
    view_describe((int)nsys->view, &view);
    size_t count = 0;
    while (nsys->columns[count].name)
        count++;
    make_fields(table, count);
    for (size_t i = 0; i < count; i++) {
        table->fields[i] = typed_field(nsys->columns[i].name, part_of(nsys, &nsys->columns[i], &view),
                                       nsys_column_type(&nsys->columns[i]));
        table->fields[i].is_string_id = nsys->columns[i].form == NSYS_STRING_ID;
    }
    find_interval(table, (int)nsys->view, "start", "end");
}

/* Nothing says that a frame's starts come before its ends, so its rows do not count as intervals. */
static void lay_out_frame(struct frame_table *table)
{
    const struct frame *frame = table->connection->options.frames[table->number - TABLE_COUNT].frame;
    make_fields(table, frame->count);
    for (size_t i = 0; i < frame->count; i++)
        table->fields[i] = typed_field(frame->columns[i].name, PART_FACT, frame->columns[i].column->type);
}

void table_lay_out(struct frame_table *table)
{
    if (table->number < VIEW_COUNT)
        lay_out_view(table);
    else if (table->number < TABLE_COUNT)
        lay_out_nsys_table(table);
    else
        lay_out_frame(table);
}
