/* Finds times that are from another clock than the rest of their process. */
#include "model/workload/damage.h"

#include "model/workload/order.h"

/* A silence of a whole process that parts one clock from another. The longest public recording
 * lasts under a minute, and reported clocks lie more than a day apart. */
#define ERA_GAP_NS (3600 * INT64_C(1000000000))

/* How long before its launch work must start, or how long after all else has ended, to be on
 * another clock. Drift is reported in milliseconds; in the public recordings no work does either.
 */
#define FAR_NS 1000000000

/* In a sort key, an event is its id times SORTS, plus its sort. */
typedef enum {
    SCOPE,
    CALL,
    COMMAND,
    SORTS
} Sort;

static const OrrTable tables[SORTS] = {ORR_TABLE_SCOPE, ORR_TABLE_CALL, ORR_TABLE_COMMAND};

static OrrSpan *span_of(const OrrWorkload *workload, Sort sort, OrrId id)
{
    return sort == SCOPE  ? &orr_scopes(workload)[id].recorded
           : sort == CALL ? &orr_calls(workload)[id].recorded
                          : &orr_commands(workload)[id].recorded;
}

static OrrId process_of(const OrrWorkload *workload, Sort sort, OrrId id)
{
    if (sort == COMMAND)
        return orr_stream_process(workload, orr_commands(workload)[id].stream);
    OrrId thread = sort == SCOPE ? orr_scopes(workload)[id].thread : orr_calls(workload)[id].thread;
    return orr_threads(workload)[thread].process;
}

static bool lasts_an_era(const OrrWorkload *workload)
{
    OrrSpan whole = {ORR_MAX_TIME, 0};
    for (Sort sort = 0; sort < SORTS; sort++) {
        OrrId count = orr_workload_count(workload, tables[sort]);
        for (OrrId id = 1; id <= count; id++) {
            OrrSpan span = *span_of(workload, sort, id);
            if (span.start_ns != ORR_NULL)
                whole =
                    (OrrSpan){MIN(whole.start_ns, span.start_ns), MAX(whole.end_ns, span.end_ns)};
        }
    }
    return whole.end_ns - whole.start_ns > ERA_GAP_NS;
}

/* Events of one process with no such silence between them. */
typedef struct {
    size_t first, end;  /* among the sorted events */
    OrrTime reach_ns;   /* its last start, or the last end of its device work */
    size_t on_sides[2]; /* how many are the host's, and the device's */
} Era;

static GArray *find_eras(const OrrWorkload *workload, const OrrSortKey *events, size_t count)
{
    GArray *eras = g_array_new(FALSE, TRUE, sizeof(Era));
    Era *era = NULL;
    for (size_t i = 0; i < count; i++) {
        Sort sort = events[i].id % SORTS;
        OrrSpan span = *span_of(workload, sort, events[i].id / SORTS);
        if (!era || span.start_ns - era->reach_ns > ERA_GAP_NS) {
            g_array_append_vals(eras, &(Era){.first = i}, 1);
            era = &g_array_index(eras, Era, eras->len - 1);
        }
        era->end = i + 1;
        era->reach_ns = MAX(era->reach_ns, sort == COMMAND ? span.end_ns : span.start_ns);
        era->on_sides[sort == COMMAND]++;
    }
    return eras;
}

/* An era with both host and device events is sound. Where there is none, the device has a clock of
 * its own, or the host was not recorded, and each side's largest era stands. */
static void judge_process(OrrRecording *recording, const OrrSortKey *events, size_t count)
{
    OrrWorkload *workload = recording->workload;
    g_autoptr(GArray) list = find_eras(workload, events, count);
    const Era *eras = (void *)list->data;
    const Era *largest[2] = {eras, eras};
    bool any_sound = false;
    for (const Era *era = eras; era < eras + list->len; era++) {
        any_sound |= era->on_sides[0] && era->on_sides[1];
        for (size_t side = 0; side < 2; side++)
            if (era->on_sides[side] > largest[side]->on_sides[side])
                largest[side] = era;
    }
    int64_t wild = 0;
    for (const Era *era = eras; era < eras + list->len; era++) {
        bool stands = (era->on_sides[0] && era->on_sides[1]) ||
                      (era == largest[0] && era->on_sides[0]) ||
                      (era == largest[1] && era->on_sides[1] && !any_sound);
        for (size_t i = era->first; i < era->end; i++) {
            OrrSpan *span = span_of(workload, events[i].id % SORTS, events[i].id / SORTS);
            if (stands && span->end_ns - era->reach_ns <= ERA_GAP_NS)
                continue;
            *span = stands ? (OrrSpan){span->start_ns, span->start_ns} : ORR_NO_SPAN;
            wild++;
        }
    }
    orr_recording_diagnose(recording, (OrrId)events->major, ORR_DIAGNOSTIC_WILD_TIME, wild,
                           "an event starts or ends hours from the rest of the recording, so its "
                           "times are not used");
}

static void drop_untimed(OrrWorkload *workload, Sort sort)
{
    OrrId count = orr_workload_count(workload, tables[sort]);
    g_autofree bool *dropped = g_new0(bool, count + 1);
    for (OrrId id = 1; id <= count; id++)
        dropped[id] = span_of(workload, sort, id)->start_ns == ORR_NULL;
    orr_workload_drop(workload, tables[sort], dropped);
}

void orr_recording_drop_stray_times(OrrRecording *recording)
{
    OrrWorkload *workload = recording->workload;
    if (!lasts_an_era(workload))
        return;
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(OrrSortKey));
    for (Sort sort = 0; sort < SORTS; sort++) {
        for (OrrId id = 1; id <= orr_workload_count(workload, tables[sort]); id++) {
            OrrSortKey key = {process_of(workload, sort, id), span_of(workload, sort, id)->start_ns,
                              id * SORTS + sort};
            if (key.minor != ORR_NULL)
                g_array_append_val(list, key);
        }
    }
    OrrSortKey *events = (void *)list->data;
    orr_sort_keys(events, list->len);
    for (size_t first = 0, end = 0; first < list->len; first = end) {
        end = orr_sort_find(events, list->len, events[first].major + 1);
        judge_process(recording, events + first, end - first);
    }
    drop_untimed(workload, SCOPE);
    drop_untimed(workload, CALL);
}

/* What a device's launched work says about its clock. */
typedef struct {
    int64_t launched;
    int64_t wild;
    OrrTime least_lag_ns; /* from a launch to its work */
} Clock;

/* Work may wait long after its launch, but only for other work, or for the host. */
static void find_wild(const OrrWorkload *workload, bool *wild, Clock *clocks)
{
    g_autofree OrrTime *reach_ns = g_new0(OrrTime, workload->tables[ORR_TABLE_PROCESS]->len);
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_CALL); id++) {
        OrrTime *reach = &reach_ns[process_of(workload, CALL, id)];
        *reach = MAX(*reach, orr_calls(workload)[id].recorded.end_ns);
    }
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_COMMAND); id++) {
        const OrrCommand *command = &orr_commands(workload)[id];
        OrrTime start_ns = command->recorded.start_ns;
        OrrTime *reach = &reach_ns[process_of(workload, COMMAND, id)];
        if (command->call && start_ns != ORR_NULL) {
            Clock *clock = &clocks[orr_streams(workload)[command->stream].device];
            OrrTime lag_ns = start_ns - orr_calls(workload)[command->call].recorded.start_ns;
            wild[id] = lag_ns < -FAR_NS || start_ns - *reach > FAR_NS;
            clock->wild += wild[id];
            clock->least_lag_ns = clock->launched++ ? MIN(clock->least_lag_ns, lag_ns) : lag_ns;
        }
        if (!wild[id])
            *reach = MAX(*reach, command->recorded.end_ns);
    }
}

/* Where all of a device's work is far from its launches, the device has a clock of its own. One
 * that is ahead is put back here; replay puts forward one that is behind. */
bool orr_recording_drop_wild_starts(OrrRecording *recording)
{
    OrrWorkload *workload = recording->workload;
    OrrId count = orr_workload_count(workload, ORR_TABLE_COMMAND);
    g_autofree bool *wild = g_new0(bool, count + 1);
    g_autofree Clock *clocks = g_new0(Clock, workload->tables[ORR_TABLE_DEVICE]->len);
    find_wild(workload, wild, clocks);

    bool changed = false;
    for (OrrId id = 1; id <= count; id++) {
        OrrCommand *command = &orr_commands(workload)[id];
        const Clock *clock = &clocks[orr_streams(workload)[command->stream].device];
        OrrSpan *span = &command->recorded;
        OrrTime ahead_ns = clock->least_lag_ns;
        bool moves = clock->wild && clock->wild == clock->launched && ahead_ns > 0 &&
                     span->start_ns >= ahead_ns;
        if (!moves && !(wild[id] && clock->wild < clock->launched))
            continue;
        *span = moves ? (OrrSpan){span->start_ns - ahead_ns, span->end_ns - ahead_ns} : ORR_NO_SPAN;
        changed = true;
        orr_recording_diagnose(recording, process_of(workload, COMMAND, id),
                               ORR_DIAGNOSTIC_WILD_TIME, 1,
                               moves ? "a device's clock is far ahead of its host's, so its "
                                       "recorded times are put back to follow its launches"
                                     : "device work is timed by another clock than its launch, so "
                                       "its times are not used and it takes none");
    }
    return changed;
}
