#include "cli/share.h"

#include "cli/console.h"
#include "engine/base/threads.h"
#include "engine/captures/input_list.h"
#include "engine/captures/workers.h"

int share_find(struct share *share, const char *option, struct command_line *line)
{
    *share = (struct share){.place = launcher_share_from_environment()};
    if (option && !launcher_share_parse(option, &share->place))
        return options_refuse(line, "--share takes TASK/TASKS, from 0/N to N-1/N, not '%s'", option);
    struct error err;
    return input_list_files(&line->operands, &share->inputs, &console_listener, &line->pool, &err)
               ? EXIT_DONE
               : console_fail(&err);
}

struct share_work {
    struct launcher_share place;
    share_action *action;
    const void *context;
};

static bool act_in_worker(const void *context, size_t number)
{
    const struct share_work *work = context;
    const struct listener without_progress = {.message = console_listener.message}; /* the parent shows it */
    return work->action(work->context, work->place.task + number * work->place.tasks, &without_progress);
}

bool share_run(const struct share *share, share_action *action, const void *context, const char *done)
{
    const struct launcher_share place = share->place;
    size_t all = share->inputs.count, count = (all + place.tasks - 1 - place.task) / place.tasks,
           successes = 0;
    if (place.tasks > 1 && !threads_limit) /* the launcher has filled the processors */
        threads_limit = 1;
    struct pool pool = {0};
    enum task_outcome *outcomes = pool_zeroed(&pool, count, sizeof *outcomes);
    bool is_parallel = threads_for(count) > 1;
    if (is_parallel)
        workers_run(&(struct work){act_in_worker, &(struct share_work){place, action, context}, count, false,
                                   &console_listener},
                    outcomes);
    for (size_t i = 0, input = place.task; i < count; i++, input += place.tasks) {
        if (is_parallel && outcomes[i] == TASK_UNDONE)
            console_notice("%s: no worker finished it; importing it alone", share->inputs.items[input]);
        successes += outcomes[i] == TASK_DONE ||
                     (outcomes[i] == TASK_UNDONE && action(context, input, &console_listener));
    }
    const char *task =
        place.tasks > 1 ? pool_format(&pool, "task %zu of %zu: ", place.task, place.tasks) : "";
    console_notice("%s%s %zu of %zu input%s", task, done, successes, all, all == 1 ? "" : "s");
    pool_clear(&pool);
    return successes == count;
}
