/* Runs a target without libFuzzer: on its seeds, and then on the same mutations of them every time.
 * usage: fuzz_replay TARGET MUTATIONS DICTIONARY SEED... */
#include "fuzz.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

enum { MAX_INPUT_BYTES = 32768, MAX_TOKENS = 512, MAX_TOKEN_BYTES = 64, MAX_STACKED = 3 };

static struct token {
    uint8_t bytes[MAX_TOKEN_BYTES];
    size_t size;
} tokens[MAX_TOKENS];
static size_t token_count;

static uint8_t input[MAX_INPUT_BYTES];
static size_t input_size;

static FILE *open_file(const char *path)
{
    FILE *file = fopen(path, "re");
    REQUIRE(file, "cannot read %s", path);
    return file;
}

/* libFuzzer's format: a quoted token a line, in which \\, \" and \xNN work. */
static void read_dictionary(const char *path)
{
    FILE *file = open_file(path);
    for (char line[4 * MAX_TOKEN_BYTES]; token_count < MAX_TOKENS && fgets(line, sizeof line, file);) {
        struct token *token = &tokens[token_count++];
        for (const char *at = line + 1; *at && *at != '"' && token->size < MAX_TOKEN_BYTES; at++) {
            bool is_hex = *at == '\\' && *++at == 'x';
            token->bytes[token->size++] =
                (uint8_t)(is_hex ? strtol((char[]){at[1], at[2], 0}, NULL, 16) : *at);
            at += is_hex ? 2 : 0;
        }
    }
    fclose(file);
}

/* Replaces a few bytes, or none, with a token, a byte, another piece of the input, or nothing. */
size_t fuzz_mutate_bytes(uint8_t *data, size_t size, size_t limit, uint64_t *chance)
{
    struct token added = {.bytes = {(uint8_t)fuzz_pick(chance, 256)}, .size = fuzz_pick(chance, 2)};
    size_t at = fuzz_pick(chance, size + 1), from = fuzz_pick(chance, size + 1), way = fuzz_pick(chance, 3);
    if (way == 1)
        added = tokens[fuzz_pick(chance, token_count)];
    if (way == 2) {
        added.size = fuzz_pick(chance, size - from + 1) % MAX_TOKEN_BYTES;
        memcpy(added.bytes, data + from, added.size);
    }
    size_t removed = fuzz_pick(chance, size - at + 1) % 4;
    if (size - removed + added.size > limit)
        return size;
    memmove(data + at + added.size, data + at + removed, size - at - removed);
    memcpy(data + at, added.bytes, added.size);
    return size - removed + added.size;
}

static void save_input(void)
{
    FILE *file = fopen("fuzz-failure", "we");
    if (file && fwrite(input, 1, input_size, file) == input_size && fclose(file) == 0)
        fputs("The input is saved as fuzz-failure, in the test's folder.\n", stderr);
}

static void on_abort(int number)
{
    (void)number;
    save_input();
}

static bool try_seed(const struct fuzz_target *target, const char *path, size_t mutations, uint64_t *chance)
{
    FILE *file = open_file(path);
    input_size = fread(input, 1, sizeof input, file);
    REQUIRE(feof(file), "%s is too long", path);
    fclose(file);
    while (mutations--)
        input_size =
            (target->mutate ? target->mutate : fuzz_mutate_bytes)(input, input_size, sizeof input, chance);
    uint8_t *exact = memcpy(memory_resize(NULL, input_size, 1), input, input_size);
    bool is_accepted = target->run(exact, input_size);
    free(exact);
    return is_accepted;
}

int main(int argc, char **argv)
{
    const struct fuzz_target *const targets[] = {
        &qdz_target,    &kineto_target,   &csv_target,        &ncu_target,   &options_target,
        &syntax_target, &names_target,    &xplane_target,     &rocpd_target, &rocprof_target,
        &nsys_target,   &payloads_target, &expression_target, &steps_target, &table_target};
    const struct fuzz_target *target = NULL;
    for (size_t i = 0; argc > 4 && i < COUNT_OF(targets); i++)
        target = strcmp(argv[1], targets[i]->name) == 0 ? targets[i] : target;
    REQUIRE(target, "usage: fuzz_replay TARGET MUTATIONS DICTIONARY SEED...");
    size_t mutations = strtoul(argv[2], NULL, 10), seed_count = (size_t)argc - 4, accepted = 0;
    char **seeds = argv + 4;
    read_dictionary(argv[3]);
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort}, NULL);
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_set_death_callback(save_input);
#endif
    uint64_t chance = 1;
    /* A seed that the parser has come to refuse would test nothing, and go unnoticed. */
    for (size_t i = 0; i < seed_count; i++)
        REQUIRE(try_seed(target, seeds[i], 0, &chance) == !strstr(seeds[i], "/refused-"),
                "%s: a seed is refused if, and only if, its name starts with refused-", seeds[i]);
    for (size_t i = 0; i < mutations; i++)
        accepted += try_seed(target, seeds[i % seed_count], 1 + fuzz_pick(&chance, MAX_STACKED), &chance);
    printf("%zu seeds, and %zu mutations of which %zu were accepted\n", seed_count, mutations, accepted);
    return mutations && !accepted;
}
