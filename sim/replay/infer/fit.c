/* Gives each edge its lag and each call its cost, so that the unchanged DAG reproduces the
 * recording. The cause that bound keeps the lag that was measured; the others take their kind's
 * typical lag, or their slack if that is less. What a bound lag has beyond the typical one is
 * unexplained. */
#include "sim/replay/infer/fit.h"

#include "model/cost/link.h"
#include "sim/replay/infer/evidence.h"

/* A kind's typical lag is the median of those measured, leaving out any too long to be of that
 * kind at all; `assumed_ns` stands in where none was measured. */
static const struct {
    OrrTime assumed_ns;
    OrrTime longest_ns;
} kinds[ORR_CAUSE_COUNT] = {
    [ORR_CAUSE_LAUNCH] = {3000, 50000},      [ORR_CAUSE_STREAM_ORDER] = {1000, 15000},
    [ORR_CAUSE_STREAM_WAIT] = {2500, 25000}, [ORR_CAUSE_SYNC] = {4000, 100000},
    [ORR_CAUSE_QUEUE_FULL] = {4000, 50000},  [ORR_CAUSE_HANDOFF] = {50000, 500000},
    [ORR_CAUSE_POLL] = {10000, 5000000},     [ORR_CAUSE_DEVICE_FULL] = {2500, 25000},
};

#define ASSUMED_CALL_NS 5000
#define GRAPH_LAUNCH_EXTRA_NS 2500 /* over a kernel's launch */
#define GRAPH_NODE_NS 1            /* NVIDIA's figure for CUDA 12.6 */
#define LONGEST_ASSUMED_GRAPH_GAP_NS 1000

/* Lags of one cause differ with these. */
enum {
    FROM_START = 1,
    OF_TRANSFER = 2,
    IN_SEGMENT = 4,
    VARIANTS = 8
};

typedef struct {
    OrrInference *inference;
    OrrDag *dag;
    OrrTime typical_ns[ORR_CAUSE_COUNT][VARIANTS]; /* ORR_NULL where none was measured */
    OrrTime *call_costs_ns;                        /* by name: when not held up; or ORR_NULL */
    OrrCostModel costs;                            /* of all devices together */
} Fit;

static bool is_transfer(const Fit *fit, OrrPoint point)
{
    if (orr_point_kind(point) < ORR_POINT_COMMAND_START)
        return false;
    OrrCommandKind kind = orr_dag_command(fit->dag, orr_point_id(point))->kind;
    return kind >= ORR_COMMAND_UPLOAD && kind <= ORR_COMMAND_FILL;
}

static unsigned variant_of(const Fit *fit, const OrrEdge *edge)
{
    unsigned variant = 0;
    if (edge->cause == ORR_CAUSE_LAUNCH && orr_point_kind(edge->from) == ORR_POINT_CALL_START)
        variant |= FROM_START;
    if (is_transfer(fit, edge->from) || is_transfer(fit, edge->to))
        variant |= OF_TRANSFER;
    if (orr_point_kind(edge->to) == ORR_POINT_COMMAND_START) {
        OrrId segment = orr_dag_command(fit->dag, orr_point_id(edge->to))->segment;
        if (segment && (orr_point_kind(edge->from) < ORR_POINT_COMMAND_START ||
                        orr_dag_command(fit->dag, orr_point_id(edge->from))->segment == segment))
            variant |= IN_SEGMENT;
    }
    return variant;
}

static OrrTime slack_ns(const Fit *fit, const OrrEdge *edge)
{
    return orr_infer_time(fit->inference, edge->to) - orr_infer_time(fit->inference, edge->from);
}

/* The edge to a point whose cause came last; NULL if a call's own start came later still. */
static const OrrEdge *latest_edge(const Fit *fit, OrrPoint point)
{
    const OrrEdge *latest = NULL;
    OrrTime latest_ns = -1;
    if (orr_point_kind(point) == ORR_POINT_CALL_END)
        latest_ns = orr_infer_call_span(fit->inference, orr_point_id(point)).start_ns;
    ORR_EACH_EDGE (edge, fit->dag, *orr_dag_causes(fit->dag, point)) {
        OrrTime at_ns = orr_infer_time(fit->inference, edge->from);
        if (at_ns > latest_ns) {
            latest = edge;
            latest_ns = at_ns;
        }
    }
    return latest;
}

static void add_sample(GArray **samples, OrrTime ns)
{
    if (!*samples)
        *samples = g_array_new(FALSE, FALSE, sizeof(OrrTime));
    g_array_append_val(*samples, ns);
}

/* Frees the samples. */
static OrrTime median_of(GArray *samples, OrrTime otherwise_ns)
{
    g_autoptr(GArray) owned = samples;
    return owned ? orr_median(owned) : otherwise_ns;
}

/* Whether no other cause came so shortly before that its lag might be the one that was measured. */
static bool is_unrivalled(const Fit *fit, const OrrEdge *latest)
{
    ORR_EACH_EDGE (edge, fit->dag, *orr_dag_causes(fit->dag, latest->to))
        if (edge != latest &&
            slack_ns(fit, edge) - slack_ns(fit, latest) < 2 * kinds[edge->cause].assumed_ns)
            return false;
    return true;
}

static void sample_lag(const Fit *fit, const OrrEdge *edge, GArray *samples[][VARIANTS])
{
    if (edge && orr_point_kind(edge->from) != ORR_POINT_COMMAND_START &&
        slack_ns(fit, edge) <= kinds[edge->cause].longest_ns && is_unrivalled(fit, edge))
        add_sample(&samples[edge->cause][variant_of(fit, edge)], slack_ns(fit, edge));
}

static void measure(Fit *fit)
{
    OrrDag *dag = fit->dag;
    size_t name_count = orr_names_count(dag->workload->names) + 1;
    GArray *lags[ORR_CAUSE_COUNT][VARIANTS] = {0};
    GArray *launches[2] = {0}; /* of kernels, and of graphs */
    g_autofree GArray **costs = g_new0(GArray *, name_count);

    for (OrrId id = 1; id < dag->commands->len; id++)
        sample_lag(fit, latest_edge(fit, orr_point(ORR_POINT_COMMAND_START, id)), lags);
    for (OrrId id = 1; id < dag->calls->len; id++) {
        const OrrDagCall *call = orr_dag_call(dag, id);
        const OrrEdge *edge = latest_edge(fit, orr_point(ORR_POINT_CALL_END, id));
        sample_lag(fit, edge, lags);
        if (edge || call->passive || call->kind == ORR_CALL_IDLE)
            continue;
        add_sample(&costs[orr_dag_call_item(dag, id)->name], orr_span_ns(call->recorded));
        if (call->kind == ORR_CALL_LAUNCH || call->kind == ORR_CALL_GRAPH_LAUNCH)
            add_sample(&launches[call->kind == ORR_CALL_GRAPH_LAUNCH], orr_span_ns(call->recorded));
    }

    for (OrrCause cause = 0; cause < ORR_CAUSE_COUNT; cause++)
        for (unsigned variant = 0; variant < VARIANTS; variant++)
            fit->typical_ns[cause][variant] = median_of(lags[cause][variant], ORR_NULL);
    fit->call_costs_ns = g_new(OrrTime, name_count);
    for (size_t name = 0; name < name_count; name++)
        fit->call_costs_ns[name] = median_of(costs[name], ORR_NULL);
    fit->costs.submit_ns = median_of(launches[0], ASSUMED_CALL_NS);
    fit->costs.graph_submit_ns =
        median_of(launches[1], fit->costs.submit_ns +
                                   (dag->workload->source.simulated ? 0 : GRAPH_LAUNCH_EXTRA_NS));
}

/* A variant that was never measured takes after the nearest plainer one that was. */
static OrrTime typical_ns(const Fit *fit, OrrCause cause, unsigned variant)
{
    const unsigned plainer[] = {variant, variant & ~(unsigned)OF_TRANSFER,
                                variant & ~(unsigned)IN_SEGMENT, variant & FROM_START};
    for (size_t i = 0; i < G_N_ELEMENTS(plainer); i++)
        if (fit->typical_ns[cause][plainer[i]] != ORR_NULL)
            return fit->typical_ns[cause][plainer[i]];
    if (variant & FROM_START)
        return fit->costs.submit_ns + typical_ns(fit, cause, 0);
    return fit->dag->workload->source.simulated ? 0 : kinds[cause].assumed_ns;
}

/* The lag that the edge would have if it bound and nothing else were going on. */
static OrrTime expected_ns(const Fit *fit, const OrrEdge *edge)
{
    if (fit->dag->workload->source.simulated)
        return edge->lag_ns; /* as stated */
    if (orr_point_kind(edge->from) == ORR_POINT_COMMAND_START)
        return slack_ns(fit, edge);
    return typical_ns(fit, edge->cause, variant_of(fit, edge));
}

/* Work that starts while its launch is still running was waiting for that call's own work. */
static bool is_within_launch(const Fit *fit, const OrrEdge *edge)
{
    OrrId call = orr_point_id(edge->from);
    return edge->cause == ORR_CAUSE_LAUNCH && orr_point_kind(edge->from) == ORR_POINT_CALL_START &&
           !orr_dag_call_syncs(fit->dag, call);
}

/* Fits the edges to a point. The one with the least slack beyond its expected lag bound, if that
 * is less than `rival_excess_ns`. Returns whether one did. */
static bool fit_point(const Fit *fit, OrrPoint point, OrrTime rival_excess_ns)
{
    OrrEdge *bound = NULL;
    OrrTime least_ns = rival_excess_ns;
    ORR_EACH_EDGE (edge, fit->dag, *orr_dag_causes(fit->dag, point)) {
        OrrTime slack = slack_ns(fit, edge);
        OrrTime expected = expected_ns(fit, edge);
        edge->lag_ns = MIN(expected, slack);
        if (slack - expected < least_ns) {
            bound = edge;
            least_ns = slack - expected;
        }
    }
    if (!bound)
        return false;
    bound->lag_ns = slack_ns(fit, bound);
    bound->unexplained_ns = is_within_launch(fit, bound) ? 0 : MAX(0, least_ns);
    return true;
}

/* What a simulator's call takes if nothing holds it up. */
static OrrTime stated_cost_ns(const Fit *fit, OrrId id)
{
    const OrrDagCall *call = orr_dag_call(fit->dag, id);
    OrrId first = fit->inference->launched[id];
    if (call->kind == ORR_CALL_QUERY)
        return orr_span_ns(call->recorded);
    if (!first || call->kind == ORR_CALL_COPY || !call->end_causes)
        return 0;
    size_t nodes = 0;
    for (OrrId node = first; node && call->kind == ORR_CALL_GRAPH_LAUNCH;
         node = fit->inference->next_launched[node])
        nodes++;
    return orr_cost_submit_ns(orr_dag_costs(fit->dag, orr_dag_device(fit->dag, first)), nodes);
}

static void fit_call(const Fit *fit, OrrId id)
{
    OrrDag *dag = fit->dag;
    OrrDagCall *call = orr_dag_call(dag, id);
    OrrTime recorded_ns = orr_span_ns(call->recorded);
    call->lead_ns = call->recorded.start_ns - orr_dag_call(dag, call->previous)->recorded.end_ns;

    OrrTime usual_ns = fit->call_costs_ns[orr_dag_call_item(dag, id)->name];
    if (dag->workload->source.simulated)
        usual_ns = stated_cost_ns(fit, id);
    else if (call->kind == ORR_CALL_IDLE)
        usual_ns = 0;
    else if (usual_ns == ORR_NULL)
        usual_ns = fit->costs.submit_ns;
    /* A simulator has no jitter: there a call was held up only by a cause that explains it all. */
    OrrTime excess_ns = dag->workload->source.simulated ? 1 : recorded_ns - usual_ns;
    bool held_up = fit_point(fit, orr_point(ORR_POINT_CALL_END, id), excess_ns);
    call->own_ns = held_up ? MIN(usual_ns, recorded_ns) : recorded_ns;
}

/* One model is fitted to all of a recording's devices, which gives it more to go by. Their limits
 * were found before, each for itself. */
static void fit_cost_models(Fit *fit)
{
    OrrCostModel *costs = &fit->costs;
    bool simulated = fit->dag->workload->source.simulated;
    costs->source = ORR_COSTS_FITTED;
    costs->graph_node_ns = simulated ? 0 : GRAPH_NODE_NS;
    costs->query_ns = costs->alloc_ns = costs->copy_bytes_per_s = ORR_NULL;
    costs->latency_ns = typical_ns(fit, ORR_CAUSE_LAUNCH, 0);
    costs->gap_ns = typical_ns(fit, ORR_CAUSE_STREAM_ORDER, 0);
    costs->wake_ns = typical_ns(fit, ORR_CAUSE_SYNC, 0);
    costs->graph_gap_ns = fit->typical_ns[ORR_CAUSE_STREAM_ORDER][IN_SEGMENT];
    if (costs->graph_gap_ns == ORR_NULL)
        costs->graph_gap_ns = MIN(costs->gap_ns / 2, LONGEST_ASSUMED_GRAPH_GAP_NS);
    orr_cost_fit_link(fit->dag->workload, costs);

    for (OrrId device = 1; device < fit->dag->costs->len; device++) {
        OrrCostModel *own = orr_dag_costs(fit->dag, device);
        costs->queue_depth = own->queue_depth;
        costs->copy_engines = own->copy_engines;
        if (own->source != ORR_COSTS_DESCRIBED)
            *own = *costs;
    }
}

void orr_infer_fit(OrrInference *inference)
{
    OrrDag *dag = inference->dag;
    Fit fit = {.inference = inference, .dag = dag};
    measure(&fit);
    fit_cost_models(&fit);

    for (OrrId id = 1; id < dag->calls->len; id++)
        if (!orr_dag_call(dag, id)->passive)
            fit_call(&fit, id);
    for (OrrId id = 1; id < dag->commands->len; id++) {
        const OrrDagCommand *command = orr_dag_command(dag, id);
        OrrPoint start = orr_point(ORR_POINT_COMMAND_START, id);
        if (!command->start_causes)
            orr_infer_edge(inference, orr_point(ORR_POINT_ORIGIN, 0), start, ORR_CAUSE_ANCHOR,
                           true);
        fit_point(&fit, start, INT64_MAX);
        if (command->end_causes)
            orr_dag_edge(dag, command->end_causes)->lag_ns = command->duration_ns;
    }
    g_free(fit.call_costs_ns);
}
