/* What an importer says about its input: losses, caveats, notes, and the kinds that its format lacks. */
#include "engine/store/sink_state.h"

#include <stdarg.h>
#include <stdio.h>

static void add_diagnostic(struct sink *sink, enum event_kind kind, const char *severity, const char *code,
                           int64_t count, const char *message, bool lost)
{
    if (!sink_wants(sink, kind))
        return;
    bool of_whole_capture = KIND_BIT(kind) & METADATA_KINDS;
    struct ev_diagnostic *diagnostic =
        &event_list_add(&sink->kinds[of_whole_capture ? EVENT_DIAGNOSTIC : kind].losses, &event_unknown)
             ->diagnostic;
    diagnostic->severity = sink_string(sink, severity);
    diagnostic->origin = sink_string(sink, "import");
    diagnostic->code = sink_string(sink, code);
    diagnostic->message = sink_string(sink, message);
    diagnostic->subject = sink_string(sink, of_whole_capture ? NULL : event_types[kind].view);
    diagnostic->count = count;
    diagnostic->lost = lost;
}

void sink_loss(struct sink *sink, enum event_kind kind, const char *code, int64_t count, const char *format,
               ...)
{
    char message[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    add_diagnostic(sink, kind, "warning", code, count, message, true);
}

void sink_caveat(struct sink *sink, enum event_kind kind, const char *code, const char *message)
{
    add_diagnostic(sink, kind, "warning", code, VALUE_NULL, message, false);
}

void sink_note(struct sink *sink, enum event_kind kind, const char *code, const char *message)
{
    add_diagnostic(sink, kind, "info", code, VALUE_NULL, message, false);
}

void sink_format(struct sink *sink, const char *description, kind_set holds)
{
    if (holds & KIND_BIT(EVENT_RANGE))
        holds |= KIND_BIT(EVENT_OPERATOR);
    kind_set lacks = TIMED_KINDS & ~holds & ~KIND_BIT(EVENT_COUNTER); /* no one misses those in a trace */
    if (!lacks)
        return;
    struct buffer views = {0};
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++)
        if (lacks & KIND_BIT(kind))
            buffer_format(&views, "%s%s", views.size ? "," : "", event_types[kind].view);
    sink_setting(sink, "format.name", description);
    sink_setting(sink, "format.lacks", buffer_string(&views));
    buffer_free(&views);
}
