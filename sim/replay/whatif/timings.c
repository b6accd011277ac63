/* Pairs each command with those of the other run that are most like it. */
#include "sim/replay/whatif/timings.h"

#include "model/base/sort.h"
#include "model/base/text.h"
#include "sim/replay/whatif/match.h"

/* What else the same work may agree in. Agreement is preferred, and not required. */
enum {
    SAME_PLACE = 1,
    SAME_RANK = 2
};
static const unsigned preferences[] = {SAME_PLACE | SAME_RANK, SAME_PLACE, SAME_RANK, 0};

/* Of work whose launch was not recorded, which may well be a graph's. */
#define UNKNOWN_PLACE UINT32_MAX

/* One of the two runs. Its arrays are by command. */
typedef struct {
    const OrrDag *dag;
    uint64_t *work;
    OrrId *places; /* which of its kind of work it is within its segment, from 1; 0 outside any */
} Run;

static GArray *identify_commands(const OrrDag *dag)
{
    g_auto(OrrStems) stems = orr_stems(dag->workload);
    GArray *identities = g_array_new(FALSE, FALSE, sizeof(OrrIdentity));
    for (OrrId id = 0; id < dag->commands->len; id++) {
        OrrIdentity identity = orr_identify(&stems, id);
        g_array_append_val(identities, identity);
    }
    return identities;
}

/* Takes ownership of `work`. */
static Run run_of(const OrrDag *dag, uint64_t *work)
{
    guint count = dag->commands->len;
    g_auto(OrrKeys) kinds = {0};
    g_autofree OrrId *seen = g_new0(OrrId, count);
    OrrId *places = g_new0(OrrId, count);
    for (OrrId id = 1; id < count; id++) {
        OrrId segment = orr_dag_command(dag, id)->segment;
        if (segment)
            places[id] = ++seen[orr_keys_add(&kinds, orr_hash_mix(work[id], segment))];
        else if (!orr_dag_command(dag, id)->call)
            places[id] = UNKNOWN_PLACE;
    }
    return (Run){dag, work, places};
}

static void run_clear(Run *run)
{
    g_free(run->work);
    g_free(run->places);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

/* Commands with their key as `major` and their duration as `minor`: alike ones together, in the
 * order that they ran. */
static GArray *group(const Run *run, unsigned preference)
{
    const OrrWorkload *workload = run->dag->workload;
    GArray *sorted = g_array_new(FALSE, FALSE, sizeof(OrrSortKey));
    for (OrrId id = 1; id < run->dag->commands->len; id++) {
        const OrrCommand *item = &orr_commands(workload)[id];
        int32_t rank = orr_match_rank(workload, orr_stream_process(workload, item->stream));
        uint64_t key = orr_hash_mix(run->work[id], preference & SAME_PLACE ? run->places[id] : 0);
        key = orr_hash_mix(key, preference & SAME_RANK ? (uint64_t)rank : 0);
        if (item->recorded.start_ns != ORR_NULL)
            g_array_append_vals(sorted, &(OrrSortKey){.major = (int64_t)(key >> 2), .id = id}, 1);
    }
    orr_sort_keys((void *)sorted->data, sorted->len);
    for (guint i = 0; i < sorted->len; i++) {
        OrrSortKey *key = &g_array_index(sorted, OrrSortKey, i);
        key->minor = orr_dag_command(run->dag, key->id)->duration_ns;
    }
    return sorted;
}

typedef struct {
    OrrSortKey *keys;
    size_t count;
} Alike;

static Alike find_alike(const GArray *sorted, int64_t key)
{
    OrrSortKey *keys = (void *)sorted->data;
    size_t first = orr_sort_find(keys, sorted->len, key);
    size_t count = orr_sort_find(keys, sorted->len, key + 1) - first;
    return (Alike){count ? keys + first : NULL, count};
}

/* Equally many are paired in order. Otherwise the shortest takes after the shortest and so on,
 * which keeps apart the uses of one kernel that nothing else tells apart. */
static void pair(Alike takers, Alike givers, OrrTime *given_ns)
{
    if (takers.count != givers.count) {
        orr_sort_keys(takers.keys, takers.count);
        orr_sort_keys(givers.keys, givers.count);
    }
    for (size_t i = 0; i < takers.count; i++)
        if (given_ns[takers.keys[i].id] == ORR_NULL)
            given_ns[takers.keys[i].id] =
                givers.keys[(2 * i + 1) * givers.count / (2 * takers.count)].minor;
}

/* By command: its counterpart's duration, or ORR_NULL. */
static OrrTime *find_durations(const OrrDag *dag, const OrrDag *source)
{
    g_autoptr(GArray) own = identify_commands(dag);
    g_autoptr(GArray) others = identify_commands(source);
    uint64_t *work[2];
    orr_match((GArray *[]){own, others}, work);
    g_auto(Run) taker = run_of(dag, work[0]);
    g_auto(Run) giver = run_of(source, work[1]);
    OrrTime *given_ns = g_new(OrrTime, dag->commands->len);
    for (OrrId id = 0; id < dag->commands->len; id++)
        given_ns[id] = ORR_NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(preferences); i++) {
        g_autoptr(GArray) all_takers = group(&taker, preferences[i]);
        g_autoptr(GArray) all_givers = group(&giver, preferences[i]);
        for (size_t next = 0; next < all_takers->len;) {
            int64_t key = g_array_index(all_takers, OrrSortKey, next).major;
            Alike takers = find_alike(all_takers, key), givers = find_alike(all_givers, key);
            if (givers.count)
                pair(takers, givers, given_ns);
            next += takers.count;
        }
    }
    return given_ns;
}

void orr_timings_apply(OrrDag *dag, const OrrDag *source)
{
    g_autofree OrrTime *given_ns = find_durations(dag, source);
    int64_t count = dag->commands->len - 1, matched = 0;
    OrrTime total_ns = 0, matched_ns = 0;
    for (OrrId id = 1; id <= count; id++) {
        OrrDagCommand *command = orr_dag_command(dag, id);
        total_ns = orr_time_add(total_ns, command->duration_ns);
        if (given_ns[id] == ORR_NULL)
            continue;
        matched++;
        matched_ns = orr_time_add(matched_ns, command->duration_ns);
        command->duration_ns = given_ns[id];
    }
    orr_dag_diagnose(dag, ORR_DIAGNOSTIC_TIMINGS, matched,
                     "%s of the commands, with %s of the device time, match the other run and "
                     "take its durations",
                     orr_share(matched, count).text, orr_share(matched_ns, total_ns).text);
    orr_dag_diagnose(dag, ORR_DIAGNOSTIC_TIMINGS, !matched,
                     "0%% of the commands match the other run, so --timings changes nothing: "
                     "none has the same name, input shapes, grid and bytes");
}
