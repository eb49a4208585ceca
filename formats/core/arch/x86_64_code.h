/* The `decode` of x86-64, and of its 32-bit mode. It knows the length of every instruction, and the effect of those
 * that can move an address in the stack from one register to another. */
#pragma once

#include "formats/core/arch/instruction.h"

bool x86_64_decode(struct span code, uint64_t address, struct instruction *instruction);
bool i386_decode(struct span code, uint64_t address, struct instruction *instruction);
