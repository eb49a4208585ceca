/* What one output of perf script looks like. The text does not say which fields were asked for, and with few of them a
 * sample's first line looks like any other line. So the first samples are surveyed before any is read. */
#pragma once

#include "formats/codecs/perf_script/header_line.h"
#include "formats/reading/codec.h"

struct dialect {
    struct header_hints hints;
    bool has_chains;  /* some samples have their frames on lines of their own */
    bool lost_tabs;   /* those lines do not start with one */
    bool has_modules; /* frames end in one */
    bool headerless;  /* an empty line is all that opens a sample */
    enum probe_answer evidence;
};

void dialect_survey(struct span prefix, struct dialect *dialect);
/* Whether a line outside the usual tab-indented form is a frame of a call chain. */
bool dialect_is_frame(const struct dialect *dialect, struct span line);
/* Whether `line`, which `next` follows, opens a sample or is a side-band record. Always fills `header`. */
bool dialect_opens_record(const struct dialect *dialect, struct span line, struct span next, bool in_sample,
                          struct header_line *header);
/* The size of the whole samples at the front of `text`, for chunk_reader. */
size_t dialect_cut(const struct dialect *dialect, struct span text);
