/* Sets of processes that are in step, and the corrections that bring them there. */
#include "sim/replay/infer/ranks/clocks.h"

#include "model/base/sort.h"
#include "model/base/text.h"

typedef struct {
    OrrTime offset_ns; /* for matching */
    OrrTime error_ns;  /* the part of that which is the clock's own */
    OrrId leader;
    OrrId next;     /* around the ring of those in step */
    uint32_t count; /* of a leader: how many they are */
} Clock;

struct OrrClocks {
    OrrDag *dag;
    OrrId count;
    Clock *of; /* by process */
};

OrrClocks *orr_clocks_new(OrrDag *dag)
{
    OrrClocks *clocks = g_new(OrrClocks, 1);
    OrrId count = orr_workload_count(dag->workload, ORR_TABLE_PROCESS);
    *clocks = (OrrClocks){dag, count, g_new(Clock, count + 1)};
    for (OrrId id = 0; id <= count; id++)
        clocks->of[id] = (Clock){g_array_index(dag->host_shifts_ns, OrrTime, id), 0, id, id, 1};
    return clocks;
}

void orr_clocks_free(OrrClocks *clocks)
{
    g_free(clocks->of);
    g_free(clocks);
}

OrrSpan orr_clocks_span(const OrrClocks *clocks, OrrId command)
{
    const OrrCommand *item = &orr_commands(clocks->dag->workload)[command];
    OrrTime by_ns = clocks->of[orr_stream_process(clocks->dag->workload, item->stream)].offset_ns;
    return (OrrSpan){orr_time_add(item->recorded.start_ns, by_ns),
                     orr_time_add(item->recorded.end_ns, by_ns)};
}

bool orr_clocks_in_step(const OrrClocks *clocks, OrrId one, OrrId other)
{
    return clocks->of[one].leader == clocks->of[other].leader;
}

void orr_clocks_join(OrrClocks *clocks, OrrId one, OrrId other, OrrTime offset_ns, bool error)
{
    Clock *staying = &clocks->of[clocks->of[one].leader];
    Clock *moving = &clocks->of[clocks->of[other].leader];
    if (staying == moving)
        return;
    if (staying->count < moving->count) {
        orr_clocks_join(clocks, other, one, -offset_ns, error);
        return;
    }
    Clock *clock = moving;
    do {
        clock->offset_ns = orr_time_add(clock->offset_ns, offset_ns);
        clock->error_ns = orr_time_add(clock->error_ns, error ? offset_ns : 0);
        clock->leader = staying->leader;
        clock = &clocks->of[clock->next];
    } while (clock != moving);
    OrrId next = staying->next;
    staying->next = moving->next;
    moving->next = next;
    staying->count += moving->count;
}

void orr_clocks_share(OrrClocks *clocks, OrrId one, OrrId other)
{
    orr_clocks_join(clocks, one, other,
                    orr_time_add(clocks->of[one].error_ns, -clocks->of[other].error_ns), true);
}

static int32_t rank_of(const OrrClocks *clocks, OrrId process)
{
    return orr_processes(clocks->dag->workload)[process].rank;
}

/* The error that most of these processes share, given in order of error. The lowest rank breaks a
 * tie. */
static OrrTime common_error_ns(const OrrClocks *clocks, const OrrSortKey *keys, size_t count)
{
    size_t best = 0;
    size_t most = 0;
    for (size_t i = 0, low = 0, high = 0; i < count; i++) {
        while (keys[i].minor - keys[low].minor > ORR_LEAST_OFFSET_NS)
            low++;
        while (high < count && keys[high].minor - keys[i].minor <= ORR_LEAST_OFFSET_NS)
            high++;
        if (high - low > most ||
            (high - low == most && rank_of(clocks, keys[i].id) < rank_of(clocks, keys[best].id))) {
            best = i;
            most = high - low;
        }
    }
    return keys[best].minor;
}

static void correct(const OrrClocks *clocks, OrrId process, OrrTime by_ns)
{
    if (ABS(by_ns) <= ORR_LEAST_OFFSET_NS)
        return;
    OrrTime *shift_ns = &g_array_index(clocks->dag->host_shifts_ns, OrrTime, process);
    *shift_ns = orr_time_add(*shift_ns, by_ns);
    orr_dag_diagnose(clocks->dag, ORR_DIAGNOSTIC_RANK_CLOCK, 1,
                     "the clock of rank %d is put %s by %s, so that its collectives end with "
                     "the other ranks'",
                     rank_of(clocks, process), by_ns > 0 ? "forward" : "back",
                     orr_duration(ABS(by_ns)).text);
}

void orr_clocks_correct(const OrrClocks *clocks)
{
    g_autofree OrrSortKey *keys = g_new(OrrSortKey, clocks->count);
    for (OrrId id = 1; id <= clocks->count; id++)
        keys[id - 1] = (OrrSortKey){clocks->of[id].leader, clocks->of[id].error_ns, id};
    orr_sort_keys(keys, clocks->count);

    g_autofree OrrTime *common_ns = g_new0(OrrTime, clocks->count + 1); /* by leader */
    for (size_t i = 0; i < clocks->count; i += clocks->of[keys[i].major].count)
        common_ns[keys[i].major] =
            common_error_ns(clocks, &keys[i], clocks->of[keys[i].major].count);
    for (OrrId id = 1; id <= clocks->count; id++)
        correct(clocks, id,
                orr_time_add(clocks->of[id].error_ns, -common_ns[clocks->of[id].leader]));
}
