/* What one of HotSpot's Method objects says of itself. */
#pragma once

#include "collect/runtimes/jvm/structures.h"

struct method_line {
    uint32_t bytecode, line;
};

/* Starts zeroed. */
struct method {
    struct buffer name; /* "java/util/HashMap.get" */
    struct buffer file; /* "java/util/HashMap.java", or empty */
    uint64_t bytecodes;
    ARRAY(struct method_line) lines; /* in the order of the bytecodes */
};

/* False if there is no method at the address. */
bool method_read(struct method *method, const struct jvm_layout *layout, struct remote *remote, uint64_t address);
void method_deinit(struct method *method);
/* 0 where it is not known. */
uint32_t method_line_at(const struct method *method, uint32_t bytecode);
