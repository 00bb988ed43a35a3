/* The functions of libc that -t osrt records. docs/reference/recording.md lists them for users. */
#ifndef GPUAN_RECORDER_HOST_CALLS_OSRT_FUNCTIONS_H
#define GPUAN_RECORDER_HOST_CALLS_OSRT_FUNCTIONS_H

/* clang-format off */

/* X(function): those that move no bytes. */
#define PLAIN_FUNCTIONS(X) \
    X(sleep) X(usleep) X(nanosleep) X(clock_nanosleep) X(pause) \
    X(sigsuspend) X(sigwait) X(sigwaitinfo) X(sigtimedwait) X(kill) X(sigaction) X(signal) \
    X(fork) X(system) X(popen) X(pclose) X(wait) X(waitpid) X(waitid) X(wait3) X(wait4) \
    X(poll) X(ppoll) X(select) X(pselect) X(epoll_ctl) X(epoll_wait) X(epoll_pwait) \
    X(pthread_create) X(pthread_join) X(pthread_timedjoin_np) X(pthread_cancel) X(pthread_kill) X(pthread_barrier_wait) \
    X(pthread_mutex_trylock) X(pthread_mutex_timedlock) X(pthread_rwlock_timedrdlock) X(pthread_rwlock_timedwrlock) \
    X(pthread_rwlock_tryrdlock) X(pthread_rwlock_trywrlock) X(pthread_tryjoin_np) \
    X(pthread_cond_wait) X(pthread_cond_timedwait) X(pthread_cond_signal) X(pthread_cond_broadcast) X(sem_timedwait) \
    X(semop) X(semtimedop) X(msgsnd) X(mq_send) X(mq_timedsend) X(shmget) X(shmat) X(shmdt) \
    X(open) X(open64) X(openat) X(openat64) X(creat) X(creat64) X(close) X(dup) X(dup2) X(dup3) X(pipe) X(pipe2) \
    X(mkfifo) X(ioctl) X(fcntl) X(flock) X(lockf) X(lockf64) \
    X(fsync) X(fdatasync) X(syncfs) X(sync_file_range) X(truncate) X(truncate64) X(ftruncate) X(ftruncate64) \
    X(fallocate) X(fallocate64) X(posix_fallocate) X(posix_fallocate64) \
    X(mmap) X(mmap64) X(munmap) X(mremap) X(mprotect) X(msync) X(mlock) \
    X(socket) X(socketpair) X(bind) X(listen) X(accept) X(accept4) X(connect) X(shutdown) \
    X(fopen) X(fopen64) X(fdopen) X(freopen) X(freopen64) X(fclose) X(fflush) X(fflush_unlocked) X(flockfile)

/* X(function, rule): osrt.c says how each rule finds the bytes. */
#define MOVING_FUNCTIONS(X) \
    X(read, RESULT) X(pread, RESULT) X(pread64, RESULT) X(readv, RESULT) \
    X(preadv, RESULT) X(preadv64, RESULT) \
    X(write, RESULT) X(pwrite, RESULT) X(pwrite64, RESULT) X(writev, RESULT) \
    X(pwritev, RESULT) X(pwritev64, RESULT) \
    X(sendfile, RESULT) X(sendfile64, RESULT) \
    X(splice, RESULT) X(vmsplice, RESULT) X(tee, RESULT) \
    X(send, RESULT) X(sendto, RESULT) X(sendmsg, RESULT) X(sendmmsg, MESSAGES) \
    X(recv, RESULT) X(recvfrom, RESULT) X(recvmsg, RESULT) X(recvmmsg, MESSAGES) \
    X(msgrcv, RESULT) X(mq_receive, RESULT) X(mq_timedreceive, RESULT) \
    X(fread, ITEMS) X(fread_unlocked, ITEMS) X(fwrite, ITEMS) X(fwrite_unlocked, ITEMS) \
    X(fgets, TEXT_READ) X(fgets_unlocked, TEXT_READ) X(getline, RESULT) X(getdelim, RESULT) \
    X(fputs, TEXT_WRITTEN) X(fputs_unlocked, TEXT_WRITTEN) \
    X(fgetc, CHARACTER) X(getc, CHARACTER) X(fputc, CHARACTER) X(putc, CHARACTER) \
    X(getc_unlocked, CHARACTER) X(putc_unlocked, CHARACTER)

/* X(symbol, function, rule): what _FORTIFY_SOURCE and inline functions call in a function's place. */
#define SUBSTITUTES(X) \
    X(__read_chk, read, RESULT) X(__pread_chk, pread, RESULT) X(__pread64_chk, pread64, RESULT) \
    X(__recv_chk, recv, RESULT) X(__recvfrom_chk, recvfrom, RESULT) X(__poll_chk, poll, NONE) X(__ppoll_chk, ppoll, NONE) \
    X(__open_2, open, NONE) X(__open64_2, open64, NONE) X(__openat_2, openat, NONE) X(__openat64_2, openat64, NONE) \
    X(__fread_chk, fread, CHECKED_ITEMS) X(__fread_unlocked_chk, fread_unlocked, CHECKED_ITEMS) \
    X(__fgets_chk, fgets, TEXT_READ) X(__fgets_unlocked_chk, fgets_unlocked, TEXT_READ) X(__getdelim, getdelim, RESULT) \
    X(__xstat, stat, NONE) X(__xstat64, stat64, NONE) X(__lxstat, lstat, NONE) X(__lxstat64, lstat64, NONE) \
    X(__fxstat, fstat, NONE) X(__fxstat64, fstat64, NONE) X(__fxstatat, fstatat, NONE) X(__fxstatat64, fstatat64, NONE) \
    X(__xmknod, mknod, NONE) X(_IO_getc, getc, CHARACTER) X(_IO_putc, putc, CHARACTER)

/* X(function, rule, N): those that came with glibc 2.N, and so may be missing. A program may test whether one
 * exists, so each is defined only under its version, which dlsym passes over. osrt.map lists the versions. */
#define LATER_FUNCTIONS(X) \
    X(preadv2, RESULT, 26) X(preadv64v2, RESULT, 26) X(pwritev2, RESULT, 26) X(pwritev64v2, RESULT, 26) \
    X(copy_file_range, RESULT, 27) X(fcntl64, NONE, 28) X(statx, NONE, 28) CLOCK_FUNCTIONS(X, 30) \
    X(stat, NONE, 33) X(stat64, NONE, 33) X(lstat, NONE, 33) X(lstat64, NONE, 33) X(fstat, NONE, 33) X(fstat64, NONE, 33) \
    X(fstatat, NONE, 33) X(fstatat64, NONE, 33) X(mknod, NONE, 33) X(epoll_pwait2, NONE, 35)
/* These got a second version in 2.34, when they moved from libpthread to libc. */
#define CLOCK_FUNCTIONS(X, N) \
    X(pthread_cond_clockwait, NONE, N) X(pthread_mutex_clocklock, NONE, N) X(sem_clockwait, NONE, N) \
    X(pthread_rwlock_clockrdlock, NONE, N) X(pthread_rwlock_clockwrlock, NONE, N)

/* X(function): recorded only if they have to wait. */
#define LOCKING_FUNCTIONS(X) X(pthread_mutex_lock) X(pthread_rwlock_rdlock) X(pthread_rwlock_wrlock) X(sem_wait)

/* X(function): not recorded, but they could fail or abort in a process with the recorder's threads. The first
 * two may need it to have one thread, and the others need all its threads to have the same capabilities. */
#define SOLITARY_FUNCTIONS(X) \
    X(unshare) X(setns) X(setuid) X(seteuid) X(setreuid) X(setresuid) \
    X(setgid) X(setegid) X(setregid) X(setresgid) X(setgroups) X(initgroups)

/* clang-format on */

#endif
