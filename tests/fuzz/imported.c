#include "imported.h"

#include "engine/store/store.h"

#include <inttypes.h>
#include <unistd.h>

enum { STORED_EVERY = 64 };

static void check_refusal(const struct error *err)
{
    REQUIRE(err->code == ERROR_FAILED &&
                strncmp(err->message, FUZZ_FILE_FOLDER, strlen(FUZZ_FILE_FOLDER)) == 0,
            "the refusal does not name the file: %s", err->message);
}

static void check_value(const char *name, const struct column *column, int64_t value)
{
    REQUIRE(value == VALUE_NULL || (value >= column->low && value <= column->high),
            "%s has %" PRId64 ", outside its bounds", name, value);
    REQUIRE(value == VALUE_NULL || column->type != TYPE_TEXT || dictionary_text(column->space->texts, value),
            "%s has no text numbered %" PRId64, name, value);
}

static void check_times(const struct frame *frame, enum event_kind kind)
{
    const struct column *start = frame_find(frame, "start_ns"), *duration = frame_find(frame, "duration_ns"),
                        *end = frame_find(frame, "end_ns");
    for (int64_t row = 0; row < (int64_t)frame->rows; row++) {
        int64_t from = column_at(start, row), length = duration ? column_at(duration, row) : 0;
        if (from == VALUE_NULL && kind == EVENT_EVENT_RECORD) /* its time is its call's, if it has one */
            continue;
        REQUIRE(from > -TIME_LIMIT && from < TIME_LIMIT, "%s start at %" PRId64, view_name(kind), from);
        if (!end || (length == VALUE_NULL && kind == EVENT_PAGE_FAULT))
            continue;
        REQUIRE(length >= 0 && length < TIME_LIMIT && column_at(end, row) == from + length,
                "%s last %" PRId64 " ns", view_name(kind), length);
    }
}

/* Returns its number of rows. */
static size_t check_view(struct store *store, enum event_kind kind)
{
    struct error err;
    const struct frame *frame = store_view(store, kind, &err);
    REQUIRE(frame, "%s", err.message);
    for (size_t i = 0; frame->rows && i < frame->count; i++) {
        const struct column *column = frame_load(frame, frame->columns[i].name, &err);
        REQUIRE(column, "%s", err.message);
        for (int64_t row = 0; row < (int64_t)frame->rows; row++)
            check_value(frame->columns[i].name, column, column_at(column, row));
    }
    if (TIMED_KINDS & KIND_BIT(kind) && frame_find(frame, "start_ns"))
        check_times(frame, kind);
    return frame->rows;
}

static void note_warning(void *has_loss, const char *message, bool lost)
{
    (void)message;
    *(bool *)has_loss |= lost;
}

static void check_stored(const struct importer *importer, struct input input, const struct overheard *heard)
{
    struct error err;
    input.is_temporary = true; /* which keeps the cache in memory */
    struct store *store =
        store_open(&(struct store_options){.input = &input, .decode = importer->decode}, &err);
    kind_set kinds = 0;
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++)
        kinds |= heard->events[kind] ? KIND_BIT(kind) : 0;
    REQUIRE(store && store_import(store, kinds, &err), "%s", err.message);
    bool lacks_rows = false, has_loss = false;
    /* Records of one entity, or of one call, rightly become one row. */
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++)
        if (heard->events[kind] && check_view(store, kind) < heard->events[kind])
            lacks_rows |= event_types[kind].class != CLASS_ENTITY && kind != EVENT_API_CALL;
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++)
        if (event_kind_is_interned(kind) && kinds & event_kinds_referring_to(kind))
            check_view(store, kind);
    REQUIRE(store_warn(store, note_warning, &has_loss, &err), "%s", err.message);
    REQUIRE(has_loss || !lacks_rows, "the store lacks events, and does not warn");
    store_close(store);
}

static bool import(const struct offered *offered, bool may_store, struct overheard *heard)
{
    struct fuzz_file file = fuzz_file_of(offered->bytes, offered->size), part = {.fd = -1};
    struct input input;
    struct error err;
    bool is_open = input_open(&input, file.path, &err);
    input.is_temporary = offered->importer == &rocpd_importer ||
                         offered->importer == &nsys_importer; /* SQLite opens a file in memory only so */
    if (is_open && offered->part) {
        part = fuzz_file_of(offered->part, offered->part_size);
        input.files = memory_resize(input.files, ++input.file_count, sizeof *input.files);
        input.files[1] = (struct input_file){
            .path = memory_string(part.path), .size = offered->part_size, .is_part = true};
        input.is_set = offered->importer == &rocprof_tables_importer;
    }
    const struct importer *importer = is_open ? importer_for(&input, &err) : NULL;
    bool is_recognized = importer && importer == offered->importer;
    *heard = is_recognized ? overheard_from(importer, &input, &err) : (struct overheard){0};
    if (!importer || (is_recognized && !heard->is_read))
        check_refusal(&err);
    else if (is_recognized && may_store &&
             (heard->is_novel || (heard->digest + offered->size) % STORED_EVERY == 0))
        check_stored(importer, input, heard);
    if (is_open)
        input_close(&input);
    close(file.fd);
    if (part.fd >= 0)
        close(part.fd);
    return is_recognized;
}

bool imported_from(const struct offered *offered, struct overheard *heard)
{
    return import(offered, true, heard);
}

void imported_require_same(const struct overheard *first, const struct offered *other, const char *how)
{
    struct overheard second;
    import(other, false, &second);
    REQUIRE(second.is_read == first->is_read, "the capture is %s %s",
            first->is_read ? "refused" : "read only", how);
    REQUIRE(!first->is_read || second.digest == first->digest, "the capture has other events %s", how);
    REQUIRE(!first->is_read || second.has_loss == first->has_loss, "the capture has other warnings %s", how);
}
