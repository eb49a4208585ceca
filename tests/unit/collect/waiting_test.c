#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/engines/threads/task.h"
#include "collect/engines/wall/reason.h"

static void reads_a_thread_with_a_hostile_name(void **state)
{
    (void)state;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    CLEANUP(task_deinit) struct task task;
    task_init(&task, getpid(), getpid(), &text);
    assert_int_equal(prctl(PR_SET_NAME, ") Z\nState:\tT ("), 0);

    struct task_stat stat;
    struct task_status status;
    assert_true(task_read_stat(&task, &stat));
    assert_string_equal(stat.name, ") Z\nState:\tT (");
    assert_int_equal(stat.state, 'R');
    assert_false(stat.before_exec);
    assert_true(task_read_status(&task, &status));
    assert_int_equal(status.state, 'R');
}

/* Asks the kernel, not the code under test. */
static bool may_read_call_of(pid_t pid)
{
    char path[64], byte;
    snprintf(path, sizeof path, "/proc/%d/syscall", pid);
    int fd = open(path, O_RDONLY);
    bool is_read = read(fd, &byte, 1) == 1;
    close(fd);
    return is_read;
}

static void sees_a_blocked_child_and_then_its_end(void **state)
{
    (void)state;
    int gate[2];
    char byte;
    assert_int_equal(pipe(gate), 0);
    pid_t child = fork();
    if (child == 0)
        _exit(close(gate[1]) != 0 || read(gate[0], &byte, 1) != 0);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    CLEANUP(task_deinit) struct task task;
    task_init(&task, child, child, &text);

    struct task_call call = {.number = NO_CALL};
    bool allowed = may_read_call_of(child);
    while (call.number != SYS_read && task_read_call(&task, &call))
        usleep(1000);
    struct task_clocks before, after;
    struct task_stat stat = {0};
    bool stood_still = task_read_clocks(&task, &before) && task_read_stat(&task, &stat) &&
                       task_read_clocks(&task, &after) && task_clocks_equal(&before, &after);
    close(gate[0]);
    close(gate[1]);
    assert_int_equal(waitpid(child, NULL, 0), child);
    if (!allowed)
        skip();

    assert_int_equal(call.number, SYS_read);
    assert_true(stood_still);
    assert_true(stat.before_exec);
    /* The child's stack is a copy of this one. */
    assert_in_range((uintptr_t)__builtin_frame_address(0) - call.sp, 0, 65536);
    assert_false(task_read_clocks(&task, &after));
    assert_int_equal(errno, ESRCH);
}

static void copies_memory_up_to_a_hole(void **state)
{
    (void)state;
    size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(munmap(pages + page, page), 0);
    char copy[256];
    struct task task;
    task_init(&task, getpid(), getpid(), NULL);
    assert_int_equal(task_read_memory(&task, (uintptr_t)pages + page - 40, copy, sizeof copy), 40);
    munmap(pages, page);
}

static void parses_each_form_of_call(void **state)
{
    (void)state;
    struct task_call call;
    assert_true(task_parse_call(SPAN("running\n"), &call) && call.running);
    assert_true(task_parse_call(SPAN("-1 0x7ffc10 0x401000\n"), &call));
    assert_true(!call.running && call.number == NO_CALL && call.sp == 0x7ffc10 && call.pc == 0x401000);
    assert_true(task_parse_call(SPAN("202 0x1 0x2 0x3 0x4 0x5 0x6 0x7f00 0x7e00\n"), &call));
    assert_true(call.number == 202 && call.sp == 0x7f00 && call.pc == 0x7e00);
    assert_false(task_parse_call(SPAN("202"), &call));
    assert_false(task_parse_call(SPAN(""), &call));
}

static bool is_due(int signal, const char *mask)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    struct task_status status;
    unsigned bit = 1U << (signal - 1);
    buffer_format(&text, "Name:\tx\nState:\tt\nSigPnd:\t0\nShdPnd:\t%016x\n%s:\t%016x\n", bit, mask, bit);
    assert_true(task_parse_status(buffer_span(&text), &status));
    return status.pending_signals & ~status.ignored_signals;
}

static void knows_which_signals_end_a_call(void **state)
{
    (void)state;
    assert_true(is_due(SIGTERM, "None"));
    assert_false(is_due(SIGTERM, "SigBlk"));
    assert_false(is_due(SIGTERM, "SigIgn"));
    assert_false(is_due(SIGCHLD, "None"));
    assert_true(is_due(SIGCHLD, "SigCgt"));
}

static void names_a_wait_alike_by_number_and_by_callchain(void **state)
{
    (void)state;
    CLEANUP(kernel_reasons_deinit) struct kernel_reasons reasons = {0};
    assert_false(kernel_reasons_parse(&reasons, SPAN("0000000000000000 T ksys_read\n")));
    assert_true(kernel_reasons_parse(&reasons, SPAN("1000 T schedule\n2000 t do_futex.isra.0\n2000 t alias\n"
                                                    "3000 T do_user_addr_fault\n4000 T ksys_read\n5000 T read\n")));
    const uint64_t futex[] = {PERF_CONTEXT_KERNEL, 0x1010, 0x3000, PERF_CONTEXT_USER, 0x4010};
    const uint64_t fault_in_read[] = {PERF_CONTEXT_KERNEL, 0x1010, 0x3010, 0x4010};
    const uint64_t other[] = {PERF_CONTEXT_KERNEL, 0x1010, 0x5010};
    assert_string_equal(kernel_reasons_find(&reasons, futex, COUNT_OF(futex)), reason_of_call(SYS_futex, 'S'));
    assert_string_equal(kernel_reasons_find(&reasons, fault_in_read, COUNT_OF(fault_in_read)), "[wait: read]");
    assert_string_equal(kernel_reasons_find(&reasons, other, COUNT_OF(other)), reason_of_call(SYS_getpid, 'S'));
    assert_string_equal(reason_of_call(NO_CALL, 'D'), "[wait: page fault]");
    assert_string_equal(reason_of_call(SYS_read, 'T'), "[wait: stopped]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_a_thread_with_a_hostile_name),
        cmocka_unit_test(sees_a_blocked_child_and_then_its_end),
        cmocka_unit_test(copies_memory_up_to_a_hole),
        cmocka_unit_test(parses_each_form_of_call),
        cmocka_unit_test(knows_which_signals_end_a_call),
        cmocka_unit_test(names_a_wait_alike_by_number_and_by_callchain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
