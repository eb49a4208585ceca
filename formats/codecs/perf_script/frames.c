#include "formats/codecs/perf_script/frames.h"

#include "formats/codecs/perf_script/frame_line.h"
#include "formats/core/names/name.h"

#include "formats/core/text/words.h"

void script_frames_deinit(struct script_frames *frames)
{
    text_cache_deinit(&frames->lines);
    text_cache_deinit(&frames->roots);
    buffer_deinit(&frames->scratch);
    frames->count = 0;
}

void script_frames_start_batch(struct script_frames *frames, struct script_batch *batch, size_t budget)
{
    batch->drafts.count = batch->names.size = batch->frames.count = batch->samples.count = 0;
    batch->skipped = (struct skipped_lines){0};
    batch->lost = 0;
    batch->renumbers = text_cache_bytes(&frames->lines) + text_cache_bytes(&frames->roots) > budget;
    if (batch->renumbers)
        script_frames_deinit(frames);
}

/* Its name is what was appended to the batch's names since the last draft. */
static uint32_t add_draft(struct script_frames *frames, struct script_batch *batch, struct frame_draft draft)
{
    draft.name_end = batch->names.size;
    ARRAY_PUSH(&batch->drafts, draft);
    return frames->count++;
}

static void add_id(struct buffer *out, char separator, struct span id)
{
    buffer_add_byte(out, separator);
    buffer_add(out, id.size ? id : SPAN("?"));
}

uint32_t script_frames_root(struct script_frames *frames, struct script_batch *batch, const struct header_line *header)
{
    struct span comm = header->comm.size ? header->comm : SPAN(UNKNOWN_NAME);
    struct buffer *key = &frames->scratch;
    key->size = 0;
    buffer_add(key, comm);
    if (frames->root >= ROOT_PID)
        add_id(key, '-', header->pid);
    if (frames->root == ROOT_TID)
        add_id(key, '/', header->tid);
    memset(buffer_reserve(key, TEXT_CACHE_OVERREAD), 0, TEXT_CACHE_OVERREAD);

    bool is_new;
    uint32_t id = text_cache_add(&frames->roots, buffer_span(key), sizeof(uint32_t), &is_new);
    uint32_t *root = text_cache_value(&frames->roots, id, sizeof *root);
    if (is_new) {
        name_clean_command(&batch->names, buffer_span(key));
        *root = add_draft(frames, batch, (struct frame_draft){0});
    }
    return *root;
}

/* ":cart.c:17", or ":libc.so.6" for "libc.so.6[9b2c0]", as stackcollapse-perf.pl has it. */
static void add_source(struct buffer *out, struct span source)
{
    if (span_ends_with(source, SPAN("]")))
        source = text_before(source, SPAN("["));
    size_t start = out->size;
    if (source.size)
        buffer_format(out, ":%.*s", SPAN_ARGS(source));
    name_make_foldable(out, start);
}

/* Appends the name, and says whether --skip-after has it. */
static bool add_name(struct buffer *out, const struct script_frames *frames, const struct frame_line *line,
                     struct span symbol, enum frame_kind mark)
{
    const struct script_options *options = frames->options;
    size_t start = out->size;
    /* perf-map-agent can add the marks itself. */
    if (mark == FRAME_JIT || mark == FRAME_INLINED)
        take_suffix(&symbol, mark == FRAME_JIT ? SPAN("_[j]") : SPAN("_[i]"));
    bool from_jit = frame_line_kind(line->module) == FRAME_JIT;
    /* Text without offsets is mostly an old perf's, and is held to what stackcollapse-perf.pl makes of it. */
    unsigned flags = (from_jit ? NAME_FROM_JIT : 0) | (line->has_offset ? 0 : NAME_KEEP_OCAML);
    if (span_equal(symbol, SPAN(UNKNOWN_NAME)))
        name_add_unknown(out, line->module, options->addrs ? line->address : SPAN(""));
    else
        name_clean(out, symbol, frame_options_name_flags(frames->detail) | flags);
    bool ends_stack = script_options_end_stack_at(options, symbol) ||
                      script_options_end_stack_at(options, span_after(buffer_span(out), start));
    if (options->srcline)
        add_source(out, line->source);
    return ends_stack;
}

static struct frame_draft draft_of(const struct script_frames *frames, const struct frame_line *line,
                                   enum frame_kind kind, uint64_t address)
{
    const struct script_options *options = frames->options;
    bool is_marked = (kind == FRAME_KERNEL && options->mark_kernel) || (kind == FRAME_JIT && options->mark_jit);
    struct frame_draft draft = {.frame.kind = is_marked ? kind : FRAME_NATIVE};
    if (!frames->detail->without_lines || !frames->detail->without_addresses)
        draft.module = line->module;
    if (!frames->detail->without_lines && !options->srcline)
        split_position(line->source, &draft.file, &draft.frame.line);
    if (!frames->detail->without_addresses && line->module.size) {
        draft.frame.address = address;
        draft.frame.has_address = true;
    }
    return draft;
}

static void add_variants(struct script_frames *frames, struct script_batch *batch, const struct frame_line *line,
                         struct frame_draft plain, struct known_line *known)
{
    struct frame_draft draft = plain;
    draft.module = line->module;
    draft.frame.lookup = LOOKUP_INLINED;
    draft.frame.has_address = true;
    for (enum frame_variant variant = VARIANT_SAMPLED; variant <= VARIANT_EXPANDED; variant++) {
        bool steps_back = variant == VARIANT_CALLER && known->address;
        draft.frame.address = known->address - steps_back;
        if (line->has_offset && line->offset < UINT32_MAX)
            draft.frame.byte_of_function = (uint32_t)line->offset + 1 - steps_back;
        known->ends_stack = add_name(&batch->names, frames, line, line->symbol, FRAME_NATIVE);
        add_draft(frames, batch, variant == VARIANT_EXPANDED ? plain : draft);
    }
    known->count = 1;
    known->has_variants = true;
}

static struct known_line draft_frames(struct script_frames *frames, struct script_batch *batch, struct span text)
{
    const struct script_options *options = frames->options;
    struct frame_line line;
    if (!frame_line_parse(text, &line))
        return (struct known_line){0};
    enum frame_kind kind = frame_line_kind(line.module);
    struct known_line known = {.first = frames->count,
                               .is_inlined = line.is_inlined,
                               .is_kernel = kind == FRAME_KERNEL,
                               .has_brackets = line.has_brackets};
    span_take_hex(&(struct span){line.address.data, line.address.size}, &known.address);
    struct frame_draft draft = draft_of(frames, &line, kind, known.address);
    if (options->look_up_inlined && kind == FRAME_NATIVE && span_starts_with(line.module, SPAN("/"))) {
        add_variants(frames, batch, &line, draft, &known);
        return known;
    }
    struct span rest = line.symbol;
    do {
        bool splits = kind == FRAME_JIT && known.count < UINT16_MAX - 1;
        struct span symbol = splits ? name_take_jvm_method(&rest) : rest;
        known.ends_stack |= add_name(&batch->names, frames, &line, symbol, draft.frame.kind);
        add_draft(frames, batch, draft);
        known.count++;
        draft.frame.kind = FRAME_INLINED;
        rest.size = splits && !options->drop_inlined ? rest.size : 0;
    } while (rest.size);
    return known;
}

struct known_line script_frames_of(struct script_frames *frames, struct script_batch *batch, struct span text)
{
    bool is_new;
    uint32_t id = text_cache_add(&frames->lines, text, sizeof(struct known_line), &is_new);
    if (is_new) {
        struct known_line known = draft_frames(frames, batch, text);
        memcpy(text_cache_value(&frames->lines, id, sizeof known), &known, sizeof known);
    }
    return script_frames_by_id(frames, id);
}
