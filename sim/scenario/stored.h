/* A run database as an input: its results as they stand, and the what-ifs that it was made under.
 */
#pragma once

#include "sim/replay/replay.h"
#include "traces/input/input.h"
#include "traces/store/store.h"

typedef struct {
    OrrInput *input;
    sqlite3 *database; /* with today's columns; NULL if the input is no run database */
    const char *file;  /* of that database; NULL if it is an upgraded copy of an older one */
} OrrStored;

/* Leaves `database` NULL, and succeeds, if `path` is anything but a run database. */
bool orr_stored_open(OrrStored *stored, const char *path, GError **error);
void orr_stored_clear(OrrStored *stored);

/* run.scenario, or NULL if it has no what-ifs. The caller frees it. */
char *orr_stored_flags(const OrrStored *stored);

/* Adds its what-ifs to `scenario`. */
bool orr_stored_scenario(const OrrStored *stored, OrrScenario *scenario, GError **error);

/* orr_replay_change() under its own `scenario`, if that has --timings. The run that the flag named
 * may be gone or changed, so the durations come from the stored commands. */
OrrReplay *orr_stored_replay(const OrrStored *stored, const OrrReplay *baseline,
                             const OrrScenario *scenario, GError **error);
