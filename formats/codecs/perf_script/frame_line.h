/* One frame in perf script's text, and the source line that may follow it. All but the address may be missing:
 *
 *     ADDRESS SYMBOL+0xOFFSET (MODULE)
 *       FILE:LINE (inlined)
 */
#pragma once

#include "formats/model/profile.h"

struct frame_line {
    struct span address;
    struct span symbol; /* UNKNOWN_NAME where there is none */
    struct span module; /* empty where there is none */
    struct span source;
    uint64_t offset; /* from the symbol */
    bool has_offset;
    bool has_brackets; /* a module or "(inlined)" */
    bool is_inlined;
};

/* `text` is a frame's line, or that and its source line. False if it is no frame. */
bool frame_line_parse(struct span text, struct frame_line *frame);
bool frame_line_is_source(struct span line);
/* The frame that a sample without a call chain has among the other fields of its payload. Empty if there is none. */
struct span frame_line_in_payload(struct span payload);
/* Whether the line holds only fields that perf prints after the frames, such as registers or source code. */
bool frame_line_is_trailer(struct span line);
/* Native, kernel or JIT. */
enum frame_kind frame_line_kind(struct span module);
