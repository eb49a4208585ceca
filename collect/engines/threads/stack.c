#include "collect/engines/threads/stack.h"

#include <stdlib.h>

#include "formats/model/metric.h"

void stack_deinit(struct stack *stack)
{
    free(stack->callchain.items);
    buffer_deinit(&stack->bytes);
    buffer_deinit(&stack->capture);
    *stack = (struct stack){0};
}

void stack_clear(struct stack *stack)
{
    stack->kind = STACK_NONE;
    stack->pc = 0;
    stack->in_kernel = false;
    stack->callchain.count = 0;
    stack->bytes.size = stack->capture.size = 0;
}

void stack_swap(struct stack *a, struct stack *b)
{
    struct stack first = *a;
    *a = *b;
    *b = first;
}

bool stack_is_empty(const struct stack *stack)
{
    return stack->kind == STACK_NONE && !stack->callchain.count;
}

static uint64_t register_bit(size_t slot)
{
    return UINT64_C(1) << arch_of_host()->registers[slot].perf;
}

static void set_register(struct stack *stack, const struct stack_event *event, size_t slot, uint64_t value)
{
    uint64_t mask = event->attrs[stack->kind].sample_regs_user;
    stack->registers[arch_perf_index(arch_of_host(), mask, slot)] = value;
}

static void copy_bytes(struct stack *stack, const struct stack_event *event, const struct task *task, uint64_t sp)
{
    size_t limit = event->attrs[stack->kind].sample_stack_user;
    stack->bytes.size = task_read_memory(task, sp, buffer_reserve(&stack->bytes, limit), limit);
    runtimes_capture(event->runtimes, &(struct runtime_thread){task->pid, task->tid, THREAD_HELD}, &stack->capture);
}

void stack_copy_stopped(struct stack *stack, const struct stack_event *event, const struct task *task,
                        const uint64_t *words)
{
    const struct arch *arch = arch_of_host();
    stack_clear(stack);
    stack->kind = STACK_RUNNING;
    stack->pc = words[arch->registers[SLOT_PC].ptrace];
    for (size_t slot = 0; slot < arch->register_count; slot++)
        set_register(stack, event, slot, words[arch->registers[slot].ptrace]);
    copy_bytes(stack, event, task, words[arch->registers[SLOT_SP].ptrace]);
}

void stack_copy_blocked(struct stack *stack, const struct stack_event *event, const struct task *task,
                        const struct task_call *call)
{
    stack_clear(stack);
    stack->kind = STACK_BLOCKED;
    stack->pc = call->pc;
    set_register(stack, event, SLOT_PC, call->pc);
    set_register(stack, event, SLOT_SP, call->sp);
    copy_bytes(stack, event, task, call->sp);
}

static size_t start_of_user_part(const struct perf_sample_fields *sample)
{
    size_t at = 0;
    while (at < sample->callchain_count && sample->callchain[at] != (uint64_t)PERF_CONTEXT_USER)
        at++;
    return at;
}

void stack_copy_sample(struct stack *stack, const struct perf_sample_fields *sample, bool keep_kernel)
{
    stack_clear(stack);
    stack->pc = sample->ip;
    stack->in_kernel = sample->in_kernel && keep_kernel;
    for (size_t at = keep_kernel ? 0 : start_of_user_part(sample); at < sample->callchain_count; at++)
        ARRAY_PUSH(&stack->callchain, sample->callchain[at]);
    if (!keep_kernel)
        stack->pc = stack->callchain.count > 1 ? stack->callchain.items[1] : 0;
    if (!sample->registers)
        return;
    uint64_t mask = arch_perf_mask(arch_of_host());
    stack->kind = STACK_RUNNING;
    memcpy(stack->registers, sample->registers, (size_t)__builtin_popcountll(mask) * sizeof(uint64_t));
    buffer_add(&stack->bytes, sample->stack);
    buffer_add(&stack->capture, sample->capture);
    if (!keep_kernel)
        stack->pc = stack->registers[arch_perf_index(arch_of_host(), mask, SLOT_PC)];
}

static void declare(struct stack_event *event, const struct run *run, const struct event_description *description)
{
    event->stream = run->stream;
    event->runtimes = run->runtimes;
    runtimes_offer_captures(run->runtimes, NULL, NULL);
    /* perf script unwinds only if the first attr of a type has a stack copy. */
    for (size_t kind = STACK_KINDS; kind-- > 0;) {
        struct perf_event_attr *attr = &event->attrs[kind];
        perf_attr_init(attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
        attr->sample_period = description->period;
        attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT;
        if (kind != STACK_NONE)
            sampling_add_stack_copy(run->sampling, attr);
        if (kind == STACK_BLOCKED)
            attr->sample_regs_user = register_bit(SLOT_PC) | register_bit(SLOT_SP);
        event->ids[kind] = stream_add_event(run->stream, attr, description, NULL, 0);
    }
}

static struct event_description describe(const char *name, uint64_t period_ns)
{
    return (struct event_description){.name = name,
                                      .unit = UNIT_NANOSECONDS,
                                      .period = period_ns,
                                      .is_default = true,
                                      .labelled = true,
                                      .counted = true,
                                      .is_cpu_time = strcmp(name, "cpu-clock") == 0};
}

void stack_event_init(struct stack_event *event, const struct run *run, const char *name, uint64_t period_ns)
{
    struct event_description description = describe(name, period_ns);
    declare(event, run, &description);
}

void stack_event_init_later_parts(struct stack_event *event, const struct run *run, const char *name,
                                  uint64_t period_ns)
{
    struct event_description description = describe(name, period_ns);
    description.continues = true;
    declare(event, run, &description);
}

void stack_event_init_wakers(struct stack_event *event, const struct run *run, const char *frame)
{
    declare(event, run,
            &(struct event_description){.name = frame, .unit = UNIT_NANOSECONDS, .labelled = true, .wakers = true});
}

void stack_event_write(const struct stack_event *event, const struct stack *stack, struct perf_origin origin,
                       struct sample_weight charge)
{
    static const struct stack none;
    if (!stack || stack_is_empty(stack)) {
        stack = &none;
        charge.label = charge.label ? charge.label : LABEL_UNSAMPLED;
    }
    struct perf_sample_fields sample = {
        .id = event->ids[stack->kind],
        .origin = origin,
        .in_kernel = stack->in_kernel,
        .ip = stack->pc,
        .address = charge.label ? stream_label(event->stream, charge.label) : 0,
        .period = charge.nanoseconds,
        .weight = charge.samples,
        .callchain = stack->callchain.items,
        .callchain_count = stack->callchain.count,
        .registers = stack->registers,
        .stack = buffer_span(&stack->bytes),
    };
    runtimes_write_capture(stream_buffer(event->stream), buffer_span(&stack->capture), origin.time);
    perf_write_sample(stream_buffer(event->stream), &event->attrs[stack->kind], &sample);
}

void stack_event_name(const struct stack_event *event, struct thread *thread, const char *name, uint64_t time)
{
    /* One more than the space's, so that 0 stays free for a thread that has no name yet. */
    uint64_t generation = thread->process->space.generation + 1;
    if (thread->named_generation == generation && strcmp(thread->name, name) == 0)
        return;
    thread->named_generation = generation;
    snprintf(thread->name, sizeof thread->name, "%s", name);
    perf_write_comm(stream_buffer(event->stream), thread_origin(thread, time), span_of(name), false);
}

bool stack_event_write_context(const struct stack_event *event, struct thread *thread, const struct task_stat *stat,
                               uint64_t pc, uint64_t time)
{
    if (!address_space_cover(&thread->process->space, &thread->task, stat, pc, time, stream_buffer(event->stream)))
        return false;
    stack_event_name(event, thread, stat->name, time);
    return true;
}

void stack_event_refresh_context(const struct stack_event *event, struct thread *thread, const struct task_stat *stat,
                                 uint64_t time)
{
    address_space_refresh(&thread->process->space, &thread->task, stat, stat->faults != thread->faults, time,
                          stream_buffer(event->stream));
    thread->faults = stat->faults;
}
