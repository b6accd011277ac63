/* Pairs the work of two profiles, and gives each of NEW's the cost that it is to be replayed with.
 */
#include "sim/analysis/compare/judge.h"

#include "sim/analysis/compare/noise.h"

#include <math.h>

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
    double cost_ns; /* that NEW's samples are to take, on average */
} Pair;

/* All the work of one subject. */
typedef struct {
    Side matched[ORR_RUNS]; /* as often as NEW does it */
    Side left[ORR_RUNS];    /* what only that run does */
} Sums;

typedef struct {
    const OrrProfile *profiles[ORR_RUNS];
    OrrJudgement *judgement;
    GArray *pairs;    /* Pair, from 1 */
    OrrId *pair_of;   /* by NEW's work */
    Sums *sums;       /* by finding */
    OrrNoise *noises; /* by finding */
    bool exact;       /* neither run has noise */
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

static OrrShift shift_of(const Judge *judge, const Side sides[ORR_RUNS])
{
    if (sides[ORR_BASE].count == 0)
        return (OrrShift){0};
    double base_ns = padded_ns(judge, &sides[ORR_BASE]), new_ns = padded_ns(judge, &sides[ORR_NEW]);
    return (OrrShift){log(new_ns / base_ns), sqrt(sides[ORR_BASE].variance / pow(base_ns, 2) +
                                                  sides[ORR_NEW].variance / pow(new_ns, 2))};
}

static OrrFamily family_of(const Judge *judge, OrrId finding)
{
    return orr_subject_kinds[orr_judgement_finding(judge->judgement, finding)->subject.kind].family;
}

static void find_noise(Judge *judge)
{
    OrrJudgement *judgement = judge->judgement;
    bool sparse =
        MIN(judge->profiles[ORR_BASE]->steps, judge->profiles[ORR_NEW]->steps) < ORR_ENOUGH_STEPS;
    for (OrrId id = 1; id < judgement->findings->len; id++) {
        const OrrFinding *finding = orr_judgement_finding(judgement, id);
        const Side *matched = judge->sums[id].matched;
        judge->noises[id] =
            (OrrNoise){.family = family_of(judge, id),
                       .rank = finding->subject.rank,
                       .phase = orr_names_hash(finding->profile->names, finding->subject.phase),
                       .shift = shift_of(judge, matched),
                       .votes = !judge->exact && matched[ORR_BASE].total_ns >= 1 &&
                                matched[ORR_NEW].total_ns >= 1,
                       .sparse = sparse};
    }
    judgement->host_factor = exp(orr_noise_survey(judge->noises + 1, judgement->findings->len - 1));
}

static bool has_moved(const Judge *judge, OrrId finding, OrrShift shift)
{
    return judge->exact ? fabs(shift.amount) > 1e-9
                        : orr_noise_exceeded(&judge->noises[finding], shift);
}

static double mean_ns(const Side *side)
{
    return side->count > 0 ? side->total_ns / side->count : 0;
}

/* Work moves with its phase, with its subject, or alone. */
static double judge_matched(const Judge *judge, const Pair *pair)
{
    const OrrNoise *noise = &judge->noises[pair->finding];
    Side own[ORR_RUNS] = {0};
    add_pair(own, pair);
    OrrShift shift = shift_of(judge, own);
    if (!noise->phase_moved && !has_moved(judge, pair->finding, noise->shift) &&
        !has_moved(judge, pair->finding, shift))
        return mean_ns(&pair->sides[ORR_BASE]);
    for (size_t run = 0; run < ORR_RUNS; run++)
        orr_judgement_finding(judge->judgement, pair->finding)->moved_ns[run] += own[run].total_ns;
    return exp(-orr_noise_excused(noise, shift.amount)) * mean_ns(&pair->sides[ORR_NEW]);
}

/* The factor that brings a cost of NEW's to the pace of BASE's host. */
static double pace_of_base(const Judge *judge, OrrId finding)
{
    return family_of(judge, finding) == ORR_FAMILY_HOST ? exp(-judge->noises[finding].host_shift)
                                                        : 1;
}

/* New work keeps its own cost, at BASE's pace if it is the host's. But host time and lags are often
 * only cut up differently in two runs, so a subject's leftovers are first tried as a whole. */
static double judge_unmatched(const Judge *judge, const Pair *pair)
{
    const Side *left = judge->sums[pair->finding].left;
    OrrFamily family = family_of(judge, pair->finding);
    double cost_ns = mean_ns(&pair->sides[ORR_NEW]);
    if (family >= ORR_FAMILY_HOST && left[ORR_BASE].total_ns > 0 && left[ORR_NEW].total_ns > 0 &&
        !has_moved(judge, pair->finding, shift_of(judge, left)))
        return cost_ns * left[ORR_BASE].total_ns / left[ORR_NEW].total_ns;
    return pace_of_base(judge, pair->finding) * cost_ns;
}

static void judge_pair(const Judge *judge, Pair *pair)
{
    OrrFinding *finding = orr_judgement_finding(judge->judgement, pair->finding);
    if (pair->sides[ORR_NEW].count > 0)
        pair->cost_ns =
            is_matched(pair) ? judge_matched(judge, pair) : judge_unmatched(judge, pair);
    finding->own_ns[ORR_BASE] += pair->sides[ORR_BASE].total_ns;
    finding->own_ns[ORR_NEW] += pair->sides[ORR_NEW].count * pair->cost_ns;
    if (!is_matched(pair))
        finding->unmatched_ns += pair->sides[ORR_NEW].count * pair->cost_ns;
}

static void sum_pair(Sums *sums, const Pair *pair)
{
    if (is_matched(pair))
        add_pair(sums->matched, pair);
    for (size_t run = 0; run < ORR_RUNS && !is_matched(pair); run++) {
        sums->left[run].count = 1;
        sums->left[run].total_ns += pair->sides[run].total_ns;
        sums->left[run].variance += pair->sides[run].variance;
    }
}

static void retime_works(const Judge *judge)
{
    const OrrProfile *new = judge->profiles[ORR_NEW];
    for (OrrId id = 1; id < new->works->len; id++) {
        const Pair *pair = &g_array_index(judge->pairs, Pair, judge->pair_of[id]);
        double cost_ns = orr_profile_work(new, id)->cost_ns;
        double new_ns = mean_ns(&pair->sides[ORR_NEW]);
        judge->judgement->retimings[id] = (OrrRetiming){
            .cost_ns = new_ns > 0 ? pair->cost_ns * (cost_ns / new_ns) : pair->cost_ns,
            .factor = pace_of_base(judge, pair->finding)};
        judge->judgement->finding_of[id] = pair->finding;
        judge->judgement->matched[id] = is_matched(pair);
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
        .matched = g_new0(bool, new->works->len),
        .retimings = g_new0(OrrRetiming, new->works->len),
    };
    g_autoptr(GArray) pairs = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Pair)), 1);
    g_autofree OrrId *pair_of = g_new0(OrrId, new->works->len);
    Judge judge = {
        {base, new}, judgement, pairs, pair_of, .exact = base->simulated && new->simulated};
    pair_works(&judge);

    g_autofree void *sums = judge.sums = g_new0(Sums, judgement->findings->len);
    g_autofree void *noises = judge.noises = g_new0(OrrNoise, judgement->findings->len);
    for (guint i = 1; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        sum_pair(&judge.sums[pair->finding], pair);
    }
    find_noise(&judge);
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
    g_free(judgement->matched);
    g_free(judgement->retimings);
    g_free(judgement);
}
