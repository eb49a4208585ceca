/* Every way into each function of one binary, from a pass over all its code and data. */
#pragma once

#include "fold/symbols/binary.h"
#include "formats/core/arch/arch.h"

#define NO_FUNCTION UINT32_MAX

struct code_graph_edge {
    uint64_t offset; /* of the last byte of a call; 0 for a jump, which leaves no frame */
    uint32_t from;   /* the function that holds it */
    uint32_t next;   /* the next edge into the same function; 0 after the last */
};

struct code_graph_function {
    uint64_t address; /* it reaches to the next function */
    uint32_t first_edge;
    bool is_open; /* its address is taken or exported, so that anything may call it */
    bool is_gap;  /* between the known functions; mostly filler */
};

struct code_graph {
    const struct elf_file *file;
    ARRAY(struct code_graph_function) functions;
    ARRAY(struct code_graph_edge) edges;
};

/* The binary's file has been found, and `arch` has `decode`. */
void code_graph_init(struct code_graph *graph, struct binary *binary, const struct arch *arch);
void code_graph_deinit(struct code_graph *graph);
/* The index of the function around an offset, or NO_FUNCTION. */
uint32_t code_graph_function_at(const struct code_graph *graph, uint64_t offset);
