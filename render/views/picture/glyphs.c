#include "render/views/picture/glyphs.h"

#include <fontconfig/fontconfig.h>
#include <pthread.h>
#include <stdlib.h>

#include "formats/core/map.h"
#include "formats/core/text.h"
#include "render/views/picture/drawing.h"

struct pen {
    cairo_t *cairo;
    ARRAY(char *) families; /* the first is the one asked for */
    struct map chosen;      /* code point -> 1 + its family's index */
    uint32_t missing;       /* a code point that no font has, or 0 */
    struct buffer run;
    size_t family; /* what the context is set to */
    bool bold;
};

/* The installed family nearest to the first that has the character, as an index in the pen's. */
static size_t find_family(struct pen *pen, uint32_t code_point)
{
    FcPattern *wanted = FcPatternCreate();
    FcCharSet *needed = FcCharSetCreate(), *covered = NULL;
    if (!wanted || !needed)
        memory_exhausted();
    FcCharSetAddChar(needed, code_point);
    FcPatternAddString(wanted, FC_FAMILY, (const FcChar8 *)pen->families.items[0]);
    FcPatternAddCharSet(wanted, FC_CHARSET, needed);
    FcConfigSubstitute(NULL, wanted, FcMatchPattern);
    FcDefaultSubstitute(wanted);
    FcResult result;
    FcPattern *font = FcFontMatch(NULL, wanted, &result);
    FcChar8 *name = NULL;
    size_t index = 0;
    if (font && FcPatternGetCharSet(font, FC_CHARSET, 0, &covered) == FcResultMatch &&
        FcCharSetHasChar(covered, code_point) && FcPatternGetString(font, FC_FAMILY, 0, &name) == FcResultMatch) {
        while (index < pen->families.count && strcmp(pen->families.items[index], (const char *)name) != 0)
            index++;
        if (index == pen->families.count)
            ARRAY_PUSH(&pen->families, memory_format("%s", (const char *)name));
    } else if (!pen->missing) {
        pen->missing = code_point;
    }
    if (font)
        FcPatternDestroy(font);
    FcCharSetDestroy(needed);
    FcPatternDestroy(wanted);
    return index;
}

static size_t family_of(struct pen *pen, uint32_t code_point)
{
    if (code_point < 0x80)
        return 0;
    if (!map_get(&pen->chosen, code_point)) {
        size_t index = find_family(pen, code_point);
        *map_slot(&pen->chosen, code_point) = index + 1;
    }
    return map_get(&pen->chosen, code_point) - 1;
}

static void choose_font(struct pen *pen, size_t family, bool bold)
{
    if (family != pen->family || bold != pen->bold)
        cairo_select_font_face(pen->cairo, pen->families.items[family], CAIRO_FONT_SLANT_NORMAL,
                               bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    pen->family = family;
    pen->bold = bold;
}

/* Takes from `rest` the characters that one family draws, and sets the context to it. */
static const char *take_run(struct pen *pen, struct span *rest, bool bold)
{
    size_t family = 0;
    pen->run.size = 0;
    for (uint32_t code_point = 0; rest->size;) {
        size_t size = text_decode(*rest, &code_point), own = family_of(pen, code_point);
        if (pen->run.size && own != family)
            break;
        family = own;
        buffer_add(&pen->run, span_head(*rest, size));
        *rest = span_after(*rest, size ? size : 1);
    }
    choose_font(pen, family, bold);
    return buffer_text(&pen->run);
}

static void draw_text_run(struct pen *pen, const struct text_run *text_run)
{
    if (!text_run->text.size)
        return;

    drawing_set_colour(pen->cairo, text_run->colour);
    cairo_set_font_size(pen->cairo, text_run->size);
    double x = text_run->x;
    for (struct span rest = text_run->text; text_run->from_right && rest.size;) {
        cairo_text_extents_t extents;
        cairo_text_extents(pen->cairo, take_run(pen, &rest, text_run->bold), &extents);
        x -= extents.x_advance;
    }
    cairo_move_to(pen->cairo, x, text_run->y);
    for (struct span rest = text_run->text; rest.size;)
        cairo_show_text(pen->cairo, take_run(pen, &rest, text_run->bold));
}

/* cairo and fontconfig cache patterns whose parts are linked by offsets, which a leak checker cannot follow. */
static void empty_caches(void)
{
    cairo_debug_reset_static_data();
    FcFini();
}

/* Only under LeakSanitizer: some versions of fontconfig abort in FcFini if cairo has kept a pattern. */
void __lsan_do_leak_check(void) __attribute__((weak));

static void empty_caches_at_exit(void)
{
    if (__lsan_do_leak_check)
        atexit(empty_caches);
}

void glyphs_draw(cairo_t *cairo, const struct scene *scene, const char *family, const struct diagnostics *diagnostics)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, empty_caches_at_exit);
    struct pen pen = {.cairo = cairo, .family = SIZE_MAX};
    ARRAY_PUSH(&pen.families, text_copy_printable(span_of(family ? family : "Verdana")));

    /* The desktop's settings would tint the edges and change the bytes. */
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_SLIGHT);
    cairo_set_font_options(cairo, options);
    cairo_font_options_destroy(options);

    for (size_t i = 0; i < scene->headings.count; i++)
        draw_text_run(&pen, scene->headings.items + i);
    for (size_t i = 0; i < scene->boxes.count; i++) {
        draw_text_run(&pen, &scene->boxes.items[i].label);
        draw_text_run(&pen, &scene->boxes.items[i].aside);
    }
    if (pen.missing)
        diagnostics_warn(diagnostics,
                         "no installed font has U+%04X, so it is drawn as a box; install one (fonts-noto-cjk has "
                         "Chinese, Japanese and Korean), or write an SVG",
                         pen.missing);
    for (size_t i = 0; i < pen.families.count; i++)
        free(pen.families.items[i]);
    free(pen.families.items);
    map_deinit(&pen.chosen);
    buffer_deinit(&pen.run);
}
