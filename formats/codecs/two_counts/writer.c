#include <stdlib.h>

#include "formats/codecs/folded/header.h"
#include "formats/codecs/two_counts/rounds.h"
#include "formats/codecs/two_counts/two_counts.h"
#include "formats/model/amount.h"
#include "formats/model/transform.h"

/* Lines that are written in bytewise order. */
struct lines {
    struct buffer next;
    struct arena texts;
    ARRAY(struct span) all;
};

static void end_line(struct lines *lines)
{
    buffer_add_byte(&lines->next, '\n');
    ARRAY_PUSH(&lines->all, (struct span){arena_copy(&lines->texts, buffer_span(&lines->next)), lines->next.size});
    lines->next.size = 0;
}

static int compare_lines(const void *a, const void *b)
{
    return span_compare(*(const struct span *)a, *(const struct span *)b);
}

static void write_and_free(struct lines *lines, FILE *stream)
{
    memory_sort(lines->all.items, lines->all.count, sizeof lines->all.items[0], compare_lines);
    for (size_t i = 0; i < lines->all.count; i++)
        fwrite(lines->all.items[i].data, 1, lines->all.items[i].size, stream);
    free(lines->all.items);
    arena_deinit(&lines->texts);
    buffer_deinit(&lines->next);
}

static void write_counts(const struct profile *profile, const uint64_t *before, const uint64_t *after, FILE *stream)
{
    struct lines lines = {0};
    for (stack_id id = 0; id < profile_stack_count(profile); id++) {
        if (!before[id] && !after[id])
            continue;
        stack_text_add(&lines.next, profile, id);
        for (enum side side = 0; side < SIDES; side++) {
            buffer_add_byte(&lines.next, ' ');
            amount_add_exact(&lines.next, (side == SIDE_BEFORE ? before : after)[id], profile_decimals(profile));
        }
        end_line(&lines);
    }
    write_and_free(&lines, stream);
}

void two_counts_write(const struct profile *profile, const struct two_counts_side sides[SIDES], FILE *stream)
{
    for (enum side side = 0; side < SIDES; side++) {
        if (!sides[side].facts->has_header)
            continue;
        struct profile *bare = profile_create();
        bare->facts = *sides[side].facts;
        bare->facts.period = 0; /* a mean or a scaled weight is no multiple of it */
        CLEANUP(buffer_deinit) struct buffer header = {0};
        folded_header_add(&header, bare);
        fprintf(stream, "# flamepipe-%s {%s\n", runs_side_name(side),
                buffer_text(&header) + strlen(FOLDED_HEADER_PREFIX));
        profile_destroy(bare);
    }
    write_counts(profile, sides[SIDE_BEFORE].weights, sides[SIDE_AFTER].weights, stream);
}

/* Lines and addresses move between versions, so a diff that kept them would show every stack as new. */
static void without_position(void *context, struct profile *into, const struct profile *from, frame_id id,
                             struct frame_list *out)
{
    (void)context;
    ARRAY_PUSH(out, profile_add_named(into, profile_frame_name(from, id), profile_frame(from, id)->kind));
}

/* Returns a row for each stack of `all`, with its weight in each run. */
static uint64_t *gather(struct profile *all, const struct runs *runs, size_t rounds)
{
    stack_id **targets = memory_alloc(SIDES * rounds, sizeof *targets);
    for (size_t i = 0; i < SIDES * rounds; i++)
        targets[i] = profile_import_stacks(all, runs->sides[i / rounds].items[i % rounds], NULL, NULL);
    uint64_t *table = memory_alloc(profile_stack_count(all), SIDES * rounds * sizeof *table);
    for (size_t i = 0; i < SIDES * rounds; i++) {
        const struct profile *run = runs->sides[i / rounds].items[i % rounds];
        for (stack_id id = 0; id < profile_stack_count(run); id++)
            table[(size_t)targets[i][id] * SIDES * rounds + i] += profile_weight(run, id);
        free(targets[i]);
    }
    free(targets);
    return table;
}

void two_counts_write_runs(const struct runs *runs, FILE *stream)
{
    size_t rounds = runs->sides[SIDE_BEFORE].count;
    struct profile *all = profile_create(), *plain = profile_create();
    uint64_t *table = gather(all, runs, rounds);
    stack_id *targets = profile_import_stacks(plain, all, without_position, NULL);
    size_t plain_count = profile_stack_count(plain);
    uint64_t *sums = memory_alloc(plain_count, SIDES * sizeof *sums);
    struct lines lines = {0};
    for (size_t i = 0; i < SIDES * rounds; i++) {
        rounds_add_header(&lines.next, runs, i / rounds, i % rounds);
        end_line(&lines);
    }
    for (stack_id id = 0; rounds && id < profile_stack_count(all); id++) {
        const uint64_t *row = table + (size_t)id * SIDES * rounds;
        bool weighs = false;
        for (size_t i = 0; i < SIDES * rounds; i++) {
            sums[i / rounds * plain_count + targets[id]] += row[i];
            weighs |= row[i] > 0;
        }
        if (weighs) {
            rounds_add_stack(&lines.next, all, id, row, rounds);
            end_line(&lines);
        }
    }
    write_and_free(&lines, stream);
    write_counts(plain, sums, sums + plain_count, stream);
    free(sums);
    free(targets);
    free(table);
    profile_destroy(plain);
    profile_destroy(all);
}
