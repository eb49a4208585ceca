#include "formats/model/amount.h"

#include <math.h>
#include <stdio.h>

#include "formats/model/metric.h"

static void trim_fraction(struct buffer *out)
{
    while (out->data[out->size - 1] == '0')
        out->size--;
    out->size -= out->data[out->size - 1] == '.';
}

void amount_add_grouped(struct buffer *out, double amount)
{
    char digits[320];
    snprintf(digits, sizeof digits, "%.2f", isfinite(amount) ? fabs(amount) : 0);
    if (amount <= -0.005)
        buffer_add_byte(out, '-');
    size_t whole = strlen(digits) - 3;
    for (size_t i = 0; i < whole; i++) {
        if (i && (whole - i) % 3 == 0)
            buffer_add_byte(out, ',');
        buffer_add_byte(out, digits[i]);
    }
    buffer_add(out, span_of(digits + whole));
    trim_fraction(out);
}

/* Three significant digits, in the largest of `names` that leaves a whole part. */
static void add_scaled(struct buffer *out, double amount, double step, const char *const *names)
{
    bool scaled = false;
    for (; names[1] && fabs(amount) >= 999.5; names++) {
        amount /= step;
        scaled = true;
    }
    double size = fabs(amount);
    if (size >= 99.95 || (!scaled && amount == round(amount)))
        amount_add_grouped(out, round(amount));
    else
        buffer_format(out, "%.*f", size >= 9.995 ? 1 : 2, amount);
    buffer_format(out, " %s", *names);
}

void amount_add(struct buffer *out, double amount, const char *unit, const char *event)
{
    static const char *const times[] = {"ns", "µs", "ms", "s", NULL};
    static const char *const time_units[] = {UNIT_NANOSECONDS, "microseconds", "milliseconds", "seconds"};
    static const char *const sizes[] = {"B", "KiB", "MiB", "GiB", "TiB", NULL};
    for (size_t i = 0; i < COUNT_OF(time_units); i++) {
        if (strcmp(unit, time_units[i]) == 0) {
            add_scaled(out, amount * pow(1000, (double)i), 1000, times);
            return;
        }
    }
    if (strcmp(unit, UNIT_BYTES) == 0) {
        add_scaled(out, amount, 1024, sizes);
        return;
    }
    const char *name = strcmp(unit, UNIT_COUNT) == 0 ? event : unit;
    if (!name[0] || strcmp(name, UNIT_SAMPLES) == 0)
        name = fabs(amount) == 1 ? "sample" : UNIT_SAMPLES;
    amount_add_grouped(out, amount);
    buffer_format(out, " %s", name);
}

uint64_t amount_power_of_ten(unsigned exponent)
{
    uint64_t power = 1;
    while (exponent--)
        power *= 10;
    return power;
}

void amount_add_exact(struct buffer *out, uint64_t weight, unsigned decimals)
{
    uint64_t scale = amount_power_of_ten(decimals);
    buffer_add_decimal(out, weight / scale);
    if (weight % scale) {
        buffer_format(out, ".%0*ju", (int)decimals, (uintmax_t)(weight % scale));
        trim_fraction(out);
    }
}

uint64_t amount_common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}
