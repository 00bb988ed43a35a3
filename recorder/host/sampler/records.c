#include "recorder/host/sampler/records.h"

#include "engine/base/buffer.h"
#include "recorder/spool/clock.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    READ_EVERY_MS = 50,
    LONG_QUEUE = 24 << 20, /* from here on, stacks are left out */
    FULL_QUEUE = 32 << 20, /* and from here on, records stay in the rings, whose losses the kernel counts */
    SAMPLE_PLACE_AT = sizeof(struct perf_event_header) + sizeof(uint64_t),
    WORD = sizeof(uint64_t),
};

/* A ring's first unread record. */
struct cursor {
    const struct perf_ring *ring;
    struct perf_event_header header;
    struct perf_place place;
};

struct records {
    const struct perf_events *events;
    int stop_fd;
    int64_t stop_ns;
    pthread_t reader;
    struct cursor *cursors;
    struct buffer taken;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t has_read;
    struct buffer queue;
    int64_t until_ns;
    bool has_ended;
};

static void copy_out(const struct perf_events *events, const struct perf_ring *ring, size_t offset, void *to,
                     size_t size)
{
    size_t at = (ring->control->data_tail + offset) & (events->ring_bytes - 1);
    size_t first = size < events->ring_bytes - at ? size : events->ring_bytes - at;
    memcpy(to, ring->data + at, first);
    memcpy((char *)to + first, ring->data, size - first);
}

static uint64_t word_at(const struct perf_events *events, const struct perf_ring *ring, size_t offset)
{
    uint64_t word;
    copy_out(events, ring, offset, &word, sizeof word);
    return word;
}

static bool peek(const struct perf_events *events, struct cursor *cursor, int64_t until_ns)
{
    const struct perf_ring *ring = cursor->ring;
    if (__atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) == ring->control->data_tail)
        return false;
    copy_out(events, ring, 0, &cursor->header, sizeof cursor->header);
    size_t at = cursor->header.type == PERF_RECORD_SAMPLE ? SAMPLE_PLACE_AT
                                                          : cursor->header.size - sizeof cursor->place;
    copy_out(events, ring, at, &cursor->place, sizeof cursor->place);
    return (int64_t)cursor->place.time_ns <= until_ns;
}

static void add_words(struct records *records, const struct perf_ring *ring, size_t offset, size_t size)
{
    size -= size % WORD;
    copy_out(records->events, ring, offset, buffer_room(&records->queue, size), size);
    records->queue.size += size;
}

/* From `at` on: the registers' kind, the registers, the room for the stack, that room, and how much is used.
 */
static void add_thread_state(struct records *records, const struct perf_ring *ring, size_t at)
{
    const struct perf_events *events = records->events;
    if (word_at(events, ring, at) != PERF_SAMPLE_REGS_ABI_64 || records->queue.size > LONG_QUEUE)
        return;
    size_t register_bytes = (size_t)PERF_REGISTER_COUNT * WORD, room_at = at + WORD + register_bytes;
    uint64_t room = word_at(events, ring, room_at);
    add_words(records, ring, at + WORD, register_bytes);
    add_words(records, ring, room_at + WORD, room ? word_at(events, ring, room_at + WORD + room) : 0);
}

static void enqueue(struct records *records, const struct cursor *cursor)
{
    struct buffer *queue = &records->queue;
    bool is_sample = cursor->header.type == PERF_RECORD_SAMPLE;
    struct record record = {.header = cursor->header, .place = cursor->place};
    size_t start = queue->size, at = is_sample ? SAMPLE_PLACE_AT + sizeof record.place : sizeof record.header;
    if (is_sample)
        record.address = word_at(records->events, cursor->ring, sizeof record.header);
    buffer_add(queue, &record, sizeof record);
    if (is_sample && records->events->stack_bytes)
        add_thread_state(records, cursor->ring, at);
    else
        add_words(records, cursor->ring, at, record.header.size - at);
    record.word_count = (queue->size - start - sizeof record) / WORD;
    memcpy(queue->data + start, &record, sizeof record);
}

/* Returns the moment up to which the rings are empty. */
static int64_t drain(struct records *records, size_t most_bytes)
{
    const struct perf_events *events = records->events;
    struct cursor *cursors = records->cursors;
    int64_t until_ns = clock_ns(CLOCK_MONOTONIC);
    size_t count = 0;
    for (size_t i = 0; i < events->count; i++) {
        cursors[count].ring = &events->rings[i];
        count += peek(events, &cursors[count], until_ns);
    }
    while (count) {
        struct cursor *first = cursors;
        for (struct cursor *other = cursors + 1; other < cursors + count; other++)
            if (other->place.time_ns < first->place.time_ns)
                first = other;
        if (records->queue.size > most_bytes)
            return (int64_t)first->place.time_ns - 1;
        enqueue(records, first);
        struct perf_event_mmap_page *control = first->ring->control;
        __atomic_store_n(&control->data_tail, control->data_tail + first->header.size, __ATOMIC_RELEASE);
        if (!peek(events, first, until_ns))
            *first = cursors[--count];
    }
    return until_ns;
}

static void *read_rings(void *context)
{
    struct records *records = context;
    size_t count = records->events->count;
    struct pollfd *polled = memory_zeroed(count + 1, sizeof *polled);
    for (size_t i = 0; i <= count; i++)
        polled[i] = (struct pollfd){i < count ? records->events->rings[i].fd : records->stop_fd, POLLIN, 0};
    for (bool is_last = false; !is_last;) {
        poll(polled, count + 1, READ_EVERY_MS);
        is_last = polled[count].revents || clock_ns(CLOCK_REALTIME) >= records->stop_ns;
        for (size_t i = 0; i < count; i++)
            if (polled[i].revents & POLLHUP) /* every process has ended, and it would say so for ever */
                polled[i].fd = -1;
        pthread_mutex_lock(&records->lock);
        records->until_ns = drain(records, is_last ? SIZE_MAX : FULL_QUEUE);
        records->has_ended = is_last;
        pthread_cond_signal(&records->has_read);
        pthread_mutex_unlock(&records->lock);
    }
    free(polled);
    return NULL;
}

struct records *records_start(const struct perf_events *events, int stop_fd, int64_t stop_ns)
{
    struct records *records = memory_zeroed(1, sizeof *records);
    *records = (struct records){.events = events,
                                .stop_fd = stop_fd,
                                .stop_ns = stop_ns,
                                .cursors = memory_zeroed(events->count, sizeof *records->cursors),
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .has_read = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&records->reader, NULL, read_rings, records) == 0)
        return records;
    free(records->cursors);
    free(records);
    return NULL;
}

bool records_take(struct records *records, void (*visit)(void *context, const struct record *record),
                  void *context, int64_t *until_ns)
{
    pthread_mutex_lock(&records->lock);
    while (!records->until_ns)
        pthread_cond_wait(&records->has_read, &records->lock);
    struct buffer taken = records->queue;
    records->queue = records->taken;
    *until_ns = records->until_ns;
    records->until_ns = 0;
    bool has_ended = records->has_ended;
    pthread_mutex_unlock(&records->lock);
    for (size_t at = 0; at < taken.size;) {
        const struct record *record = (const void *)(taken.data + at);
        visit(context, record);
        at += sizeof *record + record->word_count * WORD;
    }
    taken.size = 0;
    records->taken = taken;
    return !has_ended;
}

void records_free(struct records *records)
{
    pthread_join(records->reader, NULL);
    buffer_free(&records->queue);
    buffer_free(&records->taken);
    free(records->cursors);
    free(records);
}
