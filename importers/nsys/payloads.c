#include "importers/nsys/payloads.h"

#include "importers/json_parser.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum { MAX_DEPTH = 32, MAX_KEY_BYTES = 4096, MAX_NUMBER_BYTES = 512 };
/* NVTX_PAYLOAD_ENTRY_TYPE_* */
enum {
    ENTRY_FLOAT = 19,
    ENTRY_DOUBLE = 20,
    ENTRY_LONG_DOUBLE = 21,
    ENTRY_ADDRESS = 23,
    ENTRY_FLOAT32 = 43,
    ENTRY_FLOAT64 = 44,
};

struct parse {
    struct nsys_payloads *payloads;
    struct sink *sink;
    int64_t set;
    size_t depth;                      /* of structs, outside arrays */
    size_t prefix_size[MAX_DEPTH + 1]; /* by depth: how much of the key names the structs around */
    size_t array_depth;                /* of arrays, and of structs within them */
    bool needs_comma;
};

/* The JSON does not keep types: 2.0 is written 2, and 1e-9 and addresses are quoted. Nor does it name its
 * schema, so an entry's type is known if all entries of its name agree. */
static void load_entry_types(struct nsys_payloads *payloads, struct table_reader *reader)
{
    static const char place[] = "table NVTX_PAYLOAD_SCHEMA_ENTRIES";
    sqlite3_stmt *query = database_prepare(
        &reader->database,
        "SELECT name, min(type) FROM NVTX_PAYLOAD_SCHEMA_ENTRIES GROUP BY name HAVING min(type) = max(type)",
        place);
    while (database_step(&reader->database, query, place)) {
        const char *name = database_text(&reader->database, sqlite3_column_value(query, 0));
        pair_memo_put(&payloads->entry_types, sink_string(reader->sink, name), 0,
                      sqlite3_column_int64(query, 1));
    }
    sqlite3_finalize(query);
    payloads->has_entry_types = true;
}

static int64_t current_key(const struct parse *parse)
{
    const struct buffer *key = &parse->payloads->key;
    return parse->depth ? sink_text(parse->sink, key->data, key->size) : sink_string(parse->sink, "payload");
}

static int64_t current_entry_type(const struct parse *parse)
{
    const struct buffer *key = &parse->payloads->key;
    if (!parse->depth)
        return VALUE_NULL;
    size_t prefix = parse->prefix_size[parse->depth];
    return pair_memo_get(&parse->payloads->entry_types,
                         sink_text(parse->sink, key->data + prefix, key->size - prefix), 0);
}

/* Unsigned numbers keep their 64 bits, as plain payloads do. */
static bool read_integer(const char *text, int base, int64_t *value)
{
    char *end;
    errno = 0;
    *value = *text == '-' ? strtoll(text, &end, base) : (int64_t)strtoull(text, &end, base);
    return !errno && !*end;
}

static bool read_number(const char *text, bool is_quoted, int64_t type, struct ev_attribute *attribute)
{
    bool is_float = type == ENTRY_FLOAT || type == ENTRY_FLOAT32;
    bool is_real = is_float || type == ENTRY_DOUBLE || type == ENTRY_FLOAT64 || type == ENTRY_LONG_DOUBLE;
    if (is_quoted && !is_real && type != ENTRY_ADDRESS)
        return false;
    int64_t integer;
    if (!is_real && read_integer(text, is_quoted ? 16 : 10, &integer)) {
        *attribute = attribute_integer(attribute->key, integer);
        return true;
    }
    char *end;
    *attribute = attribute_real(attribute->key, is_float ? strtof(text, &end) : strtod(text, &end));
    return !*end;
}

static int add_to_array(struct parse *parse, const char *text, size_t size, bool then_needs_comma)
{
    if (parse->needs_comma)
        buffer_byte(&parse->payloads->array, ',');
    buffer_add(&parse->payloads->array, text, size);
    parse->needs_comma = then_needs_comma;
    return 1;
}

static int add_value(struct parse *parse, const char *text, size_t size, bool is_quoted)
{
    if (parse->array_depth)
        return add_to_array(parse, text, size, true);
    struct ev_attribute attribute = {.key = current_key(parse)};
    char number[MAX_NUMBER_BYTES];
    bool may_be_number = size && size < sizeof number;
    if (may_be_number) {
        memcpy(number, text, size);
        number[size] = '\0';
    }
    if (!may_be_number || !read_number(number, is_quoted, current_entry_type(parse), &attribute))
        attribute = attribute_text(attribute.key, sink_text(parse->sink, text, size));
    parse->set = sink_attribute(parse->sink, parse->set, attribute);
    return 1;
}

static int on_null(void *context)
{
    struct parse *parse = context;
    return !parse->array_depth || add_to_array(parse, "null", strlen("null"), true);
}

static int on_boolean(void *parse, int value)
{
    return add_value(parse, value ? "1" : "0", 1, false);
}

static int on_number(void *parse, const char *text, size_t size)
{
    return add_value(parse, text, size, false);
}

/* A string of fixed size is written with its padding, and an enum's unnamed value as "9 - not registered". */
static int on_string(void *parse, const unsigned char *bytes, size_t size)
{
    static const char unnamed[] = " - not registered";
    const char *text = (const char *)bytes;
    size = strnlen(text, size);
    size_t digits = 0;
    while (digits < size && text[digits] >= '0' && text[digits] <= '9')
        digits++;
    if (digits && size - digits == strlen(unnamed) && memcmp(text + digits, unnamed, size - digits) == 0)
        return add_value(parse, text, digits, false);
    return add_value(parse, text, size, true);
}

static int open_in_array(struct parse *parse, const char *bracket)
{
    return ++parse->array_depth <= MAX_DEPTH && add_to_array(parse, bracket, 1, false);
}

static int close_in_array(struct parse *parse, char bracket)
{
    struct buffer *array = &parse->payloads->array;
    buffer_byte(array, bracket);
    parse->needs_comma = --parse->array_depth > 0;
    if (!parse->array_depth) {
        int64_t text = sink_text(parse->sink, array->data, array->size);
        parse->set = sink_attribute(parse->sink, parse->set, attribute_text(current_key(parse), text));
        array->size = 0;
    }
    return 1;
}

static int on_struct_start(void *context)
{
    struct parse *parse = context;
    struct buffer *key = &parse->payloads->key;
    if (parse->array_depth)
        return open_in_array(parse, "{");
    if (parse->depth == MAX_DEPTH)
        return 0;
    if (parse->depth)
        buffer_byte(key, '.');
    else
        key->size = 0;
    parse->prefix_size[++parse->depth] = key->size;
    return 1;
}

static int on_key(void *context, const unsigned char *bytes, size_t size)
{
    struct parse *parse = context;
    struct buffer *key = &parse->payloads->key;
    const char *text = (const char *)bytes;
    size = strnlen(text, size);
    if (parse->array_depth)
        return add_to_array(parse, text, size, false) && add_to_array(parse, ":", 1, false);
    key->size = parse->prefix_size[parse->depth];
    buffer_room(key, size);
    buffer_add(key, text, size);
    return key->size <= MAX_KEY_BYTES;
}

static int on_struct_end(void *context)
{
    struct parse *parse = context;
    if (parse->array_depth)
        return close_in_array(parse, '}');
    parse->depth--;
    return 1;
}

/* An array outside every struct lists the several payloads of one event, which share its set. */
static int on_array_start(void *context)
{
    struct parse *parse = context;
    return !parse->depth || open_in_array(parse, "[");
}

static int on_array_end(void *context)
{
    struct parse *parse = context;
    return !parse->depth || close_in_array(parse, ']');
}

int64_t nsys_payloads_read(struct nsys_payloads *payloads, struct table_reader *reader, const char *json,
                           size_t count)
{
    static const yajl_callbacks callbacks = {.yajl_null = on_null,
                                             .yajl_boolean = on_boolean,
                                             .yajl_number = on_number,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_struct_start,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_struct_end,
                                             .yajl_start_array = on_array_start,
                                             .yajl_end_array = on_array_end};
    if (!payloads->has_entry_types)
        load_entry_types(payloads, reader);
    struct parse parse = {.payloads = payloads, .sink = reader->sink, .set = VALUE_NULL};
    payloads->array.size = 0;
    yajl_handle parser = json_parser_new(&callbacks, &parse);
    bool is_read = yajl_parse(parser, (const unsigned char *)json, strlen(json)) == yajl_status_ok &&
                   yajl_complete_parse(parser) == yajl_status_ok;
    yajl_free(parser);
    payloads->count += (int64_t)count;
    payloads->unreadable_count += is_read ? 0 : (int64_t)count;
    return is_read ? parse.set : VALUE_NULL;
}

void nsys_payloads_finish(struct nsys_payloads *payloads, struct table_reader *reader, enum event_kind kind)
{
    if (payloads->unreadable_count)
        sink_loss(reader->sink, kind, "unreadable_payloads", payloads->unreadable_count,
                  "%" PRId64
                  " of the %s have no attributes, because their jsonText in NVTX_EVENTS is not JSON, "
                  "or nests too deeply; export the capture again",
                  payloads->unreadable_count, event_types[kind].view);
    if (kind == EVENT_RANGE && !payloads->count && sink_wants(reader->sink, kind) &&
        table_measure(reader, "count(1)", "NVTX_PAYLOAD_SCHEMAS") > 0)
        sink_note(reader->sink, kind, "payloads_not_exported",
                  "the program declared NVTX payloads, such as NCCL's message sizes, but no range in this "
                  "export has one; they are kept by nsys export --type sqlite --include-json true");
    pair_memo_free(&payloads->entry_types);
    buffer_free(&payloads->key);
    buffer_free(&payloads->array);
}
