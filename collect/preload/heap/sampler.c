#include "collect/preload/heap/sampler.h"

#include "collect/system/clock.h"
#include "formats/core/map.h"

/* The natural logarithm of value / 2^64, to about nine digits. Linking libm would load it into every program. */
static double log_of_fraction(uint64_t value)
{
    int zeros = __builtin_clzll(value);
    double mantissa = (double)(value << zeros) * 0x1p-64;
    double ratio = (mantissa - 1) / (mantissa + 1), power = ratio, sum = 0;
    for (int term = 1; term < 20; term += 2) {
        sum += power / term;
        power *= ratio * ratio;
    }
    return 2 * sum - zeros * 0.6931471805599453;
}

static void draw_gap(struct sampler *sampler, uint64_t rate)
{
    sampler->random += 0xa0761d6478bd642fU;
    uint64_t uniform = map_hash(map_hash(sampler->random)) | 1;
    sampler->bytes_left = (uint64_t)(-log_of_fraction(uniform) * (double)rate) + 1;
}

bool sampler_picks(struct sampler *sampler, size_t size, uint64_t rate)
{
    if (rate == 1)
        return true;
    if (sampler->bytes_left == 0) {
        sampler->random = map_hash((uintptr_t)sampler) + clock_read(CLOCK_MONOTONIC);
        draw_gap(sampler, rate);
        if (sampler_skips(sampler, size))
            return false;
    }
    draw_gap(sampler, rate);
    return true;
}
