/* A stack of an interpreter can be whole and have every name, and still say nothing of the program. This row changes no
 * stack. It finds out whether most samples are like that, and names what would help. */
#include <stdio.h>

#include "fold/runtimes/runtime.h"

/* Threads that compile or collect garbage have no functions of the program's, even in a runtime that is read. */
#define BLIND_TO_SEEN 20

static const struct {
    const char *program; /* a version may follow */
    const char *language, *help;
} interpreters[] = {
    {"ruby", "Ruby", "Use `rbspy record --format collapsed -- ruby ...`; render draws its file"},
    {"php", "PHP", "Use `phpspy -- php ...`, or Xdebug's profiler, whose callgrind files fold reads"},
    {"php-fpm", "PHP", "Use `phpspy -p PID`, or Xdebug's profiler, whose callgrind files fold reads"},
    {"perl", "Perl", "Use `perl -d:NYTProf ...` and then nytprofcg, whose callgrind file fold reads"},
    {"lua", "Lua", "Use a profiler that runs inside Lua, through debug.sethook"},
    {"luajit", "Lua", "Use `luajit -jp=G ...`, whose stacks render draws"},
    {"python", "Python", "collect reads CPython 3.9 to 3.14, and says so when it cannot"},
    {"node", "JavaScript", "Let collect start it, or start it with `node --perf-basic-prof`"},
    {"java", "Java",
     "collect reads HotSpot 17 and 21. For others use `java -XX:StartFlightRecording`; fold reads its file"},
    {"dotnet", ".NET", "Let collect start it, or start it with DOTNET_PerfMapEnabled=2"},
};

struct unseen {
    struct map rows; /* by program: the index in `interpreters`, + 1 */
    uint64_t samples, blind[COUNT_OF(interpreters)], seen[COUNT_OF(interpreters)];
};

static size_t row_of(const struct binary *program)
{
    for (size_t row = 0; row < COUNT_OF(interpreters); row++) {
        struct span name = span_basename(span_of(program->identity.path));
        if (span_take(&name, span_of(interpreters[row].program)) && strspn(name.data, "0123456789.") == name.size)
            return row;
    }
    return COUNT_OF(interpreters);
}

static bool shows_program(const struct site_list *frames)
{
    for (size_t at = 0; at < frames->count; at++) {
        const struct site *site = frames->items[at].site;
        if (site->function ||
            (site->binary && site->binary->identity.kind == BINARY_JIT && site->binary->state == BINARY_FOUND))
            return true;
    }
    return false;
}

static bool splice(void *state, const struct runtime_replay *replay, struct runtime_stack *stack)
{
    (void)replay;
    struct unseen *unseen = state;
    unseen->samples++;
    if (!stack->space->program)
        return false;
    uint64_t *row = map_slot(&unseen->rows, (uintptr_t)stack->space->program);
    *row = *row ?: row_of(stack->space->program) + 1;
    if (*row <= COUNT_OF(interpreters))
        (shows_program(stack->frames) ? unseen->seen : unseen->blind)[*row - 1]++;
    return false;
}

static void finish(void *state, const struct runtime_replay *replay)
{
    const struct unseen *unseen = state;
    for (size_t row = 0; row < COUNT_OF(interpreters); row++)
        if (unseen->blind[row] > unseen->samples / 2 && unseen->blind[row] / BLIND_TO_SEEN > unseen->seen[row])
            snprintf(replay->advice->unseen, sizeof replay->advice->unseen,
                     "%ju%% of the samples show a runtime, and not the %s functions that it runs. %s",
                     (uintmax_t)(100 * unseen->blind[row] / unseen->samples), interpreters[row].language,
                     interpreters[row].help);
}

static void destroy(void *state)
{
    map_deinit(&((struct unseen *)state)->rows);
}

const struct runtime runtime_unseen = {
    .state_size = sizeof(struct unseen),
    .splice = splice,
    .finish = finish,
    .destroy = destroy,
};
