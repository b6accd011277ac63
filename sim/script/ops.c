/* All the ops of workload files, by subject. Their names and fields are a promise: they may be
 * added to, and never changed. */
#include "sim/script/engines.h"

const OrrScriptOp *const orr_script_subjects[] = {
    orr_script_ops,  orr_device_ops, orr_memory_ops, orr_transfer_ops, orr_view_ops,
    orr_command_ops, orr_stream_ops, orr_record_ops, orr_fault_ops,    orr_engine_ops,
    orr_plan_ops,    orr_job_ops,    NULL,
};
