#include "formats/codecs/two_counts/rounds.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

#include "formats/codecs/folded/header.h"
#include "formats/model/transform.h"

#define RUN_PREFIX "# flamepipe-run "
#define STACK_PREFIX "# flamepipe-rounds "
#define ADVICE "; fold the recording again, or drop the lines that start with '# ' to compare the sums alone"

bool rounds_is_line(struct span line)
{
    return span_starts_with(line, SPAN(RUN_PREFIX)) || span_starts_with(line, SPAN(STACK_PREFIX));
}

/* The first line says how many rounds there are, and every other must agree. */
static bool expect_rounds(struct runs *runs, size_t count)
{
    if (!runs->sides[SIDE_BEFORE].count && count <= ROUNDS_MOST)
        for (size_t i = 0; i < SIDES * count; i++)
            ARRAY_PUSH(&runs->sides[i % SIDES], profile_create());
    return count && count == runs->sides[SIDE_BEFORE].count;
}

static bool read_run(struct runs *runs, struct span text, struct error *error)
{
    json_auto_t *header = json_loadb(text.data, text.size, 0, NULL);
    const char *side_name, *pairing_name;
    json_int_t round, rounds;
    if (json_unpack(header, "{ss ss sI sI}", "side", &side_name, "pairing", &pairing_name, "round", &round, "rounds",
                    &rounds))
        return error_set(error, "the header of a run is damaged" ADVICE);
    enum side side = strcmp(side_name, runs_side_name(SIDE_BEFORE)) == 0 ? SIDE_BEFORE : SIDE_AFTER;
    runs->pairing = strcmp(pairing_name, runs_pairing_name(PAIRING_TOGETHER)) == 0 ? PAIRING_TOGETHER : PAIRING_IN_TURN;
    if (strcmp(side_name, runs_side_name(side)) != 0 || strcmp(pairing_name, runs_pairing_name(runs->pairing)) != 0 ||
        round < 1 || round > rounds || !expect_rounds(runs, (size_t)rounds) ||
        runs->sides[side].items[round - 1]->facts.has_header)
        return error_set(error, "this run does not go with the others: a file holds one paired recording");
    CLEANUP(buffer_deinit) struct buffer line = {0};
    buffer_add(&line, SPAN(FOLDED_HEADER_PREFIX));
    buffer_add(&line, span_after(span_trim(text), 1));
    return folded_header_parse(runs->sides[side].items[round - 1], buffer_span(&line), error);
}

static bool read_stack(struct rounds_reader *reader, struct span text, struct error *error)
{
    const char *brace = memrchr(text.data, '{', text.size);
    if (!reader->stacks.profile)
        reader->stacks.profile = profile_create();
    bool valid = brace && brace > text.data;
    stack_id stack = valid ? stack_parser_add(&reader->stacks, span_between(text.data, brace - 1)) : ROOT_STACK;
    struct span rest = valid ? span_between(brace, span_end(text)) : text;
    uint32_t run = 0;
    for (enum side side = 0; side < SIDES && valid; side++) {
        valid = span_take(&rest, side == SIDE_BEFORE ? SPAN("{\"before\":[") : SPAN("],\"after\":["));
        size_t count = 0;
        for (uint64_t weight; valid && (!count || span_take(&rest, SPAN(","))); count++, run++)
            if ((valid = span_take_decimal(&rest, &weight)) && weight)
                ARRAY_PUSH(&reader->weights, (struct round_weight){stack, run, weight});
        valid = valid && expect_rounds(&reader->runs, count);
    }
    return (valid && span_equal(span_trim(rest), SPAN("]}"))) ||
           error_set(error, "the rounds of a stack are damaged" ADVICE);
}

bool rounds_read_line(struct rounds_reader *reader, struct span line, struct error *error)
{
    if (span_take(&line, SPAN(RUN_PREFIX)))
        return read_run(&reader->runs, line, error);
    return read_stack(reader, span_after(line, strlen(STACK_PREFIX)), error);
}

/* Each run gets only its own stacks, since which side has a name decides what it is compared with. */
static void add_weights(struct rounds_reader *reader)
{
    const struct profile *all = reader->stacks.profile;
    size_t rounds = reader->runs.sides[SIDE_BEFORE].count;
    ARRAY(frame_id) path = {0};
    for (size_t i = 0; i < reader->weights.count; i++) {
        struct round_weight item = reader->weights.items[i];
        struct profile *run = reader->runs.sides[item.run / rounds].items[item.run % rounds];
        for (stack_id id = item.stack; id != ROOT_STACK; id = profile_stack(all, id).parent)
            ARRAY_PUSH(&path, profile_stack(all, id).frame);
        stack_id stack = ROOT_STACK;
        while (path.count)
            stack = profile_add_stack(run, stack,
                                      profile_import_frame(run, all, profile_frame(all, path.items[--path.count])));
        profile_add_weight(run, stack, item.weight, 0);
    }
    free(path.items);
}

bool rounds_finish(struct rounds_reader *reader, const struct runs *sums, struct error *error)
{
    if (reader->stacks.profile) {
        if (!profile_check(reader->stacks.profile, error))
            return false;
        add_weights(reader);
    }
    for (enum side side = 0; side < SIDES; side++) {
        uint64_t sum = 0;
        for (size_t round = 0; round < reader->runs.sides[side].count; round++) {
            const struct profile *run = reader->runs.sides[side].items[round];
            if (!run->facts.has_header)
                return error_set(error, "round %zu %s has no header" ADVICE, round + 1, runs_side_name(side));
            if (!profile_check(run, error))
                return false;
            sum += profile_total_weight(run);
        }
        if (sum != profile_total_weight(sums->sides[side].items[0]))
            return error_set(error, "the rounds do not add up to the counts, so the text was cut or edited" ADVICE);
    }
    return true;
}

void rounds_reader_deinit(struct rounds_reader *reader)
{
    runs_deinit(&reader->runs);
    profile_destroy(reader->stacks.profile);
    stack_parser_deinit(&reader->stacks);
    free(reader->weights.items);
}

void rounds_add_header(struct buffer *out, const struct runs *runs, enum side side, size_t round)
{
    CLEANUP(buffer_deinit) struct buffer header = {0};
    folded_header_add(&header, runs->sides[side].items[round]);
    buffer_format(out, RUN_PREFIX "{\"side\":\"%s\",\"round\":%zu,\"rounds\":%zu,\"pairing\":\"%s\",%s",
                  runs_side_name(side), round + 1, runs->sides[side].count, runs_pairing_name(runs->pairing),
                  buffer_text(&header) + strlen(FOLDED_HEADER_PREFIX));
}

void rounds_add_stack(struct buffer *out, const struct profile *profile, stack_id id, const uint64_t *weights,
                      size_t rounds)
{
    buffer_add(out, SPAN(STACK_PREFIX));
    stack_text_add(out, profile, id);
    for (size_t run = 0; run < SIDES * rounds; run++)
        buffer_format(out, "%s%" PRIu64,
                      run == 0        ? " {\"before\":["
                      : run == rounds ? "],\"after\":["
                                      : ",",
                      weights[run]);
    buffer_add(out, SPAN("]}"));
}
