/* Turns the lines of perf script's text into frames, as the options ask, once for each distinct line. */
#pragma once

#include "formats/codecs/perf_script/batch.h"
#include "formats/codecs/perf_script/header_line.h"
#include "formats/core/text/text_cache.h"
#include "formats/reading/codec.h"

/* One for each worker. Starts zeroed but for the first three. */
struct script_frames {
    const struct script_options *options;
    const struct frame_options *detail;
    enum root_kind root;
    struct text_cache lines, roots;
    struct buffer scratch;
    uint32_t count;
};

/* With `has_variants`, a line's frame is followed by two more. */
enum frame_variant {
    VARIANT_SAMPLED,  /* the address is the instruction's own */
    VARIANT_CALLER,   /* it is a return address */
    VARIANT_EXPANDED, /* the text has the inlined frames already */
};

struct known_line {
    uint64_t address;
    uint32_t first; /* its frames, outermost first */
    uint16_t count; /* 0 for a line that is no frame */
    bool is_inlined : 1, is_kernel : 1, has_variants : 1, has_brackets : 1;
    bool ends_stack : 1; /* named by --skip-after */
};

void script_frames_deinit(struct script_frames *frames);
/* Empties the batch, and forgets all frames if they take more than `budget` bytes. */
void script_frames_start_batch(struct script_frames *frames, struct script_batch *batch, size_t budget);
/* The number of the sample's first frame. */
uint32_t script_frames_root(struct script_frames *frames, struct script_batch *batch, const struct header_line *header);
/* `text` is as for frame_line_parse and text_cache_add. */
struct known_line script_frames_of(struct script_frames *frames, struct script_batch *batch, struct span text);

/* The same, by an id that text_cache_guess found in `lines`. */
static inline struct known_line script_frames_by_id(const struct script_frames *frames, uint32_t id)
{
    struct known_line known;
    memcpy(&known, text_cache_value(&frames->lines, id, sizeof known), sizeof known);
    return known;
}
