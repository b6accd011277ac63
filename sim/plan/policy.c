/* Checking a plan's policy (F9, H1). */
#include "sim/plan/policy.h"

#define DEFAULT_SEQUENCES 64
#define DEFAULT_MAX_PROGRAMS 1024
#define MAX_LANES 1024

static orr_status check_admission(const orr_admission *admission, const orr_device_info *device,
                                  OrrProblem *problem)
{
    ORR_TRY(orr_require_input(admission, sizeof *admission, "`admission`", problem));
    const struct {
        const char *name;
        uint64_t value;
    } limits[] = {
        {"capacity_bytes", admission->capacity_bytes}, {"sequences", admission->sequences},
        {"queue_depth", admission->queue_depth},       {"step_tokens", admission->step_tokens},
        {"cancel_steps", admission->cancel_steps},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        if (!limits[i].value)
            return ORR_REFUSE(problem, ORR_INVALID, "admission: `%s` is 0; give it a limit",
                              limits[i].name);
    if (admission->reserve_bytes >= admission->capacity_bytes)
        return ORR_REFUSE(problem, ORR_INVALID,
                          "admission: `reserve_bytes` leaves nothing; keep it below the capacity");
    if (admission->capacity_bytes > device->memory_bytes)
        return ORR_REFUSE(problem, ORR_INVALID,
                          "admission: `capacity_bytes` is above the %" G_GUINT64_FORMAT
                          " bytes of '%s'; lower it",
                          device->memory_bytes, device->id);
    return ORR_OK;
}

static bool covers(orr_bucket bucket, orr_bucket size)
{
    return bucket.sequences >= size.sequences && bucket.tokens >= size.tokens &&
           bucket.pages >= size.pages;
}

static orr_status check_reuse(const orr_reuse *reuse, OrrProblem *problem)
{
    ORR_TRY(orr_require_input(reuse, sizeof *reuse, "`reuse`", problem));
    ORR_TRY(orr_require_list(reuse->buckets, reuse->bucket_count, "`buckets`", problem));
    if (reuse->lanes == 0 || reuse->lanes > MAX_LANES)
        return ORR_REFUSE(problem, ORR_INVALID, "reuse: `lanes` is %u; give 1 to %d", reuse->lanes,
                          MAX_LANES);
    if (reuse->bucket_count == 0)
        return ORR_REFUSE(problem, ORR_INVALID, "reuse: there are no `buckets`; give at least one");
    for (size_t i = 0; i < reuse->bucket_count; i++) {
        const orr_bucket *bucket = &reuse->buckets[i];
        if (!covers(*bucket, (orr_bucket){1, 1, 1}))
            return ORR_REFUSE(problem, ORR_INVALID,
                              "reuse: bucket %zu has a 0; give sequences, tokens and pages", i);
        if (i > 0 && (!covers(*bucket, bucket[-1]) || covers(bucket[-1], *bucket)))
            return ORR_REFUSE(problem, ORR_INVALID,
                              "reuse: bucket %zu does not extend the one before; make it larger in "
                              "one respect, and smaller in none",
                              i);
    }
    return ORR_OK;
}

static orr_status check_profiles(const orr_policy *policy, OrrProblem *problem)
{
    ORR_TRY(orr_require_list(policy->profiles, policy->profile_count, "`profiles`", problem));
    for (size_t i = 0; i < policy->profile_count; i++) {
        orr_profile profile = policy->profiles[i];
        ORR_TRY(orr_require_enum(profile.storage, ORR_BLOCKS_PAGED, "`storage`", problem));
        if ((profile.storage == ORR_ARENA_CONTIGUOUS) != (profile.block_bytes == 0) ||
            profile.block_bytes & (profile.block_bytes - 1))
            return ORR_REFUSE(problem, ORR_INVALID,
                              "profile %zu: make `block_bytes` a power of two, or 0 for an arena",
                              i);
    }
    return ORR_OK;
}

static const orr_profile *paged_first(const orr_device_info *device, OrrCopies *copies)
{
    orr_profile *profiles = ORR_COPIES_NEW(copies, orr_profile, device->profile_count);
    size_t count = 0;
    for (int paged = 1; paged >= 0; paged--)
        for (size_t i = 0; i < device->profile_count; i++)
            if ((device->profiles[i].storage == ORR_BLOCKS_PAGED) == paged)
                profiles[count++] = device->profiles[i];
    return profiles;
}

orr_status orr_policy_read(const orr_policy *policy, const orr_device_info *device,
                           OrrCopies *copies, OrrPolicy *out_policy, OrrProblem *problem)
{
    static const orr_policy defaults = {0};
    policy = policy ? policy : &defaults;
    ORR_TRY(orr_require_input(policy, sizeof *policy, "`policy`", problem));
    ORR_TRY(check_profiles(policy, problem));

    OrrPolicy copy = {.admission.sequences =
                          policy->sequences ? policy->sequences : DEFAULT_SEQUENCES,
                      .admission.cancel_steps = 1,
                      .admission.step_tokens = UINT32_MAX,
                      .reuse.lanes = 1};
    if (policy->admission) {
        ORR_TRY(check_admission(policy->admission, device, problem));
        copy.admits = true;
        copy.admission = *policy->admission;
    }
    if (policy->reuse) {
        ORR_TRY(check_reuse(policy->reuse, problem));
        copy.reuse = *policy->reuse;
        copy.reuse.buckets = orr_copies_bytes(copies, copy.reuse.buckets,
                                              copy.reuse.bucket_count * sizeof(orr_bucket));
        if (!copy.reuse.max_programs)
            copy.reuse.max_programs = DEFAULT_MAX_PROGRAMS;
    }
    copy.profile_count = policy->profile_count ? policy->profile_count : device->profile_count;
    copy.profiles = policy->profile_count
                        ? orr_copies_bytes(copies, policy->profiles,
                                           policy->profile_count * sizeof(orr_profile))
                        : paged_first(device, copies);
    *out_policy = copy;
    return ORR_OK;
}

int32_t orr_policy_bucket(const OrrPolicy *policy, orr_bucket size)
{
    for (size_t i = 0; i < policy->reuse.bucket_count; i++)
        if (covers(policy->reuse.buckets[i], size))
            return (int32_t)i;
    return -1;
}
