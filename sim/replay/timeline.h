/* Runs a DAG on the runtime's core, and holds when everything happened. */
#pragma once

#include "sim/core/runtime.h"
#include "sim/replay/dag.h"

typedef struct {
    OrrMoment *moments[ORR_POINT_KINDS]; /* by id */
    OrrSpan device_span;                 /* ORR_NO_SPAN without commands */
    OrrId last_command;                  /* the one that ends it */
    GArray *engine_waits;                /* OrrEdge: from the transfer that each waited for */
} OrrTimeline;

/* NULL if the edges form a cycle. */
OrrTimeline *orr_simulate(const OrrDag *dag);
void orr_timeline_free(OrrTimeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrTimeline, orr_timeline_free)

static inline OrrMoment *orr_timeline_moment(const OrrTimeline *timeline, OrrPoint point)
{
    return &timeline->moments[orr_point_kind(point)][orr_point_id(point)];
}

/* The edge that decided when a point came; NULL if its own cost did. */
static inline const OrrEdge *orr_timeline_cause(const OrrTimeline *timeline, const OrrDag *dag,
                                                OrrPoint point)
{
    uint32_t index = orr_timeline_moment(timeline, point)->cause;
    if (index >= dag->edges->len)
        return &g_array_index(timeline->engine_waits, OrrEdge, index - dag->edges->len);
    return index ? orr_dag_edge(dag, index) : NULL;
}

static inline OrrSpan orr_timeline_command(const OrrTimeline *timeline, OrrId id)
{
    return (OrrSpan){timeline->moments[ORR_POINT_COMMAND_START][id].at_ns,
                     timeline->moments[ORR_POINT_COMMAND_END][id].at_ns};
}

/* Not for a passive call: see clock.h. */
static inline OrrSpan orr_timeline_call(const OrrTimeline *timeline, OrrId id)
{
    return (OrrSpan){timeline->moments[ORR_POINT_CALL_START][id].at_ns,
                     timeline->moments[ORR_POINT_CALL_END][id].at_ns};
}
