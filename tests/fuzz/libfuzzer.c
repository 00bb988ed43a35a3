/* libFuzzer's entries to the target that the build names as FUZZ_TARGET. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t limit);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FUZZ_TARGET.run(data, size);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit, unsigned seed)
{
    uint64_t chance = seed;
    return (FUZZ_TARGET.mutate ? FUZZ_TARGET.mutate : fuzz_mutate_bytes)(data, size, limit, &chance);
}

size_t fuzz_mutate_bytes(uint8_t *data, size_t size, size_t limit, uint64_t *chance)
{
    (void)chance;
    return LLVMFuzzerMutate(data, size, limit);
}
