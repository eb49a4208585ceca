/* The options that say how often to sample and how to take a stack, which all engines share. */
#pragma once

#include "formats/core/options.h"
#include "formats/recording/writer.h"

#define SAMPLING_DEFAULT_FREQUENCY 999

enum call_graph_method {
    CALL_GRAPH_DWARF, /* registers and a copy of the stack */
    CALL_GRAPH_FP,
    CALL_GRAPH_LBR,
    CALL_GRAPH_NONE, /* samples have no field for a chain, as perf2bolt needs them */
};

struct call_graph {
    enum call_graph_method method;
    uint32_t stack_bytes; /* 0 unless the user chose: take up to PERF_RECORD_MAX_SIZE */
};

struct sampling {
    uint64_t frequency; /* 0 unless the user chose */
    struct call_graph call_graph;
    bool wants_stacks; /* perf's -g, which people type from habit; stacks are taken either way */
    bool has_twin;     /* no option: another collect of this user samples at once, and must do so in the same way */
};

extern const struct option_group sampling_options;

/* Adds to an attr from perf_attr_init what a stack copy needs: REGS_USER with the host's arch_perf_mask, STACK_USER,
 * and the bits without which perf does not unwind. */
void sampling_add_stack_copy(const struct sampling *sampling, struct perf_event_attr *attr);
/* Adds what --call-graph lbr needs. */
void sampling_add_branch_stack(struct perf_event_attr *attr);
/* For a walk along frame pointers, which passes over a leaf's caller where that is in a link register. */
void sampling_add_link_register(struct perf_event_attr *attr);
