/* The rows of the table of runtimes, at work on one recording. Every function accepts NULL, which stands for --native.
 */
#pragma once

#include "fold/runtimes/runtime.h"

struct runtimes;

/* `replay` is copied. */
struct runtimes *runtimes_create(const struct runtime_replay *replay);
void runtimes_destroy(struct runtimes *runtimes);
/* Any record but a sample. */
void runtimes_take_record(struct runtimes *runtimes, const struct record *record);
/* Before a sample is unwound. Returns whether the space has changed. */
bool runtimes_add_code(struct runtimes *runtimes, const struct record *sample, struct address_space *space);
/* Lets each row splice, and leaves out its interpreter's frames. The outermost frame always stays. */
void runtimes_splice(struct runtimes *runtimes, struct runtime_stack *stack);
void runtimes_finish(struct runtimes *runtimes);
