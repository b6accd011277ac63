/* Choosing a node's provider (M3). Each test gives what the provider lacks, or NULL. */
#include "sim/plan/setup.h"

#include <string.h>

static char *contract_mismatch(const OrrProvider *provider, const OrrDemand *demand)
{
    const orr_operation *has = &provider->operation.declared;
    const orr_operation *wanted = &demand->operation->declared;
    if (strcmp(provider->operation.fingerprint, demand->operation->fingerprint) != 0)
        return g_strdup("was written for another fingerprint of it");
    if (has->major != wanted->major || has->minor < wanted->minor)
        return g_strdup_printf("has version %u.%u, where %u.%u or a later minor is required",
                               has->major, has->minor, wanted->major, wanted->minor);
    if (demand->exact_replay && !provider->declared.exact_replay)
        return g_strdup("does not promise `exact_replay`, which the policy demands");
    return NULL;
}

static char *device_mismatch(const orr_provider *provider, const orr_device_info *device)
{
    if (provider->device && strcmp(provider->device, device->id) != 0)
        return g_strdup_printf("is for the device '%.200s'", provider->device);
    for (const char *const *needed = provider->capabilities; needed && *needed; needed++)
        if (!g_strv_contains(device->capabilities, *needed))
            return g_strdup_printf("needs the capability '%.200s'", *needed);
    return NULL;
}

static bool has_part(const OrrDemand *demand, const char *name)
{
    for (size_t i = 0; i < demand->weight_count; i++)
        for (size_t k = 0; k < demand->weights[i]->part_count; k++)
            if (strcmp(demand->weights[i]->parts[k].name, name) == 0)
                return true;
    return false;
}

static char *weight_mismatch(const orr_provider *provider, const OrrDemand *demand)
{
    for (size_t i = 0; provider->weight_formats && i < demand->weight_count; i++)
        if (!g_strv_contains(provider->weight_formats, demand->weights[i]->format))
            return g_strdup_printf("does not take the weight format '%.200s'",
                                   demand->weights[i]->format);
    for (const char *const *part = provider->required_parts; part && *part; part++)
        if (!has_part(demand, *part))
            return g_strdup_printf("needs a weight with the part '%.200s'", *part);
    return NULL;
}

static bool has_profile(const orr_profile *profiles, size_t count, orr_profile profile)
{
    for (size_t i = 0; i < count; i++)
        if (profiles[i].storage == profile.storage &&
            profiles[i].block_bytes == profile.block_bytes)
            return true;
    return false;
}

static char *profile_mismatch(const orr_provider *provider, const orr_device_info *device,
                              const OrrDemand *demand, orr_profile *out_profile)
{
    for (size_t i = 0; i < demand->profile_count; i++) {
        *out_profile = demand->profiles[i];
        if (has_profile(device->profiles, device->profile_count, *out_profile) &&
            (!provider->profile_count ||
             has_profile(provider->profiles, provider->profile_count, *out_profile)))
            return NULL;
    }
    return g_strdup("shares no storage profile with the policy and the device");
}

orr_status orr_setup_choose(const OrrSetup *setup, const OrrDemand *demand,
                            const OrrProvider **out_provider, orr_profile *out_profile,
                            OrrProblem *problem)
{
    const char *operation = demand->operation->declared.id;
    g_autoptr(GString) reasons = g_string_new(NULL);
    for (size_t i = 0; i < setup->provider_count; i++) {
        const OrrProvider *provider = &setup->providers[i];
        if (strcmp(provider->operation.declared.id, operation) != 0)
            continue;
        g_autofree char *reason = contract_mismatch(provider, demand);
        if (!reason)
            reason = device_mismatch(&provider->declared, &setup->device);
        if (!reason)
            reason = weight_mismatch(&provider->declared, demand);
        if (!reason)
            reason = profile_mismatch(&provider->declared, &setup->device, demand, out_profile);
        if (!reason) {
            *out_provider = provider;
            return ORR_OK;
        }
        g_string_append_printf(reasons, "; '%s' %s", provider->declared.id, reason);
    }
    return ORR_REFUSE(
        problem, ORR_PLAN,
        "engine '%s' has no provider for the operation '%s'%s; add one that fits to its options",
        setup->name, operation, reasons->str);
}
