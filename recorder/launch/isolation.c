#include "recorder/launch/isolation.h"

#include "recorder/spool/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MS = 2, KILL_TIMEOUT_SECONDS = 1 };

void isolation_enter(pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGSEGV, SIG_DFL); /* a sanitizer would turn it into an exit */
    int nowhere = open("/dev/null", O_RDWR);
    for (int stream = STDIN_FILENO; nowhere >= 0 && stream <= STDERR_FILENO; stream++)
        dup2(nowhere, stream);
    if (nowhere > STDERR_FILENO)
        close(nowhere);
}

/* Before glibc 2.25, getpid gives a hidden fork its parent's pid. */
pid_t isolation_fork(void)
{
    pid_t parent = (pid_t)syscall(SYS_getpid), child = fork();
    if (child == 0)
        isolation_enter(parent);
    return child;
}

static bool await_end(pid_t child, double seconds, int *status)
{
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    while (waitpid(child, status, WNOHANG) != child) {
        if ((double)(clock_ns(CLOCK_MONOTONIC) - start_ns) > seconds * 1e9)
            return false;
        poll(NULL, 0, POLL_MS);
    }
    return true;
}

static const char *follow(pid_t child, double timeout_seconds, struct pool *pool)
{
    int status;
    if (!await_end(child, timeout_seconds, &status)) {
        kill(child, SIGKILL);
        await_end(child, KILL_TIMEOUT_SECONDS, &status); /* one stuck in the driver cannot die */
        return pool_format(pool, "did not answer within %g s", timeout_seconds);
    }
    if (WIFSIGNALED(status))
        return pool_format(pool, "crashed (%s)", strsignal(WTERMSIG(status)));
    return WEXITSTATUS(status) ? pool_format(pool, "exited with %d", WEXITSTATUS(status)) : NULL;
}

const char *isolation_run(void (*work)(void *state), void *state, size_t size, double timeout_seconds,
                          struct pool *pool)
{
    void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return pool_format(pool, "could not be tried (%s)", strerror(errno));
    memcpy(shared, state, size);
    signal(SIGCHLD, SIG_DFL); /* were it ignored, the exit status would be lost */
    pid_t child = isolation_fork();
    if (child == 0) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        work(shared);
        _exit(0);
    }
    const char *failure = child < 0 ? pool_format(pool, "could not be tried (%s)", strerror(errno))
                                    : follow(child, timeout_seconds, pool);
    memcpy(state, shared, size);
    munmap(shared, size);
    return failure;
}
