/* Finds GNU build-ids, by which fold knows that a file is the one that ran. */
#pragma once

#include "formats/recording/writer.h"

struct build_id {
    char bytes[PERF_BUILD_ID_MAX_SIZE];
    size_t size; /* 0 for none */
};

struct build_id build_id_of_file(int fd);
struct build_id build_id_of_kernel(void);
