#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <sys/mman.h>

#include "collect/engines/perf/forwarder.h"
#include "collect/engines/perf/sample.h"
#include "collect/stream/live_state.h"
#include "collect/stream/records.h"
#include "formats/core/arch/arch.h"

static void add_mapping(struct buffer *out, struct perf_origin origin, uint64_t start, const char *path)
{
    struct perf_mapping mapping = {.start = start, .size = 4096, .protection = PROT_EXEC, .path = span_of(path)};
    perf_write_mapping(out, origin, &mapping);
}

static void end_round(struct live_state *live, struct buffer *round, uint64_t time)
{
    live_state_add_round(live, buffer_span(round), time);
    round->size = 0;
}

/* As "PID/TID=NAME " and "PID:PATH ". */
static void assert_state(const struct live_state *live, const char *expected)
{
    CLEANUP(buffer_deinit) struct buffer records = {0};
    CLEANUP(buffer_deinit) struct buffer text = {0};
    live_state_write(live, &records);
    struct span rest = buffer_span(&records);
    for (const struct perf_event_header *record; (record = records_next(&rest));) {
        const struct comm_record *comm = (const void *)record;
        const struct mmap2_record *mapping = (const void *)record;
        if (record->type == PERF_RECORD_COMM)
            buffer_format(&text, "%u/%u=%s ", comm->pid, comm->tid, comm->name);
        else if (record->type == PERF_RECORD_MMAP2)
            buffer_format(&text, "%u:%s ", mapping->pid, mapping->path);
        else
            buffer_format(&text, "type%u ", record->type);
    }
    assert_string_equal(buffer_text(&text), expected);
}

static void live_state_orders_records_that_come_a_round_late(void **state)
{
    (void)state;
    CLEANUP(buffer_deinit) struct buffer round = {0};
    struct live_state *live = live_state_create();
    perf_write_comm(&round, (struct perf_origin){1, 1, 1}, SPAN("parent"), true);
    add_mapping(&round, (struct perf_origin){1, 1, 2}, 0x1000, "/covered");
    add_mapping(&round, (struct perf_origin){1, 1, 2}, 0x1000, "/early");
    perf_write_fork(&round, (struct perf_origin){2, 2, 8}, 1, 1);
    end_round(live, &round, 10);
    add_mapping(&round, (struct perf_origin){1, 1, 7}, 0x2000, "/late");
    add_mapping(&round, (struct perf_origin){1, 1, 9}, 0x3000, "/after-fork");
    perf_write_exit(&round, (struct perf_origin){1, 1, 10});
    end_round(live, &round, 20);
    assert_state(live, "2/2=parent 2:/early 2:/late ");

    perf_write_comm(&round, (struct perf_origin){2, 2, 25}, SPAN("new"), true);
    end_round(live, &round, 30);
    assert_state(live, "2/2=parent 2:/early 2:/late 2/2=new ");
    end_round(live, &round, 40);
    assert_state(live, "2/2=new ");
    live_state_destroy(live);
}

static void live_state_keeps_a_process_until_its_last_thread_ends(void **state)
{
    (void)state;
    CLEANUP(buffer_deinit) struct buffer round = {0};
    struct live_state *live = live_state_create();
    perf_write_comm(&round, (struct perf_origin){1, 1, 0}, SPAN("main"), false);
    add_mapping(&round, (struct perf_origin){1, 1, 0}, 0x1000, "/code");
    perf_write_fork(&round, (struct perf_origin){1, 2, 0}, 1, 1);
    perf_write_exit(&round, (struct perf_origin){1, 1, 0});
    for (uint32_t child = 100; child < 5100; child++) {
        perf_write_fork(&round, (struct perf_origin){child, child, 0}, 1, 2);
        perf_write_exit(&round, (struct perf_origin){child, child, 0});
    }
    end_round(live, &round, 10);
    assert_state(live, "1/2=main 1:/code ");
    perf_write_exit(&round, (struct perf_origin){1, 2, 0});
    end_round(live, &round, 20);
    assert_state(live, "");
    live_state_destroy(live);
}

static struct perf_event_attr full_attr(void)
{
    struct perf_event_attr attr;
    perf_attr_init(&attr, PERF_TYPE_SOFTWARE, 0);
    attr.sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT;
    attr.sample_regs_user = 0x5;
    return attr;
}

static void an_oversized_sample_still_fits_its_record(void **state)
{
    (void)state;
    static const uint64_t words[10000] = {1, 2};
    struct perf_event_attr attr = full_attr();
    for (size_t depth = 0; depth <= COUNT_OF(words); depth += 2500) {
        CLEANUP(buffer_deinit) struct buffer out = {0};
        struct perf_sample_fields read, written = {.callchain = words,
                                                   .callchain_count = depth,
                                                   .registers = words,
                                                   .stack = {(const char *)words, sizeof words},
                                                   .weight = 77};
        perf_write_sample(&out, &attr, &written);
        const struct perf_event_header *record = (const void *)out.data;
        assert_int_equal(record->size, PERF_RECORD_MAX_SIZE);
        assert_int_equal(out.size, PERF_RECORD_MAX_SIZE);
        sample_parse(&attr, record, &read);
        assert_int_equal(read.registers[1], 2);
        assert_int_equal(read.weight, 77);
    }
}

static void trimming_equals_writing_the_filled_part(void **state)
{
    (void)state;
    static const char stack[64] = "the filled part of a stack, and then what the ring held before";
    struct perf_event_attr attr = full_attr();
    for (uint64_t filled = 0; filled <= sizeof stack; filled++) {
        CLEANUP(buffer_deinit) struct buffer kernel = {0};
        CLEANUP(buffer_deinit) struct buffer trimmed = {0};
        CLEANUP(buffer_deinit) struct buffer expected = {0};
        struct perf_sample_fields read, written = {.stack = {stack, sizeof stack}, .weight = 5};
        perf_write_sample(&kernel, &attr, &written);
        memcpy(kernel.data + kernel.size - 2 * sizeof filled, &filled, sizeof filled);
        sample_parse(&attr, (const void *)kernel.data, &read);
        sample_append_trimmed(&trimmed, (const void *)kernel.data, &read);
        written.stack.size = filled;
        perf_write_sample(&expected, &attr, &written);
        assert_true(span_equal(buffer_span(&trimmed), buffer_span(&expected)));
    }
}

/* A sample whose copy holds two frame records, and whose chain has `returns` return addresses after a kernel frame. */
static size_t chain_kept_of(size_t returns)
{
    const struct arch *arch = arch_of_host();
    struct perf_event_attr attr = full_attr();
    attr.sample_regs_user = UINT64_C(1) << arch->registers[SLOT_SP].perf | UINT64_C(1) << arch->registers[SLOT_FP].perf;
    const uint64_t registers[] = {0x1000, 0x1000}, stack[] = {0x1010, 1, 0x9000, 2};
    const uint64_t chain[] = {PERF_CONTEXT_KERNEL, 9, PERF_CONTEXT_USER, 8, 1, 2, 3, 4};
    struct perf_sample_fields sample = {.callchain = chain,
                                        .callchain_count = 4 + returns,
                                        .registers = registers,
                                        .stack = {(const char *)stack, sizeof stack}};
    CLEANUP(buffer_deinit) struct buffer record = {0};
    CLEANUP(buffer_deinit) struct buffer out = {0};
    CLEANUP(forwarder_deinit) struct forwarder forwarder = {.out = &out};
    perf_write_sample(&record, &attr, &sample);
    forwarder_take_sample(&forwarder, (const void *)record.data, (struct forwarder_source){.attr = &attr});
    sample_parse(&attr, (const void *)out.data, &sample);
    assert_int_equal(sample.stack.size, sizeof stack);
    assert_memory_equal(sample.stack.data, stack, sizeof stack);
    return sample.callchain_count;
}

static void the_user_chain_stays_only_where_it_knows_more(void **state)
{
    (void)state;
#ifndef __x86_64__
    skip();
#endif
    assert_non_null(arch_of_host());
    assert_int_equal(chain_kept_of(0), 2);
    assert_int_equal(chain_kept_of(2), 2);
    assert_int_equal(chain_kept_of(3), 7);
    assert_int_equal(chain_kept_of(4), 8);
}

static bool is_relayed(struct forwarder *forwarder, uint32_t tid, size_t ring, uint64_t id)
{
    CLEANUP(buffer_deinit) struct buffer record = {0};
    struct perf_event_attr attr = full_attr();
    perf_write_sample(&record, &attr, &(struct perf_sample_fields){.id = id, .origin.tid = tid});
    forwarder->out->size = 0;
    forwarder_take_sample(forwarder, (const void *)record.data, (struct forwarder_source){.attr = &attr, .ring = ring});
    return forwarder->out->size > 0;
}

static void a_thread_with_two_events_is_counted_once(void **state)
{
    (void)state;
    CLEANUP(buffer_deinit) struct buffer out = {0};
    CLEANUP(buffer_deinit) struct buffer birth = {0};
    CLEANUP(forwarder_deinit) struct forwarder forwarder = {.out = &out, .may_see_double = true};
    assert_true(is_relayed(&forwarder, 7, 0, 100));
    assert_false(is_relayed(&forwarder, 7, 0, 200));
    assert_true(is_relayed(&forwarder, 7, 0, 100));
    assert_true(is_relayed(&forwarder, 7, 1, 201));
    assert_true(is_relayed(&forwarder, 8, 0, 200));

    perf_write_fork(&birth, (struct perf_origin){1, 7, 0}, 1, 1);
    forwarder_take_other(&forwarder, (const void *)birth.data);
    assert_true(is_relayed(&forwarder, 7, 0, 300));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(live_state_orders_records_that_come_a_round_late),
        cmocka_unit_test(live_state_keeps_a_process_until_its_last_thread_ends),
        cmocka_unit_test(an_oversized_sample_still_fits_its_record),
        cmocka_unit_test(trimming_equals_writing_the_filled_part),
        cmocka_unit_test(the_user_chain_stays_only_where_it_knows_more),
        cmocka_unit_test(a_thread_with_two_events_is_counted_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
