/* A path that a profile names was chosen by whoever wrote the profile, and opening a device or a FIFO can have effects.
 */
#pragma once

#include <sys/stat.h>

/* A descriptor for reading, or -1. Anything but a regular file is never opened. */
int regular_file_open(const char *path, struct stat *status);
