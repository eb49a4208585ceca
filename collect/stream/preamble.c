#include "collect/stream/preamble.h"

#include <sys/utsname.h>

#include "collect/target/build_id.h"
#include "collect/target/synthesize.h"

/* The kernel counts its ids up from 1. */
#define FIRST_INVENTED_ID (UINT64_C(1) << 48)

void preamble_deinit(struct preamble *preamble)
{
    buffer_deinit(&preamble->events);
    buffer_deinit(&preamble->bytes);
    *preamble = (struct preamble){0};
}

void preamble_write_description(struct buffer *out, uint64_t id, const struct event_description *description)
{
    const struct {
        const char *key;
        bool is_set;
    } flags[] = {{"default", description->is_default},        {"labelled", description->labelled},
                 {"counted", description->counted},           {"snapshots", description->snapshots},
                 {"may_be_empty", description->may_be_empty}, {"cpu_time", description->is_cpu_time},
                 {"heap_changes", description->heap_changes}, {"wakers", description->wakers},
                 {"continues", description->continues}};
    perf_write_event_name(out, id, description->name);
    size_t start = perf_fact_begin(out, FACT_EVENT, 0);
    perf_fact_number(out, "id", id);
    perf_fact_text(out, "name", span_of(description->name));
    perf_fact_text(out, "unit", span_of(description->unit));
    perf_fact_number(out, "period", description->period);
    if (description->format.size)
        perf_fact_text(out, "format", description->format);
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (flags[i].is_set)
            perf_fact_number(out, flags[i].key, 1);
    perf_fact_end(out, start);
}

uint64_t preamble_add_event(struct preamble *preamble, const struct perf_event_attr *attr,
                            const struct event_description *description, const uint64_t *ids, size_t id_count)
{
    uint64_t invented = FIRST_INVENTED_ID + preamble->invented_ids;
    preamble->has_kernel_stacks |= id_count && !attr->exclude_kernel;
    if (id_count == 0) {
        preamble->invented_ids++;
        ids = &invented;
        id_count = 1;
    }
    if (attr->sample_stack_user > preamble->stack_bytes)
        preamble->stack_bytes = attr->sample_stack_user;
    for (size_t done = 0; done < id_count; done += PERF_ATTR_MAX_IDS) {
        size_t left = id_count - done;
        perf_write_attr(&preamble->events, attr, ids + done, left < PERF_ATTR_MAX_IDS ? left : PERF_ATTR_MAX_IDS);
        if (description)
            preamble_write_description(&preamble->events, ids[done], description);
    }
    return ids[0];
}

static void write_run(struct buffer *out, const struct run_description *run, uint32_t stack_bytes)
{
    CLEANUP(buffer_deinit) struct buffer hex = {0};
    struct build_id kernel = build_id_of_kernel();
    buffer_add_hex_bytes(&hex, (struct span){kernel.bytes, kernel.size});
    struct utsname system = {0};
    uname(&system);

    size_t start = perf_fact_begin(out, FACT_RUN, 0);
    perf_fact_text(out, "command", run->command);
    perf_fact_text(out, "engine", span_of(run->engine));
    perf_fact_text(out, "arch", span_of(system.machine));
    perf_fact_number(out, "uid", target_uid(run->target));
    perf_fact_number(out, "stack_bytes", stack_bytes);
    if (hex.size)
        perf_fact_text(out, "kernel_build_id", buffer_span(&hex));
    perf_fact_end(out, start);
}

void preamble_complete(struct preamble *preamble, const struct run_description *run)
{
    struct buffer *out = &preamble->bytes;
    perf_write_header(out);
    write_run(out, run, preamble->stack_bytes);
    buffer_add(out, buffer_span(&preamble->events));
    synthesize_vdso(out);
    const char *symbol = NULL;
    uint64_t kernel_text = preamble->has_kernel_stacks ? synthesize_kernel_text(&symbol) : 0;
    if (kernel_text)
        perf_write_kernel_mapping(out, kernel_text, symbol);
}
