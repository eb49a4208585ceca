#include "fold/replay/sample_stack.h"

#include "fold/unwind/chain.h"
#include "fold/unwind/completion.h"
#include "formats/core/cursor.h"

enum {
    WORD = sizeof(uint64_t),
    BRANCH_SIZE = 3 * WORD
};

struct chains {
    struct span kernel, user;
};

/* A chain is runs of addresses, each after a word that says whose they are. Those of a guest are left out. */
static struct chains split_chain(const struct sample_record *sample)
{
    struct chains chains = {SPAN(""), SPAN("")};
    struct span *current = sample->in_kernel ? &chains.kernel : &chains.user;
    *current = span_head(sample->callchain, 0);
    for (struct cursor cursor = cursor_over(sample->callchain); cursor_left(&cursor);) {
        uint64_t word = cursor_u64(&cursor);
        if (word < PERF_CONTEXT_MAX) {
            if (current)
                current->size += WORD;
            continue;
        }
        current = word == PERF_CONTEXT_KERNEL ? &chains.kernel : word == PERF_CONTEXT_USER ? &chains.user : NULL;
        if (current)
            *current = (struct span){cursor.bytes.data + cursor.offset, 0};
    }
    return chains;
}

static bool load_registers(const struct arch *arch, const struct sample_record *sample, struct registers *registers)
{
    uint64_t mask = sample->event->attr.sample_regs_user;
    *registers = (struct registers){0};
    for (unsigned slot = 0; slot < arch->register_count; slot++) {
        uint64_t bit = (uint64_t)1 << arch->registers[slot].perf, value;
        if (mask & bit) {
            memcpy(&value, sample->registers.data + WORD * arch_perf_index(arch, mask, slot), WORD);
            registers_set(registers, slot, value);
        }
    }
    return registers_know(registers, SLOT_PC) && registers_know(registers, SLOT_SP);
}

/* Each entry is a call that has not returned, the latest first. */
static struct span chain_of_branches(struct stack_builder *builder, const struct sample_record *sample,
                                     struct span user)
{
    builder->chain.size = 0;
    buffer_add(&builder->chain, span_head(user.size ? user : span_after(sample->branches, WORD), WORD));
    for (size_t at = 0; at < sample->branches.size; at += BRANCH_SIZE)
        buffer_append(&builder->chain, sample->branches.data + at, WORD);
    return buffer_span(&builder->chain);
}

/* How many bits an address has depends on the kernel's build, but the highest mapping shows how many are in use. */
static uint64_t signature_bits(const struct arch *arch, const struct address_space *space)
{
    if (!arch || !arch->signs_return_addresses || space->mappings.count == 0)
        return 0;
    return ~(UINT64_MAX >> __builtin_clzll((space->mappings.items[space->mappings.count - 1].end - 1) | UINT32_MAX));
}

static enum stack_ending add_user_frames(struct stack_builder *builder, const struct sample_record *sample,
                                         struct unwind_input *input, struct site_list *frames)
{
    const struct arch *arch = builder->sites->arch;
    const struct perf_event_attr *attr = &sample->event->attr;
    bool has_copy = sample->registers_abi != PERF_SAMPLE_REGS_ABI_NONE && (attr->sample_type & PERF_SAMPLE_STACK_USER);
    struct registers registers = {0};
    bool has_place =
        arch && sample->registers_abi != PERF_SAMPLE_REGS_ABI_NONE && load_registers(arch, sample, &registers);
    uint64_t signature = input->stack.signature_bits = signature_bits(arch, input->space);
    if (has_copy && has_place) {
        input->stack = (struct stack_copy){registers.values[SLOT_SP], sample->stack, arch->word_size, signature};
        return unwind_stack(input, registers, frames);
    }
    bool has_calls = sample->branches.size && (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
    bool has_chain = has_calls || input->chain.size;
    /* A labelled sample without an address is only its label. */
    if (input->chain.size == 0 && !sample->in_kernel && (sample->ip || !sample->event->labelled))
        input->chain = (struct span){(const char *)&sample->ip, WORD};
    if (has_calls) {
        input->chain = chain_of_branches(builder, sample, input->chain);
        input->chain_has_calls = true;
    }
    bool may_skip_caller = arch && arch->link_slot != SLOT_NONE && !has_calls && !sample->event->snapshots;
    enum stack_ending ending = input->chain.size ? chain_unwind(input, may_skip_caller ? &registers : NULL, frames)
                                                 : ENDING_ROOT; /* a kernel thread */
    if (has_copy && (ending != ENDING_ROOT || !has_chain))
        return ENDING_NO_ARCH;
    return has_chain || (attr->sample_type & PERF_SAMPLE_CALLCHAIN && sample->in_kernel) ? ending : ENDING_UNKNOWN;
}

/* In exit and exec, the registers are still those of a program whose memory has gone. Its stack cannot be read then,
 * which otherwise happens in a page fault and not in a system call; or its code is no longer mapped. */
static bool has_left_program(const struct stack_builder *builder, const struct sample_record *sample,
                             const struct process *process, enum stack_ending ending, const struct site *last)
{
    const struct arch *arch = builder->sites->arch;
    struct registers registers;
    if (process->is_in_exec && !last->binary)
        return true;
    return ending == ENDING_NO_COPY && load_registers(arch, sample, &registers) &&
           registers_know(&registers, arch->system_call.return_slot) &&
           registers.values[arch->system_call.return_slot] == registers.values[SLOT_PC];
}

/* The recording has described itself by its first sample. */
static void prepare(struct stack_builder *builder)
{
    const char *recorded = builder->mapper->recording->arch;
    struct span kernel = span_of(recorded[0] || !arch_of_host() ? recorded : arch_of_host()->name);
    builder->arch_32 = arch_of_program(kernel, sizeof(uint32_t));
    builder->arch_64 = arch_of_program(kernel, sizeof(uint64_t));
    builder->completion = completion_create();
}

void stack_builder_deinit(struct stack_builder *builder)
{
    completion_destroy(builder->completion);
    buffer_deinit(&builder->chain);
}

enum stack_ending sample_stack_build(struct stack_builder *builder, const struct sample_record *sample,
                                     struct thread *thread, struct site_list *frames)
{
    if (!builder->completion)
        prepare(builder);
    builder->sites->arch = sample->registers_abi == PERF_SAMPLE_REGS_ABI_32 ? builder->arch_32 : builder->arch_64;
    const struct process *process = thread->process;
    struct chains chains = split_chain(sample);
    if (chains.kernel.size == 0 && sample->in_kernel)
        chains.kernel = (struct span){(const char *)&sample->ip, WORD};

    for (struct cursor cursor = cursor_over(chains.kernel); cursor_left(&cursor);) {
        uint64_t address = cursor_u64(&cursor);
        site_list_add(frames, mapper_kernel_site(builder->mapper, builder->sites, address - (cursor.offset > WORD)));
    }
    size_t kernel_end = frames->count;
    struct unwind_input input = {builder->sites,
                                 &process->space,
                                 .chain = chains.user,
                                 .in_kernel = sample->in_kernel,
                                 .completion = builder->completion,
                                 .base = &thread->base};
    enum stack_ending ending = add_user_frames(builder, sample, &input, frames);
    if (ending <= ENDING_UNKNOWN || !sample->in_kernel ||
        !has_left_program(builder, sample, process, ending, frames->items[frames->count - 1].site))
        return ending;
    frames->count = kernel_end;
    return ENDING_ROOT;
}
