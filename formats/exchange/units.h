/* From the model's weights to those of formats that hold only whole numbers. */
#pragma once

#include "formats/core/diagnostics.h"
#include "formats/model/profile.h"

/* Turns weights into the whole numbers that pprof and callgrind hold. Fractions of a nanosecond or a byte are rounded,
 * with the remainder carried so that the total is right. Other fractions are kept, by counting in a smaller unit. */
struct whole_scale {
    char unit[80]; /* "nanoseconds", "1e-2 samples", ... */
    bool finer;    /* than the profile's own unit */
    uint64_t divisor, carry;
};

/* `unit` is the format's word for the profile's unit. Says so if a smaller one is used. */
void whole_scale_init(struct whole_scale *scale, const struct profile *profile, const char *unit,
                      const struct diagnostics *diagnostics);
uint64_t whole_scale_next(struct whole_scale *scale, uint64_t weight);
