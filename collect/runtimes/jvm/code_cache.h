/* HotSpot's generated code. Each piece is a "blob" in a block of one of a few heaps. */
#pragma once

#include "collect/runtimes/jvm/structures.h"
#include "formats/recording/jit_code.h"

/* The blob around an address, or 0. */
uint64_t code_cache_find(const struct jvm_layout *layout, struct remote *remote, uint64_t address);
/* A number that changes when the blob is freed or its memory is used again; 0 if it cannot be read. */
uint64_t code_cache_stamp(const struct jvm_layout *layout, const struct remote *remote, uint64_t blob);
/* Fills an empty draft. False if the blob makes no sense. */
bool code_cache_describe(const struct jvm_layout *layout, struct remote *remote, uint64_t blob,
                         struct jit_draft *draft);
