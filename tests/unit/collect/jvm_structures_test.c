#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <unistd.h>

#include "collect/runtimes/jvm/structures.h"

/* This process stands in for a JVM, with HotSpot's VMStructEntry. */
struct entry {
    const char *type, *field, *field_type;
    int32_t is_static;
    uint64_t offset;
    const void *address;
};

static _Alignas(REMOTE_PAGE_SIZE) uint64_t cache_end;
static _Alignas(REMOTE_PAGE_SIZE) struct entry fields[3] = {
    {"CodeCache", "_high_bound", .is_static = 1, .address = &cache_end},
    {"Symbol", "_length", .offset = 0},
};
static const uint64_t no_types[4];
static const void *const tables[] = {fields, no_types};

static void tables_that_were_read_before_the_jvm_started_do_not_count(void **state)
{
    (void)state;
    static struct remote remote;
    struct jvm_layout layout = {.at[VM_VERSION] = (uintptr_t)no_types};
    remote_init(&remote, getpid());
    remote_word(&remote, (uintptr_t)&fields[1].offset);
    assert_false(remote.failed);
    fields[1].offset = 4;
    cache_end = 1;
    structures_read(&layout, &remote, (uintptr_t)&tables[0], (uintptr_t)&tables[1]);
    assert_int_equal(layout.at[SYMBOL_LENGTH], 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_that_were_read_before_the_jvm_started_do_not_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
