/* Calls about kernels: their costs and functions, compiling and dry runs (group E, I9). */
#include "sim/api/kernels.h"

#include "sim/api/faults.h"
#include "sim/machine/kernels.h"

static orr_status define(orr_sim *sim, const orr_kernel *kernel)
{
    ORR_TRY(orr_require_input(kernel, sizeof *kernel, "`kernel`", sim->problem));
    ORR_TRY(orr_require(kernel->name, "the kernel's `name`", sim->problem));
    if (kernel->fixed_ns < 0 || kernel->token_ns < 0 || kernel->byte_ps < 0)
        return ORR_REFUSE(sim->problem, ORR_INVALID, "a cost is negative; give 0 or more");
    OrrDefinition *definition = orr_machine_kernel(&sim->machine, kernel->name);
    definition->kernel = *kernel;
    definition->kernel.name = NULL;
    g_clear_pointer(&definition->measured_ns, g_hash_table_unref);
    return ORR_OK;
}

orr_status orr_define(orr_sim *sim, const orr_kernel *kernel)
{
    return ORR_CALL(sim, ORR_CALL_UNLOGGED, define(sim, kernel));
}

static orr_status load_costs(orr_sim *sim, const char *path)
{
    ORR_TRY(orr_require(path, "`database`", sim->problem));
    g_autoptr(GError) error = NULL;
    g_autoptr(OrrWorkload) workload = orr_workload_new();
    g_autoptr(sqlite3) database = orr_database_open(path, &error);
    if (!database || !orr_store_load(database, path, workload, &error))
        return ORR_REFUSE(sim->problem, ORR_IO, "%s", error->message);
    orr_machine_load_costs(&sim->machine, workload);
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
        *out_has_pipeline = orr_machine_kernel(&sim->machine, kernel)->kernel.function != NULL;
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
