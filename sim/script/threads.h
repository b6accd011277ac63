/* The host threads of a workload file. Each runs on a thread of the system's, with a copy of the
 * script for its own line, scratch memory and failure. The simulator lets one run at a time, so
 * they share the script's names with no lock. A thread's failure becomes the main one's. */
#pragma once

#include "sim/script/op.h"

typedef void (*OrrThreadBody)(OrrScript *script, void *data);

/* Adds a thread that runs `body`. It takes `data`, and frees it with `forget` once joined. */
orr_status orr_script_add_thread(OrrScript *script, const char *name, OrrThreadBody body,
                                 void *data, GDestroyNotify forget);

orr_status orr_script_join(OrrScript *script, const char *name);

/* From the main thread: joins all others. */
void orr_script_join_all(OrrScript *script);
