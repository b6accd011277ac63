/* Makes meetings, and the edges that lead to them. */
#include "sim/replay/infer/ranks/match.h"

const OrrCollective *orr_match_facts(const OrrDag *dag, OrrId command)
{
    static const OrrCollective unknown = {.elements = ORR_NULL,
                                          .sequence = ORR_NULL,
                                          .group_size = ORR_NULL32,
                                          .source_rank = ORR_NULL32,
                                          .target_rank = ORR_NULL32};
    OrrId id = orr_commands(dag->workload)[command].collective;
    return id ? &orr_collectives(dag->workload)[id] : &unknown;
}

/* This edge closes no cycle, as long as the one that leaves the meeting takes time. */
static void await(OrrDag *dag, OrrId meeting, OrrId command, bool coincident)
{
    orr_dag_add_edge(dag, (OrrEdge){.from = orr_point(ORR_POINT_COMMAND_START, command),
                                    .to = orr_point(ORR_POINT_MEETING, meeting),
                                    .cause = ORR_CAUSE_COLLECTIVE,
                                    .inferred = true,
                                    .coincident = coincident});
}

/* A new one, if it has none yet. */
static OrrId meeting_of(OrrDag *dag, OrrId command, bool coincident)
{
    OrrId *meeting = &orr_dag_command(dag, command)->meeting;
    if (!*meeting) {
        *meeting = dag->meetings->len;
        g_array_append_vals(dag->meetings, &(uint32_t){0}, 1);
        await(dag, *meeting, command, coincident);
    }
    return *meeting;
}

void orr_match_add(OrrDag *dag, OrrId other, OrrId command, bool coincident)
{
    OrrId meeting = meeting_of(dag, other, coincident);
    orr_dag_command(dag, command)->meeting = meeting;
    await(dag, meeting, command, coincident);
}

void orr_match_pair(OrrDag *dag, OrrId one, OrrId other, bool coincident)
{
    await(dag, meeting_of(dag, one, coincident), other, coincident);
    await(dag, meeting_of(dag, other, coincident), one, coincident);
}
