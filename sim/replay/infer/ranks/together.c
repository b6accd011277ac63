/* Kernels that ran at the same time on different devices, and whose ends lie close, form a run. How
 * close is close differs from one recording to the next, so runs are made with ever wider gaps
 * allowed, and the parties are those of the narrowest that leaves few kernels out. */
#include "sim/replay/infer/ranks/together.h"

#include "sim/replay/infer/ranks/crews.h"
#include "sim/replay/infer/ranks/match.h"

/* The gaps allowed double from ORR_FINEST_NS up to a millisecond. */
#define RUNGS 11

/* Wider gaps are of no use once two doublings bring in under a twentieth more of the kernels. */
#define PLATEAU 20

/* A device's parties are believed if it has this many times more than chance would give it. */
#define BEYOND_CHANCE 8

/* Neighbours in the order of ends, at the index of the first and of the last of them. */
typedef struct {
    OrrSpan transfer;
    uint32_t first;
    uint32_t last;
    uint32_t fence; /* the run may not reach back before this, or it would hold a device twice */
} Run;

/* What the runs of one crew have in common. */
typedef struct {
    uint32_t runs;
    double arrivals_ns; /* how far apart their parties' last arrivals were, summed */
    double ends_ns;     /* and their ends */
} Tally;

static OrrTime gap_of(int rung)
{
    return (OrrTime)ORR_FINEST_NS << rung;
}

/* For each kernel, the first rung at which it is in one run with the kernel before; RUNGS if never.
 * The narrowest gaps are closed first. The caller frees the array. */
static uint8_t *close_gaps(const OrrPool *pool, OrrTime most_gap_ns)
{
    uint8_t *rungs = g_new0(uint8_t, pool->count);
    g_autofree Run *runs = g_new(Run, pool->count);
    g_autofree OrrSortKey *gaps = g_new(OrrSortKey, pool->count);
    size_t count = 0;
    for (uint32_t i = 0; i < pool->count; i++) {
        const OrrPoolKernel *kernel = &pool->kernels[i];
        uint32_t fence =
            kernel->nth ? pool->members[kernel->member].kernels[kernel->nth - 1] + 1 : 0;
        runs[i] = (Run){kernel->span, i, i, fence};
        rungs[i] = RUNGS;
        OrrTime gap_ns = i ? kernel->span.end_ns - kernel[-1].span.end_ns : ORR_MAX_TIME;
        if (gap_ns <= MIN(most_gap_ns, gap_of(RUNGS - 1)))
            gaps[count++] = (OrrSortKey){gap_ns, 0, i};
    }
    orr_sort_keys(gaps, count);

    uint8_t rung = 0;
    for (const OrrSortKey *gap = gaps; gap < gaps + count; gap++) {
        Run before = runs[gap->id - 1];
        Run after = runs[gap->id];
        Run both = {orr_match_overlap(before.transfer, after.transfer), before.first, after.last,
                    MAX(before.fence, after.fence)};
        if (both.fence > both.first || orr_span_ns(both.transfer) < 0 ||
            gap->major > orr_match_leeway_ns(orr_span_ns(both.transfer)))
            continue;
        while (gap->major > gap_of(rung))
            rung++;
        rungs[gap->id] = rung;
        runs[both.first] = runs[both.last] = both;
    }
    return rungs;
}

/* One rung above the first at which the count of kernels that have company levels off. */
static int choose_rung(const OrrPool *pool, const uint8_t *rungs)
{
    uint32_t joined[RUNGS + 1] = {0};
    for (uint32_t i = 0; i < pool->count; i++)
        joined[MIN(rungs[i], i + 1 < pool->count ? rungs[i + 1] : RUNGS)]++;
    for (int rung = 1; rung < RUNGS; rung++)
        joined[rung] += joined[rung - 1];
    for (int rung = 0; rung + 2 < RUNGS; rung++)
        if (joined[rung] >= joined[RUNGS - 1] / 4 &&
            joined[rung + 2] - joined[rung] <= joined[rung + 2] / PLATEAU)
            return rung + 1;
    return RUNGS - 1;
}

static uint32_t end_of_run(const OrrPool *pool, const uint8_t *rungs, int rung, uint32_t first)
{
    uint32_t end = first + 1;
    while (end < pool->count && rungs[end] <= rung)
        end++;
    return end;
}

static void make_party(OrrPool *pool, uint32_t first, uint32_t end)
{
    for (uint32_t i = first; i < end; i++) {
        pool->kernels[i].party = first;
        pool->kernels[i].size = end - first;
    }
}

/* Whether the parties of a run are pieces of one collective. They must nearly always come together.
 * If more than one of them could stand alone, they must also be seen to wait for each other: their
 * ends are much closer than their last arrivals. */
static bool belong_together(const OrrPool *pool, const OrrParty *parties, uint32_t first,
                            uint32_t end, Tally tally)
{
    uint32_t whole = 0;
    for (uint32_t i = first; i < end; i++) {
        if (pool->kernels[i].party != i)
            continue;
        if (tally.runs < parties[i].repeats - parties[i].repeats / 4)
            return false;
        whole += pool->kernels[i].size > 1 && parties[i].repeats > tally.runs / 4;
    }
    return tally.runs > 1 &&
           (whole < 2 ||
            tally.arrivals_ns > 2 * tally.ends_ns + ORR_TOGETHER_NS * (double)tally.runs);
}

static void add_to_tally(Tally *tally, const OrrPool *pool, const OrrParty *parties, uint32_t first,
                         uint32_t end)
{
    OrrSpan arrivals = {ORR_MAX_TIME, -ORR_MAX_TIME};
    OrrTime last_ns = 0;
    for (uint32_t i = first; i < end; i++) {
        if (pool->kernels[i].party != i)
            continue;
        OrrSpan transfer = parties[i].transfer;
        arrivals = (OrrSpan){MIN(arrivals.start_ns, transfer.start_ns),
                             MAX(arrivals.end_ns, transfer.start_ns)};
        last_ns = transfer.end_ns;
    }
    tally->runs++;
    tally->arrivals_ns += (double)orr_span_ns(arrivals);
    tally->ends_ns += (double)(last_ns - parties[first].transfer.end_ns);
}

/* Mends collectives whose ends lie further apart than most, as they do between nodes. */
static void join_pieces(OrrPool *pool, const uint8_t *rungs, int rung)
{
    g_autofree OrrParty *parties = orr_parties_of(pool);
    g_autofree OrrSortKey *runs = g_new(OrrSortKey, pool->count); /* crew, end, first */
    size_t count = 0;
    for (uint32_t first = 0, end = 0; first < pool->count; first = end) {
        end = end_of_run(pool, rungs, rung, first);
        uint64_t crew = 0;
        for (uint32_t i = first; i < end; i++)
            crew += parties[i].crew;
        if (end - first > 1)
            runs[count++] = (OrrSortKey){(int64_t)crew, end, first};
    }
    orr_sort_keys(runs, count);

    for (size_t first = 0, end = 0; first < count; first = end) {
        Tally tally = {0};
        for (; end < count && runs[end].major == runs[first].major; end++)
            add_to_tally(&tally, pool, parties, runs[end].id, (uint32_t)runs[end].minor);
        for (const OrrSortKey *run = &runs[first]; run < &runs[end]; run++)
            if (belong_together(pool, parties, run->id, (uint32_t)run->minor, tally))
                make_party(pool, run->id, (uint32_t)run->minor);
    }
}

void orr_find_parties(OrrPool *pool, OrrTime most_gap_ns)
{
    g_autofree uint8_t *rungs = close_gaps(pool, most_gap_ns);
    int chosen = choose_rung(pool, rungs);
    bool used[RUNGS + 1] = {false};
    for (uint32_t first = 0, end = 0; first < pool->count; first = end) {
        end = end_of_run(pool, rungs, chosen, first);
        make_party(pool, first, end);
        used[rungs[first]] = true;
    }
    orr_split_coincidences(pool);
    for (int rung = chosen; rung < RUNGS; rung++)
        if (used[rung])
            join_pieces(pool, rungs, rung);
}

static bool is_chance(const OrrPool *pool, const OrrParty *parties, uint32_t member)
{
    uint32_t alone = 0;
    uint32_t joined = 0;
    OrrTime widest_ns = ORR_FINEST_NS;
    for (uint32_t nth = 0; nth < pool->members[member].count; nth++) {
        const OrrPoolKernel *kernel = orr_pool_nth(pool, member, nth);
        alone += orr_pool_is_alone(kernel) && orr_pool_recording(pool, kernel->span.end_ns) > 1;
        joined += !orr_pool_is_alone(kernel);
        widest_ns = MAX(widest_ns, parties[kernel->party].spread_ns);
    }
    /* The share of the time that lies so near to an end of a device like it. */
    double near = 2 * (double)widest_ns * pool->members[member].count /
                  ((double)orr_span_ns(pool->members[member].window) + 1);
    return alone > joined && joined < BEYOND_CHANCE * near * (alone + joined);
}

/* So many groups may end at about one time that none is ever seen alone. A device then has other
 * company every time. */
static bool is_in_a_crowd(const OrrPool *pool, const OrrParty *parties, uint32_t member)
{
    uint32_t count = pool->members[member].count;
    uint32_t unique = 0;
    for (uint32_t nth = 0; nth < count; nth++) {
        const OrrPoolKernel *kernel = orr_pool_nth(pool, member, nth);
        unique += kernel->size > 2 && parties[kernel->party].repeats == 1 &&
                  kernel->size < orr_pool_recording(pool, parties[kernel->party].transfer.end_ns);
    }
    return !pool->sends && unique >= ORR_MANY_PAIRS && unique > count / 2;
}

void orr_doubt_parties(OrrPool *pool)
{
    g_autofree OrrParty *parties = orr_parties_of(pool);
    g_autofree bool *doubted = g_new(bool, pool->member_count);
    for (uint32_t member = 0; member < pool->member_count; member++)
        doubted[member] = is_chance(pool, parties, member) || is_in_a_crowd(pool, parties, member);

    g_autofree bool *leaves = g_new(bool, pool->count);
    for (uint32_t i = 0; i < pool->count; i++)
        leaves[i] = doubted[pool->kernels[i].member];
    orr_pool_eject(pool, leaves);
}
