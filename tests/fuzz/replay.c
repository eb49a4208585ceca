/* Stands in for libFuzzer, so that any compiler can build a target: runs it once on each file that is named. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "formats/core/memory.h"
#include "tests/fuzz/fuzzer.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        struct stat status;
        FILE *file = fopen(argv[i], "rb");
        if (!file || fstat(fileno(file), &status) != 0) {
            perror(argv[i]);
            return 1;
        }
        /* No larger than the input, so that the sanitizer sees a read past its end. */
        uint8_t *bytes = memory_alloc((size_t)status.st_size, 1);
        size_t size = fread(bytes, 1, (size_t)status.st_size, file);
        fclose(file);
        fprintf(stderr, "%s\n", argv[i]);
        LLVMFuzzerTestOneInput(bytes, size);
        free(bytes);
    }
    return 0;
}
