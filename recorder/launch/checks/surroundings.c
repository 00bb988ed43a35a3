/* Other profilers. Variables are named, but their values are never shown. */
#include "engine/base/buffer.h"
#include "engine/base/text.h"
#include "recorder/launch/checks/checkup.h"
#include "recorder/launch/environment.h"
#include "recorder/spool/protocol.h"

#include <stdlib.h>
#include <unistd.h>

#define SUBJECT "Other tools"

static void check_injection(struct checkup *checkup, const char *name)
{
    if (environment_is_foreign(name, checkup->recorder))
        checkup_add(checkup, VERDICT_WARNING, SUBJECT,
                    "run one tool at a time: unset it, or leave that tool's session",
                    "%s names another tool's library, which gpuan profile will displace", name);
}

static void check_nsys_variables(struct checkup *checkup)
{
    struct buffer names = {0};
    for (char **item = environ; *item; item++)
        if (starts_with(*item, "NSYS_"))
            buffer_format(&names, "%s%.*s", names.size ? ", " : "", (int)strcspn(*item, "="), *item);
    if (names.size)
        checkup_add(checkup, VERDICT_WARNING, SUBJECT,
                    "do not run gpuan under nsys; variables that you set yourself do no harm",
                    "Nsight Systems may be tracing this shell: the environment has %s",
                    buffer_string(&names));
    buffer_free(&names);
}

void check_surroundings(struct checkup *checkup)
{
    size_t before = checkup->check_count;
    check_injection(checkup, ENV_CUDA_INJECTION);
    check_injection(checkup, ENV_NVTX_INJECTION);
    check_nsys_variables(checkup);
    const char *preloaded = getenv("LD_PRELOAD");
    if (preloaded && strstr(preloaded, "libToolsInjection"))
        checkup_add(checkup, VERDICT_WARNING, SUBJECT,
                    "CUPTI serves one tool at a time: take it out of LD_PRELOAD",
                    "LD_PRELOAD has libToolsInjection, which is part of Nsight Systems");
    if (checkup->check_count == before)
        checkup_add(checkup, VERDICT_OK, SUBJECT, NULL, "no other profiler is in the environment");
}
