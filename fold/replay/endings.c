#include "fold/replay/endings.h"

#include "fold/symbols/binary_advice.h"

void endings_advise(const struct endings *endings, const struct recording *recording,
                    const struct recorded_event *event, char *advice, size_t size)
{
    enum stack_ending worst = ENDING_UNKNOWN;
    for (enum stack_ending ending = worst; ending < STACK_ENDINGS; ending++)
        worst = endings->samples[ending] > endings->samples[worst] ? ending : worst;
    struct binary *last = endings->last_binaries[worst];
    const char *where = last ? last->identity.path : "unknown code";
    uint64_t copied = event && event->attr.sample_stack_user ? event->attr.sample_stack_user : recording->stack_bytes;
    if (!event || endings->samples[worst] == 0)
        return;
    if (worst == ENDING_UNKNOWN && !(event->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)))
        snprintf(advice, size, "The recording has no stacks: use collect, or `perf record --call-graph dwarf`");
    else if (worst == ENDING_PAST_COPY && copied < 60000)
        snprintf(advice, size, "Stacks go beyond the %ju bytes copied: record with --call-graph dwarf,65528",
                 (uintmax_t)copied);
    else if (worst == ENDING_PAST_COPY || worst == ENDING_NO_COPY)
        snprintf(
            advice, size,
            "Stacks go beyond what can be copied: frame pointers reach further, so build with -fno-omit-frame-pointer");
    else if (worst == ENDING_OTHER_STACK)
        snprintf(advice, size,
                 "Go's runtime changes stacks, which only frame pointers can follow: record with --call-graph fp");
    else if (worst == ENDING_NO_FILE && last)
        binary_advise_missing(last, advice, size);
    else if (worst == ENDING_NO_WAY)
        snprintf(advice, size,
                 "Stacks break in code without unwind tables or frame pointers, such as %s: build it with "
                 "-fasynchronous-unwind-tables",
                 where);
    else if (worst == ENDING_CHAIN && event->snapshots)
        snprintf(advice, size, "Heap stacks end at code without unwind tables, such as Go's or a JIT's");
    else if (worst == ENDING_CHAIN)
        snprintf(advice, size,
                 "The recorded call chains stop short: use --call-graph dwarf, or build everything with "
                 "-fno-omit-frame-pointer");
    else if (worst == ENDING_NO_LINK)
        snprintf(advice, size,
                 "A leaf function's caller is in the link register, which was not recorded: use collect, as root for "
                 "waiting threads");
    else if (worst == ENDING_NO_ARCH)
        snprintf(advice, size, "Only stack copies of x86 and aarch64 are unwound: record with --call-graph fp");
}
