#include "collect/preload/leaks/roots.h"

#include <unwind.h>

#include "collect/preload/core/initial_memory.h"
#include "collect/preload/heap/heap.h"

/* glibc's struct pthread, which holds the first pthread_setspecific values, is a little larger than this. It ends at
 * the top of the thread's stack, and the thread-local variables lie just below it, unless MACHINE_TLS_IS_ABOVE. */
#define DESCRIPTOR_BYTES 2048

/* At least what lies above a thread's descriptor, where that is its thread-local storage. */
static uintptr_t storage_bytes;

static int add_segments(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size, (void)context;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        struct range range = {.start = module->dlpi_addr + segment->p_vaddr};
        range.end = range.start + segment->p_memsz;
        if (segment->p_type == PT_TLS && MACHINE_TLS_IS_ABOVE)
            storage_bytes += segment->p_memsz + segment->p_align;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) && !ranges_add(&initial_memory.ranges, range))
            return 1;
    }
    return 0;
}

bool roots_note_modules(void)
{
    return !initial_memory.is_incomplete && dl_iterate_phdr(add_segments, NULL) == 0 &&
           ranges_cut(&initial_memory.ranges, process.library.start, process.library.end, NULL);
}

struct search {
    struct machine_registers *registers;
    uintptr_t function;
    bool is_next, has_frame;
};

/* Takes the first frame, in case the function is never found, and then the function's caller. */
static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *argument)
{
    struct search *search = argument;
    if (search->is_next || !search->has_frame) {
        search->has_frame = true;
        search->registers->sp = _Unwind_GetCFA(context);
        for (size_t slot = SLOT_FP; slot < HOST_ARCH.kept_register_count; slot++)
            search->registers->words[slot] = _Unwind_GetGR(context, HOST_ARCH.registers[slot].dwarf);
    }
    if (search->is_next)
        return _URC_END_OF_STACK;
    search->is_next = _Unwind_GetRegionStart(context) == search->function;
    return _URC_NO_REASON;
}

void roots_describe_caller(struct stopped_thread *self, uintptr_t function)
{
    *self = (struct stopped_thread){.descriptor = (uintptr_t)pthread_self(), .signal_stack = signal_stack_extent()};
    _Unwind_Backtrace(visit_frame, &(struct search){.registers = &self->registers, .function = function});
}

/* Mappings that touch are listed as one, so a thread's stack is taken to end with its descriptor. */
static struct range stack_of(const struct reachability *reach, uintptr_t descriptor)
{
    bool is_first = descriptor == initial_memory.first_descriptor;
    const struct range *mapping = ranges_find(&reach->readable, is_first ? initial_memory.first_stack : descriptor);
    if (!mapping)
        return (struct range){0};
    uintptr_t top = is_first ? mapping->end : machine_page_up(descriptor + DESCRIPTOR_BYTES + storage_bytes);
    return (struct range){.start = mapping->start, .end = top < mapping->end ? top : mapping->end};
}

static void mark_thread(struct reachability *reach, const struct stopped_thread *thread, uintptr_t red_zone)
{
    uintptr_t sp = thread->registers.sp;
    reachability_add_words(reach, thread->registers.words, SHARED_REGISTER_WORDS);
    reachability_add_words(reach, &sp, 1);
    /* On a coroutine's or a signal's stack, which is a block or a root itself, all of the thread's own may be live. */
    struct range stack = stack_of(reach, thread->descriptor);
    reachability_add_range(reach, range_holds(stack, sp) ? sp - red_zone : stack.start, stack.end);
    if (range_holds(thread->signal_stack, sp))
        reachability_add_range(reach, sp - red_zone, thread->signal_stack.end);
}

static void mark_ranges(struct reachability *reach, const struct ranges *ranges)
{
    for (size_t i = 0; i < ranges->count; i++)
        reachability_add_range(reach, ranges_at(ranges, i)->start, ranges_at(ranges, i)->end);
}

void roots_mark(struct reachability *reach, const struct stopped_thread *threads)
{
    mark_ranges(reach, &initial_memory.ranges);
    mark_ranges(reach, &heap.mappings);
    /* putenv and setenv change the array at the top of the first stack, even after its thread has left. */
    reachability_add_words(reach, (const uint64_t *)initial_memory.first_environment, initial_memory.environment_count);
    for (const struct stopped_thread *thread = threads; thread; thread = thread->next)
        mark_thread(reach, thread, thread == threads ? 0 : MACHINE_RED_ZONE);
}
