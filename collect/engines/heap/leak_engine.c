/* --leaks: the blocks that nothing points to when their process ends. */
#include <inttypes.h>

#include "collect/engines/heap/heap_profile.h"
#include "collect/target/launch.h"
#include "formats/model/amount.h"
#include "formats/model/facts.h"

struct leak_settings {
    bool enabled, lists_addresses, fails_on_leak;
};

struct leak_engine {
    struct heap_profile profile;
    const struct leak_settings *settings;
    bool has_leaks, is_program_checked;
};

#define FIELD(name) offsetof(struct leak_settings, name)
static const struct option_spec specs[] = {
    {"leaks", 0, OPTION_FLAG, FIELD(enabled), .help = "find the memory that is unreachable at exit", .common = true},
    {"leak-addresses", 0, OPTION_FLAG, FIELD(lists_addresses), .help = "list each leaked block on standard error"},
    {"fail-on-leak", 0, OPTION_FLAG, FIELD(fails_on_leak), .help = "exit with 3 if there is a leak"},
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
    struct diagnostics loud = *profile->link.run->diagnostics;
    loud.quiet = false;
    diagnostics_note(&loud, "leaked block 0x%" PRIx64 ": %" PRIu64 " bytes in %.*s (%" PRIu32 ")", leak->address,
                     leak->size, SPAN_ARGS(preload_link_name(image->name)), image->pid);
}

static enum start_result prepare(void *state, struct run *run, struct error *error)
{
    struct leak_engine *engine = state;
    engine->settings = options_values(run->options, &leak_options);
    engine->profile.on_leak = engine->settings->lists_addresses ? list_leak : NULL;
    struct preload_settings settings = {.mode = MODE_LEAKS, .heap_rate = 1};
    return heap_profile_prepare(&engine->profile, run, "leaks", settings, error);
}

static enum start_result attach(void *state, struct run *run, struct error *error)
{
    (void)run, (void)error;
    heap_profile_declare(state, events, COUNT_OF(events));
    return START_DONE;
}

static void add_tally(struct buffer *text, struct tally tally)
{
    amount_add(text, (double)tally.bytes, UNIT_BYTES, "");
    buffer_add(text, SPAN(" in "));
    amount_add_grouped(text, (double)tally.samples);
    buffer_add(text, tally.samples == 1 ? SPAN(" block") : SPAN(" blocks"));
}

static void warn_of_unchecked(const struct leak_engine *engine)
{
    const struct heap_sums *sums = &engine->profile.sums;
    const struct image *example = NULL;
    size_t count = 0;
    for (size_t i = 0; i < sums->images.count; i++) {
        const struct image *image = &sums->images.items[i];
        if (!image->is_checked && !image->has_called_exec && count++ == 0)
            example = image;
    }
    if (!example)
        return;
    CLEANUP(buffer_deinit) struct buffer who = {0};
    buffer_format(&who, "%.*s (%" PRIu32 ")", SPAN_ARGS(preload_link_name(example->name)), example->pid);
    if (count > 1)
        buffer_format(&who, " and %zu more", count - 1);
    diagnostics_warn(engine->profile.link.run->diagnostics,
                     "not checked for leaks: %s. A process is checked when it exits, not if it is killed, runs on, or "
                     "becomes a program without the library. What it held counts as inuse_space",
                     buffer_text(&who));
}

static void summarize(const struct leak_engine *engine, struct tally leaked)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_add(&text, engine->has_leaks ? SPAN("leaked ") : SPAN("no leaks"));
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
    const struct image *program = heap_sums_image_of(&profile->sums, (uint32_t)profile->link.run->target->child);
    struct tally leaked = heap_sums_total(&profile->sums, COLUMN_LEAKED);
    engine->is_program_checked = program && program->is_checked;
    engine->has_leaks = leaked.samples > 0;

    warn_of_unchecked(engine);
    if (engine->is_program_checked || engine->has_leaks)
        summarize(engine, leaked);
    if (engine->is_program_checked) {
        heap_profile_restate(profile, LEAK_SPACE, true, true);
        heap_profile_restate(profile, LEAK_OBJECTS, false, true);
    } else if (!engine->has_leaks) {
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
    return engine->settings->fails_on_leak && !engine->is_program_checked && status == 0 ? EXIT_COLLECT_FAILED : status;
}

const struct engine engine_leaks = {
    .name = "leaks",
    .manner = "leaks",
    .rank = 41,
    .options = &leak_options,
    .state_size = sizeof(struct leak_engine),
    .claim = claim,
    .prepare = prepare,
    .attach = attach,
    .drain = heap_profile_drain,
    .set_paused = heap_profile_set_paused,
    .stop = stop,
    .exit_status = exit_status,
    .destroy = heap_profile_destroy,
};
