/* Scenarios to and from the text of flags. */
#include "sim/replay/whatif/scenario.h"

#include "model/base/text.h"

#include <string.h>

/* Beyond this a scaled run overflows the clock. */
#define LARGEST_FACTOR 1e6

static const char *const selectors[] = {
    [ORR_CHANGE_KERNEL] = "kernel",         [ORR_CHANGE_COPY] = "copy",
    [ORR_CHANGE_COLLECTIVE] = "collective", [ORR_CHANGE_HOST] = "host",
    [ORR_CHANGE_SCOPE] = "scope",           [ORR_CHANGE_OP] = "op",
};

static void clear_change(void *change)
{
    g_free(((OrrChange *)change)->glob);
}

OrrScenario *orr_scenario_new(void)
{
    OrrScenario *scenario = g_new0(OrrScenario, 1);
    scenario->changes = g_array_new(FALSE, FALSE, sizeof(OrrChange));
    g_array_set_clear_func(scenario->changes, clear_change);
    return scenario;
}

void orr_scenario_free(OrrScenario *scenario)
{
    if (!scenario)
        return;
    g_array_unref(scenario->changes);
    g_free(scenario);
}

void orr_scenario_add(OrrScenario *scenario, OrrChangeKind kind, const char *glob, double factor)
{
    OrrChange change = {kind, g_strdup(glob), ORR_NULL32, factor};
    g_array_append_val(scenario->changes, change);
}

static bool refuse(const char *selector, const char *problem, GError **error)
{
    return orr_fail(error, ORR_ERROR_USAGE,
                    "--scale %s: %s; write WHAT[:GLOB][@RANK]=FACTOR, such as 'kernel:*gemm*=0.5'",
                    selector, problem);
}

/* A name may hold any of the separators, so the factor and the rank are taken from the end. */
bool orr_scenario_add_scale(OrrScenario *scenario, const char *selector, GError **error)
{
    g_autofree char *what = g_strdup(selector);
    OrrChange change = {.rank = ORR_NULL32};
    char *equals = strrchr(what, '=');
    if (!equals)
        return refuse(selector, "there is no factor", error);
    *equals = '\0';
    if (!orr_parse_number(equals + 1, &change.factor) || change.factor < 0 ||
        change.factor > LARGEST_FACTOR)
        return refuse(selector, "the factor must be a number from 0 to a million", error);

    char *at = strrchr(what, '@');
    guint64 rank = 0;
    if (at && g_ascii_string_to_unsigned(at + 1, 10, 0, INT32_MAX, &rank, NULL)) {
        change.rank = (int32_t)rank;
        *at = '\0';
    } else if (at && !memchr(what, ':', (size_t)(at - what))) {
        return refuse(selector, "the rank must be a whole number, after any glob", error);
    }

    char *colon = strchr(what, ':');
    if (colon)
        *colon = '\0';
    while (change.kind < G_N_ELEMENTS(selectors) && strcmp(what, selectors[change.kind]) != 0)
        change.kind++;
    if (change.kind == G_N_ELEMENTS(selectors))
        return refuse(selector, "WHAT is kernel, copy, collective, host, scope or op", error);
    if (colon && !colon[1])
        return refuse(selector, "the glob is empty", error);

    change.glob = colon ? g_strdup(colon + 1) : NULL;
    g_array_append_val(scenario->changes, change);
    return true;
}

char *orr_shell_word(const char *argument)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=:@%.,/";
    return *argument && !argument[strspn(argument, plain)] ? g_strdup(argument)
                                                           : g_shell_quote(argument);
}

char *orr_change_flags(const OrrChange *change)
{
    if (change->kind == ORR_CHANGE_PINNED)
        return g_strdup("--pinned");
    const char *flag = change->kind == ORR_CHANGE_GRAPH ? "--graph" : "--drop-sync";
    g_autoptr(GString) argument = g_string_new(change->glob);
    if (change->kind < G_N_ELEMENTS(selectors)) {
        flag = "--scale";
        g_string_prepend(g_string_prepend(argument, change->glob ? ":" : ""),
                         selectors[change->kind]);
        if (change->rank != ORR_NULL32)
            g_string_append_printf(argument, "@%d", change->rank);
        char factor[G_ASCII_DTOSTR_BUF_SIZE];
        g_string_append_printf(argument, "=%s",
                               g_ascii_formatd(factor, sizeof factor, "%.15g", change->factor));
    }
    g_autofree char *word = orr_shell_word(argument->str);
    return g_strconcat(flag, " ", word, NULL);
}

char *orr_scenario_flags(const OrrScenario *scenario)
{
    GString *text = g_string_new("");
    for (guint i = 0; i < scenario->changes->len; i++) {
        g_autofree char *flags = orr_change_flags(&g_array_index(scenario->changes, OrrChange, i));
        g_string_append_printf(text, "%s%s", i ? " " : "", flags);
    }
    return g_string_free(text, FALSE);
}
