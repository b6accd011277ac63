/* Sums for the summary. */
#include "sim/analysis/overview.h"

#include "model/base/text.h"

/* Above this share of the critical path, unexplained time gets a warning. */
#define MOST_TRUSTED_SHARE 0.1

static bool counts(const OrrReplay *replay, OrrId command)
{
    return orr_steps_count(replay->steps, replay->steps->of_command[command]);
}

static OrrLoad load_of(const OrrReplay *replay, int64_t *out_devices)
{
    const OrrWorkload *workload = replay->workload;
    guint groups = workload->tables[ORR_TABLE_DEVICE]->len;
    g_autofree OrrId *device_of = g_new0(OrrId, replay->network->commands->len);
    g_autofree bool *works = g_new0(bool, groups);
    OrrSpan whole = {ORR_MAX_TIME, 0};
    for (OrrId id = 1; id < replay->network->commands->len; id++) {
        if (!counts(replay, id))
            continue;
        OrrSpan span = orr_timeline_command(replay->timeline, id);
        whole = (OrrSpan){MIN(whole.start_ns, span.start_ns), MAX(whole.end_ns, span.end_ns)};
        device_of[id] = orr_streams(workload)[orr_commands(workload)[id].stream].device;
        works[device_of[id]] = true;
    }

    g_autofree OrrTime *busy_ns = orr_busy_ns(replay->network, replay->timeline, device_of, groups);
    OrrTime sum_ns = 0;
    *out_devices = 0;
    for (OrrId id = 1; id < groups; id++) {
        sum_ns = orr_time_after(sum_ns, busy_ns[id]);
        *out_devices += works[id];
    }
    return *out_devices ? (OrrLoad){orr_span_ns(whole), sum_ns / *out_devices}
                        : (OrrLoad){ORR_NULL, ORR_NULL};
}

static int longest_first(const void *left, const void *right)
{
    OrrTime a_ns = ((const OrrTotal *)left)->total_ns;
    OrrTime b_ns = ((const OrrTotal *)right)->total_ns;
    return (a_ns < b_ns) - (a_ns > b_ns);
}

/* Drops the totals with no count, and sorts the rest. */
static void rank_totals(GArray *totals)
{
    guint kept = 0;
    for (guint i = 0; i < totals->len; i++)
        if (g_array_index(totals, OrrTotal, i).count)
            g_array_index(totals, OrrTotal, kept++) = g_array_index(totals, OrrTotal, i);
    g_array_sort(g_array_set_size(totals, kept), longest_first);
}

static GArray *totals_new(guint count)
{
    return g_array_set_size(g_array_new(FALSE, TRUE, sizeof(OrrTotal)), count);
}

static void add_to(GArray *totals, guint index, const char *name, OrrTime ns, int64_t bytes)
{
    OrrTotal *total = &g_array_index(totals, OrrTotal, index);
    if (total->count++ == 0)
        total->bytes = ORR_NULL;
    total->name = name;
    total->total_ns = orr_time_after(total->total_ns, ns);
    if (bytes >= 0)
        total->bytes = orr_time_after(MAX(total->bytes, 0), bytes);
}

static void sum_commands(OrrOverview *overview, const OrrReplay *replay)
{
    static const char *const transfers[][2] = {
        [ORR_COMMAND_UPLOAD] = {"upload", "upload (pageable)"},
        [ORR_COMMAND_DOWNLOAD] = {"download", "download (pageable)"},
        [ORR_COMMAND_COPY] = {"copy", "copy (pageable)"},
        [ORR_COMMAND_FILL] = {"fill", "fill (pageable)"},
    };
    const OrrWorkload *workload = replay->workload;
    overview->kernels = totals_new(orr_names_count(workload->names) + 1);
    overview->transfers = totals_new(2 * G_N_ELEMENTS(transfers));
    for (OrrId id = 1; id < replay->network->commands->len; id++) {
        if (!counts(replay, id))
            continue;
        const OrrCommand *item = &orr_commands(workload)[id];
        OrrTime ns = orr_span_ns(orr_timeline_command(replay->timeline, id));
        bool pageable =
            orr_network_command(replay->network, id)->host_memory == ORR_HOST_MEMORY_PAGEABLE;
        overview->commands++;
        if (item->kind < G_N_ELEMENTS(transfers) && transfers[item->kind][0])
            add_to(overview->transfers, 2U * item->kind + pageable, transfers[item->kind][pageable],
                   ns, item->bytes);
        else
            add_to(overview->kernels, item->name, orr_workload_text(workload, item->name), ns,
                   ORR_NULL);
    }
    rank_totals(overview->kernels);
    rank_totals(overview->transfers);
}

static int by_rank(const void *left, const void *right)
{
    int32_t a = ((const OrrRankTotal *)left)->rank;
    int32_t b = ((const OrrRankTotal *)right)->rank;
    return (a > b) - (a < b);
}

/* Each wait in a meeting is charged to the rank that came last. */
static void sum_ranks(OrrOverview *overview, const OrrReplay *replay)
{
    const OrrWorkload *workload = replay->workload;
    const OrrNetwork *network = replay->network;
    overview->ranks = g_array_new(FALSE, TRUE, sizeof(OrrRankTotal));
    overview->straggler = ORR_NULL32;
    if (network->meetings->len == 1)
        return;
    OrrId count = orr_workload_count(workload, ORR_TABLE_PROCESS);
    OrrRankTotal *totals = (void *)g_array_set_size(overview->ranks, count)->data;
    for (OrrId id = 1; id < network->commands->len; id++) {
        const OrrNetCommand *command = orr_network_command(network, id);
        if (!command->meeting || !counts(replay, id))
            continue;
        OrrPoint meeting = orr_point(ORR_POINT_MEETING, command->meeting);
        OrrId last = orr_point_id(
            orr_network_edge(network, orr_timeline_moment(replay->timeline, meeting)->cause)->from);
        OrrRankTotal *own =
            &totals[orr_stream_process(workload, orr_commands(workload)[id].stream) - 1];
        OrrRankTotal *late =
            &totals[orr_stream_process(workload, orr_commands(workload)[last].stream) - 1];
        OrrTime wait_ns =
            orr_span_ns(orr_timeline_command(replay->timeline, id)) - command->duration_ns;
        own->transfer_ns = orr_time_after(own->transfer_ns, command->duration_ns);
        own->peer_wait_ns = orr_time_after(own->peer_wait_ns, wait_ns);
        late->held_up_ns = orr_time_after(late->held_up_ns, wait_ns);
    }
    OrrTime most_ns = 0;
    for (OrrId i = 0; i < count; i++) {
        totals[i].rank = orr_processes(workload)[i + 1].rank;
        if (totals[i].held_up_ns > most_ns) {
            most_ns = totals[i].held_up_ns;
            overview->straggler = totals[i].rank;
        }
    }
    g_array_sort(overview->ranks, by_rank);
}

static OrrBound usual_bound(const GArray *steps)
{
    int64_t votes[ORR_BOUND_DEVICE + 1] = {0};
    for (guint i = 0; i < steps->len; i++)
        votes[g_array_index(steps, OrrStep, i).bound]++;
    if (votes[ORR_BOUND_HOST] + votes[ORR_BOUND_DEVICE] == 0)
        return ORR_BOUND_UNKNOWN;
    return votes[ORR_BOUND_HOST] > votes[ORR_BOUND_DEVICE] ? ORR_BOUND_HOST : ORR_BOUND_DEVICE;
}

static void find_warnings(OrrOverview *overview, const OrrResult *result)
{
    const OrrRunRow *run = &result->run;
    overview->warnings = g_ptr_array_new_with_free_func(g_free);
    if (run->unexplained_ns > 0 &&
        (double)run->unexplained_ns > MOST_TRUSTED_SHARE * (double)run->critical_path_ns)
        g_ptr_array_add(
            overview->warnings,
            g_strdup_printf("%s of the critical path has no known cause. No what-if changes that "
                            "part, so do not trust a prediction more closely.",
                            orr_share(run->unexplained_ns, run->critical_path_ns).text));
    bool host_bound =
        overview->bound == ORR_BOUND_HOST ||
        (overview->commands && overview->load_before.busy_ns < overview->load_before.span_ns / 2);
    if (run->item.python_stacks && host_bound)
        g_ptr_array_add(overview->warnings,
                        g_strdup("This host-bound run was recorded with Python stacks, which "
                                 "inflate host time. Record it again with with_stack=False."));
    if (run->item.partial)
        g_ptr_array_add(overview->warnings,
                        g_strdup("The recording was cut short, so some of the run is missing."));
}

OrrOverview *orr_overview_new(const OrrResult *result)
{
    const OrrReplay *replay = result->replay;
    OrrOverview *overview = g_new0(OrrOverview, 1);
    overview->load = load_of(replay, &overview->devices);
    overview->load_before =
        replay->baseline == replay ? overview->load : load_of(replay->baseline, &overview->devices);
    overview->bound = usual_bound(result->steps);
    sum_commands(overview, replay);
    sum_ranks(overview, replay);

    overview->path = totals_new(ORR_CAUSE_COUNT);
    for (OrrCause cause = 0; cause < ORR_CAUSE_COUNT; cause++)
        if (result->path_ns[cause])
            add_to(overview->path, cause, orr_cause_words[cause], result->path_ns[cause], ORR_NULL);
    rank_totals(overview->path);
    find_warnings(overview, result);
    return overview;
}

void orr_overview_free(OrrOverview *overview)
{
    if (!overview)
        return;
    g_array_unref(overview->kernels);
    g_array_unref(overview->transfers);
    g_array_unref(overview->path);
    g_array_unref(overview->ranks);
    g_ptr_array_unref(overview->warnings);
    g_free(overview);
}
