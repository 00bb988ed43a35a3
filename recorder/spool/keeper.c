#include "recorder/spool/keeper.h"

#include "recorder/spool/encoder.h"
#include "recorder/spool/protocol.h"
#include "schema/qdz_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

struct ward {
    struct ward *next;
    struct spool *spool;
    pid_t pid; /* as the keeper's own namespace numbers it */
};

struct keeper {
    int fd;
    char address[KEEPER_ADDRESS_BYTES];
    char *folder;
    struct ward *wards;
    struct keeper_losses losses;
};

struct keeper *keeper_new(const char *parts_folder)
{
    uint64_t token[3];
    struct keeper *keeper =
        getrandom(token, sizeof token, 0) == sizeof token ? calloc(1, sizeof *keeper) : NULL;
    if (!keeper)
        return NULL;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(keeper->address, sizeof keeper->address, "gpuan-%016" PRIx64 ":%016" PRIx64 "%016" PRIx64,
             token[0], token[1], token[2]);
    size_t size = strcspn(keeper->address, ":");
    memcpy(address.sun_path + 1, keeper->address, size);
    keeper->folder = strdup(parts_folder);
    keeper->fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (keeper->folder && keeper->fd >= 0 &&
        setsockopt(keeper->fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0 &&
        bind(keeper->fd, (struct sockaddr *)&address,
             (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + size)) == 0)
        return keeper;
    keeper_free(keeper);
    return NULL;
}

const char *keeper_address(const struct keeper *keeper)
{
    return keeper->address;
}

int keeper_fd(const struct keeper *keeper)
{
    return keeper->fd;
}

/* Unless the memory is sealed, the sender could shrink it and crash the keeper. */
static void adopt(struct keeper *keeper, int memory, const struct ucred *sender)
{
    struct stat status;
    int seals = fcntl(memory, F_GET_SEALS);
    if (sender->pid <= 0 || seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(memory, &status) != 0 ||
        status.st_size != sizeof(struct spool))
        return;
    struct ward *ward = malloc(sizeof *ward);
    void *block =
        ward ? mmap(NULL, sizeof(struct spool), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0) : MAP_FAILED;
    if (block == MAP_FAILED) {
        free(ward);
        return;
    }
    *ward = (struct ward){keeper->wards, block, sender->pid};
    keeper->wards = ward;
    ward->spool->is_kept = true;
}

/* Anyone can find an abstract socket and write to it. The secret after the colon is known only to processes
 * that have the program's environment, whichever user they have become. */
static bool receive(struct keeper *keeper)
{
    char proof[KEEPER_ADDRESS_BYTES] = "";
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(sizeof(int))];
    struct msghdr message = {.msg_iov = &(struct iovec){proof, sizeof proof - 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = CMSG_SPACE(sizeof(struct ucred)) + CMSG_LEN(sizeof(int))};
    if (recvmsg(keeper->fd, &message, MSG_CMSG_CLOEXEC) < 0)
        return errno == EINTR;
    /* There was room for one descriptor only. An older glibc passes over a last header that lacks its
     * padding. */
    message.msg_controllen = CMSG_ALIGN(message.msg_controllen);
    int memory = -1;
    struct ucred sender = {0};
    for (struct cmsghdr *header = CMSG_FIRSTHDR(&message); header; header = CMSG_NXTHDR(&message, header)) {
        if (header->cmsg_type == SCM_RIGHTS && header->cmsg_len == CMSG_LEN(sizeof memory))
            memcpy(&memory, CMSG_DATA(header), sizeof memory);
        else if (header->cmsg_type == SCM_CREDENTIALS)
            memcpy(&sender, CMSG_DATA(header), sizeof sender);
    }
    if (memory >= 0) {
        if (strcmp(proof, keeper->address) == 0)
            adopt(keeper, memory, &sender);
        close(memory);
    }
    return true;
}

static uint32_t next_sequence(const struct keeper *keeper, const struct spool *spool)
{
    char path[PATH_MAX];
    struct qdz_summary summary = {0};
    int fd = spool_part_path(spool, keeper->folder, path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0) {
        qdz_summarize(fd, spool->written, &summary);
        close(fd);
    }
    return summary.next_sequence;
}

static bool is_sound(const struct spool *spool)
{
    return spool->layout == SPOOL_LAYOUT && spool->written <= spool->queued &&
           spool->queued <= spool->encoded && spool->encoded - spool->written <= SPOOL_QUEUE_BYTES;
}

static void rescue(struct keeper *keeper, struct spool *spool)
{
    if (spool->publishing)
        spool_publish(spool);
    spool->encoded = spool->queued;
    for (size_t i = 0; i < SPOOL_CHUNKS; i++)
        spool->chunks[i].taken = spool->chunks[i].consumed;
    struct encoder encoder;
    if (spool_write_part(spool, keeper->folder) && !spool->closed &&
        encoder_start(&encoder, spool, next_sequence(keeper, spool))) {
        keeper->losses.unfinished_ranges += encoder_add_unfinished(&encoder);
        encoder_drain(&encoder);
        encoder_add_open_calls(&encoder);
        encoder_report_drops(&encoder);
        spool_write_part(spool, keeper->folder);
        encoder_free(&encoder);
    }
    keeper->losses.dropped_events += spool->dropped;
    keeper->losses.unwritten_bytes += spool->queued - spool->written;
    if (spool->written < spool->queued)
        keeper->losses.write_error = spool->write_error;
}

static void release(struct ward **link)
{
    struct ward *ward = *link;
    *link = ward->next;
    munmap(ward->spool, sizeof *ward->spool);
    free(ward);
}

void keeper_poll(struct keeper *keeper)
{
    while (receive(keeper))
        continue;
    for (struct ward **link = &keeper->wards; *link;) {
        struct spool *spool = (*link)->spool;
        if (spool->keeper_writes && spool->layout == SPOOL_LAYOUT &&
            spool->queued - spool->written <= SPOOL_QUEUE_BYTES)
            spool_write_part(spool, keeper->folder);
        bool is_done = spool->closed && spool->written == spool->queued;
        if (!is_done && (kill((*link)->pid, 0) == 0 || errno != ESRCH)) {
            link = &(*link)->next;
            continue;
        }
        if (is_done)
            keeper->losses.dropped_events += spool->dropped;
        else if (is_sound(spool))
            rescue(keeper, spool);
        release(link);
    }
}

struct keeper_losses keeper_losses(const struct keeper *keeper)
{
    return keeper->losses;
}

void keeper_free(struct keeper *keeper)
{
    if (!keeper)
        return;
    while (keeper->wards)
        release(&keeper->wards);
    if (keeper->fd >= 0)
        close(keeper->fd);
    free(keeper->folder);
    free(keeper);
}
