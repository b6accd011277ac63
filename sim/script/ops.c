/* All the ops of workload files, by subject. Their names and fields are a promise: they may be
 * added to, and never changed. */
#include "sim/script/ops.h"

#include "sim/script/device_ops.h"

/* Each is at the end of the file of its name. */
extern const OrrScriptOp orr_memory_ops[], orr_transfer_ops[], orr_view_ops[], orr_command_ops[],
    orr_stream_ops[], orr_record_ops[], orr_fault_ops[], orr_engine_ops[], orr_plan_ops[],
    orr_job_ops[];

const OrrScriptOp orr_repeat_ops[] = {
    [ORR_REPEAT] = {"repeat", NULL, {ORR_FIELDS({"count", ORR_FIELD_U64, .required = true})}},
    [ORR_REPEAT_END] = {"repeat_end"},
    {0},
};

const OrrScriptOp *const orr_script_subjects[] = {
    orr_repeat_ops,  orr_device_ops, orr_memory_ops, orr_transfer_ops, orr_view_ops,
    orr_command_ops, orr_stream_ops, orr_record_ops, orr_fault_ops,    orr_engine_ops,
    orr_plan_ops,    orr_job_ops,    NULL,
};
