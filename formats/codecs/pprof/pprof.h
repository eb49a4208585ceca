/* pprof's protobuf format. */
#pragma once

#include "formats/reading/codec.h"

/* The frames of one location: a function and those inlined into it. */
#define LIMIT_PPROF_INLINE_DEPTH ((size_t)1024)
/* One sample, location or other entry, which is decoded whole. */
#define LIMIT_PPROF_ENTRY_BYTES ((size_t)4 << 20)

bool pprof_read(struct importer *importer);
bool pprof_write(const struct profile *profile, FILE *stream, const struct diagnostics *diagnostics,
                 struct error *error);
/* Writes what `pprof -diff_base BEFORE AFTER -proto` would: the samples of `after`, and those of `before` negated and
 * labelled as the base. Both are own weights by stack id, in the profile's scale; its own weights are ignored. */
bool pprof_write_diff(const struct profile *profile, const uint64_t *before, const uint64_t *after, FILE *stream,
                      const struct diagnostics *diagnostics, struct error *error);
