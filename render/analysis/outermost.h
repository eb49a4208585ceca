/* Counting a thing once under recursion: its total is the sum over the stacks where it first appears. */
#pragma once

#include "formats/model/profile.h"

/* `keys` gives each stack a number below `key_count`. Returns, by stack, whether none of its callers has its key. The
 * caller frees that. */
bool *outermost_stacks(const struct profile *profile, const uint32_t *keys, size_t key_count)
    __attribute__((returns_nonnull));
/* The same where the key is the name of the stack's frame. */
bool *outermost_calls(const struct profile *profile) __attribute__((returns_nonnull));
