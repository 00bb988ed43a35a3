/* The recorder's reader of NVTX payloads. Each line of the input is one of these, where a number is as in C:
 *   entry FLAGS TYPE LENGTH OFFSET [NAME]    of the next schema
 *   schema ID SIZE PACKING                   registers it; a SIZE of 0 makes it dynamic
 *   value VALUE IS_FLAG [NAME]               of the next enum
 *   enum ID SIZE                             registers it
 *   read TYPE HEX                            a payload */
#include "fuzz.h"

/* A process never forgets a type, but each input needs a fresh start. */
#include "recorder/inject/nvtx_payloads.c" // NOLINT(bugprone-suspicious-include)

enum { MAX_LINES = 64, MAX_NUMBERS = 4 };

static struct pool registry;

void *registry_allocate(size_t size)
{
    return pool_zeroed(&registry, size, 1);
}

const struct nvtx_name *registry_string(const char *text)
{
    if (!text)
        return NULL;
    struct nvtx_name *name = registry_allocate(sizeof *name + strlen(text) + 1);
    name->size = (uint16_t)strlen(text);
    memcpy(name->text, text, name->size);
    return name;
}

struct line {
    const char *word, *rest; /* the rest is NULL if there is none */
    uint64_t numbers[MAX_NUMBERS];
};

static struct line parse(char *text)
{
    struct line line = {.word = strsep(&text, " ")};
    size_t count = strcmp(line.word, "entry") == 0 ? 4 : strcmp(line.word, "schema") == 0 ? 3 : 2;
    for (size_t i = 0; text && i < (strcmp(line.word, "read") == 0 ? 1 : count); i++)
        line.numbers[i] = strtoull(strsep(&text, " "), NULL, 0);
    line.rest = text;
    return line;
}

/* The program answers for any pointer that its schema has the recorder follow. So where there is one, members
 * lie on whole words, and each word of a payload is NULL or a registered string. */
static bool follows_pointer(const struct line *line)
{
    if (strcmp(line->word, "read") == 0)
        return line->numbers[0] == TYPE_REGISTERED_STRING;
    return strcmp(line->word, "entry") == 0 && (line->numbers[1] == TYPE_REGISTERED_STRING ||
                                                (basic_layout(line->numbers[1]).form == FORM_STRING &&
                                                 line->numbers[0] & (ENTRY_IS_POINTER | ENTRY_DEEP_COPY)));
}

static void check_details(const struct details *details)
{
    size_t at = 0;
    for (struct detail detail; at < details->size;
         at += sizeof detail + detail.key_size + detail.value_size) {
        memcpy(&detail, details->bytes + at, sizeof detail);
        REQUIRE(detail.type == DETAIL_TEXT_ATTRIBUTE
                    ? detail.value_size <= DETAIL_MAX_TEXT_BYTES
                    : detail.type < DETAIL_TEXT_ATTRIBUTE && detail.value_size == 8,
                "a detail of type %d has %d bytes", detail.type, detail.value_size);
    }
    REQUIRE(at == details->size && at <= DETAILS_MAX_BYTES, "the details overrun their size");
}

/* Returns whether the payload gave anything. */
static bool read_payload(uint64_t type, const char *hex, bool has_pointers)
{
    size_t size = strlen(hex) / 2;
    unsigned char *bytes = memory_resize(NULL, size, 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
    const struct nvtx_name *string = registry_string(hex);
    for (size_t i = 0; has_pointers && i + sizeof(void *) <= size; i += sizeof(void *))
        memcpy(bytes + i, &(const void *){bytes[i] ? string : NULL}, sizeof(void *));
    struct message message = {0};
    struct details details = {0};
    char name[DETAIL_MAX_TEXT_BYTES];
    payloads_read(&(struct payload){type, size, bytes}, 1, &message, &details, name);
    check_details(&details);
    REQUIRE(!message.name || strnlen(message.name, sizeof name) < sizeof name, "the name has no end");
    free(bytes);
    return details.size || message.name;
}

static bool play(const struct line *lines, size_t count, bool has_pointers)
{
    struct payload_entry entries[MAX_LINES];
    struct payload_enumerator values[MAX_LINES];
    size_t entry_count = 0, value_count = 0;
    uint64_t place_mask = has_pointers ? ~(sizeof(void *) - 1) : UINT64_MAX;
    bool gave_any = false;
    for (const struct line *line = lines; line < lines + count; line++) {
        const uint64_t *numbers = line->numbers;
        if (strcmp(line->word, "entry") == 0) {
            entries[entry_count++] = (struct payload_entry){
                numbers[0], numbers[1], line->rest, .length = numbers[2], .offset = numbers[3] & place_mask};
        } else if (strcmp(line->word, "value") == 0) {
            values[value_count++] = (struct payload_enumerator){line->rest, numbers[0], numbers[1] != 0};
        } else if (strcmp(line->word, "schema") == 0) {
            payloads_register_schema(
                NULL,
                &(struct payload_schema){.fields_set = SCHEMA_HAS_ID | SCHEMA_HAS_SIZE | SCHEMA_HAS_PACKING,
                                         .form = numbers[1] ? SCHEMA_STATIC : SCHEMA_DYNAMIC,
                                         .entries = entries,
                                         .entry_count = entry_count,
                                         .size = numbers[1] & place_mask,
                                         .packing = numbers[2] & place_mask,
                                         .id = numbers[0]});
            entry_count = 0;
        } else if (strcmp(line->word, "enum") == 0) {
            payloads_register_enum(NULL, &(struct payload_enum){ENUM_HAS_ID | ENUM_HAS_SIZE, NULL, values,
                                                                value_count, numbers[1], numbers[0]});
            value_count = 0;
        } else if (strcmp(line->word, "read") == 0 && line->rest) {
            gave_any |= read_payload(numbers[0], line->rest, has_pointers);
        }
    }
    return gave_any;
}

static bool run(const uint8_t *data, size_t size)
{
    char *texts[MAX_LINES];
    struct line lines[MAX_LINES];
    size_t count = fuzz_split_lines(data, size, texts, MAX_LINES);
    bool has_pointers = false;
    for (size_t i = 0; i < count; i++) {
        lines[i] = parse(texts[i]);
        has_pointers |= follows_pointer(&lines[i]);
    }
    bool is_accepted = play(lines, count, has_pointers);
    for (size_t i = 0; i < TYPE_BUCKETS; i++)
        types[i] = NULL;
    pool_clear(&registry);
    fuzz_free_lines(texts, count);
    return is_accepted;
}

const struct fuzz_target payloads_target = {.name = "payloads", .run = run};
