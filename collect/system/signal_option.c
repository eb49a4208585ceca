#include "collect/system/signal_option.h"

#include <signal.h>
#include <strings.h>

#include "formats/core/span.h"

bool signal_option_parse(void *field, const char *text, struct error *error)
{
    static const struct {
        const char *name;
        int number;
    } named[] = {{"USR1", SIGUSR1}, {"USR2", SIGUSR2}, {"HUP", SIGHUP},     {"QUIT", SIGQUIT}, {"ALRM", SIGALRM},
                 {"URG", SIGURG},   {"PROF", SIGPROF}, {"WINCH", SIGWINCH}, {"PWR", SIGPWR}};
    struct span rest = span_of(text);
    uint64_t number = 0;
    if (!span_take_decimal(&rest, &number) || rest.size)
        number = 0;
    const char *name = strncasecmp(text, "SIG", 3) == 0 ? text + 3 : text;
    int found = number >= (uint64_t)SIGRTMIN && number <= (uint64_t)SIGRTMAX ? (int)number : 0;
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (strcasecmp(name, named[i].name) == 0 || number == (uint64_t)named[i].number)
            found = named[i].number;
    *(int *)field = found;
    return found || error_usage(error,
                                "'%s' is not a signal that is free for this; use USR1, USR2, HUP, QUIT, ALRM, URG, "
                                "PROF, WINCH, PWR or the number of a real-time signal",
                                text);
}
