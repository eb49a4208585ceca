#include "render/views/output_type.h"

#include <stdlib.h>
#include <strings.h>

#include "formats/core/buffer.h"

struct output_types {
    struct output_type *items;
    size_t count, capacity;
};

static void output_types_deinit(struct output_types *types)
{
    free(types->items);
}

static const char *output_type_name(struct output_type type)
{
    return type.view ? type.view->name : type.format->name;
}

static int compare_types(const void *a, const void *b)
{
    return strcmp(output_type_name(*(const struct output_type *)a), output_type_name(*(const struct output_type *)b));
}

static struct output_types list_types(void)
{
    struct output_types types = {0};
    for (const struct view *const *view = view_table(); *view; view++)
        ARRAY_PUSH(&types, (struct output_type){.view = *view});
    for (const struct format *const *format = format_table(); *format; format++)
        if ((*format)->write && !view_named((*format)->name))
            ARRAY_PUSH(&types, (struct output_type){.format = *format});
    memory_sort(types.items, types.count, sizeof types.items[0], compare_types);
    return types;
}

static bool shows_diff(struct output_type type)
{
    return type.view && type.view->shows_diff;
}

static void add_names(struct buffer *out, bool only_for_diffs)
{
    CLEANUP(output_types_deinit) struct output_types types = list_types();
    for (size_t i = 0; i < types.count; i++)
        if (!only_for_diffs || shows_diff(types.items[i]))
            buffer_format(out, "%s%s", out->size ? ", " : "", output_type_name(types.items[i]));
}

/* A view that stands in for a format answers to its extensions too. */
static const char *const *extensions_of(struct output_type type)
{
    const struct format *format = format_named(output_type_name(type));
    return type.view && type.view->extensions ? type.view->extensions : format ? format->extensions : NULL;
}

/* The length of the longest of the type's extensions that ends the path, so that .speedscope.json beats .json. */
static size_t extension_match(struct output_type type, const char *path)
{
    size_t longest = 0, length = strlen(path);
    for (const char *const *extension = extensions_of(type); extension && *extension; extension++) {
        size_t size = strlen(*extension);
        if (size > longest && size < length && path[length - size - 1] == '.' &&
            strcasecmp(path + length - size, *extension) == 0)
            longest = size;
    }
    return longest;
}

bool output_type_choose(struct output_type *type, const char *to, const char *path, struct error *error)
{
    struct span file = span_basename(span_of(path ? path : ""));
    if (!to && !span_find(span_after(file, 1), SPAN(".")))
        to = "svg";
    /* KCachegrind opens only files whose names start so. */
    if (!to && span_starts_with(file, SPAN("callgrind.out.")))
        to = "callgrind";
    CLEANUP(output_types_deinit) struct output_types types = list_types();
    size_t best = 0;
    for (size_t i = 0; i < types.count; i++) {
        size_t match =
            to ? strcmp(to, output_type_name(types.items[i])) == 0 : extension_match(types.items[i], file.data);
        if (match > best) {
            best = match;
            *type = types.items[i];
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

bool output_type_is_binary(struct output_type type)
{
    return type.view ? type.view->binary : type.format->traits & FORMAT_BINARY;
}

static bool check_diff(struct output_type type, struct error *error)
{
    if (shows_diff(type))
        return true;
    CLEANUP(buffer_deinit) struct buffer names = {0};
    add_names(&names, true);
    return error_usage(error, "%s cannot show a diff; these can: %s", output_type_name(type), buffer_text(&names));
}

static bool reads_group(const struct view *view, const struct option_group *group)
{
    for (const struct option_group *const *own = view ? view->groups : NULL; own && *own; own++)
        if (*own == group)
            return true;
    return false;
}

static void warn_of_idle_options(struct output_type type, const struct options *options,
                                 const struct diagnostics *diagnostics)
{
    for (const struct view *const *view = view_table(); *view; view++) {
        for (const struct option_group *const *group = (*view)->groups; group && *group; group++) {
            const struct view *const *first = view_table();
            while (!reads_group(*first, *group))
                first++;
            if (first != view || reads_group(type.view, *group))
                continue;
            for (const struct option_spec *spec = (*group)->specs; spec->name; spec++)
                if (options_given(options, spec->name))
                    diagnostics_warn(diagnostics, "--%s has no effect on %s", spec->name, output_type_name(type));
        }
    }
}

bool output_type_prepare(struct output_type type, struct analysis_settings *settings, bool is_diff, struct error *error)
{
    const struct view *view = type.view;
    if ((is_diff && !check_diff(type, error)) || (view && view->check && !view->check(settings->options, error)))
        return false;
    settings->loader.by_function = view && view->by_function;
    settings->loader.read.sink.time_order = view && view->needs_order && view->needs_order(settings->options);
    if (settings->loader.read.sink.time_order && is_diff)
        return error_usage(error, "a flame chart cannot show a diff, since two runs have no common order");
    if (view)
        settings->loader.read.sink.timeline = view->timeline;
    else if (type.format->traits & FORMAT_WRITES_TIMELINE)
        settings->loader.read.sink.timeline = TIMELINE_IF_TIMED;
    struct selection *selection = &settings->loader.read.selection;
    if (selection->event && strcmp(selection->event, "all") == 0 && !is_diff &&
        strcmp(output_type_name(type), "pprof") == 0) {
        selection->event = NULL;
        selection->keeps_other_metrics = true;
    }
    warn_of_idle_options(type, settings->options, settings->diagnostics);
    return true;
}

bool output_type_write(struct output_type type, const struct view_input *input, FILE *stream, struct error *error)
{
    if (input->comparison && !check_diff(type, error))
        return false;
    return type.view ? type.view->write(input, stream, error)
                     : type.format->write(input->profile, stream, input->diagnostics, error);
}

void output_type_print_list(FILE *stream, bool all)
{
    CLEANUP(output_types_deinit) struct output_types types = list_types();
    fputs(all ? "\nOutputs (--to), and the extensions of -o that pick them:\n" : "\nOutputs:", stream);
    for (size_t i = 0, column = 8; i < types.count; i++) {
        struct output_type type = types.items[i];
        if (!all) {
            if (column > 70)
                column = (size_t)fprintf(stream, "\n%8s", "");
            column += (size_t)fprintf(stream, " %s", output_type_name(type));
            continue;
        }
        fprintf(stream, "  %-12s%s", output_type_name(type), type.view ? type.view->summary : type.format->summary);
        for (const char *const *first = extensions_of(type), *const *at = first; at && *at; at++)
            fprintf(stream, "%s.%s%s", at == first ? " (" : " ", *at, at[1] ? "" : ")");
        fputc('\n', stream);
    }
    if (!all)
        fputc('\n', stream);
}
