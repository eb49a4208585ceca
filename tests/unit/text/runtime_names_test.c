#include "formats/core/names/runtime_names.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void a_function_of_v8_has_one_name_in_all_tiers_and_releases(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"LazyCompile:~parse /app/a.js:12", "parse|/app/a.js|12"},
        {"Function:^parse /app/a.js:12", "parse|/app/a.js|12"},
        {"JS:*parse /app/a.js:12:3", "parse|/app/a.js|12"},
        {"JS:+'parse file:///app/a.js:12:3", "parse|/app/a.js|12"},
        {"JS:~get size /my app/a.js:7:1", "get size|/my app/a.js|7"},
        {"JS:~ /app/a.js:4:55", "(anonymous a.js:4)|/app/a.js|4"},
        {"JS:~join node:path:1166:7", "join|node:path|1166"},
        {"JS:wasm-function[3]", "wasm-function[3]||0"},
        {"RegExp:a:1", "RegExp:a:1||0"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(buffer_deinit) struct buffer text = {0};
        struct v8_name name;
        assert_true(name_parse_v8(span_of(cases[i][0]), &name));
        name_add_javascript(&text, name.name, name.file, name.line);
        buffer_format(&text, "|%.*s|%u", SPAN_ARGS(name.file), name.line);
        assert_string_equal(buffer_text(&text), cases[i][1]);
    }
    assert_false(name_parse_v8(SPAN("py::main:/a.py"), &(struct v8_name){0}));
}

static void a_method_of_dotnet_loses_its_types_and_its_tier(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"int32 [Split] Split::spin(int32,int32)[OptimizedTier1]", "Split.spin"},
        {"instance char[] [Core] A.Map`2[B.Pair`1[int],System.__Canon]::.ctor(!0[])[PreJIT]", "A.Map`2..ctor"},
        {"stub<1> AllocateTemporaryEntryPoints<PRECODE_STUB>", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(buffer_deinit) struct buffer text = {0};
        assert_true(name_add_dotnet(&text, span_of(cases[i][0])));
        assert_string_equal(buffer_text(&text), cases[i][1]);
    }
    assert_false(name_add_dotnet(&(struct buffer){0}, SPAN("std::sort(int*, int*)")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_function_of_v8_has_one_name_in_all_tiers_and_releases),
        cmocka_unit_test(a_method_of_dotnet_loses_its_types_and_its_tier),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
