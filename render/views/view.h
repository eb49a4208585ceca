/* What each of render's outputs is given, and what it defines: `const struct view view_NAME`, with a row in
 * view_rows.def. */
#pragma once

#include "render/analysis/analysis.h"

/* What to show. The filters have been applied. */
struct view_input {
    const struct profile *profile;       /* on a diff, the comparison's own */
    const struct comparison *comparison; /* NULL unless this is a diff */
    const struct options *options;       /* options_values gives the struct of any view's group */
    const struct diagnostics *diagnostics;
    const char *title;               /* in a batch, the profile's name, for use unless --title is given; else NULL */
    const char *index;               /* in a batch, the address of the page that lists them all; else NULL */
    const char *verdict;             /* one sentence from the gate, or NULL */
    const struct verdict *judgement; /* the same in full (render/analysis/gate/verdict.h), or NULL */
    bool colour;                     /* the stream is a terminal that may be coloured */
};

struct view {
    const char *name;              /* for --to */
    const char *summary;           /* a few words */
    const char *const *extensions; /* that pick it for -o, without the dot, ending with NULL; or NULL */
    /* The groups of options that it reads, ending with NULL; or NULL. Views may share a group. */
    const struct option_group *const *groups;
    bool binary;      /* refused to a terminal */
    bool by_function; /* input that is not folded text loses its lines and addresses, as it would in plain `fold` */
    bool shows_diff;  /* without it, `comparison` is always NULL */
    enum timeline_wish timeline;

    /* May run on several threads at once, for different streams. The caller finds failed writes. */
    bool (*write)(const struct view_input *input, FILE *stream, struct error *error);
    /* Optional. Refuses options that it cannot work with, before any input is read. */
    bool (*check)(const struct options *options, struct error *error);
    /* Optional. Whether these options call for the order of the samples, as --flamechart does. */
    bool (*needs_order)(const struct options *options);
};

struct view_input view_input_of(const struct analysis *analysis, const struct analysis_settings *settings);
