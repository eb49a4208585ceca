#include "render/analysis/gate/attribution.h"

#include <math.h>
#include <stdlib.h>

#include "formats/core/text.h"
#include "render/analysis/diff/measurements.h"
#include "render/analysis/gate/caller_path.h"
#include "render/analysis/outermost.h"

/* A callee is named instead of its caller where it has this much of the change. */
#define EXPLAINING_PART (2.0 / 3)
/* A function with this share on both sides is just another name for the program, as `main` is. */
#define WRAPPER_SHARE 0.9

enum {
    MOST_FINDINGS = 10,
    MOST_CALLERS = 64,
    /* The name 0 is the root's, and so stands for the whole profile. */
    WHOLE = 0,
};

struct search {
    const struct comparison *comparison;
    const struct measurements *measurements;
    const struct profile *profile;
    int direction;
    bool *outermost;
};

struct candidate {
    string_id name;
    double part; /* of the change, that no deeper candidate explains */
};

static double growth(const struct search *search, struct change change)
{
    return search->direction * (change.after - change.before);
}

static double row_growth(const struct search *search, double *rows, size_t index)
{
    const double *amounts = measurements_row(search->measurements, rows, index);
    return search->direction * (noise_mean(&search->measurements->noise, amounts, SIDE_AFTER) -
                                noise_mean(&search->measurements->noise, amounts, SIDE_BEFORE));
}

static struct change change_of(const struct search *search, string_id name, enum measure measure)
{
    return name == WHOLE ? comparison_of_stack(search->comparison, ROOT_STACK, MEASURE_TOTAL)
                         : comparison_of_function(search->comparison, name, measure);
}

static bool is_over(const struct search *search, struct change change, double limit)
{
    return change.beyond_noise && growth(search, change) > limit * (1 + 1e-9);
}

/* By name, a bit for each measure by which it is over the limit. */
static uint8_t *mark_over(const struct search *search, double limit, bool *any)
{
    uint8_t *marks = memory_alloc(search->measurements->function_rows, 1);
    for (string_id name = 0; name < search->measurements->function_rows; name++) {
        for (enum measure measure = MEASURE_TOTAL; measure <= MEASURE_SELF; measure++)
            marks[name] |= is_over(search, change_of(search, name, measure), limit) << measure;
        *any |= marks[name];
    }
    return marks;
}

/* By stack, the deepest marked function that its own weight counts toward. */
static string_id *find_owners(const struct search *search, const uint8_t *marks)
{
    size_t count = profile_stack_count(search->profile);
    string_id *owners = memory_alloc(count, sizeof *owners);
    for (stack_id id = 1; id < count; id++)
        owners[id] = marks[profile_stack_name(search->profile, id)] & 1 << MEASURE_TOTAL
                         ? profile_stack_name(search->profile, id)
                         : owners[profile_stack(search->profile, id).parent];
    for (stack_id id = 1; id < count; id++)
        if (marks[profile_stack_name(search->profile, id)])
            owners[id] = profile_stack_name(search->profile, id);
    return owners;
}

static int compare_candidates(const void *a, const void *b)
{
    const struct candidate *first = a, *second = b;
    return first->part != second->part ? COMPARE(second->part, first->part) : COMPARE(first->name, second->name);
}

/* The marked functions whose change stands without that of the marked functions under them. At least one. */
static size_t find_candidates(const struct search *search, const uint8_t *marks, const string_id *owners, double limit,
                              struct candidate *candidates)
{
    const struct measurements *measurements = search->measurements;
    double *parts = memory_alloc(measurements->function_rows, noise_run_count(&measurements->noise) * sizeof *parts);
    for (stack_id id = 0; id < profile_stack_count(search->profile); id++)
        measurements_add_row(measurements, measurements_row(measurements, parts, owners[id]),
                             measurements_row(measurements, measurements->stacks[MEASURE_SELF], id));
    size_t count = 0;
    struct candidate surest = {0};
    double surest_bound = -INFINITY;
    for (string_id name = 0; name < measurements->function_rows; name++) {
        if (!marks[name])
            continue;
        struct change change = measurements_judge(measurements, measurements_row(measurements, parts, name));
        struct candidate candidate = {name, growth(search, change)};
        if (is_over(search, change, limit))
            candidates[count++] = candidate;
        double bound = search->direction > 0 ? change.low : -change.high;
        if (candidate.part > 0 && bound > surest_bound) {
            surest = candidate;
            surest_bound = bound;
        }
    }
    free(parts);
    if (!count)
        candidates[count++] = surest;
    memory_sort(candidates, count, sizeof *candidates, compare_candidates);
    return count;
}

/* The deepest function, itself beyond noise though perhaps not over the limit, that has most of a candidate's part. */
static string_id descend(const struct search *search, const string_id *owners, struct candidate candidate)
{
    size_t count = profile_stack_count(search->profile), names = search->measurements->function_rows;
    double *by_stack = memory_alloc(count, sizeof *by_stack), *by_name = memory_alloc(names, sizeof *by_name);
    for (stack_id id = (stack_id)count - 1; id > 0; id--) {
        if (owners[id] == candidate.name)
            by_stack[id] += row_growth(search, search->measurements->stacks[MEASURE_SELF], id);
        by_stack[profile_stack(search->profile, id).parent] += by_stack[id];
        if (search->outermost[id])
            by_name[profile_stack_name(search->profile, id)] += by_stack[id];
    }
    uint8_t *marks = memory_alloc(names, 1);
    for (string_id name = 1; name < names; name++) {
        if (name == candidate.name || (by_name[name] >= EXPLAINING_PART * candidate.part &&
                                       is_over(search, change_of(search, name, MEASURE_TOTAL), 0)))
            marks[name] = 1 << MEASURE_TOTAL;
        by_name[name] = 0;
    }
    string_id *deepest = find_owners(search, marks), best = candidate.name;
    for (stack_id id = 1; id < count; id++)
        if (owners[id] == candidate.name)
            by_name[deepest[id]] += row_growth(search, search->measurements->stacks[MEASURE_SELF], id);
    for (string_id name = 1; name < names; name++)
        if (marks[name] && by_name[name] > by_name[best])
            best = name;
    free(deepest);
    free(marks);
    free(by_name);
    free(by_stack);
    return best;
}

static char *printable_name(const struct search *search, string_id name)
{
    return text_copy_printable(profile_string(search->profile, name));
}

static string_id most_changed_itself(const struct search *search)
{
    double *own = search->measurements->functions[MEASURE_SELF];
    string_id best = 0;
    for (string_id name = 1; name < search->measurements->function_rows; name++)
        if (row_growth(search, own, name) > row_growth(search, own, best))
            best = name;
    return best;
}

static bool is_wrapper(const struct search *search, string_id name)
{
    struct change total = change_of(search, name, MEASURE_TOTAL), whole = change_of(search, WHOLE, MEASURE_TOTAL);
    return name == WHOLE ||
           (total.before >= WRAPPER_SHARE * whole.before && total.after >= WRAPPER_SHARE * whole.after &&
            growth(search, change_of(search, name, MEASURE_SELF)) < growth(search, total) / 2);
}

static struct caller_path caller_path_of(const struct search *search, string_id name, const struct finding *finding,
                                         bool named_only)
{
    double least = EXPLAINING_PART * growth(search, finding->change),
           *rows = search->measurements->stacks[finding->measure];
    struct caller_path path = {.profile = search->profile, .name = name, .least = least, .named_only = named_only};
    for (stack_id id = 1; id < profile_stack_count(search->profile); id++)
        if (profile_stack_name(search->profile, id) == name &&
            (search->outermost[id] || finding->measure == MEASURE_SELF))
            ARRAY_PUSH(&path.calls, ((struct caller_path_call){id, row_growth(search, rows, id)}));
    return path;
}

static void add_callers(const struct search *search, string_id name, struct finding *finding)
{
    CLEANUP(caller_path_deinit) struct caller_path direct = caller_path_of(search, name, finding, false);
    if (caller_path_step(&direct))
        finding->caller = printable_name(search, direct.name);
    CLEANUP(caller_path_deinit) struct caller_path named = caller_path_of(search, name, finding, true);
    bool needs_names = caller_path_is_nameless(search->profile, name);
    for (size_t i = 0; i < MOST_CALLERS && caller_path_step(&named); i++) {
        ARRAY_PUSH(&finding->callers, printable_name(search, named.name));
        needs_names = needs_names && i < COUNT_OF(finding->named_callers) && !is_wrapper(search, named.name);
        if (needs_names)
            finding->named_callers[i] = printable_name(search, named.name);
    }
}

static struct finding describe(const struct search *search, string_id name, const uint8_t *marks)
{
    struct finding finding = {.measure = marks[name] == 1 << MEASURE_SELF ? MEASURE_SELF : MEASURE_TOTAL};
    bool spread = finding.measure == MEASURE_TOTAL && is_wrapper(search, name);
    if (spread && marks[WHOLE])
        name = WHOLE;
    finding.change = change_of(search, name, finding.measure);
    if (name != WHOLE)
        finding.function = printable_name(search, name);
    if (!spread)
        add_callers(search, name, &finding);
    else if (most_changed_itself(search))
        finding.most_in = printable_name(search, most_changed_itself(search));
    return finding;
}

static void add_finding(struct findings *findings, struct finding finding)
{
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *known = &findings->items[i];
        /* What is left of the total beside a named function is not news of its own. */
        if (finding.most_in || !finding.function ||
            (known->function && strcmp(known->function, finding.function) == 0)) {
            finding_deinit(&finding);
            return;
        }
    }
    ARRAY_PUSH(findings, finding);
}

void attribution_find(const struct comparison *comparison, int direction, double limit, struct findings *findings)
{
    struct search search = {comparison, comparison->measurements, comparison->profile, direction, NULL};
    bool any = false;
    uint8_t *marks = mark_over(&search, limit, &any);
    if (any) {
        search.outermost = outermost_calls(search.profile);
        string_id *owners = find_owners(&search, marks);
        struct candidate *candidates = memory_alloc(search.measurements->function_rows, sizeof *candidates);
        size_t count = find_candidates(&search, marks, owners, limit, candidates);
        for (size_t i = 0; i < count && i < MOST_FINDINGS; i++)
            add_finding(findings, describe(&search, descend(&search, owners, candidates[i]), marks));
        free(candidates);
        free(owners);
        free(search.outermost);
    }
    free(marks);
}
