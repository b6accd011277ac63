/* Signatures, and the operations that are declared with them. */
#pragma once

#include "model/device/words.h"
#include "sim/plan/arguments.h"

/* As many as orr_provider.captured_ports has bits. */
#define ORR_MAX_PORTS 64

/* Returned by value, for use inside one printf: "f32[4] per token". */
typedef struct {
    char text[128];
} OrrSignatureText;

OrrSignatureText orr_signature_text(const orr_signature *signature);
bool orr_signature_equal(const orr_signature *a, const orr_signature *b);

/* Checks a signature, and gives the bytes that it takes once, for a sequence or for a token. */
orr_status orr_signature_measure(const orr_signature *signature, uint64_t *out_bytes,
                                 OrrProblem *problem);

/* A checked copy of an operation, with its defaults filled in. */
typedef struct {
    orr_operation declared;
    const char *fingerprint;
} OrrOperation;

orr_status orr_operation_read(const orr_operation *operation, OrrCopies *copies,
                              OrrOperation *out_operation, OrrProblem *problem);
