#include "formats/reading/module_paths.h"

enum frame_kind module_path_kind(struct span path)
{
    struct span name = span_basename(path);
    if (span_starts_with(name, SPAN("[kernel.")) || span_starts_with(name, SPAN("vmlinux")) ||
        span_ends_with(name, SPAN(".ko")) || span_find(name, SPAN(".ko.")))
        return FRAME_KERNEL;
    if (span_equal(name, SPAN(JIT_MODULE_PATH)) ||
        (span_starts_with(name, SPAN("perf-")) && span_ends_with(name, SPAN(".map"))))
        return FRAME_JIT;
    return FRAME_NATIVE;
}

bool module_path_is_program(struct span path)
{
    struct span name = span_basename(path);
    return name.size && name.data[0] != '[' && !span_ends_with(name, SPAN(".so")) && !span_find(name, SPAN(".so.")) &&
           !span_find(name, SPAN(".so ")) && module_path_kind(path) == FRAME_NATIVE;
}
