#include "formats/perf_script/frames.h"

#include "formats/names/name.h"
#include "formats/perf_script/frame_line.h"
#include "formats/text/words.h"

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

static bool is_wanted_comm(const char *wanted, struct span comm, struct span cleaned)
{
    return !wanted || span_equal(comm, span_of(wanted)) || span_equal(cleaned, span_of(wanted));
}

static void add_id(struct buffer *out, char separator, struct span id)
{
    buffer_add_byte(out, separator);
    buffer_add(out, id.size ? id : SPAN("?"));
}

struct known_root script_frames_root(struct script_frames *frames, struct script_batch *batch,
                                     const struct header_line *header)
{
    struct span comm = header->comm.size ? header->comm : SPAN(UNKNOWN_NAME);
    struct buffer *key = &frames->scratch;
    key->size = 0;
    buffer_add(key, comm);
    if (frames->options->root >= ROOT_PID)
        add_id(key, '-', header->pid);
    if (frames->options->root == ROOT_TID)
        add_id(key, '/', header->tid);
    memset(buffer_reserve(key, TEXT_CACHE_OVERREAD), 0, TEXT_CACHE_OVERREAD);

    bool is_new;
    struct known_root *root = text_cache_get(&frames->roots, buffer_span(key), sizeof *root, &is_new);
    if (is_new) {
        size_t start = batch->names.size;
        name_clean_command(&batch->names, buffer_span(key));
        struct span cleaned = span_head(span_after(buffer_span(&batch->names), start), comm.size);
        root->is_other_comm = !is_wanted_comm(frames->options->comm, comm, cleaned);
        root->frame = add_draft(frames, batch, (struct frame_draft){0});
    }
    return *root;
}

static void add_unknown_name(struct buffer *out, const struct frame_line *line, bool with_address)
{
    size_t start = out->size;
    buffer_add_byte(out, '[');
    buffer_add(out, line->module.size ? span_basename(line->module) : SPAN("unknown"));
    if (with_address)
        buffer_format(out, " <%.*s>", SPAN_ARGS(line->address));
    buffer_add_byte(out, ']');
    name_make_foldable(out, start);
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

static void set_position(struct frame_draft *draft, struct span source)
{
    struct span digits = take_last_while(&source, is_digit);
    uint64_t number;
    if (take_suffix(&source, SPAN(":")) && span_take_decimal(&digits, &number) && number && number <= UINT32_MAX) {
        draft->file = source;
        draft->frame.line = (uint32_t)number;
    }
}

static bool is_named(const struct read_options *options, struct span name)
{
    for (size_t i = 0; i < options->skip_after_count; i++)
        if (span_equal(name, span_of(options->skip_after[i])))
            return true;
    return false;
}

/* Appends the name, and says whether --skip-after has it. */
static bool add_name(struct buffer *out, const struct read_options *options, const struct frame_line *line,
                     struct span symbol, enum frame_kind mark)
{
    size_t start = out->size;
    /* perf-map-agent can add the marks itself. */
    if (mark == FRAME_JIT || mark == FRAME_INLINED)
        take_suffix(&symbol, mark == FRAME_JIT ? SPAN("_[j]") : SPAN("_[i]"));
    bool from_jit = frame_line_kind(line->module) == FRAME_JIT;
    if (span_equal(symbol, SPAN(UNKNOWN_NAME)))
        add_unknown_name(out, line, options->addrs);
    else
        name_clean(out, symbol, (options->no_demangle ? NAME_KEEP_MANGLED : 0) | (from_jit ? NAME_FROM_JIT : 0));
    bool ends_stack = is_named(options, symbol) || is_named(options, span_after(buffer_span(out), start));
    if (options->srcline)
        add_source(out, line->source);
    return ends_stack;
}

/* perf-map-agent names a compiled method with those inlined into it: "outer->inner->innermost". */
static struct span take_jvm_method(struct span *rest)
{
    struct span all = *rest, method = text_before(all, SPAN("->"));
    *rest = span_after(all, method.size + 2);
    bool is_arrow = method.size && rest->size && !is_blank(method.data[method.size - 1]) && !is_blank(rest->data[0]) &&
                    !span_ends_with(method, SPAN("operator")) && !span_starts_with(method, SPAN("RegExp"));
    if (!is_arrow)
        rest->size = 0;
    return is_arrow ? method : all;
}

static struct frame_draft draft_of(const struct read_options *options, const struct frame_line *line,
                                   enum frame_kind kind, uint64_t address)
{
    bool is_marked = (kind == FRAME_KERNEL && options->mark_kernel) || (kind == FRAME_JIT && options->mark_jit);
    struct frame_draft draft = {.frame.kind = is_marked ? kind : FRAME_NATIVE};
    if (!options->without_lines || !options->without_addresses)
        draft.module = line->module;
    if (!options->without_lines && !options->srcline)
        set_position(&draft, line->source);
    if (!options->without_addresses && line->module.size) {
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
        draft.frame.address = known->address - (variant == VARIANT_CALLER && known->address);
        known->ends_stack = add_name(&batch->names, frames->options, line, line->symbol, FRAME_NATIVE);
        add_draft(frames, batch, variant == VARIANT_EXPANDED ? plain : draft);
    }
    known->count = 1;
    known->has_variants = true;
}

struct known_line script_frames_learn(struct script_frames *frames, struct script_batch *batch, struct span text)
{
    const struct read_options *options = frames->options;
    struct frame_line line;
    if (!frame_line_parse(text, &line))
        return (struct known_line){0};
    enum frame_kind kind = frame_line_kind(line.module);
    struct known_line known = {.first = frames->count,
                               .is_inlined = line.is_inlined,
                               .is_kernel = kind == FRAME_KERNEL,
                               .has_brackets = line.has_brackets};
    span_take_hex(&(struct span){line.address.data, line.address.size}, &known.address);
    struct frame_draft draft = draft_of(options, &line, kind, known.address);
    if (options->look_up_inlined && kind == FRAME_NATIVE && span_starts_with(line.module, SPAN("/"))) {
        add_variants(frames, batch, &line, draft, &known);
        return known;
    }
    struct span rest = line.symbol;
    do {
        bool splits = kind == FRAME_JIT && known.count < UINT16_MAX - 1;
        struct span symbol = splits ? take_jvm_method(&rest) : rest;
        known.ends_stack |= add_name(&batch->names, options, &line, symbol, draft.frame.kind);
        add_draft(frames, batch, draft);
        known.count++;
        draft.frame.kind = FRAME_INLINED;
        rest.size = splits && !options->drop_inlined ? rest.size : 0;
    } while (rest.size);
    return known;
}
