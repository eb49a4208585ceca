/* The `decode` of aarch64. It knows every branch, and the effect of the instructions that can move an address in the
 * stack, or a return address, between registers and memory. */
#pragma once

#include "formats/core/arch/instruction.h"

bool aarch64_decode(struct span code, uint64_t address, struct instruction *instruction);
