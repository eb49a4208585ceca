#include "formats/core/options.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/core/buffer.h"
#include "formats/core/options_help.h"
#include "formats/core/version.h"

struct general_options {
    bool quiet, help, help_all, version;
    enum help_form form;
};

static const struct option_group general_group = {
    .title = "General",
    .size = sizeof(struct general_options),
    .specs =
        (const struct option_spec[]){
            {"quiet", 'q', OPTION_FLAG, offsetof(struct general_options, quiet), .help = "print errors only",
             .common = true},
            {"help", 'h', OPTION_FLAG, offsetof(struct general_options, help), .help = "list the common options"},
            {"help-all", 0, OPTION_FLAG, offsetof(struct general_options, help_all), .help = "list every option",
             .common = true},
            {"help-as", 0, OPTION_CHOICE, offsetof(struct general_options, form),
             .help = "print the man page, or a shell's completion",
             .choices = (const char *const[]){"man", "bash", "zsh", NULL}},
            {"version", 0, OPTION_FLAG, offsetof(struct general_options, version), .help = "print the version"},
            {0},
        },
};

struct options {
    const struct command *command;
    ARRAY(const struct option_group *) groups; /* with a NULL after the last */
    ARRAY(char *) values;                      /* by group */
    ARRAY(const struct option_spec *) given;
    ARRAY(char *) operands;     /* with a NULL after the last */
    struct option_texts inputs; /* the operands, and the values of the options that name a file to read */
};

struct match {
    const struct option_spec *spec;
    void *field;
};

static void add_group(struct options *options, const struct option_group *group)
{
    for (size_t i = 0; i < options->groups.count; i++)
        if (options->groups.items[i] == group)
            return;
    char *values = memory_alloc(1, group->size);
    if (group->defaults)
        memcpy(values, group->defaults, group->size);
    ARRAY_PUSH(&options->groups, group);
    ARRAY_PUSH(&options->values, values);
}

static bool is_named(const struct option_spec *spec, struct span name)
{
    return span_equal(span_of(spec->name), name) || (spec->alias && span_equal(span_of(spec->alias), name));
}

/* Abbreviations are not accepted: a later option would make a script that uses one ambiguous. */
static struct match find(const struct options *options, struct span name, char letter)
{
    for (size_t i = 0; i < options->values.count; i++)
        for (const struct option_spec *spec = options->groups.items[i]->specs; spec->name; spec++)
            if (letter ? spec->letter == letter : is_named(spec, name))
                return (struct match){spec, options->values.items[i] + spec->offset};
    return (struct match){0};
}

static bool refuse_unknown(const struct options *options, struct span name, struct error *error)
{
    const char *nearest = NULL;
    size_t best = 2;
    for (size_t i = 0; i < options->values.count; i++) {
        for (const struct option_spec *spec = options->groups.items[i]->specs; spec->name; spec++) {
            size_t shared = 0;
            while (shared < name.size && spec->name[shared] == name.data[shared])
                shared++;
            if (shared > best && shared * 2 > name.size) {
                best = shared;
                nearest = spec->name;
            }
        }
    }
    if (nearest)
        return error_usage(error, "unknown option --%.*s; did you mean --%s?", SPAN_ARGS(name), nearest);
    return error_usage(error, "unknown option --%.*s; --help-all lists them", SPAN_ARGS(name));
}

static bool set_number(const struct option_spec *spec, void *field, const char *text, struct error *error)
{
    char *end;
    double number = strtod(text, &end);
    bool valid = end != text && *end == '\0' && isfinite(number);
    if (spec->type == OPTION_INTEGER) {
        struct span rest = span_of(text);
        valid = span_take_decimal(&rest, field) && rest.size == 0;
    } else {
        *(double *)field = number;
    }
    if (valid && number >= spec->min && (spec->max == 0 || number <= spec->max))
        return true;
    const char *kind = spec->type == OPTION_INTEGER ? "a whole number" : "a number";
    if (spec->max == 0)
        return error_usage(error, "--%s takes %s of at least %.15g, not '%s'", spec->name, kind, spec->min, text);
    return error_usage(error, "--%s takes %s from %.15g to %.15g, not '%s'", spec->name, kind, spec->min, spec->max,
                       text);
}

static bool set_choice(const struct option_spec *spec, int *field, const char *text, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer list = {0};
    for (int i = 0; spec->choices[i]; i++) {
        if (strcmp(spec->choices[i], text) == 0) {
            *field = i;
            return true;
        }
        if (spec->choices[i][0])
            buffer_format(&list, "%s%s", list.size ? ", " : "", spec->choices[i]);
    }
    return error_usage(error, "--%s takes one of %s; not '%s'", spec->name, buffer_text(&list), text);
}

static bool names_input(const struct option_spec *spec)
{
    static const char *const paths[] = {"FILE", "FILE...", "PATH", "BEFORE"};
    for (size_t i = 0; i < COUNT_OF(paths) && spec->argument && spec->letter != 'o'; i++)
        if (strcmp(spec->argument, paths[i]) == 0)
            return true;
    return false;
}

static bool set(struct options *options, struct match match, const char *text, struct error *error)
{
    const struct option_spec *spec = match.spec;
    ARRAY_PUSH(&options->given, spec);
    if (spec->type == OPTION_FLAG) {
        *(bool *)match.field = true;
        return !text || error_usage(error, "--%s takes no value", spec->name);
    }
    if (!text)
        return error_usage(error, "--%s needs a value: %s", spec->name, spec->help);
    if (names_input(spec))
        ARRAY_PUSH(&options->inputs, text);
    switch (spec->type) {
    case OPTION_TEXT:
        *(const char **)match.field = text;
        return true;
    case OPTION_TEXTS:
        ARRAY_PUSH((struct option_texts *)match.field, text);
        return true;
    case OPTION_CHOICE:
        return set_choice(spec, match.field, text, error);
    case OPTION_CUSTOM:
        if (spec->parse(match.field, text, error))
            return true;
        error->status = EXIT_USAGE;
        return error_prefix(error, "--%s", spec->name);
    default:
        return set_number(spec, match.field, text, error);
    }
}

/* `*next` is the argument after this one, and moves on if that is taken as the value. */
static const char *take_argument(char ***next)
{
    return **next ? *(*next)++ : NULL;
}

static bool parse_long(struct options *options, const char *word, char ***next, struct error *error)
{
    const char *value = strchr(word, '=');
    struct span name = value ? span_between(word, value++) : span_of(word);
    struct match match = find(options, name, 0);
    if (!match.spec)
        return refuse_unknown(options, name, error);
    bool done = set(options, match, value || match.spec->type == OPTION_FLAG ? value : take_argument(next), error);
    while (done && match.spec->takes_list && **next && ((**next)[0] != '-' || !(**next)[1]))
        done = set(options, match, take_argument(next), error);
    return done;
}

static bool parse_letters(struct options *options, const char *word, char ***next, struct error *error)
{
    for (; *word; word++) {
        struct match match = find(options, SPAN(""), *word);
        if (!match.spec)
            return error_usage(error, "unknown option -%c; --help-all lists them", *word);
        if (match.spec->type != OPTION_FLAG)
            return set(options, match, word[1] ? word + 1 : take_argument(next), error);
        set(options, match, NULL, error);
    }
    return true;
}

static bool parse(struct options *options, char **next, struct error *error)
{
    bool ended = false;
    while (*next) {
        char *word = *next++;
        if (ended || word[0] != '-' || word[1] == '\0') {
            ARRAY_PUSH(&options->operands, word);
            ARRAY_PUSH(&options->inputs, word);
            ended |= options->command->stops_at_operand;
        } else if (strcmp(word, "--") == 0) {
            ended = true;
        } else if (!(word[1] == '-' ? parse_long(options, word + 2, &next, error)
                                    : parse_letters(options, word + 1, &next, error))) {
            return false;
        }
    }
    return true;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* By inode, so that no link and no other spelling of the path gets past. */
static bool check_no_input_is_lost(const struct options *options, struct error *error)
{
    struct match match = find(options, SPAN(""), 'o');
    const char *path = match.spec && match.spec->type == OPTION_TEXT ? *(const char **)match.field : NULL;
    struct stat output, input;
    if (!path || strcmp(path, "-") == 0 || stat(path, &output) != 0 || !S_ISREG(output.st_mode))
        return true;
    const char *lost = fstat(STDIN_FILENO, &input) == 0 && is_same_file(&input, &output) ? "standard input" : NULL;
    for (size_t i = 0; i < options->inputs.count; i++)
        if (stat(options->inputs.items[i], &input) == 0 && is_same_file(&input, &output))
            lost = options->inputs.items[i];
    if (!lost || (options->command->may_replace && options->command->may_replace(options, path)))
        return true;
    return error_usage(error, "-o %s would overwrite an input (%s); name another file", path, lost);
}

struct options *options_create(const struct command *command, int argc, char **argv, struct error *error)
{
    struct options *options = memory_alloc(1, sizeof *options);
    options->command = command;
    for (const struct option_group *const *group = command->groups; *group; group++)
        add_group(options, *group);
    add_group(options, &general_group);
    ARRAY_PUSH(&options->groups, NULL);
    char **words = memory_alloc((size_t)argc + 1, sizeof *words);
    for (int i = 1; i < argc; i++)
        words[i - 1] = argv[i];
    bool parsed = parse(options, words, error) && check_no_input_is_lost(options, error);
    free(words);
    ARRAY_PUSH(&options->operands, NULL);
    if (parsed)
        return options;
    options_destroy(options);
    return NULL;
}

void options_destroy(struct options *options)
{
    if (!options)
        return;
    for (size_t i = 0; i < options->values.count; i++) {
        for (const struct option_spec *spec = options->groups.items[i]->specs; spec->name; spec++) {
            if (spec->type == OPTION_TEXTS) {
                struct option_texts *texts = (void *)(options->values.items[i] + spec->offset);
                free(texts->items);
                texts->items = NULL;
            }
        }
        free(options->values.items[i]);
    }
    free(options->groups.items);
    free(options->values.items);
    free(options->given.items);
    free(options->operands.items);
    free(options->inputs.items);
    free(options);
}

void *options_values(const struct options *options, const struct option_group *group)
{
    for (size_t i = 0; i < options->values.count; i++)
        if (options->groups.items[i] == group)
            return options->values.items[i];
    abort();
}

bool options_answer(const struct options *options, FILE *stream)
{
    const struct general_options *general = options_values(options, &general_group);
    if (general->help || general->help_all)
        options_print_help(options->command, options->groups.items, general->help_all, stream);
    else if (options_given(options, "help-as"))
        options_print_form(options->command, options->groups.items, general->form, stream);
    else if (general->version)
        fprintf(stream, "%s (flamepipe) " FLAMEPIPE_VERSION "\n", options->command->name);
    else
        return false;
    return true;
}

bool options_quiet(const struct options *options)
{
    return ((const struct general_options *)options_values(options, &general_group))->quiet;
}

bool options_given(const struct options *options, const char *name)
{
    for (size_t i = 0; i < options->given.count; i++)
        if (is_named(options->given.items[i], span_of(name)))
            return true;
    return false;
}

const char *options_first_given(const struct options *options, const struct option_spec *specs)
{
    while (specs->name && !options_given(options, specs->name))
        specs++;
    return specs->name;
}

char **options_operands(const struct options *options, size_t *count)
{
    if (count)
        *count = options->operands.count - 1;
    return options->operands.items;
}
