#include "formats/recording/deferred.h"

#include <stdlib.h>

#include "formats/core/cursor.h"
#include "formats/recording/order.h"

enum {
    /* The context word, then the cookie, at the end of a chain. */
    PROMISE_SIZE = 16
};

struct waiting_samples {
    uint64_t cookie;
    ARRAY(struct record *) records;
};

static void destroy_waiting(struct waiting_samples *waiting)
{
    for (size_t i = 0; i < waiting->records.count; i++)
        free(waiting->records.items[i]);
    free(waiting->records.items);
    free(waiting);
}

void deferred_deinit(struct deferred_samples *deferred)
{
    struct map_entry entry;
    for (size_t position = 0; map_next(&deferred->by_thread, &position, &entry);)
        destroy_waiting((struct waiting_samples *)entry.value);
    map_deinit(&deferred->by_thread);
}

static bool find_cookie(const struct record *record, uint64_t *cookie)
{
    if (record->kind != KIND_SAMPLE || record->sample.callchain.size < PROMISE_SIZE)
        return false;
    struct span chain = record->sample.callchain;
    struct cursor cursor = cursor_over(span_after(chain, chain.size - PROMISE_SIZE));
    bool is_deferred = cursor_u64(&cursor) == CONTEXT_USER_DEFERRED;
    *cookie = cursor_u64(&cursor);
    return is_deferred;
}

/* `user` is NULL where the chain never came. */
static bool pass_on(struct deferred_samples *deferred, const struct waiting_samples *waiting, const struct span *user,
                    deferred_receiver *receiver, void *context, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer chain = {0};
    deferred->unfinished += user ? 0 : waiting->records.count;
    for (size_t i = 0; i < waiting->records.count; i++) {
        struct record record = *waiting->records.items[i];
        chain.size = 0;
        buffer_add(&chain, span_head(record.sample.callchain, record.sample.callchain.size - PROMISE_SIZE));
        if (user) {
            buffer_append(&chain, &(uint64_t){PERF_CONTEXT_USER}, sizeof(uint64_t));
            buffer_add(&chain, *user);
        }
        record.sample.callchain = buffer_span(&chain);
        if (!receiver(context, &record, error))
            return false;
    }
    return true;
}

bool deferred_take(struct deferred_samples *deferred, const struct record *record, deferred_receiver *receiver,
                   void *context, struct error *error)
{
    uint64_t cookie = 0;
    bool waits = find_cookie(record, &cookie), is_chain = record->kind == KIND_USER_CHAIN;
    struct waiting_samples *waiting = (struct waiting_samples *)map_get(&deferred->by_thread, record->tid);
    bool is_answer = waiting && is_chain && record->user_chain.cookie == waiting->cookie;
    if (is_answer || (waiting && (record->kind == KIND_EXIT || (waits && cookie != waiting->cookie)))) {
        bool done = pass_on(deferred, waiting, is_answer ? &record->user_chain.words : NULL, receiver, context, error);
        map_remove(&deferred->by_thread, record->tid);
        destroy_waiting(waiting);
        waiting = NULL;
        if (!done)
            return false;
    }
    if (!waits)
        return is_chain || receiver(context, record, error);
    if (!waiting) {
        waiting = memory_alloc(1, sizeof *waiting);
        waiting->cookie = cookie;
        *map_slot(&deferred->by_thread, record->tid) = (uintptr_t)waiting;
    }
    ARRAY_PUSH(&waiting->records, record_copy(record));
    return true;
}

bool deferred_drain(struct deferred_samples *deferred, deferred_receiver *receiver, void *context, struct error *error)
{
    struct map_entry entry;
    for (size_t position = 0; map_next(&deferred->by_thread, &position, &entry);)
        if (!pass_on(deferred, (struct waiting_samples *)entry.value, NULL, receiver, context, error))
            return false;
    return true;
}
