/* Rules that the formats share. */
#ifndef GPUAN_IMPORTERS_CONVENTIONS_H
#define GPUAN_IMPORTERS_CONVENTIONS_H

#include "engine/base/text.h"
#include "schema/events.h"

#define SECOND_NS INT64_C(1000000000)
/* The year 2001. A later time counts from 1970, and an earlier one from a start of the format's own. */
#define EPOCH_SIZED_NS (SECOND_NS * SECOND_NS)

#define GPU_WORK_KINDS (KIND_BIT(EVENT_KERNEL) | KIND_BIT(EVENT_MEMCPY) | KIND_BIT(EVENT_MEMSET))

/* An origin for events that are not in order: it leaves a second for earlier ones than was seen. */
static inline int64_t origin_before(int64_t seen_ns)
{
    return seen_ns - seen_ns % SECOND_NS - SECOND_NS;
}

static inline bool is_mangled(const char *name)
{
    return starts_with(name, "_Z");
}

/* The field for a kernel's name, in a format that gives either form. */
static inline int64_t *kernel_name_field(struct ev_kernel *kernel, const char *name)
{
    return is_mangled(name) ? &kernel->mangled_name : &kernel->name;
}

#endif
