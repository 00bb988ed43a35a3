/* The writer, scanner and decoder, on simulated events and on payloads made by hand. */
#include "qdz_support.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

/* Starts as all zeros. */
struct decoded {
    struct buffer events[EVENT_KIND_COUNT];
    size_t damaged_blocks;
    struct qdz_summary summary;
};

static uint64_t next_random(uint64_t *state)
{
    uint64_t mixed = *state += UINT64_C(0x9E3779B97F4A7C15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94D049BB133111EB);
    return mixed ^ mixed >> 31;
}

static int64_t intern(void *context, const char *text, size_t size)
{
    return dictionary_add(context, text, size);
}

/* Frees the capture. */
static struct decoded decode(struct capture *capture)
{
    struct decoded decoded = {0};
    struct qdz_scanner scanner = {.fd = memfd_create("capture", 0), .size = capture->bytes.size};
    assert_int_equal(write(scanner.fd, capture->bytes.data, scanner.size), scanner.size);
    struct qdz_decoder *decoder = qdz_decoder_new(intern, &texts);
    qdz_decoder_keep_references(decoder, intern_row);
    struct qdz_block block;
    enum qdz_status status;
    while ((status = qdz_scanner_next(&scanner, &block)) == QDZ_OK) {
        status = qdz_decoder_load(decoder, scanner.fd, &block);
        assert_true(status == QDZ_OK || status == QDZ_DAMAGED);
        decoded.damaged_blocks += status == QDZ_DAMAGED;
        for (const union event *event; (event = qdz_decoder_next(decoder));)
            buffer_add(&decoded.events[event_kind_by_number(block.header.kind_number)], event, sizeof *event);
    }
    assert_int_equal(status, QDZ_END);
    assert_int_equal(qdz_summarize(scanner.fd, scanner.size, &decoded.summary), QDZ_OK);
    qdz_decoder_free(decoder);
    close(scanner.fd);
    buffer_free(&capture->bytes);
    return decoded;
}

static void free_decoded(struct decoded *decoded)
{
    for (int kind = 0; kind < EVENT_KIND_COUNT; kind++)
        buffer_free(&decoded->events[kind]);
}

static const struct ev_range *range_at(const struct decoded *decoded, size_t number)
{
    assert_true(number < decoded->events[EVENT_RANGE].size / sizeof(union event));
    return &((const union event *)decoded->events[EVENT_RANGE].data)[number].range;
}

/* `habit` fixes how one column behaves throughout a capture. */
static int64_t random_value(uint64_t *random, uint64_t habit, size_t row)
{
    static const int64_t extremes[] = {INT64_MAX, INT64_MIN + 1, 0, -1, 1, TIME_LIMIT, -TIME_LIMIT};
    if (habit >> 8 & 1 && next_random(random) % 3 == 0)
        return VALUE_NULL;
    switch (habit % 6) {
    case 0:
        return VALUE_NULL;
    case 1:
        return (int64_t)habit;
    case 2:
        return (int64_t)(next_random(random) % 5);
    case 3:
        return (int64_t)(habit + row * 1000 + next_random(random) % 100);
    case 4:
        return extremes[next_random(random) % COUNT_OF(extremes)];
    default:
        return (int64_t)next_random(random);
    }
}

static union event random_event(uint64_t *random, uint64_t seed, enum event_kind kind, size_t row);

/* A set or stack of up to five rows, which often starts as others do. */
static int64_t random_path(uint64_t choice, uint64_t seed, enum event_kind kind)
{
    int64_t id = VALUE_NULL;
    for (size_t depth = 0; depth <= choice % 5; depth++) {
        uint64_t random = choice % (1 + depth * depth * depth * 300);
        union event row = random_event(&random, seed, kind, depth);
        row.field[PARENT_FIELD] = id;
        id = intern_row(NULL, kind, &row);
    }
    return id;
}

static union event random_event(uint64_t *random, uint64_t seed, enum event_kind kind, size_t row)
{
    union event event = event_unknown;
    for (size_t i = 0; i < event_types[kind].field_count; i++) {
        uint64_t column = (seed * EVENT_KIND_COUNT + kind) * EVENT_MAX_FIELDS + i;
        event.field[i] = random_value(random, next_random(&column), row);
        enum field_type type = event_types[kind].fields[i].type;
        if (event.field[i] == VALUE_NULL)
            continue;
        if (type == FIELD_REAL)
            event.field[i] = real_encode(real_decode(event.field[i]));
        if (FIELD_IS_REFERENCE(type) && !event_kind_is_interned(kind))
            event.field[i] = random_path((uint64_t)event.field[i], seed, FIELD_TARGET(type));
        if (type == FIELD_TEXT) {
            char text[32];
            snprintf(text, sizeof text, "%.0u", (unsigned)((uint64_t)event.field[i] % 20000));
            event.field[i] = text_id(text);
        }
    }
    return event;
}

static void check_round_trip(uint64_t seed, size_t count, bool one_kind)
{
    struct capture capture = {0};
    struct decoded expected = {0};
    struct qdz_writer *writer = capture_writer(&capture, seed, 0, VALUE_NULL);
    uint64_t random = seed;
    for (size_t row = 0; row < count; row++) {
        enum event_kind kind = (one_kind ? seed : next_random(&random)) % EVENT_KIND_COUNT;
        kind = event_kind_is_interned(kind) ? EVENT_RANGE : kind;
        union event event = random_event(&random, seed, kind, row);
        assert_true(qdz_writer_add(writer, kind, &event));
        buffer_add(&expected.events[kind], &event, sizeof event);
        if (row == count / 16)
            assert_true(qdz_writer_flush(writer));
    }
    finish_writer(writer);
    struct decoded decoded = decode(&capture);
    for (int kind = 0; kind < EVENT_KIND_COUNT; kind++) {
        size_t size = expected.events[kind].size;
        assert_int_equal(decoded.events[kind].size, size);
        assert_int_equal(decoded.summary.events[kind], size / sizeof(union event));
        assert_memory_equal(decoded.events[kind].data, expected.events[kind].data, size);
    }
    assert_int_equal(decoded.summary.next_sequence, capture.block_count);
    assert_int_equal(decoded.summary.last.writer_id, seed);
    free_decoded(&decoded);
    free_decoded(&expected);
}

static void random_events_round_trip(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 30; seed++)
        check_round_trip(seed, seed * seed * 3, false);
}

static void random_events_round_trip_across_full_blocks(void **state)
{
    (void)state;
    check_round_trip(EVENT_KERNEL, 40000, true);
    check_round_trip(EVENT_RANGE, 40000, true);
    check_round_trip(EVENT_METRIC, 40000, true);
    check_round_trip(EVENT_DIAGNOSTIC, 40000, true);
}

/* Checks that each range that `refer` gives comes back as it says. Returns the number of blocks. */
static size_t check_references(size_t count,
                               void (*refer)(size_t number, struct ev_range *given, struct ev_range *kept))
{
    struct capture capture = {0};
    struct buffer expected = {0};
    struct qdz_writer *writer = capture_writer(&capture, 1, 0, VALUE_NULL);
    for (size_t i = 0; i < count; i++) {
        union event given = simulated_range("a", (int64_t)i, 1), kept = given;
        refer(i, &given.range, &kept.range);
        assert_true(qdz_writer_add(writer, EVENT_RANGE, &given));
        buffer_add(&expected, &kept, sizeof kept);
    }
    finish_writer(writer);
    struct decoded decoded = decode(&capture);
    assert_int_equal(decoded.events[EVENT_RANGE].size, expected.size);
    assert_memory_equal(decoded.events[EVENT_RANGE].data, expected.data, expected.size);
    free_decoded(&decoded);
    buffer_free(&expected);
    return capture.block_count;
}

static void refer_to_new_sets_now_and_then(size_t number, struct ev_range *given, struct ev_range *kept)
{
    if (number % 1000 >= 500)
        kept->attributes = given->attributes =
            with_attribute(VALUE_NULL, attribute_real(text_id("loss"), -0.25 * (double)number));
}

static void distinct_sets_fill_blocks(void **state)
{
    (void)state;
    assert_int_equal(check_references(40000, refer_to_new_sets_now_and_then), 3);
}

static const char *new_text(void)
{
    static char text[32];
    snprintf(text, sizeof text, "text %zu", texts.count);
    return text;
}

/* Every text is new, which takes a block's tables as far past full as they can go. */
static void refer_to_too_much(size_t number, struct ev_range *given, struct ev_range *kept)
{
    for (size_t i = 0; i < MAX_SET_ATTRIBUTES + number; i++) {
        int64_t key = text_id(new_text());
        given->attributes = with_attribute(given->attributes, attribute_text(key, text_id(new_text())));
        kept->attributes = i < MAX_SET_ATTRIBUTES ? given->attributes : kept->attributes;
    }
    for (size_t i = 0; i < MAX_STACK_FRAMES + number; i++) {
        union event row = {.stack_frame.parent_id = given->stack};
        row.stack_frame.function = text_id(new_text());
        row.stack_frame.module = text_id(new_text());
        row.stack_frame.file = text_id(new_text());
        given->stack = intern_row(NULL, EVENT_STACK_FRAME, &row);
        kept->stack = i < MAX_STACK_FRAMES ? given->stack : kept->stack;
    }
}

static void sets_and_stacks_are_cut_at_their_limits(void **state)
{
    (void)state;
    assert_int_equal(check_references(5, refer_to_too_much), 3);
}

static void a_set_of_huge_texts_still_fits_a_block(void **state)
{
    (void)state;
    char *text = memset(memory_zeroed(QDZ_MAX_TEXT_BYTES + 1, 1), 'x', QDZ_MAX_TEXT_BYTES);
    union event event = simulated_range("a", 1, 1);
    for (int i = 0; i < 10; i++) {
        text[0] = (char)('a' + i);
        event.range.attributes =
            with_attribute(event.range.attributes, attribute_text(text_id("key"), text_id(text)));
    }
    struct capture capture = {0};
    struct qdz_writer *writer = capture_writer(&capture, 1, 0, VALUE_NULL);
    assert_true(qdz_writer_add(writer, EVENT_RANGE, &event));
    finish_writer(writer);
    struct decoded decoded = decode(&capture);
    size_t count;
    const struct ev_attribute *set = path_to(EVENT_ATTRIBUTE, range_at(&decoded, 0)->attributes, &count);
    assert_int_equal(count, 10);
    assert_int_equal(texts.entries[set[0].text_value].size, QDZ_MAX_TEXT_BYTES);
    assert_int_equal(range_at(&decoded, 0)->name, text_id("a"));
    free_decoded(&decoded);
    free(text);
}

static void a_loop_of_ranges_takes_under_four_bytes_each(void **state)
{
    (void)state;
    enum { COUNT = 100000 };
    struct capture capture = {0};
    struct qdz_writer *writer = capture_writer(&capture, 1, 0, 0);
    uint64_t random = 1;
    for (int64_t i = 0; i < COUNT; i++)
        add_range(writer, "step", i * 300 + (int64_t)(next_random(&random) % 64),
                  100 + (int64_t)(next_random(&random) % 64));
    finish_writer(writer);
    assert_in_range(capture.bytes.size, 1, 4 * COUNT);
    struct decoded decoded = decode(&capture);
    assert_int_equal(range_at(&decoded, COUNT - 1)->name, text_id("step"));
    free_decoded(&decoded);
}

static void long_texts_fill_blocks_and_are_cut_at_the_limit(void **state)
{
    (void)state;
    struct capture capture = {0};
    struct qdz_writer *writer = capture_writer(&capture, 1, 0, 0);
    struct buffer name = {0};
    buffer_repeat(&name, 'x', QDZ_MAX_TEXT_BYTES);
    add_range(writer, buffer_string(&name), 1, 1);
    int64_t longest = text_id(buffer_string(&name));
    buffer_byte(&name, 'y');
    add_range(writer, buffer_string(&name), 2, 1);
    assert_int_equal(capture.block_count, 2);
    finish_writer(writer);
    struct decoded decoded = decode(&capture);
    assert_int_equal(range_at(&decoded, 0)->name, longest);
    assert_int_equal(range_at(&decoded, 1)->name, longest);
    free_decoded(&decoded);
    buffer_free(&name);
}

static void the_time_reached_ignores_impossible_events(void **state)
{
    (void)state;
    struct capture capture = {0};
    struct qdz_writer *writer = capture_writer(&capture, 1, 0, 0);
    qdz_writer_reach(writer, 20);
    add_range(writer, "sound", 10, 15);
    add_range(writer, "backwards", 900, -1);
    add_range(writer, "endless", 1, INT64_MAX);
    add_range(writer, "late", INT64_MAX, 1);
    finish_writer(writer);
    struct decoded decoded = decode(&capture);
    assert_int_equal(decoded.summary.last.reached_ns, 25);
    free_decoded(&decoded);
}

/* A block with sound checksums, whatever its content. `trailing` bytes follow the zstd frame. */
static struct decoded decode_content(unsigned kind_number, uint32_t events, const void *content, size_t size,
                                     bool checksum, size_t trailing)
{
    struct capture capture = {0};
    size_t bound = ZSTD_compressBound(size);
    buffer_repeat(&capture.bytes, 0, QDZ_HEADER_BYTES + bound + trailing);
    unsigned char *block = (unsigned char *)capture.bytes.data;
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, checksum);
    size_t payload_size = ZSTD_compress2(zstd, block + QDZ_HEADER_BYTES, bound, content, size) + trailing;
    ZSTD_freeCCtx(zstd);
    capture.bytes.size = QDZ_HEADER_BYTES + payload_size;
    struct qdz_header header = {.version = QDZ_VERSION,
                                .kind_number = kind_number,
                                .event_count = events,
                                .payload_size = (uint32_t)payload_size};
    memcpy(header.payload_tail, block + capture.bytes.size - QDZ_TAIL_BYTES, QDZ_TAIL_BYTES);
    qdz_header_write(&header, block);
    return decode(&capture);
}

static struct decoded decode_two_ranges(const void *content, size_t size)
{
    return decode_content(event_types[EVENT_RANGE].number, 2, content, size, true, 0);
}

static void assert_damaged(struct decoded decoded)
{
    assert_int_equal(decoded.damaged_blocks, 1);
    assert_int_equal(decoded.events[EVENT_RANGE].size, 0);
    free_decoded(&decoded);
}

/* The example in docs/reference/qdz-format.md. */
static const unsigned char example[] = {
    2,  1, 'a', 1,   'b',     /* strings */
    1,  2, 3,   200, 1,   20, /* start_ns */
    2,  9, 2,   2,   10,      /* duration_ns */
    99, 7, 1,   0,            /* an unknown field in an unknown encoding */
    0,  1, 2,   2,   0,   2,  /* a lookup of two rows */
    16, 1, 2,   0,   2,       /* name */
    4,  0, 1,   16,           /* tid */
};

static void the_documented_example_decodes(void **state)
{
    (void)state;
    struct decoded decoded = decode_two_ranges(example, sizeof example);
    union event expected[] = {simulated_range("b", 100, VALUE_NULL), simulated_range("a", 110, 5)};
    expected[0].range.process = expected[1].range.process = VALUE_NULL;
    assert_int_equal(decoded.events[EVENT_RANGE].size, sizeof expected);
    assert_memory_equal(decoded.events[EVENT_RANGE].data, expected, sizeof expected);
    free_decoded(&decoded);
}

/* The second example there. */
static const unsigned char example_with_sets[] = {
    2,   1, 'n', 1,  'x', /* strings */
    192, 8, 0,   21, 2,   /* the tree of attributes, with two rows */
    11,  8, 2,   2,  0,   /* set_id */
    16,  1, 2,   0,  2,   /* key */
    17,  8, 2,   1,  14,  /* int_value */
    19,  8, 2,   2,  0,   /* text_value */
    30,  1, 2,   0,  2,   /* the ranges' attributes */
};

static void the_documented_sets_decode(void **state)
{
    (void)state;
    struct decoded decoded = decode_two_ranges(example_with_sets, sizeof example_with_sets);
    int64_t first = with_attribute(VALUE_NULL, attribute_integer(text_id("n"), 7));
    assert_int_equal(range_at(&decoded, 0)->attributes, first);
    assert_int_equal(range_at(&decoded, 1)->attributes,
                     with_attribute(first, attribute_text(text_id("x"), text_id("n"))));
    free_decoded(&decoded);
}

static void an_unknown_kind_is_skipped(void **state)
{
    (void)state;
    struct decoded decoded = decode_content(999, 2, "\xFF", 1, true, 0);
    assert_int_equal(decoded.summary.blocks, 1);
    assert_int_equal(decoded.damaged_blocks, 0);
    for (int kind = 0; kind < EVENT_KIND_COUNT; kind++)
        assert_int_equal(decoded.events[kind].size, 0);
}

#define ASSERT_DAMAGED(...) \
    assert_damaged(         \
        decode_two_ranges((const unsigned char[]){__VA_ARGS__}, sizeof(unsigned char[]){__VA_ARGS__}))

static void malformed_content_is_damage(void **state)
{
    (void)state;
    ASSERT_DAMAGED(1, 5, 'a');                 /* a string past the end */
    ASSERT_DAMAGED(0xFF, 0xFF, 0xFF, 0x7F);    /* too many strings */
    ASSERT_DAMAGED(0, 1, 1, 9, 0, 0);          /* a column past the end */
    ASSERT_DAMAGED(0, 1, 1, 1, 0);             /* too few values */
    ASSERT_DAMAGED(0, 1, 1, 3, 0, 0, 0);       /* too many values */
    ASSERT_DAMAGED(0, 1, 7, 2, 0, 0);          /* an unknown encoding of a known field */
    ASSERT_DAMAGED(0, 1, 9, 0);                /* no bitmap */
    ASSERT_DAMAGED(0, 1, 0, 1, 0, 1, 0, 1, 0); /* a field twice */
    ASSERT_DAMAGED(1, 0, 16, 0, 1, 2);         /* a string that the table lacks */
    ASSERT_DAMAGED(1, 0, 16, 0, 1, 1);         /* a negative one */
    ASSERT_DAMAGED(0, 0, 0, 1, 2, 1);          /* a row that the lookup lacks */
    ASSERT_DAMAGED(0, 0, 9, 1, 0, 1);          /* a NULL row */
    ASSERT_DAMAGED(0, 0, 0, 1, 0, 3);          /* more rows than events */
    /* Five lookups. */
    ASSERT_DAMAGED(0, 0, 0, 1, 0, 1, 0, 0, 1, 0, 1, 0, 0, 1, 0, 1, 0, 0, 1, 0, 1, 0, 0, 1, 0, 1);
    /* A varint of 65 bits. */
    ASSERT_DAMAGED(0, 1, 0, 10, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 2);
}

static void malformed_trees_are_damage(void **state)
{
    (void)state;
    ASSERT_DAMAGED(0, 30, 0, 1, 0);                      /* a set, and no tree */
    ASSERT_DAMAGED(0, 192, 8, 0, 1, 1, 30, 0, 1, 2);     /* a row that the tree lacks */
    ASSERT_DAMAGED(0, 192, 8, 0, 1, 1, 31, 0, 1, 0);     /* a row of the other tree */
    ASSERT_DAMAGED(0, 192, 8, 0, 1, 1, 192, 8, 0, 1, 1); /* a tree twice */
    ASSERT_DAMAGED(0, 192, 8, 0, 1, 0);                  /* no rows */
    ASSERT_DAMAGED(0, 192, 8, 0, 3, 0x81, 0x80, 4);      /* too many rows */
    ASSERT_DAMAGED(0, 193, 8, 0, 5, 1, 11, 0, 1, 0);     /* a frame that calls itself */
    ASSERT_DAMAGED(0, 193, 8, 0, 5, 1, 16, 0, 1, 0);     /* a string that the table lacks */
    /* An infinite real. */
    ASSERT_DAMAGED(0, 192, 8, 0, 14, 1, 18, 0, 10, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0xF0, 0xFF, 1);
}

static void frames_outside_the_rules_are_damage(void **state)
{
    (void)state;
    unsigned range = event_types[EVENT_RANGE].number;
    assert_damaged(decode_content(range, 2, example, sizeof example, false, 0));
    assert_damaged(decode_content(range, 2, example, sizeof example, true, 1));

    /* Sound but for its size: no strings, and an unknown field that fills the rest. */
    unsigned char *content = memory_zeroed(QDZ_MAX_CONTENT_BYTES + 7, 1);
    _Static_assert(QDZ_MAX_CONTENT_BYTES == 16 << 21, "the column's size is spelled out");
    memcpy(content, (const unsigned char[]){0, 99, 0, 0x80, 0x80, 0x80, 16}, 7);
    assert_damaged(decode_two_ranges(content, QDZ_MAX_CONTENT_BYTES + 7));
    free(content);
}

static void headers_over_the_limits_are_damage(void **state)
{
    (void)state;
    const struct qdz_header headers[] = {
        {.version = QDZ_VERSION, .payload_size = 20, .event_count = QDZ_MAX_EVENTS + 1},
        {.version = QDZ_VERSION, .payload_size = QDZ_MAX_PAYLOAD_BYTES + 1},
        {.version = QDZ_VERSION, .payload_size = 0},
        {.version = 0, .payload_size = 20},
    };
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        unsigned char bytes[QDZ_HEADER_BYTES];
        struct qdz_header parsed;
        qdz_header_write(&headers[i], bytes);
        assert_int_equal(qdz_header_parse(bytes, sizeof bytes, &parsed), QDZ_DAMAGED);
    }
}

static void check_mutations(const unsigned char *sound, size_t size)
{
    uint64_t random = 1;
    for (int round = 0; round < 2000; round++) {
        unsigned char content[64];
        memcpy(content, sound, size);
        for (int i = 0; i <= round % 3; i++)
            content[next_random(&random) % size] = next_random(&random) % (round % 2 ? 20 : 256);
        struct decoded decoded = decode_two_ranges(content, size - (size_t)(round % 7 == 0));
        assert_int_equal(decoded.events[EVENT_RANGE].size,
                         decoded.damaged_blocks ? 0 : 2 * sizeof(union event));
        for (size_t i = 0; !decoded.damaged_blocks && i < 2; i++) {
            int64_t name = range_at(&decoded, i)->name;
            assert_true(name == VALUE_NULL || dictionary_text(&texts, name));
            size_t count;
            const struct ev_attribute *set =
                path_to(EVENT_ATTRIBUTE, range_at(&decoded, i)->attributes, &count);
            while (count--)
                assert_true(set[count].key == VALUE_NULL || dictionary_text(&texts, set[count].key));
        }
        free_decoded(&decoded);
    }
}

static void mutated_content_gives_all_of_a_block_or_none(void **state)
{
    (void)state;
    check_mutations(example, sizeof example);
    check_mutations(example_with_sets, sizeof example_with_sets);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_events_round_trip),
        cmocka_unit_test(random_events_round_trip_across_full_blocks),
        cmocka_unit_test(a_loop_of_ranges_takes_under_four_bytes_each),
        cmocka_unit_test(long_texts_fill_blocks_and_are_cut_at_the_limit),
        cmocka_unit_test(the_time_reached_ignores_impossible_events),
        cmocka_unit_test(the_documented_example_decodes),
        cmocka_unit_test(distinct_sets_fill_blocks),
        cmocka_unit_test(sets_and_stacks_are_cut_at_their_limits),
        cmocka_unit_test(a_set_of_huge_texts_still_fits_a_block),
        cmocka_unit_test(the_documented_sets_decode),
        cmocka_unit_test(malformed_trees_are_damage),
        cmocka_unit_test(an_unknown_kind_is_skipped),
        cmocka_unit_test(malformed_content_is_damage),
        cmocka_unit_test(frames_outside_the_rules_are_damage),
        cmocka_unit_test(headers_over_the_limits_are_damage),
        cmocka_unit_test(mutated_content_gives_all_of_a_block_or_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
