/* The program of version1.rec, small enough to keep beside it. It spends three quarters of its time in heavy().
 * cc -O2 -g -static -nostdlib -Wl,--build-id,-z,noseparate-code -fdebug-prefix-map=$PWD=. tiny.c -o tiny */
static volatile long sink;

static inline __attribute__((always_inline)) void count(long times)
{
    while (times--)
        sink = sink * 3 + 1;
}

static __attribute__((noinline)) void heavy(void)
{
    count(12000000);
}

static __attribute__((noinline)) void light(void)
{
    count(4000000);
}

static __attribute__((noinline, used)) void run(void)
{
    heavy();
    light();
    sink++;
}

__asm__(".globl _start\n.type _start, @function\n_start:\n.cfi_startproc\n.cfi_undefined rip\n"
        "call run\nmov $60, %eax\nxor %edi, %edi\nsyscall\n.cfi_endproc\n.size _start, . - _start\n");
