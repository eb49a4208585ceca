/* Generated code, whichever runtime made it. Its descriptions come ahead of their time, and wait for the process's next
 * sample after it. Another recorder's recording has none, so the jitdump that it names is read instead. */
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "fold/runtimes/jit/leave.h"
#include "fold/runtimes/jit/names.h"
#include "fold/runtimes/runtime.h"
#include "formats/core/regular_file.h"
#include "formats/recording/jitdump.h"

struct process {
    struct buffer waiting; /* descriptions */
    size_t taken;
    int dump_fd; /* of another recorder's recording; else -1 */
    struct jitdump dump;
    uint64_t dump_time; /* of the sample at which it was read last */
    uint32_t pid;
    bool has_times;
};

struct jit {
    struct buffer unfinished; /* a description that goes on in the next fact */
    struct map processes;     /* by pid: struct process * */
    ARRAY(struct code *) codes;
    struct map runtime_files; /* by binary: 1, or 3 if it is a runtime's */
    struct site_list named;
};

/* A recording that is piped in is read while its jitdump grows. */
#define DUMP_INTERVAL_NS 10000000

static struct process *process_of(struct jit *jit, uint32_t pid)
{
    uint64_t *slot = map_slot(&jit->processes, pid);
    if (!*slot)
        *slot = (uintptr_t)memory_copy(&(struct process){.dump_fd = -1, .pid = pid}, sizeof(struct process));
    return (struct process *)*slot;
}

static void take_fact(struct jit *jit, struct span payload)
{
    buffer_add(&jit->unfinished, payload);
    struct span rest = buffer_span(&jit->unfinished);
    struct jit_code code;
    for (struct span before = rest; jit_code_take(&rest, &code); before = rest)
        buffer_add(&process_of(jit, code.head.pid)->waiting, span_head(before, before.size - rest.size));
    if (rest.size < jit->unfinished.size)
        memmove(jit->unfinished.data, rest.data, rest.size);
    jit->unfinished.size = rest.size;
}

/* Anyone may have written to its folder since, so it must be the recorded user's or root's. */
static void open_dump(struct jit *jit, const struct runtime_replay *replay, const struct record *record)
{
    struct process *process = process_of(jit, record->pid);
    if (process->dump_fd >= 0)
        return;
    char *path = memory_format("%s%.*s", replay->symbols->search.symfs ?: "", SPAN_ARGS(record->mapping.path));
    struct stat status;
    process->dump_fd = regular_file_open(path, &status);
    if (process->dump_fd >= 0 && status.st_uid != 0 && status.st_uid != geteuid()) {
        diagnostics_warn(replay->diagnostics, "%s: %s is not used, since it belongs to neither you nor root",
                         replay->input_name, path);
        close(process->dump_fd);
        process->dump_fd = -1;
    }
    free(path);
}

static void take_record(void *state, const struct runtime_replay *replay, const struct record *record)
{
    if (record->kind == KIND_RUNTIME_FACT && record->fact.kind == FACT_JIT_CODE)
        take_fact(state, record->fact.payload);
    else if (record->kind == KIND_MAPPING && !replay->recording->is_ours && jitdump_has_name(record->mapping.path))
        open_dump(state, replay, record);
}

static void take_dumped(void *context, struct jit_draft *draft)
{
    struct process *process = context;
    draft->head.time = process->has_times ? draft->head.time : 0;
    jit_draft_write(draft, &process->waiting);
}

static void read_dump(struct process *process, const struct runtime_replay *replay, const struct record *sample)
{
    const struct perf_event_attr *attr = &sample->sample.event->attr;
    bool is_first = process->dump_time == 0;
    process->has_times = attr->use_clockid && attr->clockid == CLOCK_MONOTONIC;
    process->dump_time = sample->time ?: 1;
    jitdump_read(&process->dump, process->dump_fd, take_dumped, process);
    if (is_first && !process->has_times)
        diagnostics_warn(replay->diagnostics,
                         "%s: where process %u used an address twice, its code has the later name; record with `perf "
                         "record -k mono`",
                         replay->input_name, process->pid);
}

static void apply(struct jit *jit, struct address_space *space, const struct jit_head *head, struct span text)
{
    const struct code *moved = (struct code *)address_space_find_generated(space, head->base);
    if (head->shape == JIT_ENDED)
        address_space_forget_generated(space);
    if (head->shape == JIT_MOVED && moved)
        text = moved->text;
    else if (head->shape >= JIT_MOVED)
        return;
    struct code *code = code_create(text, head->start);
    ARRAY_PUSH(&jit->codes, code);
    address_space_add_generated(space, &code->generated);
}

static bool add_code(void *state, const struct runtime_replay *replay, const struct record *sample,
                     struct address_space *space)
{
    struct jit *jit = state;
    struct process *process = (struct process *)map_get(&jit->processes, sample->pid);
    if (!process)
        return false;
    if (process->dump_fd >= 0 && (!process->dump_time || sample->time - process->dump_time > DUMP_INTERVAL_NS))
        read_dump(process, replay, sample);
    size_t first = process->taken;
    struct jit_code code;
    for (struct span rest = span_after(buffer_span(&process->waiting), first), before = rest;
         jit_code_take(&rest, &code) && code.head.time <= sample->time; before = rest) {
        apply(jit, space, &code.head, span_head(before, before.size - rest.size));
        process->taken += before.size - rest.size;
    }
    bool has_changed = process->taken > first;
    if (process->taken > process->waiting.size / 2) {
        memmove(process->waiting.data, process->waiting.data + process->taken, process->waiting.size - process->taken);
        process->waiting.size -= process->taken;
        process->taken = 0;
    }
    return has_changed;
}

static bool is_runtime(struct jit *jit, const struct binary *binary)
{
    static const char *const files[] = {"node",   "nodejs", "libnode",    "java",       "libjvm",
                                        "libjli", "dotnet", "libcoreclr", "libhostfxr", "libhostpolicy"};
    uint64_t *known = map_slot(&jit->runtime_files, (uintptr_t)binary);
    struct span rest = span_basename(span_of(binary->identity.path)), stem = SPAN("");
    if (!*known && span_take_field(&rest, '.', &stem))
        for (size_t i = 0; i < COUNT_OF(files); i++)
            *known |= 1U | (unsigned)span_equal(stem, span_of(files[i])) << 1;
    return *known >> 1;
}

/* What the runtime does for the innermost function stays, such as compiling or collecting garbage. How it gets from one
 * function to the next does not. */
static bool splice(void *state, const struct runtime_replay *replay, struct runtime_stack *stack)
{
    struct jit *jit = state;
    if (stack->space->generated.count == 0)
        return false;
    jit->named.count = 0;
    bool is_below_function = false;
    for (size_t at = 0; at < stack->frames->count; at++) {
        struct site_frame frame = stack->frames->items[at];
        if (!frame.site->generated) {
            bool is_outermost = at + 1 == stack->frames->count;
            if (!is_below_function || is_outermost || !frame.site->binary || !is_runtime(jit, frame.site->binary))
                ARRAY_PUSH(&jit->named, frame);
            continue;
        }
        if (!frame.sp && stack->ending == ENDING_ROOT && leave_may_skip_caller(replay->sites, frame.site))
            stack->ending = ENDING_CHAIN;
        for (struct site *const *name = names_of_site(replay->sites, frame.site); *name; name++) {
            ARRAY_PUSH(&jit->named, (struct site_frame){*name, frame.sp});
            is_below_function = true;
        }
    }
    struct site_list natives = *stack->frames;
    *stack->frames = jit->named;
    jit->named = natives;
    return true;
}

static void destroy(void *state)
{
    struct jit *jit = state;
    struct map_entry entry;
    for (size_t position = 0; map_next(&jit->processes, &position, &entry);) {
        struct process *process = (struct process *)entry.value;
        if (process->dump_fd >= 0)
            close(process->dump_fd);
        jitdump_deinit(&process->dump);
        buffer_deinit(&process->waiting);
        free(process);
    }
    for (size_t i = 0; i < jit->codes.count; i++)
        code_destroy(jit->codes.items[i]);
    map_deinit(&jit->processes);
    map_deinit(&jit->runtime_files);
    buffer_deinit(&jit->unfinished);
    free(jit->codes.items);
    free(jit->named.items);
}

const struct runtime runtime_jit = {
    .state_size = sizeof(struct jit),
    .take_record = take_record,
    .add_code = add_code,
    .splice = splice,
    .destroy = destroy,
};
