#include "cli/reporting/pipe_command.h"

#include "engine/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int spawn_reading(pid_t *pid, char **words, int input)
{
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure)
        return failure;
    failure = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    failure = failure ? failure : posix_spawnp(pid, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

bool pipe_command_start(struct pipe_command *command, const char *text, struct error *err)
{
    struct pool pool = {0};
    char *rest = pool_format(&pool, "%s", text),
         **words = pool_zeroed(&pool, strlen(text) + 2, sizeof *words);
    for (size_t count = 0; (words[count] = strtok_r(count ? NULL : rest, " \t\n", &rest));)
        count++;
    int ends[2], failure = !words[0] ? ENOENT : pipe2(ends, O_CLOEXEC) != 0 ? errno : -1;
    if (failure < 0) {
        *command = (struct pipe_command){.text = text, .fd = ends[1]};
        failure = spawn_reading(&command->pid, words, ends[0]);
        close(ends[0]);
        if (failure)
            close(ends[1]);
    }
    pool_clear(&pool);
    return !failure || error_set(err, "@%s: cannot run it: %s; check the command", text, strerror(failure));
}

bool pipe_command_finish(const struct pipe_command *command, bool ok, struct error *err)
{
    close(command->fd);
    int status = 0;
    while (waitpid(command->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    if (ok && WIFSIGNALED(status) && WTERMSIG(status) != SIGPIPE)
        return error_set(err, "@%s: ended by signal %d", command->text, WTERMSIG(status));
    if (ok && WIFEXITED(status) && WEXITSTATUS(status))
        return error_set(err, "@%s: exited with status %d", command->text, WEXITSTATUS(status));
    return ok;
}
