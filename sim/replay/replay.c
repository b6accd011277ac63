/* Infer, change, simulate. */
#include "sim/replay/replay.h"

#include "sim/replay/infer/infer.h"

static bool measure(OrrReplay *replay, GError **error)
{
    if (!replay->timeline)
        return orr_fail(error, ORR_ERROR_USAGE,
                        "under these what-ifs the run waits for itself; try them one at a time");
    if (replay->timeline->device_span.end_ns == ORR_MAX_TIME)
        return orr_fail(error, ORR_ERROR_INPUT,
                        "the run would last longer than the limit of 146 years; check its times "
                        "and any --scale factor");
    g_autofree OrrTime *periods_ns =
        orr_steps_periods_ns(replay->steps, replay->network, replay->timeline);
    replay->period_ns = orr_steps_median_ns(replay->steps, periods_ns);
    return true;
}

OrrReplay *orr_replay_new(const OrrWorkload *workload, const OrrStepOptions *steps, GError **error)
{
    g_autoptr(OrrReplay) replay = g_new0(OrrReplay, 1);
    replay->workload = workload;
    replay->baseline = replay;
    replay->network = orr_infer(workload, &replay->timeline);
    replay->steps = orr_steps_find(replay->network, steps, error);
    return replay->steps && measure(replay, error) ? g_steal_pointer(&replay) : NULL;
}

OrrReplay *orr_replay_network(const OrrReplay *baseline, OrrNetwork *network, GError **error)
{
    g_autoptr(OrrReplay) replay = g_new(OrrReplay, 1);
    *replay = (OrrReplay){.workload = baseline->workload,
                          .baseline = baseline,
                          .network = network,
                          .timeline = orr_simulate(network),
                          .steps = baseline->steps};
    return measure(replay, error) ? g_steal_pointer(&replay) : NULL;
}

OrrReplay *orr_replay_change(const OrrReplay *baseline, const OrrScenario *scenario, GError **error)
{
    OrrNetwork *network = orr_scenario_apply(scenario, baseline->network, error);
    return network ? orr_replay_network(baseline, network, error) : NULL;
}

void orr_replay_free(OrrReplay *replay)
{
    if (!replay)
        return;
    if (replay->baseline == replay)
        orr_steps_free(replay->steps);
    orr_timeline_free(replay->timeline);
    orr_network_free(replay->network);
    g_free(replay);
}
