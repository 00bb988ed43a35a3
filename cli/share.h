/* Working through the inputs that fall to this task of a launcher, several at once. */
#ifndef GPUAN_CLI_SHARE_H
#define GPUAN_CLI_SHARE_H

#include "cli/options.h"
#include "engine/base/listener.h"
#include "engine/captures/launcher_share.h"

struct share {
    struct launcher_share place;
    struct string_list inputs; /* of all the tasks */
};

#define SHARE_OPTION(text, what)                                                                         \
    {                                                                                                    \
        "share", 0, OPTION_TEXT, text, "TASK/TASKS",                                                     \
            what                                                                                         \
            " only this share, counted from 0. Default: what the launcher's variables say, or else 0/1." \
    }

/* From the operands, and from --share or else the environment. Returns an exit status, having complained
 * unless that is EXIT_DONE. */
int share_find(struct share *share, const char *option, struct command_line *line);

static inline bool share_has(const struct share *share, size_t input)
{
    return input % share->place.tasks == share->place.task;
}

/* Says itself why it fails. It may run in another process. */
typedef bool share_action(const void *context, size_t input, const struct listener *listener);

/* Acts on each input of the share, also after a failure, and then says for how many it was `done`, a word
 * such as "imported". Returns whether that is all of them. */
bool share_run(const struct share *share, share_action *action, const void *context, const char *done);

#endif
