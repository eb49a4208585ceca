/* The code objects that have been seen. Each is written once, as a FACT_PYTHON_CODE, and has an id that follows from
 * its contents. An address is used again once its object is freed, so every sample checks what stands there now. Safe
 * from any thread. */
#pragma once

#include "collect/runtimes/python/frames.h"

struct codes;

struct codes *codes_create(void);
void codes_destroy(struct codes *codes);
/* Replaces the addresses of the walk's codes with ids. False if one is not a code object. */
bool codes_identify(struct codes *codes, const struct interpreter *interpreter, pid_t pid, struct remote *remote,
                    struct frame_walk *walk);
/* Moves the facts of new codes to `out`. */
void codes_take_facts(struct codes *codes, struct buffer *out);
