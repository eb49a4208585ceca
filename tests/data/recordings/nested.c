/* The program in embedded1.rec and packed1.data. nested.debug is its debug file, and unnamed1.folded a profile of it
 * stripped. Built with cc -O1 -static -nostdlib -Wl,--build-id,-z,noseparate-code. */
__attribute__((noinline)) static void inner(void)
{
    for (volatile long i = 0; i < 20000000; i++)
        continue;
}

__attribute__((noinline)) static void outer(void)
{
    inner();
    __asm__ volatile("syscall" : : "a"(60), "D"(0));
}

__asm__(".globl _start; .type _start, @function; _start: .cfi_startproc; .cfi_undefined rip; call outer; hlt; "
        ".cfi_endproc; .size _start, . - _start");
void (*keep)(void) = outer;
