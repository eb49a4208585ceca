/* A recording's events as the sink's metrics, and a SAMPLE record as a sample that has no stack yet. */
#pragma once

#include "fold/replay/processes.h"
#include "formats/model/sink.h"

/* Tells the sink of the events that the recording has described so far. */
void sample_fields_declare_events(struct sink *sink, const struct recording *recording);
/* The first event of the metric that the sink has chosen, or NULL. */
const struct recorded_event *sample_fields_chosen_event(const struct sink *sink, const struct recording *recording);
/* Whether the event's samples each stand for the stretch of elapsed time before them. */
bool sample_fields_measure_waiting(const struct recorded_event *event);
/* The event that a sample counts for, or NULL where other samples stand in for it. */
const struct recorded_event *sample_fields_event_of(const struct sink *sink, const struct recording *recording,
                                                    const struct sample_record *sample);
/* The result points into `thread`. */
struct sample sample_fields_of(struct sink *sink, const struct record *record, const struct recorded_event *event,
                               struct thread *thread);
struct sample sample_fields_of_gap(struct sink *sink, const struct record *record);
/* One of the STATE_ texts. */
struct span sample_fields_state(const struct recording *recording, const struct sample_record *sample);
