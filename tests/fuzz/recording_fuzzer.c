/* Damaged recordings, with their registers and stacks, over a sound program. */
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/recording.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_replay(input_open_memory("input", (struct span){(const char *)data, size}), NULL, size);
    return 0;
}
