#include "formats/detection.h"

#include <elf.h>

#include "formats/foreign.h"
#include "formats/format.h"

/* A probe sees a prefix of one of these sizes however the bytes arrive, so a pipe and a file get the same answer. */
enum {
    FIRST_PREFIX = 64 << 10,
    PREFIX_GROWTH = 16,
    LAST_PREFIX = 16 << 20
};

enum {
    STRAY_CONTROLS = 64,
    BYTES_PER_CONTROL = 64
};

static bool is_control(unsigned char byte)
{
    return byte < '\t' || (byte > '\r' && byte < ' ' && byte != '\x1b');
}

/* A tenth of random bytes are control codes, and far more of a program's. Text may have a stray one, or a hole of
 * zeros that a crash left, so a run counts once. */
static bool is_binary(struct span bytes)
{
    size_t controls = 0;
    for (size_t i = 1; i < bytes.size; i++)
        controls += is_control(bytes.data[i]) && !is_control(bytes.data[i - 1]);
    return controls > STRAY_CONTROLS && controls > bytes.size / BYTES_PER_CONTROL;
}

static struct detection best_claim(struct span prefix, bool whole)
{
    /* One stack amid other lines is enough for a script's text, and a large binary file has that shape by chance. */
    bool needs_signature = is_binary(prefix);
    struct detection best = {0};
    for (const struct format *const *row = format_table(); *row && best.evidence < PROBE_CERTAIN; row++) {
        enum probe_answer answer = format_is_read(*row) && (*row)->probe ? (*row)->probe(prefix, whole) : PROBE_NO;
        if (needs_signature && answer < PROBE_CERTAIN && ((*row)->traits & FORMAT_SCRIPT_TEXT))
            continue;
        if (answer > best.evidence)
            best = (struct detection){*row, answer};
    }
    return best;
}

static struct detection find_claim(struct input *input, const struct foreign_format **foreign)
{
    /* A live stream may take long to fill a prefix, so a signature ends the wait. */
    struct span bytes = input_peek(input, 1);
    for (size_t seen = 0; bytes.size < FIRST_PREFIX && !input_is_in_memory(input) && seen < bytes.size;
         bytes = input_peek(input, seen + 1)) {
        struct detection claim = best_claim(bytes, false);
        if (claim.evidence == PROBE_CERTAIN)
            return claim;
        seen = bytes.size;
    }
    for (size_t size = FIRST_PREFIX;; size *= PREFIX_GROWTH) {
        bytes = input_peek(input, size + 1);
        struct detection claim = best_claim(span_head(bytes, size), bytes.size <= size);
        if (claim.evidence < PROBE_CERTAIN && size == FIRST_PREFIX)
            *foreign = foreign_format_of(span_head(bytes, size));
        if (*foreign)
            return (struct detection){0};
        if (claim.evidence >= PROBE_WEAK || bytes.size <= size || size >= LAST_PREFIX)
            return claim;
    }
}

static bool refuse_stray(const struct format *format, struct error *error)
{
    return error_set(error,
                     "this is not a profile in a known format: some lines look like %s input, but most do not; "
                     "--from %s reads those and skips the rest",
                     format->name, format->name);
}

struct detection detection_run(struct input *input, struct error *error)
{
    const struct foreign_format *foreign = NULL;
    struct detection claim = input_peek(input, 1).size ? find_claim(input, &foreign) : (struct detection){0};
    if (claim.evidence >= PROBE_WEAK)
        return claim;
    if (!input_check(input, error))
        return (struct detection){0};
    CLEANUP(buffer_deinit) struct buffer names = {0};
    format_add_names(&names);
    if (input_peek(input, 1).size == 0)
        error_set(error, "the input is empty, so there are no samples; see what the command that made it printed");
    else if (span_starts_with(input_peek(input, SELFMAG), SPAN(ELFMAG)))
        error_set(error, "this is a program, not a profile in a known format; to profile a program, run: "
                         "collect PROGRAM | fold | render > out.svg");
    else if (foreign)
        error_set(error, "this is %s, a format that is not read; %s", foreign->name, foreign->remedy);
    else if (claim.format)
        refuse_stray(claim.format, error);
    else
        error_set(error, "this is not a profile in a known format; these are read, and --from names one: %s",
                  buffer_text(&names));
    return (struct detection){0};
}

bool detection_confirm(struct detection detection, const struct input *input, const struct skipped_lines *skipped,
                       const struct diagnostics *diagnostics, struct error *error)
{
    if (skipped_is_most(skipped, input_offset(input)))
        return refuse_stray(detection.format, error);
    if (detection.evidence == PROBE_WEAK)
        diagnostics_warn(diagnostics,
                         "%s: assumed to be %s input, though nothing in it shows that it is a profile; if it is one, "
                         "--from %s says so",
                         input_name(input), detection.format->name, detection.format->name);
    return true;
}
