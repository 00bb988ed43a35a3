#include "importers/kineto/reader.h"

#include "engine/base/text.h"
#include "engine/io/byte_source.h"
#include "importers/kineto/recovery.h"

#include <inttypes.h>

enum { READ_BYTES = 1 << 17, MAX_EVENT_MIB = 16 };

struct reader {
    const struct input *input;
    struct sink *sink;
    struct error *err;
    struct byte_source *source;
    struct kineto_parser parser;
    /* The text from the parser's anchor on, so that a broken event can be looked at again. */
    struct buffer window;
    uint64_t window_offset;
    bool is_at_end;
    uint64_t damaged_places, first_damage;
};

static size_t utf8_mark_size(const struct input *input)
{
    return input->head_size >= strlen(UTF8_BOM) && starts_with((const char *)input->head, UTF8_BOM)
               ? strlen(UTF8_BOM)
               : 0;
}

static bool starts_as_json(const char *at, const char *end)
{
    at = recovery_skip_space(at, end);
    if (at == end || (*at != '{' && *at != '['))
        return false;
    const char *next = recovery_skip_space(at + 1, end);
    return next == end || (*at == '{' ? *next == '"' || *next == '}' : *next == '{' || *next == ']');
}

static bool is_utf16_json(const struct input *input)
{
    const unsigned char *head = input->head;
    char narrow[INPUT_HEAD_BYTES / 2];
    size_t size = 0;
    for (size_t i = 0; i + 1 < input->head_size; i += 2)
        if (!head[i] || !head[i + 1])
            narrow[size++] = (char)(head[i] | head[i + 1]);
    return size > input->head_size / 4 && starts_as_json(narrow, narrow + size);
}

bool kineto_reader_probe(const struct input *input)
{
    const char *head = (const char *)input->head;
    return starts_as_json(head + utf8_mark_size(input), head + input->head_size) || is_utf16_json(input);
}

static uint64_t window_end(const struct reader *reader)
{
    return reader->window_offset + reader->window.size;
}

static char *text_at(const struct reader *reader, uint64_t offset)
{
    return reader->window.data + (offset - reader->window_offset);
}

/* Drops the text before `keep`, and reads more. */
static bool slide(struct reader *reader, uint64_t keep)
{
    struct buffer *window = &reader->window;
    size_t kept = (size_t)(window_end(reader) - keep);
    if (kept > (size_t)MAX_EVENT_MIB << 20)
        return error_set(reader->err,
                         "%s: byte %" PRIu64 ": an event or value is longer than %d MiB, which no "
                         "profiler writes; check that it is the right file",
                         reader->input->path, keep, MAX_EVENT_MIB);
    if (kept)
        memmove(window->data, text_at(reader, keep), kept);
    window->size = kept;
    reader->window_offset = keep;
    /* yajl scans an unfinished token again with each piece, so the pieces grow with it. */
    size_t wanted = kept > READ_BYTES ? kept : READ_BYTES, got;
    if (!byte_source_read(reader->source, buffer_room(window, wanted), wanted, &got, reader->err))
        return false;
    window->size += got;
    reader->is_at_end = got < wanted;
    if (reader->sink)
        sink_progress(reader->sink, byte_source_position(reader->source), reader->input->files[0].size);
    return true;
}

/* Makes the window reach well past `offset`, if the file does. */
static bool look_ahead(struct reader *reader, uint64_t keep, uint64_t offset)
{
    return reader->is_at_end || offset + RECOVERY_LOOKAHEAD <= window_end(reader) || slide(reader, keep);
}

/* Restarts the parser where the fault costs nothing: at a value that is not finite, or a last comma. */
static bool restart_without_loss(struct reader *reader)
{
    struct kineto_parser *parser = &reader->parser;
    char *at = text_at(reader, parser->anchor);
    const char *end = text_at(reader, window_end(reader));
    if (kineto_parser_in_event(parser)) {
        if (!recovery_blank_non_finite(at, end))
            return false;
        kineto_parser_restart(parser, ENTER_AT_EVENT, parser->anchor);
        return true;
    }
    const char *comma = recovery_skip_space(at, end);
    if (!kineto_parser_in_list(parser) || comma == end || *comma != ',')
        return false;
    const char *bracket = recovery_skip_space(comma + 1, end);
    if (bracket == end || *bracket != ']')
        return false;
    kineto_parser_restart(parser, ENTER_AT_EVENT, parser->anchor + (uint64_t)(bracket - at));
    return true;
}

/* Restarts the parser at the next event or member. `*found` is false if the file ends first. */
static bool skip_damage(struct reader *reader, bool *found)
{
    struct kineto_parser *parser = &reader->parser;
    uint64_t damage = parser->anchor, offset = damage + kineto_parser_in_event(parser);
    /* A fault in a member that is never read, such as a Windows path in traceName, loses nothing. */
    bool is_loss = parser->member != KEY_OTHER || parser->is_complete;
    enum kineto_entry entry = ENTER_DOCUMENT;
    *found = false;
    for (char before = ','; !*found; offset++) {
        if (!look_ahead(reader, offset, offset))
            return false;
        if (offset == window_end(reader))
            break;
        const char *at = text_at(reader, offset);
        if (recovery_entry_at(at, text_at(reader, window_end(reader)), before, &entry))
            *found = entry == ENTER_AT_EVENT ? parser->has_events : !parser->is_bare;
        if (*found)
            kineto_parser_restart(parser, entry, offset);
        if (recovery_skip_space(at, at + 1) == at)
            before = *at;
    }
    if ((is_loss || (*found && entry == ENTER_AT_EVENT)) && !reader->damaged_places++)
        reader->first_damage = damage;
    return true;
}

static bool refuse(const struct reader *reader, enum kineto_status status)
{
    struct error *err = reader->err;
    if (status == PARSE_TOO_DEEP)
        error_fill(err, ERROR_FAILED,
                   "JSON is nested more than %d deep, which no profiler writes; check that it "
                   "is the right file",
                   KINETO_MAX_DEPTH);
    else if (status == PARSE_NAME_TOO_LONG)
        error_fill(err, ERROR_FAILED, "a name is longer than %d MiB; shorten it, or remove its event",
                   KINETO_MAX_NAME_MIB);
    else
        error_fill(err, ERROR_FAILED, "a second trace begins here; keep each trace in a file of its own");
    return error_prefix(err, "%s: byte %" PRIu64 ": ", reader->input->path, reader->parser.anchor);
}

static bool finish(struct reader *reader, bool is_cut)
{
    const char *fault = byte_source_fault(reader->source);
    if (!reader->parser.has_events && (is_cut || fault))
        return error_set(reader->err,
                         "%s: the JSON ends at byte %" PRIu64 ", before any \"traceEvents\"%s%s; copy "
                         "or export the trace again",
                         reader->input->path, window_end(reader), fault ? ": " : "", fault ? fault : "");
    if (!reader->parser.has_events)
        return error_set(reader->err,
                         "%s: is JSON, but not a PyTorch trace: it has no \"traceEvents\" list; give "
                         "gpuan the file that export_chrome_trace wrote",
                         reader->input->path);
    struct buffer message = {0};
    if (reader->damaged_places)
        buffer_format(&message, "broken JSON was left out at byte %" PRIu64, reader->first_damage);
    if (reader->damaged_places > 1)
        buffer_format(&message, " and %" PRIu64 " more place%s", reader->damaged_places - 1,
                      reader->damaged_places > 2 ? "s" : "");
    if (is_cut)
        buffer_format(&message, "%sthe JSON is cut short at byte %" PRIu64, message.size ? "; " : "",
                      window_end(reader));
    if (fault)
        buffer_format(&message, "%s%s", message.size ? "; " : "", fault);
    if (message.size && reader->sink)
        sink_loss(reader->sink, EVENT_DIAGNOSTIC, reader->damaged_places ? "broken_json" : "capture_cut",
                  VALUE_NULL, "%s; every whole event was read", buffer_string(&message));
    buffer_free(&message);
    return true;
}

static bool read_all(struct reader *reader)
{
    struct kineto_parser *parser = &reader->parser;
    if (!slide(reader, 0))
        return false;
    kineto_parser_restart(parser, ENTER_DOCUMENT,
                          reader->window.size < 3 ? 0 : utf8_mark_size(reader->input));
    for (;;) {
        uint64_t next = parser->piece_offset;
        enum kineto_status status =
            kineto_parser_feed(parser, text_at(reader, next), (size_t)(window_end(reader) - next));
        if (status == PARSE_STOPPED)
            return true;
        if (status == PARSE_OK) {
            if (reader->is_at_end)
                return finish(reader, !parser->is_complete);
            if (!slide(reader, parser->anchor))
                return false;
        } else if (status != PARSE_BROKEN) {
            return refuse(reader, status);
        } else {
            bool found;
            if (!look_ahead(reader, parser->anchor, parser->piece_offset))
                return false;
            if (restart_without_loss(reader))
                continue;
            if (!skip_damage(reader, &found))
                return false;
            if (!found)
                return finish(reader, false);
        }
    }
}

bool kineto_reader_run(const struct input *input, const struct kineto_handler *handler, struct sink *sink,
                       struct error *err)
{
    if (is_utf16_json(input))
        return error_set(err, "%s: is JSON in UTF-16; convert it with `iconv -f UTF-16 -t UTF-8`",
                         input->path);
    struct reader reader = {.input = input, .sink = sink, .err = err, .parser.handler = handler};
    reader.source = byte_source_open(input->files[0].path, input->path, err);
    if (!reader.source)
        return false;
    bool ok = read_all(&reader);
    kineto_parser_free(&reader.parser);
    buffer_free(&reader.window);
    byte_source_close(reader.source);
    return ok;
}
