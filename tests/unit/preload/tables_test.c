/* The library's tables and its sampler, each against a plain model. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include <cmocka.h>

#include "collect/preload/core/ranges.h"
#include "collect/preload/heap/blocks.h"
#include "collect/preload/heap/sampler.h"
#include "collect/preload/heap/stacks.h"

#define PLACES 4096

static size_t below(unsigned *seed, size_t limit)
{
    return (size_t)rand_r(seed) % limit;
}

/* Dense runs that are far apart, as in several arenas. */
static uintptr_t address_of(size_t place)
{
    return 0x10000 + (place / 1024 << 40) + place % 1024 * 16;
}

static void blocks_are_found_removed_and_sorted(void **state)
{
    (void)state;
    struct blocks blocks = {0};
    size_t sizes[PLACES] = {0};
    unsigned seed = 1;
    for (size_t step = 1; step < 100000; step++) {
        size_t place = below(&seed, PLACES);
        struct block *found = blocks_find(&blocks, address_of(place));
        assert_int_equal(found ? found->size : 0, sizes[place]);
        if (found)
            blocks_remove(&blocks, found);
        else
            assert_true(blocks_add(&blocks, (struct block){.address = address_of(place), .size = step}));
        sizes[place] = found ? 0 : step;
    }
    struct pages sorted = {0};
    assert_true(blocks_sort(&blocks, &sorted));
    const struct block *next = sorted.data;
    for (size_t place = 0; place < PLACES; place++)
        if (sizes[place])
            assert_int_equal(next++->size, sizes[place]);
    assert_int_equal(next - (struct block *)sorted.data, blocks.count);
    pages_deinit(&sorted);
    pages_deinit(&blocks.slots);
}

static void ranges_hold_what_was_added_last(void **state)
{
    (void)state;
    struct ranges ranges = {0};
    uint32_t owners[PLACES] = {0};
    unsigned seed = 2;
    for (uint32_t step = 1; step < 3000; step++) {
        size_t start = below(&seed, PLACES - 100), end = start + below(&seed, 100);
        uint32_t owner = below(&seed, 3) ? step : 0;
        assert_true(owner ? ranges_add(&ranges, (struct range){start, end, owner, true})
                          : ranges_cut(&ranges, start, end, NULL));
        for (size_t place = start; place < end; place++)
            owners[place] = owner;
        for (size_t place = step % 16; place < PLACES; place += 16) {
            const struct range *found = ranges_find(&ranges, place);
            assert_int_equal(found ? found->stack : 0, owners[place]);
        }
    }
    pages_deinit(&ranges.items);
}

static void stacks_keep_their_numbers_until_forgotten(void **state)
{
    (void)state;
    struct stacks stacks = {0};
    for (uint64_t i = 0; i < 3000; i++) {
        uint64_t frames[] = {i / 3, 7, 7};
        assert_int_equal(stacks_find(&stacks, frames, 1 + i % 3), 0);
        assert_int_equal(stacks_add(&stacks, frames, 1 + i % 3), i + 1);
    }
    for (uint64_t i = 0; i < 3000; i++)
        assert_int_equal(stacks_find(&stacks, (uint64_t[]){i / 3, 7, 7}, 1 + i % 3), i + 1);
    stacks_forget(&stacks);
    assert_int_equal(stacks_find(&stacks, (uint64_t[]){0}, 1), 0);
    assert_int_equal(stacks_add(&stacks, (uint64_t[]){0}, 1), 3001);
    stacks_forget(&stacks);
}

/* The sizes add up to the rate, so a sampler with a fixed stride would pick the same one every time. */
static void each_size_is_sampled_with_its_stated_chance(void **state)
{
    (void)state;
    enum {
        RATE = 1000,
        ROUNDS = 400000
    };
    static const size_t sizes[] = {0, 10, 289, 700};
    size_t picked[4] = {0};
    struct sampler sampler = {.bytes_left = 1, .random = 3};
    for (size_t round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < 4; i++)
            picked[i] += !sampler_skips(&sampler, sizes[i]) && sampler_picks(&sampler, sizes[i], RATE);
    for (size_t i = 0; i < 4; i++) {
        double expected = ROUNDS * -expm1(-fmax((double)sizes[i], 1) / RATE);
        assert_true(fabs((double)picked[i] - expected) < 4 * sqrt(expected));
    }
}

static void unreadable_memory_is_told_from_readable(void **state)
{
    (void)state;
    char *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(raw_is_readable((uintptr_t)page));
    assert_int_equal(mprotect(page, 1, PROT_NONE), 0);
    assert_false(raw_is_readable((uintptr_t)page));
    munmap(page, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_are_found_removed_and_sorted),
        cmocka_unit_test(ranges_hold_what_was_added_last),
        cmocka_unit_test(stacks_keep_their_numbers_until_forgotten),
        cmocka_unit_test(each_size_is_sampled_with_its_stated_chance),
        cmocka_unit_test(unreadable_memory_is_told_from_readable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
