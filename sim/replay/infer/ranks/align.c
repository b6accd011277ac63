/* Tries each way of lining two parts up, and judges it by how closely their ends keep step. */
#include "sim/replay/infer/ranks/align.h"

#include "sim/replay/infer/ranks/match.h"

/* Where clocks differ, how many collectives into a series one recording may begin after another. */
#define MOST_SKIPPED 64

/* Alignments are compared on this many pairs at most. */
#define MOST_PAIRS 256

/* One spread is clearly less than another, or than an offset, if it is this many times less. */
#define CLEARLY 8

/* The longest that a receive, already waiting, ends after its send: 8 MiB of NCCL's buffers over a
 * link of 10 GB/s. */
#define MOST_IN_FLIGHT_NS 840000

typedef struct {
    int64_t skipped;
    int64_t pairs;       /* 0: the two cannot be aligned so */
    int64_t overlapping; /* pairs that ran at the same time, as the clocks stand */
    int64_t backward;    /* pairs of which the second ended before the first began */
    int64_t held; /* pairs of which the first ended before the second began, yet took far longer */
    int64_t awaited;     /* pairs of which the second took far longer */
    OrrTime offset_ns;   /* the median by which the first's ends are later */
    OrrTime spread_ns;   /* their mean distance from that */
    OrrTime transfer_ns; /* the mean of each pair's shorter */
} Alignment;

typedef struct {
    OrrId first;
    OrrId second;
} Pair;

static OrrSpan span_at(const OrrAlignTask *task, OrrPart part, int64_t index)
{
    return orr_clocks_span(task->clocks, part.keys[index].id);
}

bool orr_align_allows(const OrrAlignTask *task, OrrId one, OrrId other)
{
    int64_t a = orr_match_facts(task->dag, one)->elements;
    int64_t b = orr_match_facts(task->dag, other)->elements;
    return !task->sized || a == b || a == ORR_NULL || b == ORR_NULL;
}

bool orr_align_next_number(const OrrAlignTask *task, int64_t *first, int64_t *second)
{
    while (*first < task->first.count && *second < task->second.count) {
        int64_t a = orr_match_facts(task->dag, task->first.keys[*first].id)->sequence;
        int64_t b = orr_match_facts(task->dag, task->second.keys[*second].id)->sequence;
        if (a == b)
            return true;
        ++*(a < b ? first : second);
    }
    return false;
}

static bool far_longer(OrrSpan one, OrrSpan other)
{
    return orr_span_ns(one) / 2 > orr_span_ns(other) + ORR_TOGETHER_NS;
}

static Alignment measure(const OrrAlignTask *task, const Pair *pairs, int64_t count)
{
    Alignment alignment = {.pairs = count};
    OrrTime differences_ns[MOST_PAIRS];
    for (int64_t i = 0; i < count; i++) {
        OrrSpan a = orr_clocks_span(task->clocks, pairs[i].first);
        OrrSpan b = orr_clocks_span(task->clocks, pairs[i].second);
        alignment.overlapping += orr_match_overlaps(a, b);
        alignment.backward += b.end_ns < a.start_ns;
        alignment.held += a.end_ns < b.start_ns && far_longer(a, b);
        alignment.awaited += far_longer(b, a);
        alignment.transfer_ns += MIN(orr_span_ns(a), orr_span_ns(b)) / count;
        differences_ns[i] = orr_time_add(a.end_ns, -b.end_ns);
    }
    alignment.offset_ns = count ? orr_quantile(differences_ns, (size_t)count, 0.5) : 0;
    for (int64_t i = 0; i < count; i++)
        alignment.spread_ns +=
            orr_match_distance_ns(differences_ns[i], alignment.offset_ns) / count;
    return alignment;
}

static Alignment by_number(const OrrAlignTask *task)
{
    Pair pairs[MOST_PAIRS];
    int64_t count = 0;
    for (int64_t i = 0, j = 0; count < MOST_PAIRS && orr_align_next_number(task, &i, &j);)
        pairs[count++] = (Pair){task->first.keys[i++].id, task->second.keys[j++].id};
    return measure(task, pairs, count);
}

static Alignment by_order(const OrrAlignTask *task, int64_t skipped)
{
    Pair pairs[MOST_PAIRS];
    int64_t count = 0;
    int64_t end = MIN(task->second.count, task->first.count - skipped);
    for (int64_t i = MAX(0, -skipped); i < end && count < MOST_PAIRS; i++) {
        Pair pair = {task->first.keys[i + skipped].id, task->second.keys[i].id};
        if (!orr_align_allows(task, pair.first, pair.second))
            return (Alignment){0};
        pairs[count++] = pair;
    }
    Alignment alignment = measure(task, pairs, count);
    alignment.skipped = skipped;
    return alignment;
}

static bool mostly_overlap(const Alignment *alignment)
{
    return 2 * alignment->overlapping > alignment->pairs;
}

static bool end_together(const Alignment *alignment)
{
    return mostly_overlap(alignment) &&
           ABS(alignment->offset_ns) <= 2 * ORR_TOGETHER_NS - alignment->spread_ns;
}

/* Whether all of one part was over before any of the other began. */
static bool never_met(const OrrAlignTask *task)
{
    OrrPart a = task->first;
    OrrPart b = task->second;
    return span_at(task, a, a.count - 1).end_ns < span_at(task, b, 0).start_ns ||
           span_at(task, b, b.count - 1).end_ns < span_at(task, a, 0).start_ns;
}

/* Whether the pairs, if they are the true ones, cannot have been timed by one clock. */
static bool needs_offset(const OrrAlignTask *task, const Alignment *alignment)
{
    OrrTime size_ns = ABS(alignment->offset_ns);
    if (size_ns <= ORR_LEAST_OFFSET_NS)
        return false;
    bool steady = alignment->pairs >= (task->numbered ? 2 : ORR_MANY_PAIRS) &&
                  size_ns / CLEARLY > alignment->spread_ns &&
                  size_ns > orr_match_leeway_ns(alignment->transfer_ns);
    if (task->ending == ORR_ENDING_APART)
        return steady && never_met(task);
    if (task->ending == ORR_ENDING_TOGETHER || alignment->offset_ns > 0)
        return steady || !mostly_overlap(alignment);
    /* What is sent can lie in a buffer, so a receive may well end later than its send. But then the
     * send does not wait for it; nor does a receive that waits end much later. */
    return steady && (2 * alignment->held > alignment->pairs ||
                      (2 * alignment->awaited > alignment->pairs && size_ns > MOST_IN_FLIGHT_NS) ||
                      (never_met(task) && size_ns > ORR_LONG_APART_NS));
}

static bool clocks_agree(const OrrAlignTask *task, const Alignment *alignment)
{
    return mostly_overlap(alignment) && !needs_offset(task, alignment);
}

/* The right alignment is the one in which the two ranks' ends keep step most closely, since any
 * other takes in the jitter between collectives. Where none is clearly closer, the clocks decide,
 * and then the least skipping. */
static bool is_better(const OrrAlignTask *task, const Alignment *a, const Alignment *b)
{
    if (!a->pairs || !b->pairs)
        return a->pairs > 0;
    bool a_agrees = clocks_agree(task, a);
    bool b_agrees = clocks_agree(task, b);
    if (a_agrees && b_agrees)
        return a->spread_ns + ABS(a->offset_ns) / 2 < b->spread_ns + ABS(b->offset_ns) / 2;
    if (a->pairs < ORR_MANY_PAIRS)
        return a_agrees;
    if (a_agrees)
        return a->spread_ns / CLEARLY <= b->spread_ns + 2 * ORR_TOGETHER_NS;
    return b_agrees ? a->spread_ns + 2 * ORR_TOGETHER_NS < b->spread_ns / CLEARLY
                    : a->spread_ns < b->spread_ns / 2;
}

/* The index of the part's collective that ends nearest to a time. */
static int64_t nearest(const OrrAlignTask *task, OrrPart part, OrrTime at_ns)
{
    int64_t low = 0;
    for (int64_t high = part.count - 1; low < high;) {
        int64_t middle = low + (high - low) / 2;
        if (span_at(task, part, middle).end_ns / 2 + span_at(task, part, middle + 1).end_ns / 2 <
            at_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static Alignment best_by_order(const OrrAlignTask *task)
{
    int64_t shortest = MIN(task->first.count, task->second.count);
    Alignment timely =
        by_order(task, nearest(task, task->first, span_at(task, task->second, 0).end_ns) -
                           nearest(task, task->second, span_at(task, task->first, 0).end_ns));
    if (end_together(&timely) && timely.pairs >= MIN(shortest, ORR_MANY_PAIRS))
        return timely;

    Alignment best = {0};
    for (int64_t i = 1; i <= 2 * (int64_t)MOST_SKIPPED + 1; i++) {
        int64_t skipped = i % 2 ? -i / 2 : i / 2;
        int64_t shared = MIN(task->second.count, task->first.count - skipped) - MAX(0, -skipped);
        Alignment other = 2 * shared >= shortest ? by_order(task, skipped) : (Alignment){0};
        if (is_better(task, &other, &best))
            best = other;
    }
    /* Recordings that share little are aligned only by what a correct clock shows. */
    bool is_clear =
        end_together(&timely) || (clocks_agree(task, &timely) && timely.pairs >= ORR_MANY_PAIRS);
    return is_clear && is_better(task, &timely, &best) ? timely : best;
}

/* Messages that lie in buffers keep no step, and any alignment may look best by accident. If as
 * many are received as sent, none too early, it takes more than that to skip some. */
static Alignment choose(const OrrAlignTask *task)
{
    if (task->numbered)
        return by_number(task);
    Alignment best = best_by_order(task);
    if (task->ending != ORR_ENDING_SENT || task->first.count != task->second.count ||
        end_together(&best))
        return best;
    Alignment plain = by_order(task, 0);
    bool best_keeps_step = best.spread_ns <= orr_match_leeway_ns(best.transfer_ns) &&
                           best.spread_ns + ORR_TOGETHER_NS < plain.spread_ns / CLEARLY;
    bool saves_clock = clocks_agree(task, &best) && needs_offset(task, &plain);
    return !plain.pairs || plain.backward || best_keeps_step || saves_clock ? best : plain;
}

/* With no numbers to go by, a clock is moved only for a steady difference: over the whole of two
 * lists that are alike, or over many pairs. Work that repeats evenly keeps any distance steadily,
 * so then the pairs must keep step better than their neighbours would, unless the two never met. */
static bool keeps_step(const OrrAlignTask *task, const Alignment *alignment)
{
    if (alignment->spread_ns > orr_match_leeway_ns(alignment->transfer_ns) ||
        alignment->spread_ns > ABS(alignment->offset_ns) / CLEARLY)
        return false;
    if (task->first.count == task->second.count && alignment->skipped == 0)
        return alignment->pairs > 1;
    Alignment next = by_order(task, alignment->skipped + 1);
    return alignment->pairs >= ORR_MANY_PAIRS &&
           (!next.pairs || next.spread_ns / CLEARLY > alignment->spread_ns + ORR_FINEST_NS ||
            never_met(task));
}

bool orr_align(const OrrAlignTask *task, int64_t *out_skipped)
{
    OrrId one = orr_match_process(task->dag, task->first.keys->id);
    OrrId other = orr_match_process(task->dag, task->second.keys->id);
    Alignment alignment = choose(task);
    *out_skipped = alignment.skipped;
    if (!alignment.pairs)
        return false;

    if (needs_offset(task, &alignment)) {
        if (orr_clocks_in_step(task->clocks, one, other))
            return task->numbered || mostly_overlap(&alignment);
        if (!task->numbered && !keeps_step(task, &alignment))
            return mostly_overlap(&alignment);
        orr_clocks_join(task->clocks, one, other, alignment.offset_ns, true);
        return true;
    }
    bool is_near = ABS(alignment.offset_ns) <= ORR_LEAST_OFFSET_NS &&
                   alignment.spread_ns <= 2 * ORR_TOGETHER_NS;
    bool is_tied = task->ending == ORR_ENDING_TOGETHER && mostly_overlap(&alignment) &&
                   (alignment.pairs >= ORR_MANY_PAIRS ||
                    ABS(alignment.offset_ns) <= orr_match_leeway_ns(alignment.transfer_ns));
    if (is_near || is_tied)
        orr_clocks_join(task->clocks, one, other, 0, false);
    if (task->numbered || is_near || mostly_overlap(&alignment))
        return true;
    /* Parts that need not wait for each other can only be taken as they come. */
    return task->ending != ORR_ENDING_TOGETHER && alignment.skipped == 0 &&
           task->first.count == task->second.count &&
           !(never_met(task) && ABS(alignment.offset_ns) > ORR_LONG_APART_NS) &&
           (task->ending == ORR_ENDING_APART || !alignment.backward);
}
