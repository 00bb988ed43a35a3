/* Where temporary files go, and what they are called where they cannot do without a name. */
#ifndef GPUAN_BASE_TEMPORARY_NAMES_H
#define GPUAN_BASE_TEMPORARY_NAMES_H

#include <stdlib.h>

#define TEMPORARY_PREFIX ".gpuan-draft-"

static inline const char *temporary_folder(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen == '/' ? chosen : "/tmp";
}

#endif
