#include "overheard.h"

#include "engine/store/import.h"
#include "fuzz.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

WRAP(sink_wants);
WRAP(sink_text);
WRAP(sink_event);
WRAP(sink_batch);
WRAP(sink_loss);

static struct overheard *listener; /* NULL in an import that stores */

static void digest(int64_t value)
{
    listener->digest =
        (listener->digest ^ listener->digest >> 29 ^ (uint64_t)value) * UINT64_C(0x100000001b3) + 1;
}

bool wrapped_sink_wants(const struct sink *sink, enum event_kind kind)
{
    return listener || real_sink_wants(sink, kind);
}

int64_t wrapped_sink_text(struct sink *sink, const char *text, size_t size)
{
    for (size_t i = 0; listener && i < size; i++)
        digest(text[i]);
    return real_sink_text(sink, text, size);
}

/* A bit for the value's sign and rough size. */
static uint32_t sort_of(int64_t value)
{
    if (value == VALUE_NULL || !value)
        return value ? 1 : 2;
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    return 4U << ((size > UINT16_MAX) + (size > UINT32_MAX) + (size > TIME_LIMIT / 4) + 4 * (value < 0));
}

bool wrapped_sink_event(struct sink *sink, enum event_kind kind, const union event *event, struct error *err)
{
    static uint32_t sorts_seen[EVENT_KIND_COUNT][EVENT_MAX_FIELDS];
    const struct event_type *type = &event_types[kind];
    for (size_t i = 0; listener && i < type->field_count; i++) {
        digest(event->field[i]);
        listener->is_novel |= !(sorts_seen[kind][i] & sort_of(event->field[i]));
        sorts_seen[kind][i] |= sort_of(event->field[i]);
        REQUIRE(type->fields[i].type != FIELD_TEXT || event->field[i] == VALUE_NULL || event->field[i] >= 0,
                "a %s's %s is the text numbered %" PRId64, type->name, type->fields[i].name, event->field[i]);
    }
    if (listener) {
        listener->events[kind]++;
        digest(kind);
    }
    return real_sink_event(sink, kind, event, err);
}

bool wrapped_sink_batch(struct sink *sink, const struct event_batch *batch, struct error *err)
{
    union event event = event_unknown;
    for (size_t i = 0; listener && i < batch->count; i++) {
        event_batch_read(batch, i, &event);
        if (!wrapped_sink_event(sink, batch->kind, &event, err))
            return false;
    }
    return listener || real_sink_batch(sink, batch, err);
}

void wrapped_sink_loss(struct sink *sink, enum event_kind kind, const char *code, int64_t count,
                       const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    REQUIRE(*message && (count == VALUE_NULL || count >= 0), "a loss of %" PRId64 ": %s", count, message);
    if (listener) {
        listener->has_loss = true;
        listener->is_called_broken |= strcmp(code, "broken_json") == 0 || strcmp(code, "capture_cut") == 0;
    }
    real_sink_loss(sink, kind, code, count, "%s", message);
}

struct overheard overheard_from(const struct importer *importer, const struct input *input, struct error *err)
{
    struct overheard heard = {0};
    listener = &heard;
    heard.is_read =
        import_kinds(&(struct store_options){.input = input, .decode = importer->decode}, NULL, 0, err);
    listener = NULL;
    return heard;
}
