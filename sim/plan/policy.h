/* A checked copy of a plan's policy, with its defaults filled in. */
#pragma once

#include "sim/plan/arguments.h"

typedef struct {
    bool admits; /* whether `admission` was given; if not, it only has `sequences` */
    orr_admission admission;
    orr_reuse reuse;
    const orr_profile *profiles;
    size_t profile_count;
} OrrPolicy;

orr_status orr_policy_read(const orr_policy *policy, const orr_device_info *device,
                           OrrCopies *copies, OrrPolicy *out_policy, OrrProblem *problem);

/* The index of the smallest bucket that covers `size`, or -1 (H1). */
int32_t orr_policy_bucket(const OrrPolicy *policy, orr_bucket size);
