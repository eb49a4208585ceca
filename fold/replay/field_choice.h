/* --weight-field and --frame-field: a field of a tracepoint as each sample's weight, or as its last frame. */
#pragma once

#include "formats/recording/reader.h"
#include "formats/recording/tracepoint.h"

struct field_choice {
    const char *weight_name, *frame_name; /* either may be NULL */
    /* The rest starts zeroed. */
    const struct recorded_event *event; /* that the fields were found in */
    struct tracepoint_field weight, frame;
    uint64_t negative; /* how many weights were, and counted as 0 */
};

/* Before each use of the functions below. An error lists the fields that the event has. */
bool field_choice_find(struct field_choice *choice, const struct recording *recording,
                       const struct recorded_event *event, struct error *error);
uint64_t field_choice_weight(struct field_choice *choice, const struct sample_record *sample);
/* Appends "[NAME=VALUE]". */
void field_choice_name_frame(const struct field_choice *choice, const struct sample_record *sample, struct buffer *out);
