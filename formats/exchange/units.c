#include "formats/exchange/units.h"

#include "formats/core/limits.h"
#include "formats/model/amount.h"

struct unit unit_parse(struct span text)
{
    static const struct {
        const char *name;
        int exponent;
    } times[] = {
        {"nanoseconds", 0}, {"ns", 0}, {"microseconds", 3}, {"us", 3}, {"milliseconds", 6}, {"ms", 6}, {"seconds", 9},
    };
    for (size_t i = 0; i < COUNT_OF(times); i++)
        if (span_equal(text, span_of(times[i].name)))
            return (struct unit){SPAN(UNIT_NANOSECONDS), times[i].exponent};
    struct span rest = text;
    uint64_t decimals;
    if (span_take(&rest, SPAN("1e-")) && span_take_decimal(&rest, &decimals) && decimals <= LIMIT_WEIGHT_DECIMALS)
        return (struct unit){span_trim(rest), -(int)decimals};
    return (struct unit){text, 0};
}

bool unit_overflow(struct error *error)
{
    return error_set(error, "a weight or a sum of weights overflows the limit of 64 bits; the file may be damaged");
}

bool unit_add_weight(struct unit unit, struct profile *profile, stack_id stack, uint64_t value, uint64_t samples,
                     struct error *error)
{
    if (unit.exponent > 0 && __builtin_mul_overflow(value, amount_power_of_ten((unsigned)unit.exponent), &value))
        return unit_overflow(error);
    unsigned decimals = unit.exponent < 0 ? (unsigned)-unit.exponent : 0;
    for (; decimals && value % 10 == 0; decimals--)
        value /= 10;
    profile_add_fraction(profile, stack, value, decimals, samples);
    return profile_check(profile, error);
}

void whole_scale_init(struct whole_scale *scale, const struct profile *profile, const char *unit,
                      const struct diagnostics *diagnostics)
{
    unsigned decimals = profile_decimals(profile);
    bool indivisible = strcmp(unit, UNIT_NANOSECONDS) == 0 || strcmp(unit, UNIT_BYTES) == 0;
    *scale = (struct whole_scale){.finer = decimals && !indivisible, .divisor = 1};
    if (scale->finer) {
        snprintf(scale->unit, sizeof scale->unit, "1e-%u %s", decimals, unit);
        diagnostics_warn(diagnostics,
                         "this format holds whole numbers, so the fractional weights are written times %llu, in the "
                         "unit '%s'",
                         (unsigned long long)amount_power_of_ten(decimals), scale->unit);
    } else {
        snprintf(scale->unit, sizeof scale->unit, "%s", unit);
        scale->divisor = amount_power_of_ten(decimals);
        scale->carry = scale->divisor / 2;
    }
}

uint64_t whole_scale_next(struct whole_scale *scale, uint64_t weight)
{
    uint64_t rest = scale->carry + weight % scale->divisor;
    scale->carry = rest % scale->divisor;
    return weight / scale->divisor + rest / scale->divisor;
}
