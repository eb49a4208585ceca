/* HotSpot. The code and the methods that samples point to are read from outside. An agent or an option would need
 * JAVA_TOOL_OPTIONS, which the JVM announces on standard error. */

#include "collect/runtimes/jit/code_index.h"
#include "collect/runtimes/jit/follower.h"
#include "collect/runtimes/jvm/code_cache.h"
#include "collect/runtimes/jvm/method.h"
#include "collect/runtimes/remote/exports.h"
#include "formats/core/arch/arch.h"
#include "formats/recording/jvm_frame.h"

#define NATIVE_ONLY "Java's stacks are native ones"

enum {
    ROUNDS_TO_LOAD = 100,
    MOST_FLAGS = 8192,
    FLAG_ORIGIN_MASK = 15,
    LARGEST_FRAME = 1 << 20,
    METHOD_PLACE_SIZE = 8,
};

struct jvm {
    uint64_t tables[2];
    unsigned tries;
    bool has_layout;
    struct jvm_layout layout;
    uint64_t changed_flag;
    uint64_t cache_start, cache_end;
    /* Blobs from their header on, and methods. Each is checked once a round, since its memory may be used again. */
    struct code_index known;
};

static bool shows_runtime(struct span path)
{
    return span_starts_with(span_basename(path), SPAN("libjvm.so"));
}

static bool write_flag(pid_t pid, uint64_t address, bool value)
{
    return process_vm_writev(pid, &(struct iovec){&value, 1}, 1, &(struct iovec){(void *)address, 1}, 1, 0) == 1;
}

/* Without this flag the compilers note which inlined method runs only at calls and in some loops, so the time between
 * goes to the wrong one. It changes no generated instruction. An option of the user's is left as it is. */
static void ask_for_all_places(struct jvm *jvm, struct followed *process)
{
    const uint64_t *at = jvm->layout.at;
    struct remote *remote = &process->remote;
    uint64_t flag = remote_word(remote, at[FLAG_TABLE]), count = remote_word(remote, at[FLAG_COUNT]);
    for (size_t i = 0; i + 1 < count && i < MOST_FLAGS; i++, flag += at[FLAG_SIZE]) {
        if (!remote_has_text(remote, remote_word(remote, flag + at[FLAG_NAME]), "DebugNonSafepoints"))
            continue;
        uint64_t value = remote_word(remote, flag + at[FLAG_VALUE]);
        bool is_default = !(remote_number(remote, flag + at[FLAG_ORIGIN], 1) & FLAG_ORIGIN_MASK);
        if (is_default && !remote_number(remote, value, 1) && !remote->failed && write_flag(process->pid, value, true))
            jvm->changed_flag = value;
        return;
    }
}

/* Returns NULL, or why this JVM cannot be read. */
static const char *read_layout(struct jvm *jvm, struct followed *process)
{
    static const char *const names[] = {"gHotSpotVMStructs", "gHotSpotVMTypes"};
    static const struct export_list exports = {shows_runtime, names, COUNT_OF(names)};
    CLEANUP(buffer_deinit) struct buffer path = {0};
    if (arch_of_host() != &arch_x86_64)
        return "only x86-64 is understood";
    const char *reason = exports_find(process->pid, &exports, jvm->tables, &path);
    if (reason || !jvm->tables[1])
        return reason ?: path.size ? "it is not HotSpot" : NULL;
    remote_word(&process->remote, jvm->tables[0]);
    if (process->remote.failed && remote_was_forbidden())
        return REMOTE_FORBIDDEN;
    jvm->has_layout = structures_read(&jvm->layout, &process->remote, jvm->tables[0], jvm->tables[1]);
    if (jvm->layout.version && jvm->layout.version != 17 && jvm->layout.version != 21)
        return "its version is not 17 or 21";
    if (!jvm->has_layout)
        return ++jvm->tries > ROUNDS_TO_LOAD ? "it does not describe its structures as expected" : NULL;
    if (process->run->target->scope != SCOPE_SYSTEM)
        ask_for_all_places(jvm, process);
    if (process->run->target->scope != SCOPE_PROGRAM)
        followed_note(process, "Java",
                      "in code that was compiled before now, an inlined method's time may go to its neighbour");
    return NULL;
}

static bool visit(struct followed *process)
{
    struct jvm *jvm = process->state;
    const char *reason = jvm->has_layout ? NULL : read_layout(jvm, process);
    if (reason)
        followed_note(process, NATIVE_ONLY, reason);
    if (jvm->has_layout) {
        jvm->cache_start = remote_word(&process->remote, jvm->layout.at[CACHE_START]);
        jvm->cache_end = remote_word(&process->remote, jvm->layout.at[CACHE_END]);
    }
    return !reason;
}

static void remember(struct followed *process, uint64_t start, uint64_t size, uint64_t stamp)
{
    struct indexed_code *code = code_index_add(&((struct jvm *)process->state)->known, start, size, SPAN(""));
    if (code) {
        code->stamp = stamp;
        code->checked_round = process->round;
    }
}

static void take_code(struct followed *process, uint64_t address)
{
    struct jvm *jvm = process->state;
    struct remote *remote = &process->remote;
    struct indexed_code *known = code_index_find(&jvm->known, address);
    if (known && (known->checked_round == process->round ||
                  known->stamp == code_cache_stamp(&jvm->layout, remote, known->start))) {
        known->checked_round = process->round;
        return;
    }
    remote->failed = false;
    CLEANUP(jit_draft_deinit) struct jit_draft draft = {0};
    uint64_t blob = code_cache_find(&jvm->layout, remote, address);
    /* A word may also point to a blob's header or tables, or to a blob that is still being made. */
    if (!blob || address < remote_word(remote, blob + jvm->layout.at[BLOB_START]) ||
        address >= remote_word(remote, blob + jvm->layout.at[BLOB_END]) ||
        !code_cache_describe(&jvm->layout, remote, blob, &draft))
        return;
    remember(process, blob, draft.head.start + draft.head.size - blob, code_cache_stamp(&jvm->layout, remote, blob));
    followed_describe(process, &draft);
}

static void take_method(struct followed *process, uint64_t address)
{
    struct jvm *jvm = process->state;
    struct indexed_code *known = code_index_find(&jvm->known, address);
    if (known && known->checked_round == process->round)
        return;
    uint64_t body = 0;
    remote_gather(&process->remote, &(struct iovec){(void *)(address + jvm->layout.at[METHOD_BODY]), sizeof body}, 1,
                  &body, sizeof body);
    if (known && known->stamp == body) {
        known->checked_round = process->round;
        return;
    }
    CLEANUP(method_deinit) struct method method = {0};
    process->remote.failed = false;
    if (!body || !method_read(&method, &jvm->layout, &process->remote, address))
        return;
    remember(process, address, METHOD_PLACE_SIZE, body);
    CLEANUP(jit_draft_deinit)
    struct jit_draft draft = {.head = {address, method.bytecodes, .size = METHOD_PLACE_SIZE, .shape = JIT_JVM_METHOD}};
    struct span name = buffer_span(&method.name), file = buffer_span(&method.file);
    jit_draft_add_scope(&draft, JIT_NO_CALLER, name, file, method_line_at(&method, 0));
    for (const struct method_line *line = method.lines.items; line && line < method.lines.items + method.lines.count;
         line++)
        jit_draft_add_place(&draft, line->bytecode, jit_draft_add_scope(&draft, JIT_NO_CALLER, name, file, line->line));
    followed_describe(process, &draft);
}

static bool is_code(const struct jvm *jvm, uint64_t address)
{
    return address >= jvm->cache_start && address < jvm->cache_end;
}

/* Any address of code may be a return address, and the frame below it may be the interpreter's. */
static void take_sample(struct followed *process, const uint64_t *words, size_t count)
{
    const struct jvm *jvm = process->state;
    for (size_t i = 0; i < count; i++) {
        if (!is_code(jvm, words[i]))
            continue;
        take_code(process, words[i]);
        if (i <= JVM_FRAME_WORDS)
            continue;
        const uint64_t *frame = &words[i - 1];
        uint64_t method = frame[-JVM_FRAME_METHOD], span = frame[-JVM_FRAME_CALLER_SP] - frame[-JVM_FRAME_WORDS];
        if (span > JVM_FRAME_WORDS * sizeof *words && span < LARGEST_FRAME && method && !is_code(jvm, method))
            take_method(process, method);
    }
}

static void finish(struct followed *process)
{
    struct jvm *jvm = process->state;
    remote_init(&process->remote, process->pid);
    /* Unless it is another program by now. */
    if (jvm->changed_flag && remote_word(&process->remote, jvm->layout.at[CACHE_END]) == jvm->cache_end &&
        jvm->cache_end)
        write_flag(process->pid, jvm->changed_flag, false);
    code_index_deinit(&jvm->known);
}

static void prepare(void *state, const struct runtime_run *run)
{
    (void)run;
    static const struct follower_kind kind = {sizeof(struct jvm), shows_runtime, visit, take_sample, finish};
    ((struct follower *)state)->kind = &kind;
}

const struct runtime runtime_jvm = {
    .state_size = sizeof(struct follower),
    .prepare = prepare,
    .drain = follower_drain,
    .needs_short_rounds = follower_has_processes,
    .destroy = follower_destroy,
};
