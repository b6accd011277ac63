/* The budgets of `orrery compare`. */
#include "tests/fuzz/support/fuzz.h"

#include "sim/analysis/compare/budget.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(OrrBudget) budget = orr_budget_parse((const char *)data, size, "input", &error);
    g_assert_true(!budget != !error);
    return 0;
}
