/* Giving a function one frame in all runs, whatever a rebuild or another process did to its spelling. */
#pragma once

#include "formats/model/profile.h"

/* Adds the stacks of all runs to `into`, without weights, positions or modules. `targets[run]` gets their ids there, by
 * id in the run; the caller frees each. The first `before_count` runs are the side before. */
void same_names_import(struct profile *into, struct profile *const *runs, size_t count, size_t before_count,
                       bool strip_hex, stack_id **targets);
/* The file name of the program that was run, from the header; empty if it does not say. */
struct span same_names_program(const struct profile_facts *facts);
/* A function's name without an offset or the suffixes of compilers. */
struct span same_names_plain(struct span name);
