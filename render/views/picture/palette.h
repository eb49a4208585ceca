/* What colour a frame has. It depends on the frame's name and kind alone, so it is the same in every graph. */
#pragma once

#include "formats/model/profile.h"
#include "render/views/picture/colour.h"

/* What the legend tells apart, in its order. */
enum frame_category {
    CATEGORY_NATIVE,
    CATEGORY_CXX,     /* only in the palettes for one language, */
    CATEGORY_BUILTIN, /* as is this */
    CATEGORY_INLINED,
    CATEGORY_JIT,
    CATEGORY_PYTHON,
    CATEGORY_JAVASCRIPT,
    CATEGORY_JVM,
    CATEGORY_DOTNET,
    CATEGORY_KERNEL,
    CATEGORY_WAITING,
    CATEGORY_WAKER,
    CATEGORY_UNKNOWN,
    CATEGORY_TRUNCATED,
    CATEGORY_MERGED,
    CATEGORY_PLAIN, /* the root, and the separators "-" and "--": in no legend */
    FRAME_CATEGORIES,
};

/* The choices of --colors, ending with NULL. `palette` below is an index in it. */
extern const char *const palette_names[];

enum frame_category palette_classify(int palette, struct span name, enum frame_kind kind);
/* `seed` 0 gives the lasting colours. */
rgb palette_colour(int palette, enum frame_category category, struct span name, uint64_t seed);
/* The category's colour in the legend. */
rgb palette_swatch(int palette, enum frame_category category);
/* NULL for a category that the legend leaves out. */
const char *palette_category_name(int palette, enum frame_category category);
