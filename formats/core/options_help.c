#include "formats/core/options_help.h"

#include "formats/core/buffer.h"
#include "formats/core/version.h"

enum {
    HELP_COLUMN = 28
};

#define FOR_EACH_SPEC(spec, groups)                                                                                    \
    for (const struct option_group *const *group_ = (groups); *group_; group_++)                                       \
        for (const struct option_spec *(spec) = (*group_)->specs; (spec)->name; (spec)++)

static void add_choices(struct buffer *out, const struct option_spec *spec, char separator)
{
    for (const char *const *choice = spec->choices; choice && *choice; choice++) {
        if (choice != spec->choices)
            buffer_add_byte(out, separator);
        buffer_add(out, span_of(*choice));
    }
}

/* "-o, --output FILE" */
static void add_synopsis(struct buffer *out, const struct option_spec *spec, bool with_alias)
{
    if (spec->letter)
        buffer_format(out, "-%c, ", spec->letter);
    buffer_format(out, "--%s", spec->name);
    if (spec->alias && with_alias)
        buffer_format(out, ", --%s", spec->alias);
    if (spec->type == OPTION_FLAG)
        return;
    buffer_add_byte(out, ' ');
    if (spec->argument || !spec->choices)
        buffer_add(out, span_of(spec->argument ? spec->argument : "VALUE"));
    else
        add_choices(out, spec, '|');
}

void options_print_help(const struct command *command, const struct option_group *const *groups, bool all, FILE *stream)
{
    fprintf(stream, "%s: %s\n\n%s\nusage: %s %s\n", command->name, command->summary, command->examples, command->name,
            command->usage);
    if (!all)
        fputc('\n', stream);
    CLEANUP(buffer_deinit) struct buffer synopsis = {0};
    for (; *groups; groups++) {
        if (all)
            fprintf(stream, "\n%s:\n", (*groups)->title);
        for (const struct option_spec *spec = (*groups)->specs; spec->name; spec++) {
            if (!all && !spec->common)
                continue;
            synopsis.size = 0;
            add_synopsis(&synopsis, spec, all);
            if (synopsis.size > HELP_COLUMN - 4)
                buffer_format(&synopsis, "\n%*s", HELP_COLUMN - 2, "");
            fprintf(stream, "  %-*s  %s\n", HELP_COLUMN - 4, buffer_text(&synopsis), spec->help);
        }
    }
    if (command->print_more_help)
        command->print_more_help(stream, all);
}

/* Each byte of `special` gets a backslash before it. */
static void print_escaped(FILE *stream, const char *text, const char *special)
{
    for (; *text; text++)
        fprintf(stream, strchr(special, *text) ? "\\%c" : "%c", *text);
}

static void print_roff(FILE *stream, const char *request, const char *text)
{
    fputs(request, stream);
    for (struct span rest = span_of(text), line; span_take_field(&rest, '\n', &line); fputc('\n', stream)) {
        fputs("\\&", stream);
        for (size_t i = 0; i < line.size; i++)
            if (line.data[i] == '\\' || line.data[i] == '-' || line.data[i] == '\'')
                fputs(line.data[i] == '\\' ? "\\e" : line.data[i] == '-' ? "\\-" : "\\(aq", stream);
            else
                fputc(line.data[i], stream);
    }
}

static void print_man(const struct command *command, const struct option_group *const *groups, FILE *stream)
{
    fprintf(stream, ".TH FLAMEPIPE\\-%s 1 \"\" \"flamepipe " FLAMEPIPE_VERSION "\"\n", command->name);
    fprintf(stream, ".SH NAME\nflamepipe\\-%s \\- %s\n.SH SYNOPSIS\n.B flamepipe %s\n", command->name, command->summary,
            command->name);
    print_roff(stream, "", command->usage);
    print_roff(stream, ".SH EXAMPLES\n.nf\n", command->examples);
    fputs(".fi\n.SH OPTIONS\n", stream);
    CLEANUP(buffer_deinit) struct buffer synopsis = {0};
    for (; *groups; groups++) {
        print_roff(stream, ".SS\n", (*groups)->title);
        for (const struct option_spec *spec = (*groups)->specs; spec->name; spec++) {
            synopsis.size = 0;
            add_synopsis(&synopsis, spec, true);
            print_roff(stream, ".TP\n.B\n", buffer_text(&synopsis));
            print_roff(stream, "", spec->help);
        }
    }
    fprintf(stream, ".SH SEE ALSO\n.BR flamepipe (1),\nand the manual's share/doc/flamepipe/docs/reference/%s.md.\n",
            command->name);
}

static void print_bash(const struct command *command, const struct option_group *const *groups, FILE *stream)
{
    fprintf(stream, "_flamepipe_%s() {\n    case $3 in\n", command->name);
    CLEANUP(buffer_deinit) struct buffer words = {0};
    FOR_EACH_SPEC (spec, groups) {
        words.size = 0;
        add_choices(&words, spec, ' ');
        if (words.size)
            fprintf(stream, "    --%s) mapfile -t COMPREPLY < <(compgen -W '%s' -- \"$2\") ;;\n", spec->name,
                    buffer_text(&words));
    }
    fputs("    *) [[ $2 != -* ]] || mapfile -t COMPREPLY < <(compgen -W '", stream);
    FOR_EACH_SPEC (spec, groups)
        fprintf(stream, "--%s ", spec->name);
    fputs("' -- \"$2\") ;;\n    esac\n}\n", stream);
}

static void print_zsh(const struct command *command, const struct option_group *const *groups, FILE *stream)
{
    fprintf(stream, "_flamepipe_%s() {\n    _arguments -s -S \\\n", command->name);
    CLEANUP(buffer_deinit) struct buffer words = {0};
    FOR_EACH_SPEC (spec, groups) {
        words.size = 0;
        add_choices(&words, spec, ' ');
        for (int letter = 0; letter <= (spec->letter != 0); letter++) {
            if (letter)
                fprintf(stream, "        \"*-%c[", spec->letter);
            else
                fprintf(stream, "        \"*--%s[", spec->name);
            print_escaped(stream, spec->help, "\\\"$`[]");
            if (spec->type == OPTION_FLAG)
                fputs("]\" \\\n", stream);
            else if (words.size)
                fprintf(stream, "]:value:(%s)\" \\\n", buffer_text(&words));
            else
                fputs("]:value:_files\" \\\n", stream);
        }
    }
    fprintf(stream, "        '%s'\n}\n", command->stops_at_operand ? "*::program:_normal" : "*:file:_files");
}

void options_print_form(const struct command *command, const struct option_group *const *groups, enum help_form form,
                        FILE *stream)
{
    (form == HELP_MAN ? print_man : form == HELP_BASH ? print_bash : print_zsh)(command, groups, stream);
}
