/* No probe. */
#include "sim/api/probe.h"

OrrProbe *orr_probe_attach(void)
{
    return NULL;
}

void orr_probe_detach(OrrProbe *probe G_GNUC_UNUSED)
{
}

bool orr_probe_fails(OrrProbe *probe G_GNUC_UNUSED, OrrProbePoint point G_GNUC_UNUSED)
{
    return false;
}

OrrTime orr_probe_duration(OrrProbe *probe G_GNUC_UNUSED, OrrTime ns)
{
    return ns;
}

void orr_probe_hazard(OrrProbe *probe G_GNUC_UNUSED, const char *kind G_GNUC_UNUSED,
                      const char *message G_GNUC_UNUSED)
{
}
