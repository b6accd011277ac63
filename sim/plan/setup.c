/* Checking and copying an engine's options. */
#include "sim/plan/setup.h"

#include <string.h>

const char *const orr_workspace_words[ORR_WORKSPACE_KINDS] = {"scratch", "binding", "persistent"};

static orr_status check_workspace(orr_workspace *workspace, OrrWorkspaceKind kind, orr_need need,
                                  OrrProblem *problem)
{
    if (need == (workspace ? ORR_FORBIDDEN : ORR_REQUIRED))
        return ORR_REFUSE(problem, ORR_PLAN, "its operation %s",
                          workspace ? "forbids one; leave it out" : "requires one; give its size");
    if (!workspace)
        return ORR_OK;
    if (!workspace->fixed_bytes && !workspace->sequence_bytes && !workspace->token_bytes)
        return ORR_REFUSE(problem, ORR_PLAN, "its size is 0; give one, or leave it out");
    if (kind != ORR_WORKSPACE_SCRATCH && (workspace->zeroed || workspace->unstable))
        return ORR_REFUSE(problem, ORR_PLAN,
                          "only scratch can be `zeroed` or `unstable`; clear them");
    return orr_require_alignment(&workspace->alignment, problem);
}

static orr_status read_workspaces(OrrProvider *provider, OrrCopies *copies, OrrProblem *problem)
{
    const orr_operation *operation = &provider->operation.declared;
    const orr_need needs[] = {operation->scratch, operation->binding, operation->persistent};
    const orr_workspace **given[] = {&provider->declared.scratch, &provider->declared.binding,
                                     &provider->declared.persistent};
    for (OrrWorkspaceKind kind = 0; kind < ORR_WORKSPACE_KINDS; kind++) {
        orr_workspace *copy = orr_copies_bytes(copies, *given[kind], sizeof *copy);
        provider->workspaces[kind] = *given[kind] = copy;
        ORR_TRY(orr_within("workspace", orr_workspace_words[kind],
                           check_workspace(copy, kind, needs[kind], problem), problem));
    }
    return ORR_OK;
}

/* Makes `provider->declared`, which still points into the caller's memory, its own. */
static orr_status adopt_provider(OrrProvider *provider, OrrCopies *copies, OrrProblem *problem)
{
    orr_provider *own = &provider->declared;
    ORR_TRY(orr_operation_read(own->operation, copies, &provider->operation, problem));
    ORR_TRY(orr_require_list(own->profiles, own->profile_count, "`profiles`", problem));
    ORR_TRY(orr_require_enum(own->kind, ORR_NODE_BOUNDARY, "`kind`", problem));
    if (own->encode_ns < 0)
        return ORR_REFUSE(problem, ORR_INVALID, "`encode_ns` is negative; give a duration");
    own->id = orr_copies_text(copies, own->id);
    own->operation = &provider->operation.declared;
    own->kernel = own->kernel ? orr_copies_text(copies, own->kernel) : own->id;
    own->counts = orr_copies_bytes(copies, own->counts, sizeof *own->counts);
    own->device = orr_copies_text(copies, own->device);
    own->capabilities = orr_copies_list(copies, own->capabilities);
    own->weight_formats = orr_copies_list(copies, own->weight_formats);
    own->required_parts = orr_copies_list(copies, own->required_parts);
    own->profiles =
        orr_copies_bytes(copies, own->profiles, own->profile_count * sizeof *own->profiles);
    return read_workspaces(provider, copies, problem);
}

static orr_status read_providers(OrrSetup *setup, const orr_engine_options *options,
                                 OrrProblem *problem)
{
    ORR_TRY(orr_require_list(options->providers, options->provider_count, "`providers`", problem));
    setup->provider_count = options->provider_count;
    setup->providers = ORR_COPIES_NEW(setup->copies, OrrProvider, setup->provider_count);
    for (size_t i = 0; i < setup->provider_count; i++) {
        OrrProvider *provider = &setup->providers[i];
        ORR_TRY(orr_require_item(options->providers, i, &provider->declared, sizeof(orr_provider),
                                 "a provider", problem));
        const char *id = provider->declared.id;
        ORR_TRY(orr_require_identifier(id, "a provider's `id`", problem));
        ORR_TRY(
            orr_within("provider", id, adopt_provider(provider, setup->copies, problem), problem));
    }
    return ORR_OK;
}

static orr_status read_storage(OrrSetup *setup, const orr_engine_options *options,
                               OrrProblem *problem)
{
    static const orr_storage_class standard = {.name = "device"};
    ORR_TRY(orr_require_list(options->storage, options->storage_count, "`storage`", problem));
    size_t count = MAX(options->storage_count, 1);
    orr_storage_class *classes =
        orr_copies_bytes(setup->copies, options->storage_count ? options->storage : &standard,
                         count * sizeof standard);
    setup->storage = classes;
    setup->default_storage = classes;
    for (size_t i = 0; i < count; i++) {
        ORR_TRY(orr_require(classes[i].name, "a storage class's `name`", problem));
        ORR_TRY(orr_require_enum(classes[i].family, ORR_POOL_DEDICATED, "`family`", problem));
        if (orr_setup_storage(setup, classes[i].name))
            return ORR_REFUSE(problem, ORR_INVALID,
                              "`storage` has two classes named '%.200s'; rename one",
                              classes[i].name);
        classes[i].name = orr_copies_text(setup->copies, classes[i].name);
        setup->storage_count++;
    }
    setup->default_storage = orr_setup_storage(setup, options->default_storage);
    if (!setup->default_storage)
        return ORR_REFUSE(problem, ORR_INVALID,
                          "`default_storage` is '%.200s'; name one of the classes in `storage`",
                          options->default_storage);
    return ORR_OK;
}

orr_status orr_setup_new(orr_sim *sim, const orr_engine_options *options, uint64_t epoch,
                         OrrSetup **out_setup, OrrProblem *problem)
{
    static const orr_engine_options defaults = {0};
    options = options ? options : &defaults;
    ORR_TRY(orr_require_input(options, sizeof *options, "`options`", problem));
    const char *name = options->name ? options->name : "engine";
    ORR_TRY(orr_require_identifier(name, "the engine's `name`", problem));

    g_autoptr(OrrSetup) setup = g_rc_box_new0(OrrSetup);
    setup->copies = orr_copies_new();
    setup->epoch = epoch;
    ORR_TRY(orr_device_describe(sim, options->device, &setup->device));
    setup->name = orr_copies_text(setup->copies, name);
    setup->hardware =
        options->hardware ? orr_copies_text(setup->copies, options->hardware) : setup->device.id;
    ORR_TRY(read_storage(setup, options, problem));
    ORR_TRY(read_providers(setup, options, problem));
    *out_setup = g_steal_pointer(&setup);
    return ORR_OK;
}

OrrSetup *orr_setup_ref(OrrSetup *setup)
{
    return g_rc_box_acquire(setup);
}

static void clear_setup(void *setup)
{
    g_ptr_array_unref(((OrrSetup *)setup)->copies);
}

void orr_setup_unref(OrrSetup *setup)
{
    g_rc_box_release_full(setup, clear_setup);
}

const orr_storage_class *orr_setup_storage(const OrrSetup *setup, const char *name)
{
    if (!name)
        return setup->default_storage;
    for (size_t i = 0; i < setup->storage_count; i++)
        if (strcmp(setup->storage[i].name, name) == 0)
            return &setup->storage[i];
    return NULL;
}
