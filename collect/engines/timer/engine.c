/* --engine timer: the library's SIGPROF handler copies registers and stacks, and this turns them into records. */
#include <inttypes.h>
#include <time.h>

#include "collect/engines/preloading/link.h"
#include "collect/target/synthesize.h"
#include "formats/core/arch/arch.h"
#include "formats/core/map.h"
#include "formats/model/metric.h"

struct timer_engine {
    struct preload_link link;
    struct perf_event_attr attr;
    uint64_t event, period;
    uint64_t time;    /* of the latest record. The ring is in order, so times never step back */
    struct map pids;  /* by image */
    struct map names; /* a hash of each thread's latest name, by image and tid */
};

static struct buffer *output(struct timer_engine *engine)
{
    return stream_buffer(engine->link.run->stream);
}

static void write_name(struct timer_engine *engine, uint32_t image, struct perf_origin origin, const char *name)
{
    uint64_t words[SHARED_NAME_BYTES / sizeof(uint64_t)];
    memcpy(words, name, sizeof words);
    uint64_t hash = (map_hash(words[0]) ^ words[1]) | UINT64_C(1) << 63;
    uint64_t *known = map_slot(&engine->names, (uint64_t)image << 32 | origin.tid);
    if (*known != hash)
        perf_write_comm(output(engine), origin, preload_link_name(name), false);
    *known = hash;
}

static void write_tick(struct timer_engine *engine, uint32_t image, uint32_t pid, struct span payload)
{
    const struct message_tick *tick = (const struct message_tick *)payload.data;
    if (tick->time > engine->time)
        engine->time = tick->time;
    write_name(engine, image, (struct perf_origin){pid, tick->tid, engine->time}, tick->name);

    const struct arch *arch = arch_of_host();
    uint64_t mask = engine->attr.sample_regs_user, registers[ARCH_MAX_REGISTERS] = {0};
    for (size_t slot = 0; slot < arch->register_count; slot++)
        registers[arch_perf_index(arch, mask, slot)] = tick->registers[arch->registers[slot].context];
    struct perf_sample_fields sample = {.id = engine->event,
                                        .origin = {pid, tick->tid, ++engine->time},
                                        .ip = tick->registers[arch->registers[SLOT_PC].context],
                                        .period = tick->cpu_ns,
                                        .registers = registers,
                                        .stack = span_after(payload, sizeof *tick)};
    perf_write_sample(output(engine), &engine->attr, &sample);
}

static void receive(void *context, const struct message *message, struct span payload)
{
    struct timer_engine *engine = context;
    const struct message_start *start = (const struct message_start *)payload.data;
    if (message->kind == MESSAGE_START)
        *map_slot(&engine->pids, message->image) = start->pid;
    uint32_t pid = (uint32_t)map_get(&engine->pids, message->image);
    struct perf_origin origin = {pid, pid, ++engine->time};
    struct perf_mapping mapping;
    if (message->kind == MESSAGE_START)
        perf_write_comm(output(engine), origin, preload_link_name(start->name), true);
    else if (message->kind == MESSAGE_MAPPINGS && synthesize_next_mapping(&payload, &mapping))
        synthesize_mapping(output(engine), origin, &mapping);
    else if (message->kind == MESSAGE_TICK)
        write_tick(engine, message->image, pid, payload);
}

static enum start_result prepare(void *state, struct run *run, struct error *error)
{
    struct timer_engine *engine = state;
    if (run->sampling->call_graph.method != CALL_GRAPH_DWARF) {
        error_fill(error, EXIT_BAD_INPUT, 0, "the timer engine only copies stacks (leave out --call-graph)");
        return START_REFUSED;
    }
    perf_attr_init(&engine->attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    sampling_add_stack_copy(run->sampling, &engine->attr);
    struct preload_settings settings = {
        .mode = MODE_TIMER,
        .stack_bytes = engine->attr.sample_stack_user,
        .interval_ns = NS_PER_SECOND / (run->sampling->frequency ?: SAMPLING_DEFAULT_FREQUENCY),
    };
    /* The coarse clock's resolution is the kernel's tick. */
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    engine->period = settings.interval_ns > (uint64_t)tick.tv_nsec ? settings.interval_ns : (uint64_t)tick.tv_nsec;
    engine->attr.sample_period = engine->period;
    if (!preload_link_prepare(&engine->link, run, settings, receive, engine, error))
        return START_REFUSED;
    if (run->sampling->frequency && engine->period > settings.interval_ns)
        diagnostics_note(run->diagnostics,
                         "this kernel's CPU timers fire at most %" PRIu64 " times a second; only threads that compute "
                         "for long without I/O are sampled faster",
                         NS_PER_SECOND / engine->period);
    return START_DONE;
}

static enum start_result attach(void *state, struct run *run, struct error *error)
{
    (void)error;
    struct timer_engine *engine = state;
    struct event_description event = {"cpu-clock", UNIT_NANOSECONDS, engine->period, .is_default = true,
                                      .is_cpu_time = true};
    engine->event = stream_add_event(run->stream, &engine->attr, &event, NULL, 0);
    engine->time = loop_now();
    preload_link_drain_often(&engine->link);
    return START_DONE;
}

static void drain(void *state)
{
    preload_link_drain(&((struct timer_engine *)state)->link);
}

static void set_paused(void *state, bool paused)
{
    struct timer_engine *engine = state;
    preload_link_set_paused(&engine->link, paused);
}

static void read_totals(void *state, struct run_totals *totals)
{
    totals->lost = atomic_load(&((struct timer_engine *)state)->link.shared->lost);
}

static bool stop(void *state, struct error *error)
{
    return preload_link_close(&((struct timer_engine *)state)->link, error);
}

static void destroy(void *state)
{
    struct timer_engine *engine = state;
    preload_link_deinit(&engine->link);
    map_deinit(&engine->pids);
    map_deinit(&engine->names);
}

const struct engine engine_timer = {
    .name = "timer",
    .manner = "by a timer inside the program",
    .rank = 30,
    .state_size = sizeof(struct timer_engine),
    .prepare = prepare,
    .attach = attach,
    .drain = drain,
    .set_paused = set_paused,
    .read_totals = read_totals,
    .stop = stop,
    .destroy = destroy,
};
