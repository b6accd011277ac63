/* What the ops of <orrery-plan.h> share. */
#pragma once

#include "sim/api/orrery-plan.h"
#include "sim/script/op.h"

/* Kept until the run ends, even once destroyed, since its plans and jobs point here. */
typedef struct {
    orr_engine *handle;     /* NULL once it is destroyed */
    double workspace_bytes; /* for a token, of all its providers */
    bool computes;          /* one of their kernels touches real bytes */
} OrrScriptEngine;

/* The record of a named plan, request or job. */
typedef struct {
    OrrScriptEngine *engine;
    uint64_t id;
    bool released;
    GByteArray *lent; /* a job's host inputs, which it may have borrowed */
    /* For orr_script_charge(): the cost of one step of a plan, or of a job's tensor. */
    uint64_t commands;
    uint64_t max_pages; /* of one sequence */
    double token_bytes, state_bytes;
} OrrEngineThing;

extern const OrrField orr_profile_fields[];

#define ORR_SIGNATURE_FIELDS                                                                       \
    {"type", ORR_FIELD_WORD, .words = orr_type_words}, {"shape", ORR_FIELD_U64, .list = true},     \
    {                                                                                              \
        "per", ORR_FIELD_WORD, .words = ORR_WORDS("step", "sequence", "token")                     \
    }

orr_signature orr_script_signature(OrrScript *script, const OrrArg *object);
const orr_profile *orr_script_profiles(OrrScript *script, const OrrArg *list);

/* A list of texts, ending with NULL; NULL if it was not given. */
const char *const *orr_script_texts(OrrScript *script, const OrrArg *list);

/* The operation that the object's "operation" names; NULL if there is none. */
const orr_operation *orr_script_operation(OrrScript *script, const OrrArg *object);

/* The engine that the line's "engine" names. Never NULL; without a handle the line is refused. */
OrrScriptEngine *orr_script_engine(OrrScript *script, const OrrArg *line);

/* The plan, request or job that `object` names, by `kind`. Never NULL, nor is its engine. */
OrrEngineThing *orr_script_thing(OrrScript *script, const OrrArg *object, const OrrNamespace *kind);

/* For a namespace's `retire`: whether the thing still has to be released. */
static inline bool orr_engine_thing_is_live(const OrrEngineThing *thing)
{
    return !thing->released && thing->engine->handle;
}
