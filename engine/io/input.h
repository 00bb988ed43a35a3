/* The files that make up one capture, as they were when it was opened. */
#ifndef GPUAN_IO_INPUT_H
#define GPUAN_IO_INPUT_H

#include "engine/base/string_list.h"
#include "engine/io/temporary.h"

#include <dirent.h>
#include <stddef.h>
#include <stdint.h>

/* The folder beside a capture in which a recording keeps one file a process. */
#define PARTS_SUFFIX ".parts"

enum { INPUT_HEAD_BYTES = 4096 };

struct input_file {
    char *path;
    uint64_t size; /* read no further: a part may still be growing */
    bool is_part;
    uint64_t stamp; /* changes when the file does */
};

struct input {
    char *path;
    struct input_file *files; /* the named file, if it exists, and then the parts by name */
    size_t file_count;
    unsigned char head[INPUT_HEAD_BYTES]; /* the start of the first file that is not empty, decompressed */
    size_t head_size;
    uint64_t identity; /* changes when any file does */
    bool is_compressed;
    bool is_set; /* files that only together are the capture `path`, which no file is called */
    bool is_temporary;
    struct temporary *copy; /* if so, the private file, which closing deletes */
};

/* A filter for scandir, in a folder of parts. */
int input_is_part_name(const struct dirent *entry);

/* Whether `path` is standard input or a pipe, which can be read only once. */
bool input_is_stream(const char *path);

/* Fails, with the cause, on a missing, empty or unreadable capture. "-" is standard input, which like any
 * pipe is first copied to a temporary file. */
bool input_open(struct input *input, const char *path, struct error *err);
/* Opens the set of `paths`, of which there is at least one, under `name`. Some may be empty. */
bool input_open_set(struct input *input, const char *name, const struct string_list *paths,
                    struct error *err);
/* Opens a decompressed temporary copy of `packed`, under the same name. */
bool input_unpack(const struct input *packed, struct input *plain, struct error *err);
/* Opens `file` under `name`. The input takes the file, even on failure. */
bool input_adopt(struct input *input, const char *name, struct temporary *file, struct error *err);
/* A new temporary file for the sake of the input `name`. */
struct temporary *input_make_temporary(const char *name, struct error *err);
/* Fails if the named file, or one of a set, is no longer what was opened. Parts only grow, so they are not
 * checked. */
bool input_check_unchanged(const struct input *input, struct error *err);
/* Whether `path` names one of the input's files, by any spelling or link. */
bool input_contains(const struct input *input, const char *path);
void input_close(struct input *input);

#endif
