#include "formats/exchange/units.h"

#include "formats/model/amount.h"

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
