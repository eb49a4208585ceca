/* From a recording's MMAP records to binaries: files, the vdso, JIT memory, the kernel and its modules. */
#pragma once

#include "fold/replay/processes.h"

struct mapper {
    const struct recording *recording;
    const struct symbolizer_options *options;
    struct symbolizer *symbolizer;
    struct processes *processes;
    int64_t profile_time; /* 0 for a pipe */
    /* The rest starts zeroed. */
    struct address_space modules;
    struct binary *kernel;
    uint64_t kernel_address;
    char kernel_reference[32];
};

void mapper_deinit(struct mapper *mapper);
/* Opens the record's file, so that it may be deleted before the record's turn comes. */
void mapper_foresee(struct mapper *mapper, const struct record *record);
void mapper_apply(struct mapper *mapper, const struct record *record);
struct binary *mapper_kernel(struct mapper *mapper);
struct site *mapper_kernel_site(struct mapper *mapper, struct sites *sites, uint64_t address);
