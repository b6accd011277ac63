/* The two that are built in, and the table of them all. */
#include "sim/machine/kernels.h"

#include <string.h>

static int add_u8(const orr_kernel_call *call, void *data G_GNUC_UNUSED)
{
    if (call->argument_count < 3 || call->arguments[2].access == ORR_READ)
        return 0;
    const orr_argument *a = &call->arguments[0];
    const orr_argument *b = a + 1;
    const orr_argument *sum = a + 2;
    for (uint64_t i = 0, count = MIN(sum->bytes, MIN(a->bytes, b->bytes)); i < count; i++)
        ((uint8_t *)sum->data)[i] = ((const uint8_t *)a->data)[i] + ((const uint8_t *)b->data)[i];
    return 0;
}

/* Logs the first byte of its first binding, and leaves that binding as new scratch is. */
static int scratch(const orr_kernel_call *call, void *data)
{
    OrrMachine *machine = data;
    const orr_argument *argument = call->arguments;
    if (!call->argument_count || !argument->bytes || argument->access == ORR_READ)
        return 1;
    char node[16];
    g_snprintf(node, sizeof node, "%d", call->node);
    orr_journal_note(&machine->journal, machine->running_call, "scratch",
                     call->node < 0 ? NULL : node, NULL, *(const uint8_t *)argument->data);
    memset(argument->data, ORR_SCRATCH_BYTE, argument->bytes);
    return 0;
}

orr_kernel *orr_machine_kernel(OrrMachine *machine, const char *name)
{
    void *key = GUINT_TO_POINTER(orr_names_add(machine->journal.names, name));
    orr_kernel *kernel = g_hash_table_lookup(machine->kernels, key);
    if (!kernel)
        g_hash_table_insert(machine->kernels, key, kernel = g_new0(orr_kernel, 1));
    return kernel;
}

void orr_machine_define_builtin_kernels(OrrMachine *machine)
{
    *orr_machine_kernel(machine, "add_u8") = (orr_kernel){.function = add_u8};
    *orr_machine_kernel(machine, "scratch") = (orr_kernel){.function = scratch, .data = machine};
}
