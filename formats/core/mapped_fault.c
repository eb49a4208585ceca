#include "formats/core/mapped_fault.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "formats/core/error.h"

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (info->si_code != BUS_ADRERR) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    static const char text[] = ": a file was shortened or became unreadable while it was being read; wait until it is "
                               "complete, and run again\n";
    struct iovec parts[] = {{program_invocation_short_name, strlen(program_invocation_short_name)},
                            {(char *)text, sizeof text - 1}};
    (void)!writev(STDERR_FILENO, parts, COUNT_OF(parts));
    _exit(EXIT_BAD_INPUT);
}

void mapped_fault_explain(void)
{
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
}
