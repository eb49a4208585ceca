/* shadow [SECONDS]: runs down random paths of calls through every kind of frame, and keeps a shadow stack of its own.
 * It prints each stack that it ever has, so a sampled stack that is not among them is wrong. Only main and the
 * functions named in_* are on the shadow stack. For x86 and aarch64. */
#include <alloca.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define FRAME __attribute__((noinline))
#define DIRECT_KINDS(X) X(plain) X(registers) X(growing) X(aligned) X(realigned) X(switch) X(large) X(arguments) X(bare)
#define OTHER_KINDS(X) X(early_exit) X(library) X(tail_call) X(no_return) X(bare_aligned) X(bad_table) X(handler)
#define KINDS(X) DIRECT_KINDS(X) OTHER_KINDS(X)

#define DECLARE(name) void in_##name(const char *path);
#define NUMBER(name) KIND_##name,
#define NAME(name) #name,
#define POINTER(name) in_##name,
KINDS(DECLARE)
enum {
    END,
    KINDS(NUMBER) KIND_COUNT,
    PATHS = 60,
    DEPTH = 12
};
static const char *const names[] = {"", KINDS(NAME)};
static void (*volatile pointers[])(const char *) = {NULL, KINDS(POINTER)};

static char shadow[DEPTH];
static volatile int depth, is_printing;
static volatile long sink;

FRAME static void print_shadow(void)
{
    printf("main");
    for (int i = 0; i < depth; i++)
        printf(";in_%s", names[(int)shadow[i]]);
    printf("\n");
}

#define CALL(name) else if (kind == KIND_##name && depth % 2) in_##name(path + 1);

// NOLINTBEGIN(misc-no-recursion)
/* There is little work, so that many samples fall in the first and last instructions of a function. */
__attribute__((always_inline)) static inline void go_on(const char *path)
{
    int kind = (unsigned char)*path;
    sink++;
    if (kind == END)
        return;
    shadow[depth++] = (char)kind;
    if (is_printing)
        print_shadow();
    if (kind >= KIND_COUNT)
        abort();
    DIRECT_KINDS(CALL)
    else pointers[kind](path + 1);
    depth--;
}

/* These buffers are mostly unwritten, so they hold the return addresses of earlier calls. */
#define KEEP(buffer) __asm__ volatile("" : : "r"(buffer) : "memory")

FRAME void in_plain(const char *path)
{
    go_on(path);
}

FRAME void in_registers(const char *path)
{
    long a = sink, b = sink, c = sink, d = sink, e = sink, f = sink, g = sink;
    go_on(path);
    sink = ((((((a ^ sink) + b) ^ c) + d) ^ e) + f) ^ g;
}

FRAME void in_growing(const char *path)
{
    char *buffer = alloca(40 * (size_t)depth);
    KEEP(buffer);
    go_on(path);
    KEEP(buffer);
}

FRAME void in_aligned(const char *path)
{
    _Alignas(128) char buffer[200];
    KEEP(buffer);
    go_on(path);
    KEEP(buffer);
}

FRAME void in_realigned(const char *path)
{
    _Alignas(64) char buffer[100];
    char *more = alloca(24 * (size_t)depth);
    KEEP(buffer);
    KEEP(more);
    go_on(path);
    KEEP(buffer);
}

FRAME void in_switch(const char *path)
{
    switch (depth % 6) {
    case 0:
        sink ^= 3;
        break;
    case 1:
        sink *= 5;
        break;
    case 2:
        go_on(path);
        return;
    case 3:
        sink /= 7;
        break;
    case 4:
        sink <<= 1;
        break;
    default:
        sink--;
    }
    go_on(path);
}

FRAME void in_large(const char *path)
{
    char buffer[3000];
    KEEP(buffer);
    go_on(path);
    KEEP(buffer);
}

FRAME void take_many(long a, long b, long c, long d, long e, long f, long g, long h, const char *path);
void take_many(long a, long b, long c, long d, long e, long f, long g, long h, const char *path)
{
    go_on(path);
    sink += a + b + c + d + e + f + g + h;
}

FRAME void in_arguments(const char *path)
{
    take_many(sink, sink, sink, sink, sink, sink, sink, sink, path);
    sink++;
}

FRAME void in_early_exit(const char *path)
{
    if (*path == END)
        return;
    go_on(path);
}

static int compare(const void *left, const void *right)
{
    (void)right;
    go_on(*(const char *const *)left);
    return 0;
}

FRAME void in_library(const char *path)
{
    const char *pair[] = {path, path};
    qsort(pair, 2, sizeof *pair, compare);
}

FRAME void pass_on(const char *path);
void pass_on(const char *path)
{
    go_on(path);
}

__attribute__((noreturn)) FRAME static void leave_by_jump(const char *path, jmp_buf back)
{
    go_on(path);
    _longjmp(back, 1);
}

FRAME void in_no_return(const char *path)
{
    jmp_buf back;
    if (_setjmp(back) == 0)
        leave_by_jump(path, back);
}

static const char *volatile signalled_path;

static void on_signal(int number)
{
    (void)number;
    go_on(signalled_path);
}

/* A signal takes long, so it comes at one depth only. */
FRAME void in_handler(const char *path)
{
    signalled_path = path;
    if (depth == DEPTH / 2)
        raise(SIGUSR1);
    else
        go_on(path);
    sink++;
}

// NOLINTEND(misc-no-recursion)

#define ASSEMBLY(name, body)                                                                                           \
    ".text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n" body "\n.size " #name ", .-" #name "\n"
#ifdef __x86_64__
__asm__(
    /* No tables, no frame pointer, and a depth that changes */
    ASSEMBLY(in_bare,
             "push %rbp; xor %ebp, %ebp; sub $200, %rsp; mov $8, %ecx; 1: push %rcx; pop %rax; dec %ecx; jnz 1b;"
             "push %rax; call pass_on; add $208, %rsp; pop %rbp; ret")
    /* The stack pointer is saved in the frame, as in cryptographic code */
    ASSEMBLY(in_bare_aligned, "mov %rsp, %rax; sub $160, %rsp; and $-64, %rsp; mov %rax, 24(%rsp); call pass_on;"
                              "mov 24(%rsp), %rsp; ret")
    /* A table that leaves out the push */
    ASSEMBLY(in_bad_table, ".cfi_startproc; push $0; call pass_on; pop %rax; ret; .cfi_endproc")
        ASSEMBLY(in_tail_call, "push %rax; call jump_on; pop %rax; ret") ASSEMBLY(jump_on, "jmp pass_on"));
#elif defined __i386__
__asm__(ASSEMBLY(in_bare,
                 "mov 4(%esp), %edx; push %ebp; xor %ebp, %ebp; sub $196, %esp; mov $8, %ecx;"
                 "1: push %ecx; pop %eax; dec %ecx; jnz 1b; push %edx; call pass_on; add $200, %esp; pop %ebp; ret"));
__asm__(ASSEMBLY(in_bare_aligned, "mov %esp, %eax; sub $160, %esp; and $-64, %esp; mov %eax, 24(%esp);"
                                  "mov 4(%eax), %eax; mov %eax, (%esp); call pass_on; mov 24(%esp), %esp; ret"));
__asm__(ASSEMBLY(in_bad_table,
                 ".cfi_startproc; push $0; push $0; push 12(%esp); call pass_on; add $12, %esp; ret; .cfi_endproc"));
__asm__(ASSEMBLY(in_tail_call, "sub $8, %esp; push 12(%esp); call jump_on; add $12, %esp; ret"));
__asm__(ASSEMBLY(jump_on, "jmp pass_on"));
#elif defined __aarch64__
__asm__(ASSEMBLY(in_bare,
                 "stp x30, x29, [sp, #-208]!; mov x29, #0; mov x1, #8; 1: str x1, [sp, #-16]!; ldr x2, [sp], #16;"
                 "subs x1, x1, #1; b.ne 1b; bl pass_on; ldp x30, x29, [sp], #208; ret"));
__asm__(ASSEMBLY(in_bare_aligned, "mov x9, sp; sub x1, sp, #160; and sp, x1, #-64; stp x9, x30, [sp, #24]; bl pass_on;"
                                  "ldp x9, x30, [sp, #24]; mov sp, x9; ret"));
__asm__(ASSEMBLY(in_bad_table,
                 ".cfi_startproc; str x30, [sp, #-16]!; bl pass_on; ldr x30, [sp], #16; ret; .cfi_endproc"));
__asm__(ASSEMBLY(in_tail_call, "str x30, [sp, #-16]!; bl jump_on; ldr x30, [sp], #16; ret"));
__asm__(ASSEMBLY(jump_on, "b pass_on"));
#endif

int main(int count, char **arguments)
{
    double seconds = count > 1 ? strtod(arguments[1], NULL) : 1;
    static char paths[PATHS][DEPTH + 1];
    unsigned long long random = 1;
    for (int i = 0; i < PATHS * DEPTH; i++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        paths[i / DEPTH][i % DEPTH] = (char)(1 + (random >> 33) % (KIND_COUNT - 1));
    }
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    for (is_printing = 1; is_printing || (double)clock() < seconds * CLOCKS_PER_SEC; is_printing = 0)
        for (int i = 0; i < (is_printing ? 1 : 100) * PATHS; i++)
            go_on(paths[i % PATHS]);
    return 0;
}
