#include "formats/codecs/folded/frame_text.h"

#include "formats/core/text/words.h"

static const char marks[] = {[FRAME_KERNEL] = 'k',     [FRAME_INLINED] = 'i', [FRAME_JIT] = 'j',   [FRAME_PYTHON] = 'p',
                             [FRAME_JAVASCRIPT] = 's', [FRAME_JVM] = 'v',     [FRAME_DOTNET] = 'n'};

void frame_text_add(struct buffer *out, const struct profile *profile, frame_id id)
{
    const struct frame *frame = profile_frame(profile, id);
    size_t start = out->size;
    buffer_add(out, profile_string(profile, frame->name));
    if (frame->file)
        buffer_format(out, " (%.*s:%u)", SPAN_ARGS(profile_string(profile, frame->file)), frame->line);
    struct span module = span_basename(profile_string(profile, profile_module(profile, frame->module)->path));
    if (frame->has_address && module.size)
        buffer_format(out, " @%.*s+0x%jx", SPAN_ARGS(module), (uintmax_t)frame->address);
    if (frame->kind != FRAME_NATIVE)
        buffer_append(out, (char[]){'_', '[', marks[frame->kind], ']'}, 4);
    /* Paths do not pass through name_clean. */
    for (size_t i = start; i < out->size; i++)
        if (out->data[i] == ';' || out->data[i] == '\n')
            out->data[i] = out->data[i] == ';' ? ':' : ' ';
}

static enum frame_kind take_mark(struct span *text)
{
    if (text->size <= 4 || text->data[text->size - 1] != ']')
        return FRAME_NATIVE;
    for (enum frame_kind kind = FRAME_KERNEL; kind < FRAME_KINDS; kind++) {
        if (memcmp(span_end(*text) - 4, (char[]){'_', '[', marks[kind], ']'}, 4) == 0) {
            text->size -= 4;
            return kind;
        }
    }
    return FRAME_NATIVE;
}

/* Takes a number from the end, if it is spelled as we would write it and follows `lead`. Changes `text` even if not. */
static bool take_last_number(struct span *text, struct span lead, bool hex, uint64_t *value)
{
    struct span digits = hex ? take_last_while(text, is_hex_digit) : take_last_while(text, is_digit);
    if (!take_suffix(text, lead) || (digits.size > 1 && digits.data[0] == '0'))
        return false;
    return hex ? span_take_hex(&digits, value) : span_take_decimal(&digits, value);
}

static void take_address(struct profile *profile, struct span *text, struct frame *frame)
{
    struct span rest = *text;
    uint64_t address;
    if (!take_last_number(&rest, SPAN("+0x"), true, &address))
        return;
    for (size_t at = rest.size; at > 2 && rest.data[at - 1] != '/' && rest.data[at - 1] != '\0'; at--) {
        if (at < rest.size && rest.data[at - 1] == '@' && rest.data[at - 2] == ' ') {
            frame->module = profile_add_module(profile, span_after(rest, at), SPAN(""));
            frame->address = address;
            frame->has_address = true;
            text->size = at - 2;
            return;
        }
    }
}

static void take_position(struct profile *profile, struct span *text, struct frame *frame)
{
    if (!span_ends_with(*text, SPAN(")")))
        return;
    struct span rest = span_head(*text, text->size - 1);
    uint64_t line;
    if (!take_last_number(&rest, SPAN(":"), false, &line) || line > UINT32_MAX)
        return;
    for (size_t at = rest.size, depth = 1; at > 2 && depth && rest.data[at - 1] != '\0'; at--) {
        depth += (size_t)((rest.data[at - 1] == ')') - (rest.data[at - 1] == '('));
        if (depth == 0 && at < rest.size && rest.data[at - 2] == ' ') {
            frame->file = profile_add_string(profile, span_after(rest, at));
            frame->line = (uint32_t)line;
            text->size = at - 2;
        }
    }
}

frame_id frame_text_parse(struct profile *profile, struct span text)
{
    struct frame frame = {.kind = take_mark(&text)};
    take_address(profile, &text, &frame);
    take_position(profile, &text, &frame);
    frame.name = profile_add_string(profile, text);
    return profile_add_frame(profile, &frame);
}
