/* The questions that rules ask of a recording, and the one way in which they add an edge. */
#include "sim/replay/infer/evidence.h"

/* Of the commands that end in a window, only the last few are considered. */
#define MOST_SUSPECTS 32

/* A stream that stays idle is waited for by this many device syncs. The later ones only matter if
 * a what-if drops the earlier, and without a limit streams times syncs would be quadratic. */
#define MOST_REPEATED_SYNCS 8

OrrTime orr_infer_time(const OrrInference *inference, OrrPoint point)
{
    OrrId id = orr_point_id(point);
    switch (orr_point_kind(point)) {
    case ORR_POINT_MEETING:
        return inference->meetings_ns[id];
    case ORR_POINT_CALL_START:
        return orr_infer_call_span(inference, id).start_ns;
    case ORR_POINT_CALL_END:
        return orr_infer_call_span(inference, id).end_ns;
    case ORR_POINT_COMMAND_START:
        return orr_infer_command_span(inference, id).start_ns;
    case ORR_POINT_COMMAND_END:
        return orr_infer_command_span(inference, id).end_ns;
    default:
        return 0;
    }
}

/* Edges from the host to the device and down a stream cannot close a cycle by themselves. */
static bool is_one_way(const OrrInference *inference, OrrPoint from, OrrPoint to)
{
    if (orr_point_kind(to) != ORR_POINT_COMMAND_START)
        return false;
    OrrId a = orr_point_id(from);
    OrrId b = orr_point_id(to);
    return orr_point_kind(from) < ORR_POINT_COMMAND_START ||
           (a < b && orr_infer_stream_of(inference, a) == orr_infer_stream_of(inference, b));
}

bool orr_infer_edge(OrrInference *inference, OrrPoint from, OrrPoint to, OrrCause cause,
                    OrrEvidence evidence)
{
    OrrTime slack_ns = orr_infer_time(inference, to) - orr_infer_time(inference, from);
    if (slack_ns < 0 || (slack_ns == 0 && inference->strict && !is_one_way(inference, from, to)))
        return false;
    guint looked_at = 0;
    ORR_EACH_EDGE (edge, inference->dag, *orr_dag_causes(inference->dag, to)) {
        if (edge->from == from)
            return true;
        if (++looked_at == MOST_SUSPECTS)
            break;
    }
    orr_dag_add_edge(inference->dag, (OrrEdge){.from = from,
                                               .to = to,
                                               .cause = (uint8_t)cause,
                                               .inferred = evidence != ORR_RECORDED,
                                               .coincident = evidence == ORR_COINCIDENT});
    return true;
}

bool orr_infer_after(OrrInference *inference, OrrId command, OrrPoint to, OrrCause cause,
                     OrrEvidence evidence)
{
    return command && (orr_infer_edge(inference, orr_point(ORR_POINT_COMMAND_END, command), to,
                                      cause, evidence) ||
                       orr_infer_edge(inference, orr_point(ORR_POINT_COMMAND_START, command), to,
                                      cause, evidence));
}

OrrTime orr_infer_ready_ns(const OrrInference *inference, OrrId command)
{
    OrrTime latest_ns = 0;
    ORR_EACH_EDGE (edge, inference->dag, orr_dag_command(inference->dag, command)->start_causes)
        latest_ns = MAX(latest_ns, orr_infer_time(inference, edge->from));
    return latest_ns;
}

bool orr_infer_done_by(const OrrInference *inference, OrrId command, OrrTime at_ns)
{
    OrrSpan span = orr_infer_command_span(inference, command);
    return span.start_ns <= at_ns && span.end_ns - ORR_CLOCK_TOLERANCE_NS <= at_ns;
}

static void keep_latest(const OrrInference *inference, OrrId *latest, OrrId command)
{
    if (orr_infer_command_span(inference, command).end_ns >=
        orr_infer_command_span(inference, *latest).end_ns)
        *latest = command;
}

void orr_infer_hold_stream(OrrInference *inference, OrrId stream, OrrId command)
{
    OrrStreamState *state = &inference->streams[stream];
    OrrDeviceState *device = orr_infer_device_of(inference, stream);
    keep_latest(inference, &state->latest, command);
    keep_latest(inference, &device->latest, command);
    if (state->syncs_left == 0) {
        state->next_unsynced = device->unsynced;
        device->unsynced = stream;
    }
    state->syncs_left = MOST_REPEATED_SYNCS;
}

OrrId orr_infer_last_to_end(const OrrInference *inference, OrrSuspect suspect)
{
    const OrrSortKey *ends = inference->ends;
    size_t low = 0;
    for (size_t high = inference->dag->commands->len - 1; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ends[middle].major < suspect.process ||
            (ends[middle].major == suspect.process && ends[middle].minor <= suspect.window.end_ns))
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t looked_at = 0; looked_at < MOST_SUSPECTS && looked_at < low; looked_at++) {
        const OrrSortKey *key = &ends[low - 1 - looked_at];
        if (key->major != suspect.process || key->minor < suspect.window.start_ns)
            break;
        OrrId next = orr_dag_command(inference->dag, key->id)->next;
        if (inference->issues[key->id] <= suspect.issued_by &&
            orr_infer_stream_of(inference, key->id) != suspect.not_stream &&
            !(suspect.drains && next && inference->issues[next] <= suspect.issued_by))
            return key->id;
    }
    return 0;
}

OrrTime orr_infer_last_sign_of_work_ns(const OrrDag *dag, OrrId thread, OrrTime from_ns,
                                       OrrTime until_ns)
{
    OrrId count = orr_workload_count(dag->workload, ORR_TABLE_SCOPE);
    OrrId first = 1;
    for (OrrId high = count + 1; first < high;) {
        OrrId middle = first + (high - first) / 2;
        if (orr_dag_scope_span(dag, middle).start_ns < from_ns)
            first = middle + 1;
        else
            high = middle;
    }
    OrrTime last_ns = from_ns;
    for (OrrId id = first; id <= count && orr_dag_scope_span(dag, id).start_ns < until_ns; id++) {
        OrrSpan span = orr_dag_scope_span(dag, id);
        if (orr_scopes(dag->workload)[id].thread == thread)
            last_ns = MAX(last_ns, span.end_ns < until_ns ? span.end_ns : span.start_ns);
    }
    return last_ns;
}
