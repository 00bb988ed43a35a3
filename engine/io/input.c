#include "engine/io/input.h"

#include "engine/base/memory.h"
#include "engine/io/byte_source.h"
#include "engine/io/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint64_t stamp_status(const struct stat *status, uint64_t seed)
{
    const int64_t facts[] = {(int64_t)status->st_ino, status->st_size,        status->st_mtim.tv_sec,
                             status->st_mtim.tv_nsec, status->st_ctim.tv_sec, status->st_ctim.tv_nsec};
    return XXH3_64bits_withSeed(facts, sizeof facts, seed);
}

/* A database in WAL mode changes without its main file changing. */
static uint64_t stamp_write_ahead_log(const char *path, uint64_t seed)
{
    struct stat status;
    char *log = memory_format("%s-wal", path);
    bool has_log = stat(log, &status) == 0 && status.st_size > 0;
    free(log);
    const int64_t facts[] = {has_log ? status.st_size : 0, has_log ? status.st_mtim.tv_sec : 0,
                             has_log ? status.st_mtim.tv_nsec : 0};
    return XXH3_64bits_withSeed(facts, sizeof facts, seed);
}

/* Fills in size and stamp, and reads the file's start into `head`. File times can be as coarse as a
 * second, so the stamp covers both ends of the contents too. */
static bool read_size_and_stamp(struct input_file *file, unsigned char *head, size_t *head_size,
                                struct error *err)
{
    int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return error_set(err, "%s: %s; check the path and its permissions", file->path, strerror(errno));
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(fd);
        return error_set(err, "%s: is a folder or device; name a capture file", file->path);
    }
    unsigned char tail[INPUT_HEAD_BYTES];
    off_t tail_at = status.st_size > INPUT_HEAD_BYTES ? status.st_size - INPUT_HEAD_BYTES : 0;
    ssize_t got_head = pread(fd, head, INPUT_HEAD_BYTES, 0);
    ssize_t got_tail = got_head < 0 ? -1 : pread(fd, tail, sizeof tail, tail_at);
    int cause = errno;
    close(fd);
    if (got_head < 0 || got_tail < 0)
        return error_set(err, "%s: cannot read: %s; check the disk", file->path, strerror(cause));
    *head_size = (size_t)got_head;
    file->size = (uint64_t)status.st_size;
    uint64_t contents = XXH3_64bits_withSeed(tail, (size_t)got_tail, XXH3_64bits(head, *head_size));
    file->stamp = stamp_write_ahead_log(file->path, stamp_status(&status, contents));
    return true;
}

/* Takes `path`. */
static bool add_file(struct input *input, char *path, bool is_part, struct error *err)
{
    input->files = memory_resize(input->files, input->file_count + 1, sizeof *input->files);
    struct input_file *file = &input->files[input->file_count++];
    *file = (struct input_file){.is_part = is_part};
    file->path = path;
    unsigned char head[INPUT_HEAD_BYTES];
    size_t head_size = 0;
    if (!read_size_and_stamp(file, head, &head_size, err))
        return false;
    if (!input->head_size) {
        memcpy(input->head, head, head_size);
        input->head_size = head_size;
    }
    input->identity = XXH3_64bits_withSeed(&file->stamp, sizeof file->stamp, input->identity);
    return true;
}

int input_is_part_name(const struct dirent *entry)
{
    const char *extension = strrchr(entry->d_name, '.');
    return extension && strcmp(extension, ".qdz") == 0;
}

enum { COPY_BYTES = 256 * 1024 };

typedef bool byte_reader(void *source, void *bytes, size_t size, size_t *got, struct error *err);

static bool read_pipe(void *source, void *bytes, size_t size, size_t *got, struct error *err)
{
    *got = fread(bytes, 1, size, source);
    return !ferror(source) || error_set(err, "cannot read the input: %s", strerror(errno));
}

static bool read_unpacked(void *source, void *bytes, size_t size, size_t *got, struct error *err)
{
    return byte_source_read(source, bytes, size, got, err);
}

struct temporary *input_make_temporary(const char *name, struct error *err)
{
    struct temporary *file = temporary_create(NULL);
    if (!file)
        error_fill(err, ERROR_FAILED,
                   "%s: cannot make a temporary file: %s; set TMPDIR to a folder with room", name,
                   strerror(errno));
    return file;
}

static bool add_temporary(struct input *input, struct temporary *file, struct error *err)
{
    input->is_temporary = true;
    input->copy = file;
    return add_file(input, memory_string(file->path), false, err);
}

static bool add_temporary_copy(struct input *input, byte_reader *reader, void *source, struct error *err)
{
    struct temporary *file = input_make_temporary(input->path, err);
    if (!file)
        return false;
    char *bytes = memory_resize(NULL, COPY_BYTES, 1);
    bool ok = true;
    for (size_t got = COPY_BYTES; ok && got == COPY_BYTES;)
        ok = reader(source, bytes, COPY_BYTES, &got, err) &&
             (write_all(file->fd, bytes, got, file->folder, err) ||
              error_set(err, "%s: cannot copy it to %s: %s; set TMPDIR to a folder with room", input->path,
                        file->folder, strerror(errno)));
    free(bytes);
    if (ok)
        return add_temporary(input, file, err);
    temporary_close(file);
    return false;
}

static bool add_pipe(struct input *input, const char *path, struct error *err)
{
    bool is_standard = strcmp(path, "-") == 0;
    if (is_standard && isatty(STDIN_FILENO))
        return error_usage(err, "standard input is a terminal; name a capture, or pipe one in");
    FILE *pipe = is_standard ? stdin : fopen(path, "re");
    bool ok = pipe ? add_temporary_copy(input, read_pipe, pipe, err)
                   : error_set(err, "%s: %s", path, strerror(errno));
    if (pipe && !is_standard)
        fclose(pipe);
    return ok;
}

static bool unpack_head(struct input *input, struct error *err)
{
    input->is_compressed = true;
    struct byte_source *source = byte_source_open(input->files[0].path, input->path, err);
    bool ok = source && byte_source_read(source, input->head, sizeof input->head, &input->head_size, err);
    if (ok && !input->head_size && byte_source_fault(source))
        ok = error_set(err, "%s: %s; copy the file again", input->path, byte_source_fault(source));
    byte_source_close(source);
    return ok;
}

bool input_unpack(const struct input *packed, struct input *plain, struct error *err)
{
    *plain = (struct input){.path = memory_string(packed->path)};
    struct byte_source *source = byte_source_open(packed->files[0].path, packed->path, err);
    bool ok = source && add_temporary_copy(plain, read_unpacked, source, err);
    if (ok && byte_source_fault(source))
        ok = error_set(err, "%s: %s; copy the file again", packed->path, byte_source_fault(source));
    byte_source_close(source);
    if (!ok)
        input_close(plain);
    return ok;
}

static bool add_file_and_parts(struct input *input, const char *path, struct error *err)
{
    char *folder = memory_format("%s" PARTS_SUFFIX, path);
    struct dirent **parts = NULL;
    int part_count = scandir(folder, &parts, input_is_part_name, alphasort);
    bool ok = true;
    int cause = part_count < 0 ? errno : 0;
    if (cause && access(folder, F_OK) == 0 && cause != ENOTDIR)
        ok = error_set(err, "%s: %s; it holds part of the capture", folder, strerror(cause));
    else if (part_count <= 0 || access(path, F_OK) == 0)
        ok = add_file(input, memory_string(path), false, err);
    for (int i = 0; i < part_count; i++) {
        ok = ok && add_file(input, memory_format("%s/%s", folder, parts[i]->d_name), true, err);
        free(parts[i]);
    }
    free(parts);
    free(folder);
    return ok;
}

static bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0;
}

bool input_is_stream(const char *path)
{
    struct stat status;
    return is_standard_input(path) || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode));
}

static bool finish_opening(struct input *input, bool ok, struct error *err)
{
    if (ok && byte_source_is_compressed(input->head, input->head_size))
        ok = unpack_head(input, err);
    if (ok && !input->head_size)
        ok = error_set(err, "%s: the file is empty; record or copy it again", input->path);
    if (!ok)
        input_close(input);
    return ok;
}

bool input_adopt(struct input *input, const char *name, struct temporary *file, struct error *err)
{
    *input = (struct input){.path = memory_string(name)};
    return finish_opening(input, add_temporary(input, file, err), err);
}

bool input_open(struct input *input, const char *path, struct error *err)
{
    bool is_standard = is_standard_input(path);
    *input = (struct input){.path = memory_string(is_standard ? "stdin" : path)};
    bool ok = input_is_stream(path) ? add_pipe(input, is_standard ? "-" : path, err)
                                    : add_file_and_parts(input, path, err);
    return finish_opening(input, ok, err);
}

bool input_open_set(struct input *input, const char *name, const struct string_list *paths, struct error *err)
{
    *input = (struct input){.path = memory_string(name), .is_set = true};
    bool ok = true;
    for (size_t i = 0; ok && i < paths->count; i++)
        ok = add_file(input, memory_string(paths->items[i]), false, err);
    if (!ok)
        input_close(input);
    return ok;
}

bool input_check_unchanged(const struct input *input, struct error *err)
{
    for (size_t i = 0; !input->is_temporary && i < input->file_count && !input->files[i].is_part; i++) {
        struct input_file now = input->files[i];
        unsigned char head[INPUT_HEAD_BYTES];
        size_t head_size;
        if (!read_size_and_stamp(&now, head, &head_size, err))
            return false;
        if (now.stamp != input->files[i].stamp)
            return error_set(err, "%s: the file changed while it was being read; run the command again",
                             now.path);
    }
    return true;
}

static bool is_file_at(const char *path, const struct stat *wanted)
{
    struct stat file;
    return stat(path, &file) == 0 && file.st_dev == wanted->st_dev && file.st_ino == wanted->st_ino;
}

bool input_contains(const struct input *input, const char *path)
{
    struct stat wanted;
    if (stat(path, &wanted) != 0)
        return false;
    for (size_t i = 0; i < input->file_count; i++)
        if (is_file_at(input->files[i].path, &wanted))
            return true;
    return input->path && is_file_at(input->path, &wanted); /* a conversion has its original's name */
}

void input_close(struct input *input)
{
    temporary_close(input->copy);
    for (size_t i = 0; i < input->file_count; i++)
        free(input->files[i].path);
    free(input->files);
    free(input->path);
    *input = (struct input){0};
}
