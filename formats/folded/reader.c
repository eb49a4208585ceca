/* Folded text: one stack a line, "main;parse;next 12". */
#include <inttypes.h>

#include "formats/folded/header.h"
#include "formats/folded/line.h"
#include "formats/folded/stack_parser.h"
#include "formats/folded/writer.h"
#include "formats/text/skipped.h"

static enum probe_answer probe(struct span prefix, bool whole)
{
    size_t stacks = 0, deep = 0, others = 0;
    struct span line, stack;
    struct folded_count count;
    while (span_take_field(&prefix, '\n', &line)) {
        enum folded_line_kind kind = folded_line_split(line, &stack, &count);
        if (kind == FOLDED_HEADER)
            return PROBE_CERTAIN;
        if (!whole && span_end(line) == span_end(prefix))
            break;
        if (kind == FOLDED_STACK && stack.size) {
            stacks++;
            deep += memchr(stack.data, ';', stack.size) != NULL;
        } else if (kind != FOLDED_BLANK && kind != FOLDED_COMMENT) {
            others++;
        }
    }
    return (deep && stacks * 4 > others) || stacks > others ? PROBE_WEAK : PROBE_NO;
}

static bool read_folded(struct input *input, struct profile *profile, const struct read_options *options,
                        struct error *error)
{
    CLEANUP(stack_parser_deinit) struct stack_parser parser = {.profile = profile};
    struct skipped_lines skipped = {0};
    struct span line, stack;
    struct folded_count count;
    bool in_window = false;
    while (input_line(input, &line)) {
        switch (folded_line_split(line, &stack, &count)) {
        case FOLDED_STACK:
            profile_add_fraction(profile, stack_parser_add(&parser, stack), count.digits, count.decimals, 0);
            break;
        case FOLDED_HEADER:
            if (options->on_window && !in_window && profile->facts.window)
                profile->facts = (struct profile_facts){0};
            if (!folded_header_parse(profile, line, error))
                return error_prefix(error, "line %" PRIu64, input_line_number(input));
            in_window = profile->facts.window != 0;
            break;
        case FOLDED_BLANK:
            if (in_window && options->on_window) {
                if (!options->on_window(options->window_context, profile, error))
                    return false;
                profile_clear_weights(profile);
            }
            in_window = false;
            break;
        case FOLDED_COMMENT:
            break;
        default:
            skipped_add(&skipped, input_line_number(input), line);
        }
    }
    skipped_report(&skipped, input, "folded stacks", options->diagnostics);
    return true;
}

const struct format format_folded = {
    .name = "folded",
    .summary = "folded stacks, one a line",
    .extensions = (const char *const[]){"folded", "collapsed", NULL},
    .traits = FORMAT_FOLDED | FORMAT_KEEPS_ORDER,
    .probe = probe,
    .read = read_folded,
    .write = folded_write,
};
