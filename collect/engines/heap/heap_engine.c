/* --heap: where memory is allocated and held. */
#include <inttypes.h>

#include "collect/engines/heap/heap_profile.h"
#include "collect/system/signal_option.h"

#define DEFAULT_RATE ((uint64_t)512 << 10)
#define MAX_RATE ((uint64_t)4 << 30)
/* Below this many samples, the total is uncertain by more than a fifth. */
#define FEW_SAMPLES 25
/* Changes are written this often at first. Later the gaps grow with the time passed, and with the bytes written, so
 * that neither a long run nor a busy one makes a large recording. */
#define CHANGES_NS (10 * NS_PER_MS)
#define CHANGES_PER_RUN 300
#define CHANGES_NS_PER_BYTE 1000

struct heap_settings {
    bool enabled, counts_mmap;
    uint64_t rate;
    double snapshot_seconds;
    int snapshot_signal;
};

struct heap_engine {
    struct heap_profile profile;
    const struct heap_settings *settings;
    uint64_t start_time, changes_time; /* when the next are due */
    bool is_snapshot_due, tells_of_snapshot, has_stopped;
};

static bool parse_rate(void *field, const char *text, struct error *error)
{
    static const char units[] = "KMG";
    struct span rest = span_of(text);
    uint64_t count = 0;
    bool is_number = span_take_decimal(&rest, &count);
    const char *unit = rest.size ? strchr(units, *rest.data == 'k' ? 'K' : *rest.data) : NULL;
    unsigned shift = unit ? 10 * (unsigned)(unit - units + 1) : 0;
    if (unit) {
        rest = span_after(rest, 1);
        span_take(&rest, SPAN("iB"));
    }
    if (!is_number || rest.size || count == 0 || count > MAX_RATE >> shift)
        return error_usage(error, "'%s' is not a number of bytes from 1 to 4G, such as 4096 or 64K", text);
    *(uint64_t *)field = count << shift;
    return true;
}

#define FIELD(name) offsetof(struct heap_settings, name)
static const struct option_spec specs[] = {
    {"heap", 0, OPTION_FLAG, FIELD(enabled), .help = "profile memory allocation instead of CPU time", .common = true},
    {"heap-rate", 0, OPTION_CUSTOM, FIELD(rate), "BYTES", "mean bytes between samples (512K); 1 is exact",
     .parse = parse_rate},
    {"heap-mmap", 0, OPTION_FLAG, FIELD(counts_mmap), .help = "count the program's anonymous mappings too"},
    {"snapshot-every", 0, OPTION_NUMBER, FIELD(snapshot_seconds), "SECONDS", "write a snapshot of the heap this often",
     .min = 0.01, .max = 1e9},
    {"snapshot-signal", 0, OPTION_CUSTOM, FIELD(snapshot_signal), "SIG", "write one when collect gets SIG (USR1)",
     .parse = signal_option_parse},
    {0},
};

static const struct heap_settings defaults = {.rate = DEFAULT_RATE, .snapshot_signal = SIGUSR1};
static const struct option_group heap_options = {"Heap profiles", specs, sizeof defaults, &defaults};

static const struct heap_event events[] = {
    {"alloc_space", COLUMN_ALLOCATED, .counts_objects = false},
    {"alloc_objects", COLUMN_ALLOCATED, .counts_objects = true},
    {"inuse_space", COLUMN_IN_USE, .counts_objects = false, .may_be_empty = true},
    {"inuse_objects", COLUMN_IN_USE, .counts_objects = true, .may_be_empty = true},
    {"peak_space", COLUMN_AT_PEAK, .counts_objects = false},
};

static enum engine_claim claim(const struct options *options)
{
    return options_first_given(options, specs) ? CLAIM_OPTIONS : CLAIM_NONE;
}

static enum start_result prepare(void *state, struct run *run, struct error *error)
{
    struct heap_engine *engine = state;
    engine->settings = options_values(run->options, &heap_options);
    struct preload_settings settings = {
        .mode = MODE_HEAP, .heap_rate = engine->settings->rate, .counts_mmap = engine->settings->counts_mmap};
    return heap_profile_prepare(&engine->profile, run, "heap", settings, error);
}

static void write_changes(struct heap_engine *engine)
{
    uint64_t now = loop_now(), bytes = heap_profile_write_changes(&engine->profile, false);
    uint64_t by_age = (now - engine->start_time) / CHANGES_PER_RUN, by_size = bytes * CHANGES_NS_PER_BYTE;
    engine->changes_time = now + (by_age > by_size ? by_age : by_size);
}

static void on_changes_timer(void *state)
{
    struct heap_engine *engine = state;
    if (loop_now() >= engine->changes_time)
        loop_request_drain(engine->profile.link.run->loop);
}

/* A snapshot waits for a slow reader, rather than lose some of its samples. */
static void drain(void *state)
{
    struct heap_engine *engine = state;
    const struct run *run = engine->profile.link.run;
    heap_profile_drain(state);
    if (loop_now() >= engine->changes_time && !engine->has_stopped && !stream_is_full(run->stream))
        write_changes(engine);
    if (!engine->is_snapshot_due || engine->has_stopped || stream_is_full(run->stream))
        return;
    heap_profile_write_snapshot(&engine->profile, false);
    if (engine->tells_of_snapshot)
        diagnostics_note(run->diagnostics, "snapshot %" PRIu64, engine->profile.snapshot_count);
    engine->is_snapshot_due = engine->tells_of_snapshot = false;
}

static void on_timer(void *state)
{
    struct heap_engine *engine = state;
    engine->is_snapshot_due = true;
    loop_request_drain(engine->profile.link.run->loop);
}

static void on_signal(void *state)
{
    ((struct heap_engine *)state)->tells_of_snapshot = true;
    on_timer(state);
}

static enum start_result attach(void *state, struct run *run, struct error *error)
{
    (void)error;
    struct heap_engine *engine = state;
    heap_profile_declare(&engine->profile, events, COUNT_OF(events));
    heap_profile_declare_changes(&engine->profile);
    engine->start_time = loop_now();
    loop_add_timer(run->loop, engine->start_time + CHANGES_NS, CHANGES_NS, on_changes_timer, engine);
    uint64_t interval = clock_of_seconds(engine->settings->snapshot_seconds);
    if (interval)
        loop_add_timer(run->loop, loop_now() + interval, interval, on_timer, engine);
    /* --toggle-signal may well be USR1. */
    if (!options_given(run->options, "toggle-signal") || options_given(run->options, "snapshot-signal"))
        loop_on_signal(run->loop, engine->settings->snapshot_signal, on_signal, engine);
    return START_DONE;
}

static bool stop(void *state, struct error *error)
{
    struct heap_engine *engine = state;
    struct heap_profile *profile = &engine->profile;
    const struct diagnostics *diagnostics = profile->link.run->diagnostics;
    engine->has_stopped = true;
    bool is_sound = preload_link_close(&profile->link, error);
    heap_profile_write_changes(profile, true);
    heap_profile_write_snapshot(profile, true);
    uint64_t samples = heap_sums_total(&profile->sums, COLUMN_ALLOCATED).samples;
    if (is_sound && samples < FEW_SAMPLES && engine->settings->rate > 1)
        diagnostics_warn(diagnostics,
                         "too few allocations were sampled (%" PRIu64 "); lower --heap-rate (1 takes them all)",
                         samples);
    if (profile->snapshot_count > 1)
        diagnostics_note(diagnostics, "%" PRIu64 " snapshots, the last at the end; choose with fold --snapshot N",
                         profile->snapshot_count);
    return is_sound;
}

const struct engine engine_heap = {
    .name = "heap",
    .rank = 40,
    .options = &heap_options,
    .state_size = sizeof(struct heap_engine),
    .claim = claim,
    .prepare = prepare,
    .attach = attach,
    .drain = drain,
    .set_paused = heap_profile_set_paused,
    .stop = stop,
    .destroy = heap_profile_destroy,
};
