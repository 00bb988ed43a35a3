#include "engine/captures/workers.h"

#include "engine/base/memory.h"
#include "engine/base/memory_bound.h"
#include "engine/base/threads.h"
#include "engine/io/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PROGRESS_MS = 200 };

struct task_queue {
    atomic_size_t next;
    enum task_outcome outcomes[];
};

static _Noreturn void run_worker(const struct work *work, struct task_queue *queue, pid_t parent)
{
    memory_bound /= threads_for(work->count);
    threads_limit = threads_allowed() / threads_for(work->count);
    temporary_disown_all();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    int nowhere = work->is_silent ? open("/dev/null", O_WRONLY | O_CLOEXEC) : -1;
    if (nowhere >= 0)
        dup2(nowhere, STDERR_FILENO);
    for (size_t number; getppid() == parent && (number = queue->next++) < work->count;)
        queue->outcomes[number] = work->task(work->context, number) ? TASK_DONE : TASK_FAILED;
    _exit(0);
}

/* The workers hold the other end of `end_pipe`, which therefore closes when the last has gone. */
static void wait_for_workers(const struct work *work, const struct task_queue *queue, int end_pipe)
{
    struct pollfd end = {.fd = end_pipe, .events = POLLIN};
    for (int ready = 0; ready == 0 || (ready < 0 && errno == EINTR); ready = poll(&end, 1, PROGRESS_MS))
        listener_progress(work->listener, "the inputs",
                          queue->next < work->count ? (double)queue->next / (double)work->count : 1);
    listener_progress(work->listener, "the inputs", -1);
}

void workers_run(const struct work *work, enum task_outcome *outcomes)
{
    size_t size = sizeof(struct task_queue) + work->count * sizeof *outcomes;
    size_t wanted = threads_for(work->count);
    struct task_queue *queue = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int end_pipe[2];
    if (queue != MAP_FAILED && pipe2(end_pipe, O_CLOEXEC) == 0) {
        pid_t parent = getpid(), *workers = memory_zeroed(wanted, sizeof *workers);
        for (size_t i = 0; i < wanted; i++)
            if ((workers[i] = fork()) == 0)
                run_worker(work, queue, parent);
        close(end_pipe[1]);
        wait_for_workers(work, queue, end_pipe[0]);
        close(end_pipe[0]);
        for (size_t i = 0; i < wanted; i++)
            while (workers[i] > 0 && waitpid(workers[i], NULL, 0) < 0 && errno == EINTR)
                continue;
        free(workers);
    }
    for (size_t i = 0; i < work->count; i++)
        outcomes[i] = queue == MAP_FAILED ? TASK_UNDONE : queue->outcomes[i];
    if (queue != MAP_FAILED)
        munmap(queue, size);
}
