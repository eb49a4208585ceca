/* Writes one sampled profile. */
#include <stdlib.h>

#include "formats/codecs/speedscope/speedscope.h"
#include "formats/core/text.h"
#include "formats/core/version.h"
#include "formats/exchange/note.h"
#include "formats/model/amount.h"
#include "formats/model/transform.h"
#include "formats/model/tree.h"

enum {
    FLUSH_BYTES = 1 << 16
};

struct writer {
    struct profile *profile;
    FILE *stream;
    struct buffer out;
    ARRAY(struct timeline_step) steps;
};

static void flush(struct writer *writer, size_t above)
{
    if (writer->out.size > above) {
        fwrite(writer->out.data, 1, writer->out.size, writer->stream);
        writer->out.size = 0;
    }
}

/* speedscope tells frames apart by their index, so those that would look the same there must become one. */
static void keep_what_shows(void *context, struct profile *into, const struct profile *from, frame_id id,
                            struct frame_list *out)
{
    (void)context;
    const struct frame *frame = profile_frame(from, id);
    struct frame shown = {.name = frame->name, .file = frame->file, .line = frame->line, .kind = frame->kind};
    ARRAY_PUSH(out, profile_import_frame(into, from, &shown));
}

/* Without a timeline, the tree's order keeps the stacks that share callers side by side in the "Time Order" view. */
static void order_stacks(struct writer *writer)
{
    size_t count = 0;
    for (struct timeline_step run; profile_next_run(writer->profile, &count, &run);)
        ARRAY_PUSH(&writer->steps, run);
    if (count)
        return;
    struct tree tree;
    tree_init(&tree, writer->profile);
    ARRAY(stack_id) pending = {0};
    ARRAY_PUSH(&pending, ROOT_STACK);
    while (pending.count) {
        stack_id stack = pending.items[--pending.count];
        if (profile_weight(writer->profile, stack))
            ARRAY_PUSH(&writer->steps,
                       (struct timeline_step){.stack = stack, .weight = profile_weight(writer->profile, stack)});
        const stack_id *children = tree_children(&tree, stack, &count);
        while (count)
            ARRAY_PUSH(&pending, children[--count]);
    }
    free(pending.items);
    tree_deinit(&tree);
}

static void add_text_member(struct buffer *out, const char *key, struct span text)
{
    buffer_format(out, ",\"%s\":", key);
    text_add_json(out, text);
}

static void write_head(struct writer *writer)
{
    const struct profile_facts *facts = &writer->profile->facts;
    buffer_add(&writer->out, SPAN("{\"$schema\":\"" SPEEDSCOPE_SCHEMA "\",\"exporter\":\"flamepipe@" FLAMEPIPE_VERSION
                                  "\",\"activeProfileIndex\":0"));
    if (facts->command[0])
        add_text_member(&writer->out, "name", span_of(facts->command));
    CLEANUP(buffer_deinit) struct buffer note = {0};
    note_add(&note, facts);
    add_text_member(&writer->out, "flamepipe", buffer_span(&note));
}

static void write_frames(struct writer *writer)
{
    static const char *const kinds[] = {SPEEDSCOPE_KINDS};
    struct buffer *out = &writer->out;
    buffer_add(out, SPAN(",\n\"shared\":{\"frames\":["));
    for (frame_id id = 1; id < profile_frame_count(writer->profile); id++) {
        const struct frame *frame = profile_frame(writer->profile, id);
        buffer_add(out, id > 1 ? SPAN(",\n{\"name\":") : SPAN("\n{\"name\":"));
        text_add_json(out, profile_string(writer->profile, frame->name));
        if (frame->file)
            add_text_member(out, "file", profile_string(writer->profile, frame->file));
        if (frame->line)
            buffer_format(out, ",\"line\":%u", frame->line);
        if (frame->kind != FRAME_NATIVE)
            add_text_member(out, "kind", span_of(kinds[frame->kind]));
        buffer_add_byte(out, '}');
        flush(writer, FLUSH_BYTES);
    }
    buffer_add(out, SPAN("]}"));
}

static void write_samples(struct writer *writer)
{
    struct buffer *out = &writer->out;
    struct frame_list path = {0};
    for (size_t i = 0; i < writer->steps.count; i++) {
        for (stack_id at = writer->steps.items[i].stack; at != ROOT_STACK;
             at = profile_stack(writer->profile, at).parent)
            ARRAY_PUSH(&path, profile_stack(writer->profile, at).frame);
        buffer_add(out, i ? SPAN(",\n[") : SPAN("\n["));
        while (path.count) {
            buffer_add_decimal(out, path.items[--path.count] - 1);
            if (path.count)
                buffer_add_byte(out, ',');
        }
        buffer_add_byte(out, ']');
        flush(writer, FLUSH_BYTES);
    }
    free(path.items);
}

static void write_profile(struct writer *writer)
{
    const struct profile_facts *facts = &writer->profile->facts;
    unsigned decimals = profile_decimals(writer->profile);
    bool known_unit = strcmp(facts->unit, UNIT_NANOSECONDS) == 0 || strcmp(facts->unit, UNIT_BYTES) == 0;
    struct buffer *out = &writer->out;
    buffer_add(out, SPAN(",\n\"profiles\":[{\"type\":\"sampled\""));
    add_text_member(out, "name", span_of(facts->event[0] ? facts->event : "profile"));
    add_text_member(out, "unit", span_of(known_unit ? facts->unit : "none"));
    buffer_add(out, SPAN(",\"startValue\":0,\"endValue\":"));
    amount_add_exact(out, profile_total_weight(writer->profile), decimals);
    buffer_add(out, SPAN(",\"samples\":["));
    write_samples(writer);
    buffer_add(out, SPAN("],\n\"weights\":["));
    for (size_t i = 0; i < writer->steps.count; i++) {
        if (i)
            buffer_add_byte(out, ',');
        amount_add_exact(out, writer->steps.items[i].weight, decimals);
        flush(writer, FLUSH_BYTES);
    }
    buffer_add(out, SPAN("]}]}\n"));
}

bool speedscope_write(const struct profile *profile, FILE *stream, const struct diagnostics *diagnostics,
                      struct error *error)
{
    (void)diagnostics;
    struct writer writer = {.profile = profile_map_frames(profile, keep_what_shows, NULL), .stream = stream};
    bool mapped = profile_check(writer.profile, error);
    if (mapped) {
        order_stacks(&writer);
        write_head(&writer);
        write_frames(&writer);
        write_profile(&writer);
        flush(&writer, 0);
    }
    free(writer.steps.items);
    buffer_deinit(&writer.out);
    profile_destroy(writer.profile);
    return mapped;
}
