/* Tells a collective of many ranks from several of a few that happen to end at once. The smaller
 * crews are known from when they end alone; a larger party is split into them if each took its
 * usual time from its own last arrival, and so waited for no one else. */
#include "sim/replay/infer/ranks/crews.h"

#include "sim/replay/infer/ranks/match.h"

/* A device leads this many crews at most. It is in one for each kind of parallelism. */
#define MOST_CREWS 8

/* A crew seen this many times less often than one that holds it is a fragment of that. */
#define RARER 8

typedef struct {
    OrrTime shortest_ns; /* of its transfers */
    OrrTime longest_ns;
    uint32_t first; /* of its members, in the splitter's `members` */
    uint32_t size;
    uint32_t seen;
} Crew;

typedef struct {
    Crew crews[MOST_CREWS]; /* those in which it is the lowest, smallest first */
    uint64_t marks[MOST_CREWS];
    uint32_t crew_count;
    uint32_t kernel; /* its own in the party being split, plus 1, until it is placed in a part */
    uint32_t part;   /* the first kernel of that part */
} Seat;

typedef struct {
    OrrPool *pool;
    Seat *seats;     /* by member */
    GArray *members; /* uint32_t */
} Splitter;

OrrParty *orr_parties_of(const OrrPool *pool)
{
    OrrParty *parties = g_new0(OrrParty, pool->count);
    g_autofree OrrSortKey *crews = g_new(OrrSortKey, pool->count);
    size_t count = 0;
    for (uint32_t i = 0; i < pool->count; i++) {
        const OrrPoolKernel *kernel = &pool->kernels[i];
        OrrParty *party = &parties[kernel->party];
        party->crew += orr_crew_mark(kernel->member);
        party->transfer =
            kernel->party == i ? kernel->span : orr_match_overlap(party->transfer, kernel->span);
        party->spread_ns = orr_match_distance_ns(kernel->span.end_ns, party->transfer.end_ns);
    }
    for (uint32_t i = 0; i < pool->count; i++)
        if (pool->kernels[i].party == i)
            crews[count++] = (OrrSortKey){(int64_t)parties[i].crew, 0, i};
    orr_sort_keys(crews, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && crews[end].major == crews[first].major)
            end++;
        for (size_t i = first; i < end; i++)
            parties[crews[i].id].repeats = (uint32_t)(end - first);
    }
    return parties;
}

/* Takes note of a party, whose keys are in order of member. One at an edge of the recordings may
 * lack members only because theirs had not begun. */
static void learn(Splitter *splitter, const OrrSortKey *keys, uint32_t size)
{
    const OrrPoolKernel *kernels = splitter->pool->kernels;
    OrrSpan transfer = kernels[keys->id].span;
    uint64_t mark = 0;
    for (uint32_t i = 0; i < size; i++) {
        transfer = orr_match_overlap(transfer, kernels[keys[i].id].span);
        mark += orr_crew_mark(kernels[keys[i].id].member);
    }
    Seat *seat = &splitter->seats[kernels[keys->id].member];
    uint32_t index = 0;
    while (index < seat->crew_count && seat->marks[index] != mark)
        index++;
    if (index == MOST_CREWS || orr_pool_recording(splitter->pool, transfer.end_ns) <= size)
        return;
    Crew *crew = &seat->crews[index];
    if (index == seat->crew_count) {
        seat->marks[seat->crew_count++] = mark;
        *crew = (Crew){ORR_MAX_TIME, 0, splitter->members->len, size, 0};
        for (uint32_t i = 0; i < size; i++)
            g_array_append_val(splitter->members, kernels[keys[i].id].member);
    }
    crew->shortest_ns = MIN(crew->shortest_ns, orr_span_ns(transfer));
    crew->longest_ns = MAX(crew->longest_ns, orr_span_ns(transfer));
    crew->seen++;
}

/* Within half as much again of what the crew has been seen to take. */
static bool is_usual(const Crew *crew, OrrSpan transfer)
{
    OrrTime ns = orr_span_ns(transfer);
    return ns - ORR_TOGETHER_NS - crew->longest_ns / 2 <= crew->longest_ns &&
           crew->shortest_ns - ORR_TOGETHER_NS - ns / 2 <= ns;
}

static Seat *seat_in(const Splitter *splitter, const Crew *crew, uint32_t index)
{
    return &splitter->seats[g_array_index(splitter->members, uint32_t, crew->first + index)];
}

/* How far apart a crew's ends are in the party being split; ORR_NULL if it is no part of that. */
static OrrTime spread_of(const Splitter *splitter, const Crew *crew)
{
    OrrSpan transfer = {-ORR_MAX_TIME, ORR_MAX_TIME};
    OrrTime last_ns = -ORR_MAX_TIME;
    for (uint32_t i = 0; i < crew->size; i++) {
        uint32_t kernel = seat_in(splitter, crew, i)->kernel;
        if (!kernel)
            return ORR_NULL;
        OrrSpan span = splitter->pool->kernels[kernel - 1].span;
        transfer = orr_match_overlap(transfer, span);
        last_ns = MAX(last_ns, span.end_ns);
    }
    return is_usual(crew, transfer) ? last_ns - transfer.end_ns : ORR_NULL;
}

/* Places a member with the crew that fits best, of those seen often enough. NULL if none does. */
static const Crew *place(Splitter *splitter, const Seat *seat, uint32_t size, uint32_t least_seen)
{
    const Crew *best = NULL;
    OrrTime best_ns = ORR_MAX_TIME;
    for (const Crew *crew = seat->crews; crew < seat->crews + seat->crew_count; crew++) {
        OrrTime spread_ns =
            crew->size < size && crew->seen >= least_seen ? spread_of(splitter, crew) : ORR_NULL;
        if (spread_ns == ORR_NULL || (best && crew->seen < best->seen / RARER))
            continue;
        if (!best || spread_ns < best_ns || best->seen < crew->seen / RARER) {
            best = crew;
            best_ns = spread_ns;
        }
    }
    uint32_t first = UINT32_MAX;
    for (uint32_t i = 0; best && i < best->size; i++)
        first = MIN(first, seat_in(splitter, best, i)->kernel - 1);
    for (uint32_t i = 0; best && i < best->size; i++) {
        seat_in(splitter, best, i)->kernel = 0;
        seat_in(splitter, best, i)->part = first;
    }
    return best;
}

/* Splits a party into known crews and one more of up to `most_left` members, or returns false. */
static bool split(Splitter *splitter, const OrrSortKey *keys, uint32_t size, uint32_t least_seen,
                  uint32_t most_left)
{
    OrrPoolKernel *kernels = splitter->pool->kernels;
    for (uint32_t i = 0; i < size; i++)
        splitter->seats[keys[i].minor].kernel = keys[i].id + 1;

    const Crew *known = NULL;
    OrrSpan transfer = {-ORR_MAX_TIME, ORR_MAX_TIME};
    uint32_t first_left = UINT32_MAX;
    g_autoptr(GArray) left = g_array_new(FALSE, FALSE, sizeof(OrrSortKey));
    for (uint32_t i = 0; i < size; i++) {
        Seat *seat = &splitter->seats[keys[i].minor];
        const Crew *crew = seat->kernel ? place(splitter, seat, size, least_seen) : NULL;
        known = crew ? crew : known;
        if (!seat->kernel)
            continue;
        seat->kernel = 0;
        seat->part = UINT32_MAX;
        g_array_append_val(left, keys[i]);
        transfer = orr_match_overlap(transfer, kernels[keys[i].id].span);
        first_left = MIN(first_left, keys[i].id);
    }
    if (!known || left->len == 1 || left->len > most_left ||
        (left->len && !is_usual(known, transfer)))
        return false;

    for (uint32_t i = 0; i < size; i++) {
        uint32_t part = splitter->seats[keys[i].minor].part;
        kernels[keys[i].id].party = part == UINT32_MAX ? first_left : part;
        kernels[keys[i].id].size = 0;
    }
    for (uint32_t i = 0; i < size; i++)
        kernels[kernels[keys[i].id].party].size++;
    for (uint32_t i = 0; i < size; i++)
        kernels[keys[i].id].size = kernels[kernels[keys[i].id].party].size;
    if (left->len)
        learn(splitter, (void *)left->data, left->len);
    return true;
}

void orr_split_coincidences(OrrPool *pool)
{
    g_autofree OrrParty *parties = orr_parties_of(pool);
    g_autofree Seat *seats = g_new0(Seat, pool->member_count);
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    Splitter splitter = {pool, seats, members};

    /* The smallest parties come first, each in order of member. */
    g_autofree OrrSortKey *keys = g_new(OrrSortKey, pool->count);
    for (uint32_t i = 0; i < pool->count; i++)
        keys[i] = (OrrSortKey){(int64_t)pool->kernels[i].size << 32 | pool->kernels[i].party,
                               pool->kernels[i].member, i};
    orr_sort_keys(keys, pool->count);

    for (uint32_t i = 0, size = 0; i < pool->count; i += size) {
        size = pool->kernels[keys[i].id].size;
        uint32_t repeats = parties[pool->kernels[keys[i].id].party].repeats;
        /* An even pipeline's pairs end alone only while it fills. Its stages take turns with two
         * neighbours, so no one party makes up most of it, as an all-to-all's does. */
        bool is_pipeline = pool->sends && (uint64_t)repeats * size <= pool->count - pool->count / 4;
        uint32_t least_seen = MAX(repeats / RARER + 1, MIN(repeats, 2));
        if (size > 3 && ((is_pipeline && split(&splitter, &keys[i], size, 1, 2)) ||
                         split(&splitter, &keys[i], size, least_seen, size)))
            continue;
        if (size > 1)
            learn(&splitter, &keys[i], size);
    }
}
