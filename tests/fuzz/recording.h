/* Replays a recording as fold does, for the two targets that damage one side of it. They run from the top of the tree.
 */
#pragma once

#include <stdlib.h>

#include "fold/replay/replay.h"
#include "formats/format.h"

#define RECORDINGS "tests/data/recordings"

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
    struct read_options read = {.threads = 1,
                                .sink = {.time_order = choice % 3 == 0, .root = choice % 5 ? ROOT_UNSTATED : ROOT_TID}};
    struct replay_options replay = {.symbols = &symbols, .advice = &advice};
    struct error error = {0};
    struct import import;
    bool fed = input && format_begin(&import, input, format_named("perf"), &read, &error) &&
               replay_recording(&import.importer, &replay);
    struct profile *profile = input ? format_end(&import, fed) : NULL;
    if (!profile && error.status == EXIT_DONE)
        abort();
    profile_destroy(profile);
    input_close(input);
}
