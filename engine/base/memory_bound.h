/* How much memory this process may hold. Past a share of it, large blocks go to disk. */
#ifndef GPUAN_BASE_MEMORY_BOUND_H
#define GPUAN_BASE_MEMORY_BOUND_H

#include "engine/base/error.h"

#include <stddef.h>

/* In bytes. There is no bound until it is set, which must be while no other thread runs. */
extern size_t memory_bound;

/* Sets the least of `ulimit -d`, the control groups' limits, the machine's memory and GPUAN_MEMORY. */
bool memory_bound_find(struct error *err);

#endif
