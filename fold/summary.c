#include "fold/summary.h"

#include <math.h>

#include "formats/model/amount.h"
#include "formats/model/profile.h"

#define POOR_WHOLE 0.95
#define POOR_NAMED 0.90
#define POOR_UNNAMED_TIME 0.5
#define POOR_LOSS 0.01
#define POOR_UNSEEN 0.10
#define POOR_UNSAMPLED 0.10
#define FEW_SAMPLES 100

static double ratio(uint64_t part, double whole)
{
    return whole > 0 ? (double)part / whole : 0;
}

/* Rounded down, so that 100% means all. */
static void add_share(struct buffer *line, double share, const char *what)
{
    buffer_format(line, ", %g%% %s", floor(share * 1000) / 10, what);
}

/* The share of the CPU time that was not sampled, where the samples' time is known; else that of the duration. */
static double unseen_share(const struct profile_facts *facts)
{
    const uint64_t *counts = facts->counts;
    if (facts->period && strcmp(facts->unit, UNIT_NANOSECONDS) == 0)
        return ratio(counts[COUNT_UNSEEN_KERNEL],
                     (double)counts[COUNT_UNSEEN_KERNEL] + (double)facts->period * (double)counts[COUNT_SAMPLES]);
    return ratio(counts[COUNT_UNSEEN_KERNEL], (double)counts[COUNT_DURATION]);
}

static double balanced_time(const uint64_t *counts)
{
    return (double)counts[COUNT_SAMPLED_TIME] + (double)counts[COUNT_KERNEL_TIME] +
           (double)counts[COUNT_UNSAMPLED_TIME] + (double)counts[COUNT_LOST_TIME];
}

static void add_gaps(struct buffer *line, const uint64_t *counts)
{
    static const struct {
        enum fact_count count;
        const char *name;
    } gaps[] = {{COUNT_KERNEL_TIME, KERNEL_NAME}, {COUNT_UNSAMPLED_TIME, UNSAMPLED_NAME}, {COUNT_LOST_TIME, LOST_NAME}};
    const char *of_what = " of the time";
    for (size_t i = 0; i < COUNT_OF(gaps); i++)
        if (counts[gaps[i].count]) {
            buffer_format(line, ", %.1f%%%s in %s", 100 * ratio(counts[gaps[i].count], balanced_time(counts)), of_what,
                          gaps[i].name);
            of_what = "";
        }
}

void summary_say(const struct profile_facts *facts, const struct advice *advice, const struct diagnostics *diagnostics)
{
    const uint64_t *counts = facts->counts;
    double samples = (double)counts[COUNT_SAMPLES];
    if (samples == 0 && balanced_time(counts) == 0) {
        diagnostics_note(diagnostics, "no %s: the profile is complete and empty",
                         strncmp(facts->event, "leak", 4) == 0 ? "leaks" : "samples");
        return;
    }
    CLEANUP(buffer_deinit) struct buffer line = {0};
    CLEANUP(buffer_deinit) struct buffer fixes = {0};
    if (advice->unseen[0])
        buffer_format(&fixes, ". %s", advice->unseen);
    amount_add(&line, samples, UNIT_SAMPLES, "");
    if (facts->event[0])
        buffer_format(&line, " of %s", facts->event);
    if (counts[COUNT_WHOLE] || counts[COUNT_TRUNCATED])
        add_share(&line, ratio(counts[COUNT_WHOLE], samples), "whole stacks");
    if (ratio(counts[COUNT_WHOLE], samples) < POOR_WHOLE && advice->truncated[0] && !advice->unseen[0])
        buffer_format(&fixes, ". %s", advice->truncated);
    if (counts[COUNT_FRAMES]) {
        double named = ratio(counts[COUNT_NAMED], (double)counts[COUNT_FRAMES]);
        add_share(&line, named, "of frames named");
        double unnamed_time = advice->leaves ? advice->unnamed_leaves / advice->leaves : 0;
        if (unnamed_time > POOR_UNNAMED_TIME && !advice->unseen[0])
            buffer_format(&fixes, ". %.0f%% of the samples are in code without names", floor(100 * unnamed_time));
        if ((named < POOR_NAMED || unnamed_time > POOR_UNNAMED_TIME) && advice->unnamed[0] && !advice->unseen[0] &&
            !strstr(buffer_text(&fixes), advice->unnamed))
            buffer_format(&fixes, ". %s", advice->unnamed);
    }
    buffer_add(&line, SPAN(", "));
    amount_add_grouped(&line, (double)counts[COUNT_LOST]);
    buffer_add(&line, SPAN(" lost"));
    if (ratio(counts[COUNT_LOST], samples + (double)counts[COUNT_LOST]) > POOR_LOSS)
        buffer_add(&fixes,
                   SPAN(". To lose fewer, record to a file with -o, at a lower -F, or with smaller stack copies"));
    add_gaps(&line, counts);
    if (counts[COUNT_UNSEEN_KERNEL] > counts[COUNT_KERNEL_TIME]) {
        buffer_add(&line, SPAN(", "));
        amount_add(&line, (double)(counts[COUNT_UNSEEN_KERNEL] - counts[COUNT_KERNEL_TIME]), UNIT_NANOSECONDS, "");
        buffer_add(&line, SPAN(" of kernel time unseen"));
    }
    if (unseen_share(facts) > POOR_UNSEEN)
        buffer_add(&fixes,
                   SPAN(". To see the kernel, record as root or after `sudo sysctl kernel.perf_event_paranoid=1`"));
    if (samples >= FEW_SAMPLES && ratio(counts[COUNT_UNSAMPLED_TIME], balanced_time(counts)) > POOR_UNSAMPLED)
        buffer_add(&fixes, SPAN(". Threads and processes that end between two samples leave none: a higher -F finds "
                                "more of them"));
    if (facts->ended[0] && strcmp(facts->ended, "exit 0") != 0 && strcmp(facts->ended, "running") != 0)
        buffer_format(&fixes, ". The program's end: %s", facts->ended);
    if (samples < FEW_SAMPLES && facts->period > 1 && strcmp(facts->unit, UNIT_NANOSECONDS) == 0)
        buffer_add(&fixes, SPAN(". So few samples give only a rough picture: run longer, or sample more often"));
    diagnostics_note(diagnostics, "%s%s", buffer_text(&line), buffer_text(&fixes));
}
