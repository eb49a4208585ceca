/* The table of render's outputs. An output defines `const struct view view_NAME` and has a row in view_rows.def.
 * --to, the choice by -o's extension and the help come from the rows, and from those of formats/format.h that can
 * write. A view hides a format of the same name. */
#pragma once

#include "formats/core/diagnostics.h"
#include "formats/core/options.h"
#include "formats/model/profile.h"
#include "render/diff/comparison.h"

/* What to show. The filters have been applied. */
struct view_input {
    const struct profile *profile;       /* on a diff, the comparison's own */
    const struct comparison *comparison; /* NULL unless this is a diff */
    const struct options *options;       /* options_values gives the struct of any view's group */
    const struct diagnostics *diagnostics;
    const char *title;               /* in a batch, the profile's name, for use unless --title is given; else NULL */
    const char *verdict;             /* one sentence from the gate, or NULL */
    const struct verdict *judgement; /* the same in full (render/diff/verdict.h), or NULL */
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

    /* May run on several threads at once, for different streams. The caller finds failed writes. */
    bool (*write)(const struct view_input *input, FILE *stream, struct error *error);
    /* Optional. Refuses options that it cannot work with, before any input is read. */
    bool (*check)(const struct options *options, struct error *error);
    /* Optional. Whether these options call for the order of the samples, as --flamechart does. */
    bool (*needs_order)(const struct options *options);
};

/* Sorted by name, ending with NULL. */
const struct view *const *view_table(void);
/* NULL if there is none of that name. */
const struct view *view_named(const char *name);
