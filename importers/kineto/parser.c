#include "importers/kineto/parser.h"

#include "importers/json_parser.h"

/* Containers that are open. A bare list of events counts as if it had the object around it. */
enum { DEPTH_TRACE = 1, DEPTH_MEMBER, DEPTH_RECORD, DEPTH_ARGS, DEPTH_AXES };
enum { AXES = 3 };

static int stop(struct kineto_parser *parser, enum kineto_status status)
{
    parser->status = status;
    return false;
}

/* Just past the token that is being handled. */
static uint64_t position(const struct kineto_parser *parser)
{
    return parser->piece_offset + yajl_get_bytes_consumed(parser->yajl);
}

bool kineto_parser_in_list(const struct kineto_parser *parser)
{
    return parser->member == KEY_EVENTS && parser->depth >= DEPTH_MEMBER;
}

bool kineto_parser_in_event(const struct kineto_parser *parser)
{
    return parser->member == KEY_EVENTS && parser->depth >= DEPTH_RECORD;
}

static int on_key(void *context, const unsigned char *bytes, size_t size)
{
    struct kineto_parser *parser = context;
    const char *text = (const char *)bytes;
    if (kineto_parser_in_event(parser)) {
        if (parser->depth == DEPTH_RECORD)
            parser->key = kineto_key_find(SCOPE_EVENT, text, size);
        else if (parser->depth == DEPTH_ARGS && parser->key == KEY_ARGS)
            parser->argument = kineto_key_find(SCOPE_ARGS, text, size);
        if (parser->depth == DEPTH_ARGS && parser->argument == KEY_KEPT)
            kineto_record_keep(&parser->record, text, size);
        return true;
    }
    parser->anchor = position(parser);
    parser->key = KEY_OTHER;
    if (parser->depth == DEPTH_TRACE)
        parser->member = kineto_key_find(SCOPE_TRACE, text, size);
    else if (parser->depth == DEPTH_MEMBER && parser->member == KEY_JOB)
        parser->key = kineto_key_find(SCOPE_JOB, text, size);
    else if (parser->depth == DEPTH_RECORD && parser->member == KEY_DEVICES)
        parser->key = kineto_key_find(SCOPE_DEVICE, text, size);
    return true;
}

/* What the value that the parser has reached stands for. */
static enum kineto_key next_value(struct kineto_parser *parser)
{
    switch (parser->depth) {
    case DEPTH_TRACE:
        return parser->member;
    case DEPTH_MEMBER:
        return parser->member == KEY_JOB ? parser->key : KEY_OTHER;
    case DEPTH_RECORD:
        return parser->key;
    case DEPTH_ARGS:
        return parser->argument;
    case DEPTH_AXES:
        if ((parser->argument == KEY_GRID || parser->argument == KEY_BLOCK) && parser->axis < AXES)
            return parser->argument + parser->axis++;
        return KEY_OTHER;
    default:
        return KEY_OTHER;
    }
}

/* Whether the token is part of a kept argument, to which it has then been added. */
static bool keeps(struct kineto_parser *parser, const char *text, size_t size, bool is_string)
{
    if (parser->argument != KEY_KEPT || parser->depth < DEPTH_ARGS)
        return false;
    kineto_record_keep_token(&parser->record, text, size, is_string && parser->depth > DEPTH_ARGS);
    return true;
}

static int on_value(struct kineto_parser *parser, const char *text, size_t size, bool is_string)
{
    if (keeps(parser, text, size, is_string))
        return true;
    enum kineto_key key = next_value(parser);
    if (key == KEY_OTHER)
        return true;
    if (size > (size_t)KINETO_MAX_NAME_MIB << 20)
        return stop(parser, PARSE_NAME_TOO_LONG);
    if (key < RECORD_KEY_COUNT)
        kineto_record_set(&parser->record, key, text, size);
    else if (parser->handler->fact)
        parser->handler->fact(parser->handler->context, key, text, size);
    return true;
}

static int on_number(void *context, const char *text, size_t size)
{
    return on_value(context, text, size, false);
}

static int on_string(void *context, const unsigned char *bytes, size_t size)
{
    return on_value(context, (const char *)bytes, size, true);
}

static int on_boolean(void *context, int value)
{
    const char *text = value ? "true" : "false";
    return on_number(context, text, strlen(text));
}

static int on_null(void *context)
{
    struct kineto_parser *parser = context;
    if (parser->depth == DEPTH_ARGS || !keeps(parser, "null", strlen("null"), false))
        next_value(parser);
    return true;
}

static int on_open(void *context)
{
    struct kineto_parser *parser = context;
    if (++parser->depth > KINETO_MAX_DEPTH)
        return stop(parser, PARSE_TOO_DEEP);
    if (parser->depth == DEPTH_RECORD) {
        kineto_record_clear(&parser->record);
        parser->key = KEY_OTHER;
        parser->anchor = position(parser) - 1;
    } else if (parser->depth == DEPTH_ARGS) {
        parser->argument = KEY_OTHER;
    } else if (parser->depth == DEPTH_AXES) {
        parser->axis = 0;
    }
    keeps(parser, "[", 1, false);
    return true;
}

static int on_open_list(void *context)
{
    struct kineto_parser *parser = context;
    if (!parser->depth) {
        parser->is_bare = true;
        parser->depth = DEPTH_TRACE;
        parser->member = KEY_EVENTS;
    }
    if (parser->depth == DEPTH_TRACE && parser->member == KEY_EVENTS) {
        if (parser->has_events)
            return stop(parser, PARSE_SECOND_TRACE);
        parser->has_events = true;
    }
    return on_open(parser);
}

static int on_close(void *context)
{
    struct kineto_parser *parser = context;
    const struct kineto_handler *handler = parser->handler;
    unsigned closed = parser->depth--;
    keeps(parser, "]", 1, false);
    if (closed > DEPTH_RECORD)
        return true;
    parser->anchor = position(parser);
    parser->is_complete = closed == (parser->is_bare ? DEPTH_MEMBER : DEPTH_TRACE);
    if (closed < DEPTH_RECORD)
        parser->member = KEY_OTHER;
    else if (parser->member == KEY_EVENTS && !handler->event(handler->context, &parser->record))
        return stop(parser, PARSE_STOPPED);
    else if (parser->member == KEY_DEVICES && handler->device)
        handler->device(handler->context, &parser->record);
    return true;
}

void kineto_parser_restart(struct kineto_parser *parser, enum kineto_entry entry, uint64_t offset)
{
    static const yajl_callbacks callbacks = {.yajl_null = on_null,
                                             .yajl_boolean = on_boolean,
                                             .yajl_number = on_number,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_open,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_close,
                                             .yajl_start_array = on_open_list,
                                             .yajl_end_array = on_close};
    if (parser->yajl)
        yajl_free(parser->yajl);
    parser->yajl = json_parser_new(&callbacks, parser);
    parser->depth = 0;
    parser->member = KEY_OTHER;
    parser->is_complete = false;

    const char *opening = entry == ENTER_AT_MEMBER ? "{" : "";
    if (entry == ENTER_AT_EVENT) {
        opening = parser->is_bare ? "[" : "{\"traceEvents\":[";
        parser->has_events = false;
    }
    kineto_parser_feed(parser, opening, strlen(opening));
    parser->anchor = parser->piece_offset = offset;
}

enum kineto_status kineto_parser_feed(struct kineto_parser *parser, const char *bytes, size_t size)
{
    yajl_status status = yajl_parse(parser->yajl, (const unsigned char *)bytes, size);
    parser->piece_offset = status == yajl_status_ok ? parser->piece_offset + size : position(parser);
    if (status == yajl_status_client_canceled)
        return parser->status;
    return status == yajl_status_ok ? PARSE_OK : PARSE_BROKEN;
}

void kineto_parser_free(struct kineto_parser *parser)
{
    if (parser->yajl)
        yajl_free(parser->yajl);
    kineto_record_free(&parser->record);
}
