/* Reads the samples. Each sample type is a metric. */
#include <stdlib.h>

#include "formats/codecs/pprof/pprof.h"
#include "formats/codecs/pprof/tables.h"

#define NO_COLUMN SIZE_MAX

struct columns {
    metric_id weight;
    size_t samples;
    uint64_t *values; /* of the sample being read */
};

static bool counts_samples(struct pprof_value_type type)
{
    return (span_equal(type.type, SPAN("samples")) || span_equal(type.type, SPAN("sample"))) &&
           span_equal(type.unit, SPAN("count"));
}

static bool choose_columns(const struct pprof_tables *tables, struct columns *columns)
{
    const struct importer *importer = tables->importer;
    size_t count = tables->sample_types.count;
    columns->values = memory_alloc(count, sizeof *columns->values);
    if (count == 0)
        return pprof_damaged(importer->error, "it names no sample type");
    size_t preferred = count - 1;
    for (size_t i = count; i-- > 0;) {
        if (tables->default_type.size && span_equal(tables->sample_types.items[i].type, tables->default_type))
            preferred = i;
        if (counts_samples(tables->sample_types.items[i]))
            columns->samples = i;
    }
    for (size_t i = 0; i < count; i++) {
        struct pprof_value_type type = tables->sample_types.items[i];
        /* The sample count beside a time is the same event again, and --samples gives it. */
        sink_add_metric(importer->sink, (struct metric){.event = type.type,
                                                        .unit = metric_parse_unit(type.unit),
                                                        .is_default = i == preferred,
                                                        .is_minor = count == 2 && i == columns->samples});
    }
    return sink_choose_metric(importer->sink, &columns->weight, importer->error);
}

static void set_facts(const struct pprof_tables *tables, struct columns *columns)
{
    struct profile_facts *facts = &tables->importer->profile->facts;
    struct pprof_value_type type = tables->sample_types.items[columns->weight];
    struct unit unit = metric_parse_unit(type.unit);
    if (counts_samples(type))
        facts_set_event(facts, type.type, SPAN(UNIT_SAMPLES));
    facts->root = ROOT_NONE;
    facts->counts[COUNT_DURATION] = tables->duration;
    /* pprof keeps comments when it merges or filters, so the note's counts may be stale and are not taken. */
    if (tables->has_note) {
        facts->root = tables->note.root;
        facts->complete = tables->note.complete;
        facts_set_command(facts, span_of(tables->note.command));
        if (columns->weight == tables->sample_types.count - 1)
            facts_set_event(facts, span_of(tables->note.event), span_of(tables->note.unit));
    }
    if (strcmp(facts->unit, UNIT_SAMPLES) == 0 && unit.exponent == 0)
        columns->samples = columns->weight;
    /* A heap profile's period is the mean distance between samples, which is no sample's weight. */
    if (columns->samples != NO_COLUMN && unit.exponent == 0 && span_equal(tables->period_type.type, type.type) &&
        span_equal(tables->period_type.unit, type.unit))
        facts->period = tables->period;
}

static bool find_stack(const struct pprof_tables *tables, const Pprof__Sample *sample, stack_id *stack)
{
    struct importer *importer = tables->importer;
    *stack = sample->n_location_ids ? ROOT_STACK : importer_marker(importer, ROOT_STACK, UNKNOWN_NAME);
    size_t depth = 0;
    for (size_t i = sample->n_location_ids; i-- > 0;) {
        size_t count;
        const frame_id *frames = pprof_location(tables, sample->location_ids[i], &count);
        if (!frames || !importer_may_descend(importer, depth += count))
            return false;
        *stack = profile_add_path(importer->profile, *stack, frames, count);
    }
    return true;
}

static bool add_sample(const struct pprof_tables *tables, const struct columns *columns, const Pprof__Sample *sample,
                       uint64_t *negatives)
{
    struct importer *importer = tables->importer;
    if (sample->n_values != tables->sample_types.count)
        return pprof_damaged(importer->error, "a sample does not have one value for each sample type");
    int64_t weight = sample->values[columns->weight];
    int64_t samples = columns->samples == NO_COLUMN ? 0 : sample->values[columns->samples];
    *negatives += weight < 0;
    bool keeps_others = importer->sink->selector.selection->keeps_other_metrics;
    if (weight < 0 || (weight == 0 && samples <= 0 && !keeps_others))
        return true;
    for (size_t i = 0; i < sample->n_values; i++)
        columns->values[i] = sample->values[i] > 0 ? (uint64_t)sample->values[i] : 0;
    struct sample made = {.values = columns->values, .count = samples > 0 ? (uint64_t)samples : 0};
    return find_stack(tables, sample, &made.stack) && importer_put(importer, made);
}

static bool read_samples(const struct pprof_tables *tables, const struct columns *columns, struct span file)
{
    struct importer *importer = tables->importer;
    struct cursor cursor = cursor_over(file);
    struct wire_field field;
    uint64_t negatives = 0;
    while (wire_next(&cursor, &field)) {
        if (field.number != FIELD_SAMPLE)
            continue;
        Pprof__Sample *sample = pprof_decode(&pprof__sample__descriptor, &field, importer->error);
        bool added = sample && add_sample(tables, columns, sample, &negatives);
        pprof__sample__free_unpacked(sample, NULL);
        if (!added)
            return false;
    }
    if (negatives)
        diagnostics_warn(importer->diagnostics,
                         "%s: left out %llu stacks of negative weight: this is the difference of two profiles; give "
                         "both to `render --diff` to compare them",
                         input_name(importer->input), (unsigned long long)negatives);
    return true;
}

bool pprof_read(struct importer *importer)
{
    CLEANUP(pprof_tables_deinit) struct pprof_tables tables = {.importer = importer};
    struct span file;
    struct columns columns = {.samples = NO_COLUMN};
    bool read = input_whole(importer->input, &file, importer->error) && pprof_tables_read(&tables, file) &&
                choose_columns(&tables, &columns);
    if (read) {
        set_facts(&tables, &columns);
        read = read_samples(&tables, &columns, file);
    }
    free(columns.values);
    return read;
}
