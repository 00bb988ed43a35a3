/* Allocation that never returns NULL, and pools that free many blocks at once. As what is held nears
 * memory_bound, large blocks are spilled: they come from files. They are used and freed like any other, but
 * should be read and written mostly in order. Only this program's `free` knows them, so a shared library that
 * is to free one must be handed that function. */
#ifndef GPUAN_BASE_MEMORY_H
#define GPUAN_BASE_MEMORY_H

#include "engine/base/error.h"

#include <stdatomic.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof(array[0]))
#define NEVER_NULL __attribute__((returns_nonnull))

/* `handler` runs, on any thread, when there is neither memory nor disk, and must end the process. The default
 * aborts. */
void memory_on_exhaustion(void (*handler)(const char *message));

/* Calls that handler. */
_Noreturn void memory_give_up(const char *message);

/* Bytes in pools, and in other blocks of 64 KiB or more from the functions below. Cheap to ask for. */
struct memory_use {
    size_t held; /* in memory */
    size_t spilled;
};

struct memory_use memory_use(void);

/* `watch` is told, on any thread, before so many bytes are allocated. It may end the process, or set
 * memory_is_overrun, on which a loop that is able to gives up. */
void memory_on_growth(void (*watch)(size_t bytes));
extern atomic_bool memory_is_overrun;

/* Release these with free, which the linker sends to memory.c. Never give one to realloc. */
NEVER_NULL void *memory_zeroed(size_t count, size_t size);
NEVER_NULL void *memory_resize(void *block, size_t count, size_t size);
NEVER_NULL char *memory_string(const char *text);
NEVER_NULL char *memory_format(const char *format, ...) PRINTF_LIKE(1, 2);

/* Returns `block`, moved if need be so that it has room for `needed` items. */
NEVER_NULL void *memory_reserve(void *block, size_t *capacity, size_t needed, size_t size);

/* Starts as all zeros. */
struct pool {
    struct pool_block *blocks;
    size_t bytes;
    size_t *total; /* if set, a count that several pools share, and that follows `bytes` */
    char *room;    /* the rest of the last spilled block that small ones are cut from */
    size_t room_bytes;
};

NEVER_NULL void *pool_zeroed(struct pool *pool, size_t count, size_t size);
NEVER_NULL char *pool_format(struct pool *pool, const char *format, ...) PRINTF_LIKE(2, 3);
void pool_clear(struct pool *pool);

#endif
