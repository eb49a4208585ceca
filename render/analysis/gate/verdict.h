/* What the gate made of a profile. A verdict owns all that it holds, so it outlives the profile. Starts zeroed. */
#pragma once

#include "formats/core/buffer.h"
#include "render/analysis/diff/comparison.h"
#include "render/analysis/diff/noise.h"

enum verdict_kind {
    VERDICT_NONE, /* no baseline and no budget */
    VERDICT_REGRESSED,
    VERDICT_IMPROVED,
    VERDICT_UNCHANGED,
    VERDICT_INCONCLUSIVE,
};

/* Names are printable. */
struct finding {
    char *function; /* NULL for the total */
    char *caller;   /* the one through which most of the change comes, or NULL */
    /* Of a function without a name, the nearest with one: mostly a stripped library's entry, then the user's code. */
    char *named_callers[2];
    char *most_in;         /* where the change is spread over the whole program: the function with most of it */
    ARRAY(char *) callers; /* those with a name through which most of the change comes, the nearest first */
    /* The user's own function that is or leads to it, and the library's that this calls; or NULL. */
    const char *user_function, *library_function;
    char *file; /* of the user's function, or NULL */
    uint32_t line;
    enum measure measure;
    struct change change;
};

struct findings {
    struct finding *items;
    size_t count, capacity;
};

struct budget_result {
    const char *pattern;
    double limit, share, error; /* percentages */
    bool exceeded;
};

struct resource_result {
    bool known;
    bool moved;               /* beyond noise, and by enough to be said */
    bool exceeded, uncertain; /* over its limit, beyond noise or within it */
    double limit;             /* a percentage; negative for none */
    struct change change;
};

/* The change of the total since the pinned commit of a history. */
struct history_sum {
    char *commit; /* NULL where there is no such change */
    size_t commits;
    struct change change;
    char *most_in; /* the function that grew most, or NULL */
    bool over;     /* it is larger than --fail-over, whether beyond noise or not */
};

struct verdict {
    enum verdict_kind kind;
    bool fails;     /* the exit status is to be 3 */
    bool compared;  /* there was a baseline, so the next fields are set */
    bool has_limit; /* --fail-over was given */
    bool of_shares;
    bool ignores_noise;
    bool drift_assumed; /* one run a side, and noise is heeded */
    /* Percentages of the baseline's total: the growth that counts, and that which must be within sight. */
    double limit, resolution;
    struct change total;
    /* What grew, what shrank, or for an inconclusive verdict what may have grown; the largest first. */
    struct findings findings;
    struct effort effort; /* for an inconclusive verdict */
    const char *doubt;    /* and why, if the findings are beyond the noise that was assumed; else NULL */
    ARRAY(struct budget_result) budgets;
    struct resource_result resources[RESOURCES];
    struct history_sum history;
    enum pairing pairing;
    size_t rounds;
    struct profile_facts facts; /* for the unit */
};

void finding_deinit(struct finding *finding);
void verdict_deinit(struct verdict *verdict);
/* "regressed", ...; NULL for VERDICT_NONE. */
const char *verdict_name(enum verdict_kind kind);
/* Whether the reason is to say how this resource changed. */
bool verdict_mentions(const struct verdict *verdict, enum resource resource);
/* Appends the reason, as one line of printable text without the verdict's name. */
void verdict_add_reason(struct buffer *out, const struct verdict *verdict);
/* Appends what it would take to settle an inconclusive verdict. */
void verdict_add_effort(struct buffer *out, const struct verdict *verdict);
/* For paired runs: appends how many rounds there were, and what each side used. */
void verdict_add_rounds(struct buffer *out, const struct verdict *verdict);
/* Appends the name and the reason. */
void verdict_add_sentence(struct buffer *out, const struct verdict *verdict);
