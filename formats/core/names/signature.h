/* Finding the name in a function's signature. Both results are parts of the argument. */
#pragma once

#include "formats/core/span.h"

/* Without the final argument list and what follows it. Brackets elsewhere stay: "(anonymous namespace)::f",
 * "A<(Mode)1>::operator()", "f(int)::{lambda(int)#1}::run", "main.(*T).Run". In `free_text`, such as a script engine's
 * names, a bracket after a space is no argument list. */
struct span signature_without_arguments(struct span signature, bool free_text);
/* "Ljava/io/File;::exists" without the L that marks a class in the JVM's descriptors. */
struct span signature_without_class_mark(struct span name, bool from_jit);
