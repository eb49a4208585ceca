/* --leaks: the blocks that nothing points to when their process ends. */
#include <inttypes.h>

#include "collect/engines/heap/heap_profile.h"
#include "collect/engines/heap/unchecked.h"
#include "collect/target/launch.h"
#include "formats/model/amount.h"
#include "formats/model/metric.h"

struct leak_settings {
    bool enabled, lists_addresses, fails_on_leak;
    struct option_texts allowed;
};

struct leak_engine {
    struct heap_profile profile;
    const struct leak_settings *settings;
    struct unchecked unchecked;
    bool has_leaks, has_recorded, is_complete;
};

#define FIELD(name) offsetof(struct leak_settings, name)
static const struct option_spec specs[] = {
    {"leaks", 0, OPTION_FLAG, FIELD(enabled), .help = "find the memory that is unreachable at exit", .common = true},
    {"leak-addresses", 0, OPTION_FLAG, FIELD(lists_addresses), .help = "list each leaked block on standard error"},
    {"fail-on-leak", 0, OPTION_FLAG, FIELD(fails_on_leak), .help = "exit with 3 if there is a leak"},
    {"allow-unchecked", 0, OPTION_TEXTS, FIELD(allowed), "NAME",
     .help = "let a process of this name go unchecked; may repeat, takes * and ?"},
    {0},
};

static const struct option_group leak_options = {"Leak checks", specs, sizeof(struct leak_settings), NULL};

enum {
    LEAK_SPACE,
    LEAK_OBJECTS,
    INUSE_SPACE,
    INUSE_OBJECTS,
};

/* Having no leaks becomes a result only once the check has run. */
static const struct heap_event events[] = {
    [LEAK_SPACE] = {"leak_space", COLUMN_LEAKED, .counts_objects = false},
    [LEAK_OBJECTS] = {"leak_objects", COLUMN_LEAKED, .counts_objects = true},
    [INUSE_SPACE] = {"inuse_space", COLUMN_IN_USE, .counts_objects = false, .may_be_empty = true},
    [INUSE_OBJECTS] = {"inuse_objects", COLUMN_IN_USE, .counts_objects = true, .may_be_empty = true},
};

static enum engine_claim claim(const struct options *options)
{
    return options_first_given(options, specs) ? CLAIM_OPTIONS : CLAIM_NONE;
}

/* The list was asked for, so -q does not silence it. */
static void list_leak(const struct heap_profile *profile, const struct image *image, const struct message_leak *leak)
{
    struct diagnostics loud = diagnostics_unsilenced(profile->link.run->diagnostics);
    diagnostics_note(&loud, "leaked block 0x%" PRIx64 ": %" PRIu64 " bytes in %.*s (%" PRIu32 ")", leak->address,
                     leak->size, SPAN_ARGS(preload_link_name(image->name)), image->pid);
}

static void on_message(void *state, const struct image *image, const struct message *message, struct span payload)
{
    struct leak_engine *engine = state;
    if (message->kind == MESSAGE_LEAK && engine->settings->lists_addresses)
        list_leak(&engine->profile, image, (const struct message_leak *)payload.data);
    unchecked_note(&engine->unchecked, &engine->profile.sums, message, payload);
}

static enum start_result prepare(void *state, struct run *run, struct error *error)
{
    struct leak_engine *engine = state;
    engine->settings = options_values(run->options, &leak_options);
    engine->profile.on_message = on_message;
    engine->has_recorded = !run->paused;
    struct preload_settings settings = {.mode = MODE_LEAKS, .heap_rate = 1};
    return heap_profile_prepare(&engine->profile, run, "leaks", settings, error);
}

static enum start_result attach(void *state, struct run *run, struct error *error)
{
    (void)run, (void)error;
    heap_profile_declare(state, events, COUNT_OF(events));
    return START_DONE;
}

static void set_paused(void *state, bool paused)
{
    ((struct leak_engine *)state)->has_recorded |= !paused;
    heap_profile_set_paused(state, paused);
}

static void add_tally(struct buffer *text, struct tally tally)
{
    amount_add(text, (double)tally.bytes, UNIT_BYTES, "");
    buffer_add(text, SPAN(" in "));
    amount_add_grouped(text, (double)tally.samples);
    buffer_add(text, tally.samples == 1 ? SPAN(" block") : SPAN(" blocks"));
}

/* Whether all was checked that had to be. If not, it says why: under --fail-on-leak, even with -q. */
static bool judge_coverage(struct leak_engine *engine, bool has_checked_any)
{
    struct diagnostics diagnostics = *engine->profile.link.run->diagnostics;
    diagnostics.quiet &= !engine->settings->fails_on_leak;
    if (!engine->has_recorded) {
        diagnostics_warn(&diagnostics, "not checked for leaks: the recording was paused from start to end; leave out "
                                       "--paused or --delay, or have the program call flamepipe_start");
        return false;
    }
    CLEANUP(buffer_deinit) struct buffer who = {0}, options = {0};
    if (unchecked_describe(&engine->unchecked, &engine->profile.sums, &engine->settings->allowed, &who, &options)) {
        diagnostics_warn(&diagnostics,
                         "not checked for leaks: %s. A process is checked only if it has flamepipe's library and exits "
                         "before the recording ends. To accept that, add%s",
                         buffer_text(&who), buffer_text(&options));
        return false;
    }
    if (!has_checked_any)
        diagnostics_warn(&diagnostics, "not checked for leaks: --allow-unchecked covers every process");
    return has_checked_any;
}

static void summarize(const struct leak_engine *engine, struct tally leaked)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_add(&text, engine->has_leaks ? SPAN("leaked ") : SPAN("no leaks"));
    if (!engine->has_leaks && !engine->is_complete)
        buffer_add(&text, SPAN(" in the other processes"));
    if (engine->has_leaks)
        add_tally(&text, leaked);
    buffer_add(&text, SPAN("; still reachable: "));
    add_tally(&text, heap_sums_total(&engine->profile.sums, COLUMN_IN_USE));
    diagnostics_note(engine->profile.link.run->diagnostics, "%s", buffer_text(&text));
}

static bool stop(void *state, struct error *error)
{
    struct leak_engine *engine = state;
    struct heap_profile *profile = &engine->profile;
    bool is_sound = preload_link_close(&profile->link, error);
    struct tally leaked = heap_sums_total(&profile->sums, COLUMN_LEAKED);
    bool has_checked_any = false;
    for (size_t i = 0; i < profile->sums.images.count; i++)
        has_checked_any |= engine->has_recorded && profile->sums.images.items[i].is_checked;
    engine->has_leaks = leaked.samples > 0;
    engine->is_complete = judge_coverage(engine, has_checked_any);

    if (has_checked_any)
        summarize(engine, leaked);
    if (engine->is_complete) {
        heap_profile_restate(profile, LEAK_SPACE, true, true);
        heap_profile_restate(profile, LEAK_OBJECTS, false, true);
    } else if (!engine->has_leaks) {
        diagnostics_note(profile->link.run->diagnostics, "the profile shows what was in use at the end, not leaks");
        heap_profile_restate(profile, LEAK_SPACE, false, false);
        heap_profile_restate(profile, INUSE_SPACE, true, false);
    }
    heap_profile_write_snapshot(profile, true);
    return is_sound;
}

/* A gate must not pass because the check never ran. */
static int exit_status(void *state, int status)
{
    const struct leak_engine *engine = state;
    if (engine->settings->fails_on_leak && engine->has_leaks)
        return EXIT_GATE;
    return engine->settings->fails_on_leak && !engine->is_complete && status == 0 ? EXIT_COLLECT_FAILED : status;
}

static void destroy(void *state)
{
    unchecked_deinit(&((struct leak_engine *)state)->unchecked);
    heap_profile_destroy(state);
}

const struct engine engine_leaks = {
    .name = "leaks",
    .rank = 41,
    .options = &leak_options,
    .state_size = sizeof(struct leak_engine),
    .claim = claim,
    .prepare = prepare,
    .attach = attach,
    .drain = heap_profile_drain,
    .set_paused = set_paused,
    .stop = stop,
    .exit_status = exit_status,
    .destroy = destroy,
};
