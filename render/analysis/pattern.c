#include "render/analysis/pattern.h"

#include <regex.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "formats/core/buffer.h"

struct pattern {
    const char *text;
    regex_t regex;
    atomic_bool used;
};

/* POSIX gives a backslash no meaning between brackets, so classes are spelled out there. */
static void translate_brackets(struct buffer *out, struct span *rest)
{
    bool dash = false;
    buffer_add_byte(out, '[');
    if (span_take(rest, SPAN("^")))
        buffer_add_byte(out, '^');
    size_t first = out->size;
    if (span_take(rest, SPAN("]")))
        buffer_add_byte(out, ']');
    while (rest->size && rest->data[0] != ']') {
        const char *class_end = span_starts_with(*rest, SPAN("[:")) ? span_find(*rest, SPAN(":]")) : NULL;
        if (span_take(rest, SPAN("\\d"))) {
            buffer_add(out, SPAN("0-9"));
        } else if (span_take(rest, SPAN("\\w"))) {
            buffer_add(out, SPAN("[:alnum:]_"));
        } else if (span_take(rest, SPAN("\\s"))) {
            buffer_add(out, SPAN("[:space:]"));
        } else if (span_take(rest, SPAN("\\-"))) {
            dash = true;
        } else if (span_take(rest, SPAN("\\]"))) {
            buffer_add_byte(out, ']');
            memmove(out->data + first + 1, out->data + first, out->size - first - 1);
            out->data[first] = ']';
        } else {
            span_take(rest, SPAN("\\"));
            size_t size = class_end ? (size_t)(class_end - rest->data) + 2 : 1;
            buffer_add(out, span_head(*rest, size));
            *rest = span_after(*rest, size);
        }
    }
    if (dash)
        buffer_add_byte(out, '-');
}

static void translate(struct buffer *out, struct span rest)
{
    while (rest.size) {
        if (span_take(&rest, SPAN("\\d"))) {
            buffer_add(out, SPAN("[0-9]"));
        } else if (span_take(&rest, SPAN("\\D"))) {
            buffer_add(out, SPAN("[^0-9]"));
        } else if (span_take(&rest, SPAN("(?:"))) {
            buffer_add_byte(out, '(');
        } else if (span_take(&rest, SPAN("["))) {
            translate_brackets(out, &rest);
        } else {
            /* glibc takes \< and \> for the ends of a word; in a C++ name they are meant as themselves. */
            if (span_starts_with(rest, SPAN("\\<")) || span_starts_with(rest, SPAN("\\>")))
                rest = span_after(rest, 1);
            size_t size = rest.data[0] == '\\' ? 2 : 1;
            buffer_add(out, span_head(rest, size));
            rest = span_after(rest, size);
        }
    }
}

struct pattern *pattern_create(const char *text, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer posix = {0};
    struct span rest = span_of(text);
    int flags = REG_EXTENDED | REG_NOSUB | (span_take(&rest, SPAN("(?i)")) ? REG_ICASE : 0);
    translate(&posix, rest);

    struct pattern *pattern = memory_alloc(1, sizeof *pattern);
    pattern->text = text;
    int problem = regcomp(&pattern->regex, buffer_text(&posix), flags);
    if (!problem)
        return pattern;
    char reason[128];
    regerror(problem, &pattern->regex, reason, sizeof reason);
    free(pattern);
    error_fill(error, EXIT_USAGE, 0, "'%s' is not a regular expression (%s); put \\ before a literal ( [ * + or ?",
               text, reason);
    return NULL;
}

void pattern_destroy(struct pattern *pattern)
{
    if (pattern)
        regfree(&pattern->regex);
    free(pattern);
}

enum answer {
    NOT_TRIED,
    MISSES,
    MATCHES,
};

static bool string_matches(const struct pattern *pattern, const struct profile *profile, uint8_t *answers, string_id id)
{
    if (id && answers[id] == NOT_TRIED)
        answers[id] = regexec(&pattern->regex, profile_string(profile, id).data, 0, NULL, 0) ? MISSES : MATCHES;
    return answers[id] == MATCHES;
}

void pattern_mark_frames(struct pattern *pattern, const struct profile *profile, enum pattern_scope scope,
                         uint8_t *marks, uint8_t bit)
{
    uint8_t *answers = memory_alloc(interner_count(&profile->strings), 1);
    for (frame_id id = 1; id < profile_frame_count(profile); id++) {
        const struct frame *frame = profile_frame(profile, id);
        if (string_matches(pattern, profile, answers, frame->name) ||
            (scope == PATTERN_NAMES_AND_PATHS &&
             (string_matches(pattern, profile, answers, frame->file) ||
              string_matches(pattern, profile, answers, profile_module(profile, frame->module)->path)))) {
            marks[id] |= bit;
            atomic_store(&pattern->used, true);
        }
    }
    free(answers);
}

void pattern_warn_if_unused(const struct pattern *pattern, const char *option, const struct diagnostics *diagnostics)
{
    if (!atomic_load(&pattern->used))
        diagnostics_warn(diagnostics, "--%s '%s' matches nothing; `render --to top` lists the names", option,
                         pattern->text);
}
