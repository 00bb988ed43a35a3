#include "engine/base/memory.h"

#include "engine/base/large_blocks.h"
#include "engine/base/memory_bound.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    LEAST_LISTED_BYTES = 64 << 10,
    LEAST_SPILLED_BYTES = 1 << 20,
    MOST_ROOM_BYTES = 64 << 20,
    PAGE_BYTES = 4096, /* the smallest there is */
};

/* The percentage of the bound up to which a block stays in memory. Pools mostly hold columns, which are read
 * in order, so they make way first. The rest is for Lua, SQLite and the spilled pages in use. */
enum share { POOL_SHARE = 35, ARRAY_SHARE = 55, SHARE_WITHOUT_DISK = 90 };

struct pool_block {
    struct pool_block *next;
    size_t unlisted_bytes;
    max_align_t data[];
};

static void (*exhaustion_handler)(const char *message);
static void (*growth_watcher)(size_t bytes);
atomic_bool memory_is_overrun;
static atomic_size_t held_bytes, spilled_bytes;

void memory_on_exhaustion(void (*handler)(const char *message))
{
    exhaustion_handler = handler;
}

void memory_on_growth(void (*watch)(size_t bytes))
{
    growth_watcher = watch;
}

static void announce(size_t bytes)
{
    if (growth_watcher)
        growth_watcher(bytes);
}

struct memory_use memory_use(void)
{
    return (struct memory_use){held_bytes, spilled_bytes};
}

_Noreturn void memory_give_up(const char *message)
{
    if (exhaustion_handler)
        exhaustion_handler(message);
    abort();
}

static _Noreturn void exhausted(void)
{
    memory_give_up("out of memory; free some, or use a shorter capture");
}

static void *checked(void *block)
{
    if (!block)
        exhausted();
    return block;
}

/* Never 0, for which an allocator may answer NULL. */
static size_t byte_count(size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
        exhausted();
    return bytes ? bytes : 1;
}

static bool fits(size_t bytes, enum share share)
{
    return held_bytes + bytes <= memory_bound / 100 * share;
}

/* Under a very low bound, smaller blocks spill too. */
static size_t least_spilled(void)
{
    size_t part = memory_bound / 256 + sizeof(struct pool_block) * 16;
    return part < LEAST_SPILLED_BYTES ? part : LEAST_SPILLED_BYTES;
}

static void *list(void *start, size_t bytes, bool is_spilled)
{
    if (!is_spilled && bytes < LEAST_LISTED_BYTES)
        return start;
    if (!large_blocks_add((struct large_block){start, bytes, is_spilled}))
        exhausted();
    *(is_spilled ? &spilled_bytes : &held_bytes) += bytes;
    return start;
}

/* Most blocks are small, and need no search. One that is spilled starts a page, and is unknown to malloc. */
static struct large_block unlist(void *start)
{
    if (!start || ((uintptr_t)start % PAGE_BYTES && malloc_usable_size(start) < LEAST_LISTED_BYTES))
        return (struct large_block){.start = start};
    struct large_block block = large_blocks_take(start);
    *(block.is_spilled ? &spilled_bytes : &held_bytes) -= block.bytes;
    return block;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names for --wrap. */
void __real_free(void *start);
void __wrap_free(void *start);

static void release(struct large_block block)
{
    if (block.is_spilled)
        munmap(block.start, block.bytes);
    else
        __real_free(block.start);
}

__attribute__((used)) void __wrap_free(void *start)
{
    release(unlist(start));
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* NULL if the block is to be in memory. */
static void *spill_if_needed(size_t bytes, enum share share)
{
    if (bytes < least_spilled() || fits(bytes, share))
        return NULL;
    struct error err;
    void *start = large_blocks_map(bytes, &err);
    if (!start && !fits(bytes, SHARE_WITHOUT_DISK))
        memory_give_up(err.message);
    return start ? list(start, bytes, true) : NULL;
}

void *memory_zeroed(size_t count, size_t size)
{
    size_t bytes = byte_count(count, size);
    announce(bytes);
    void *spilled = spill_if_needed(bytes, ARRAY_SHARE);
    return spilled ? spilled : list(checked(calloc(1, bytes)), bytes, false);
}

void *memory_resize(void *block, size_t count, size_t size)
{
    size_t bytes = byte_count(count, size);
    struct large_block old = unlist(block);
    announce(bytes);
    void *moved = spill_if_needed(bytes, ARRAY_SHARE);
    if (!moved && !old.is_spilled)
        return list(checked(realloc(block, bytes)), bytes, false);
    moved = moved ? moved : list(checked(malloc(bytes)), bytes, false);
    size_t old_bytes = old.bytes ? old.bytes : malloc_usable_size(block);
    if (block)
        memcpy(moved, block, old_bytes < bytes ? old_bytes : bytes);
    release(old);
    return moved;
}

char *memory_string(const char *text)
{
    return checked(strdup(text));
}

char *memory_format(const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return checked(length < 0 ? NULL : text);
}

void *memory_reserve(void *block, size_t *capacity, size_t needed, size_t size)
{
    if (block && needed <= *capacity)
        return block;
    *capacity = needed + needed / 2 + 8;
    return memory_resize(block, *capacity, size);
}

/* Filling a large block takes as long in page faults as in work, unless its pages are huge. */
static void ask_for_huge_pages(char *block, size_t bytes)
{
    const size_t page = (size_t)2 << 20, skipped = -(uintptr_t)block % page;
    if (bytes >= skipped + page)
        madvise(block + skipped, (bytes - skipped) / page * page, MADV_HUGEPAGE);
}

static void *add_block(struct pool *pool, size_t data_bytes)
{
    size_t bytes = sizeof(struct pool_block) + data_bytes;
    announce(bytes);
    struct pool_block *block = spill_if_needed(bytes, POOL_SHARE);
    if (!block) {
        block = list(checked(calloc(1, bytes)), bytes, false);
        ask_for_huge_pages((char *)block, bytes);
        block->unlisted_bytes = bytes < LEAST_LISTED_BYTES ? bytes : 0;
        held_bytes += block->unlisted_bytes;
    }
    block->next = pool->blocks;
    pool->blocks = block;
    pool->bytes += bytes;
    if (pool->total)
        *pool->total += bytes;
    return block->data;
}

/* A column is many small blocks, which can only spill together. */
static void *cut_from_room(struct pool *pool, size_t bytes)
{
    bytes += -bytes % _Alignof(max_align_t);
    if (pool->room_bytes < bytes) {
        size_t growth = pool->bytes / 8 < MOST_ROOM_BYTES ? pool->bytes / 8 : MOST_ROOM_BYTES;
        pool->room_bytes = bytes + least_spilled() + growth;
        pool->room = add_block(pool, pool->room_bytes);
    }
    pool->room_bytes -= bytes;
    pool->room += bytes;
    return pool->room - bytes;
}

void *pool_zeroed(struct pool *pool, size_t count, size_t size)
{
    size_t bytes = byte_count(count, size), least = least_spilled();
    bool is_part_of_much = bytes < least && bytes >= least / 1024 && pool->bytes >= least;
    return is_part_of_much && !fits(bytes, POOL_SHARE) ? cut_from_room(pool, bytes) : add_block(pool, bytes);
}

char *pool_format(struct pool *pool, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = pool_zeroed(pool, size + 1, 1);
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

void pool_clear(struct pool *pool)
{
    while (pool->blocks) {
        struct pool_block *next = pool->blocks->next;
        held_bytes -= pool->blocks->unlisted_bytes;
        free(pool->blocks);
        pool->blocks = next;
    }
    if (pool->total)
        *pool->total -= pool->bytes;
    *pool = (struct pool){.total = pool->total};
}
