/* What the engine is busy with, for a progress line that another thread draws. There is no lock, so a fork
 * is safe, and a reader may see parts of two moments. */
#ifndef GPUAN_BASE_ACTIVITY_H
#define GPUAN_BASE_ACTIVITY_H

#include <stddef.h>

enum { ACTIVITY_NAME_BYTES = 100 };

struct activity {
    const char *doing; /* lasts as long as the process; or NULL */
    size_t rows;       /* that it is done to; 0 if unknown */
};

/* Returns the activity before, to be set again afterwards. */
struct activity activity_set(struct activity activity);
struct activity activity_now(void);

/* The name is copied, and cut to fit. "" for none. */
void activity_set_report(const char *name);
void activity_report(char name[ACTIVITY_NAME_BYTES]);

#endif
