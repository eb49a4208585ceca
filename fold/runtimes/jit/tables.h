/* The unwind tables that a JIT gives with its code. */
#pragma once

#include "fold/runtimes/jit/code.h"

/* NULL where the code has none. */
const struct cfi_rule *tables_rule_at(struct code *code, const struct arch *arch, uint64_t offset);
