#include "render/target.h"

#include <stdlib.h>
#include <strings.h>

#include "formats/core/buffer.h"

struct targets {
    struct target *items;
    size_t count, capacity;
};

static void targets_deinit(struct targets *targets)
{
    free(targets->items);
}

static const char *target_name(struct target target)
{
    return target.view ? target.view->name : target.format->name;
}

static int compare_targets(const void *a, const void *b)
{
    return strcmp(target_name(*(const struct target *)a), target_name(*(const struct target *)b));
}

static struct targets list_targets(void)
{
    struct targets targets = {0};
    for (const struct view *const *view = view_table(); *view; view++)
        ARRAY_PUSH(&targets, (struct target){.view = *view});
    for (const struct format *const *format = format_table(); *format; format++)
        if ((*format)->write && !view_named((*format)->name))
            ARRAY_PUSH(&targets, (struct target){.format = *format});
    memory_sort(targets.items, targets.count, sizeof targets.items[0], compare_targets);
    return targets;
}

static bool shows_diff(struct target target)
{
    return target.view && target.view->shows_diff;
}

static void add_names(struct buffer *out, bool only_for_diffs)
{
    CLEANUP(targets_deinit) struct targets targets = list_targets();
    for (size_t i = 0; i < targets.count; i++)
        if (!only_for_diffs || shows_diff(targets.items[i]))
            buffer_format(out, "%s%s", out->size ? ", " : "", target_name(targets.items[i]));
}

/* A view that stands in for a format answers to its extensions too. */
static const char *const *extensions_of(struct target target)
{
    const struct format *format = format_named(target_name(target));
    return target.view && target.view->extensions ? target.view->extensions : format ? format->extensions : NULL;
}

/* The length of the longest of the target's extensions that ends the path, so that .speedscope.json beats .json. */
static size_t extension_match(struct target target, const char *path)
{
    size_t longest = 0, length = strlen(path);
    for (const char *const *extension = extensions_of(target); extension && *extension; extension++) {
        size_t size = strlen(*extension);
        if (size > longest && size < length && path[length - size - 1] == '.' &&
            strcasecmp(path + length - size, *extension) == 0)
            longest = size;
    }
    return longest;
}

bool target_choose(struct target *target, const char *to, const char *path, struct error *error)
{
    struct span file = span_basename(span_of(path ? path : ""));
    if (!to && !span_find(span_after(file, 1), SPAN(".")))
        to = "svg";
    /* KCachegrind opens only files whose names start so. */
    if (!to && span_starts_with(file, SPAN("callgrind.out.")))
        to = "callgrind";
    CLEANUP(targets_deinit) struct targets targets = list_targets();
    size_t best = 0;
    for (size_t i = 0; i < targets.count; i++) {
        size_t match =
            to ? strcmp(to, target_name(targets.items[i])) == 0 : extension_match(targets.items[i], file.data);
        if (match > best) {
            best = match;
            *target = targets.items[i];
        }
    }
    if (best)
        return true;
    CLEANUP(buffer_deinit) struct buffer names = {0};
    add_names(&names, false);
    if (to)
        return error_usage(error, "--to %s: no such output; choose from %s", to, buffer_text(&names));
    return error_usage(error, "the name %s does not say what to write; add --to with one of %s", path,
                       buffer_text(&names));
}

bool target_is_binary(struct target target)
{
    return target.view ? target.view->binary : target.format->traits & FORMAT_BINARY;
}

static bool check_diff(struct target target, struct error *error)
{
    if (shows_diff(target))
        return true;
    CLEANUP(buffer_deinit) struct buffer names = {0};
    add_names(&names, true);
    return error_usage(error, "%s cannot show a diff; these can: %s", target_name(target), buffer_text(&names));
}

static bool reads_group(const struct view *view, const struct option_group *group)
{
    for (const struct option_group *const *own = view ? view->groups : NULL; own && *own; own++)
        if (*own == group)
            return true;
    return false;
}

static void warn_of_idle_options(struct target target, const struct options *options,
                                 const struct diagnostics *diagnostics)
{
    for (const struct view *const *view = view_table(); *view; view++) {
        for (const struct option_group *const *group = (*view)->groups; group && *group; group++) {
            const struct view *const *first = view_table();
            while (!reads_group(*first, *group))
                first++;
            if (first != view || reads_group(target.view, *group))
                continue;
            for (const struct option_spec *spec = (*group)->specs; spec->name; spec++)
                if (options_given(options, spec->name))
                    diagnostics_warn(diagnostics, "--%s has no effect on %s", spec->name, target_name(target));
        }
    }
}

bool target_prepare(struct target target, struct recipe *recipe, bool is_diff, struct error *error)
{
    const struct view *view = target.view;
    if ((is_diff && !check_diff(target, error)) || (view && view->check && !view->check(recipe->options, error)))
        return false;
    recipe->loader.by_function = view && view->by_function;
    recipe->loader.read.time_order = view && view->needs_order && view->needs_order(recipe->options);
    if (recipe->loader.read.time_order && is_diff)
        return error_usage(error, "a flame chart cannot show a diff, since two runs have no common order");
    warn_of_idle_options(target, recipe->options, recipe->diagnostics);
    return true;
}

bool target_write(struct target target, const struct view_input *input, FILE *stream, struct error *error)
{
    if (input->comparison && !check_diff(target, error))
        return false;
    return target.view ? target.view->write(input, stream, error)
                       : target.format->write(input->profile, stream, input->diagnostics, error);
}

void target_print_list(FILE *stream, bool all)
{
    CLEANUP(targets_deinit) struct targets targets = list_targets();
    fputs(all ? "\nOutputs (--to), and the extensions of -o that pick them:\n" : "\nOutputs:", stream);
    for (size_t i = 0, column = 8; i < targets.count; i++) {
        struct target target = targets.items[i];
        if (!all) {
            if (column > 70)
                column = (size_t)fprintf(stream, "\n%8s", "");
            column += (size_t)fprintf(stream, " %s", target_name(target));
            continue;
        }
        fprintf(stream, "  %-12s%s", target_name(target), target.view ? target.view->summary : target.format->summary);
        for (const char *const *first = extensions_of(target), *const *at = first; at && *at; at++)
            fprintf(stream, "%s.%s%s", at == first ? " (" : " ", *at, at[1] ? "" : ")");
        fputc('\n', stream);
    }
    if (!all)
        fputc('\n', stream);
}
