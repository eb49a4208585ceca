/* Replays a recording as fold does, for the two targets that damage one side of it. They run from the top of the tree.
 */
#pragma once

#include <stdlib.h>

#include "fold/paired.h"
#include "fold/replay/replay.h"
#include "formats/format.h"

#define RECORDINGS "tests/data/recordings"

struct fuzz_reading {
    struct read_options read;
    struct replay_options replay;
};

static inline struct profile *fuzz_read_run(void *context, struct input *input, const struct diagnostics *unused,
                                            struct error *error)
{
    (void)unused;
    const struct fuzz_reading *reading = context;
    struct import import;
    bool fed = format_begin(&import, input, format_named("perf"), &reading->read, error) &&
               replay_recording(&import.importer, &reading->replay);
    return format_end(&import, fed);
}

static inline bool fuzz_read_pair(struct fuzz_reading *reading, struct input *input, struct error *error)
{
    CLEANUP(runs_deinit) struct runs runs = {0};
    reading->read = (struct read_options){.threads = 1};
    reading->replay.is_run_of_pair = true;
    if (!paired_read(input, fuzz_read_run, reading, &runs, &(struct diagnostics){.quiet = true}, error))
        return false;
    paired_match_commands(&runs);
    return true;
}

/* `program` stands in for the recorded one, or is NULL. --symfs keeps fold away from this machine's processes. */
static inline void fuzz_replay(struct input *input, const char *program, size_t choice)
{
    struct symbolizer_options symbols = {
        .search = {.symfs = RECORDINGS},
        .locator = {.inlined = true, .lines = true},
        .kallsyms = RECORDINGS "/tiny.c",
        .program = program,
        .modules = true,
        .addresses = choice % 2,
        .threads = 1,
    };
    struct advice advice = {0};
    struct fuzz_reading reading = {
        .read = {.threads = 1, .sink = {.time_order = choice % 3 == 0, .root = choice % 5 ? ROOT_UNSTATED : ROOT_TID}},
        .replay = {.symbols = &symbols, .symbolizer = symbolizer_create(&symbols), .advice = &advice}};
    struct error error = {0};
    bool done = false;
    if (input && paired_follows(input)) {
        done = fuzz_read_pair(&reading, input, &error);
    } else if (input) {
        struct profile *profile = fuzz_read_run(&reading, input, NULL, &error);
        done = profile != NULL;
        profile_destroy(profile);
    }
    if (!done && error.status == EXIT_DONE)
        abort();
    symbolizer_destroy(reading.replay.symbolizer);
    input_close(input);
}
