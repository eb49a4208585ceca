#include "render/analysis/gate/user_code.h"

#include <stdlib.h>

#include "formats/core/text.h"
#include "render/analysis/diff/same_names.h"
#include "render/analysis/pattern.h"

/* Folded text seldom names a function's module, so the system's code is told by its name or its source file. */

/* The C library's functions that call none of the user's: all that runs under them is the library's too. */
static const char leaf_library[] =
    "^(?:_int_|_IO_|_dl_|_itoa|__(?:mem|str|mpn_|printf|v?[fs]?n?printf|isoc)|operator (?:new|delete)|"
    "(?:__libc_)?(?:(?:[mc]|re|aligned_)alloc|c?free|(?:posix_)?memalign|p?(?:read|write)(?:v|64)?)$|"
    "(?:v?(?:f|s|sn|d|as)?(?:printf|scanf)|mem(?:cpy|move|set|cmp|r?chr|mem)|"
    "str(?:n?(?:len|cpy|cmp|cat|dup|casecmp)|r?chr|str|c?spn|tok|to(?:u?ll?|d|f)|[fp]time)|ato[ifl]|"
    "f(?:open|close|read|write|flush|gets|puts|getc|putc|seek|sync)|puts|getline|(?:open|close|mmap|munmap|stat|fstat)"
    "(?:64)?|"
    "(?:u|nano|clock_nano)?sleep|poll|select|epoll_wait|clock_gettime|reg(?:comp|exec)|"
    "pthread_(?:mutex|cond|rwlock)_\\w+)(?:@.*)?$)";
/* Other code of the system and of languages' standard libraries. */
static const char library[] =
    "^(?:\\[.*]$|_[_A-Z]|(?:\\S+ |<)?(?:std|core|alloc|__gnu_cxx)::|runtime\\.|qsort|msort_|bsearch$)";
static const char library_file[] = "^(?:/usr/(?:include|lib)|/rustc/|\\.\\./sysdeps/)";
static const char unnamed[] = "^\\[.*(?:\\+0x|\\.so)";
/* Where a thread starts. Nothing above these is a function of the user's. */
static const char thread_start[] = "^(?:_start|__libc_start_\\w+|start_thread|_*clone3?)$";

struct position {
    struct span file;
    uint32_t line;
    bool is_kernel, is_command;
};

static bool is_named(const struct profile *run, stack_id id, const char *name)
{
    return span_equal(same_names_plain(profile_string(run, profile_stack_name(run, id))), span_of(name));
}

/* The function's costliest line, among those that call `callee` if that is not NULL. */
static bool find_in_run(const struct profile *run, const char *name, const char *callee, struct position *position)
{
    uint64_t *totals = profile_sum_subtrees(run), *by_frame = memory_alloc(profile_frame_count(run), sizeof *by_frame);
    frame_id best = 0;
    for (stack_id id = 1; id < profile_stack_count(run); id++) {
        stack_id own = callee ? profile_stack(run, id).parent : id;
        if (!is_named(run, own, name) || (callee && !is_named(run, id, callee)))
            continue;
        frame_id frame = profile_stack(run, own).frame;
        position->is_command |= profile_stack(run, own).parent == ROOT_STACK && run->facts.root >= ROOT_COMM;
        by_frame[frame] += totals[id];
        best = by_frame[frame] > by_frame[best] ? frame : best;
    }
    free(by_frame);
    free(totals);
    const struct frame *frame = profile_frame(run, best);
    position->file = profile_string(run, frame->file);
    position->line = frame->line;
    position->is_kernel = frame->kind == FRAME_KERNEL;
    return best;
}

/* From the last run that has the function: one of the new version, unless the function is gone. */
static struct position find_position(const struct comparison_runs *runs, const char *name, const char *callee)
{
    struct position position = {0};
    for (size_t run = runs->counts[SIDE_BEFORE] + runs->counts[SIDE_AFTER]; run-- > 0;)
        if (find_in_run(runs->profiles[run], name, callee, &position))
            break;
    return position;
}

static const char *function_at(const struct finding *finding, size_t level)
{
    return level ? finding->callers.items[level - 1] : finding->function;
}

static size_t levels_in_leaf_library(const struct finding *finding)
{
    size_t levels = finding->callers.count + 1;
    while (levels && !pattern_matches(leaf_library, span_of(function_at(finding, levels - 1))))
        levels--;
    return levels;
}

const char *user_code_library_entry(const struct finding *finding)
{
    size_t levels = levels_in_leaf_library(finding);
    return levels > 1 ? function_at(finding, levels - 1) : NULL;
}

/* The first level that is no library's. Where some have a source file, the others lack debug information and are taken
 * for a library's too. SIZE_MAX for none. */
static size_t find_user_level(const struct finding *finding, const struct comparison_runs *runs)
{
    size_t first = SIZE_MAX;
    for (size_t level = levels_in_leaf_library(finding);
         level <= finding->callers.count && !pattern_matches(thread_start, span_of(function_at(finding, level)));
         level++) {
        const char *name = function_at(finding, level);
        if (pattern_matches(library, span_of(name)))
            continue;
        struct position position = find_position(runs, name, NULL);
        if (position.is_kernel || pattern_matches(library_file, position.file))
            continue;
        if (position.file.size)
            return level;
        first = level < first ? level : first;
    }
    /* The nearest name above the code of a stripped library is that library's entry. */
    return first == 1 && pattern_matches(unnamed, span_of(finding->function)) ? SIZE_MAX : first;
}

static void find_for(struct finding *finding, const struct comparison_runs *runs)
{
    size_t level = find_user_level(finding, runs);
    if (level == SIZE_MAX)
        return;
    const char *user = function_at(finding, level), *callee = level ? function_at(finding, level - 1) : NULL;
    struct position position = find_position(runs, user, callee);
    /* Functions without a name may stand between the two. */
    if (callee && !position.line)
        position = find_position(runs, user, NULL);
    if (position.is_command)
        return;
    finding->user_function = user;
    finding->library_function = callee;
    finding->file = position.file.size ? text_copy_printable(position.file) : NULL;
    finding->line = position.line;
}

void user_code_find(struct findings *findings, const struct comparison_runs *runs)
{
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].function)
            find_for(&findings->items[i], runs);
}
