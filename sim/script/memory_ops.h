/* The buffers that lines name, and the ranges and transfers on them. */
#pragma once

#include "sim/script/op.h"

typedef struct {
    orr_buffer handle;
    uint64_t bytes;
    uint64_t real_bytes; /* at most so many are in host memory, where moving them is work */
} OrrNamedBuffer;

extern const OrrNamespace orr_buffer_names;
extern const OrrField orr_range_fields[], orr_upload_fields[];

/* The buffer that `field` of `object` names. */
OrrNamedBuffer *orr_script_buffer(OrrScript *script, const OrrArg *object, const char *field);

static inline void orr_script_realize(OrrNamedBuffer *buffer, uint64_t bytes)
{
    buffer->real_bytes += MIN(bytes, buffer->bytes - buffer->real_bytes);
}

/* Charges for touching that many of its bytes, as far as they may be real. */
void orr_script_touch(OrrScript *script, const OrrNamedBuffer *buffer, uint64_t bytes);

/* What an object's "buffer", "offset" and "bytes" name. Without "bytes", that is the rest of the
 * buffer. */
orr_transfer orr_script_extent(OrrScript *script, const OrrArg *object);

/* The same with a transfer's options. Without `data`, the transfer only takes time. */
orr_transfer orr_script_transfer(OrrScript *script, const OrrArg *object, const OrrArg *data);

/* An object with orr_upload_fields. */
orr_transfer orr_script_upload(OrrScript *script, const OrrArg *object);

/* An object with orr_range_fields, whose access is `access` unless it says otherwise. */
orr_binding orr_script_range(OrrScript *script, const OrrArg *object, orr_access access);
