/* From Linux 6.19, a sample may hold a cookie in place of the user's part of its call chain. The part follows in a
 * record of its own when the thread leaves the kernel, and serves every sample with that cookie. */
#pragma once

#include "formats/recording/reader.h"

/* Starts zeroed. */
struct deferred_samples {
    struct map by_thread;
    uint64_t unfinished; /* samples that were passed on without the user's part */
};

typedef bool deferred_receiver(void *context, const struct record *record, struct error *error);

void deferred_deinit(struct deferred_samples *deferred);
/* Takes every record, in time order, and passes on all but KIND_USER_CHAIN. A sample with a cookie waits for its chain,
 * or until its thread shows that none will come. */
bool deferred_take(struct deferred_samples *deferred, const struct record *record, deferred_receiver *receiver,
                   void *context, struct error *error);
/* Passes on those that still wait. */
bool deferred_drain(struct deferred_samples *deferred, deferred_receiver *receiver, void *context, struct error *error);
