/* What the rows of runtimes that generate code share. Such a runtime's frames are on the native stack, which each
 * sample has copied. So it is enough to describe the code afterwards, at the end of the round.
 *
 * The row's state is a `struct follower`, and its prepare sets `kind`. */
#pragma once

#include "collect/runtimes/remote/memory.h"
#include "collect/runtimes/runtime.h"
#include "collect/stream/records.h"
#include "formats/core/interner.h"
#include "formats/recording/jit_code.h"

struct followed {
    pid_t pid;
    char *path;     /* of the mapping that drew attention to it */
    uint64_t since; /* the time of that mapping */
    uint64_t time;  /* of the sample at hand */
    uint64_t round;
    bool is_let_go;
    struct remote remote; /* forgets its pages in each round */
    struct follower *follower;
    const struct runtime_run *run;
    void *state; /* the kind's, zeroed */
};

struct follower_kind {
    size_t state_size;
    bool (*shows_runtime)(struct span path); /* of a mapping of code */
    /* Once a round, before the process's samples. The process may have ended. False lets it go. */
    bool (*visit)(struct followed *process);
    /* The words of a sample, its registers and stack among them. Optional. */
    void (*take_sample)(struct followed *process, const uint64_t *words, size_t count);
    /* At an exec or exit, and at the end of the run; after one visit at least. */
    void (*finish)(struct followed *process);
};

struct follower {
    const struct follower_kind *kind;
    bool has_set_variables; /* the row's to use */
    struct map processes;   /* by pid: struct followed * */
    struct buffer descriptions;
    struct interner notes;
    uint64_t round;
};

void follower_drain(void *state, const struct runtime_run *run);
bool follower_has_processes(const void *state);
void follower_destroy(void *state);

/* Whether a row should ask its runtime for what it needs, through the program's environment. */
bool follower_may_set_variables(const struct runtime_run *run);
/* Writes the draft for this process. One without a time gets that of the sample at hand. */
void followed_describe(struct followed *process, struct jit_draft *draft);
/* Says each text once a run. */
void followed_note(struct followed *process, const char *what, const char *reason);
