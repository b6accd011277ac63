/* Memory snapshots: the pickle reader, and the allocator's model behind it. */
#include "tests/fuzz/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_import(data, size, "snapshot");
    return 0;
}
