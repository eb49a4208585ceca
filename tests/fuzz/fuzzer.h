/* What each NAME_fuzzer.c of this folder defines. libFuzzer calls it, and so does replay.c. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Returns 0, and aborts on a finding. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
