/* What a blocked thread is waiting for, as the name of the frame in which its stack ends. The texts are static, and
 * scripts match them. */
#pragma once

#include "formats/core/memory.h"
#include "formats/recording/writer.h"

#define REASON_CPU "[wait: cpu]"
#define REASON_OTHER "[wait: kernel]"

/* From a system call's number, or NO_CALL, and the thread's state as ps shows it. */
const char *reason_of_call(long number, char state);
/* Whether the number is that of the kernel's call for resuming another, which hides the original. */
bool reason_call_is_resumed(long number);

struct kernel_function {
    uint64_t address;
    const char *reason; /* NULL for most */
};

/* Where the kernel's functions for waiting lie. Starts zeroed. */
struct kernel_reasons {
    ARRAY(struct kernel_function) functions;
};

/* From the text of /proc/kallsyms. False if it hides the addresses. */
bool kernel_reasons_parse(struct kernel_reasons *reasons, struct span symbols);
void kernel_reasons_deinit(struct kernel_reasons *reasons);
/* From the kernel's part of a callchain. */
const char *kernel_reasons_find(const struct kernel_reasons *reasons, const uint64_t *callchain, size_t count);
