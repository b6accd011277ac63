/* An input file as a stream of bytes: inflated if it is gzip, and as UTF-8 without a byte order
 * mark if it is text. Its format is told by content, never by name. */
#pragma once

#include "model/base/base.h"

typedef enum {
    ORR_FORMAT_KINETO,   /* the PyTorch profiler's Chrome trace */
    ORR_FORMAT_FERRUM,   /* the ferrum engine's JSON Lines */
    ORR_FORMAT_SCRIPT,   /* a workload file */
    ORR_FORMAT_SNAPSHOT, /* a pickled PyTorch memory snapshot */
    ORR_FORMAT_SQLITE,   /* a run database or an Nsight Systems export */
} OrrFormat;

/* Told now and then, on the reading thread, how much of the file on disk has been read. */
typedef struct {
    void (*report)(void *data, const char *path, int64_t done_bytes, int64_t total_bytes);
    void *data;
} OrrProgress;

typedef struct OrrInput OrrInput;

/* Refuses a file of no supported format, saying what it is and what to do. `progress` may be
 * NULL. */
OrrInput *orr_input_open(const char *path, const OrrProgress *progress, GError **error);

/* The same over bytes that outlive the input; `path` is only for messages. */
OrrInput *orr_input_open_memory(const char *path, const void *bytes, size_t size, GError **error);

void orr_input_close(OrrInput *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrrInput, orr_input_close)

const char *orr_input_path(const OrrInput *input);
OrrFormat orr_input_format(const OrrInput *input);

/* Copies up to `size` bytes. Returns how many, 0 at the end, or -1 with `error` set. */
gssize orr_input_read(OrrInput *input, void *buffer, size_t size, GError **error);

/* Whether the end came early: the compressed stream was cut or damaged. */
bool orr_input_was_cut(const OrrInput *input);

/* The path of a plain file with the input's content, for SQLite: the input itself, or a temporary
 * copy that lasts until the input is closed. */
const char *orr_input_plain_path(OrrInput *input, GError **error);
