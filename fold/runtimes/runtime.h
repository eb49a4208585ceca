/* A runtime's row in fold puts the functions of a language among the native frames, between unwinding and naming. It
 * defines `const struct runtime runtime_NAME` and has a row in table/runtime_rows.def. What it knows comes from the
 * recording, and is not trusted. All functions are optional, and none is called under --native. */
#pragma once

#include "fold/symbols/advice.h"
#include "fold/unwind/unwinder.h"
#include "formats/recording/description.h"

/* What a row works with. It outlives the row's state. */
struct runtime_replay {
    const struct recording *recording;
    struct sites *sites; /* sites_of_function makes a row's frames */
    const struct symbolizer_options *symbols;
    const struct diagnostics *diagnostics;
    const char *input_name;
    struct advice *advice;
};

/* One sample, unwound. */
struct runtime_stack {
    const struct record *record;
    const struct address_space *space;
    /* The leaf first: a wait's label, the kernel's frames, then the program's. [truncated] and the command's name are
     * added later. */
    struct site_list *frames;
    enum stack_ending ending; /* a row may change it, as to ENDING_NO_WAY for a stack that has lost a caller */
};

struct runtime {
    size_t state_size; /* the table allocates `state`, zeroed */

    /* Every record but the samples, in time order. The row's own facts are among those of KIND_RUNTIME_FACT. */
    void (*take_record)(void *state, const struct runtime_replay *replay, const struct record *record);
    /* Before a sample is unwound: brings the generated code in its process's space up to date. Returns whether that has
     * changed. */
    bool (*add_code)(void *state, const struct runtime_replay *replay, const struct record *sample,
                     struct address_space *space);
    /* Adds and replaces frames. Returns whether the stack now has frames of this runtime. It is called for every sample
     * of every program, so it must turn down the others quickly. */
    bool (*splice)(void *state, const struct runtime_replay *replay, struct runtime_stack *stack);
    /* Whether a site in a binary is the interpreter's own. Those are left out of the stacks that `splice` took. */
    bool (*is_own)(void *state, const struct runtime_replay *replay, struct site *site);
    /* After the last record: says what was missed. */
    void (*finish)(void *state, const struct runtime_replay *replay);
    /* Releases what `state` holds. */
    void (*destroy)(void *state);
};
