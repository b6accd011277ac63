/* Workload files, and through them the library. */
#include "tests/fuzz/support/fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* A line can name a file. Without a slash or an escape, it is one in the fuzzer's own folder.
     */
    if (!memchr(data, '/', size) && !memchr(data, '\\', size))
        fuzz_import(data, size, "workload");
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    return fuzz_mutate_lines(data, size, max_size, seed);
}
