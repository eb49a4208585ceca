/* The kernel that fold runs on, which can stand in for the recorded one if it is the same build. */
#pragma once

#include "fold/symbols/elf_file.h"
#include "formats/recording/reader.h"

/* By the build-id where both have one, else by the release. */
bool live_kernel_is_recorded(const struct recording *recording);
/* This process's vdso, or NULL. The caller destroys it. */
struct elf_file *live_kernel_open_vdso(const char *name);
