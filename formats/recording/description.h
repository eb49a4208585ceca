/* The parts of a recording that describe it: attrs, features, build-ids and flamepipe's facts. */
#pragma once

#include "formats/core/error.h"
#include "formats/recording/reader.h"

enum perf_feature {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_ID = 2,
    FEATURE_OSRELEASE = 4,
    FEATURE_ARCH = 6,
    FEATURE_CMDLINE = 11,
    FEATURE_EVENT_DESC = 12,
    FEATURE_DIR_FORMAT = 24,
};

/* `ids` is 64-bit words. */
bool description_add_event(struct recording *recording, struct span attr, struct span ids, struct error *error);
void description_add_feature(struct recording *recording, uint64_t feature, struct span bytes);
/* A whole record of one of perf's own types. Those that say nothing of use are passed over. */
bool description_add_record(struct recording *recording, struct span record, struct error *error);
/* NULL if the id is not known. */
struct recorded_event *description_event_of(const struct recording *recording, uint64_t id);

/* False if the whole record is not a fact. */
bool fact_decode(struct span record, struct fact *fact);
struct span fact_text(const struct fact *fact, const char *key);
uint64_t fact_number(const struct fact *fact, const char *key);
