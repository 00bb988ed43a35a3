#include "engine/base/capture_work.h"

#include "engine/base/activity.h"

#include <stdatomic.h>

static atomic_int depth;
static struct activity interrupted;
static void (*watcher)(bool begins);

void capture_work_begin(void)
{
    if (depth++)
        return;
    interrupted = activity_set((struct activity){.doing = "reading the capture"});
    if (watcher)
        watcher(true);
}

void capture_work_end(void)
{
    if (depth == 1 && watcher)
        watcher(false);
    if (!--depth)
        activity_set(interrupted);
}

bool capture_work_is_running(void)
{
    return depth > 0;
}

void capture_work_watch(void (*watch)(bool begins))
{
    watcher = watch;
}
