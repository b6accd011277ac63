/* The error domain. */
#include "model/base/base.h"

GQuark orr_error_quark(void)
{
    return g_quark_from_static_string("orrery-error");
}

bool orr_fail(GError **error, OrrErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(ORR_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return false;
}
