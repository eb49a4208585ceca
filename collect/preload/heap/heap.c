#include "collect/preload/heap/heap.h"

#include <errno.h>

#include "collect/preload/heap/backtrace.h"

struct heap heap;
_Thread_local struct sampler heap_sampler;

void heap_note_no_memory(void)
{
    heap.is_incomplete = true;
    channel_report(&process.channel, PROBLEM_NO_MEMORY);
}

void heap_send(enum message_kind kind, uint32_t stack, size_t size, enum block_share share)
{
    struct message_block block = {size, share};
    if (heap_is_ours(stack))
        channel_send(&process.channel, kind, stack, &block, sizeof block);
}

static void send_block(enum message_kind kind, const struct block *block)
{
    heap_send(kind, block->stack, block->size, process.settings.heap_rate == 1 ? SHARE_EXACT : SHARE_SAMPLED);
}

static void forget_addresses(void)
{
    stacks_forget(&heap.stacks);
    backtrace_forget_rules();
}

/* The loader does not map all code: a JIT maps its own. */
static bool has_unknown_code(const struct backtrace *backtrace)
{
    for (size_t i = 0; i < backtrace->count; i++)
        if (!modules_cover(backtrace->frames[i] - 1))
            return true;
    return false;
}

static uint32_t number_stack(const struct backtrace *backtrace)
{
    uint32_t stack = stacks_find(&heap.stacks, backtrace->frames, backtrace->count);
    if (stack)
        return stack;
    if (has_unknown_code(backtrace))
        modules_publish(forget_addresses);
    stack = stacks_add(&heap.stacks, backtrace->frames, backtrace->count);
    if (stack)
        channel_send(&process.channel, MESSAGE_STACK, stack, backtrace->frames, backtrace->count * sizeof(uint64_t));
    else
        heap_note_no_memory();
    return stack;
}

/* The loader allocates many times in the middle of a change. Where every block is tracked, one of its allocations from
 * before the change has already published all the code that is on this stack. */
static bool can_put_off_publishing(uintptr_t caller)
{
    return process.settings.heap_rate == 1 && _r_debug.r_state == RT_ADD && range_holds(process.loader, caller);
}

bool heap_lock_with_stack(bool wants_stack, uintptr_t caller, uint32_t *stack)
{
    *stack = 0;
    if (!wants_stack || channel_is_paused(&process.channel) || channel_is_closed(&process.channel))
        return process_lock();
    /* Also keeps a child that is not recorded away from the pool, which it may have inherited empty. */
    if (!process_is_recorded())
        return false;
    if (modules_have_changed() && !can_put_off_publishing(caller) && process_lock()) {
        modules_publish(forget_addresses);
        process_unlock();
    }
    struct backtrace *backtrace = backtrace_take();
    bool locked = process_lock();
    if (locked)
        *stack = number_stack(backtrace);
    backtrace_release(backtrace);
    return locked;
}

static void change_filter(uintptr_t address, int change)
{
    _Atomic uint8_t *counter = heap_filter_of(address);
    uint8_t count = atomic_load_explicit(counter, memory_order_relaxed);
    if (count != UINT8_MAX)
        atomic_store_explicit(counter, (uint8_t)(count + change), memory_order_relaxed);
}

static bool take_out(uintptr_t address, struct block *old)
{
    struct block *block = blocks_find(&heap.blocks, address);
    if (!block)
        return false;
    *old = *block;
    blocks_remove(&heap.blocks, block);
    change_filter(address, -1);
    return true;
}

static bool put_in(struct block block)
{
    /* Its free was missed, as it is in a signal handler that interrupts a hook. */
    struct block stale;
    if (take_out(block.address, &stale))
        send_block(MESSAGE_FREE, &stale);
    if (!blocks_add(&heap.blocks, block)) {
        heap_note_no_memory();
        return false;
    }
    change_filter(block.address, 1);
    return true;
}

void heap_add(void *block, size_t size, uintptr_t caller)
{
    int saved_errno = errno;
    struct block added = {.address = (uintptr_t)block, .size = size, .is_root = range_holds(process.loader, caller)};
    if (sampler_picks(&heap_sampler, size, process.settings.heap_rate) &&
        heap_lock_with_stack(true, caller, &added.stack)) {
        /* A block from outside the region may be all that holds one from inside it. */
        if ((added.stack || process_checks_leaks()) && put_in(added))
            send_block(MESSAGE_ALLOCATE, &added);
        process_unlock();
    }
    errno = saved_errno;
}

void heap_remove(void *block)
{
    if (!process_lock())
        return;
    int saved_errno = errno;
    struct block old;
    if (take_out((uintptr_t)block, &old))
        send_block(MESSAGE_FREE, &old);
    process_unlock();
    errno = saved_errno;
}

bool heap_begin_move(void *block, struct block *old)
{
    while (UNLIKELY(heap.holds_moves) && process_is_recorded() && !this_thread.forking)
        raw_sleep_ms(1);
    if (!process_lock())
        return false;
    bool found = take_out((uintptr_t)block, old);
    heap.moving += found;
    process_unlock();
    return found;
}

void heap_settle_move(const struct block *old, bool is_freed)
{
    if (!process_lock())
        return;
    int saved_errno = errno;
    if (is_freed)
        send_block(MESSAGE_FREE, old);
    else
        put_in(*old);
    process_unlock();
    errno = saved_errno;
}

void heap_end_move(void)
{
    heap.moving--;
}

bool heap_size_of(void *block, size_t *size)
{
    if (!process_lock())
        return false;
    const struct block *found = blocks_find(&heap.blocks, (uintptr_t)block);
    if (found)
        *size = found->size;
    process_unlock();
    return found != NULL;
}

/* The parent's blocks stay in the table, since they may hold pointers to the child's. */
void heap_after_fork(void)
{
    heap.inherited_stacks = heap.stacks.last_id;
    heap.moving = 0;
    heap.holds_moves = false;
    stacks_forget(&heap.stacks);
    backtrace_after_fork();
    heap_sampler = (struct sampler){0};
}
