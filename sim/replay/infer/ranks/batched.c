/* A kernel that ends alone, one transfer after another device's kernel starts, waited for that one.
 * Devices that are often seen to do so are neighbours. */
#include "sim/replay/infer/ranks/batched.h"

#include "sim/replay/infer/ranks/crews.h"
#include "sim/replay/infer/ranks/match.h"

/* Of the kernels that start at about the right time, only so many are considered on each side. */
#define MOST_SUSPECTS 16

/* Neighbours are seen to be partners in an eighth of the kernels of each, at least. */
#define NEIGHBOURLY 8

/* Releases that make up no more than one link in so many are put down to chance. */
#define SELDOM 16

/* Each link says that one kernel waited for another. Its `major` is the two members, the lower
 * first; its `minor` how far the lower's `nth` is ahead of the higher's; its `id` the lower's
 * kernel.
 */
typedef struct {
    OrrPool *pool;
    const OrrParty *parties;
    OrrTime transfer_ns; /* the typical one */
    GArray *links;       /* OrrSortKey */
    bool *leaves;        /* by kernel: it is in its party by chance */
    GArray *partners;    /* OrrPartners */
} Search;

/* The links of two devices. */
typedef struct {
    const OrrSortKey *links;
    uint32_t count;
    uint32_t low;
    uint32_t high;
    int64_t ahead; /* what most of them have, if they go in lockstep; or else ORR_NULL */
} Bond;

/* A device among those that it goes in lockstep with. */
typedef struct {
    uint32_t leader;
    uint32_t followers;
    int64_t ahead; /* of its leader */
} Pace;

/* What the last to reach a party takes. It is a low quantile, since kernels that waited for like
 * neighbours end together too, long after both began. */
static OrrTime typical_transfer_ns(const OrrPool *pool, const OrrParty *parties)
{
    g_autoptr(GArray) transfers_ns = g_array_new(FALSE, FALSE, sizeof(OrrTime));
    for (uint32_t i = 0; i < pool->count; i++)
        if (pool->kernels[i].size > 1 &&
            pool->kernels[i].span.start_ns == parties[pool->kernels[i].party].transfer.start_ns)
            g_array_append_vals(transfers_ns, &(OrrTime){orr_span_ns(pool->kernels[i].span)}, 1);
    return orr_quantile((void *)transfers_ns->data, transfers_ns->len, 1.0 / 32);
}

static void add_link(Search *search, const OrrPoolKernel *a, const OrrPoolKernel *b)
{
    const OrrPoolKernel *low = a->member < b->member ? a : b;
    const OrrPoolKernel *high = a->member < b->member ? b : a;
    OrrSortKey link = {(int64_t)low->member << 32 | high->member, (int64_t)low->nth - high->nth,
                       (OrrId)(low - search->pool->kernels)};
    g_array_append_val(search->links, link);
}

/* Around the ring of ranks. */
static uint32_t distance_of(const OrrPool *pool, uint32_t one, uint32_t other)
{
    uint32_t distance = MAX(one, other) - MIN(one, other);
    return MIN(distance, pool->member_count - distance);
}

/* The kernel, still running when `kernel` ended, whose start after `arrived_ns` best explains that
 * end; or NULL. */
static const OrrPoolKernel *releaser_of(const Search *search, const OrrSortKey *starts,
                                        const OrrPoolKernel *kernel, OrrTime arrived_ns)
{
    const OrrPool *pool = search->pool;
    OrrTime due_ns = orr_time_add(kernel->span.end_ns, -search->transfer_ns);
    OrrSpan window = {
        MAX(arrived_ns, orr_time_add(due_ns, -search->transfer_ns / 2 - ORR_TOGETHER_NS)),
        kernel->span.end_ns - search->transfer_ns / 2};
    /* A party needs a releaser only if it took far too long, and takes none that merely follows an
     * end like its own. */
    if (kernel->size > 1 &&
        (kernel->span.end_ns - arrived_ns) / 2 <= search->transfer_ns + 2 * ORR_TOGETHER_NS)
        return NULL;
    if (kernel->size > 1)
        window.end_ns = MIN(window.end_ns, kernel->span.end_ns - 2 * ORR_TOGETHER_NS);

    size_t middle = orr_sort_find(starts, pool->count, due_ns);
    const OrrPoolKernel *best = NULL;
    OrrTime best_ns = ORR_MAX_TIME;
    for (size_t i = middle - MIN(middle, MOST_SUSPECTS);
         i < MIN(pool->count, middle + MOST_SUSPECTS); i++) {
        const OrrPoolKernel *other = &pool->kernels[starts[i].id];
        /* Of starts that are about as good, that of the nearer rank is preferred. */
        OrrTime off_ns = orr_match_distance_ns(other->span.start_ns, due_ns) +
                         (OrrTime)g_bit_storage(distance_of(pool, kernel->member, other->member)) *
                             ORR_TOGETHER_NS;
        if (other->member != kernel->member && other->span.start_ns > window.start_ns &&
            other->span.start_ns <= window.end_ns && other->span.end_ns > kernel->span.end_ns &&
            off_ns < best_ns) {
            best = other;
            best_ns = off_ns;
        }
    }
    return best;
}

/* Links each kernel to the one that it waited for: its releaser, or its party's last to arrive. */
static void link_to_latest(Search *search)
{
    const OrrPool *pool = search->pool;
    g_autofree OrrSortKey *starts = g_new(OrrSortKey, pool->count);
    for (uint32_t i = 0; i < pool->count; i++)
        starts[i] = (OrrSortKey){pool->kernels[i].span.start_ns, 0, i};
    orr_sort_keys(starts, pool->count);
    g_autofree uint32_t *latest = g_new(uint32_t, pool->count); /* by party */
    for (uint32_t i = 0; i < pool->count; i++)
        latest[pool->kernels[starts[i].id].party] = starts[i].id;

    for (const OrrPoolKernel *kernel = pool->kernels; kernel < pool->kernels + pool->count;
         kernel++) {
        const OrrPoolKernel *last = &pool->kernels[latest[kernel->party]];
        const OrrPoolKernel *releaser = releaser_of(search, starts, kernel, last->span.start_ns);
        if (releaser || last != kernel)
            add_link(search, kernel, releaser ? releaser : last);
    }
    orr_sort_keys((void *)search->links->data, search->links->len);
}

static Bond bond_at(const Search *search, guint first)
{
    const OrrSortKey *links = &g_array_index(search->links, OrrSortKey, first);
    Bond bond = {links, 0, (uint32_t)(links->major >> 32), (uint32_t)links->major, ORR_NULL};
    while (first + bond.count < search->links->len && links[bond.count].major == links->major)
        bond.count++;
    uint32_t agreeing = 0;
    for (uint32_t i = 0; i < bond.count; i++)
        agreeing += links[i].minor == links[bond.count / 2].minor;
    if (2 * agreeing > bond.count)
        bond.ahead = links[bond.count / 2].minor;
    return bond;
}

static Pace leader_of(const Pace *paces, uint32_t member)
{
    Pace pace = {.leader = member};
    for (; paces[pace.leader].leader != pace.leader; pace.leader = paces[pace.leader].leader)
        pace.ahead += paces[pace.leader].ahead;
    return pace;
}

/* A delay that travels down a chain can make distant devices end together round after round. They
 * are then in different rounds, by the count of the nearer ones between them, which come first. */
static bool keeps_pace(Pace *paces, const Bond *bond, uint32_t distance, uint32_t *reach)
{
    Pace low = leader_of(paces, bond->low);
    Pace high = leader_of(paces, bond->high);
    int64_t ahead = bond->ahead - low.ahead + high.ahead; /* one leader of the other */
    if (low.leader == high.leader)
        return ahead == 0 || distance <= *reach;
    bool low_leads = paces[low.leader].followers > paces[high.leader].followers;
    Pace *leader = &paces[low_leads ? low.leader : high.leader];
    Pace *follower = &paces[low_leads ? high.leader : low.leader];
    leader->followers += follower->followers + 1;
    *follower = (Pace){leader->leader, 0, low_leads ? -ahead : ahead};
    *reach = distance;
    return true;
}

static void pair(Search *search, uint32_t one, uint32_t other)
{
    g_array_append_vals(search->partners, &(OrrPartners){one, other}, 1);
}

/* Neighbours in lockstep are partners in every round, whoever came last. */
static void pair_every_round(Search *search, const Bond *bond)
{
    const OrrPool *pool = search->pool;
    const OrrPoolMember *low = &pool->members[bond->low];
    const OrrPoolMember *high = &pool->members[bond->high];
    for (int64_t i = MAX(0, bond->ahead); i < low->count && i - bond->ahead < high->count; i++) {
        uint32_t one = low->kernels[i];
        uint32_t other = high->kernels[i - bond->ahead];
        if (orr_match_overlaps(pool->kernels[one].span, pool->kernels[other].span))
            pair(search, one, other);
    }
}

/* Believes a bond's links or not. Returns how many it believes that are releases. */
static uint32_t judge(Search *search, const Bond *bond, bool often, bool believed)
{
    const OrrPool *pool = search->pool;
    uint32_t releases = 0;
    for (const OrrSortKey *link = bond->links; link < bond->links + bond->count; link++) {
        const OrrPoolKernel *low = &pool->kernels[link->id];
        const OrrPoolKernel *high =
            orr_pool_nth(pool, bond->high, (uint32_t)(low->nth - link->minor));
        bool holds = believed && (bond->ahead == ORR_NULL || link->minor == bond->ahead);
        bool released = low->party != high->party;
        /* An all-to-all is a party of devices that are no neighbours, but it recurs. */
        bool recurs = !often && search->parties[low->party].repeats >
                                    MAX(1, pool->members[bond->low].count / NEIGHBOURLY);
        const OrrPoolKernel *waiter = low->span.start_ns < high->span.start_ns ? low : high;
        search->leaves[waiter - pool->kernels] |= holds ? released : !recurs;
        releases += holds && released;
        if (holds && bond->ahead == ORR_NULL)
            pair(search, link->id, (uint32_t)(high - pool->kernels));
    }
    if (believed && bond->ahead != ORR_NULL)
        pair_every_round(search, bond);
    return releases;
}

/* Returns whether releases are common, and so whether the program batches at all. */
static bool judge_bonds(Search *search)
{
    const OrrPool *pool = search->pool;
    g_autofree OrrSortKey *order = g_new(OrrSortKey, search->links->len);
    size_t count = 0;
    for (guint first = 0; first < search->links->len;) {
        Bond bond = bond_at(search, first);
        order[count++] =
            (OrrSortKey){distance_of(pool, bond.low, bond.high), -(int64_t)bond.count, first};
        first += bond.count;
    }
    orr_sort_keys(order, count);

    g_autofree Pace *paces = g_new(Pace, pool->member_count);
    for (uint32_t i = 0; i < pool->member_count; i++)
        paces[i] = (Pace){.leader = i};
    uint32_t reach = 0; /* the furthest apart that two had to be to bring a device in */
    uint32_t releases = 0;
    for (size_t i = 0; i < count; i++) {
        Bond bond = bond_at(search, order[i].id);
        uint32_t most = MAX(pool->members[bond.low].count, pool->members[bond.high].count);
        bool often = bond.count >= MAX(2, most / NEIGHBOURLY);
        bool believed = often && (bond.ahead == ORR_NULL ||
                                  keeps_pace(paces, &bond, (uint32_t)order[i].major, &reach));
        releases += judge(search, &bond, often, believed);
    }
    return releases > search->links->len / SELDOM;
}

GArray *orr_find_batched(OrrPool *pool)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(OrrPartners));
    if (!pool->sends || pool->member_count < 3)
        return found;
    g_autofree OrrParty *parties = orr_parties_of(pool);
    g_autofree bool *leaves = g_new0(bool, pool->count);
    g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(OrrSortKey));
    g_autoptr(GArray) partners = g_array_new(FALSE, FALSE, sizeof(OrrPartners));
    Search search = {pool, parties, typical_transfer_ns(pool, parties), links, leaves, partners};
    if (search.transfer_ns == ORR_NULL)
        return found;
    link_to_latest(&search);
    if (!judge_bonds(&search))
        return found;

    orr_pool_eject(pool, leaves);
    for (guint i = 0; i < partners->len; i++) {
        OrrPartners both = g_array_index(partners, OrrPartners, i);
        if (pool->kernels[both.one].party == pool->kernels[both.other].party)
            continue;
        pool->kernels[both.one].paired = pool->kernels[both.other].paired = true;
        g_array_append_val(found, both);
    }
    return found;
}
