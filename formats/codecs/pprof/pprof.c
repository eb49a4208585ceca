#include "formats/codecs/pprof/pprof.h"

#include "formats/codecs/pprof/wire.h"

enum {
    HIGHEST_PLAUSIBLE_FIELD = 31
};

static bool is_message(struct span bytes)
{
    struct cursor cursor = cursor_over(bytes);
    struct wire_field field;
    while (wire_next(&cursor, &field))
        if (field.number > HIGHEST_PLAUSIBLE_FIELD)
            return false;
    return !cursor.failed;
}

/* The format has no signature, and its fields come in any order. But an entry starts with its first field, whose tag
 * is a backspace, or it is a sample, whose own tag is a control byte too; text has neither. */
static enum probe_answer probe(struct span prefix, bool whole)
{
    (void)whole;
    struct cursor cursor = cursor_over(prefix);
    struct wire_field field;
    enum probe_answer answer = PROBE_NO;
    while (wire_next(&cursor, &field)) {
        if (field.number > HIGHEST_PLAUSIBLE_FIELD || (field.number <= FIELD_STRING && field.type != WIRE_BYTES))
            return PROBE_NO;
        if (field.number >= FIELD_STRING)
            continue;
        if (!is_message(field.bytes))
            return PROBE_NO;
        if (span_starts_with(field.bytes, SPAN("\b")) || (field.number == FIELD_SAMPLE && field.bytes.size))
            answer = PROBE_LIKELY;
    }
    return answer;
}

static const char *const extensions[] = {"pprof", "pb.gz", "pb", NULL};

const struct format format_pprof = {
    .name = "pprof",
    .summary = "pprof's protobuf, as Go and others write it",
    .extensions = extensions,
    .traits = FORMAT_BINARY | FORMAT_HAS_SEVERAL_VALUES,
    .probe = probe,
    .read = pprof_read,
    .write = pprof_write,
};
