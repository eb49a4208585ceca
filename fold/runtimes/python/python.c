/* CPython: puts the frames that collect has read in the place of the evaluation loops that run them. */
#include <stdlib.h>

#include "fold/runtimes/python/code.h"
#include "fold/runtimes/python/placement.h"
#include "fold/runtimes/runtime.h"

#define UNREAD_NAME "[unread Python frames]"
#define LOOP_NAME "_PyEval_EvalFrameDefault"
/* More unread stacks than this many, and than one in so many, are worth a warning. */
#define TELLING_UNREAD 20

struct known_code {
    struct python_code *code;
    struct map sites; /* by offset */
};

struct python {
    struct map codes; /* by id: struct known_code * */
    struct map roles; /* by site: enum native_role + 1 */
    /* For the next sample. */
    bool has_stack;
    uint64_t time;
    struct python_stack_head head;
    ARRAY(struct python_frame) frames;

    ARRAY(struct native_frame) natives;
    size_t hosts[PYTHON_MAX_FRAMES];
    struct site_list spliced;
    uint64_t stacks, unread_stacks;
};

static void take_code(struct python *python, struct span payload)
{
    struct python_code *code = python_code_create(payload);
    if (!code || map_get(&python->codes, code->head.id)) {
        python_code_destroy(code);
        return;
    }
    *map_slot(&python->codes, code->head.id) =
        (uintptr_t)memory_copy(&(struct known_code){.code = code}, sizeof(struct known_code));
}

static void take_stack(struct python *python, const struct fact *fact)
{
    python->has_stack = fact->payload.size >= sizeof python->head;
    if (!python->has_stack)
        return;
    python->time = fact->time;
    memcpy(&python->head, fact->payload.data, sizeof python->head);
    struct python_frame frame;
    python->frames.count = 0;
    for (struct span rest = span_after(fact->payload, sizeof python->head);
         rest.size >= sizeof frame && python->frames.count < PYTHON_MAX_FRAMES; rest = span_after(rest, sizeof frame)) {
        memcpy(&frame, rest.data, sizeof frame);
        ARRAY_PUSH(&python->frames, frame);
    }
}

static void take_record(void *state, const struct runtime_replay *replay, const struct record *record)
{
    (void)replay;
    if (record->kind == KIND_RUNTIME_FACT && record->fact.kind == FACT_PYTHON_CODE)
        take_code(state, record->fact.payload);
    else if (record->kind == KIND_RUNTIME_FACT && record->fact.kind == FACT_PYTHON_STACK)
        take_stack(state, &record->fact);
}

static enum native_role role_of(struct python *python, struct site *site)
{
    uint64_t *slot = map_slot(&python->roles, (uintptr_t)site);
    if (!*slot) {
        enum native_role role = NATIVE_FOREIGN;
        if (site->binary && python_path_is_interpreter(span_of(site->binary->identity.path))) {
            const struct symbol *symbol = binary_symbol_at(site->binary, site->offset);
            role = symbol && span_starts_with(span_of(symbol->name), SPAN(LOOP_NAME)) ? NATIVE_LOOP : NATIVE_OWN;
        }
        *slot = role + 1;
    }
    return (enum native_role)(*slot - 1);
}

static bool is_own(void *state, const struct runtime_replay *replay, struct site *site)
{
    (void)replay;
    return role_of(state, site) != NATIVE_FOREIGN;
}

/* One mark stands for all that are missing in a row. */
static void add_unread(struct python *python, const struct runtime_replay *replay)
{
    struct site *unread = sites_of_function(replay->sites, FRAME_PYTHON, SPAN(UNREAD_NAME), SPAN(""), 0);
    size_t last = python->spliced.count;
    while (last && role_of(python, python->spliced.items[last - 1].site) != NATIVE_FOREIGN)
        last--;
    if (!last || python->spliced.items[last - 1].site != unread)
        site_list_add(&python->spliced, unread);
}

/* False if the recording lacks its code. */
static bool add_frame(struct python *python, const struct runtime_replay *replay, const struct python_frame *frame)
{
    if (frame->is_anchor)
        return true;
    struct known_code *known = (struct known_code *)map_get(&python->codes, frame->value);
    if (!known) {
        add_unread(python, replay);
        return false;
    }
    const struct python_code *code = known->code;
    if (code->is_hidden)
        return true;
    uint64_t *site = map_slot(&known->sites, frame->offset);
    if (!*site)
        *site = (uintptr_t)sites_of_function(replay->sites, FRAME_PYTHON, buffer_span(&code->name),
                                             buffer_span(&code->file), python_code_line(code, frame->offset));
    site_list_add(&python->spliced, (struct site *)*site);
    return true;
}

/* Fills `spliced`, and returns whether nothing is missing. The innermost loop may be starting or ending. */
static bool interleave(struct python *python, const struct runtime_replay *replay, const struct site_list *natives,
                       const struct placement *placement)
{
    size_t count = placement->frame_count;
    bool is_complete = true, may_be_empty = count;
    size_t next = 0;
    python->spliced.count = 0;
    for (size_t at = 0; at <= natives->count; at++) {
        size_t first = next;
        for (; next < count && python->hosts[next] == at; next++)
            is_complete &= add_frame(python, replay, &python->frames.items[next]);
        bool is_loop = at < natives->count && python->natives.items[at].role == NATIVE_LOOP;
        bool shares_frames = count && !placement->is_by_loop;
        if ((is_loop && next == first && !may_be_empty && !shares_frames) ||
            (python->head.is_cut && next == count && next > first)) {
            add_unread(python, replay);
            is_complete = false;
        }
        may_be_empty &= !is_loop && next == first;
        if (at < natives->count)
            ARRAY_PUSH(&python->spliced, natives->items[at]);
    }
    return is_complete;
}

static bool splice(void *state, const struct runtime_replay *replay, struct runtime_stack *stack)
{
    struct python *python = state;
    if (!python->has_stack || python->time != stack->record->time || python->head.tid != stack->record->tid)
        return false;
    python->has_stack = false;
    bool has_loop = false;
    python->natives.count = 0;
    for (size_t at = 0; at < stack->frames->count; at++) {
        enum native_role role = role_of(python, stack->frames->items[at].site);
        ARRAY_PUSH(&python->natives, (struct native_frame){stack->frames->items[at].sp, role});
        has_loop |= role == NATIVE_LOOP;
    }
    struct placement placement = {python->natives.items, python->natives.count, stack->ending == ENDING_ROOT,
                                  python->frames.items,  python->frames.count,  .hosts = python->hosts};
    bool fits = placement_find(&placement);
    if (!fits && !has_loop)
        return false;
    python->stacks++;
    placement.frame_count = fits ? placement.frame_count : 0;
    python->unread_stacks += !interleave(python, replay, stack->frames, &placement);
    struct site_list natives = *stack->frames;
    *stack->frames = python->spliced;
    python->spliced = natives;
    return true;
}

static void finish(void *state, const struct runtime_replay *replay)
{
    const struct python *python = state;
    if (python->unread_stacks > TELLING_UNREAD && python->unread_stacks > python->stacks / TELLING_UNREAD)
        diagnostics_warn(replay->diagnostics,
                         "%s: %.0f%% of Python's stacks have " UNREAD_NAME ", mostly because a thread ran on before it "
                         "was read; `collect --engine ptrace` stops it",
                         replay->input_name, 100 * (double)python->unread_stacks / (double)python->stacks);
}

static void destroy(void *state)
{
    struct python *python = state;
    struct map_entry entry;
    for (size_t position = 0; map_next(&python->codes, &position, &entry);) {
        struct known_code *known = (struct known_code *)entry.value;
        python_code_destroy(known->code);
        map_deinit(&known->sites);
        free(known);
    }
    map_deinit(&python->codes);
    map_deinit(&python->roles);
    free(python->frames.items);
    free(python->natives.items);
    free(python->spliced.items);
}

const struct runtime runtime_python = {
    .state_size = sizeof(struct python),
    .take_record = take_record,
    .splice = splice,
    .is_own = is_own,
    .finish = finish,
    .destroy = destroy,
};
