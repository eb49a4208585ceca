/* Node. It is asked for a perf map, and the code that samples point into is then read from the process.
 *
 * Two other options of V8's are left alone. With --perf-prof the last, hottest code stays in a buffer until the exit.
 * With --interpreted-frames-native-stack, a program that runs V8's own profiler can deadlock. */
#include <unistd.h>

#include "collect/runtimes/node/inlining.h"
#include "collect/runtimes/node/perf_map.h"
#include "formats/core/names/runtime_names.h"

struct node {
    struct perf_map map;
    struct v8_heap heap;
};

/* Programs under other names embed Node, and follow NODE_OPTIONS too. They show by the code that they generate. */
static bool shows_runtime(struct span path)
{
    return node_has_file(path) || span_equal(path, SPAN("//anon")) || span_starts_with(path, SPAN("[anon"));
}

static bool visit(struct followed *process)
{
    return perf_map_follow(&((struct node *)process->state)->map, process);
}

static void describe(struct followed *process, const struct indexed_code *code)
{
    struct node *node = process->state;
    CLEANUP(jit_draft_deinit)
    struct jit_draft draft = {.head = {code->start, .size = (uint32_t)(code->end - code->start)}};
    struct v8_name name;
    name_parse_v8(span_of(code->name), &name);
    jit_draft_add_scope(&draft, JIT_NO_CALLER, span_of(code->name), SPAN(""), 0);
    bool is_read = remote_copy(&process->remote, code->start, draft.head.size, &draft.bytes);
    if (!is_read && remote_was_forbidden())
        followed_note(process, NO_INLINING, REMOTE_FORBIDDEN);
    if (is_read && (name.tier == '*' || name.tier == '+'))
        inlining_add(&node->heap, process, &node->map, code, &draft);
    followed_describe(process, &draft);
}

static void describe_bytecodes(struct followed *process, const struct indexed_code *code, uint64_t word)
{
    CLEANUP(jit_draft_deinit) struct jit_draft draft = {.head = {word, .size = 1, .shape = JIT_V8_BYTECODE}};
    jit_draft_add_scope(&draft, JIT_NO_CALLER, span_of(code->name), SPAN(""), 0);
    followed_describe(process, &draft);
}

static void take_sample(struct followed *process, const uint64_t *words, size_t count)
{
    const struct node *node = process->state;
    for (size_t i = 0; node->map.is_v8 && i < count; i++) {
        if (words[i] >> 16 == 0 || words[i] >> 48 || (uint32_t)words[i] == 0) /* numbers */
            continue;
        struct indexed_code *code = code_index_find(&node->map.codes, words[i]);
        if (code && !code->is_described) {
            code->is_described = true;
            describe(process, code);
        }
        code = perf_map_find_bytecodes(&node->map, &process->remote, words[i]);
        if (code && !code->is_described) {
            code->is_described = true;
            describe_bytecodes(process, code, words[i]);
        }
    }
}

static void finish(struct followed *process)
{
    struct node *node = process->state;
    perf_map_deinit(&node->map);
    v8_heap_deinit(&node->heap);
}

static void prepare(void *state, const struct runtime_run *run)
{
    static const struct follower_kind kind = {sizeof(struct node), shows_runtime, visit, take_sample, finish};
    struct follower *follower = state;
    follower->kind = &kind;
    /* V8 aborts if it cannot create the map. */
    follower->has_set_variables = follower_may_set_variables(run) && access("/tmp", W_OK) == 0;
    if (follower->has_set_variables)
        target_extend_variable(run->target, "NODE_OPTIONS", PERF_MAP_OPTION);
}

const struct runtime runtime_node = {
    .state_size = sizeof(struct follower),
    .prepare = prepare,
    .drain = follower_drain,
    .needs_short_rounds = follower_has_processes,
    .destroy = follower_destroy,
};
