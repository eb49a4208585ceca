/* Tracks blocks and anonymous mappings, and tells collect of each change. collect keeps the sums, so they outlive a
 * crash. Hooks call these between heap_enter and heap_leave. */
#pragma once

#include "collect/preload/core/modules.h"
#include "collect/preload/heap/blocks.h"
#include "collect/preload/heap/sampler.h"
#include "collect/preload/heap/stacks.h"

#define HEAP_FILTER_BITS 15

struct heap {
    struct blocks blocks;
    struct ranges mappings; /* the program's anonymous ones */
    struct stacks stacks;
    uint32_t inherited_stacks; /* blocks with stacks up to this one are the parent's to report */
    _Atomic size_t moving;     /* blocks that are out of the table during a realloc */
    _Atomic bool holds_moves;  /* no further realloc may begin */
    bool is_incomplete;
    /* Counts the tracked blocks by hash, so that most calls of free need no lock. A count that reaches the top stays.
     */
    _Atomic uint8_t filter[1 << HEAP_FILTER_BITS];
};

extern HIDDEN struct heap heap;
extern HIDDEN _Thread_local struct sampler heap_sampler;

/* False where the hook is only to pass its call on. */
static inline bool heap_enter(void)
{
    modules_watch_loader();
    if (UNLIKELY(!process.watches_heap)) {
        process_ensure_started();
        if (!process.watches_heap)
            return false;
    }
    if (UNLIKELY(this_thread.inside))
        return false;
    this_thread.inside = true;
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

static inline void heap_leave(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    this_thread.inside = false;
}

static inline _Atomic uint8_t *heap_filter_of(uintptr_t address)
{
    return &heap.filter[address * 0x9e3779b97f4a7c15U >> (64 - HEAP_FILTER_BITS)];
}

static inline bool heap_may_track(const void *block)
{
    return block && atomic_load_explicit(heap_filter_of((uintptr_t)block), memory_order_relaxed);
}

static inline bool heap_is_ours(uint32_t stack)
{
    return stack > heap.inherited_stacks;
}

/* These take the lock themselves, and keep errno. */

/* For a new block that the sampler did not skip. */
void heap_add(void *block, size_t size, uintptr_t caller);
/* Before the block is freed: afterwards another thread may be given its address. */
void heap_remove(void *block);
/* Takes a block out for a realloc. If it was tracked, heap_settle_move must follow, and once the new block has been
 * added, heap_end_move. */
bool heap_begin_move(void *block, struct block *old);
/* Puts the old block back, or reports it as freed. */
void heap_settle_move(const struct block *old, bool is_freed);
void heap_end_move(void);
/* The size that was asked for; false where the block is not tracked. */
bool heap_size_of(void *block, size_t *size);

/* Takes the lock as process_lock does. With `wants_stack` and unless paused, `*stack` is the caller's; else 0. */
bool heap_lock_with_stack(bool wants_stack, uintptr_t caller, uint32_t *stack);
/* These two need the lock. */
void heap_send(enum message_kind kind, uint32_t stack, size_t size, enum block_share share);
void heap_note_no_memory(void);

void heap_after_fork(void);
