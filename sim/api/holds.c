/* Holding a call half way, while other threads go on (L9). */
#include "sim/api/holds.h"

/* Whether the caller is the one to be held. */
static bool arrive(orr_sim *sim, OrrHold *hold)
{
    if (!hold->armed)
        return false;
    hold->armed = false;
    hold->entered = true;
    orr_sim_wake_sleepers(sim);
    return true;
}

static orr_status await_release(orr_sim *sim, const OrrHold *hold)
{
    for (uint64_t releases = hold->releases; hold->releases == releases && !sim->shut_down;)
        orr_sim_sleep(sim);
    if (sim->shut_down)
        return ORR_REFUSE(sim->problem, ORR_CONTRACT,
                          "the simulator shut down while this call was held; release it first");
    return ORR_OK;
}

orr_status orr_sim_pass(orr_sim *sim, orr_hold_point point)
{
    return arrive(sim, &sim->holds[point]) ? await_release(sim, &sim->holds[point]) : ORR_OK;
}

static orr_status act_on_hold(orr_sim *sim, orr_hold_point point, orr_hold_action action,
                              bool *out_entered)
{
    ORR_TRY(orr_require_enum(point, ORR_HOLD_POINTS - 1, "`point`", sim->problem));
    ORR_TRY(orr_require_enum(action, ORR_HOLD_PASS, "`action`", sim->problem));
    OrrHold *hold = &sim->holds[point];
    switch (action) {
    case ORR_HOLD_PEEK:
        break;
    case ORR_HOLD_ARM:
        hold->armed = true;
        break;
    case ORR_HOLD_AWAIT:
        while (hold->armed && !sim->shut_down)
            orr_sim_sleep(sim);
        break;
    case ORR_HOLD_RELEASE:
        *hold = (OrrHold){.releases = hold->releases + 1};
        orr_sim_wake_sleepers(sim);
        break;
    case ORR_HOLD_ENTER:
        arrive(sim, hold);
        break;
    case ORR_HOLD_PASS:
        if (arrive(sim, hold) || hold->entered)
            ORR_TRY(await_release(sim, hold));
    }
    if (out_entered)
        *out_entered = hold->entered;
    return ORR_OK;
}

orr_status orr_hold(orr_sim *sim, orr_hold_point point, orr_hold_action action, bool *out_entered)
{
    return ORR_CALL(sim, ORR_CALL_REPORT, act_on_hold(sim, point, action, out_entered));
}
