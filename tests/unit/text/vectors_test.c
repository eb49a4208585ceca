/* Every method of scanning and of guessing, against a plain loop. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "formats/core/text/text_cache.h"

enum {
    TEXT_SIZE = 20000,
    LONGEST_KEY = 200,
};

static void each_scan_finds_every_byte(void **state)
{
    (void)state;
    unsigned seed = 1;
    position_list found = {0};
    for (int round = 0; round < 300; round++) {
        size_t size = round < 200 ? (size_t)round : (size_t)rand_r(&seed) % TEXT_SIZE;
        int rarity = 1 + rand_r(&seed) % (round % 2 ? 3 : 200);
        char *text = memory_alloc(size, 1);
        for (size_t i = 0; i < size; i++)
            text[i] = (char)(rand_r(&seed) % rarity ? rand_r(&seed) : ';');
        for (enum scan_method method = SCAN_PORTABLE; method <= scan_best_method(); method++) {
            scan_for_byte(method, (struct span){text, size}, ';', &found);
            size_t next = 0;
            for (size_t i = 0; i <= size; i++)
                if (i == size || text[i] == ';')
                    assert_int_equal(found.items[next++], i);
            assert_int_equal(found.count, next);
        }
        free(text);
    }
    free(found.items);
}

static void a_guess_sees_every_byte_of_a_text_and_no_other(void **state)
{
    (void)state;
    CLEANUP(text_cache_deinit) struct text_cache cache = {0};
    char text[LONGEST_KEY + TEXT_CACHE_OVERREAD];
    memset(text, 'a', sizeof text);
    for (uint32_t size = 0; size <= LONGEST_KEY; size++) {
        bool is_new;
        uint32_t id = text_cache_add(&cache, (struct span){text, size}, sizeof id, &is_new), guess;
        assert_true(is_new);
        for (size_t changed = 0; changed < size + TEXT_CACHE_OVERREAD; changed++) {
            text[changed] = 'b';
            for (enum scan_method method = SCAN_PORTABLE; method <= scan_best_method(); method++) {
                text_cache_guess(&cache, method, text, &(struct text_place){0, size}, 1, &guess);
                assert_int_equal(guess, changed < size ? 0 : id);
            }
            text[changed] = 'a';
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_scan_finds_every_byte),
        cmocka_unit_test(a_guess_sees_every_byte_of_a_text_and_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
