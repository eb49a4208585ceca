#include "collect/engines/perf/sampler.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "collect/engines/perf/access.h"
#include "collect/engines/perf/followers.h"
#include "collect/engines/perf/forwarder.h"
#include "collect/engines/perf/ring.h"
#include "collect/engines/perf/ring_size.h"
#include "collect/engines/perf/sampled_event.h"
#include "collect/engines/perf/urgency.h"
#include "collect/stream/records.h"
#include "collect/system/scheduling.h"

/* A program that makes threads all the time would keep us listing them for ever. */
#define MAX_THREAD_LISTINGS 4
/* The pacer's limits: what a sample may cost the program, and the time that a ring must be able to hold. */
#define SHORTEST_PERIOD_NS 100000
#define RING_SPAN_NS (7 * NS_PER_MS)
/* Above this many samples a second, captures would cost the program too much. */
#define MAX_FOLLOWED_RATE 10001

struct perf_sampler {
    struct run *run;
    struct perf_access access;
    struct scope scope;
    struct rings rings;
    /* The last reports forks, names and mappings. It has no samples and is never paused. */
    ARRAY(struct sampled_event) events;
    size_t sampled_count;
    struct map event_of_id; /* index + 1 */
    struct map owner_of_id; /* of a paced event: the thread on which it was opened */
    struct forwarder forwarder;
    struct followers *followers; /* or NULL */
    struct pacer pacer;
    struct counters anchors; /* see pacer.h */
    size_t draining;         /* the ring's index */
    struct urgency urgency;
    bool is_paused, is_watching, misses_kernel_time;
};

struct perf_sampler *perf_sampler_create(struct run *run)
{
    struct perf_sampler *sampler = memory_alloc(1, sizeof *sampler);
    sampler->run = run;
    sampler->forwarder.out = stream_buffer(run->stream);
    sampler->forwarder.discovers_processes = run->target->scope == SCOPE_SYSTEM;
    return sampler;
}

static void request_drain(void *loop)
{
    loop_request_drain(loop);
}

static void watch_rings(struct perf_sampler *sampler, bool watches)
{
    struct loop *loop = sampler->run->loop;
    for (size_t i = 0; watches != sampler->is_watching && i < sampler->rings.all.count; i++)
        if (watches)
            loop_watch(loop, sampler->rings.all.items[i].fd, request_drain, loop);
        else
            loop_unwatch(loop, sampler->rings.all.items[i].fd);
    sampler->is_watching = watches;
}

void perf_sampler_destroy(struct perf_sampler *sampler)
{
    if (!sampler)
        return;
    followers_destroy(sampler->followers);
    for (size_t i = 0; i < sampler->events.count; i++) {
        struct sampled_event *event = &sampler->events.items[i];
        counters_deinit(&event->counters);
        free(event->ids.items);
    }
    watch_rings(sampler, false);
    if (sampler->urgency.niceness)
        scheduling_ask_for_niceness(0);
    free(sampler->events.items);
    rings_deinit(&sampler->rings);
    scope_deinit(&sampler->scope);
    map_deinit(&sampler->event_of_id);
    map_deinit(&sampler->owner_of_id);
    forwarder_deinit(&sampler->forwarder);
    pacer_deinit(&sampler->pacer);
    counters_deinit(&sampler->anchors);
    free(sampler);
}

void perf_sampler_add(struct perf_sampler *sampler, const struct perf_event_attr *attr,
                      const struct event_description *description, bool needs_kernel)
{
    ARRAY_PUSH(&sampler->events,
               (struct sampled_event){.attr = *attr, .description = *description, .needs_kernel = needs_kernel});
    sampler->sampled_count++;
}

void perf_sampler_add_event(struct perf_sampler *sampler, const struct event *event,
                            const struct event_description *description, bool is_paced)
{
    perf_sampler_add(sampler, &event->attr, description, event->needs_kernel);
    struct sampled_event *added = &sampler->events.items[sampler->events.count - 1];
    added->named = event;
    /* A whole CPU's clock runs on from one thread to the next. */
    added->is_paced = is_paced && sampler->run->target->scope != SCOPE_SYSTEM;
}

void perf_sampler_add_notices(struct perf_sampler *sampler, const struct perf_event_attr *attr)
{
    perf_sampler_add(sampler, attr, &(struct event_description){.name = "a tracepoint"}, true);
    sampler->events.items[sampler->events.count - 1].is_notice = true;
}

void perf_sampler_restrict(struct perf_sampler *sampler, const char *condition)
{
    sampler->events.items[sampler->events.count - 1].condition = condition;
}

void perf_sampler_set_filter(struct perf_sampler *sampler, perf_sampler_filter *filter, void *context)
{
    sampler->forwarder.filter = filter;
    sampler->forwarder.filter_context = context;
}

static uint64_t expected_rate(const struct perf_sampler *sampler)
{
    uint64_t rate = 0;
    for (size_t i = 0; i < sampler->sampled_count; i++)
        rate += sampled_event_expected_rate(&sampler->events.items[i]);
    return rate;
}

/* Also settles the size of the stack copy in `sampling`. */
static enum start_result map_rings(struct perf_sampler *sampler, struct sampling *sampling, struct error *error)
{
    struct call_graph *call_graph = &sampling->call_graph;
    uint32_t copy = call_graph->method != CALL_GRAPH_DWARF ? 0 : call_graph->stack_bytes ?: PERF_RECORD_MAX_SIZE;
    uint64_t rate = expected_rate(sampler);
    size_t cpu_count = sampler->scope.cpus.count;
    size_t size = ring_size_for_rate(rate, copy, cpu_count);
    if (sampling->has_twin)
        size = ring_size_for_twins(size, cpu_count);
    if (!rings_map(&sampler->rings, sampler->scope.cpus.items, cpu_count, size)) {
        error_fill(error, EXIT_BAD_INPUT, 0,
                   "perf's buffers cannot be mapped: %s (other profilers of this user may hold all that "
                   "`ulimit -l` and kernel.perf_event_mlock_kb allow)",
                   strerror(errno));
        return START_REFUSED;
    }
    if (call_graph->stack_bytes == 0)
        call_graph->stack_bytes = ring_size_stack_bytes(rate, sampler->rings.size);
    return START_DONE;
}

static void init_pacer(struct perf_sampler *sampler, const struct sampled_event *event)
{
    uint64_t by_ring = RING_SPAN_NS * event->attr.sample_stack_user / sampler->rings.size;
    uint64_t by_kernel = 2 * NS_PER_SECOND / sampled_event_most_rate();
    uint64_t shortest = by_ring > by_kernel ? by_ring : by_kernel;
    pacer_init(&sampler->pacer, event->description.period,
               shortest > SHORTEST_PERIOD_NS ? shortest : SHORTEST_PERIOD_NS);
}

static enum start_result adapt_event(struct perf_sampler *sampler, struct sampled_event *event,
                                     const struct sampling *sampling, struct error *error)
{
    struct perf_event_attr *attr = &event->attr;
    if (!sampler->access.sees_kernel && !attr->exclude_kernel) {
        if (event->needs_kernel || attr->exclude_user)
            return access_refuse_kernel(event->description.name, error);
        attr->exclude_kernel = attr->exclude_hv = 1;
        sampler->misses_kernel_time |= sampled_event_is_clock(event) ||
                                       (attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_CPU_CYCLES);
    }
    attr->exclude_callchain_kernel = attr->exclude_kernel;
    /* A clock runs on while a CPU has nothing to do. */
    attr->exclude_idle = sampled_event_is_clock(event) && sampler->run->target->scope == SCOPE_SYSTEM;
    attr->read_format = COUNTERS_FORMAT | (sampler->access.counts_lost ? FORMAT_LOST : 0);
    sampled_event_limit_frequency(event, sampler->run->diagnostics);
    sampled_event_add_stacks(event, sampling);
    scope_adapt(&sampler->scope, attr, sampler->is_paused);
    if (event->is_paced)
        init_pacer(sampler, event);
    return START_DONE;
}

static void add_tracking_event(struct perf_sampler *sampler)
{
    struct perf_event_attr attr = access_idle_attr();
    attr.sample_period = 1;
    attr.task = attr.comm = attr.comm_exec = attr.mmap = attr.mmap2 = 1;
    attr.mmap_data = sampler->run->sampling->call_graph.method == CALL_GRAPH_DWARF;
    perf_attr_set_flag(&attr, ATTR_BUILD_ID, sampler->access.gives_build_ids);
    attr.read_format = COUNTERS_FORMAT | (sampler->access.counts_lost ? FORMAT_LOST : 0);
    scope_adapt(&sampler->scope, &attr, false);
    ARRAY_PUSH(&sampler->events, (struct sampled_event){.attr = attr, .description.name = "tracking"});
}

/* Returns errno, or 0. */
static int open_on_cpus(struct perf_sampler *sampler, size_t index, size_t place)
{
    struct sampled_event *event = &sampler->events.items[index];
    struct perf_event_attr attr = event->attr;
    if (event->is_paced) {
        counters_open(&sampler->anchors, &sampler->scope, place, access_idle_attr(), &(struct pmu_units){0}, false);
        attr.freq = 0;
        attr.sample_period = sampler->pacer.period;
    }
    size_t first = event->counters.open.count;
    int cause = counters_open(&event->counters, &sampler->scope, place, attr,
                              event->named ? &event->named->units : &(struct pmu_units){0}, true);
    for (size_t i = first; i < event->counters.open.count; i++) {
        int fd = event->counters.open.items[i].fd,
            ring = sampler->rings.all.items[event->counters.open.items[i].cpu].fd;
        uint64_t id;
        if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring) != 0 || ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0 ||
            (event->condition && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, event->condition) != 0))
            return errno;
        ARRAY_PUSH(&event->ids, id);
        *map_slot(&sampler->event_of_id, id) = index + 1;
        if (event->is_paced)
            *map_slot(&sampler->owner_of_id, id) = (uint32_t)sampler->scope.places.items[place];
    }
    return cause;
}

static enum start_result open_at(struct perf_sampler *sampler, size_t place, struct error *error)
{
    /* The tracking event first: if that fails, the trouble is with the target and not with an event. */
    for (size_t turn = 0; turn < sampler->events.count; turn++) {
        size_t index = turn ? turn - 1 : sampler->sampled_count;
        int cause = open_on_cpus(sampler, index, place);
        if (cause && cause != ESRCH)
            return access_explain(cause, sampler->events.items[index].description.name, sampler->run->target, error);
    }
    return START_DONE;
}

static enum start_result open_events(struct perf_sampler *sampler, struct error *error)
{
    size_t place = 0;
    for (int listings = 1;; listings++) {
        for (; place < sampler->scope.places.count; place++) {
            enum start_result result = open_at(sampler, place, error);
            if (result != START_DONE)
                return result;
        }
        if (listings == MAX_THREAD_LISTINGS || !scope_find_new_threads(&sampler->scope))
            break;
        sampler->forwarder.may_see_double = true;
    }
    for (size_t i = 0; i < sampler->events.count; i++)
        if (sampler->events.items[i].ids.count == 0)
            return access_explain(ESRCH, "", sampler->run->target, error);
    return START_DONE;
}

static const struct perf_event_attr *attr_of(const void *context, uint64_t id)
{
    const struct perf_sampler *sampler = context;
    int index = perf_sampler_event_of(sampler, id);
    return index < 0 ? NULL : &sampler->events.items[index].attr;
}

static void set_following(void *context, bool follows)
{
    struct perf_sampler *sampler = context;
    followers_destroy(sampler->followers);
    sampler->followers = follows ? followers_create(sampler->run, &sampler->rings, attr_of, sampler) : NULL;
    for (size_t i = 0; sampler->followers && i < sampler->sampled_count; i++)
        if (sampler->events.items[i].attr.sample_stack_user)
            followers_add_event(sampler->followers, &sampler->events.items[i].counters);
    watch_rings(sampler, !sampler->followers);
}

static void begin(struct perf_sampler *sampler)
{
    struct run *run = sampler->run;
    for (size_t i = 0; i < sampler->events.count; i++)
        sampled_event_declare(&sampler->events.items[i], run->stream,
                              i < sampler->sampled_count && !sampler->events.items[i].is_notice);
    watch_rings(sampler, true);
    const struct perf_event_attr *first = &sampler->events.items[0].attr;
    bool can_follow = first->sample_stack_user && (run->target->scope != SCOPE_SYSTEM || run->target->cgroup) &&
                      (first->context_switch || expected_rate(sampler) <= MAX_FOLLOWED_RATE);
    if (can_follow)
        runtimes_offer_captures(run->runtimes, set_following, sampler);
    /* Stack copies may be cut short until a drain has seen one of them: stack_pages.h says why. */
    for (uint64_t ms = 2; ms <= 8; ms *= 2)
        loop_add_timer(run->loop, loop_now() + ms * NS_PER_MS, 0, request_drain, run->loop);
    scheduling_ask_for_short_slices();
    if (run->target->scope == SCOPE_PROGRAM)
        return;
    counters_switch(&sampler->events.items[sampler->sampled_count].counters, true);
    for (size_t i = 0; !sampler->is_paused && i < sampler->sampled_count; i++)
        counters_switch(&sampler->events.items[i].counters, true);
}

enum start_result perf_sampler_start(struct perf_sampler *sampler, struct error *error)
{
    struct sampling sampling = *sampler->run->sampling;
    sampler->is_paused = sampler->run->paused;
    if (!access_probe(&sampler->access, error))
        return START_REFUSED;
    if (!scope_init(&sampler->scope, sampler->run->target, error))
        return START_FAILED;
    enum start_result result = map_rings(sampler, &sampling, error);
    for (size_t i = 0; result == START_DONE && i < sampler->sampled_count; i++)
        result = adapt_event(sampler, &sampler->events.items[i], &sampling, error);
    if (result != START_DONE)
        return result;
    add_tracking_event(sampler);
    result = open_events(sampler, error);
    if (result == START_DONE)
        begin(sampler);
    return result;
}

int perf_sampler_event_of(const struct perf_sampler *sampler, uint64_t id)
{
    uint64_t number = map_get(&sampler->event_of_id, id);
    return number <= sampler->sampled_count ? (int)number - 1 : -1;
}

bool perf_sampler_sees_kernel(const struct perf_sampler *sampler)
{
    return sampler->access.sees_kernel;
}

static void take_record(void *context, const struct perf_event_header *record)
{
    struct perf_sampler *sampler = context;
    /* For each record, since a drain may lose the CPU halfway. */
    if (rings_is_filling(&sampler->rings, sampler->draining) && urgency_raise(&sampler->urgency, loop_now()))
        scheduling_ask_for_niceness(sampler->urgency.niceness);
    if (record->type == PERF_RECORD_EXIT)
        pacer_note_exit(&sampler->pacer, ((const struct task_record *)record)->tid);
    if (record->type != PERF_RECORD_SAMPLE) {
        forwarder_take_other(&sampler->forwarder, record);
        return;
    }
    const struct sample_head *head = (const void *)record;
    struct span capture = sampler->followers ? followers_capture(sampler->followers, head->tid, head->time) : SPAN("");
    uint64_t id = head->id;
    int index = perf_sampler_event_of(sampler, id);
    if (index < 0)
        return;
    const struct sampled_event *event = &sampler->events.items[index];
    forwarder_take_sample(&sampler->forwarder, record,
                          (struct forwarder_source){&event->attr, (size_t)index, sampler->draining, event->scale,
                                                    event->is_paced ? &sampler->pacer : NULL,
                                                    (uint32_t)map_get(&sampler->owner_of_id, id), capture});
}

void perf_sampler_drain(struct perf_sampler *sampler)
{
    uint64_t lost = sampler->forwarder.reported_lost;
    for (size_t i = 0; i < sampler->sampled_count; i++)
        sampled_event_update_scale(&sampler->events.items[i]);
    for (sampler->draining = 0; sampler->draining < sampler->rings.all.count; sampler->draining++)
        rings_drain(&sampler->rings, sampler->draining,
                    sampler->followers ? followers_collect(sampler->followers, sampler->draining)
                                       : rings_head(&sampler->rings, sampler->draining),
                    take_record, sampler);
    for (size_t i = 0; i < sampler->sampled_count; i++)
        if (sampler->events.items[i].is_paced &&
            pacer_end_round(&sampler->pacer, sampler->forwarder.reported_lost - lost))
            counters_set_period(&sampler->events.items[i].counters, sampler->pacer.period);
    if (urgency_end_round(&sampler->urgency, (int64_t)(sampler->forwarder.births - sampler->forwarder.exits),
                          loop_now()))
        scheduling_ask_for_niceness(sampler->urgency.niceness);
}

void perf_sampler_set_paused(struct perf_sampler *sampler, bool paused)
{
    if (sampler->is_paused == paused)
        return;
    sampler->is_paused = paused;
    for (size_t i = 0; i < sampler->sampled_count; i++)
        counters_switch(&sampler->events.items[i].counters, !paused);
}

/* LOST records miss what is lost at the very end, and count records that are not samples. */
static uint64_t lost_samples(const struct perf_sampler *sampler)
{
    if (!sampler->access.counts_lost || (!sampler->is_paused && sampler->forwarder.reported_lost == 0))
        return sampler->forwarder.reported_lost;
    uint64_t lost = 0;
    for (size_t i = 0; i < sampler->sampled_count; i++)
        lost += sampled_event_read(&sampler->events.items[i]).lost;
    return lost;
}

void perf_sampler_read_totals(struct perf_sampler *sampler, struct run_totals *totals)
{
    *totals = (struct run_totals){lost_samples(sampler), sampler->misses_kernel_time, sampler->pacer.period};
}

uint64_t perf_sampler_count(const struct perf_sampler *sampler, size_t event)
{
    return sampled_event_read(&sampler->events.items[event]).count;
}

/* Each thread that is born is reported to exit, and so is the first. */
static void report_survivors(const struct perf_sampler *sampler)
{
    const struct target *target = sampler->run->target;
    const struct forwarder *forwarder = &sampler->forwarder;
    if (target->scope == SCOPE_PROGRAM && target->child_ended && WIFEXITED(target->child_status) &&
        forwarder->reported_lost == 0 && forwarder->exits > 0 && forwarder->births + 1 > forwarder->exits)
        diagnostics_note(sampler->run->diagnostics,
                         "%s left processes running, which are recorded no further; keep a server in the "
                         "foreground, or attach with -p",
                         target->command[0]);
}

void perf_sampler_report(struct perf_sampler *sampler)
{
    const struct diagnostics *diagnostics = sampler->run->diagnostics;
    uint64_t lost = lost_samples(sampler),
             untracked = sampled_event_read(&sampler->events.items[sampler->sampled_count]).lost;
    for (size_t i = 0; i < sampler->sampled_count; i++)
        sampled_event_report(&sampler->events.items[i], diagnostics);
    if (lost)
        diagnostics_warn(diagnostics,
                         "%" PRIu64 " samples were lost because the kernel's buffer of %zu KiB ran over; sample less "
                         "often (-F, -c), or copy less stack (--call-graph dwarf,8192)",
                         lost, sampler->rings.size >> 10);
    if (untracked)
        diagnostics_warn(diagnostics,
                         "%" PRIu64 " notices of new threads and mappings were lost, so some frames may lack names",
                         untracked);
    else
        report_survivors(sampler);
    if (sampler->forwarder.throttles)
        diagnostics_warn(diagnostics,
                         "the kernel held sampling back %" PRIu64 " times, so busy code is under-counted; sample less "
                         "often (-F, -c)",
                         sampler->forwarder.throttles);
}
