/* Calls about kernels: their costs and functions, compiling and dry runs (group E, I9). */
#include "sim/api/sim.h"

#include "model/base/sort.h"
#include "sim/machine/kernels.h"

static orr_status define(orr_sim *sim, const orr_kernel *kernel)
{
    ORR_TRY(orr_require_input(kernel, sizeof *kernel, "`kernel`", sim->problem));
    ORR_TRY(orr_require(kernel->name, "the kernel's `name`", sim->problem));
    if (kernel->fixed_ns < 0 || kernel->token_ns < 0 || kernel->byte_ps < 0)
        return ORR_REFUSE(sim->problem, ORR_INVALID, "a cost is negative; give 0 or more");
    orr_kernel *definition = orr_machine_kernel(&sim->machine, kernel->name);
    *definition = *kernel;
    definition->name = NULL;
    return ORR_OK;
}

orr_status orr_define(orr_sim *sim, const orr_kernel *kernel)
{
    return ORR_CALL(sim, ORR_CALL_UNLOGGED, define(sim, kernel));
}

/* The duration of each kernel and segment, as keys sorted by name and then by duration. */
static GArray *durations_in(const OrrWorkload *workload)
{
    GArray *keys = g_array_new(FALSE, FALSE, sizeof(OrrSortKey));
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_COMMAND); id++) {
        const OrrCommand *command = &orr_commands(workload)[id];
        bool computes = command->kind == ORR_COMMAND_KERNEL ||
                        command->kind == ORR_COMMAND_COLLECTIVE ||
                        command->kind == ORR_COMMAND_SEGMENT;
        if (!computes || !command->name || command->recorded.start_ns == ORR_NULL)
            continue;
        OrrSortKey key = {command->name, orr_span_ns(command->recorded), id};
        g_array_append_val(keys, key);
    }
    orr_sort_keys((OrrSortKey *)(void *)keys->data, keys->len);
    return keys;
}

static orr_status load_costs(orr_sim *sim, const char *path)
{
    ORR_TRY(orr_require(path, "`database`", sim->problem));
    g_autoptr(GError) error = NULL;
    g_autoptr(OrrWorkload) workload = orr_workload_new();
    g_autoptr(sqlite3) database = orr_database_open(path, &error);
    if (!database || !orr_store_load(database, path, workload, &error))
        return ORR_REFUSE(sim->problem, ORR_IO, "%s", error->message);

    g_autoptr(GArray) durations = durations_in(workload);
    const OrrSortKey *keys = (const OrrSortKey *)(void *)durations->data;
    for (size_t first = 0, end = 0; first < durations->len; first = end) {
        end = orr_sort_find(keys, durations->len, keys[first].major + 1);
        orr_kernel *kernel = orr_machine_kernel(
            &sim->machine, orr_workload_text(workload, (OrrName)keys[first].major));
        kernel->fixed_ns = (keys[(first + end - 1) / 2].minor + keys[(first + end) / 2].minor) / 2;
        kernel->token_ns = kernel->byte_ps = 0;
    }
    return ORR_OK;
}

orr_status orr_load_costs(orr_sim *sim, const char *database)
{
    return ORR_CALL(sim, ORR_CALL_UNLOGGED, load_costs(sim, database));
}

OrrFailure *orr_sim_compile(orr_sim *sim, const char *kernel)
{
    orr_status status = orr_sim_fault(sim, ORR_AT_COMPILE);
    if (status == ORR_OK)
        return NULL;
    g_autofree char *message =
        g_strdup_printf("kernel '%s' did not compile: %s", kernel, sim->problem->error.message);
    OrrFailure *failure = orr_failure_new(&sim->machine.failures, status, message);
    orr_windows_spoil(&sim->machine.windows, failure);
    return failure;
}

static orr_status compile(orr_sim *sim, const char *kernel, bool *out_has_pipeline)
{
    ORR_TRY(orr_require(kernel, "`kernel`", sim->problem));
    OrrFailure *failure = orr_sim_compile(sim, kernel);
    if (failure) {
        orr_failure_drop(&sim->machine.failures, failure, 1);
        return sim->problem->error.kind;
    }
    if (out_has_pipeline)
        *out_has_pipeline = orr_machine_kernel(&sim->machine, kernel)->function != NULL;
    return ORR_OK;
}

orr_status orr_compile(orr_sim *sim, const char *kernel, bool *out_has_pipeline)
{
    return ORR_CALL(sim, ORR_CALL_OTHER, compile(sim, kernel, out_has_pipeline));
}

static orr_status dry_run(orr_sim *sim, bool enter)
{
    if (!enter && !sim->machine.dry_runs)
        return ORR_REFUSE(sim->problem, ORR_INVALID, "no dry run is open; enter one first");
    sim->machine.dry_runs += enter ? 1 : UINT64_MAX;
    return ORR_OK;
}

orr_status orr_dry_run(orr_sim *sim, bool enter)
{
    return ORR_CALL(sim, ORR_CALL_OTHER, dry_run(sim, enter));
}
