/* Reads perf's jitdump, the file in which a JIT lists its code as it makes it, while that file grows. A JIT announces
 * the file by mapping it as code. */
#pragma once

#include "formats/recording/jit_code.h"

/* Starts zeroed. */
struct jitdump {
    uint64_t offset;
    bool is_broken;                 /* the rest of the file is not read */
    struct buffer lines, unwinding; /* the records that wait for their code */
};

/* The draft has the file's own time, and no pid. */
typedef void jitdump_taker(void *context, struct jit_draft *draft);

bool jitdump_has_name(struct span path);
void jitdump_deinit(struct jitdump *dump);
/* Hands over what the whole records since the last call describe. */
void jitdump_read(struct jitdump *dump, int fd, jitdump_taker *take, void *context);
