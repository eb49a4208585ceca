#include "collect/preload/heap/backtrace.h"

#include <sched.h>
#include <unwind.h>

#include "collect/preload/core/process.h"
#include "collect/preload/heap/frame_rule.h"
#include "collect/preload/machine.h"

#define POOL_SIZE 32
#define CACHE_BITS 15
#define LARGEST_CHECKED_FRAME ((uintptr_t)1 << 20)

/* The low bits of an address choose the entry and the others are its tag, so that one atomic word is a whole entry. */
union cached_rule {
    struct {
        uint32_t tag;
        struct frame_rule rule;
    };
    uint64_t word;
};

static _Atomic uint64_t cache[1 << CACHE_BITS];
static struct backtrace pool[POOL_SIZE];
static _Thread_local unsigned last_borrowed;

static inline struct frame_rule rule_for(uintptr_t return_address)
{
    uintptr_t key = return_address / MACHINE_INSTRUCTION_ALIGNMENT;
    _Atomic uint64_t *slot = &cache[key % (1 << CACHE_BITS)];
    union cached_rule entry = {.word = atomic_load_explicit(slot, memory_order_relaxed)};
    if (UNLIKELY(entry.tag != key >> CACHE_BITS)) {
        entry.tag = (uint32_t)(key >> CACHE_BITS);
        entry.rule = frame_rule_find(return_address);
        if (entry.tag == key >> CACHE_BITS)
            atomic_store_explicit(slot, entry.word, memory_order_relaxed);
    }
    return entry.rule;
}

void backtrace_forget_rules(void)
{
    for (size_t i = 0; i < 1 << CACHE_BITS; i++)
        atomic_store_explicit(&cache[i], 0, memory_order_relaxed);
}

/* After a guess, any pointer may be wrong. So the stack is read only as far as it is known to go on without a gap. */
static bool is_on_stack(const uintptr_t *sp, const uintptr_t *caller_sp, struct frame_rule rule, uintptr_t *checked_end)
{
    uintptr_t start = (uintptr_t)sp, end = (uintptr_t)caller_sp;
    if (end % sizeof *sp || end - start > LARGEST_CHECKED_FRAME || rule.saved_fp_words * sizeof *sp > end - start)
        return false;
    if (*checked_end < start)
        *checked_end = machine_page_up(start);
    for (; *checked_end < end; *checked_end += MACHINE_PAGE_BYTES)
        if (!raw_is_readable(*checked_end))
            return false;
    return true;
}

/* False on meeting a frame that needs the full unwinder. Asking for the frame's address gives it a frame record. */
__attribute__((noinline)) static bool walk_by_rules(struct backtrace *backtrace)
{
    const uintptr_t *record = __builtin_frame_address(0), *fp = (const uintptr_t *)record[0];
    const uintptr_t *sp = __builtin_dwarf_cfa();
    struct range library = process.library;
    size_t count = 0;
    uintptr_t checked_end = 0;
    for (uintptr_t pc = (uintptr_t)__builtin_return_address(0); pc && count < SHARED_MAX_FRAMES;) {
        if (!range_holds(library, pc))
            backtrace->frames[count++] = pc;
        struct frame_rule rule = rule_for(pc);
        if (rule.kind == RULE_COMPLEX)
            return false;
        const uintptr_t *caller_sp = (rule.kind == RULE_FROM_SP ? sp : fp) + rule.frame_words;
        if (rule.kind == RULE_LAST || caller_sp <= sp)
            break;
        if (UNLIKELY(rule.kind == RULE_GUESSED || checked_end) && !is_on_stack(sp, caller_sp, rule, &checked_end))
            break;
        sp = caller_sp;
        if (rule.saved_fp_words)
            fp = (const uintptr_t *)sp[-(int)rule.saved_fp_words];
        pc = sp[MACHINE_HAS_LINK_REGISTER && rule.saved_fp_words ? 1 - (int)rule.saved_fp_words : -1];
    }
    backtrace->count = count;
    return true;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument)
{
    struct backtrace *backtrace = argument;
    int interrupted = 0;
    uintptr_t pc = _Unwind_GetIPInfo(context, &interrupted);
    /* Readers step back from each address into its call. An interrupted instruction follows no call, nor does the
     * signal trampoline before it. */
    if (interrupted && backtrace->count)
        backtrace->frames[backtrace->count - 1]++;
    if (pc && !range_holds(process.library, pc))
        backtrace->frames[backtrace->count++] = pc + (interrupted != 0);
    return backtrace->count < SHARED_MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static struct backtrace *borrow(void)
{
    for (unsigned at = last_borrowed;; at = (at + 1) % POOL_SIZE) {
        if (!atomic_exchange_explicit(&pool[at].taken, true, memory_order_acquire)) {
            last_borrowed = at;
            return &pool[at];
        }
        if (at == POOL_SIZE - 1)
            sched_yield();
    }
}

struct backtrace *backtrace_take(void)
{
    struct backtrace *backtrace = borrow();
    if (!walk_by_rules(backtrace)) {
        backtrace->count = 0;
        _Unwind_Backtrace(add_frame, backtrace);
    }
    return backtrace;
}

void backtrace_release(struct backtrace *backtrace)
{
    atomic_store_explicit(&backtrace->taken, false, memory_order_release);
}

void backtrace_after_fork(void)
{
    for (size_t i = 0; i < POOL_SIZE; i++)
        if (atomic_load(&pool[i].taken))
            backtrace_release(&pool[i]);
}
