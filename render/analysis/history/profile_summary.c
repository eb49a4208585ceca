#include "render/analysis/history/profile_summary.h"

#include <math.h>
#include <stdlib.h>

#include "formats/core/text.h"
#include "render/analysis/diff/measurements.h"
#include "render/analysis/diff/same_names.h"
#include "render/analysis/sampling.h"
#include "render/analysis/short_name.h"

/* `weights` are the stacks' own, or NULL for the profile's. */
static json_t *largest_functions(const struct profile *profile, const uint64_t *weights, size_t runs)
{
    CLEANUP(interner_deinit) struct interner names = {0};
    double *amounts = memory_alloc(profile_stack_count(profile), sizeof *amounts);
    for (stack_id id = 1; id < profile_stack_count(profile); id++) {
        uint64_t weight = weights ? weights[id] : profile_weight(profile, id);
        if (weight)
            amounts[interner_add(&names, same_names_plain(profile_string(profile, profile_stack_name(profile, id))))] +=
                profile_amount(profile, weight) / (double)runs;
    }
    json_t *functions = json_object();
    for (size_t rank = 0; rank < PROFILE_SUMMARY_FUNCTIONS; rank++) {
        uint32_t largest = 0;
        for (uint32_t name = 1; name < interner_count(&names); name++)
            largest = amounts[name] > amounts[largest] ? name : largest;
        if (amounts[largest] == 0)
            break;
        CLEANUP(buffer_deinit) struct buffer whole = {0}, name = {0};
        text_add_printable(&whole, interner_text(&names, largest));
        short_name_add(&name, buffer_span(&whole));
        double known = json_number_value(json_object_get(functions, buffer_text(&name)));
        json_object_set_new(functions, name.data, json_real(known + amounts[largest]));
        amounts[largest] = 0;
    }
    free(amounts);
    return functions;
}

static json_t *pack(struct profile_summary summary)
{
    return json_pack("{ss ss sf sf sf sf sb so}", "event", summary.event, "unit", summary.unit, "amount",
                     summary.amount, "samples", round(summary.samples), "before", summary.before, "margin",
                     summary.margin, "paired", summary.paired, "functions", summary.functions);
}

json_t *profile_summary_of_comparison(const struct comparison *comparison)
{
    const struct profile *profile = comparison->profile;
    const struct noise *noise = &comparison->measurements->noise;
    struct change total = comparison_of_stack(comparison, ROOT_STACK, MEASURE_TOTAL);
    return pack((struct profile_summary){
        .event = profile->facts.event,
        .unit = profile->facts.unit,
        .amount = total.after,
        .samples = total.after / noise->sample_amount[SIDE_AFTER] * (double)noise->runs[SIDE_AFTER],
        .before = total.before,
        .margin = noise->ignored ? 0 : (total.high - total.low) / 2,
        .paired = comparison->pairing,
        .functions = largest_functions(profile, comparison->sides[SIDE_AFTER].weights, 1),
    });
}

json_t *profile_summary_of_runs(const struct profile *profile, size_t runs)
{
    return pack((struct profile_summary){
        .event = profile->facts.event,
        .unit = profile->facts.unit,
        .amount = profile_amount(profile, profile_total_weight(profile)) / (double)runs,
        .samples = sampling_of(profile).samples,
        .functions = largest_functions(profile, NULL, runs),
    });
}

/* As a sum of 64-bit weights can be. */
static bool is_amount(double value)
{
    return value == 0 || (value > 1e-20 && value < 1e20);
}

bool profile_summary_unpack(json_t *object, struct profile_summary *summary)
{
    int paired = 0;
    bool valid = json_unpack(object, "{ss ss sF sF sF sF sb so}", "event", &summary->event, "unit", &summary->unit,
                             "amount", &summary->amount, "samples", &summary->samples, "before", &summary->before,
                             "margin", &summary->margin, "paired", &paired, "functions", &summary->functions) == 0;
    summary->paired = paired;
    return valid && json_is_object(summary->functions) && is_amount(summary->amount) && is_amount(summary->before);
}
