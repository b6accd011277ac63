/* Device descriptions, as key files and as settings. */
#include "tests/fuzz/support/fuzz.h"

#include "model/device/description.h"

static void describe(const char *text,
                     orr_status (*read)(OrrDescription *, const char *, OrrProblem *))
{
    OrrDescription description;
    OrrProblem problem = {0};
    orr_description_init(&description);
    if (read(&description, text, &problem) == ORR_OK) {
        g_free(orr_description_fingerprint(&description));
        g_assert_true(orr_cost_transfer_ns(&description.costs, ORR_OP_COPY, false,
                                           description.memory_bytes) >= 0);
    } else {
        g_assert_true(*problem.error.message);
    }
    orr_problem_clear(&problem);
    orr_description_clear(&description);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    describe(text, orr_description_read);
    describe(text, orr_description_set);
    return 0;
}
