/* An interval tree of each buffer's accesses: a treap in which every site knows
 * the furthest end beneath it, so that disjoint slices of one buffer cost nothing to each other. */
#include "sim/machine/accesses.h"

#define FEWEST_SITES_TO_PRUNE 64

/* The commands of one stream on one range. */
typedef struct OrrSite Site;
struct OrrSite {
    uint64_t start;
    uint64_t end;
    uint64_t furthest_end;
    uint32_t stream;
    uint32_t priority;
    Site *children[2];
    OrrAccessor newest;
    uint32_t older_count; /* ever */
    OrrAccessor *older;   /* a ring */
};

#define RING (ORR_REMEMBERED_ACCESSES - 1)

static void free_sites(Site *site)
{
    if (!site)
        return;
    free_sites(site->children[0]);
    free_sites(site->children[1]);
    g_free(site->older);
    g_free(site);
}

void orr_accesses_clear(OrrAccesses *accesses)
{
    free_sites(accesses->roots[0]);
    free_sites(accesses->roots[1]);
    *accesses = (OrrAccesses){0};
}

static Site *refresh(Site *site)
{
    site->furthest_end = site->end;
    for (int side = 0; side < 2; side++)
        if (site->children[side])
            site->furthest_end = MAX(site->furthest_end, site->children[side]->furthest_end);
    return site;
}

static bool is_at(const Site *site, const OrrAccess *access)
{
    return site->stream == access->stream && site->start == access->start &&
           site->end == access->end;
}

/* The child under which `access` belongs. */
static int side_of(const Site *site, const OrrAccess *access)
{
    if (access->start != site->start)
        return access->start > site->start;
    return access->end != site->end ? access->end > site->end : access->stream > site->stream;
}

static Site *insert(Site *site, const OrrAccess *access, uint32_t priority)
{
    if (!site) {
        site = g_new(Site, 1);
        *site = (Site){.start = access->start,
                       .end = access->end,
                       .stream = access->stream,
                       .priority = priority,
                       .newest = access->by};
        return refresh(site);
    }
    int side = side_of(site, access);
    Site *child = site->children[side] = insert(site->children[side], access, priority);
    if (child->priority <= site->priority)
        return refresh(site);
    site->children[side] = child->children[!side];
    child->children[!side] = refresh(site);
    return refresh(child);
}

/* All of `left` precedes all of `right`. */
static Site *concatenate(Site *left, Site *right)
{
    if (!left || !right)
        return left ? left : right;
    if (left->priority > right->priority) {
        left->children[1] = concatenate(left->children[1], right);
        return refresh(left);
    }
    right->children[0] = concatenate(left, right->children[0]);
    return refresh(right);
}

/* Drops the sites that the host has seen end: nothing can race with them any more. */
static Site *prune(Site *site, const OrrId *host, uint32_t *sites)
{
    if (!site)
        return NULL;
    for (int side = 0; side < 2; side++)
        site->children[side] = prune(site->children[side], host, sites);
    if (site->newest.command > host[site->stream])
        return refresh(site);
    Site *rest = concatenate(site->children[0], site->children[1]);
    g_free(site->older);
    g_free(site);
    --*sites;
    return rest;
}

typedef struct {
    const OrrAccess *access;
    OrrKnown known;
    GArray *races;
    bool writes; /* the sites being searched */
} Search;

static void report_site(const Site *site, const Search *search)
{
    OrrId seen = MAX(search->known.host[site->stream],
                     orr_vector_clock_get(search->known.stream, site->stream));
    OrrAccess race = {site->newest, site->stream, search->writes, site->start, site->end};
    for (uint32_t age = 1; race.by.command > seen; age++) {
        g_array_append_val(search->races, race);
        if (age > MIN(site->older_count, RING))
            break;
        race.by = site->older[(site->older_count - age) % RING];
    }
}

static void search_sites(const Site *site, const Search *search)
{
    const OrrAccess *access = search->access;
    for (; site && site->furthest_end > access->start; site = site->children[1]) {
        if (site->children[0])
            search_sites(site->children[0], search);
        if (site->start >= access->end)
            return;
        if (site->end > access->start && site->stream != access->stream)
            report_site(site, search);
    }
}

/* Any mix will do that looks unrelated to the order of ranges. */
static uint32_t scramble(uint64_t number)
{
    number *= UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)((number ^ number >> 32) * UINT64_C(0xd6e8feb86659fd93) >> 32);
}

void orr_accesses_add(OrrAccesses *accesses, const OrrAccess *access, const OrrId *host)
{
    Site *site = accesses->roots[access->writes];
    while (site && !is_at(site, access))
        site = site->children[side_of(site, access)];
    if (site) {
        if (site->newest.command != access->by.command &&
            site->newest.command > host[site->stream]) {
            if (!site->older)
                site->older = g_new(OrrAccessor, RING);
            site->older[site->older_count++ % RING] = site->newest;
        }
        site->newest = access->by;
        return;
    }
    if (accesses->sites >= MAX(FEWEST_SITES_TO_PRUNE, 2 * accesses->sites_kept)) {
        for (int writes = 0; writes < 2; writes++)
            accesses->roots[writes] = prune(accesses->roots[writes], host, &accesses->sites);
        accesses->sites_kept = accesses->sites;
    }
    uint32_t priority = scramble((uint64_t)access->by.command << 32 | accesses->sites++);
    accesses->roots[access->writes] = insert(accesses->roots[access->writes], access, priority);
}

void orr_accesses_search(const OrrAccesses *accesses, const OrrAccess *access, OrrKnown known,
                         GArray *races)
{
    search_sites(accesses->roots[true], &(Search){access, known, races, true});
    if (access->writes)
        search_sites(accesses->roots[false], &(Search){access, known, races, false});
}
