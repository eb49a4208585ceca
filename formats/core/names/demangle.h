/* Undoing what compilers do to names. Safe from any thread. */
#pragma once

#include "formats/core/buffer.h"

/* Appends a C++ or Rust symbol without its argument list and return type. False, with nothing appended, for others. */
bool demangle_symbol(struct buffer *out, struct span symbol);
/* The same for D and for OCaml. */
bool demangle_d(struct buffer *out, struct span symbol);
bool demangle_ocaml(struct buffer *out, struct span symbol);
/* Appends a Rust path that a C++ demangler has left half done, as "_$LT$T$u20$as$u20$a..B$GT$::f::h0123456789abcdef",
 * without its escapes and hash. False, with nothing appended, for other names. */
bool demangle_rust_path(struct buffer *out, struct span name);
