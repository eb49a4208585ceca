/* fold's command line. */
#pragma once

#include "fold/symbols/symbolizer.h"
#include "formats/core/options.h"
#include "formats/format.h"

struct input_flags {
    const char *format, *event, *comm, *state;
    struct time_range time;
    uint64_t snapshot, threads;
};

struct output_flags {
    const char *path, *weight_field, *frame_field;
    bool samples, pid, tid, no_comm, lines, instructions, no_inline, native, plain, header, timeline, pack;
    enum {
        ORDER_NAME,
        ORDER_TIME
    } order;
    double every;
};

struct script_flags {
    bool kernel, jit, all, addrs, look_up_inlined, context, srcline;
    struct option_texts skip_after;
};

struct symbol_flags {
    const char *symfs, *kallsyms, *binary;
    struct option_texts debug_dirs;
    bool debuginfod, no_demangle;
};

struct fold_flags {
    const struct options *options;
    const struct output_flags *output;
    const struct script_flags *script;
    const struct symbol_flags *symbols;
    const struct format *format; /* NULL to detect it */
    struct read_options read;
    const char *unfit_for_pairs; /* an option that was given, and that a paired recording cannot serve; or NULL */
};

extern const struct command fold_command;

/* Checks that the options go together. The result points into `options`. */
bool fold_flags_init(struct fold_flags *flags, const struct options *options, const struct diagnostics *diagnostics,
                     struct error *error);
struct symbolizer_options fold_flags_symbolizer_options(const struct fold_flags *flags);
