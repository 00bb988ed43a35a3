#include "fuzz.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void fuzz_fail(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: ", file, line);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

struct fuzz_file fuzz_file_of(const void *bytes, size_t size)
{
    struct fuzz_file file = {.fd = memfd_create("input", 0)};
    REQUIRE(file.fd >= 0 && write(file.fd, bytes, size) == (ssize_t)size, "cannot make a file in memory");
    snprintf(file.path, sizeof file.path, FUZZ_FILE_FOLDER "%d", file.fd);
    return file;
}

uint64_t fuzz_pick(uint64_t *chance, uint64_t limit)
{
    *chance = *chance * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (*chance >> 33) % limit;
}

size_t fuzz_split_lines(const uint8_t *data, size_t size, char **lines, size_t limit)
{
    size_t count = 0;
    for (size_t at = 0; at < size && count < limit;) {
        const uint8_t *end = memchr(data + at, '\n', size - at);
        size_t length = end ? (size_t)(end - data) - at : size - at;
        lines[count++] = memory_format("%.*s", (int)length, (const char *)data + at);
        at += length + 1;
    }
    return count;
}

void fuzz_free_lines(char **lines, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(lines[i]);
}
