/* An output file that appears whole or not at all: it is a temporary file until then. */
#ifndef GPUAN_IO_WHOLE_FILE_H
#define GPUAN_IO_WHOLE_FILE_H

#include "engine/io/temporary.h"

#include <stddef.h>

struct whole_file {
    char *path;
    struct temporary *draft; /* NULL when `path` is a device or pipe, which is written directly */
    int fd;
    bool overwrite;
};

/* Unless `overwrite` is set, an existing file is an error whose remedy names `overwrite_flag`. */
bool whole_file_open(struct whole_file *file, const char *path, bool overwrite, const char *overwrite_flag,
                     struct error *err);
/* Publishes the file if `ok`, else removes the draft. Returns whether it was published. */
bool whole_file_close(struct whole_file *file, bool ok, struct error *err);

/* Writes everything, or fails with an error that names `name`; errno is then the cause. */
bool write_all(int fd, const void *bytes, size_t size, const char *name, struct error *err);
/* `watch` is called before and after each write_all, so that a progress line can keep out of the way. */
typedef void write_watcher(int fd, bool is_done, char last_byte);
void write_all_watch(write_watcher *watch);

#endif
