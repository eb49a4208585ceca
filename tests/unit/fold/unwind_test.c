#include "tests/unit/seeded.h"

#include <dwarf.h>

#include "fold/unwind/address_space.h"
#include "fold/unwind/expression.h"

static void later_mappings_replace_what_they_overlap(void **state)
{
    (void)state;
    enum {
        SIZE = 200
    };
    struct binary binaries[3];
    for (uint64_t round = 1; round <= 100; round++) {
        struct {
            struct binary *binary;
            uint64_t offset;
        } truth[SIZE] = {0};
        CLEANUP(address_space_deinit) struct address_space space = {0};
        for (uint64_t seed = round, version = 1; version <= 20; version++) {
            uint64_t start = seeded_below(&seed, SIZE - 40), end = start + seeded_below(&seed, 40);
            struct mapping mapping = {start, end, start + seeded_below(&seed, 2), &binaries[seeded_below(&seed, 3)]};
            address_space_map(&space, mapping, version);
            for (uint64_t address = start; address < end; address++) {
                truth[address].binary = mapping.binary;
                truth[address].offset = mapping.offset + address - start;
            }
        }
        for (uint64_t address = 0; address < SIZE; address++) {
            const struct mapping *found = address_space_find(&space, address);
            assert_ptr_equal(found ? found->binary : NULL, truth[address].binary);
            assert_int_equal(found ? found->offset + address - found->start : 0, truth[address].offset);
        }
    }
}

static void symbols_prefer_public_names_and_do_not_reach_past_their_size(void **state)
{
    (void)state;
    static const struct symbol symbols[] = {
        {0x500000, 0x1000, "open_ended", 0, true}, {0x100, 0x80, "__libc_malloc", 0, false},
        {0x100, 0x80, "malloc", 0, false},         {0x100, 0x80, "m", 1, false},
        {0x110, 0x1000, "label", 0, true},         {0x120, 0x10, "nested", 0, false},
        {0x500010, 4, "last", 0, false},
    };
    CLEANUP(symbol_table_deinit) struct symbol_table table = {0};
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        ARRAY_PUSH(&table.symbols, symbols[i]);
    symbol_table_sort(&table);
    assert_string_equal(symbol_table_find(&table, 0x115)->name, "malloc");
    assert_string_equal(symbol_table_find(&table, 0x120)->name, "nested");
    assert_string_equal(symbol_table_find(&table, 0x17f)->name, "malloc");
    assert_string_equal(symbol_table_find(&table, 0x50000f)->name, "open_ended");
    assert_null(symbol_table_find(&table, 0x180));
    assert_null(symbol_table_find(&table, 0x500014));
}

/* A stub has pushed one more word from its twelfth byte on. */
static void the_expression_of_a_plt_stub(void **state)
{
    (void)state;
    static const Dwarf_Op ops[] = {{.atom = DW_OP_breg7, .number = 8},
                                   {.atom = DW_OP_breg16},
                                   {.atom = DW_OP_lit15},
                                   {.atom = DW_OP_and},
                                   {.atom = DW_OP_lit11},
                                   {.atom = DW_OP_ge},
                                   {.atom = DW_OP_lit3},
                                   {.atom = DW_OP_shl},
                                   {.atom = DW_OP_plus}};
    for (uint64_t pc = 0x1000; pc < 0x1010; pc++) {
        struct registers registers = {0};
        struct expression_inputs inputs = {.arch = &arch_x86_64, .registers = &registers};
        uint64_t cfa;
        bool is_value;
        registers_set(&registers, SLOT_PC, pc);
        assert_int_equal(expression_evaluate((struct expression){ops, COUNT_OF(ops)}, &inputs, &cfa, &is_value),
                         STEP_UNKNOWN_REGISTER);
        registers_set(&registers, SLOT_SP, 800);
        assert_int_equal(expression_evaluate((struct expression){ops, COUNT_OF(ops)}, &inputs, &cfa, &is_value),
                         STEP_DONE);
        assert_int_equal(cfa, pc < 0x100b ? 808 : 816);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(later_mappings_replace_what_they_overlap),
        cmocka_unit_test(symbols_prefer_public_names_and_do_not_reach_past_their_size),
        cmocka_unit_test(the_expression_of_a_plt_stub),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
