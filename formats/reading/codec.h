/* What a format defines: `const struct format format_NAME`, which also needs a row in formats/format_rows.def. */
#pragma once

#include "formats/reading/importer.h"

enum probe_answer {
    PROBE_NO,      /* not in this prefix; a longer one may be offered */
    PROBE_STRAY,   /* some lines are this format's, but most are not: it is not read, and the error names it */
    PROBE_WEAK,    /* readable, but so is much else: it is read with a warning, unless another format has a claim */
    PROBE_LIKELY,  /* most of it has this format's shape, which other text does not have by chance */
    PROBE_CERTAIN, /* has its signature, which no further byte can undo: detection stops waiting for more */
};

/* For a probe that has found its format's lines in `prefix`, and has counted the `others`. */
static inline enum probe_answer probe_weigh(const struct skipped_lines *others, struct span prefix)
{
    return skipped_is_most(others, prefix.size) ? PROBE_STRAY : PROBE_LIKELY;
}

enum format_trait {
    /* Text that a stackcollapse script converts: no header unless asked for, and the reader itself decides on marks. */
    FORMAT_SCRIPT_TEXT = 1 << 0,
    /* Already folded: its positions, marks and header stay as they are. */
    FORMAT_FOLDED = 1 << 1,
    FORMAT_BINARY = 1 << 2,
    /* What its samples know. An option that needs more is refused, so that none is ignored in silence. */
    FORMAT_HAS_COMMANDS = 1 << 3,
    FORMAT_HAS_TIMES = 1 << 4,
    FORMAT_HAS_STATES = 1 << 5,
    FORMAT_KEEPS_ORDER = 1 << 6,
    FORMAT_HAS_THREAD_IDS = 1 << 7,
    FORMAT_HAS_SNAPSHOTS = 1 << 8,
    FORMAT_HAS_SEVERAL_VALUES = 1 << 9, /* see `values` in struct sample */
    FORMAT_WRITES_TIMELINE = 1 << 15,   /* its writer uses a timeline, so render keeps one where the input has times */
};

struct format {
    const char *name;              /* for --from and --to */
    const char *summary;           /* a few words */
    const char *const *extensions; /* that pick it for -o, without the dot, ending with NULL; or NULL */
    unsigned traits;

    /* Looks at the first bytes of the input; `whole` says that there are no more. */
    enum probe_answer (*probe)(struct span prefix, bool whole);
    /* Hands every sample to the sink, with all that the input knows: names (through name_clean), files, lines, modules,
     * addresses, times and threads; and fills the facts. The caller drops what was not asked for, sets `has_header`
     * (but for FORMAT_FOLDED), fills COUNT_SAMPLES from the counted samples if it is 0, puts the input's name before an
     * error, runs input_check and profile_check, and deals with an empty result. Warnings name the input themselves.
     * NULL if not read. */
    bool (*read)(struct importer *importer);
    /* In place of `read`, for FORMAT_SCRIPT_TEXT. */
    bool (*read_script)(struct importer *importer, const struct script_options *options);
    /* NULL if not written. */
    bool (*write)(const struct profile *profile, FILE *stream, const struct diagnostics *diagnostics,
                  struct error *error);
};
