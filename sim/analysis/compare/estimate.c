/* Finds what each slot and each work typically takes, and how well that is known. Medians and their
 * deviations are used throughout, since a host's noise is mostly rare, long stalls. */
#include "sim/analysis/compare/spread.h"
#include "sim/analysis/compare/survey.h"

#include <math.h>

/* How much one sample is taken to vary, relative to its size, in a run that repeats nothing. */
static const double assumed_spreads[ORR_FAMILY_COUNT] = {
    [ORR_FAMILY_DEVICE] = 0.02,
    [ORR_FAMILY_LINK] = 0.1,
    [ORR_FAMILY_HOST] = 0.2,
    [ORR_FAMILY_LAG] = 0.3,
};

/* The variance of a median over that of a mean, for normal noise. */
#define MEDIAN_VARIANCE (G_PI / 2)

typedef struct {
    size_t count; /* of steady samples */
    OrrSpread spread;
} Estimate;

static OrrId work_of(const OrrSurvey *survey, OrrId slot)
{
    return g_array_index(survey->slots, OrrSlot, slot).work;
}

static OrrFamily family_of(const OrrSurvey *survey, OrrId work)
{
    return orr_profile_family(survey->profile, orr_profile_work(survey->profile, work));
}

/* Of the steady samples, by slot or by work. */
static Estimate *estimate_all(const OrrSurvey *survey, bool by_work)
{
    const OrrSample *samples = (void *)survey->samples->data;
    guint size = by_work ? survey->profile->works->len : survey->slots->len;
    Estimate *estimates = g_new0(Estimate, size);
    for (guint i = 0; i < survey->samples->len; i++)
        estimates[by_work ? work_of(survey, samples[i].slot) : samples[i].slot].count +=
            samples[i].steady;

    g_autofree size_t *ends = g_new0(size_t, size);
    for (OrrId id = 1; id < size; id++)
        ends[id] = ends[id - 1] + estimates[id - 1].count;
    g_autofree int64_t *costs_ns = g_new(int64_t, survey->samples->len + 1);
    for (guint i = 0; i < survey->samples->len; i++)
        if (samples[i].steady)
            costs_ns[ends[by_work ? work_of(survey, samples[i].slot) : samples[i].slot]++] =
                samples[i].cost_ns;

    for (OrrId id = 1; id < size; id++) {
        Estimate *estimate = &estimates[id];
        estimate->spread = orr_spread_of(costs_ns + ends[id] - estimate->count, estimate->count);
    }
    return estimates;
}

/* By family: the usual relative spread of its slots, or where steps are few, of its works. */
static void find_spreads(const OrrSurvey *survey, const Estimate *slots, double *out_spreads)
{
    bool by_work = survey->window->fewest < ORR_ENOUGH_STEPS;
    g_autofree Estimate *works = by_work ? estimate_all(survey, true) : NULL;
    const Estimate *estimates = by_work ? works : slots;
    guint size = by_work ? survey->profile->works->len : survey->slots->len;
    g_autofree int64_t *millionths = g_new(int64_t, size);
    for (OrrFamily family = 0; family < ORR_FAMILY_COUNT; family++) {
        size_t count = 0;
        for (OrrId id = 1; id < size; id++) {
            OrrSpread spread = estimates[id].spread;
            if (estimates[id].count >= 3 && spread.median > 0 &&
                family_of(survey, by_work ? id : work_of(survey, id)) == family)
                millionths[count++] = orr_time_scale(1, 1e6 * spread.deviation / spread.median);
        }
        out_spreads[family] =
            count ? (double)orr_median_of(millionths, count) / 1e6 : assumed_spreads[family];
    }
}

/* Sums over the samples of some slots, each at its slot's median. */
typedef struct {
    double count;
    double total_ns;
    double squares;  /* of the costs */
    double variance; /* of the total */
} Sums;

static void add_slot(Sums *sums, const Estimate *slot, double family_spread)
{
    double count = (double)slot->count, median = slot->spread.median;
    /* A few samples may agree by chance, so none is trusted more than its family. */
    double variance = pow(MAX(slot->spread.deviation, family_spread * median), 2);
    sums->count += count;
    sums->total_ns += count * median;
    sums->squares += count * median * median;
    sums->variance += count * variance * (count > 2 ? MEDIAN_VARIANCE : 1);
}

static void estimate_works(OrrSurvey *survey, const Estimate *slots)
{
    OrrProfile *profile = survey->profile;
    double spreads[ORR_FAMILY_COUNT];
    find_spreads(survey, slots, spreads);

    /* A slot that few steps have is no guide to the others: it may be nothing but a stall. */
    g_autofree Sums *regular = g_new0(Sums, profile->works->len);
    g_autofree Sums *all = g_new0(Sums, profile->works->len);
    for (OrrId slot = 1; slot < survey->slots->len; slot++) {
        OrrId id = work_of(survey, slot);
        if (slots[slot].count == 0)
            continue;
        add_slot(&all[id], &slots[slot], spreads[family_of(survey, id)]);
        if (2 * slots[slot].count > g_array_index(survey->steps, OrrId, id))
            add_slot(&regular[id], &slots[slot], spreads[family_of(survey, id)]);
    }

    for (OrrId id = 1; id < profile->works->len; id++) {
        Sums sums = regular[id].count > 0 ? regular[id] : all[id];
        OrrWork *work = orr_profile_work(profile, id);
        OrrId steps = g_array_index(survey->steps, OrrId, id);
        if (sums.count == 0 || steps == 0)
            continue;
        work->count = all[id].count / steps;
        work->cost_ns = sums.total_ns / sums.count;
        /* Without repeats, a stall cannot be told from a slot that always takes long. Kernels
         * seldom stall. */
        if ((steps == 1 || regular[id].count == 0) && family_of(survey, id) != ORR_FAMILY_DEVICE)
            sums.variance = MAX(sums.variance, sums.squares - sums.total_ns * work->cost_ns);
        work->error = sums.total_ns > 0 ? sqrt(sums.variance) / sums.total_ns : 0;
    }
}

void orr_survey_estimate(OrrSurvey *survey)
{
    const OrrProfile *profile = survey->profile;
    g_autofree Estimate *slots = estimate_all(survey, false);
    estimate_works(survey, slots);

    g_autofree bool *is_steady = g_new0(bool, profile->subjects->len);
    for (OrrId id = 1; id < profile->works->len; id++)
        is_steady[orr_profile_work(profile, id)->subject] |=
            orr_profile_work(profile, id)->count > 0;
    for (guint i = 0; i < survey->samples->len; i++) {
        OrrSample *sample = &g_array_index(survey->samples, OrrSample, i);
        if (slots[sample->slot].count)
            sample->cost_ns = orr_time_scale(1, slots[sample->slot].spread.median);
        else if (sample->kind == ORR_COST_DURATION && sample->step &&
                 !is_steady[orr_profile_work(profile, work_of(survey, sample->slot))->subject])
            sample->cost_ns = 0; /* a warm-up's kernel would leave the steady steps a backlog */
    }
}
