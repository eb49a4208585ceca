#include "collect/runtimes/python/layout.h"

#include <string.h>

#include "formats/core/memory.h"

enum {
    FIRST_DESCRIBED_VERSION = 13,
    RELEASE_CANDIDATE = 0xc,
    FREE_THREADED_AT = 16, /* in _Py_DebugOffsets */
    LARGEST_OFFSET = 1 << 20,
};

/* The columns are those of enum layout_field, and come from offsetof on each version's own headers. From 3.13 on, a
 * described field's column says where in _Py_DebugOffsets its offset stands. */
static const struct layout layouts[] = {
    {9, {32, 0, 8, 8, 176, 24, 24, 32, 104, 0, 104, 112, 120, 40, 0, 0, 0, 48, 72}},
    {10, {32, 0, 8, 8, 176, 24, 24, 32, 96, 0, 104, 112, 120, 40, 0, 0, 0, 48, 72}},
    {11, {40, 0, 16, 8, 152, 56, 48, 32, 56, 68, 112, 128, 136, 72, 184, 8, 16, 48, 72}},
    {12, {40, 0, 72, 8, 136, 56, 8, 0, 56, 70, 112, 128, 136, 68, 192, 0, 8, 40, 56}},
    {13, {40, 64, 72, 168, 192, 184, 232, 240, 248, 264, 280, 296, 304, 312, 344, 0, 0, 40, 56}},
    {14, {40, 64, 72, 192, 216, 208, 256, 264, 272, 288, 320, 336, 344, 352, 384, 0, 0, 40, 56}},
};

static const char *read_description(struct layout *layout, struct remote *remote, uint64_t runtime)
{
    char cookie[8];
    remote_read(remote, runtime, cookie, sizeof cookie);
    bool is_sound = memcmp(cookie, "xdebugpy", sizeof cookie) == 0;
    if (is_sound && remote_word(remote, runtime + FREE_THREADED_AT))
        return "it is a free-threaded build";
    for (size_t field = 0; field < DESCRIBED_FIELDS; field++) {
        uint64_t offset = remote_word(remote, runtime + layout->at[field]);
        bool is_of_code = field >= CODE_FILE && field <= CODE_FIRST_LINE;
        is_sound &= offset <= (is_of_code ? LAYOUT_CODE_SIZE - sizeof(uint64_t) : LARGEST_OFFSET);
        layout->at[field] = (uint32_t)offset;
    }
    return is_sound && !remote->failed ? NULL : "it does not describe its structures as expected";
}

const char *layout_find(struct layout *layout, uint32_t version, struct remote *remote, uint64_t runtime)
{
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        if (version >> 16 != (3U << 8 | layouts[i].minor_version))
            continue;
        if ((version >> 4 & 0xf) < RELEASE_CANDIDATE)
            return "it is an alpha or beta release";
        *layout = layouts[i];
        return layout->minor_version >= FIRST_DESCRIBED_VERSION ? read_description(layout, remote, runtime) : NULL;
    }
    return "its version is not one of " LAYOUT_VERSIONS;
}
