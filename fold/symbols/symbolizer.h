/* The binaries of one input, and the naming of code in them. Names are worked out on other threads while the input is
 * still being read. All functions are called from one thread. */
#pragma once

#include "fold/symbols/locator.h"
#include "formats/model/transform.h"

struct symbolizer_options {
    struct search_options search;
    struct locator_options locator;
    const char *kallsyms;    /* --kallsyms, or NULL */
    const char *program;     /* --binary, or NULL */
    bool modules, addresses; /* whether frames keep these */
    bool lists_unnamed;      /* a file with unnamed frames becomes a module of the profile, to be named later */
    bool show_addresses;     /* a frame without a name shows its address, as with --addrs */
    unsigned threads;
};

struct symbolizer;

/* `options` outlives it. */
struct symbolizer *symbolizer_create(const struct symbolizer_options *options);
void symbolizer_destroy(struct symbolizer *symbolizer);

/* The one binary with this identity. When it is new, `*is_new` is set and the files at its path are offered to it, so
 * that they may be deleted afterwards. `is_program` marks the profile's main program, which --binary replaces. */
struct binary *symbolizer_binary(struct symbolizer *symbolizer, const struct binary_identity *identity, bool is_program,
                                 bool *is_new);
/* The files that the recording carries; its reader adds them. */
struct embedded_files *symbolizer_embedded(const struct symbolizer *symbolizer);
/* In the order of their coming; NULL after the last. */
struct binary *symbolizer_binary_at(const struct symbolizer *symbolizer, size_t index);
/* Opens the binary, and makes it one that is warned of. */
void symbolizer_use(struct symbolizer *symbolizer, struct binary *binary);
/* Says that this offset will be asked for, and opens the binary. */
void symbolizer_expect(struct symbolizer *symbolizer, struct binary *binary, uint64_t offset);
/* Finishes the work on all that is expected. Call it before the two functions below. */
void symbolizer_catch_up(struct symbolizer *symbolizer);
const struct location *symbolizer_locate(struct symbolizer *symbolizer, struct binary *binary, uint64_t offset);
/* Appends the frames at an offset, outermost first, and says whether the function has a name. */
bool symbolizer_add_frames(struct symbolizer *symbolizer, struct binary *binary, uint64_t offset, struct profile *into,
                           struct frame_list *out);
/* Whether two offsets give the same frames, as two calls in one function mostly do. */
bool symbolizer_looks_alike(struct symbolizer *symbolizer, struct binary *binary, uint64_t offset, uint64_t other);

/* Warns of the files that were needed and are missing, changed or untrusted. */
void symbolizer_warn(const struct symbolizer *symbolizer, const char *input_name,
                     const struct diagnostics *diagnostics);
