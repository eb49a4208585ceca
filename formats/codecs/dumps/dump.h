/* What the readers of debuggers' and tracers' stack dumps share. All of those print a stack from its leaf. */
#pragma once

#include "formats/core/text/skipped.h"
#include "formats/model/transform.h"
#include "formats/reading/codec.h"

struct dump {
    struct importer *importer;
    struct input *input;
    struct profile *profile;
    const struct script_options *options;
    struct frame_list frames;    /* of the stack being read, from the leaf */
    struct frame_list roots;     /* what it is filed under, such as a command's name, outermost first */
    bool is_ended;               /* by --skip-after */
    bool line_is_unended;        /* the latest has no LF */
    uint64_t overflow_line;      /* of a count beyond 64 bits, which ends the reading */
    struct sample_thread thread; /* of the stack being read; its name is in `thread_name` */
    struct buffer thread_name, name, line;
    struct skipped_lines skipped;
};

struct dump_frame {
    struct span symbol; /* empty where it has none */
    struct span module, address;
    struct span position; /* "FILE:LINE" */
    unsigned name_flags;
    enum frame_kind kind;
    size_t prefix_size; /* of the symbol: kept as it is, as the "libc.so.1`" of DTrace */
};

void dump_init(struct dump *dump, struct importer *importer, const struct script_options *options);
void dump_deinit(struct dump *dump);

/* The next line, without blanks at its end or a terminal's colours. */
bool dump_next_line(struct dump *dump, struct span *line);
/* The same for a probe, from `rest`. `storage` holds it where colours were removed. */
bool dump_take_line(struct span *rest, struct buffer *storage, struct span *line);
/* Counts the line that was read last as skipped, unless it is blank or a comment. */
void dump_skip_line(struct dump *dump, struct span line);

/* Fails the dump if `text` is a whole number beyond 64 bits, which must not pass for a name or a stray line. */
void dump_check_count(struct dump *dump, struct span text);

void dump_add_frame(struct dump *dump, const struct dump_frame *frame);
void dump_add_root(struct dump *dump, struct span name);
/* Holds until the stack ends. An id is 0 where it is not known. */
void dump_set_thread(struct dump *dump, uint32_t pid, uint32_t tid, struct span name);
/* Ends the stack. One that has neither frames nor roots is UNKNOWN_NAME. */
stack_id dump_take_stack(struct dump *dump);
void dump_drop_stack(struct dump *dump);
/* Ends the stack, and gives it to the sink as that of `sample`, with its thread. Returns whether it was taken. */
bool dump_put(struct dump *dump, struct sample sample);

/* Reports the skipped lines. Fails after a count beyond 64 bits. */
bool dump_finish(struct dump *dump, const char *expected);
