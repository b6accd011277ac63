/* A cost has moved if the logarithm of its ratio, NEW over BASE, passes both a floor and some
 * standard errors. The error has two parts: what the samples of each run show, and how far the
 * other subjects of its family drift apart between the two runs. */
#include "sim/analysis/compare/judge.h"

#include "sim/analysis/compare/spread.h"

#include <math.h>

#define STANDARD_ERRORS 3.5

static const struct {
    double floor;        /* no smaller change is believed */
    double sparse_floor; /* the same, with too few steps to tell a stall from a slowdown */
    double most_drift;   /* more than this is taken for many real changes, not for noise */
    bool follows_host;
} families[ORR_FAMILY_COUNT] = {
    [ORR_FAMILY_DEVICE] = {0.04, 0.05, 0.01, false},
    [ORR_FAMILY_LINK] = {0.08, 0.25, 0.05, true},
    [ORR_FAMILY_HOST] = {0.10, 0.50, 0.12, true},
    [ORR_FAMILY_LAG] = {0.50, 1.00, 0.25, true},
};

#define FEWEST_FOR_HOST_FACTOR 3 /* subjects */
#define FEWEST_FOR_DRIFT 8

/* Where a work's count changes, its cost is a mean of other things, and a wide spread among those
 * is no reason to take BASE's. */
#define MOST_ERROR_IF_RECOUNTED 0.05

/* The time per step of some work in one run. */
typedef struct {
    double count;
    double total_ns;
    double variance; /* of the total */
} Side;

/* The work of one key, in both runs. */
typedef struct {
    Side sides[ORR_RUNS];
    OrrId finding;
    double factor; /* on NEW's costs */
} Pair;

/* What is usual for one rank. */
typedef struct {
    double host_shift; /* a logarithm, as are all shifts */
    double drifts[ORR_FAMILY_COUNT];
} Climate;

typedef struct {
    const OrrProfile *profiles[ORR_RUNS];
    OrrJudgement *judgement;
    GArray *pairs;          /* Pair, from 1 */
    OrrId *pair_of;         /* by NEW's work */
    Side (*sums)[ORR_RUNS]; /* by finding: its matched work, as often as NEW does it */
    Climate *climates;      /* by finding */
    bool exact;             /* neither run has noise */
    bool sparse;
} Judge;

uint64_t orr_subject_key(const OrrProfile *profile, const OrrSubject *subject)
{
    uint64_t key = orr_hash_mix(subject->kind, orr_names_hash(profile->names, subject->name));
    return orr_hash_mix(key, orr_names_hash(profile->names, subject->under));
}

static OrrId find_finding(Judge *judge, OrrKeys *subjects, const OrrProfile *profile, OrrId id)
{
    const OrrSubject *subject = orr_profile_subject(profile, id);
    OrrId finding = orr_keys_add(
        subjects, orr_hash_mix(orr_subject_key(profile, subject), (uint64_t)subject->rank));
    if (finding == judge->judgement->findings->len)
        g_array_append_vals(judge->judgement->findings, &(OrrFinding){profile, .subject = *subject},
                            1);
    return finding;
}

static GArray *list_identities(const OrrProfile *profile)
{
    GArray *identities = g_array_new(FALSE, FALSE, sizeof(OrrIdentity));
    for (OrrId id = 0; id < profile->works->len; id++)
        g_array_append_val(identities, orr_profile_work(profile, id)->identity);
    return identities;
}

static void pair_works(Judge *judge)
{
    g_autoptr(GArray) of_base = list_identities(judge->profiles[ORR_BASE]);
    g_autoptr(GArray) of_new = list_identities(judge->profiles[ORR_NEW]);
    uint64_t *keys[ORR_RUNS];
    orr_match((GArray *[]){of_base, of_new}, keys);
    g_auto(OrrKeys) pairs = {0};
    g_auto(OrrKeys) subjects = {0};
    for (size_t run = 0; run < ORR_RUNS; run++) {
        const OrrProfile *profile = judge->profiles[run];
        for (OrrId id = 1; id < profile->works->len; id++) {
            const OrrWork *work = orr_profile_work(profile, id);
            OrrId index = orr_keys_add(&pairs, keys[run][id]);
            if (index == judge->pairs->len) {
                Pair first = {.finding = find_finding(judge, &subjects, profile, work->subject)};
                g_array_append_val(judge->pairs, first);
            }
            Pair *pair = &g_array_index(judge->pairs, Pair, index);
            double total_ns = work->count * work->cost_ns;
            pair->sides[run].count += work->count;
            pair->sides[run].total_ns += total_ns;
            pair->sides[run].variance += pow(total_ns * work->error, 2);
            if (work->counted)
                orr_judgement_finding(judge->judgement, pair->finding)->count[run] += work->count;
            if (run == ORR_NEW)
                judge->pair_of[id] = index;
        }
        g_free(keys[run]);
    }
}

static bool is_matched(const Pair *pair)
{
    return pair->sides[ORR_BASE].count > 0 && pair->sides[ORR_NEW].count > 0;
}

/* Adds both sides of a matched pair, each as often as NEW does it. */
static void add_pair(Side sums[ORR_RUNS], const Pair *pair)
{
    double recount = pair->sides[ORR_NEW].count / pair->sides[ORR_BASE].count;
    for (size_t run = 0; run < ORR_RUNS; run++) {
        const Side *side = &pair->sides[run];
        double weight = run == ORR_BASE ? recount : 1;
        double variance = side->variance;
        if (fabs(log(recount)) > log(1.25))
            variance = MIN(variance, pow(MOST_ERROR_IF_RECOUNTED * side->total_ns, 2));
        sums[run].count += weight * side->count;
        sums[run].total_ns += weight * side->total_ns;
        sums[run].variance += weight * weight * variance;
    }
}

/* A coarse clock rounds short costs to nothing, so each counts as a little more than it is. */
static double padded_ns(const Judge *judge, const Side *side)
{
    return side->total_ns + side->count * (judge->exact ? 1e-3 : 100);
}

static double shift_of(const Judge *judge, const Side sides[ORR_RUNS])
{
    return log(padded_ns(judge, &sides[ORR_NEW]) / padded_ns(judge, &sides[ORR_BASE]));
}

static double shift_variance(const Judge *judge, const Side sides[ORR_RUNS])
{
    return sides[ORR_BASE].variance / pow(padded_ns(judge, &sides[ORR_BASE]), 2) +
           sides[ORR_NEW].variance / pow(padded_ns(judge, &sides[ORR_NEW]), 2);
}

static OrrFamily family_of(const Judge *judge, OrrId finding)
{
    return orr_subject_kinds[orr_judgement_finding(judge->judgement, finding)->subject.kind].family;
}

/* Each subject has one vote, however long it takes: else a slow data loader would be the host. */
static Climate find_climate(const Judge *judge, const OrrSortKey *findings, size_t count)
{
    const double unit = 1e-9; /* medians are taken of integers */
    g_autofree int64_t *shifts = g_new(int64_t, count);
    g_autofree int64_t *errors = g_new(int64_t, count);
    Climate climate = {.host_shift = NAN};
    for (OrrFamily family = 0; family < ORR_FAMILY_COUNT && !judge->exact; family++) {
        size_t votes = 0;
        for (size_t i = 0; i < count; i++) {
            const Side *sums = judge->sums[findings[i].id];
            if (family_of(judge, findings[i].id) != family || sums[ORR_BASE].total_ns < 1 ||
                sums[ORR_NEW].total_ns < 1)
                continue;
            shifts[votes] = llround(shift_of(judge, sums) / unit);
            errors[votes++] = llround(MIN(sqrt(shift_variance(judge, sums)), 1) / unit);
        }
        OrrSpread spread = orr_spread_of(shifts, votes);
        if (family == ORR_FAMILY_HOST && votes >= FEWEST_FOR_HOST_FACTOR)
            climate.host_shift = spread.median * unit;
        if (votes < FEWEST_FOR_DRIFT)
            continue;
        double beyond = pow(spread.deviation, 2) - pow((double)orr_median_of(errors, votes), 2);
        climate.drifts[family] = MIN(sqrt(MAX(beyond, 0)) * unit, families[family].most_drift);
    }
    return climate;
}

static void find_climates(Judge *judge)
{
    OrrJudgement *judgement = judge->judgement;
    size_t count = judgement->findings->len - 1;
    g_autofree OrrSortKey *by_rank = g_new(OrrSortKey, count + 1);
    for (OrrId id = 1; id <= count; id++)
        by_rank[id - 1] = (OrrSortKey){orr_judgement_finding(judgement, id)->subject.rank, id, id};
    orr_sort_keys(by_rank, count);

    double shifts = 0, ranks = 0;
    for (size_t next = 0; next < count;) {
        size_t end = orr_sort_find(by_rank, count, by_rank[next].major + 1);
        Climate climate = find_climate(judge, by_rank + next, end - next);
        if (isnan(climate.host_shift))
            climate.host_shift = 0;
        else
            ranks++;
        shifts += climate.host_shift;
        for (; next < end; next++)
            judge->climates[by_rank[next].id] = climate;
    }
    judgement->host_factor = ranks > 0 ? exp(shifts / ranks) : NAN;
}

/* Whether matched work moved; if so, `out_excused` is the part of its shift that the host's pace
 * explains. A sleep or a disk keeps its speed on a slower host, so any shift from none to the
 * host's is excused. */
static bool has_moved(const Judge *judge, OrrId finding, const Side sides[ORR_RUNS],
                      double *out_excused)
{
    OrrFamily family = family_of(judge, finding);
    const Climate *climate = &judge->climates[finding];
    double shift = shift_of(judge, sides);
    double host = families[family].follows_host ? climate->host_shift : 0;
    *out_excused = CLAMP(shift, MIN(host, 0), MAX(host, 0));
    if (judge->exact)
        return fabs(shift) > 1e-9;
    double error = sqrt(shift_variance(judge, sides) + pow(climate->drifts[family], 2));
    double floor = judge->sparse ? families[family].sparse_floor : families[family].floor;
    return fabs(shift - *out_excused) > MAX(log1p(floor), STANDARD_ERRORS * error);
}

static double mean_ns(const Side *side)
{
    return side->total_ns / side->count;
}

/* Sets its factor, or NAN where it is to take BASE's cost. Work moves with its subject or alone. */
static void judge_pair(const Judge *judge, Pair *pair)
{
    OrrFinding *finding = orr_judgement_finding(judge->judgement, pair->finding);
    bool on_host = family_of(judge, pair->finding) == ORR_FAMILY_HOST;
    double excused = on_host ? judge->climates[pair->finding].host_shift : 0;
    Side own[ORR_RUNS] = {0};
    finding->own_ns[ORR_BASE] += pair->sides[ORR_BASE].total_ns;
    if (is_matched(pair)) {
        add_pair(own, pair);
        if (!has_moved(judge, pair->finding, judge->sums[pair->finding], &excused) &&
            !has_moved(judge, pair->finding, own, &excused)) {
            pair->factor = NAN;
            finding->own_ns[ORR_NEW] += own[ORR_BASE].total_ns;
            return;
        }
    }
    pair->factor = exp(-excused);
    finding->own_ns[ORR_NEW] += pair->factor * pair->sides[ORR_NEW].total_ns;
    for (size_t run = 0; run < ORR_RUNS; run++)
        finding->moved_ns[run] += own[run].total_ns;
}

static void retime_works(const Judge *judge)
{
    const OrrProfile *new = judge->profiles[ORR_NEW];
    for (OrrId id = 1; id < new->works->len; id++) {
        const Pair *pair = &g_array_index(judge->pairs, Pair, judge->pair_of[id]);
        double cost_ns = orr_profile_work(new, id)->cost_ns;
        OrrRetiming retiming = {cost_ns * pair->factor, .factor = pair->factor};
        if (isnan(pair->factor)) {
            double new_ns = mean_ns(&pair->sides[ORR_NEW]);
            double share = new_ns > 0 ? cost_ns / new_ns : 1;
            retiming = (OrrRetiming){share * mean_ns(&pair->sides[ORR_BASE]), .factor = 1};
        }
        judge->judgement->retimings[id] = retiming;
        judge->judgement->finding_of[id] = pair->finding;
    }
}

static double find_matched_share(const Judge *judge)
{
    double share = 0;
    for (size_t run = 0; run < ORR_RUNS; run++) {
        double all_ns = 0, matched_ns = 0;
        for (guint i = 1; i < judge->pairs->len; i++) {
            const Pair *pair = &g_array_index(judge->pairs, Pair, i);
            if (family_of(judge, pair->finding) > ORR_FAMILY_LINK)
                continue;
            all_ns += padded_ns(judge, &pair->sides[run]);
            matched_ns += is_matched(pair) ? padded_ns(judge, &pair->sides[run]) : 0;
        }
        share = all_ns > 0 ? MAX(share, matched_ns / all_ns) : share;
    }
    return share;
}

OrrJudgement *orr_judge(const OrrProfile *base, const OrrProfile *new)
{
    OrrJudgement *judgement = g_new(OrrJudgement, 1);
    *judgement = (OrrJudgement){
        .findings = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(OrrFinding)), 1),
        .finding_of = g_new0(OrrId, new->works->len),
        .retimings = g_new0(OrrRetiming, new->works->len),
    };
    g_autoptr(GArray) pairs = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Pair)), 1);
    g_autofree OrrId *pair_of = g_new0(OrrId, new->works->len);
    Judge judge = {{base, new},
                   judgement,
                   pairs,
                   pair_of,
                   .exact = base->simulated && new->simulated,
                   .sparse = MIN(base->steps, new->steps) < ORR_ENOUGH_STEPS};
    pair_works(&judge);

    g_autofree void *sums = judge.sums = g_malloc0_n(judgement->findings->len, sizeof *judge.sums);
    g_autofree void *climates = judge.climates = g_new0(Climate, judgement->findings->len);
    for (guint i = 1; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        if (is_matched(pair))
            add_pair(judge.sums[pair->finding], pair);
    }
    find_climates(&judge);
    for (guint i = 1; i < pairs->len; i++)
        judge_pair(&judge, &g_array_index(pairs, Pair, i));
    retime_works(&judge);
    judgement->matched_share = find_matched_share(&judge);
    return judgement;
}

void orr_judgement_free(OrrJudgement *judgement)
{
    if (!judgement)
        return;
    g_array_unref(judgement->findings);
    g_free(judgement->finding_of);
    g_free(judgement->retimings);
    g_free(judgement);
}
