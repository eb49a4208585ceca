#include "render/analysis/diff/run_checks.h"

#include <signal.h>

#include "render/analysis/diff/missing_time.h"
#include "render/analysis/diff/same_names.h"

/* Samples are lost in bursts, so the rest of a run that lost more than this is no fair picture of it. */
#define MOST_LOST_SHARE 0.1

bool run_checks_warn_of_headers(const struct named_run *first, const struct named_run *other,
                                const struct diagnostics *diagnostics)
{
    bool differ = first->profile->facts.has_header != other->profile->facts.has_header;
    if (differ)
        diagnostics_warn(diagnostics,
                         "only one of %s and %s has a header, so their weights may not measure the same thing; make "
                         "both with `fold --header`",
                         first->name, other->name);
    return differ;
}

bool run_checks_are_snapshots(const struct profile_facts *before, const struct profile_facts *after)
{
    struct span event = span_of(before->event);
    return (span_ends_with(event, SPAN("_space")) || span_ends_with(event, SPAN("_objects"))) &&
           before->counts[COUNT_DURATION] && before->counts[COUNT_DURATION] == after->counts[COUNT_DURATION] &&
           before->command[0] && strcmp(before->command, after->command) == 0;
}

/* A service is stopped by a signal too, but not by one of these. */
static bool crashed(const struct profile_facts *facts)
{
    struct span rest = span_of(facts->ended);
    uint64_t number;
    return span_take(&rest, SPAN("signal ")) && span_take_decimal(&rest, &number) &&
           (number == SIGSEGV || number == SIGBUS || number == SIGABRT || number == SIGILL || number == SIGFPE ||
            number == SIGTRAP || number == SIGSYS || number == SIGKILL);
}

static bool check_endings(const struct named_run *runs, const size_t counts[SIDES], bool gated,
                          const struct diagnostics *diagnostics, struct error *error)
{
    const struct named_run *first = NULL;
    for (size_t i = 0; i < counts[SIDE_BEFORE] + counts[SIDE_AFTER]; i++) {
        const struct profile_facts *facts = &runs[i].profile->facts;
        if (first && facts->ended[0] && strcmp(facts->ended, first->profile->facts.ended) != 0)
            return error_set(error,
                             "the runs ended differently, so they did not do the same work: %s %s (%s), and %s %s (%s)",
                             first->profile->facts.ended, runs_side_name(first >= runs + counts[SIDE_BEFORE]),
                             first->name, facts->ended, runs_side_name(i >= counts[SIDE_BEFORE]), runs[i].name);
        if (!first && facts->ended[0])
            first = &runs[i];
    }
    if (!first || !gated)
        return true;
    if (crashed(&first->profile->facts))
        return error_set(error, "%s: the program crashed (%s), so the gate has nothing to judge", first->name,
                         first->profile->facts.ended);
    if (strcmp(first->profile->facts.ended, "exit 0") != 0)
        diagnostics_warn(diagnostics, "the program ended with %s; check that it did its work",
                         first->profile->facts.ended);
    return true;
}

static bool check_losses(const struct named_run *runs, size_t count, bool gated, const struct diagnostics *diagnostics,
                         struct error *error)
{
    const struct named_run *worst = runs;
    for (size_t i = 1; i < count; i++)
        if (missing_time_lost_share(runs[i].profile) > missing_time_lost_share(worst->profile))
            worst = &runs[i];
    double share = missing_time_lost_share(worst->profile);
    if (share <= MOST_LOST_SHARE)
        return true;
    error_fill(error, EXIT_BAD_INPUT, 0,
               "%s: %.0f%% of a run's samples were lost, too many for a verdict; record it again with a lower -F",
               worst->name, 100 * share);
    if (!gated)
        diagnostics_warn(diagnostics, "%s", error->message);
    return !gated;
}

/* As "old-1.folded" and "old-12.folded" are. */
static bool differ_only_in_digits(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "0123456789");
        b += strspn(b, "0123456789");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

/* `--diff old-*.folded new-*.folded` puts all the old files but one on the side after. */
static void warn_of_mixed_sides(const struct named_run *runs, const size_t counts[SIDES],
                                const struct diagnostics *diagnostics)
{
    const struct named_run *first = runs + counts[SIDE_BEFORE], *last = first + counts[SIDE_AFTER] - 1;
    bool misplaced = counts[SIDE_BEFORE] == 1 && differ_only_in_digits(runs->name, first->name) &&
                     !differ_only_in_digits(first->name, last->name);
    for (size_t i = 0; i < counts[SIDE_BEFORE] + counts[SIDE_AFTER] && !misplaced; i++) {
        first = runs + (i < counts[SIDE_BEFORE] ? 0 : counts[SIDE_BEFORE]);
        last = runs + i;
        struct span program = same_names_program(&first->profile->facts),
                    other = same_names_program(&last->profile->facts);
        misplaced = program.size && other.size && !span_equal(program, other);
    }
    if (misplaced)
        diagnostics_warn(diagnostics,
                         "%s and %s seem to be of two programs, but both count as runs %s; "
                         "write --before FILE... --after FILE...",
                         first->name, last->name, runs_side_name(first != runs));
}

bool run_checks_pass(const struct named_run *runs, const size_t counts[SIDES], bool gated,
                     const struct diagnostics *diagnostics, struct error *error)
{
    size_t count = counts[SIDE_BEFORE] + counts[SIDE_AFTER];
    bool warned = false;
    for (size_t i = 1; i < count; i++) {
        if (!facts_compatible(&runs[0].profile->facts, &runs[i].profile->facts, error))
            return error_prefix(error, "cannot compare %s with %s", runs[0].name, runs[i].name);
        warned = warned || run_checks_warn_of_headers(&runs[0], &runs[i], diagnostics);
    }
    struct diagnostics always = diagnostics_unsilenced(diagnostics);
    warn_of_mixed_sides(runs, counts, gated ? &always : diagnostics);
    return check_endings(runs, counts, gated, diagnostics, error) &&
           check_losses(runs, count, gated, diagnostics, error);
}
