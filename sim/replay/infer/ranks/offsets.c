/* Every end of one device is held against every end of another. If the two are partners, one
 * difference comes up again and again: that of their clocks. */
#include "sim/replay/infer/ranks/offsets.h"

#include "sim/replay/infer/ranks/batched.h"
#include "sim/replay/infer/ranks/crews.h"
#include "sim/replay/infer/ranks/match.h"

/* The first so many of each device's kernels are compared. */
#define MOST_SAMPLES 96

/* A crew that makes up an eighth of a device's kernels is no accident. */
#define OFTEN 8

/* A difference stands out if no other comes up half as often in a window this many times wider. */
#define STANDS_OUT 8

typedef struct {
    OrrSpan spans[MOST_SAMPLES]; /* by end */
    uint32_t count;
    uint32_t total; /* that it was drawn from */
    uint32_t alone; /* of those */
} Sample;

typedef struct {
    Sample a;
    Sample b;
    OrrSortKey differences[MOST_SAMPLES * MOST_SAMPLES]; /* a's end less b's */
    size_t count;
    OrrTime leeway_ns;
    bool sends;
    bool adjacent; /* no rank between the two is missing, so neither's partner is */
    bool disjoint; /* one's recording was over long before the other's began */
} Vote;

/* A stretch of the differences. */
typedef struct {
    size_t first;
    size_t count;
} Peak;

void orr_confirm_clocks(OrrClocks *clocks, const OrrPool *pool, const GArray *partners)
{
    g_autofree OrrParty *parties = orr_parties_of(pool);
    g_autofree OrrId *witnesses = g_new0(OrrId, pool->count); /* by party: a process */
    for (const OrrPoolKernel *kernel = pool->kernels; kernel < pool->kernels + pool->count;
         kernel++) {
        const OrrPoolMember *member = &pool->members[kernel->member];
        uint32_t repeats = parties[kernel->party].repeats;
        if (repeats < MIN(2, member->count) || repeats < member->count / OFTEN)
            continue;
        if (witnesses[kernel->party])
            orr_clocks_share(clocks, witnesses[kernel->party], member->process);
        witnesses[kernel->party] = member->process;
    }
    for (guint i = 0; i < partners->len; i++) {
        OrrPartners pair = g_array_index(partners, OrrPartners, i);
        orr_clocks_share(clocks, pool->members[pool->kernels[pair.one].member].process,
                         pool->members[pool->kernels[pair.other].member].process);
    }
}

static void draw(Sample *sample, const OrrClocks *clocks, const OrrPool *pool, uint32_t member,
                 bool only_alone)
{
    sample->count = sample->total = sample->alone = 0;
    for (uint32_t nth = 0; nth < pool->members[member].count; nth++) {
        const OrrPoolKernel *kernel = orr_pool_nth(pool, member, nth);
        if (only_alone && !orr_pool_is_alone(kernel))
            continue;
        sample->total++;
        sample->alone += orr_pool_is_alone(kernel);
        if (sample->count < MOST_SAMPLES)
            sample->spans[sample->count++] = orr_clocks_span(clocks, kernel->command);
    }
}

/* The window of this width that holds the most of the differences from `first` up to `end`. */
static Peak highest(const Vote *vote, size_t first, size_t end, OrrTime width_ns)
{
    Peak best = {first, 0};
    for (size_t low = first, high = first; low < end; low++) {
        while (high < end &&
               vote->differences[high].major - vote->differences[low].major <= width_ns)
            high++;
        if (high - low > best.count)
            best = (Peak){low, high - low};
    }
    return best;
}

/* How many of a sample end while the other, moved by `by_ns`, was being recorded. */
static uint32_t shared(const Sample *sample, const Sample *other, OrrTime by_ns)
{
    OrrTime first_ns = orr_time_add(other->spans[0].end_ns, by_ns);
    OrrTime last_ns = orr_time_add(other->spans[other->count - 1].end_ns, by_ns);
    uint32_t count = 0;
    for (uint32_t i = 0; i < sample->count; i++)
        count += sample->spans[i].end_ns >= first_ns && sample->spans[i].end_ns <= last_ns;
    return count;
}

/* Whether in many of a peak's pairs one waited for the other. */
static bool shows_waiting(const Vote *vote, Peak peak, OrrTime width_ns)
{
    size_t waits = 0;
    for (size_t i = peak.first; i < peak.first + peak.count; i++) {
        OrrId pair = vote->differences[i].id;
        waits += orr_match_distance_ns(orr_span_ns(vote->a.spans[pair / MOST_SAMPLES]),
                                       orr_span_ns(vote->b.spans[pair % MOST_SAMPLES])) >
                 width_ns + ORR_TOGETHER_NS;
    }
    return 4 * waits >= peak.count;
}

static bool is_evidence(const Vote *vote, Peak peak, OrrTime offset_ns, OrrTime width_ns)
{
    /* Partners share every collective, but a stage in a pipeline has two neighbours. */
    size_t due = MIN(shared(&vote->a, &vote->b, offset_ns), shared(&vote->b, &vote->a, -offset_ns));
    if (peak.count < ORR_MANY_PAIRS || 4 * peak.count < MIN(vote->a.count, vote->b.count) ||
        10 * peak.count < (vote->sends ? 4 : 9) * due)
        return false;

    /* Those that have partners as the clocks stand may be two groups that never meet. */
    bool explained = 2 * vote->a.alone < vote->a.total && 2 * vote->b.alone < vote->b.total;
    if (explained && !vote->disjoint && peak.count < 2 * ORR_MANY_PAIRS)
        return false;
    if ((explained || vote->sends) && !shows_waiting(vote, peak, width_ns))
        return false;

    size_t rivals =
        MAX(highest(vote, 0, peak.first, STANDS_OUT * width_ns).count,
            highest(vote, peak.first + peak.count, vote->count, STANDS_OUT * width_ns).count);
    if (2 * rivals <= peak.count)
        return vote->disjoint || vote->adjacent || !vote->sends;

    /* Work that repeats evenly keeps any distance steadily. It takes two lists that are alike. */
    return vote->a.total == vote->b.total && peak.count == vote->a.count &&
           (vote->disjoint || (vote->adjacent && !explained && !vote->sends));
}

/* That of the shortest kernel, which is all transfer. */
static OrrTime leeway_of(const OrrPool *pool)
{
    OrrTime least_ns = ORR_MAX_TIME;
    for (uint32_t i = 0; i < pool->count; i++)
        least_ns = MIN(least_ns, orr_span_ns(pool->kernels[i].span));
    return orr_match_leeway_ns(least_ns);
}

/* What to add to b's times; ORR_NULL if there is no telling. */
static OrrTime count_votes(Vote *vote)
{
    vote->count = 0;
    for (uint32_t i = 0; i < vote->a.count; i++)
        for (uint32_t j = vote->b.count; j-- > 0;)
            vote->differences[vote->count++] =
                (OrrSortKey){orr_time_add(vote->a.spans[i].end_ns, -vote->b.spans[j].end_ns), 0,
                             i * MOST_SAMPLES + j};
    orr_sort_keys(vote->differences, vote->count);

    for (OrrTime width_ns = 2 * ORR_FINEST_NS;
         width_ns <= MIN(vote->leeway_ns, ORR_LEAST_OFFSET_NS); width_ns *= 2) {
        Peak peak = highest(vote, 0, vote->count, width_ns);
        OrrTime offset_ns = vote->differences[peak.first + peak.count / 2].major;
        if (is_evidence(vote, peak, offset_ns, width_ns))
            return offset_ns;
    }
    return ORR_NULL;
}

static OrrSpan window_of(const OrrClocks *clocks, const OrrPool *pool, uint32_t member)
{
    uint32_t last = pool->members[member].count - 1;
    return (OrrSpan){orr_clocks_span(clocks, orr_pool_nth(pool, member, 0)->command).start_ns,
                     orr_clocks_span(clocks, orr_pool_nth(pool, member, last)->command).end_ns};
}

/* Tries the kernels that have no partner yet, and then all of them. */
static void compare(const OrrDag *dag, OrrClocks *clocks, const OrrPool *pool, Vote *vote,
                    uint32_t a, uint32_t b)
{
    OrrId one = pool->members[a].process;
    OrrId other = pool->members[b].process;
    if (orr_clocks_in_step(clocks, one, other))
        return;
    const OrrProcess *processes = orr_processes(dag->workload);
    vote->adjacent = (int64_t)processes[other].rank - processes[one].rank <= b - a;
    vote->disjoint =
        orr_span_ns(orr_match_overlap(window_of(clocks, pool, a), window_of(clocks, pool, b))) <
        -ORR_LONG_APART_NS;
    for (int only_alone = 1; only_alone >= 0; only_alone--) {
        draw(&vote->a, clocks, pool, a, only_alone);
        draw(&vote->b, clocks, pool, b, only_alone);
        if (MIN(vote->a.count, vote->b.count) < ORR_MANY_PAIRS)
            continue;
        OrrTime offset_ns = count_votes(vote);
        if (offset_ns == ORR_NULL)
            continue;
        orr_clocks_join(clocks, one, other, offset_ns,
                        ABS(offset_ns) > MAX(ORR_LEAST_OFFSET_NS, vote->leeway_ns));
        return;
    }
}

/* The ranks of a node share a clock and are numbered in a row. So the first of each such block is
 * compared with the first and the last of the block before it, and with the first of all. */
void orr_find_offsets(const OrrDag *dag, OrrClocks *clocks, const OrrPool *pool)
{
    g_autofree bool *begins = g_new0(bool, pool->member_count);
    for (uint32_t i = 1; i < pool->member_count; i++)
        begins[i] =
            !orr_clocks_in_step(clocks, pool->members[i - 1].process, pool->members[i].process);

    g_autofree Vote *vote = g_new(Vote, 1);
    vote->leeway_ns = leeway_of(pool);
    vote->sends = pool->sends;
    for (uint32_t i = 1, block = 0; i < pool->member_count; i++) {
        if (!begins[i])
            continue;
        compare(dag, clocks, pool, vote, block, i);
        if (block != i - 1)
            compare(dag, clocks, pool, vote, i - 1, i);
        if (block != 0)
            compare(dag, clocks, pool, vote, 0, i);
        block = i;
    }
}
