/* What the subjects' ops share: the things that lines name, and fields that several ops have. */
#pragma once

#include "sim/script/op.h"

/* ---- device_ops.c ---- */

/* Makes the simulator, as a "device" line describes it. */
orr_status orr_script_start(OrrScript *script, const OrrArg *line);

/* ---- memory_ops.c ---- */

typedef struct {
    orr_buffer handle;
    uint64_t bytes;
    uint64_t real_bytes; /* at most so many are in host memory, where moving them is work */
} OrrNamedBuffer;

extern const OrrNamespace orr_buffer_names;
extern const OrrField orr_range_fields[];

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

/* An object with orr_range_fields, whose access is `access` unless it says otherwise. */
orr_binding orr_script_range(OrrScript *script, const OrrArg *object, orr_access access);

/* ---- transfer_ops.c ---- */

extern const OrrField orr_upload_fields[];

/* An object with orr_upload_fields. */
orr_transfer orr_script_upload(OrrScript *script, const OrrArg *object);

GPtrArray *orr_readbacks_new(void);

/* Once all work has ended: compares what queued downloads brought with what their lines expect. */
void orr_readbacks_check(OrrScript *script);

/* ---- command_ops.c ---- */

extern const OrrField orr_command_fields[];

/* Completes `command` from the line's orr_command_fields. Then encodes it if its stream has an open
 * batch, and else submits it alone. */
orr_status orr_script_issue(OrrScript *script, const OrrArg *line, orr_command *command);

/* ---- stream_ops.c ---- */

/* What some commands are charged each time that they run. */
typedef struct {
    uint64_t commands;
    bool computes; /* one of them touches the real bytes of its bindings */
} OrrWeight;

typedef struct {
    orr_stream handle;
    int64_t batch_line; /* where its open batch began; 0 if it has none */
    OrrWeight batch_weight;
    OrrWeight *capturing; /* the weight of the program that this batch captures, or NULL */
} OrrNamedStream;

/* The OrrWeight of each captured program. */
extern const OrrNamespace orr_program_names;

/* The stream that the line's "stream" names, made on device 0 if it is new. */
OrrNamedStream *orr_script_stream(OrrScript *script, const OrrArg *line);

/* Submits `command` alone, with the line's "fence". The stream has no open batch. */
orr_status orr_script_dispatch(OrrScript *script, const OrrArg *line, orr_stream stream,
                               const orr_command *command);

/* Gives a fence that the library returned, if it did, the name in the line's "fence". */
void orr_script_name_fence(OrrScript *script, const OrrArg *line, orr_fence fence);
