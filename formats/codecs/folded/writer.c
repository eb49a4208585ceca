#include "formats/codecs/folded/writer.h"

#include <stdlib.h>

#include "formats/codecs/folded/frame_text.h"
#include "formats/codecs/folded/header.h"
#include "formats/codecs/folded/timeline_lines.h"
#include "formats/model/amount.h"
#include "formats/model/transform.h"
#include "formats/model/tree.h"

enum {
    FLUSH_SIZE = 256 << 10
};

struct writer {
    const struct profile *profile;
    struct interner texts; /* each frame's text and a ';', by frame id */
    struct buffer out;
    FILE *stream;
};

/* A stack stands twice in the order: as its own line, and as the block of its callees' lines. The two are not always
 * neighbours, since "f" < "f.cold" < "f;g". */
struct visit {
    uint32_t rank; /* odd for the block */
    stack_id stack;
    size_t prefix_size;
};

struct sort_key {
    struct span text;
    uint32_t index;
};

/* False where two frames are spelled alike, so that their ids no longer match. */
static bool spell_frames(struct interner *texts, const struct profile *profile)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    for (frame_id id = 1; id < profile_frame_count(profile); id++) {
        text.size = 0;
        frame_text_add(&text, profile, id);
        buffer_add_byte(&text, ';');
        if (interner_add(texts, buffer_span(&text)) != id)
            return false;
    }
    return true;
}

static void map_to_text(void *text, struct profile *into, const struct profile *from, frame_id id,
                        struct frame_list *out)
{
    ((struct buffer *)text)->size = 0;
    frame_text_add(text, from, id);
    ARRAY_PUSH(out, profile_add_named(into, buffer_span(text), FRAME_NATIVE));
}

/* A copy in which a frame is its text, and in which weight without any frame has one. */
static struct profile *create_spelled(const struct profile *profile)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    struct profile *spelled = profile_create();
    spelled->facts = profile->facts;
    stack_id *targets = profile_import_stacks(spelled, profile, map_to_text, &text);
    targets[ROOT_STACK] =
        profile_add_stack(spelled, ROOT_STACK, profile_add_named(spelled, SPAN(UNKNOWN_NAME), FRAME_NATIVE));
    profile_import_weights(spelled, profile, targets);
    free(targets);
    return spelled;
}

static void flush(struct writer *writer)
{
    if (writer->out.size)
        fwrite(writer->out.data, 1, writer->out.size, writer->stream);
    writer->out.size = 0;
}

/* The line's frames are in `out`, with a ';' after the last. */
static void end_line(struct writer *writer, uint64_t weight)
{
    writer->out.size -= writer->out.size > 0;
    buffer_add_byte(&writer->out, ' ');
    amount_add_exact(&writer->out, weight, profile_decimals(writer->profile));
    buffer_add_byte(&writer->out, '\n');
    if (writer->out.size >= FLUSH_SIZE)
        flush(writer);
}

static void write_in_time_order(struct writer *writer)
{
    struct frame_list path = {0};
    struct timeline_step run;
    for (size_t position = 0; profile_next_run(writer->profile, &position, &run);) {
        if (run.weight == 0)
            continue;
        for (stack_id id = run.stack; id != ROOT_STACK; id = profile_stack(writer->profile, id).parent)
            ARRAY_PUSH(&path, profile_stack(writer->profile, id).frame);
        while (path.count)
            buffer_add(&writer->out, interner_text(&writer->texts, path.items[--path.count]));
        end_line(writer, run.weight);
    }
    free(path.items);
}

static int compare_keys(const void *a, const void *b)
{
    return span_compare(((const struct sort_key *)a)->text, ((const struct sort_key *)b)->text);
}

/* At 2 * frame the rank of its text, and after it the rank of its text with the ';'. */
static uint32_t *rank_texts(const struct interner *texts)
{
    uint32_t count = 2 * interner_count(texts);
    struct sort_key *keys = memory_alloc(count, sizeof *keys);
    for (uint32_t i = 0; i < count; i++) {
        struct span text = interner_text(texts, i / 2);
        keys[i] = (struct sort_key){span_head(text, text.size - (i % 2 == 0)), i};
    }
    memory_sort(keys, count, sizeof *keys, compare_keys);
    uint32_t *ranks = memory_alloc(count, sizeof *ranks);
    for (uint32_t i = 0; i < count; i++)
        ranks[keys[i].index] = 2 * i + keys[i].index % 2;
    free(keys);
    return ranks;
}

static int compare_last_first(const void *a, const void *b)
{
    return COMPARE(((const struct visit *)b)->rank, ((const struct visit *)a)->rank);
}

static void write_sorted(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    CLEANUP(tree_deinit) struct tree tree;
    CLEANUP(buffer_deinit) struct buffer path = {0};
    tree_init(&tree, profile);
    uint32_t *ranks = rank_texts(&writer->texts);
    ARRAY(struct visit) pending = {0};
    ARRAY_PUSH(&pending, (struct visit){.rank = 1, .stack = ROOT_STACK});
    while (pending.count) {
        struct visit visit = pending.items[--pending.count];
        path.size = visit.prefix_size;
        buffer_add(&path, interner_text(&writer->texts, profile_stack(profile, visit.stack).frame));
        if (visit.rank % 2 == 0) {
            buffer_add(&writer->out, buffer_span(&path));
            end_line(writer, profile_weight(profile, visit.stack));
            continue;
        }
        size_t count, first = pending.count;
        const stack_id *children = tree_children(&tree, visit.stack, &count);
        for (size_t i = 0; i < count; i++) {
            const uint32_t *rank = &ranks[2 * profile_stack(profile, children[i]).frame];
            uint64_t weight = profile_weight(profile, children[i]);
            if (weight)
                ARRAY_PUSH(&pending, (struct visit){rank[0], children[i], path.size});
            if (tree.totals[children[i]] > weight)
                ARRAY_PUSH(&pending, (struct visit){rank[1], children[i], path.size});
        }
        memory_sort(pending.items + first, pending.count - first, sizeof *pending.items, compare_last_first);
    }
    free(pending.items);
    free(ranks);
}

bool folded_write(const struct profile *profile, FILE *stream, const struct diagnostics *diagnostics,
                  struct error *error)
{
    (void)diagnostics;
    struct writer writer = {.profile = profile, .stream = stream};
    struct profile *spelled = NULL;
    if (profile_weight(profile, ROOT_STACK) || !spell_frames(&writer.texts, profile)) {
        writer.profile = spelled = create_spelled(profile);
        interner_deinit(&writer.texts);
        spell_frames(&writer.texts, spelled);
    }
    bool valid = profile_check(writer.profile, error);
    if (valid) {
        if (profile->facts.has_header) {
            folded_header_add(&writer.out, profile);
            buffer_add_byte(&writer.out, '\n');
        }
        (profile->facts.time_order ? write_in_time_order : write_sorted)(&writer);
        flush(&writer);
        if (profile->facts.has_timeline)
            timeline_lines_write(writer.profile, stream);
        if (profile->facts.window)
            fputc('\n', stream);
    }
    buffer_deinit(&writer.out);
    interner_deinit(&writer.texts);
    profile_destroy(spelled);
    return valid;
}
