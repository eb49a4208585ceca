/* The one function that turns a symbol, from any format, into a frame's name. */
#pragma once

#include "formats/core/buffer.h"

enum name_flag {
    NAME_KEEP_MANGLED = 1 << 0,
    /* From a JIT's symbol map or a script engine, where a name is free text or a JVM signature. */
    NAME_FROM_JIT = 1 << 1,
    NAME_KEEP_OCAML = 1 << 2,
};

/* Appends the name: C++, Rust, D and OCaml demangled, without argument list or Rust hash, and with `;` as `:` and line
 * breaks as spaces. A return type is left out when demangling, but stays where the symbol came as text, as in the
 * stackcollapse scripts. Cleaning a cleaned name changes nothing. Safe from any thread. */
void name_clean(struct buffer *out, struct span symbol, unsigned flags);
/* Appends a command's name as a first frame: spaces become `_`, and `;` becomes `:`. */
void name_clean_command(struct buffer *out, struct span command);
/* For a name put together by the caller: from `start` on, `;` becomes `:` and line breaks become spaces. */
void name_make_foldable(struct buffer *out, size_t start);
/* Appends what the stackcollapse scripts call code without a symbol: "[libz.so.1]", "[unknown]", "[unknown <5a10>]". */
void name_add_unknown(struct buffer *out, struct span module, struct span address);
/* JVM agents name a compiled method with those inlined into it: "outer->inner->innermost". Consumes the first. */
struct span name_take_jvm_method(struct span *rest);
