/* The columns of the tables in batch.h. */
#include "model/rows/batch.h"

#define ROW OrrBatch
static const OrrColumn batch_columns[] = {
    {ORR_ID("call_id", call, ORR_TABLE_CALL)},
    {ORR_ID("stream_id", stream, ORR_TABLE_STREAM)},
    {ORR_NAME("label_id", label)},
    {ORR_NAME("outcome_id", outcome), .hashed = true},
    {0},
};
const OrrTableInfo orr_batch_table = {"batch_row", sizeof(ROW), sizeof(ROW), batch_columns};
#undef ROW

#define ROW OrrFence
static const OrrColumn fence_columns[] = {
    {ORR_ID("batch_id", batch, ORR_TABLE_BATCH), .hashed = true},
    {ORR_NAME("outcome_id", outcome), .hashed = true},
    {ORR_NAME("error_id", error)},
    {0},
};
const OrrTableInfo orr_fence_table = {"fence_row", sizeof(ROW), sizeof(ROW), fence_columns};
#undef ROW

#define ROW OrrAttribution
static const OrrColumn attribution_columns[] = {
    {ORR_ID("batch_id", batch, ORR_TABLE_BATCH)},
    {ORR_ID("command_id", command, ORR_TABLE_COMMAND), .hashed = true},
    {ORR_ID("segment_id", segment, ORR_TABLE_SEGMENT)},
    {ORR_FLAG("logical", logical)},
    {ORR_NAME("node_name_id", node_name), .hashed = true},
    {ORR_NAME("phase_id", phase), .hashed = true},
    {ORR_NAME("native_op_id", native_op), .hashed = true},
    {ORR_NAME("path_id", path), .hashed = true},
    {ORR_NAME("form_id", form), .hashed = true},
    {ORR_INT32("command_index", command_index), .hashed = true},
    {ORR_INT32("node", node), .hashed = true},
    {ORR_INT32("participant_start", participant_start), .hashed = true},
    {ORR_INT32("participants", participants), .hashed = true},
    {ORR_INT32("tokens", tokens), .hashed = true},
    {ORR_INT32("dispatches", dispatches), .hashed = true},
    {ORR_INT32("transfers", transfers), .hashed = true},
    {ORR_INT32("graph_nodes", graph_nodes), .hashed = true},
    {ORR_INT64("elapsed_ns", elapsed_ns)},
    {0},
};
const OrrTableInfo orr_attribution_table = {"attribution_row", sizeof(ROW), sizeof(ROW),
                                            attribution_columns};
#undef ROW

#define ROW OrrBinding
static const OrrColumn binding_columns[] = {
    {ORR_ID("command_id", command, ORR_TABLE_COMMAND), .hashed = true},
    {ORR_INT32("position", position)},
    {ORR_ID("allocation_id", allocation, ORR_TABLE_ALLOCATION), .hashed = true},
    {ORR_INT64("offset", offset), .hashed = true},
    {ORR_INT64("bytes", bytes), .hashed = true},
    {ORR_FLAG("reads", reads)},
    {ORR_FLAG("writes", writes)},
    {0},
};
const OrrTableInfo orr_binding_table = {"binding_row", sizeof(ROW), sizeof(ROW), binding_columns};
#undef ROW

#define ROW OrrNote
static const OrrColumn note_columns[] = {
    {ORR_ID("call_id", call, ORR_TABLE_CALL)},
    {ORR_NAME("kind_id", kind), .hashed = true},
    {ORR_NAME("subject_id", subject)},
    {ORR_NAME("text_id", text)},
    {ORR_INT64("value", value)},
    {0},
};
const OrrTableInfo orr_note_table = {"note_row", sizeof(ROW), sizeof(ROW), note_columns};
#undef ROW
