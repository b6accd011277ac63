/* The diagnostic for each repair. */
#include "traces/json/repairs.h"

static const struct {
    const char *kind;
    const char *message;
} diagnostics[ORR_JSON_REPAIR_COUNT] = {
    [ORR_JSON_BARE_QUOTE] = {"bare_quote", "unescaped quotes in a string were kept as text"},
    [ORR_JSON_BAD_ESCAPE] = {"bad_escape", "unescaped backslashes in a string were kept as text"},
    [ORR_JSON_CONTROL_BYTE] = {"control_byte", "control bytes in a string were kept as text"},
    [ORR_JSON_BAD_UTF8] = {"invalid_utf8", "bytes that are not UTF-8 were replaced with U+FFFD"},
    [ORR_JSON_BAD_VALUE] = {"bad_value", "a blank, inf, nan or other bare word was read as null"},
    [ORR_JSON_BAD_COMMA] = {"bad_comma", "a missing or extra comma was passed over"},
};

bool orr_json_report(const OrrJson *json, const OrrInput *input, OrrWorkload *workload,
                     GError **error)
{
    if (!orr_json_check(json, error))
        return false;
    for (OrrJsonRepair repair = 0; repair < ORR_JSON_REPAIR_COUNT; repair++) {
        OrrJsonPlace first;
        int64_t count = orr_json_repairs(json, repair, &first);
        orr_workload_diagnose(workload, diagnostics[repair].kind, count,
                              "%s (first at line %" G_GINT64_FORMAT ", column %" G_GINT64_FORMAT
                              ")",
                              diagnostics[repair].message, first.line, first.column);
    }
    if (orr_json_stopped(json) || orr_input_was_cut(input)) {
        workload->source.partial = true;
        orr_workload_diagnose(workload, "cut_short", 1,
                              "%s; the whole events before that point were kept",
                              orr_input_was_cut(input) ? "the gzip stream is cut short or damaged"
                                                       : "the file is cut short");
    }
    return true;
}
