/* What the ways of matching collectives share: what is known of one, and how a match is made. */
#pragma once

#include "sim/replay/dag.h"

/* Ends this close are together beyond doubt. On one node, those of dlrm_8_ranks lie within 7 us. */
#define ORR_TOGETHER_NS 10000

/* Recordings of one job that have this long between them were not timed by one clock: no rank
 * lags so far, and no message lies unreceived so long, from first to last. */
#define ORR_LONG_APART_NS 100000000

/* Older traces round times to this. */
#define ORR_FINEST_NS 1000

/* It takes this many pairs to call a difference steady. */
#define ORR_MANY_PAIRS 4

/* The furthest apart that neighbouring ends of one collective are taken to be: twice the above,
 * and more for a long transfer, whose last chunk reaches the ranks in turn. */
static inline OrrTime orr_match_leeway_ns(OrrTime transfer_ns)
{
    return 2 * ORR_TOGETHER_NS + transfer_ns / 4;
}

/* Of two times or differences of times. It cannot overflow. */
static inline OrrTime orr_match_distance_ns(OrrTime a_ns, OrrTime b_ns)
{
    return orr_time_add(MAX(a_ns, b_ns), -MIN(a_ns, b_ns));
}

/* The time that both cover. Of a collective's parts, it is the transfer. It ends before it starts
 * if there is none. */
static inline OrrSpan orr_match_overlap(OrrSpan a, OrrSpan b)
{
    return (OrrSpan){MAX(a.start_ns, b.start_ns), MIN(a.end_ns, b.end_ns)};
}

static inline bool orr_match_overlaps(OrrSpan a, OrrSpan b)
{
    return a.start_ns <= b.end_ns && b.start_ns <= a.end_ns;
}

static inline OrrId orr_match_process(const OrrDag *dag, OrrId command)
{
    return orr_stream_process(dag->workload, orr_commands(dag->workload)[command].stream);
}

/* Never NULL: what the recording does not say is null. */
const OrrCollective *orr_match_facts(const OrrDag *dag, OrrId command);

/* Makes `command` a part of the collective that `other` is in, or of a new one with it. A match is
 * `coincident` if it rests on times alone. */
void orr_match_add(OrrDag *dag, OrrId other, OrrId command, bool coincident);

/* For partners of which one has other partners too, so that they need not end together. Each has a
 * meeting of its own, which waits for the other to start. */
void orr_match_pair(OrrDag *dag, OrrId one, OrrId other, bool coincident);
