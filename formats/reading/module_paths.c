#include "formats/reading/module_paths.h"

const char *module_path_of_kind(enum frame_kind kind)
{
    static const char *const paths[FRAME_KINDS] = {
        [FRAME_KERNEL] = KERNEL_MODULE_PATH, [FRAME_JIT] = JIT_MODULE_PATH, [FRAME_PYTHON] = "[python]",
        [FRAME_JAVASCRIPT] = "[javascript]", [FRAME_JVM] = "[jvm]",         [FRAME_DOTNET] = "[dotnet]"};
    return paths[kind] ?: "";
}

enum frame_kind module_path_kind(struct span path)
{
    struct span name = span_basename(path);
    if (span_starts_with(name, SPAN("[kernel.")) || span_starts_with(name, SPAN("vmlinux")) ||
        span_ends_with(name, SPAN(".ko")) || span_find(name, SPAN(".ko.")))
        return FRAME_KERNEL;
    if (span_starts_with(name, SPAN("perf-")) && span_ends_with(name, SPAN(".map")))
        return FRAME_JIT;
    for (enum frame_kind kind = FRAME_JIT; kind < FRAME_KINDS; kind++)
        if (span_equal(name, span_of(module_path_of_kind(kind))))
            return kind;
    return FRAME_NATIVE;
}

bool module_path_is_program(struct span path)
{
    struct span name = span_basename(path);
    return name.size && name.data[0] != '[' && !span_ends_with(name, SPAN(".so")) && !span_find(name, SPAN(".so.")) &&
           !span_find(name, SPAN(".so ")) && module_path_kind(path) == FRAME_NATIVE;
}
