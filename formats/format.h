/* The table of formats. A format defines `const struct format format_NAME` and has a row in format_rows.def.
 * Detection, --from, --to, the help and the fuzz targets come from the rows. */
#pragma once

#include "formats/core/buffer.h"
#include "formats/core/input.h"
#include "formats/model/profile.h"
#include "formats/read_options.h"

enum probe_answer {
    PROBE_NO,      /* not in this prefix; a longer one may be offered */
    PROBE_WEAK,    /* readable, but so is much else: loses to any other claim */
    PROBE_LIKELY,  /* has this format's shape */
    PROBE_CERTAIN, /* has its signature, which no further byte can undo: detection stops waiting for more */
};

enum format_trait {
    /* Text that a stackcollapse script converts: no header unless asked for, and the reader itself decides on marks. */
    FORMAT_SCRIPT_TEXT = 1 << 0,
    /* Already folded: its positions, marks and header stay as they are. */
    FORMAT_FOLDED = 1 << 1,
    FORMAT_BINARY = 1 << 2,
    /* The read_options that it honours. The caller refuses the others, so that none is ignored in silence. */
    FORMAT_SELECTS_COMM = 1 << 3,
    FORMAT_SELECTS_TIME = 1 << 4,
    FORMAT_SELECTS_STATE = 1 << 5,
    FORMAT_KEEPS_ORDER = 1 << 6,
    FORMAT_HAS_THREAD_IDS = 1 << 7,
    FORMAT_SELECTS_SNAPSHOT = 1 << 8,
};

struct format {
    const char *name;              /* for --from and --to */
    const char *summary;           /* a few words */
    const char *const *extensions; /* that pick it for -o, without the dot, ending with NULL; or NULL */
    unsigned traits;

    /* Looks at the first bytes of the input; `whole` says that there are no more. */
    enum probe_answer (*probe)(struct span prefix, bool whole);
    /* Fills an empty profile with all that the input knows: names (through name_clean), files, lines, modules,
     * addresses, and the facts. The caller drops what was not asked for, sets `has_header` (but for FORMAT_FOLDED),
     * fills COUNT_SAMPLES from the counted samples if it is 0, puts the input's name before an error, runs input_check
     * and profile_check, and deals with an empty result. Warnings name the input themselves. NULL if not read. */
    bool (*read)(struct input *input, struct profile *profile, const struct read_options *options, struct error *error);
    /* NULL if not written. */
    bool (*write)(const struct profile *profile, FILE *stream, const struct diagnostics *diagnostics,
                  struct error *error);
};

/* Sorted by name, ending with NULL. */
const struct format *const *format_table(void);
/* NULL if there is none of that name. */
const struct format *format_named(const char *name);
/* Appends the names of the formats that are read, with commas. */
void format_add_names(struct buffer *out);
/* Consumes nothing. The error lists the formats. */
const struct format *format_detect(struct input *input, struct error *error);

/* Reads one input as `*format`, which is detected and set if NULL. Does all that `read` leaves to its caller, except to
 * drop detail. No samples is an error, unless the profile is complete. The caller destroys the result. */
struct profile *format_read(struct input *input, const struct format **format, const struct read_options *options,
                            struct error *error);
