/* Says which files were passed over, which ranks are lacking, and where each diagnostic was found.
 * A run must not depend on its inputs' names, so a stored message names only a rank. */
#pragma once

#include "sim/scenario/files.h"

/* Before linking. Where no file states its rank, numbers the processes so that an empty rank keeps
 * its place. */
void orr_findings_number_ranks(GArray *files, OrrWorkload *workload);

/* After linking. `are_ranks` if the files were given as all of a job's: as a folder or a list.
 * `places`, which may be NULL, gains the files that each kind of diagnostic is about, by its word.
 */
void orr_findings_add(const GArray *files, OrrRecording *recording, bool are_ranks,
                      GHashTable *places);
