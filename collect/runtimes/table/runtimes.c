#include "collect/runtimes/table/runtimes.h"

#include <stdlib.h>

#include "collect/stream/records.h"

#define ROW(name) extern const struct runtime name;
#include "collect/runtimes/table/runtime_rows.def"
#undef ROW

static const struct runtime *const rows[] = {
#define ROW(name) &(name),
#include "collect/runtimes/table/runtime_rows.def"
#undef ROW
    NULL};

struct runtimes {
    struct runtime_run run;
    struct buffer records; /* a copy, since rows append to the round while they read it */
    runtimes_listener *on_change;
    void *listener;
    bool wants_captures;
    void *states[COUNT_OF(rows)];
};

struct runtimes *runtimes_create(const struct runtime_run *run)
{
    struct runtimes *runtimes = memory_alloc(1, sizeof *runtimes);
    runtimes->run = *run;
    for (size_t i = 0; rows[i]; i++) {
        runtimes->states[i] = memory_alloc(1, rows[i]->state_size ?: 1);
        if (rows[i]->prepare)
            rows[i]->prepare(runtimes->states[i], &runtimes->run);
    }
    return runtimes;
}

void runtimes_destroy(struct runtimes *runtimes)
{
    if (!runtimes)
        return;
    for (size_t i = 0; rows[i]; i++) {
        if (rows[i]->destroy)
            rows[i]->destroy(runtimes->states[i]);
        free(runtimes->states[i]);
    }
    buffer_deinit(&runtimes->records);
    free(runtimes);
}

static void copy_process_records(struct buffer *out, struct span round)
{
    out->size = 0;
    for (const struct perf_event_header *record; (record = records_next(&round));)
        if (record->type == PERF_RECORD_MMAP2 || record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_FORK ||
            record->type == PERF_RECORD_EXIT)
            buffer_append(out, record, record->size);
}

void runtimes_drain(struct runtimes *runtimes)
{
    if (!runtimes)
        return;
    bool wants_captures = false;
    copy_process_records(&runtimes->records, buffer_span(stream_buffer(runtimes->run.stream)));
    for (size_t i = 0; rows[i]; i++) {
        struct span rest = buffer_span(&runtimes->records);
        for (const struct perf_event_header *record; rows[i]->take_record && (record = records_next(&rest));)
            rows[i]->take_record(runtimes->states[i], record);
        if (rows[i]->drain)
            rows[i]->drain(runtimes->states[i], &runtimes->run);
        wants_captures |= rows[i]->wants_captures && rows[i]->wants_captures(runtimes->states[i]);
    }
    if (runtimes->on_change && wants_captures != runtimes->wants_captures)
        runtimes->on_change(runtimes->listener, wants_captures);
    runtimes->wants_captures = wants_captures;
}

bool runtimes_need_short_rounds(const struct runtimes *runtimes)
{
    for (size_t i = 0; runtimes && rows[i]; i++)
        if (rows[i]->needs_short_rounds && rows[i]->needs_short_rounds(runtimes->states[i]))
            return true;
    return false;
}

void runtimes_offer_captures(struct runtimes *runtimes, runtimes_listener *on_change, void *context)
{
    if (!runtimes)
        return;
    runtimes->run.offers_captures = true;
    if (on_change) {
        runtimes->on_change = on_change;
        runtimes->listener = context;
    }
}

void runtimes_capture(const struct runtimes *runtimes, const struct runtime_thread *thread, struct buffer *capture)
{
    for (size_t i = 0; runtimes && rows[i]; i++)
        if (rows[i]->capture)
            rows[i]->capture(runtimes->states[i], &runtimes->run, thread, capture);
}

void runtimes_write_capture(struct buffer *out, struct span capture, uint64_t time)
{
    for (const struct perf_event_header *fact; (fact = records_next(&capture));) {
        buffer_append(out, fact, fact->size);
        memcpy(out->data + out->size - fact->size + offsetof(struct fact_header, time), &time, sizeof time);
    }
}
