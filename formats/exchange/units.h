/* Between other tools' units and the model's, in both directions. */
#pragma once

#include "formats/core/diagnostics.h"
#include "formats/model/profile.h"

/* A foreign value times 10^`exponent` is an amount of `name`. */
struct unit {
    struct span name;
    int exponent;
};

/* Times become nanoseconds, and what whole_scale_init names is undone. The result may point into `text`. */
struct unit unit_parse(struct span text);
/* Adds a foreign value to a stack's weight. Fails where it overflows. */
bool unit_add_weight(struct unit unit, struct profile *profile, stack_id stack, uint64_t value, uint64_t samples,
                     struct error *error);
/* Always false: the error for a value or a sum beyond 64 bits. */
bool unit_overflow(struct error *error);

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
