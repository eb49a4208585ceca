/* Weights as people read them. No locale is consulted. */
#pragma once

#include "formats/core/buffer.h"

/* "1.22 s", "340 ms", "3.50 MiB", "1,998 samples", "12,000 cycles". A count is named after `event`; with no unit it is
 * samples. `amount` may be negative. */
void amount_add(struct buffer *out, double amount, const char *unit, const char *event);
/* "1,220,661", with up to two decimals where it has a fraction. */
void amount_add_grouped(struct buffer *out, double amount);
/* `weight` / 10^`decimals` exactly, without trailing zeros. */
void amount_add_exact(struct buffer *out, uint64_t weight, unsigned decimals);
/* `exponent` is at most 19. */
uint64_t amount_power_of_ten(unsigned exponent);
/* The greatest common divisor; that of 0 and b is b. */
uint64_t amount_common_divisor(uint64_t a, uint64_t b);
