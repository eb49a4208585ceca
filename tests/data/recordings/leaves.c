/* For aarch64, without a C library. Its time goes to a leaf that keeps its caller in the link register, a third of it
 * under each of signed_caller, the handler of a signal, and plain_caller. tests/arm/arm.bats builds and records it. */
#define KEPT __attribute__((noinline, noclone))

static volatile long sink;

static long call(long number, long first, long second)
{
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = first, x1 __asm__("x1") = second;
    register long x2 __asm__("x2") = 0, x3 __asm__("x3") = 8;
    __asm__ volatile("svc #0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
}

KEPT void leaf(void)
{
    for (int i = 0; i < 3000000; i++)
        sink++;
}

KEPT void plain_caller(void)
{
    leaf();
    sink++;
}

KEPT __attribute__((target("branch-protection=pac-ret"))) void signed_caller(void)
{
    leaf();
    sink++;
}

KEPT void handler(void)
{
    leaf();
    sink++;
}

KEPT void interrupted(void)
{
    enum {
        KILL = 129,
        SIGACTION = 134,
        GETPID = 172,
        USR1 = 10
    };
    static const struct {
        void (*handler)(void);
        long flags, restorer, mask;
    } action = {handler, 0, 0, 0};
    call(SIGACTION, USR1, (long)&action);
    call(KILL, call(GETPID, 0, 0), USR1);
}

int main(void)
{
    plain_caller();
    signed_caller();
    interrupted();
    return 0;
}

__asm__(".globl _start; .type _start, %function; _start: mov x29, #0; bl main; mov x8, #93; svc #0; .size _start, "
        ".-_start");
