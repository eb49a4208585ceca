#include "fold/symbols/binary_advice.h"

void binary_warn(const struct binary *binary, const struct debug_info *debug_info, const char *input_name,
                 const struct diagnostics *diagnostics)
{
    const char *path = binary->identity.path;
    if (binary->state == BINARY_CHANGED && binary->identity.build_id[0])
        diagnostics_warn(diagnostics,
                         "%s: %s is not used, since its build-id is not the recorded %s; give the folder of the "
                         "recorded build with --symfs",
                         input_name, path, binary->identity.build_id);
    else if (binary->state == BINARY_CHANGED)
        diagnostics_warn(diagnostics,
                         "%s: %s is not used, since it has been replaced and the profile has no build-id for it; if it "
                         "is the same build, give its folder with --symfs",
                         input_name, path);
    else if (binary->state == BINARY_UNTRUSTED)
        diagnostics_warn(diagnostics, "%s: %s is not used, since it belongs to neither the profiled user nor root",
                         input_name, path);
    else if (binary->is_newer)
        diagnostics_warn(
            diagnostics,
            "%s: %s is newer than the profile, which has no build-id for it; if it was rebuilt, its names are wrong",
            input_name, binary->file->path);
    if (debug_info && debug_info_missing_part(debug_info))
        diagnostics_warn(diagnostics, "%s: %s lacks inlined frames, since %s was not found", input_name, path,
                         debug_info_missing_part(debug_info));
}

void binary_advise_missing(struct binary *binary, char *advice, size_t size)
{
    snprintf(advice, size, "The recorded %s was not found: record again, or use --symfs", binary_short_name(binary));
}

void binary_advise(struct binary *binary, char *advice, size_t size)
{
    const char *name = binary_short_name(binary);
    if (binary->identity.kind == BINARY_JIT)
        snprintf(advice, size, "JIT code is named from a jitdump or a perf map: see if its runtime can write one");
    else if (binary->identity.kind != BINARY_FILE)
        snprintf(advice, size,
                 "For kernel names, fold as root on the recorded machine, or give its /proc/kallsyms with --kallsyms");
    else if (binary->file || binary->debug_file)
        snprintf(advice, size,
                 "%s is stripped: install its debug symbols, or use --debug-dir or --debuginfod, now or later on the "
                 "text of fold --instructions",
                 name);
    else
        binary_advise_missing(binary, advice, size);
}
