/* Writes the sample types and the samples, of a profile or of a diff. */
#include <math.h>
#include <stdlib.h>

#include "formats/codecs/pprof/locations.h"
#include "formats/codecs/pprof/pprof.h"
#include "formats/exchange/note.h"
#include "formats/exchange/units.h"

struct writer {
    const struct profile *profile;
    struct pprof_encoder encoder;
    struct pprof_locations locations;
    struct whole_scale scale;
    bool counts_samples;               /* in a column before the weights, as in Go's CPU profiles */
    const struct other_metric *others; /* in the first columns */
    size_t other_count;
    ARRAY(int64_t) values;
};

static bool weighs_samples(const struct profile_facts *facts)
{
    return !facts->unit[0] || strcmp(facts->unit, UNIT_SAMPLES) == 0;
}

static Pprof__ValueType value_type(struct writer *writer, const char *type, const char *unit)
{
    Pprof__ValueType entry = PPROF__VALUE_TYPE__INIT;
    entry.type_at = pprof_encoder_string(&writer->encoder, span_of(type));
    entry.unit_at = pprof_encoder_string(&writer->encoder, span_of(unit));
    return entry;
}

static void write_description(struct writer *writer)
{
    const struct profile_facts *facts = &writer->profile->facts;
    const char *event = facts->event[0] ? facts->event : weighs_samples(facts) ? "samples" : "weight";
    Pprof__ValueType samples = value_type(writer, "samples", "count");
    Pprof__ValueType weight = value_type(writer, event, writer->scale.unit);
    Pprof__ValueType *others = memory_alloc(writer->other_count, sizeof *others);
    ARRAY(Pprof__ValueType *) types = {0};
    for (size_t i = 0; i < writer->other_count; i++) {
        others[i] = value_type(writer, profile_label(writer->profile, writer->others[i].event).data,
                               profile_label(writer->profile, writer->others[i].unit).data);
        ARRAY_PUSH(&types, &others[i]);
    }
    if (writer->counts_samples)
        ARRAY_PUSH(&types, &samples);
    ARRAY_PUSH(&types, &weight);

    /* pprof prints comments above its reports, except those that start with '#', as the note does. */
    CLEANUP(buffer_deinit) struct buffer note = {0};
    note_add(&note, facts);
    int64_t comments[] = {pprof_encoder_string(&writer->encoder, buffer_span(&note)),
                          pprof_encoder_string(&writer->encoder, span_of(facts->command))};

    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_sample_types = types.count;
    part.sample_types = types.items;
    part.default_sample_type_at = weight.type_at;
    part.period_type = &weight;
    if (!writer->scale.finer && facts->period <= INT64_MAX)
        part.period = (int64_t)facts->period;
    if (facts->counts[COUNT_DURATION] <= INT64_MAX)
        part.duration_nanoseconds = (int64_t)facts->counts[COUNT_DURATION];
    part.n_comments_at = facts->command[0] ? 2 : 1;
    part.comments_at = comments;
    pprof_encoder_add(&writer->encoder, &part);
    free(types.items);
    free(others);
}

static void writer_init(struct writer *writer, FILE *stream, const struct diagnostics *diagnostics)
{
    const struct profile *profile = writer->profile;
    note_missing_positions(profile, "pprof's -list", diagnostics);
    whole_scale_init(&writer->scale, profile, weighs_samples(&profile->facts) ? "count" : profile->facts.unit,
                     diagnostics);
    pprof_encoder_init(&writer->encoder, stream);
    write_description(writer);
    pprof_locations_init(&writer->locations, profile, &writer->encoder);
}

static void writer_finish(struct writer *writer)
{
    free(writer->values.items);
    pprof_locations_deinit(&writer->locations);
    pprof_encoder_finish(&writer->encoder);
}

static void write_sample(struct writer *writer, stack_id stack, int64_t samples, int64_t weight, Pprof__Label *label)
{
    bool has_value = samples || weight;
    writer->values.count = 0;
    for (size_t i = 0; i < writer->other_count; i++) {
        uint64_t value = other_metric_value(&writer->others[i], stack);
        ARRAY_PUSH(&writer->values, (int64_t)value);
        has_value |= value != 0;
    }
    if (!has_value)
        return;
    if (writer->counts_samples)
        ARRAY_PUSH(&writer->values, samples);
    ARRAY_PUSH(&writer->values, weight);
    Pprof__Sample sample = PPROF__SAMPLE__INIT, *entry = &sample;
    sample.location_ids = pprof_locations_of(&writer->locations, stack, &sample.n_location_ids);
    sample.n_values = writer->values.count;
    sample.values = writer->values.items;
    sample.n_labels = label != NULL;
    sample.labels = &label;
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_samples = 1;
    part.samples = &entry;
    pprof_encoder_add(&writer->encoder, &part);
}

static bool check_total(__uint128_t total, struct error *error)
{
    return total <= INT64_MAX ||
           error_set(error, "the total weight overflows pprof's limit of 63 bits; use --to callgrind or folded");
}

bool pprof_write(const struct profile *profile, FILE *stream, const struct diagnostics *diagnostics,
                 struct error *error)
{
    if (!check_total(profile_total_weight(profile), error))
        return false;
    const struct profile_facts *facts = &profile->facts;
    struct writer writer = {.profile = profile};
    writer.others = profile_other_metrics(profile, &writer.other_count);
    for (size_t i = 0; i < writer.other_count; i++)
        for (stack_id id = 0; id < profile_stack_count(profile); id++)
            if (!check_total(other_metric_value(&writer.others[i], id), error))
                return false;
    writer.counts_samples = !writer.other_count && !weighs_samples(facts) && strcmp(facts->event, "samples") != 0 &&
                            (facts->counts[COUNT_SAMPLES] || profile->counted_samples);
    writer_init(&writer, stream, diagnostics);
    /* After folded text a stack's count is an estimate. Rounding the running sum keeps their total. */
    double samples = 0;
    for (stack_id id = 0; id < profile_stack_count(profile); id++) {
        double before = round(samples);
        samples += writer.counts_samples ? profile_samples(profile, id) : 0;
        write_sample(&writer, id, (int64_t)fmin(round(samples) - before, 0x1p62),
                     (int64_t)whole_scale_next(&writer.scale, profile_weight(profile, id)), NULL);
    }
    writer_finish(&writer);
    return true;
}

bool pprof_write_diff(const struct profile *profile, const uint64_t *before, const uint64_t *after, FILE *stream,
                      const struct diagnostics *diagnostics, struct error *error)
{
    __uint128_t total = 0;
    for (stack_id id = 0; id < profile_stack_count(profile); id++)
        total += (__uint128_t)before[id] + after[id];
    if (!check_total(total, error))
        return false;
    struct writer writer = {.profile = profile};
    writer_init(&writer, stream, diagnostics);
    struct whole_scale base_scale = writer.scale;
    Pprof__Label base = PPROF__LABEL__INIT;
    base.key_at = pprof_encoder_string(&writer.encoder, SPAN("pprof::base"));
    base.text_at = pprof_encoder_string(&writer.encoder, SPAN("true"));
    for (stack_id id = 0; id < profile_stack_count(profile); id++) {
        write_sample(&writer, id, 0, (int64_t)whole_scale_next(&writer.scale, after[id]), NULL);
        write_sample(&writer, id, 0, -(int64_t)whole_scale_next(&base_scale, before[id]), &base);
    }
    writer_finish(&writer);
    return true;
}
