/* Turns inputs of any format into one workload. */
#pragma once

#include "model/workload/workload.h"
#include "traces/input/input.h"

typedef struct {
    bool python_frames; /* keep a trace's Python frames as scopes */
    bool strict;        /* a hazard in a workload file or a stored run is ORR_ERROR_CHECK */
    const OrrProgress *progress;
    const int32_t *window; /* which of a process's, from the end if negative; NULL for the last */
    /* If not NULL, gains the files that each kind of diagnostic is about, which no row may name:
     * from the kind's static word to text that the table must free. */
    GHashTable *places;
} OrrLoadOptions;

/* `paths` is NULL-terminated: one input, or a folder or list of one recording per rank. */
OrrWorkload *orr_load(const char *const *paths, const OrrLoadOptions *options, GError **error);

/* The same for one input that is already open. */
OrrWorkload *orr_load_input(OrrInput *input, const OrrLoadOptions *options, GError **error);
