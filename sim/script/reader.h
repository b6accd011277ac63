/* Reads a workload file line by line, checking each against its op's fields. */
#pragma once

#include "sim/script/op.h"

typedef struct {
    const OrrScriptOp *op; /* NULL at the end of the file */
    OrrArg args;
    int64_t number;
    size_t size_bytes;
} OrrScriptLine;

typedef struct OrrScriptReader OrrScriptReader;

/* A table for each subject, then NULL. Ops and fields are public: add, but never change them. */
extern const OrrScriptOp *const orr_script_subjects[];

/* In orr_block_ops, where each that opens a block is followed by the one that closes it. */
enum {
    ORR_REPEAT,
    ORR_REPEAT_END,
    ORR_THREAD_ADD,
    ORR_THREAD_LEAVE,
    ORR_THREAD_JOIN
};

/* These two have no function: script.c runs them. */
extern const OrrScriptOp orr_block_ops[];

/* The fields that every line may have. */
extern const OrrField orr_line_fields[];

OrrScriptReader *orr_script_reader_new(OrrInput *input);
void orr_script_reader_free(OrrScriptReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrScriptReader, orr_script_reader_free)

/* The next line that is neither blank nor a comment. Its values point into blocks that are added to
 * `blocks`. */
bool orr_script_reader_next(OrrScriptReader *reader, GPtrArray *blocks, OrrScriptLine *out_line,
                            GError **error);
