#include "formats/reading/heap_record.h"

#include <math.h>

#include "formats/core/text/words.h"

void heap_record_declare_metrics(struct sink *sink)
{
    static const char *const events[HEAP_COLUMNS] = {"inuse_objects", "inuse_space", "alloc_objects", "alloc_space"};
    for (enum heap_column column = 0; column < HEAP_COLUMNS; column++) {
        bool is_space = column == HEAP_INUSE_SPACE || column == HEAP_ALLOC_SPACE;
        sink_add_metric(sink, (struct metric){.event = span_of(events[column]),
                                              .unit.name = is_space ? SPAN(UNIT_BYTES) : SPAN(UNIT_COUNT),
                                              .is_default = column == HEAP_INUSE_SPACE});
    }
}

bool heap_record_take_bare_counts(struct span *rest, uint64_t counts[HEAP_COLUMNS])
{
    static const char after[HEAP_COLUMNS] = {':', '[', ':', ']'};
    for (size_t i = 0; i < HEAP_COLUMNS; i++) {
        *rest = span_trim(*rest);
        if (!span_take_decimal(rest, &counts[i]))
            return false;
        *rest = span_trim(*rest);
        if (!span_take(rest, (struct span){&after[i], 1}))
            return false;
    }
    *rest = span_trim(*rest);
    return true;
}

bool heap_record_take_counts(struct span *rest, uint64_t counts[HEAP_COLUMNS])
{
    return heap_record_take_bare_counts(rest, counts) && span_take(rest, SPAN("@"));
}

/* A block of S bytes is sampled with probability 1 - exp(-S / rate), so it stands for the inverse of that many. */
static bool estimate(uint64_t rate, uint64_t *objects, uint64_t *bytes)
{
    if (rate <= 1 || !*objects || !*bytes)
        return true;
    double chance = -expm1(-(double)*bytes / (double)*objects / (double)rate);
    double all_objects = (double)*objects / chance, all_bytes = (double)*bytes / chance;
    if (!(all_objects < 0x1p64 && all_bytes < 0x1p64))
        return false;
    *objects = (uint64_t)all_objects;
    *bytes = (uint64_t)all_bytes;
    return true;
}

bool heap_record_weigh(struct importer *importer, uint64_t rate, uint64_t counts[HEAP_COLUMNS], struct sample *sample)
{
    metric_id chosen;
    if (!sink_choose_metric(importer->sink, &chosen, importer->error))
        return false;
    sample->values = counts;
    sample->count = counts[chosen < HEAP_ALLOC_OBJECTS ? HEAP_INUSE_OBJECTS : HEAP_ALLOC_OBJECTS];
    return (estimate(rate, &counts[HEAP_INUSE_OBJECTS], &counts[HEAP_INUSE_SPACE]) &&
            estimate(rate, &counts[HEAP_ALLOC_OBJECTS], &counts[HEAP_ALLOC_SPACE])) ||
           importer_overflow(importer);
}

bool heap_record_is_of_go(struct span text)
{
    for (struct span line; span_take_field(&text, '\n', &line);) {
        struct span mark = take_word(&line), word = take_word(&line);
        if (span_equal(mark, SPAN("#")) &&
            (span_starts_with(word, SPAN("0x")) || span_equal(word, SPAN("runtime.MemStats"))))
            return true;
    }
    return false;
}
