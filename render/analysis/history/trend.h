/* One profile over the commits of a history. */
#pragma once

#include "render/analysis/gate/verdict.h"
#include "render/analysis/history/history.h"
#include "render/analysis/history/profile_summary.h"

struct trend_point {
    const char *commit;
    size_t place;                   /* in the history's line */
    struct profile_summary summary; /* of the commit's last job */
    double level;                   /* its total, on the scale of the last point */
    bool chained;                   /* its level is the one before, times the change that its own jobs measured */
    double step_margin;             /* half the interval of that change, as a fraction */
    double own_margin;              /* and that of its total, beside those of other jobs */
    double jump;                    /* by what fraction the level changed here, beyond noise; mostly 0 */
};

/* Starts zeroed. Points into the history and the summary. */
struct trend {
    ARRAY(struct trend_point) points; /* the oldest first; none for a profile without samples */
    size_t pinned;
};

/* `summary` is this job's. `options` give the assumed drift, and `comparisons` share the risk of a false alarm. */
void trend_init(struct trend *trend, const struct history *history, const char *name, json_t *summary,
                const struct comparison_options *options, size_t comparisons);
void trend_deinit(struct trend *trend);
/* The change since the pinned commit. Leaves `sum` zeroed where that is this commit. */
void trend_sum(const struct trend *trend, struct history_sum *sum);
/* A function's own amount at a point, on the scale of its level; negative where it was not among the largest. */
double trend_function(const struct trend_point *point, const char *name);
