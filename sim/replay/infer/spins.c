/* A thread can wait for a kernel with no call at all, by reading pinned memory until the kernel
 * writes it, as DeepEP's dispatch does. All that shows is that at one place in the program, the
 * thread's next call comes just after the same kernel ends, every time.
 *
 * A *site* is such a place: the kernels launched last before a gap between two calls, and next
 * after it. */
#include "sim/replay/infer/spins.h"

#include "model/cost/match.h"
#include "sim/replay/infer/evidence.h"

/* Gaps between the calls of a Python loop are mostly shorter, and are not worth a look. */
#define SHORTEST_SPIN_NS 100000

/* From the kernel's end to the next call: time enough to return to Python and allocate an output.
 */
#define LONGEST_REACTION_NS 200000

/* How many launches on its stream the kernel may come before the last. */
#define MOST_LAUNCHES_BACK 8

#define FEWEST_SPINS 3

/* Fixed host work can end just after a fixed kernel by chance. So the gaps must vary this many
 * times more than the reactions do, or else be this many times longer than them. With these, no
 * site passes in 44 real recordings, none of which is known to spin. */
#define LEAST_VARIATION 4
#define LEAST_WAIT_PER_REACTION 40

typedef struct {
    OrrId after;    /* the call before it */
    OrrId launched; /* the last command that its thread has launched */
    OrrSpan span;
    uint64_t site;
} Gap;

typedef struct {
    int64_t gaps;  /* long ones */
    int64_t spins; /* of those, that ended just after the kernel `back` launches before */
    int back;
    OrrSpan lengths_ns; /* of those: the least and the most */
    OrrSpan reactions_ns;
} Site;

typedef struct {
    OrrInference *inference;
    OrrKeys keys;
    GArray *sites; /* by key */
    bool any;
} Search;

static OrrId back_from(const OrrDag *dag, OrrId command, int back)
{
    for (; command && back > 0; back--)
        command = orr_dag_command(dag, command)->previous;
    return command;
}

static void widen(OrrSpan *range, OrrTime ns, bool first)
{
    *range =
        first ? (OrrSpan){ns, ns} : (OrrSpan){MIN(range->start_ns, ns), MAX(range->end_ns, ns)};
}

static void count_gap(Search *search, const Gap *gap)
{
    if (orr_span_ns(gap->span) < SHORTEST_SPIN_NS)
        return;
    OrrId key = orr_keys_add(&search->keys, gap->site);
    Site *site = &g_array_index(g_array_set_size(search->sites, search->keys.count + 1), Site, key);
    site->gaps++;
    for (int back = 0; back < MOST_LAUNCHES_BACK; back++) {
        OrrId kernel = back_from(search->inference->dag, gap->launched, back);
        OrrTime end_ns = orr_infer_command_span(search->inference, kernel).end_ns;
        OrrTime reaction_ns = gap->span.end_ns - end_ns;
        if (reaction_ns < 0)
            continue;
        if (reaction_ns <= MIN(LONGEST_REACTION_NS, orr_span_ns(gap->span) / 2) && kernel &&
            (!site->spins || site->back == back)) {
            widen(&site->lengths_ns, orr_span_ns(gap->span), !site->spins);
            widen(&site->reactions_ns, reaction_ns, !site->spins);
            site->back = back;
            site->spins++;
        }
        return;
    }
}

static bool spins(const Site *site)
{
    if (site->spins < FEWEST_SPINS || site->spins < site->gaps - site->gaps / 8)
        return false;
    return orr_span_ns(site->lengths_ns) >
               LEAST_VARIATION * (orr_span_ns(site->reactions_ns) + ORR_PROMPT_NS) ||
           site->lengths_ns.start_ns > LEAST_WAIT_PER_REACTION * site->reactions_ns.end_ns;
}

/* Also where the kernel had ended already, since under a change it may not have. */
static void add_wait(Search *search, const Gap *gap)
{
    OrrInference *inference = search->inference;
    OrrDag *dag = inference->dag;
    const Site *site = &g_array_index(search->sites, Site, orr_keys_find(&search->keys, gap->site));
    OrrId kernel = spins(site) ? back_from(dag, gap->launched, site->back) : 0;
    OrrTime end_ns = orr_infer_command_span(inference, kernel).end_ns;
    if (!kernel || end_ns >= gap->span.end_ns)
        return;
    OrrId thread = orr_dag_call_item(dag, gap->after)->thread;
    OrrTime from_ns = end_ns > gap->span.start_ns
                          ? orr_infer_last_sign_of_work_ns(dag, thread, gap->span.start_ns, end_ns)
                          : MAX(gap->span.start_ns, gap->span.end_ns - site->reactions_ns.start_ns);
    OrrId wait = orr_dag_add_call(dag, thread, gap->after, ORR_CALL_IDLE, "spin on memory",
                                  (OrrSpan){from_ns, gap->span.end_ns});
    if (orr_infer_after(inference, kernel, orr_point(ORR_POINT_CALL_END, wait), ORR_CAUSE_POLL,
                        ORR_COINCIDENT))
        orr_dag_edge(dag, orr_dag_call(dag, wait)->end_causes)->lag_ns = site->reactions_ns.end_ns;
}

static void visit_gaps(Search *search, void (*visit)(Search *search, const Gap *gap))
{
    const OrrInference *inference = search->inference;
    const OrrDag *dag = inference->dag;
    const OrrCommand *commands = orr_commands(inference->workload);
    OrrId recorded = orr_workload_count(inference->workload, ORR_TABLE_CALL);
    for (OrrId thread = 1; thread < dag->threads->len; thread++) {
        OrrId launched = 0;
        for (OrrId id = orr_dag_thread(dag, thread)->first_call, next = 0; id; id = next) {
            next = orr_dag_call(dag, id)->next;
            for (OrrId each = id <= recorded ? inference->launched[id] : 0; each;
                 each = inference->next_launched[each])
                launched = each;
            Gap gap = {id,
                       launched,
                       {orr_infer_call_span(inference, id).end_ns,
                        orr_infer_call_span(inference, next).start_ns},
                       0};
            if (!launched || !next || next > recorded ||
                (!search->any && orr_span_ns(gap.span) < SHORTEST_SPIN_NS))
                continue;
            gap.site = orr_hash_mix(orr_hash_mix(thread, commands[launched].name),
                                    orr_dag_call_item(dag, id)->name);
            gap.site = orr_hash_mix(orr_hash_mix(gap.site, orr_dag_call_item(dag, next)->name),
                                    commands[inference->launched[next]].name);
            visit(search, &gap);
        }
    }
}

void orr_infer_spins(OrrInference *inference)
{
    g_autoptr(GArray) sites = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Site)), 1);
    Search search = {.inference = inference, .sites = sites};
    visit_gaps(&search, count_gap);
    for (guint key = 1; key < sites->len; key++)
        search.any |= spins(&g_array_index(sites, Site, key));
    if (search.any)
        visit_gaps(&search, add_wait);
    orr_keys_clear(&search.keys);
}
