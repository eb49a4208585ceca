#include "formats/codecs/dumps/dump.h"

#include <stdlib.h>

#include "formats/core/limits.h"
#include "formats/core/names/name.h"
#include "formats/core/text/words.h"

void dump_init(struct dump *dump, struct importer *importer, const struct script_options *options)
{
    *dump =
        (struct dump){.importer = importer, .input = importer->input, .profile = importer->profile, .options = options};
    facts_set_event(&dump->profile->facts, SPAN(""), SPAN(UNIT_SAMPLES));
    dump->profile->facts.period = 1;
    dump->profile->facts.root = ROOT_NONE;
}

void dump_deinit(struct dump *dump)
{
    free(dump->frames.items);
    free(dump->roots.items);
    buffer_deinit(&dump->thread_name);
    buffer_deinit(&dump->name);
    buffer_deinit(&dump->line);
}

static bool is_escape_parameter(char byte)
{
    return byte >= '0' && byte <= '?';
}

/* Text copied from a terminal has colours, and text copied from a web page has no-break spaces. */
static struct span plain_line(struct span line, struct buffer *storage)
{
    line = without_byte_order_mark(line);
    if (!span_find(line, SPAN("\x1b")) && !span_find(line, SPAN("\xc2")))
        return without_trailing_blanks(line);
    storage->size = 0;
    while (line.size) {
        if (span_take(&line, SPAN("\xc2\xa0"))) {
            buffer_add_byte(storage, ' ');
            continue;
        }
        if (span_take(&line, SPAN("\x1b[")))
            take_while(&line, is_escape_parameter);
        else
            buffer_add_byte(storage, line.data[0]);
        line = span_after(line, 1);
    }
    return without_trailing_blanks(buffer_span(storage));
}

bool dump_next_line(struct dump *dump, struct span *line)
{
    bool ended;
    if (dump->overflow_line || !profile_check(dump->profile, &(struct error){0}) ||
        !importer_next_line(dump->importer, line, &ended))
        return false;
    dump->line_is_unended = !ended;
    *line = plain_line(*line, &dump->line);
    return true;
}

bool dump_take_line(struct span *rest, struct buffer *storage, struct span *line)
{
    if (!span_take_field(rest, '\n', line))
        return false;
    *line = plain_line(*line, storage);
    return true;
}

void dump_skip_line(struct dump *dump, struct span line)
{
    if (line.size && !is_comment(line))
        skipped_add(&dump->skipped, input_line_number(dump->input), line);
}

void dump_check_count(struct dump *dump, struct span text)
{
    if (consists_of(text, is_digit) && starts_with_huge_number(text))
        dump->overflow_line = input_line_number(dump->input);
}

void dump_add_frame(struct dump *dump, const struct dump_frame *frame)
{
    const struct script_options *options = dump->options;
    if (dump->is_ended || dump->frames.count > LIMIT_STACK_DEPTH)
        return;
    dump->name.size = 0;
    buffer_add(&dump->name, span_head(frame->symbol, frame->prefix_size));
    name_make_foldable(&dump->name, 0);
    if (frame->symbol.size)
        name_clean(&dump->name, span_after(frame->symbol, frame->prefix_size),
                   frame->name_flags | frame_options_name_flags(dump->importer->frames));
    else
        name_add_unknown(&dump->name, frame->module, options->addrs ? frame->address : SPAN(""));
    dump->is_ended = script_options_end_stack_at(options, buffer_span(&dump->name));

    struct frame made = {.name = profile_add_string(dump->profile, buffer_span(&dump->name)), .kind = frame->kind};
    struct span file;
    if (!dump->importer->frames->without_lines && split_position(frame->position, &file, &made.line))
        made.file = profile_add_string(dump->profile, file);
    ARRAY_PUSH(&dump->frames, profile_add_frame(dump->profile, &made));
}

void dump_add_root(struct dump *dump, struct span name)
{
    if (dump->importer->sink->options->root == ROOT_NONE || dump->roots.count > LIMIT_STACK_DEPTH)
        return;
    dump->name.size = 0;
    name_clean_command(&dump->name, name);
    ARRAY_PUSH(&dump->roots, profile_add_named(dump->profile, buffer_span(&dump->name), FRAME_NATIVE));
    dump->profile->facts.root = ROOT_UNSTATED;
}

void dump_set_thread(struct dump *dump, uint32_t pid, uint32_t tid, struct span name)
{
    dump->thread_name.size = 0;
    buffer_add(&dump->thread_name, name);
    dump->thread = (struct sample_thread){pid, tid, buffer_span(&dump->thread_name)};
}

void dump_drop_stack(struct dump *dump)
{
    dump->thread = (struct sample_thread){0};
    dump->frames.count = dump->roots.count = 0;
    dump->is_ended = false;
}

stack_id dump_take_stack(struct dump *dump)
{
    if (dump->frames.count + dump->roots.count == 0)
        dump_add_frame(dump, &(struct dump_frame){0});
    if (dump->is_ended)
        dump->roots.count = 0;
    for (size_t i = dump->frames.count; i > 0; i--)
        ARRAY_PUSH(&dump->roots, dump->frames.items[i - 1]);
    stack_id stack = profile_add_path(dump->profile, ROOT_STACK, dump->roots.items, dump->roots.count);
    dump_drop_stack(dump);
    return stack;
}

bool dump_put(struct dump *dump, struct sample sample)
{
    sample.thread = dump->thread;
    bool is_taken = sink_takes(dump->importer->sink, &sample);
    if (is_taken) {
        sample.stack = dump_take_stack(dump);
        sink_add(dump->importer->sink, &sample);
    }
    dump_drop_stack(dump);
    return is_taken;
}

bool dump_finish(struct dump *dump, const char *expected)
{
    if (dump->overflow_line)
        return error_set(dump->importer->error, "line %ju: the count overflows the limit of 64 bits",
                         (uintmax_t)dump->overflow_line);
    importer_report_skipped(dump->importer, &dump->skipped, expected);
    if (dump->line_is_unended)
        skipped_warn_unended(dump->input, dump->importer->diagnostics);
    return true;
}
