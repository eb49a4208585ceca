#include "fold/system_fold.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fold/flags.h"

/* Counts the copies of our fold that have passed the call on, so that two on the PATH do not call each other. */
#define PASSED_VARIABLE "FLAMEPIPE_FOLD_PASSED"

/* Ours, if `word` is exactly one of our options. */
static const struct option_spec *own_option(const char *word)
{
    for (const struct option_group *const *group = fold_command.groups; *group; group++)
        for (const struct option_spec *spec = (*group)->specs; spec->name; spec++)
            if (word[1] == '-'
                    ? strcmp(word + 2, spec->name) == 0 || (spec->alias && strcmp(word + 2, spec->alias) == 0)
                    : spec->letter && word[1] == spec->letter && word[2] == '\0')
                return spec;
    return NULL;
}

/* GNU's fold takes any abbreviation of a long option. */
static bool is_long_form(const char *word)
{
    static const char *const names[] = {"--bytes", "--characters", "--spaces", "--width"};
    size_t size = strcspn(word, "=");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (size > 2 && strncmp(word, names[i], size) == 0)
            return true;
    return false;
}

bool system_fold_is_meant(char **argv)
{
    for (char **word = argv + (argv[0] != NULL); *word && strcmp(*word, "--") != 0; word++) {
        if ((*word)[0] != '-' || (*word)[1] == '\0')
            continue;
        if (strchr("bcsw0123456789", (*word)[1]) || is_long_form(*word))
            return true;
        const struct option_spec *spec = own_option(*word);
        word += spec && spec->type != OPTION_FLAG && word[1];
    }
    return false;
}

bool system_fold_run(char **argv, struct error *error)
{
    const char *path = getenv("PATH"), *passed = getenv(PASSED_VARIABLE);
    unsigned long skip = passed ? strtoul(passed, NULL, 10) : 0, place = 0;
    struct stat self = {0}, other;
    stat("/proc/self/exe", &self);
    CLEANUP(buffer_deinit) struct buffer list = {0};
    CLEANUP(buffer_deinit) struct buffer candidate = {0};
    buffer_format(&list, "%s:/usr/bin:/bin", path ? path : "/usr/bin");
    for (struct span rest = buffer_span(&list), folder; span_take_field(&rest, ':', &folder);) {
        candidate.size = 0;
        buffer_format(&candidate, "%.*s/fold", SPAN_ARGS(folder.size ? folder : SPAN(".")));
        if (++place <= skip || stat(buffer_text(&candidate), &other) != 0 ||
            (other.st_dev == self.st_dev && other.st_ino == self.st_ino))
            continue;
        char count[24];
        snprintf(count, sizeof count, "%lu", place);
        setenv(PASSED_VARIABLE, count, 1);
        execv(candidate.data, argv);
    }
    return error_usage(error, "these options belong to the system's fold, which wraps lines, and none is on the PATH");
}
