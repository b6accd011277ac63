/* The ops of workload files, and what an op can ask of the script that runs it.
 *
 * Each subject has a file with a table of ops, listed in reader.c. An op is named as its library
 * call is, without "orr_"; a field as the argument or member that it fills; and a field that checks
 * a result "expect_" and that result's name. Every op and field is in doc/workloads.md. */
#pragma once

#include "model/device/words.h"
#include "model/rows/table.h"
#include "sim/api/orrery.h"
#include "sim/script/field.h"

/* A table's rows leave out what is zero. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

typedef struct OrrScript {
    orr_sim *sim;        /* made for the first op that needs one */
    const char *path;    /* of the file */
    int64_t line_number; /* of the line being run */
    uint64_t line_spent; /* its work so far, as orr_script_charge() counts it */
    /* The runner's own: */
    struct OrrScript *main; /* the main thread's, which may be this one */
    uint64_t thread_id;     /* 0 for that */
    uint64_t spent;         /* in the main thread's: the work of all threads so far */
    OrrSink *sink;
    bool strict;
    bool expects_error;  /* the line has an "expect" */
    uint64_t times_left; /* how often the line will still run, this time included */
    GError *error;
    GPtrArray *scratch;
    GPtrArray *namespaces;
    GPtrArray *threads;   /* not yet joined; NULL in the copies that those have */
    GPtrArray *readbacks; /* where queued downloads land */
} OrrScript;

#define ORR_OP_TABLES 3

/* A table of ops ends with one whose name is NULL. */
typedef struct {
    const char *name;
    /* Returns the call's status, which is then compared with the line's "expect". */
    orr_status (*run)(OrrScript *script, const OrrArg *line);
    const OrrField *fields[ORR_OP_TABLES]; /* its own, then tables that it shares with others */
} OrrScriptOp;

/* ---- Ending the run. Only the first failure counts, so an op may go on after one. ---- */

/* The line is malformed. Returns ORR_INVALID. */
orr_status orr_script_refuse(OrrScript *script, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Something that the line expects did not happen. */
void orr_script_disappoint(OrrScript *script, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Each compares a result with that field of `object`, if it was given. */
void orr_script_expect(OrrScript *script, const OrrArg *object, const char *field, uint64_t actual);
void orr_script_expect_data(OrrScript *script, const OrrArg *object, const char *field,
                            const uint8_t *actual, size_t count);

/* Charges work against ORR_MAX_COMMANDS, in commands or real bytes, beyond what a line costs by its
 * length. False if this, times the repetitions to come, passes the limit. */
bool orr_script_charge(OrrScript *script, uint64_t commands);
bool orr_script_charge_bytes(OrrScript *script, uint64_t bytes);

/* ---- Memory that lasts until the op returns ---- */

/* Zeroed, and never NULL. */
#define ORR_SCRATCH(script, Type, count)                                                           \
    ((__typeof__(Type) *)orr_script_keep(script, g_new0(Type, (count) + 1)))

/* Takes a block from g_malloc(). */
void *orr_script_keep(OrrScript *script, void *block);

/* A list of numbers as an array of `list->count`. */
const uint32_t *orr_script_u32s(OrrScript *script, const OrrArg *list);
const uint64_t *orr_script_u64s(OrrScript *script, const OrrArg *list);

/* A path that a line gives, taken from the workload file's folder if there is such a file there. */
const char *orr_script_path(OrrScript *script, const char *path);

/* ---- Names ---- */

/* A kind of thing that lines name, and the record kept for each name. */
typedef struct {
    const char *noun;
    size_t size;
    /* Optional. Called when the name is given to something else, and at the end: kinds in the
     * reverse order of their first use, and before the simulator is shut down. */
    void (*retire)(OrrScript *script, void *record);
} OrrNamespace;

/* A zeroed record for `name`. Records never move. */
void *orr_script_define(OrrScript *script, const OrrNamespace *kind, const char *name);

/* NULL if nothing has that name. */
void *orr_script_lookup(OrrScript *script, const OrrNamespace *kind, const char *name);

/* Never NULL: an unknown name gets a record of all ones, so that its handle is one that the
 * library never gave. That also refuses the line, unless it expects an error. */
void *orr_script_find(OrrScript *script, const OrrNamespace *kind, const char *name);

/* The one record of a kind that has no names; zeroed at first. */
void *orr_script_state(OrrScript *script, const OrrNamespace *kind);

/* The same, but each thread has its own. */
void *orr_script_thread_state(OrrScript *script, const OrrNamespace *kind);

/* Retires and frees all records. */
void orr_script_forget(OrrScript *script);
