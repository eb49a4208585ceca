/* Walking down from the root waits for memory at each frame, since a node is found by its parent. A hash of the path so
 * far needs no parent, so a guess for every node can be fetched at once. Each guess is then checked against its node.
 */
#include "formats/model/paths.h"

#include <stdlib.h>

#include "formats/core/limits.h"

enum {
    SMALLEST_MEMO = 1 << 10,
    LARGEST_MEMO = 1 << 19, /* stays in the processor's cache; rare paths are not worth more */
    PATHS_AHEAD = 8,
    FRAMES_AHEAD = 24,
};

struct path_progress {
    uint32_t known; /* frames whose guesses hold */
    stack_id stack;
};

void path_memo_deinit(struct path_memo *memo)
{
    free(memo->stacks);
    free(memo->places.items);
    free(memo->guesses.items);
    free(memo->progress.items);
}

static void grow(struct path_memo *memo, size_t stacks)
{
    size_t size = SMALLEST_MEMO;
    while (size < LARGEST_MEMO && size < 2 * stacks)
        size *= 8;
    if (memo->stacks && size <= memo->mask + 1)
        return;
    free(memo->stacks);
    memo->stacks = memory_alloc(size, sizeof *memo->stacks);
    memo->mask = size - 1;
}

static void guess(struct path_memo *memo, const frame_id *frames, const struct path *paths, size_t count)
{
    size_t start = paths[0].start, end = (size_t)paths[count - 1].start + paths[count - 1].count;
    uint32_t *places = ARRAY_RESERVE(&memo->places, end), mask = (uint32_t)memo->mask;
    stack_id *guesses = ARRAY_RESERVE(&memo->guesses, end + FRAMES_AHEAD);
    const stack_id *stacks = memo->stacks;
    memset(places + start, 0, (end - start) * sizeof *places);
    for (const struct path *path = paths; path < paths + count; path++) {
        uint64_t hash = 1;
        for (size_t i = path->start, stop = i + path->count; i < stop; i++) {
            hash = (hash + frames[i]) * 0x9e3779b97f4a7c15U;
            places[i] = (uint32_t)(hash >> 40) & mask;
            __builtin_prefetch(&stacks[places[i]]);
        }
    }
    for (size_t i = start; i < end; i++)
        guesses[i] = stacks[places[i]];
    memset(guesses + end, 0, FRAMES_AHEAD * sizeof *guesses);
}

static inline bool holds(const struct stack *stacks, stack_id guess, stack_id parent, frame_id frame)
{
    return (stacks[guess].parent == parent) & (stacks[guess].frame == frame) & (guess != ROOT_STACK);
}

static struct path_progress follow(const struct profile *profile, const stack_id *guesses, const frame_id *frames,
                                   uint32_t count)
{
    struct path_progress progress = {0, ROOT_STACK};
    const struct stack *stacks = profile->stacks.items;
    for (; progress.known < count; progress.stack = guesses[progress.known++]) {
        __builtin_prefetch(&stacks[guesses[progress.known + FRAMES_AHEAD]]);
        if (!holds(stacks, guesses[progress.known], progress.stack, frames[progress.known]))
            break;
    }
    return progress;
}

static stack_id finish(struct profile *profile, struct path_memo *memo, const frame_id *frames, const struct path *path,
                       struct path_progress progress)
{
    stack_id stack = progress.stack;
    size_t first_new = profile_stack_count(profile), at = path->start + progress.known,
           end = (size_t)path->start + path->count;
    for (; at < end && stack < first_new && path->count <= LIMIT_STACK_DEPTH; at++) {
        stack_id guess = memo->guesses.items[at];
        if (holds(profile->stacks.items, guess, stack, frames[at])) {
            stack = guess;
            continue;
        }
        stack = profile_add_stack(profile, stack, frames[at]);
        /* Most nodes are never met again, so one earns its place the second time. */
        if (stack < first_new)
            memo->stacks[memo->places.items[at]] = stack;
    }
    return profile_add_path(profile, stack, frames + at, path->count <= LIMIT_STACK_DEPTH ? end - at : path->count);
}

void profile_add_paths(struct profile *profile, struct path_memo *memo, const frame_id *frames, struct path *paths,
                       size_t count)
{
    if (count == 0)
        return;
    grow(memo, profile_stack_count(profile));
    guess(memo, frames, paths, count);
    struct path_progress *progress = ARRAY_RESERVE(&memo->progress, count);
    for (size_t i = 0; i < count + PATHS_AHEAD; i++) {
        if (i < count) {
            const struct path *path = &paths[i];
            progress[i] = follow(profile, memo->guesses.items + path->start, frames + path->start, path->count);
            if (progress[i].known < path->count)
                profile_prefetch_stack(profile, progress[i].stack, frames[path->start + progress[i].known]);
            else
                __builtin_prefetch(&profile->weights[progress[i].stack]);
        }
        if (i >= PATHS_AHEAD) {
            struct path *path = &paths[i - PATHS_AHEAD];
            path->stack = finish(profile, memo, frames, path, progress[i - PATHS_AHEAD]);
        }
    }
}
