/* The rows of the table of runtimes, at work on one run. runtime.h says when each step comes. Every function accepts
 * NULL, which stands for --runtimes off. */
#pragma once

#include "collect/runtimes/runtime.h"

struct runtimes;

/* Prepares each row. `run` is copied. */
struct runtimes *runtimes_create(const struct runtime_run *run);
void runtimes_destroy(struct runtimes *runtimes);
/* After the engine's drain, and before the round ends. */
void runtimes_drain(struct runtimes *runtimes);
void runtimes_stop(struct runtimes *runtimes);
