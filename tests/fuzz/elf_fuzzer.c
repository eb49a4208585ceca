/* A sound recording over a damaged program: its symbols, call frame information and DWARF. */
#include <unistd.h>

#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/recording.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!span_starts_with((struct span){(const char *)data, size}, SPAN("\177ELF")))
        return 0;
    /* --binary replaces the recording's file of the same name. */
    char folder[] = "/tmp/flamepipe-fuzz-XXXXXX";
    if (!mkdtemp(folder))
        abort();
    char *path = memory_format("%s/tiny", folder);
    FILE *file = fopen(path, "w");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
    struct error error;
    fuzz_replay(input_open(RECORDINGS "/version1.rec", NULL, &error), path, size);
    unlink(path);
    rmdir(folder);
    free(path);
    return 0;
}
