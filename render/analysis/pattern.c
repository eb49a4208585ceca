#include "render/analysis/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

enum {
    MOST_BACKTRACKING_STEPS = 200000,
    AUTOMATON_WORKSPACE = 3000,
    /* Of the processor's time, for all names together. An ordinary pattern needs a small part of it. */
    NANOSECONDS_TO_START = 1000000000,
    NANOSECONDS_PER_BYTE = 2000,
    NAMES_BETWEEN_CLOCKS = 32,
};

struct pattern {
    const char *text;
    pcre2_code *code;
    pcre2_match_context *limits;
    atomic_bool used, gave_up;
};

#define BRACKETS_OR_ESCAPE "\\[\\^?+]?+(?:\\[:\\w+:]|\\\\.|[^]])*+]|\\\\."
#define OUTSIDE_BRACKETS(form) form "|(?:" BRACKETS_OR_ESCAPE ")(*SKIP)(*F)"
#define GROUP "(\\((?:" BRACKETS_OR_ESCAPE "|(?1)|[^()])*+\\))"
#define REPEAT "(?:[*+?]|\\{\\d+,?\\d*})"

/* The forms of POSIX and GNU that PCRE2 refuses or reads another way, and how it spells them. */
static const char *const posix_forms[][2] = {
    {"(?<!\\\\)\\[[^]]*?\\K\\[([.=])(.)\\1]", "\\Q$2\\E"}, /* [[=a=]] */
    {OUTSIDE_BRACKETS("\\\\`"), "\\A"},
    {OUTSIDE_BRACKETS("\\\\'"), "\\z"},
    {OUTSIDE_BRACKETS("\\{,(?=\\d*})"), "{0,"},
    {OUTSIDE_BRACKETS(GROUP "(*SKIP)(*F)|\\)"), "\\)"}, /* a lone ) */
    {OUTSIDE_BRACKETS("(?>" BRACKETS_OR_ESCAPE "|" GROUP "|[^(|])" REPEAT "(?=" REPEAT REPEAT "|(?!\\?)" REPEAT ")"),
     "(?:$0)"}, /* char** */
};

static pcre2_code *compile(const char *text, int *problem)
{
    PCRE2_SIZE offset;
    pcre2_compile_context *context = pcre2_compile_context_create(NULL);
    pcre2_set_compile_extra_options(context, PCRE2_EXTRA_BAD_ESCAPE_IS_LITERAL);
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY,
                                     problem, &offset, context);
    pcre2_compile_context_free(context);
    return code;
}

static char *respell(const char *text)
{
    char *spelled = memory_format("%s", text);
    for (size_t i = 0; i < COUNT_OF(posix_forms); i++) {
        pcre2_code *form = compile(posix_forms[i][0], &(int){0});
        for (int changes = 1; changes > 0;) {
            PCRE2_SIZE size = strlen(spelled) + sizeof "(?:)";
            char *next = memory_alloc(size, 1);
            changes =
                pcre2_substitute(form, (PCRE2_SPTR)spelled, PCRE2_ZERO_TERMINATED, 0, 0, NULL, NULL,
                                 (PCRE2_SPTR)posix_forms[i][1], PCRE2_ZERO_TERMINATED, (PCRE2_UCHAR *)next, &size);
            free(changes > 0 ? spelled : next);
            spelled = changes > 0 ? next : spelled;
        }
        pcre2_code_free(form);
    }
    return spelled;
}

struct pattern *pattern_create(const char *text, struct error *error)
{
    int problem;
    char *spelled = respell(text);
    pcre2_code *code = compile(spelled, &problem);
    free(spelled);
    if (!code) {
        char reason[128];
        pcre2_get_error_message(problem, (PCRE2_UCHAR *)reason, sizeof reason);
        error_fill(error, EXIT_USAGE, 0, "'%s' is not a regular expression (%s); put \\ before a literal ( [ * + or ?",
                   text, reason);
        return NULL;
    }
    struct pattern *pattern = memory_alloc(1, sizeof *pattern);
    *pattern = (struct pattern){.text = text, .code = code, .limits = pcre2_match_context_create(NULL)};
    pcre2_set_match_limit(pattern->limits, MOST_BACKTRACKING_STEPS);
    return pattern;
}

void pattern_destroy(struct pattern *pattern)
{
    if (!pattern)
        return;
    pcre2_match_context_free(pattern->limits);
    pcre2_code_free(pattern->code);
    free(pattern);
}

bool pattern_matches(const char *pattern, struct span text)
{
    pcre2_code *code = compile(pattern, &(int){0});
    pcre2_match_data *data = pcre2_match_data_create(1, NULL);
    bool matches = text.size && pcre2_match(code, (PCRE2_SPTR)text.data, text.size, 0, 0, data, NULL) >= 0;
    pcre2_match_data_free(data);
    pcre2_code_free(code);
    return matches;
}

enum answer {
    NOT_TRIED,
    MISSES,
    MATCHES,
};

struct matcher {
    struct pattern *pattern;
    const struct profile *profile;
    pcre2_match_data *data;
    uint8_t *answers; /* by string */
    bool backtracks;
    uint64_t names, deadline;
};

static uint64_t processor_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* PCRE2 limits each match, but a profile has many names that may each stay just within that. */
static bool is_overdue(struct matcher *matcher, struct span text)
{
    matcher->deadline += (text.size + 1) * NANOSECONDS_PER_BYTE;
    return ++matcher->names % NAMES_BETWEEN_CLOCKS == 0 && processor_time() > matcher->deadline;
}

/* Backtracking is quick, but exponential for a pattern such as (\w+)+$. From the first name that takes it too long,
 * PCRE2's automaton takes over. That cannot follow back references. */
static bool text_matches(struct matcher *matcher, struct span text)
{
    struct pattern *pattern = matcher->pattern;
    int result = 0, workspace[AUTOMATON_WORKSPACE];
    if (matcher->backtracks)
        result = pcre2_match(pattern->code, (PCRE2_SPTR)text.data, text.size, 0, 0, matcher->data, pattern->limits);
    matcher->backtracks &= result >= PCRE2_ERROR_NOMATCH;
    if (!matcher->backtracks)
        result = pcre2_dfa_match(pattern->code, (PCRE2_SPTR)text.data, text.size, 0, PCRE2_DFA_SHORTEST, matcher->data,
                                 pattern->limits, workspace, COUNT_OF(workspace));
    if (result < PCRE2_ERROR_NOMATCH || is_overdue(matcher, text))
        atomic_store(&pattern->gave_up, true);
    return result >= 0;
}

static bool string_matches(struct matcher *matcher, string_id id)
{
    if (id && matcher->answers[id] == NOT_TRIED && !atomic_load(&matcher->pattern->gave_up))
        matcher->answers[id] = text_matches(matcher, profile_string(matcher->profile, id)) ? MATCHES : MISSES;
    return matcher->answers[id] == MATCHES;
}

bool pattern_test(void *pattern, struct span text)
{
    struct matcher matcher = {.pattern = pattern, .data = pcre2_match_data_create(1, NULL), .backtracks = true};
    bool matches = text_matches(&matcher, text);
    pcre2_match_data_free(matcher.data);
    return matches;
}

void pattern_mark_frames(struct pattern *pattern, const struct profile *profile, enum pattern_scope scope,
                         uint8_t *marks, uint8_t bit)
{
    struct matcher matcher = {
        pattern, profile, pcre2_match_data_create(1, NULL),       memory_alloc(interner_count(&profile->strings), 1),
        true,    0,       processor_time() + NANOSECONDS_TO_START};
    for (frame_id id = 1; id < profile_frame_count(profile); id++) {
        const struct frame *frame = profile_frame(profile, id);
        if (string_matches(&matcher, frame->name) ||
            (scope == PATTERN_NAMES_AND_PATHS &&
             (string_matches(&matcher, frame->file) ||
              string_matches(&matcher, profile_module(profile, frame->module)->path)))) {
            marks[id] |= bit;
            atomic_store(&pattern->used, true);
        }
    }
    pcre2_match_data_free(matcher.data);
    free(matcher.answers);
}

bool pattern_check(const struct pattern *pattern, const char *option, struct error *error)
{
    return !atomic_load(&pattern->gave_up) ||
           error_usage(error, "--%s '%s' takes too long to match; simplify its nested repeats and back references",
                       option, pattern->text);
}

void pattern_warn_if_unused(const struct pattern *pattern, const char *option, const struct diagnostics *diagnostics)
{
    if (!atomic_load(&pattern->used) && !atomic_load(&pattern->gave_up))
        diagnostics_warn(diagnostics, "--%s '%s' matches nothing; `render --to top` lists the names", option,
                         pattern->text);
}
