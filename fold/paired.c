#include "fold/paired.h"

#include <stdlib.h>

#include "formats/codecs/two_counts/rounds.h"
#include "formats/model/transform.h"
#include "formats/recording/pair_mark.h"

bool paired_follows(struct input *input)
{
    struct pair_mark mark;
    return pair_mark_peek(input, &mark);
}

static bool is_at_end(struct input *input)
{
    return input_peek(input, 1).size == 0;
}

static bool check_place(const struct pair_mark *mark, enum side side, struct runs *runs, struct error *error)
{
    for (enum pairing pairing = PAIRING_NONE + 1; !runs->pairing && pairing < PAIRINGS; pairing++)
        if (span_equal(mark->pairing, span_of(runs_pairing_name(pairing))))
            runs->pairing = pairing;
    return (runs->pairing && mark->round == runs->sides[side].count + 1 && mark->round <= ROUNDS_MOST &&
            span_equal(mark->side, span_of(runs_side_name(side)))) ||
           error_set(error, "the runs of this paired recording are out of order, so it is damaged");
}

/* Leaves a last round that is not whole in `runs`. */
static bool read_runs(struct input *input, paired_run_reader *read_run, void *context, struct runs *runs,
                      const struct diagnostics *diagnostics, bool *has_ended, struct error *error)
{
    struct pair_mark mark, next;
    for (enum side side = 0; pair_mark_peek(input, &mark); side = (side + 1) % SIDES) {
        if (mark.failure.size)
            return error_set(error, "%s: collect could not compare: %.*s", input_name(input), SPAN_ARGS(mark.failure));
        if (mark.round && !check_place(&mark, side, runs, error))
            return error_prefix(error, "%s", input_name(input));
        input_skip(input, mark.size);
        if (!mark.round) {
            *has_ended = true;
            return is_at_end(input) ||
                   error_set(error, "%s: more follows the paired recording; fold takes one at a time",
                             input_name(input));
        }
        struct profile *run = read_run(context, input, diagnostics, error);
        if (!run)
            return error->status != EXIT_USAGE && runs->sides[SIDE_AFTER].count && is_at_end(input);
        run->facts.counts[COUNT_PEAK_MEMORY] = mark.peak_bytes;
        run->facts.counts[COUNT_INSTRUCTIONS] = mark.instructions;
        /* Only the next mark shows that nothing of a run is missing. */
        if (pair_mark_peek(input, &next))
            ARRAY_PUSH(&runs->sides[side], run);
        else
            profile_destroy(run);
    }
    return true;
}

static void write_distinct_lines(struct span text, FILE *stream)
{
    struct interner said = {0};
    for (struct span line; span_take_field(&text, '\n', &line);) {
        uint32_t known = interner_count(&said);
        if (line.size && interner_add(&said, line) >= known)
            fprintf(stream, "%.*s\n", SPAN_ARGS(line));
    }
    interner_deinit(&said);
}

bool paired_read(struct input *input, paired_run_reader *read_run, void *context, struct runs *runs,
                 const struct diagnostics *diagnostics, struct error *error)
{
    char *warnings;
    size_t size;
    struct diagnostics held = *diagnostics;
    held.stream = open_memstream(&warnings, &size);
    if (!held.stream)
        memory_exhausted();
    bool has_ended = false, done = read_runs(input, read_run, context, runs, &held, &has_ended, error);
    fclose(held.stream);
    write_distinct_lines((struct span){warnings, size}, diagnostics->stream);
    free(warnings);
    if (!done || !input_check(input, error))
        return false;
    size_t rounds = runs->sides[SIDE_AFTER].count;
    if (runs->sides[SIDE_BEFORE].count > rounds)
        profile_destroy(runs->sides[SIDE_BEFORE].items[--runs->sides[SIDE_BEFORE].count]);
    if (!rounds)
        return error_set(error, "%s: the paired recording ends before its first round does", input_name(input));
    if (!has_ended)
        diagnostics_warn(diagnostics, "%s: the paired recording is cut short; its first %zu round%s used",
                         input_name(input), rounds, rounds == 1 ? " is" : "s are");
    return true;
}

/* Adds each first frame of a side's runs to `roots`, with the weight of all that it calls. */
static void sum_roots(const struct runs *runs, enum side side, struct profile *roots)
{
    for (size_t i = 0; i < runs->sides[side].count; i++) {
        const struct profile *run = runs->sides[side].items[i];
        uint64_t *totals = profile_sum_subtrees(run);
        for (stack_id id = 1; id < profile_stack_count(run); id++) {
            struct stack stack = profile_stack(run, id);
            if (stack.parent != ROOT_STACK)
                continue;
            frame_id frame = profile_add_named(roots, profile_frame_name(run, stack.frame), FRAME_NATIVE);
            profile_add_weight(roots, profile_add_stack(roots, ROOT_STACK, frame), totals[id], 0);
        }
        free(totals);
    }
}

static struct span root_name(const struct profile *profile, stack_id id)
{
    return profile_string(profile, profile_stack_name(profile, id));
}

/* Empty if `other` has them all. */
static struct span heaviest_own_root(const struct profile *roots, const struct profile *other)
{
    stack_id heaviest = ROOT_STACK;
    for (stack_id id = 1; id < profile_stack_count(roots); id++) {
        bool qualifies = profile_weight(roots, id) > profile_weight(roots, heaviest);
        for (stack_id rival = 1; qualifies && rival < profile_stack_count(other); rival++)
            qualifies = !span_equal(root_name(roots, id), root_name(other, rival));
        heaviest = qualifies ? id : heaviest;
    }
    return root_name(roots, heaviest);
}

/* A function may have its command's name, so it is the stacks that are mapped and not the frames. */
static void rename_root(struct profile **run, struct span from, struct span to)
{
    struct profile *renamed = profile_create();
    stack_id *targets = memory_alloc(profile_stack_count(*run), sizeof *targets);
    renamed->facts = (*run)->facts;
    for (stack_id id = 1; id < profile_stack_count(*run); id++) {
        struct stack stack = profile_stack(*run, id);
        frame_id frame = stack.parent == ROOT_STACK && span_equal(root_name(*run, id), from)
                             ? profile_add_named(renamed, to, FRAME_NATIVE)
                             : profile_import_frame(renamed, *run, profile_frame(*run, stack.frame));
        targets[id] = profile_add_stack(renamed, targets[stack.parent], frame);
    }
    profile_import_weights(renamed, *run, targets);
    free(targets);
    profile_destroy(*run);
    *run = renamed;
}

void paired_match_commands(struct runs *runs)
{
    struct profile *before = profile_create(), *after = profile_create();
    sum_roots(runs, SIDE_BEFORE, before);
    sum_roots(runs, SIDE_AFTER, after);
    struct span from = heaviest_own_root(before, after), to = heaviest_own_root(after, before);
    for (size_t i = 0; from.size && to.size && i < runs->sides[SIDE_BEFORE].count; i++)
        rename_root(&runs->sides[SIDE_BEFORE].items[i], from, to);
    profile_destroy(before);
    profile_destroy(after);
}
