#include "recorder/inject/nvtx_payloads.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { TYPE_BUCKETS = 256, MAX_ENTRIES = 1024, MAX_NESTING = 4, KEY_BYTES = UINT8_MAX + 1 };

/* The members that are looked at for one payload. Structs that hold each other could otherwise stop the
 * program for hours. */
enum { MAX_VISITS = 1 << 16 };

#define UNKNOWN_PLACE SIZE_MAX

/* An entry of a schema, or an enumerator, whose value is in `type` and whose `flags` say if it is a flag. */
struct member {
    const struct nvtx_name *name;
    uint64_t flags, type, length, offset;
};

enum type_form {
    FORM_UNKNOWN,
    FORM_SIGNED,
    FORM_UNSIGNED,
    FORM_REAL,
    FORM_STRING,
    FORM_HANDLE,
    FORM_ENUM,
    FORM_STRUCT
};

struct layout {
    enum type_form form;
    size_t size, alignment;
};

struct registered_type {
    const struct registered_type *next;
    const struct nvtx_name *domain;
    uint64_t id;
    bool is_enum;
    size_t size, packing; /* 0 if not given */
    size_t count;
    struct member members[];
};

static const struct registered_type *_Atomic types[TYPE_BUCKETS];

static const struct registered_type *find_type(const struct nvtx_name *domain, uint64_t id)
{
    const struct registered_type *type = types[id % TYPE_BUCKETS];
    while (type && (type->id != id || type->domain != domain))
        type = type->next;
    return type;
}

static uint64_t publish(struct registered_type *type)
{
    static _Atomic uint64_t next_id = FIRST_ASSIGNED_SCHEMA_ID;
    if (!type->id)
        type->id = next_id++;
    const struct registered_type *_Atomic *list = &types[type->id % TYPE_BUCKETS];
    type->next = *list;
    while (!atomic_compare_exchange_weak(list, &type->next, type))
        continue;
    return type->id;
}

static struct registered_type *new_type(const struct nvtx_name *domain, const void *entries, size_t count)
{
    struct registered_type *type = NULL;
    if (entries && count <= MAX_ENTRIES)
        type = registry_allocate(sizeof *type + count * sizeof *type->members);
    if (type) {
        type->domain = domain;
        type->count = count;
    }
    return type;
}

uint64_t payloads_register_schema(const struct nvtx_name *domain, const struct payload_schema *schema)
{
    bool is_struct = schema && (schema->form == SCHEMA_STATIC || schema->form == SCHEMA_DYNAMIC);
    struct registered_type *type = is_struct ? new_type(domain, schema->entries, schema->entry_count) : NULL;
    if (!type)
        return 0;
    type->id = schema->fields_set & SCHEMA_HAS_ID ? schema->id : 0;
    type->size = schema->fields_set & SCHEMA_HAS_SIZE && schema->form == SCHEMA_STATIC ? schema->size : 0;
    type->packing = schema->fields_set & SCHEMA_HAS_PACKING ? schema->packing : 0;
    for (size_t i = 0; i < type->count; i++) {
        const struct payload_entry *entry = &schema->entries[i];
        type->members[i] = (struct member){registry_string(entry->name), entry->flags, entry->type,
                                           entry->length, entry->offset};
    }
    return publish(type);
}

uint64_t payloads_register_enum(const struct nvtx_name *domain, const struct payload_enum *enumeration)
{
    struct registered_type *type =
        enumeration ? new_type(domain, enumeration->entries, enumeration->entry_count) : NULL;
    if (!type)
        return 0;
    type->is_enum = true;
    type->id = enumeration->fields_set & ENUM_HAS_ID ? enumeration->id : 0;
    type->size = enumeration->fields_set & ENUM_HAS_SIZE ? enumeration->size : sizeof(int);
    for (size_t i = 0; i < type->count; i++)
        type->members[i] = (struct member){.name = registry_string(enumeration->entries[i].name),
                                           .flags = enumeration->entries[i].is_flag != 0,
                                           .type = enumeration->entries[i].value};
    return publish(type);
}

/* CUDA's hosts are all LP64 and little-endian. */
static struct layout basic_layout(uint64_t type)
{
    static const struct {
        uint8_t form, size;
    } basics[] = {
        [TYPE_CHAR] = {FORM_SIGNED, 1},
        [TYPE_UCHAR] = {FORM_UNSIGNED, 1},
        [TYPE_SHORT] = {FORM_SIGNED, 2},
        [TYPE_USHORT] = {FORM_UNSIGNED, 2},
        [TYPE_INT] = {FORM_SIGNED, 4},
        [TYPE_UINT] = {FORM_UNSIGNED, 4},
        [TYPE_LONG] = {FORM_SIGNED, 8},
        [TYPE_ULONG] = {FORM_UNSIGNED, 8},
        [TYPE_LONG_LONG] = {FORM_SIGNED, 8},
        [TYPE_ULONG_LONG] = {FORM_UNSIGNED, 8},
        [TYPE_INT8] = {FORM_SIGNED, 1},
        [TYPE_UINT8] = {FORM_UNSIGNED, 1},
        [TYPE_INT16] = {FORM_SIGNED, 2},
        [TYPE_UINT16] = {FORM_UNSIGNED, 2},
        [TYPE_INT32] = {FORM_SIGNED, 4},
        [TYPE_UINT32] = {FORM_UNSIGNED, 4},
        [TYPE_INT64] = {FORM_SIGNED, 8},
        [TYPE_UINT64] = {FORM_UNSIGNED, 8},
        [TYPE_FLOAT] = {FORM_REAL, 4},
        [TYPE_DOUBLE] = {FORM_REAL, 8},
        [TYPE_SIZE] = {FORM_UNSIGNED, 8},
        [TYPE_ADDRESS] = {FORM_UNSIGNED, 8},
        [TYPE_BYTE] = {FORM_UNSIGNED, 1},
        [TYPE_FLOAT32] = {FORM_REAL, 4},
        [TYPE_FLOAT64] = {FORM_REAL, 8},
        [TYPE_CATEGORY] = {FORM_UNSIGNED, 4},
        [TYPE_COLOR] = {FORM_UNSIGNED, 4},
        [TYPE_SCOPE] = {FORM_UNSIGNED, 8},
        [TYPE_PID32] = {FORM_UNSIGNED, 4},
        [TYPE_PID64] = {FORM_UNSIGNED, 8},
        [TYPE_TID32] = {FORM_UNSIGNED, 4},
        [TYPE_TID64] = {FORM_UNSIGNED, 8},
        [TYPE_STRING] = {FORM_STRING, 1},
        [TYPE_UTF8_STRING] = {FORM_STRING, 1},
        [TYPE_REGISTERED_STRING] = {FORM_HANDLE, 8},
    };
    if (type >= sizeof basics / sizeof *basics)
        return (struct layout){FORM_UNKNOWN, 0, 0};
    return (struct layout){basics[type].form, basics[type].size, basics[type].size};
}

/* A value that is made of several. It is full once something did not fit. */
struct listing {
    char text[DETAIL_MAX_TEXT_BYTES];
    size_t size;
    bool is_full;
};

struct reader {
    struct message *message;
    struct details *details;
    char *name;
    char key[KEY_BYTES];
    int depth;
    size_t visits;
    struct listing *array; /* the outermost one that is being read, which takes every value */
};

/* Part of a payload. */
struct span {
    const unsigned char *bytes;
    size_t size;
};

static bool is_indirect(const struct member *member)
{
    return member->flags & (ENTRY_IS_POINTER | ENTRY_DEEP_COPY) ||
           (basic_layout(member->type).form == FORM_STRING && !(member->flags & ENTRY_ARRAY_BITS) &&
            !member->length);
}

/* A struct's size is left at 0 unless its schema gives it. */
static struct layout layout_of(struct reader *reader, uint64_t id, int depth)
{
    const struct registered_type *type =
        basic_layout(id).form ? NULL : find_type(reader->message->domain, id);
    if (!type || depth > MAX_NESTING)
        return basic_layout(id);
    if (type->is_enum)
        return (struct layout){type->size && type->size <= 8 ? FORM_ENUM : FORM_UNKNOWN, type->size,
                               type->size};
    size_t alignment = 1;
    reader->visits += type->count;
    for (const struct member *member = type->members;
         member < type->members + type->count && reader->visits <= MAX_VISITS; member++) {
        size_t own =
            is_indirect(member) ? sizeof(void *) : layout_of(reader, member->type, depth + 1).alignment;
        alignment = own > alignment ? own : alignment;
    }
    if (reader->visits > MAX_VISITS)
        return (struct layout){FORM_UNKNOWN, 0, 0};
    return (struct layout){FORM_STRUCT, type->size,
                           type->packing && type->packing < alignment ? type->packing : alignment};
}

static int64_t read_integer(struct layout layout, const unsigned char *bytes)
{
    uint64_t value = 0, sign = UINT64_C(1) << (8 * layout.size - 1);
    memcpy(&value, bytes, layout.size);
    return (int64_t)(layout.form == FORM_SIGNED ? (value ^ sign) - sign : value);
}

static double read_real(struct layout layout, const unsigned char *bytes)
{
    union {
        float single;
        double whole;
    } value;
    memcpy(&value, bytes, layout.size);
    return layout.size == sizeof value.single ? value.single : value.whole;
}

static void add(struct reader *reader, enum detail_type type, const void *value, size_t size)
{
    if (!details_add(reader->details, type, reader->key, value, size))
        reader->message->is_partial = true;
}

static void list(struct listing *listing, const char *text, size_t size)
{
    listing->is_full |= size >= sizeof listing->text - listing->size;
    if (!listing->is_full) {
        memcpy(listing->text + listing->size, text, size);
        listing->size += size;
    }
}

static void list_string(struct listing *listing, const char *text)
{
    list(listing, text, strlen(text));
}

/* A real gets its type's sure digits, or all of them if those would not read back. */
static void list_number(struct listing *listing, struct layout layout, const unsigned char *bytes)
{
    char text[32];
    if (layout.form == FORM_REAL) {
        bool is_single = layout.size == sizeof(float);
        double value = read_real(layout, bytes);
        snprintf(text, sizeof text, "%.*g", is_single ? FLT_DIG : DBL_DIG, value);
        if ((is_single ? strtof(text, NULL) : strtod(text, NULL)) != value)
            snprintf(text, sizeof text, "%.*g", is_single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG, value);
        char *comma = strchr(text, ',');
        if (comma) /* the program's locale has a decimal comma */
            *comma = '.';
    } else if (layout.form == FORM_SIGNED) {
        snprintf(text, sizeof text, "%" PRId64, read_integer(layout, bytes));
    } else {
        snprintf(text, sizeof text, "%" PRIu64, (uint64_t)read_integer(layout, bytes));
    }
    list_string(listing, text);
}

static void add_text(struct reader *reader, const struct member *member, const char *text, size_t limit)
{
    size_t size = strnlen(text, limit < DETAIL_MAX_TEXT_BYTES ? limit : DETAIL_MAX_TEXT_BYTES - 1);
    if (reader->array) {
        list(reader->array, text, size);
    } else if (member->flags & ENTRY_IS_MESSAGE) {
        *(char *)mempcpy(reader->name, text, size) = '\0';
        reader->message->name = reader->name;
    } else {
        add(reader, DETAIL_TEXT_ATTRIBUTE, text, size);
    }
}

/* Adds the value's name, or else its flags and any other bits, as in "Read, Write, 8". False if it has none.
 */
static bool add_enumerators(struct reader *reader, const struct member *member, struct layout layout,
                            uint64_t value)
{
    const struct registered_type *type = find_type(reader->message->domain, member->type);
    struct listing flags;
    flags.size = flags.is_full = 0;
    uint64_t rest = value;
    for (const struct member *each = type->members; each < type->members + type->count; each++) {
        uint64_t bits = (uint64_t)read_integer(layout, (const unsigned char *)&each->type);
        if (each->name && bits == value) {
            add_text(reader, member, each->name->text, each->name->size);
            return true;
        }
        if (each->name && each->flags && bits && (value & bits) == bits) {
            list_string(&flags, flags.size ? ", " : "");
            list_string(&flags, each->name->text);
            rest &= ~bits;
        }
    }
    if (rest) {
        list_string(&flags, ", ");
        list_number(&flags, layout, (const unsigned char *)&rest);
    }
    if (rest == value || flags.is_full)
        return false;
    add_text(reader, member, flags.text, flags.size);
    return true;
}

static void add_scalar(struct reader *reader, const struct member *member, struct layout layout,
                       const unsigned char *bytes)
{
    int64_t value =
        layout.form == FORM_REAL ? real_encode(read_real(layout, bytes)) : read_integer(layout, bytes);
    if (layout.form == FORM_ENUM && add_enumerators(reader, member, layout, (uint64_t)value))
        return;
    if (layout.form == FORM_HANDLE) {
        const struct nvtx_name *name = NULL;
        memcpy(&name, bytes, layout.size);
        if (name)
            add_text(reader, member, name->text, name->size);
    } else if (reader->array) {
        list_number(reader->array, layout, bytes);
    } else if (member->type == TYPE_CATEGORY) {
        reader->message->category = (uint32_t)value;
    } else if (member->type != TYPE_COLOR) {
        add(reader, layout.form == FORM_REAL ? DETAIL_REAL_ATTRIBUTE : DETAIL_INTEGER_ATTRIBUTE, &value,
            sizeof value);
    }
}

static size_t read_struct(struct reader *reader, const struct registered_type *type, struct span span);

/* As text, such as [1,2,3] or [{x:1,y:2}]. */
// NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds it
static void add_array(struct reader *reader, const struct member *member, struct layout layout,
                      const unsigned char *bytes, size_t count)
{
    struct listing own, *outer = reader->array, *array = outer ? outer : &own;
    own.size = own.is_full = 0;
    reader->array = array;
    list_string(array, "[");
    for (size_t i = 0; i < count && !array->is_full; i++, bytes += layout.size) {
        list_string(array, i ? "," : "");
        if (layout.form != FORM_STRUCT)
            add_scalar(reader, member, layout, bytes);
        else if (read_struct(reader, find_type(reader->message->domain, member->type),
                             (struct span){bytes, layout.size}) == UNKNOWN_PLACE)
            array->is_full = true;
    }
    list_string(array, "]");
    reader->array = outer;
    reader->message->is_partial |= array->is_full;
    if (!outer && !own.is_full)
        add(reader, DETAIL_TEXT_ATTRIBUTE, own.text, own.size);
}

/* A pointer is followed only to a string, and only where the schema says that it may be. */
static size_t read_pointer(struct reader *reader, const struct member *member, struct span span)
{
    const char *text;
    if (span.size < sizeof text)
        return UNKNOWN_PLACE;
    memcpy(&text, span.bytes, sizeof text);
    if (basic_layout(member->type).form != FORM_STRING ||
        !(member->flags & (ENTRY_IS_POINTER | ENTRY_DEEP_COPY)) ||
        (member->flags & ENTRY_ARRAY_BITS) == ENTRY_COUNTED_ARRAY)
        reader->message->is_partial = true;
    else if (text)
        add_text(reader, member, text, member->length ? member->length : SIZE_MAX);
    return sizeof text;
}

/* Reads a member that has `count` elements, or is no array for 0. Returns its size, or UNKNOWN_PLACE. */
// NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds it
static size_t read_member(struct reader *reader, const struct member *member, struct layout layout,
                          size_t count, struct span span)
{
    bool is_array = member->flags & ENTRY_ARRAY_BITS || layout.form == FORM_STRING;
    if (layout.form == FORM_STRUCT && !is_array)
        return read_struct(reader, find_type(reader->message->domain, member->type), span);
    size_t terminator = 0;
    if ((member->flags & ENTRY_ARRAY_BITS) == ENTRY_TERMINATED_ARRAY) {
        if (layout.form == FORM_STRUCT)
            return UNKNOWN_PLACE;
        for (count = 0; (count + 1) * layout.size <= span.size &&
                        read_integer(layout, span.bytes + count * layout.size);)
            count++;
        terminator = layout.size;
    }
    if (!layout.size || (is_array ? count : 1) > span.size / layout.size)
        return UNKNOWN_PLACE;
    if (!is_array)
        add_scalar(reader, member, layout, span.bytes);
    else if (layout.form == FORM_STRING)
        add_text(reader, member, (const char *)span.bytes, count);
    else
        add_array(reader, member, layout, span.bytes, count);
    return (is_array ? count : 1) * layout.size + terminator;
}

/* The length of a member's array; SIZE_MAX if it is not to be had. `places` are those of earlier members. */
static size_t array_length(const struct registered_type *type, size_t index, const size_t *places,
                           struct span span)
{
    const struct member *member = &type->members[index];
    uint64_t form = member->flags & ENTRY_ARRAY_BITS;
    if (form != ENTRY_COUNTED_ARRAY)
        return form < ENTRY_COUNTED_ARRAY ? member->length : SIZE_MAX;
    if (member->length >= index || places[member->length] == UNKNOWN_PLACE)
        return SIZE_MAX;
    const struct member *counter = &type->members[member->length];
    struct layout layout = basic_layout(counter->type);
    if ((layout.form != FORM_SIGNED && layout.form != FORM_UNSIGNED) || counter->flags & ENTRY_ARRAY_BITS ||
        is_indirect(counter))
        return SIZE_MAX;
    return (size_t)read_integer(layout, span.bytes + places[member->length]);
}

static size_t aligned(size_t place, size_t alignment, size_t packing)
{
    alignment = packing && packing < alignment ? packing : alignment;
    return place == UNKNOWN_PLACE || !alignment ? UNKNOWN_PLACE
                                                : (place + alignment - 1) / alignment * alignment;
}

/* Nested keys are joined by dots; `prefix` is the size of the struct's own. */
static void begin_member(struct reader *reader, const struct member *member, size_t index, size_t prefix)
{
    char number[24];
    if (!member->name)
        snprintf(number, sizeof number, "%zu", index);
    const char *name = member->name ? member->name->text : number;
    if (reader->array) {
        list_string(reader->array, index ? "," : "");
        list_string(reader->array, name);
        list_string(reader->array, ":");
    } else {
        snprintf(reader->key + prefix, KEY_BYTES - prefix, "%s%s", prefix ? "." : "", name);
    }
}

/* A member that cannot be read hides the places of those after it, but for any that state their own. */
// NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds it
static size_t read_struct(struct reader *reader, const struct registered_type *type, struct span span)
{
    if (reader->depth == MAX_NESTING)
        return UNKNOWN_PLACE;
    reader->depth++;
    if (reader->array)
        list_string(reader->array, "{");
    size_t places[MAX_SET_ATTRIBUTES], next = 0, prefix = strlen(reader->key);
    for (size_t i = 0; i < type->count && i < MAX_SET_ATTRIBUTES; i++) {
        const struct member *member = &type->members[i];
        struct layout layout = layout_of(reader, member->type, reader->depth);
        size_t alignment = is_indirect(member) ? sizeof(void *) : layout.alignment;
        size_t place = member->offset ? member->offset : aligned(next, alignment, type->packing);
        begin_member(reader, member, i, prefix);
        size_t size = UNKNOWN_PLACE;
        if (place <= span.size && !(member->flags & ENTRY_IS_OFFSET)) {
            struct span rest = {span.bytes + place, span.size - place};
            if (is_indirect(member))
                size = read_pointer(reader, member, rest);
            else if (layout.form != FORM_UNKNOWN)
                size = read_member(reader, member, layout, array_length(type, i, places, span), rest);
        }
        reader->message->is_partial |= size == UNKNOWN_PLACE;
        places[i] = size == UNKNOWN_PLACE ? UNKNOWN_PLACE : place;
        next = size == UNKNOWN_PLACE ? UNKNOWN_PLACE : place + size;
    }
    reader->message->is_partial |= type->count > MAX_SET_ATTRIBUTES;
    reader->key[prefix] = '\0';
    reader->depth--;
    if (reader->array)
        list_string(reader->array, "}");
    return type->size ? type->size : aligned(next, layout_of(reader, type->id, reader->depth).alignment, 0);
}

void payloads_read(const struct payload *payloads, size_t count, struct message *message,
                   struct details *details, char name[DETAIL_MAX_TEXT_BYTES])
{
    struct reader reader = {.message = message, .details = details, .name = name};
    for (size_t i = 0; payloads && i < count; i++) {
        const struct payload *payload = &payloads[i];
        if (!payload->bytes || payload->type == TYPE_REFERENCED)
            continue;
        /* A size of SIZE_MAX is for a string that ends itself. */
        struct span span = {payload->bytes, payload->size < SIZE_MAX / 2 ? payload->size : SIZE_MAX / 2};
        reader.visits = 0;
        struct layout layout = layout_of(&reader, payload->type, 0);
        snprintf(reader.key, sizeof reader.key, "%s", layout.form == FORM_STRUCT ? "" : "payload");
        if (layout.form == FORM_UNKNOWN || read_member(&reader, &(struct member){.type = payload->type},
                                                       layout, span.size, span) == UNKNOWN_PLACE)
            message->is_partial = true;
    }
}
