#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "formats/core/names/name.h"

static void expect(const char *symbol, unsigned flags, const char *name)
{
    CLEANUP(buffer_deinit) struct buffer once = {0}, twice = {0};
    name_clean(&once, span_of(symbol), flags);
    assert_string_equal(buffer_text(&once), name ? name : symbol);
    name_clean(&twice, buffer_span(&once), flags);
    assert_string_equal(buffer_text(&twice), once.data);
}

static void expect_all(const char *const (*pairs)[2], size_t count, unsigned flags)
{
    for (size_t i = 0; i < count; i++)
        expect(pairs[i][0], flags, pairs[i][1]);
}

static void cxx_loses_only_its_arguments(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"_ZNK4cart4RuleclEi", "cart::Rule::operator()"},
        {"_Z3maxIiET_S0_S0_", "max<int>"},
        {"_ZN12_GLOBAL__N_15weighEv.cold", "(anonymous namespace)::weigh"},
        {"_ZThn8_N4Cart5totalEi", "non-virtual thunk to Cart::total"},
        {"_ZdlPv@plt", "operator delete@plt"},
        {"__ZN4cart3addEi", "cart::add"},
        {"_Zombie"},
        {"cart::add(int, void (*)(int)) const &&", "cart::add"},
        {"cart::add(int) [clone .isra.0] [clone .cold]", "cart::add"},
        {"cart::add(std::vector<std::pair<int, (Mo", "cart::add"},
        {"A::operator()(int) const", "A::operator()"},
        {"A::operator()"},
        {"A::operator()<int>(int)", "A::operator()<int>"},
        {"my_operator()", "my_operator"},
        {"operator< <(Mode)1>(A, A)", "operator< <(Mode)1>"},
        {"A::operator>>=(int)", "A::operator>>="},
        {"A::operator->()", "A::operator->"},
        {"operator new[](unsigned long)", "operator new[]"},
        {"operator\"\" _km(long double)", "operator\"\" _km"},
        {"f(int)::{lambda(int)#1}::operator()(int) const", "f(int)::{lambda(int)#1}::operator()"},
        {"f(int) const::Local::run"},
        {"decltype (g()) f<int>(int)", "decltype (g()) f<int>"},
        {"name[abi:cxx11]()", "name[abi:cxx11]"},
        {"std::function<void (int)>::~function"},
    };
    expect_all(pairs, COUNT_OF(pairs), 0);
    expect("_ZN4cart3addEi", NAME_KEEP_MANGLED, NULL);
}

static void rust_and_go_keep_their_brackets(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"_ZN4shop5weigh17h0123456789abcdefE.llvm.77", "shop::weigh"},
        {"_RNvCs1234_4shop5weigh", "shop::weigh"},
        {"shop::weigh::h0123456789abcdef (.llvm.77)", "shop::weigh"},
        {"_$LT$$u5b$u8$u3b$$u20$4$u5d$$u20$as$u20$shop..W$GT$::w::h0123456789abcdef", "<[u8: 4] as shop::W>::w"},
        {"shop::run::_$u7b$$u7b$closure$u7d$$u7d$", "shop::run::{{closure}}"},
        {"<(A, B) as shop::W>::w"},
        {"core::ptr::drop_in_place<fn(u8) -> (u8, u8)>"},
        {"net/http.(*Client).Do"},
        {"main.Map[go.shape.func(int) int]"},
        {"Library/shop.Run"},
    };
    expect_all(pairs, COUNT_OF(pairs), 0);
}

static void d_and_ocaml_are_demangled(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"_Dmain", "D main"},
        {"_D4mesh6refineFiZv", "mesh.refine"},
        {"_D4mesh6refineFiZv.part.0", "mesh.refine"},
        {"_D4mesh4Grid4areaMyFZi", "mesh.Grid.area"},
        {"_D4mesh__T3sumTiZQhFiZi", "mesh.sum!(int).sum"},
        {"_DYNAMIC"},
        {"camlStdlib__List__map_482", "Stdlib.List.map_482"},
        {"camlStdlib__List.map_482", "Stdlib.List.map_482"},
        {"camlLedger$add_12", "Ledger.add_12"},
        {"camlLedger__$2b$3b_7", "Ledger.+:_7"},
        {"camlLedger$$$5e$$2a_272", "Ledger.^*_272"},
        {"caml_call_gc"},
        {"camlCase"},
    };
    expect_all(pairs, COUNT_OF(pairs), 0);
    expect("_Dmain", NAME_KEEP_MANGLED, NULL);
    expect("camlLedger__entry", NAME_KEEP_MANGLED, NULL);
}

/* Each type is an associative array from the one within it to that one again. */
static void a_d_name_of_exponential_length_stays_mangled(void **state)
{
    (void)state;
    for (int depth = 2; depth <= 100; depth += 98) {
        CLEANUP(buffer_deinit) struct buffer symbol = {0};
        buffer_add(&symbol, SPAN("_D1m1fF"));
        for (int i = 0; i < depth; i++)
            buffer_add_byte(&symbol, 'H');
        size_t type = symbol.size;
        buffer_add_byte(&symbol, 'i');
        for (int i = 0; i < depth; i++, type--)
            buffer_format(&symbol, "Q%c%c", (int)('A' + (symbol.size - type) / 26),
                          (int)('a' + (symbol.size - type) % 26));
        buffer_add(&symbol, SPAN("Zv"));
        expect(buffer_text(&symbol), 0, depth == 2 ? "m.f" : NULL);
    }
}

static void jit_names_are_free_text(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"Lcom/shop/Cart;.<init>([ILjava/lang/String;)V", "com/shop/Cart:.<init>"},
        {"Lcom/shop/Cart;::add(Ljava/lang/Object;)Ljava/la", "com/shop/Cart:::add"},
        {"int com.shop.Cart.total(java.lang.String, int)", "int com.shop.Cart.total"},
        {"void [Shop] Cart::Add(int32)[OptimizedTier1]", "void [Shop] Cart::Add"},
        {"LazyCompile:*price /srv/a(1)/b.js:3"},
        {"RegExp:a(b|c)"},
        {"(garbage collector)"},
        {"update (main thread)"},
        {"two\nlines", "two lines"},
    };
    expect_all(pairs, COUNT_OF(pairs), NAME_FROM_JIT);
}

static void long_symbols_are_demangled(void **state)
{
    (void)state;
    CLEANUP(buffer_deinit) struct buffer symbol = {0}, name = {0};
    buffer_add(&symbol, SPAN("_Z1fI"));
    buffer_add(&name, SPAN("f<"));
    for (int i = 0; i < 300; i++) {
        buffer_format(&symbol, "7Type%03d", i);
        buffer_format(&name, "%sType%03d", i ? ", " : "", i);
    }
    buffer_add(&symbol, SPAN("Evv"));
    buffer_add(&name, SPAN(">"));
    expect(buffer_text(&symbol), 0, buffer_text(&name));
}

/* Each argument is a pair of the one before. */
static void a_name_of_exponential_length_stays_mangled(void **state)
{
    (void)state;
    CLEANUP(buffer_deinit) struct buffer symbol = {0};
    buffer_add(&symbol, SPAN("_Z1fI1PIiiE"));
    for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
        buffer_format(&symbol, "S0_IS%c_S%c_E", *digit, *digit);
    buffer_add(&symbol, SPAN("Evv"));
    expect(buffer_text(&symbol), 0, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cxx_loses_only_its_arguments),
        cmocka_unit_test(rust_and_go_keep_their_brackets),
        cmocka_unit_test(d_and_ocaml_are_demangled),
        cmocka_unit_test(a_d_name_of_exponential_length_stays_mangled),
        cmocka_unit_test(jit_names_are_free_text),
        cmocka_unit_test(long_symbols_are_demangled),
        cmocka_unit_test(a_name_of_exponential_length_stays_mangled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
