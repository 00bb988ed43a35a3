/* A fuzz target, as libFuzzer (libfuzzer.c) and the seeded driver (replay.c) both run it. */
#ifndef GPUAN_TESTS_FUZZ_H
#define GPUAN_TESTS_FUZZ_H

#include "engine/base/buffer.h"

#include <stdint.h>

struct fuzz_target {
    const char *name; /* of its seeds and its dictionary too */
    /* Aborts if a property does not hold. Returns whether the input was accepted, not refused. */
    bool (*run)(const uint8_t *data, size_t size);
    /* Optional. Changes an input in place of fuzz_mutate_bytes, and returns its new size. */
    size_t (*mutate)(uint8_t *data, size_t size, size_t limit, uint64_t *chance);
};

extern const struct fuzz_target qdz_target, kineto_target, csv_target, ncu_target, options_target,
    syntax_target, names_target, xplane_target, rocpd_target, rocprof_target, nsys_target, payloads_target,
    expression_target, steps_target, table_target;

_Noreturn void fuzz_fail(const char *file, int line, const char *format, ...) PRINTF_LIKE(3, 4);

#define REQUIRE(property, ...) ((property) ? (void)0 : fuzz_fail(__FILE__, __LINE__, __VA_ARGS__))

/* For a function that CMakeLists.txt has the linker wrap. Declares wrapped_NAME, which the program now calls
 * in its place, and real_NAME. */
#define WRAP(name) \
    __typeof__(name) wrapped_##name __asm__("__wrap_" #name), real_##name __asm__("__real_" #name)

#define FUZZ_FILE_FOLDER "/proc/self/fd/"

/* A file in memory, which lasts until `fd` is closed. */
struct fuzz_file {
    int fd;
    char path[32];
};

struct fuzz_file fuzz_file_of(const void *bytes, size_t size);

/* A number below `limit`. `chance` is the generator's whole state. */
uint64_t fuzz_pick(uint64_t *chance, uint64_t limit);
#define PICK(chance, array) ((array)[fuzz_pick(chance, COUNT_OF(array))])

/* The running driver's own mutation of plain bytes. Returns the new size, which is at most `limit`. */
size_t fuzz_mutate_bytes(uint8_t *data, size_t size, size_t limit, uint64_t *chance);

/* Copies at most `limit` lines into `lines`, each in a block of its own so that reading past one is caught.
 * Returns their number. */
size_t fuzz_split_lines(const uint8_t *data, size_t size, char **lines, size_t limit);
void fuzz_free_lines(char **lines, size_t count);

#endif
