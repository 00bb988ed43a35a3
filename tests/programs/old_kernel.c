/* old_kernel COMMAND...: runs a command under a seccomp filter that answers as Linux 3.10 does, on x86-64,
 * to later system calls and to the later flags that gpuan uses. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define FAIL(cause) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (cause))
/* Fails `call` if its argument passes the test against `value`. */
#define FAIL_IF(call, argument, test, value, cause)                                  \
    LOAD(nr), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3), LOAD(args[argument]), \
        BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, 1), FAIL(cause)

int main(int argc, char **argv)
{
    struct sock_filter rules[] = {
        LOAD(nr),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, SYS_finit_module, 0, 1),
        FAIL(ENOSYS),
#ifdef SYS_open
        FAIL_IF(SYS_open, 1, BPF_JSET, O_TMPFILE & ~O_DIRECTORY, EISDIR),
#endif
        FAIL_IF(SYS_openat, 2, BPF_JSET, O_TMPFILE & ~O_DIRECTORY, EISDIR),
        FAIL_IF(SYS_fcntl, 1, BPF_JGE, F_ADD_SEALS, EINVAL),
        FAIL_IF(SYS_madvise, 2, BPF_JGT, MADV_DODUMP, EINVAL),
        FAIL_IF(SYS_fallocate, 1, BPF_JGT, FALLOC_FL_KEEP_SIZE | FALLOC_FL_PUNCH_HOLE, EOPNOTSUPP),
        FAIL_IF(SYS_perf_event_open, 4, BPF_JSET, PERF_FLAG_FD_CLOEXEC, EINVAL),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    if (argc > 1 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0)
        execvp(argv[1], argv + 1);
    perror("old_kernel");
    return 1;
}
