/* What every picture is made from: the outline of the profile as the options turn it, and the colour of each frame. */
#pragma once

#include "render/views/picture/lanes.h"
#include "render/views/picture/outline.h"
#include "render/views/picture/palette.h"
#include "render/views/picture/theme.h"
#include "render/views/view.h"

struct frame_style {
    rgb colour;
    enum frame_category category;
};

struct picture {
    const struct view_input *input;
    const struct picture_options *options;
    const struct profile *profile;       /* the input's, or its reversal */
    const struct comparison *comparison; /* over `profile`, or NULL */
    bool reversed;
    enum outline_order order;
    struct theme theme;
    struct outline outline;
    struct frame_style *styles; /* by frame of the outline */
    rgb swatches[FRAME_CATEGORIES];
    uint64_t span;   /* the weight that is 100% */
    uint64_t across; /* the weight that fills the width: more than that where a chart leaves room for idle time */

    const struct profile *timed; /* the input, if it has a timeline; else NULL */
    struct lanes lanes;          /* of that */
    bool wants_thread_chart;
    const struct lane *charted; /* the thread that the chart is of, or NULL */

    struct profile *own_profile;
    struct comparison *own_comparison;
};

/* A profile with more frames in its tree than the first is cut down to the second. */
#define PICTURE_WHOLE_FRAMES 400000
#define PICTURE_KEPT_FRAMES 100000

/* Without `may_reverse`, --reverse is left to the viewer. Deinit is needed on failure too. */
bool picture_init(struct picture *picture, const struct view_input *input, bool may_reverse, struct error *error);
void picture_deinit(struct picture *picture);
/* Once the whole profile has been embedded: a chart of a timeline is drawn for the busiest thread alone. */
bool picture_prepare_still(struct picture *picture, struct error *error);
/* Makes the outline again, with at most this many frames. */
bool picture_shrink(struct picture *picture, size_t frames, struct error *error);

static inline bool picture_has_timeline(const struct picture *picture)
{
    return picture->timed;
}

/* Whether a chart's frames stand at their true times. */
static inline bool picture_is_in_true_time(const struct picture *picture)
{
    return picture->charted && picture->lanes.weighs_time;
}

/* Appends a frame's text as it is shown: printable, and without its mark. */
void picture_add_name(struct buffer *out, const struct picture *picture, uint32_t frame);
/* Appends an amount of the profile's unit, as --factor and --countname have it. */
void picture_add_amount(struct buffer *out, const struct picture *picture, double amount);
