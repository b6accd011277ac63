/* Runs workload files from tests. */
#pragma once

#include "sim/script/script.h"
#include "tests/support/test.h"

#include <string.h>

/* "ok", or the error as "check: MESSAGE" or "input: MESSAGE". The file is called "w". */
static inline const char *run_text(const char *text, bool strict, OrrWorkload *workload)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(OrrWorkload) own = orr_workload_new();
    g_autoptr(OrrInput) input = orr_input_open_memory("w", text, strlen(text), &error);
    if (input && orr_script_run(input, strict, workload ? workload : own, &error))
        return "ok";
    return test_keep(
        g_strconcat(error->code == ORR_ERROR_CHECK ? "check: " : "input: ", error->message, NULL));
}

/* JSON written with ' for ", which C would have escaped. */
static inline const char *json(const char *text)
{
    return test_keep(g_strdelimit(g_strdup(text), "'", '"'));
}

static inline const char *run(const char *text)
{
    return run_text(json(text), false, NULL);
}
