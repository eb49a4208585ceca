/* What the heap profiles of tcmalloc, jemalloc and Go share: "OBJECTS: BYTES [OBJECTS: BYTES] @". What is in use comes
 * first, and all that was ever allocated stands in brackets. */
#pragma once

#include "formats/reading/importer.h"

/* They are also the metrics' ids. */
enum heap_column {
    HEAP_INUSE_OBJECTS,
    HEAP_INUSE_SPACE,
    HEAP_ALLOC_OBJECTS,
    HEAP_ALLOC_SPACE,
    HEAP_COLUMNS,
};

void heap_record_declare_metrics(struct sink *sink);
/* The counts without the '@', as jemalloc has them. */
bool heap_record_take_bare_counts(struct span *rest, uint64_t counts[HEAP_COLUMNS]);
/* Leaves `rest` after the '@'. */
bool heap_record_take_counts(struct span *rest, uint64_t counts[HEAP_COLUMNS]);
/* Undoes the sampling of `counts`, which become the sample's values. `rate` is the mean number of bytes between
 * samples, or 0 where every allocation is recorded. */
bool heap_record_weigh(struct importer *importer, uint64_t rate, uint64_t counts[HEAP_COLUMNS], struct sample *sample);
/* Whether the text has the comments in which Go names the frames or gives its statistics. */
bool heap_record_is_of_go(struct span text);
