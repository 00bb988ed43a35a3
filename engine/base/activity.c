#include "engine/base/activity.h"

#include <stdatomic.h>

static _Atomic(const char *) doing;
static atomic_size_t rows;
static atomic_char report[ACTIVITY_NAME_BYTES];

struct activity activity_now(void)
{
    return (struct activity){doing, rows};
}

struct activity activity_set(struct activity activity)
{
    struct activity before = activity_now();
    atomic_store_explicit(&doing, activity.doing, memory_order_relaxed);
    atomic_store_explicit(&rows, activity.rows, memory_order_relaxed);
    return before;
}

void activity_set_report(const char *name)
{
    size_t size = 0;
    for (; name[size] && size + 1 < ACTIVITY_NAME_BYTES; size++)
        report[size] = name[size];
    report[size] = '\0';
}

void activity_report(char name[ACTIVITY_NAME_BYTES])
{
    for (size_t i = 0; i < ACTIVITY_NAME_BYTES; i++)
        name[i] = report[i];
}
