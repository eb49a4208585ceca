#include "render/views/picture/palette.h"

#include <xxhash.h>

enum family {
    FAMILY_NONE,
    HOT,
    MEM,
    IO,
    RED,
    GREEN,
    BLUE,
    AQUA,
    YELLOW,
    PURPLE,
    ORANGE,
    GREY,
    SLATE,
    DUST,
    LIME,
    MINT,
    PINK,
};

/* A function's colour lies between its family's two ends. All but slate are light enough for dark labels. */
static const rgb family_ends[][2] = {
    [HOT] = {0xf4704f, 0xfbc246},    [MEM] = {0x6fd06a, 0x45cdbb},    [IO] = {0x8d9cf0, 0xa9c0f7},
    [RED] = {0xf0655c, 0xfa9384},    [GREEN] = {0x58c46c, 0x9bdb6e},  [BLUE] = {0x62a8f0, 0x8ac6f7},
    [AQUA] = {0x4cc7cf, 0x86dfd8},   [YELLOW] = {0xdcc040, 0xf3de62}, [PURPLE] = {0xb38ae6, 0xd2a8f0},
    [ORANGE] = {0xf08c32, 0xfab05a}, [GREY] = {0xc3c3c6, 0xc3c3c6},   [SLATE] = {0x5b6370, 0x5b6370},
    [DUST] = {0xd9cfc4, 0xd9cfc4},   [LIME] = {0xb5cf3c, 0xd7e66e},   [MINT] = {0x45c496, 0x8adfb4},
    [PINK] = {0xec86bd, 0xf7b2d6},
};

enum language {
    LANGUAGE_ANY,
    LANGUAGE_JAVA,
    LANGUAGE_JS,
    LANGUAGE_PERL,
};

/* A palette names only the families that differ from the usual, as where its own hue would hide a category. */
struct scheme {
    enum language language;
    enum family families[FRAME_CATEGORIES];
};

static const enum family usual[FRAME_CATEGORIES] = {
    [CATEGORY_CXX] = YELLOW,   [CATEGORY_BUILTIN] = AQUA, [CATEGORY_JIT] = GREEN,       [CATEGORY_KERNEL] = PURPLE,
    [CATEGORY_WAITING] = BLUE, [CATEGORY_WAKER] = AQUA,   [CATEGORY_TRUNCATED] = SLATE, [CATEGORY_UNKNOWN] = GREY,
    [CATEGORY_MERGED] = DUST,  [CATEGORY_PLAIN] = DUST,   [CATEGORY_PYTHON] = AQUA,     [CATEGORY_JAVASCRIPT] = LIME,
    [CATEGORY_JVM] = MINT,     [CATEGORY_DOTNET] = PINK,
};

const char *const palette_names[] = {"hot", "mem",   "io",   "wakeup", "chain",  "java",   "js",     "perl",
                                     "red", "green", "blue", "aqua",   "yellow", "purple", "orange", NULL};

static const struct scheme schemes[COUNT_OF(palette_names) - 1] = {
    {LANGUAGE_ANY, {HOT}},
    {LANGUAGE_ANY, {MEM, [CATEGORY_JIT] = YELLOW}},
    {LANGUAGE_ANY, {IO, [CATEGORY_KERNEL] = ORANGE, [CATEGORY_WAITING] = YELLOW}},
    {LANGUAGE_ANY, {AQUA, [CATEGORY_WAITING] = YELLOW}},
    {LANGUAGE_ANY, {BLUE, [CATEGORY_WAITING] = YELLOW}},
    {LANGUAGE_JAVA, {RED, [CATEGORY_INLINED] = AQUA, [CATEGORY_KERNEL] = ORANGE}},
    {LANGUAGE_JS, {RED, [CATEGORY_KERNEL] = ORANGE}},
    {LANGUAGE_PERL, {RED, [CATEGORY_KERNEL] = ORANGE}},
    {LANGUAGE_ANY, {RED}},
    {LANGUAGE_ANY, {GREEN, [CATEGORY_JIT] = YELLOW}},
    {LANGUAGE_ANY, {BLUE, [CATEGORY_WAITING] = YELLOW}},
    {LANGUAGE_ANY, {AQUA, [CATEGORY_WAITING] = YELLOW, [CATEGORY_WAKER] = ORANGE}},
    {LANGUAGE_ANY, {YELLOW}},
    {LANGUAGE_ANY, {PURPLE, [CATEGORY_KERNEL] = ORANGE}},
    {LANGUAGE_ANY, {ORANGE}},
};

static bool looks_like_java(struct span name)
{
    static const char *const packages[] = {"java.", "javax.", "jdk.", "sun.", "com.", "org.", "net.", "io."};
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        if (span_starts_with(name, span_of(packages[i])))
            return true;
    return span_find(name, SPAN("/")) || span_find(name, SPAN(":::"));
}

/* Text without marks tells its languages apart only by the shape of its names. */
static enum frame_category classify_by_shape(enum language language, struct span name)
{
    if (language == LANGUAGE_JAVA && looks_like_java(name))
        return CATEGORY_JIT;
    if (span_find(name, SPAN("::")))
        return CATEGORY_CXX;
    if (language == LANGUAGE_JS && span_find(name, SPAN("/")))
        return CATEGORY_JIT;
    if (language == LANGUAGE_JS && span_find(name, SPAN(":")))
        return CATEGORY_BUILTIN;
    if (language == LANGUAGE_PERL && (span_find(name, SPAN("Perl")) || span_find(name, SPAN(".pl"))))
        return CATEGORY_JIT;
    return CATEGORY_NATIVE;
}

enum frame_category palette_classify(int palette, struct span name, enum frame_kind kind)
{
    static const enum frame_category of_kind[FRAME_KINDS] = {
        [FRAME_KERNEL] = CATEGORY_KERNEL, [FRAME_INLINED] = CATEGORY_INLINED,       [FRAME_JIT] = CATEGORY_JIT,
        [FRAME_PYTHON] = CATEGORY_PYTHON, [FRAME_JAVASCRIPT] = CATEGORY_JAVASCRIPT, [FRAME_JVM] = CATEGORY_JVM,
        [FRAME_DOTNET] = CATEGORY_DOTNET};
    if (span_equal(name, SPAN(TRUNCATED_NAME)))
        return CATEGORY_TRUNCATED;
    if (span_starts_with(name, SPAN(WAIT_PREFIX)))
        return CATEGORY_WAITING;
    if (kind != FRAME_NATIVE)
        return of_kind[kind];
    if (span_equal(name, SPAN(UNKNOWN_NAME)))
        return CATEGORY_UNKNOWN;
    if (span_equal(name, SPAN("-")) || span_equal(name, SPAN("--")))
        return CATEGORY_PLAIN;
    if (span_ends_with(name, SPAN("_[w]")))
        return CATEGORY_WAKER;
    enum language language = schemes[palette].language;
    return language == LANGUAGE_ANY ? CATEGORY_NATIVE : classify_by_shape(language, name);
}

static rgb shade(int palette, enum frame_category category, unsigned percent)
{
    const enum family *own = schemes[palette].families;
    enum family family = own[category] ? own[category] : usual[category];
    if (family)
        return colour_mix(family_ends[family][0], family_ends[family][1], percent);
    /* An inlined function keeps the hue that it has when called, and is paler. */
    const rgb *ends = family_ends[own[CATEGORY_NATIVE]];
    return colour_mix(colour_mix(ends[0], ends[1], percent), 0xffffff, 56);
}

rgb palette_colour(int palette, enum frame_category category, struct span name, uint64_t seed)
{
    /* Few shades, since cairo draws all boxes of one colour at once. */
    return shade(palette, category, (unsigned)(XXH64(name.data, name.size, seed) % 21) * 5);
}

rgb palette_swatch(int palette, enum frame_category category)
{
    return shade(palette, category, 50);
}

const char *palette_category_name(int palette, enum frame_category category)
{
    static const char *const names[FRAME_CATEGORIES] = {
        [CATEGORY_NATIVE] = "native",         [CATEGORY_CXX] = "C++",       [CATEGORY_BUILTIN] = "built-in",
        [CATEGORY_INLINED] = "inlined",       [CATEGORY_JIT] = "JIT",       [CATEGORY_KERNEL] = "kernel",
        [CATEGORY_WAITING] = "waiting",       [CATEGORY_WAKER] = "waker",   [CATEGORY_UNKNOWN] = "unknown",
        [CATEGORY_TRUNCATED] = "truncated",   [CATEGORY_MERGED] = "merged", [CATEGORY_PYTHON] = "Python",
        [CATEGORY_JAVASCRIPT] = "JavaScript", [CATEGORY_JVM] = "JVM",       [CATEGORY_DOTNET] = ".NET",
    };
    static const char *const languages[] = {
        [LANGUAGE_ANY] = "JIT", [LANGUAGE_JAVA] = "Java", [LANGUAGE_JS] = "JavaScript", [LANGUAGE_PERL] = "Perl"};
    return category == CATEGORY_JIT ? languages[schemes[palette].language] : names[category];
}
