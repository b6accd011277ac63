/* Diagnostics that know which process they are about. */
#include "model/workload/recording.h"

void orr_recording_diagnose(OrrRecording *recording, OrrId process, OrrDiagnosticKind kind,
                            int64_t count, const char *format, ...)
{
    g_autofree char *message = NULL;
    if (count && !recording->first_in[kind]) {
        recording->first_in[kind] = process;
        va_list arguments;
        va_start(arguments, format);
        message = g_strdup_vprintf(format, arguments);
        va_end(arguments);
    }
    orr_workload_diagnose(recording->workload, kind, count, "%s", message ? message : "");
}
