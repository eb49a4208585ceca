/* The table of formats, and reading an input as one of them. Detection, --from, --to, the help and the fuzz targets
 * come from the rows in format_rows.def. */
#pragma once

#include "formats/reading/codec.h"

/* The options of each stage of reading. A stage gets only its own. */
struct read_options {
    struct selection selection;
    struct sink_options sink;
    struct frame_options frames;
    struct script_options script;
    unsigned threads; /* 0: one for each processor that this process may use */
    const struct diagnostics *diagnostics;
};

/* One input on its way to a profile. */
struct import {
    const struct format *format;
    struct sink sink;
    struct importer importer;
};

static inline bool format_is_read(const struct format *format)
{
    return format->read || format->read_script;
}

/* Sorted by name, ending with NULL. */
const struct format *const *format_table(void);
/* NULL if there is none of that name. */
const struct format *format_named(const char *name);
/* Appends the names of the formats that are read, with commas. */
void format_add_names(struct buffer *out);
/* Whether the file is detected as the format of this name, or is empty. */
bool format_of_file_is(const char *path, const char *name);

/* Reads one input as `*format`, which is detected and set if NULL. Does all that `read` leaves to its caller, except to
 * drop detail. No samples is an error, unless the profile is complete. The caller destroys the result. */
struct profile *format_read(struct input *input, const struct format **format, const struct read_options *options,
                            struct error *error);
/* The two halves of format_read, for a caller that feeds the importer itself, as fold does with a recording. The first
 * fails if the format cannot answer the options. Call the second either way; `fed` says whether all went well. */
bool format_begin(struct import *import, struct input *input, const struct format *format,
                  const struct read_options *options, struct error *error);
struct profile *format_end(struct import *import, bool fed);
/* What `threads` of the options stands for. */
unsigned format_count_threads(uint64_t asked);
