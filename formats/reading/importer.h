/* What a reader is given: its input, the sink for its samples, and the means to make frames. */
#pragma once

#include "formats/core/input.h"
#include "formats/core/text/skipped.h"
#include "formats/model/sink.h"
#include "formats/reading/options.h"

/* The entries (strings, functions, nodes, call edges, ...) of one file's tables that a reader will hold. */
#define LIMIT_TABLE_ENTRIES ((size_t)4000000)

/* PATH_MAX: more of a path cannot name a file, and is dropped. */
#define IMPORTED_PATH_BYTES 4096

enum name_style {
    NAMES_SYMBOLS,   /* from a compiler: mangled, or with argument lists */
    NAMES_FREE_TEXT, /* from a script engine */
    NAMES_FINAL,     /* from our own export: only what would break folded text is replaced */
};

struct importer {
    struct input *input;
    struct sink *sink;
    struct profile *profile; /* the sink's: for frames, stacks and facts. Weights go through the sink. */
    const struct frame_options *frames;
    unsigned threads; /* at least 1 */
    const struct diagnostics *diagnostics;
    struct error *error;
    enum name_style style; /* the reader's to set */
    struct buffer scratch;
    struct skipped_lines skipped; /* as reported */
};

/* As input_line. `*ended` says whether the line has its line end, without which it may have been cut. */
bool importer_next_line(struct importer *importer, struct span *line, bool *ended);
/* The cleaned name; UNKNOWN_NAME for an empty one. */
string_id importer_name(struct importer *importer, struct span symbol);
/* The name of code that has no symbol, such as "[libz.so.1]". `module` is its path, or empty. */
string_id importer_unknown_name(struct importer *importer, struct span module);
/* A frame with nothing but this name, such as TRUNCATED_NAME, below `parent`. */
stack_id importer_marker(struct importer *importer, stack_id parent, const char *name);
/* A line number as a frame holds it: 0 where it is out of range. */
uint32_t importer_line(int64_t line);
/* Whether a table may hold `count` entries. If not, the error names the limit and `what` they are. */
bool importer_may_hold(struct importer *importer, size_t count, const char *what);
/* Whether a stack may be this deep. If not, the error names the limit. */
bool importer_may_descend(struct importer *importer, size_t depth);

/* Always false: the error for a value or a sum beyond 64 bits. */
bool importer_overflow(struct importer *importer);
/* As sink_put. False, with the error set, once the profile has met a limit. */
bool importer_put(struct importer *importer, struct sample sample);

/* As skipped_report. If they are most of the input, and no option named its format, the caller then refuses it. */
void importer_report_skipped(struct importer *importer, const struct skipped_lines *skipped, const char *expected);
/* Warns that the input ends early. */
void importer_warn_cut(const struct importer *importer, const char *consequence);
