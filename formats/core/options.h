/* Command lines, from tables. Each stage declares a group: a table of options and the small struct that they fill.
 * A tool is a list of groups, from which parsing and --help come. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "formats/core/error.h"

enum option_type {
    OPTION_FLAG,    /* bool; set to true */
    OPTION_TEXT,    /* const char *, into argv */
    OPTION_TEXTS,   /* struct option_texts; may repeat */
    OPTION_INTEGER, /* uint64_t within [min, max] */
    OPTION_NUMBER,  /* double within [min, max] */
    OPTION_CHOICE,  /* int or enum: the index in `choices` */
    OPTION_CUSTOM,  /* whatever `parse` writes */
};

struct option_texts {
    const char **items;
    size_t count, capacity;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is that in which tables are written */
struct option_spec {
    const char *name; /* without "--" */
    char letter;      /* or 0 */
    enum option_type type;
    size_t offset;              /* of the field in the group's struct */
    const char *argument;       /* its name in the help: FILE, HZ, ... */
    const char *help;           /* one line */
    bool common;                /* listed by --help; --help-all lists every option */
    const char *alias;          /* a second long name, or NULL */
    double min, max;            /* a max of 0 sets no upper bound */
    const char *const *choices; /* ends with NULL */
    bool (*parse)(void *field, const char *text, struct error *error);
    bool takes_list; /* for OPTION_TEXTS: the words after its value, up to the next option, are values too */
};

struct option_group {
    const char *title;
    const struct option_spec *specs; /* ends with a zeroed row */
    size_t size;                     /* of the struct */
    const void *defaults;            /* the struct's first value; NULL for zeros */
};

struct options;

struct command {
    const char *name;
    const char *summary;
    const char *usage;                               /* what follows the name */
    const char *examples;                            /* lines, indented by two spaces */
    const struct option_group *const *groups;        /* ends with NULL; repeats count once */
    bool stops_at_operand;                           /* the first operand ends the options, as for env(1) */
    void (*print_more_help)(FILE *stream, bool all); /* lists made from other tables, or NULL */
    /* Whether the output will hold all that this input does, so that -o may replace it. NULL: never. */
    bool (*may_replace)(const struct options *options, const char *path);
};

/* Every tool also gets -q/--quiet, -h/--help, --help-all and --version. An -o that names one of the command's own
 * inputs is refused, unless `may_replace` allows it. An input is an operand, standard input, or the value of an option
 * whose `argument` is FILE, PATH or BEFORE. */
struct options *options_create(const struct command *command, int argc, char **argv, struct error *error);
void options_destroy(struct options *options);

/* Prints the help or the version if one was asked for, and says whether it did. */
bool options_answer(const struct options *options, FILE *stream);
bool options_quiet(const struct options *options);
/* The struct of one of the command's groups. It lives as long as `options`. */
void *options_values(const struct options *options, const struct option_group *group) __attribute__((returns_nonnull));
/* Whether the option with this long name was given. */
bool options_given(const struct options *options, const char *name);
/* The long name of the first of these options that was given, or NULL. */
const char *options_first_given(const struct options *options, const struct option_spec *specs);
/* Ends with NULL. `count` may be NULL. */
char **options_operands(const struct options *options, size_t *count);
