#include "collect/engines/perf/sampled_event.h"

#include <inttypes.h>

#include "collect/system/procfs.h"
#include "formats/core/arch/arch.h"

/* For sizing the rings, where a period gives no hint of how often its event will come: samples a second, and the
 * events a second that software may raise. */
#define GUESSED_RATE 50000
#define GUESSED_SOFTWARE_EVENTS 250000
/* The share of the time for which an event has a counter is taken over this long, and read at most this often for
 * each so many descriptors. */
#define SCALING_NS (15 * NS_PER_MS)
#define DESCRIPTORS_PER_SCALING 64

uint64_t sampled_event_most_rate(void)
{
    return (uint64_t)(procfs_number("/proc/sys/kernel/perf_event_max_sample_rate", 0) ?: INT32_MAX);
}

bool sampled_event_is_clock(const struct sampled_event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    return attr->type == PERF_TYPE_SOFTWARE &&
           (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

uint64_t sampled_event_expected_rate(const struct sampled_event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    if (event->is_notice || attr->sample_period == 0)
        return 0;
    if (attr->freq)
        return attr->sample_freq;
    if (sampled_event_is_clock(event))
        return NS_PER_SECOND / attr->sample_period + 1;
    if (attr->type == PERF_TYPE_SOFTWARE && attr->sample_period > GUESSED_SOFTWARE_EVENTS / GUESSED_RATE)
        return GUESSED_SOFTWARE_EVENTS / attr->sample_period + 1;
    return GUESSED_RATE;
}

void sampled_event_limit_frequency(struct sampled_event *event, const struct diagnostics *diagnostics)
{
    uint64_t most = sampled_event_most_rate();
    uint64_t asked = event->attr.sample_freq;
    if (!event->attr.freq || asked <= most)
        return;
    diagnostics_warn(diagnostics, "sampling at %" PRIu64 " Hz, the most that kernel.perf_event_max_sample_rate allows",
                     most);
    event->attr.sample_freq = most;
    if (sampled_event_is_clock(event))
        event->description.period = NS_PER_SECOND / most;
}

void sampled_event_add_stacks(struct sampled_event *event, const struct sampling *sampling)
{
    struct perf_event_attr *attr = &event->attr;
    if (event->is_notice) {
        attr->exclude_callchain_kernel = attr->exclude_callchain_user = 1;
    } else if (sampling->call_graph.method == CALL_GRAPH_DWARF && arch_of_host()) {
        sampling_add_stack_copy(sampling, attr);
        attr->exclude_callchain_user = 0;
        attr->mmap_data = 0; /* the tracking event reports these */
    } else if (sampling->call_graph.method == CALL_GRAPH_LBR) {
        sampling_add_branch_stack(attr);
    } else if (sampling->call_graph.method == CALL_GRAPH_NONE) {
        attr->sample_type &= ~(uint64_t)PERF_SAMPLE_CALLCHAIN;
    } else {
        sampling_add_link_register(attr);
    }
}

void sampled_event_declare(const struct sampled_event *event, struct stream *stream, bool has_samples)
{
    struct perf_event_attr attr = event->attr;
    /* Nothing in the stream depends on these two, and an older perf refuses bits that it does not know. */
    attr.read_format = 0;
    perf_attr_set_flag(&attr, ATTR_BUILD_ID, false);
    /* perf unwinds only with this bit set, and reads a tracepoint only with a copy of tracefs's formats. */
    attr.mmap_data |= attr.sample_stack_user != 0;
    if (attr.type == PERF_TYPE_TRACEPOINT) {
        attr.type = PERF_TYPE_SOFTWARE;
        attr.config = has_samples ? UINT32_MAX : PERF_COUNT_SW_DUMMY;
    }
    stream_add_event(stream, &attr, has_samples ? &event->description : NULL, event->ids.items, event->ids.count);
}

struct counter_reading sampled_event_read(const struct sampled_event *event)
{
    struct counter_reading sums;
    counters_read(&event->counters, &sums);
    return sums;
}

void sampled_event_update_scale(struct sampled_event *event)
{
    if (!event->named || !event_takes_counter(event->named) || loop_now() < event->next_scaling)
        return;
    event->next_scaling = loop_now() + SCALING_NS * (event->counters.open.count / DESCRIPTORS_PER_SCALING);
    struct counter_reading now = sampled_event_read(event);
    uint64_t enabled = counter_growth(event->scaled.enabled_ns, now.enabled_ns),
             running = counter_growth(event->scaled.running_ns, now.running_ns);
    if (running == 0 || (enabled < SCALING_NS && event->scaled.enabled_ns))
        return;
    /* The descriptors are not read at one instant, so the two times always differ a little. */
    event->scale = enabled > running + running / 50 ? (double)enabled / (double)running : 0;
    event->scaled = now;
}

void sampled_event_report(const struct sampled_event *event, const struct diagnostics *diagnostics)
{
    if (!event->named || !event_takes_counter(event->named))
        return;
    struct counter_reading sums = sampled_event_read(event);
    if (sums.enabled_ns && (sums.running_ns == 0 || (sums.count == 0 && event_is_constant(event->named))))
        diagnostics_warn(diagnostics,
                         "the counter for %s opened but never counted, as in some virtual machines; without -e, "
                         "collect samples CPU time and needs none",
                         event->description.name);
    else if (sums.running_ns < sums.enabled_ns / 20 * 19)
        diagnostics_note(diagnostics, "%s had a counter for %.0f%% of the time, so its weights are scaled up",
                         event->description.name, 100 * (double)sums.running_ns / (double)sums.enabled_ns);
}
