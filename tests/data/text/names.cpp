// Spends its time under awkward C++ names, once for each command name among the arguments. With none, it starts a
// thread, says "ready" and waits under those names.
#include <cstdio>
#include <pthread.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

static volatile long sink;
static bool waits;

namespace
{
KEPT void work()
{
    if (waits) {
        puts("ready");
        fflush(stdout);
        pause();
    }
    for (clock_t end = clock() + CLOCKS_PER_SEC / 50; clock() < end;)
        for (int i = 0; i < 200000; i++)
            sink = sink + i;
}
} // namespace

template <typename Signature> struct Rule {
    KEPT void operator()(const char *note, int count) const
    {
        work();
        sink = sink + note[0] + count;
    }
    KEPT bool operator<(const Rule &other) const
    {
        other("paid (in full) at till=4, from a long enough text to be wrapped", 2);
        return sink > 0;
    }
};

static KEPT void *price(void *)
{
    Rule<void(int)> rule;
    sink = rule < rule;
    return nullptr;
}

int main(int argc, char **argv)
{
    waits = argc == 1;
    pthread_t thread;
    if (waits) {
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        pthread_create(&thread, nullptr, price, nullptr);
        price(nullptr);
    }
    for (int i = 1; i < argc; i++) {
        prctl(PR_SET_NAME, argv[i]);
        price(nullptr);
    }
}
