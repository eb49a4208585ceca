/* The formats that can hold a diff, as views that stand in for their rows. */
#include "formats/codecs/folded/writer.h"
#include "formats/codecs/pprof/pprof.h"
#include "formats/codecs/two_counts/two_counts.h"
#include "render/views/view.h"

static bool write_folded(const struct view_input *input, FILE *stream, struct error *error)
{
    if (!input->comparison)
        return folded_write(input->profile, stream, input->diagnostics, error);
    struct two_counts_side sides[SIDES];
    struct profile_facts facts[SIDES];
    for (enum side side = 0; side < SIDES; side++) {
        /* The weights are means, and already make up for the lost samples. */
        const struct comparison_side *own = &input->comparison->sides[side];
        facts[side] = own->facts;
        facts[side].counts[COUNT_LOST] = 0;
        for (enum resource resource = 0; resource < RESOURCES; resource++)
            facts[side].counts[resource_kinds[resource].count] /= own->runs;
        sides[side] = (struct two_counts_side){&facts[side], own->weights};
    }
    two_counts_write(input->profile, sides, stream);
    return true;
}

const struct view view_folded = {
    .name = "folded",
    .summary = "folded stacks; for a diff, with two counts a line",
    .shows_diff = true,
    .write = write_folded,
};

static bool write_pprof(const struct view_input *input, FILE *stream, struct error *error)
{
    const struct comparison *comparison = input->comparison;
    if (!comparison)
        return pprof_write(input->profile, stream, input->diagnostics, error);
    return pprof_write_diff(input->profile, comparison->sides[SIDE_BEFORE].weights,
                            comparison->sides[SIDE_AFTER].weights, stream, input->diagnostics, error);
}

const struct view view_pprof = {
    .name = "pprof",
    .summary = "pprof's gzipped protobuf; a diff is as from `pprof -diff_base`",
    .binary = true,
    .shows_diff = true,
    .write = write_pprof,
};
