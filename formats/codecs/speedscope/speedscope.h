/* speedscope's JSON format. */
#pragma once

#include "formats/reading/codec.h"

#define SPEEDSCOPE_SCHEMA "https://www.speedscope.app/file-format-schema.json"

/* The values of a frame's "kind", a member that only flamepipe knows, by enum frame_kind. */
#define SPEEDSCOPE_KINDS "native", "kernel", "inlined", "jit", "python", "javascript", "jvm", "dotnet"
_Static_assert(COUNT_OF(((const char *[]){SPEEDSCOPE_KINDS})) == FRAME_KINDS, "each kind of frame needs a name");

bool speedscope_read(struct importer *importer);
bool speedscope_write(const struct profile *profile, FILE *stream, const struct diagnostics *diagnostics,
                      struct error *error);
