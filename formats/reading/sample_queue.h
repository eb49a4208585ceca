/* For a format that does not list its samples in the order of time. Where that order matters they are held and sorted;
 * otherwise they go straight to the sink. */
#pragma once

#include "formats/reading/importer.h"

/* Starts zeroed but for `importer`. */
struct sample_queue {
    struct importer *importer;
    ARRAY(struct queued_sample) held;
};

/* As importer_put, for a sample without `values`. Copies its texts. */
bool sample_queue_put(struct sample_queue *queue, struct sample sample);
/* Hands on what is held, the earliest first. */
bool sample_queue_flush(struct sample_queue *queue);
void sample_queue_deinit(struct sample_queue *queue);
