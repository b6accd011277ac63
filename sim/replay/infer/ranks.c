/* Ranks wait for ranks: matches each collective with its counterparts, offsets the clocks that
 * this shows to be wrong, and makes a meeting of each match. */
#include "sim/replay/infer/ranks.h"

#include "model/base/text.h"
#include "sim/replay/infer/evidence.h"

#include <string.h>

/* How many collectives into a series one rank's recording may begin after another's. */
#define MOST_SKIPPED 64

/* Alignments are compared on this many pairs at most. */
#define MOST_PAIRS 256

/* Ranks leave a collective at slightly different times; a steady difference above this is a
 * clock's. */
#define LEAST_OFFSET_NS 100000

/* One rank's part in a series: the collectives of one group and operation, in order of launch. */
typedef struct {
    const OrrSortKey *keys;
    int64_t count;
    OrrId process;
} Part;

typedef struct {
    int64_t skipped;     /* the part's nth goes with the reference's nth + skipped */
    int64_t pairs;       /* 0: the two cannot be aligned so */
    int64_t overlapping; /* pairs that ran at the same time, as the clocks stand */
    OrrTime offset_ns;   /* the median by which the reference's ends are later */
    OrrTime spread_ns;   /* their mean distance from that */
} Alignment;

static const OrrCollective *facts_of(const OrrWorkload *workload, OrrId command)
{
    static const OrrCollective unknown = {.elements = ORR_NULL, .sequence = ORR_NULL};
    OrrId id = orr_commands(workload)[command].collective;
    return id ? &orr_collectives(workload)[id] : &unknown;
}

static OrrTime *shift_of(const OrrInference *inference, OrrId process)
{
    return &g_array_index(inference->dag->host_shifts_ns, OrrTime, process);
}

static bool is_point_to_point(const OrrWorkload *workload, const OrrCollective *facts)
{
    const char *operation = orr_workload_text(workload, facts->operation);
    return strcmp(operation, "send") == 0 || strcmp(operation, "recv") == 0;
}

/* Equal for the collectives of one series, on every rank. */
static int64_t series_of(const OrrWorkload *workload, OrrId command)
{
    const OrrCollective *facts = facts_of(workload, command);
    OrrName operation = facts->operation ? facts->operation : orr_commands(workload)[command].name;
    uint64_t hash = orr_hash_mix(orr_names_hash(workload->names, facts->group),
                                 orr_names_hash(workload->names, facts->ranks));
    if (!is_point_to_point(workload, facts))
        hash = orr_hash_mix(hash, orr_names_hash(workload->names, operation));
    return (int64_t)(hash >> 1);
}

static OrrSpan span_of(const OrrInference *inference, const Part *part, int64_t index)
{
    OrrSpan span = orr_commands(inference->workload)[part->keys[index].id].recorded;
    OrrTime shift_ns = *shift_of(inference, part->process);
    return (OrrSpan){orr_time_add(span.start_ns, shift_ns), orr_time_add(span.end_ns, shift_ns)};
}

/* Sizes may differ between the ranks of an all-to-all, a gather or a scatter. */
static bool could_match(const OrrWorkload *workload, OrrId one, OrrId other)
{
    const OrrCollective *a = facts_of(workload, one);
    const OrrCollective *b = facts_of(workload, other);
    if (a->sequence != ORR_NULL && b->sequence != ORR_NULL && !is_point_to_point(workload, a))
        return a->sequence == b->sequence;
    const char *operation = orr_workload_text(workload, a->operation);
    return a->elements == b->elements ||
           !(strstr(operation, "reduce") || strstr(operation, "cast"));
}

static Alignment try_alignment(const OrrInference *inference, const Part *reference,
                               const Part *part, int64_t skipped)
{
    Alignment alignment = {.skipped = skipped};
    int64_t first = MAX(0, -skipped);
    int64_t shared = MIN(part->count, reference->count - skipped) - first;
    if (shared <= 0 || 2 * shared < MIN(part->count, reference->count))
        return alignment;

    OrrTime differences_ns[MOST_PAIRS];
    int64_t pairs = MIN(shared, MOST_PAIRS);
    for (int64_t i = 0; i < pairs; i++) {
        int64_t index = first + i;
        if (!could_match(inference->workload, reference->keys[index + skipped].id,
                         part->keys[index].id))
            return (Alignment){0};
        OrrSpan a = span_of(inference, reference, index + skipped);
        OrrSpan b = span_of(inference, part, index);
        alignment.overlapping += a.start_ns <= b.end_ns && b.start_ns <= a.end_ns;
        differences_ns[i] = orr_time_add(a.end_ns, -b.end_ns);
    }
    alignment.pairs = pairs;
    alignment.offset_ns = orr_quantile(differences_ns, (size_t)pairs, 0.5);
    for (int64_t i = 0; i < pairs; i++)
        alignment.spread_ns += ABS(differences_ns[i] - alignment.offset_ns) / pairs;
    return alignment;
}

static bool clocks_agree(const Alignment *alignment)
{
    return 2 * alignment->overlapping > alignment->pairs;
}

/* The right alignment is the one in which the two ranks' ends keep step most closely, since any
 * other takes in the jitter between collectives. Where none is clearly closer, the clocks decide,
 * and then the least skipping. */
static bool is_better(const Alignment *a, const Alignment *b)
{
    if (!a->pairs || !b->pairs)
        return a->pairs > 0;
    if (clocks_agree(a) && clocks_agree(b))
        return a->spread_ns + ABS(a->offset_ns) / 2 < b->spread_ns + ABS(b->offset_ns) / 2;
    if (a->pairs < 3)
        return clocks_agree(a);
    if (clocks_agree(a))
        return a->spread_ns / 8 <= b->spread_ns + ORR_PROMPT_NS;
    return clocks_agree(b) ? a->spread_ns + ORR_PROMPT_NS < b->spread_ns / 8
                           : a->spread_ns < b->spread_ns / 2;
}

static Alignment align(const OrrInference *inference, const Part *reference, const Part *part)
{
    Alignment best = try_alignment(inference, reference, part, 0);
    for (int64_t i = 2; i <= 2 * (int64_t)MOST_SKIPPED + 1; i++) {
        Alignment other = try_alignment(inference, reference, part, i % 2 ? -i / 2 : i / 2);
        if (is_better(&other, &best))
            best = other;
    }
    return best;
}

static void offset_clock(OrrInference *inference, const Part *part, const Alignment *alignment)
{
    OrrTime size_ns = ABS(alignment->offset_ns);
    bool steady =
        alignment->pairs >= 4 && size_ns > LEAST_OFFSET_NS && size_ns / 8 > alignment->spread_ns;
    if (clocks_agree(alignment) && !steady)
        return;
    OrrTime *shift_ns = shift_of(inference, part->process);
    *shift_ns = orr_time_add(*shift_ns, alignment->offset_ns);
    orr_dag_diagnose(inference->dag, ORR_DIAGNOSTIC_RANK_CLOCK, 1,
                     "the clock of rank %d is put %s by %s, so that its collectives end with "
                     "the other ranks'",
                     orr_processes(inference->workload)[part->process].rank,
                     alignment->offset_ns > 0 ? "forward" : "back", orr_duration(size_ns).text);
}

/* Matches one series. `in_step` marks the processes whose clocks have been compared. */
static void match_series(OrrInference *inference, const Part *parts, size_t count, bool *in_step)
{
    const Part *reference = parts;
    for (const Part *part = parts; part < parts + count; part++)
        if (in_step[part->process] != in_step[reference->process] ? in_step[part->process]
                                                                  : part->count > reference->count)
            reference = part;
    in_step[reference->process] = true;

    OrrDag *dag = inference->dag;
    for (const Part *part = parts; part < parts + count; part++) {
        Alignment alignment =
            part == reference ? (Alignment){0} : align(inference, reference, part);
        if (!alignment.pairs)
            continue;
        if (!in_step[part->process])
            offset_clock(inference, part, &alignment);
        in_step[part->process] = true;

        for (int64_t i = MAX(0, -alignment.skipped);
             i < MIN(part->count, reference->count - alignment.skipped); i++) {
            OrrId counterpart = reference->keys[i + alignment.skipped].id;
            if (!could_match(inference->workload, counterpart, part->keys[i].id))
                continue;
            OrrId *meeting = &orr_dag_command(dag, counterpart)->meeting;
            if (!*meeting) {
                *meeting = dag->meetings->len;
                g_array_append_vals(dag->meetings, &(uint32_t){0}, 1);
            }
            orr_dag_command(dag, part->keys[i].id)->meeting = *meeting;
        }
    }
}

/* Every collective, by series, then by process, then by launch. */
static GArray *list_collectives(const OrrWorkload *workload)
{
    GArray *keys = g_array_new(FALSE, FALSE, sizeof(OrrSortKey));
    for (OrrId id = 1; id <= orr_workload_count(workload, ORR_TABLE_COMMAND); id++) {
        const OrrCommand *command = &orr_commands(workload)[id];
        int64_t process = orr_stream_process(workload, command->stream);
        if (command->kind == ORR_COMMAND_COLLECTIVE && command->recorded.start_ns != ORR_NULL)
            g_array_append_vals(
                keys, &(OrrSortKey){series_of(workload, id), process << 32 | command->call, id}, 1);
    }
    orr_sort_keys((void *)keys->data, keys->len);
    return keys;
}

void orr_infer_match_collectives(OrrInference *inference)
{
    const OrrWorkload *workload = inference->workload;
    OrrId process_count = orr_workload_count(workload, ORR_TABLE_PROCESS);
    if (process_count < 2)
        return;
    g_autoptr(GArray) list = list_collectives(workload);
    const OrrSortKey *keys = (void *)list->data;

    /* The longest series goes first, as it says most about the clocks. */
    g_autofree OrrSortKey *series = g_new(OrrSortKey, list->len);
    size_t series_count = 0;
    for (guint i = 0; i < list->len; i++) {
        if (i == 0 || keys[i].major != keys[i - 1].major)
            series[series_count++] = (OrrSortKey){.id = i};
        series[series_count - 1].major--;
    }
    orr_sort_keys(series, series_count);

    g_autofree bool *in_step = g_new0(bool, process_count + 1);
    g_autofree Part *parts = g_new(Part, process_count);
    for (size_t i = 0; i < series_count; i++) {
        const OrrSortKey *first = &keys[series[i].id];
        size_t count = 0;
        for (const OrrSortKey *key = first; key < first - series[i].major; key++) {
            OrrId process = (OrrId)(key->minor >> 32);
            if (count == 0 || parts[count - 1].process != process)
                parts[count++] = (Part){key, 0, process};
            parts[count - 1].count++;
        }
        /* Among more than two ranks, nothing says who sends to whom. */
        if (count == 2 ||
            (count > 2 && !is_point_to_point(workload, facts_of(workload, first->id))))
            match_series(inference, parts, count, in_step);
    }
}

void orr_infer_meetings(OrrInference *inference)
{
    OrrDag *dag = inference->dag;
    inference->meetings_ns = g_new0(OrrTime, dag->meetings->len);
    bool inferred = !inference->workload->source.simulated;
    int64_t unmatched = 0;
    for (OrrId id = 1; id < dag->commands->len; id++) {
        const OrrDagCommand *command = orr_dag_command(dag, id);
        OrrTime *met_ns = &inference->meetings_ns[command->meeting];
        *met_ns = MAX(*met_ns, command->recorded.start_ns);
        unmatched += !command->meeting &&
                     orr_commands(inference->workload)[id].kind == ORR_COMMAND_COLLECTIVE;
    }
    if (orr_workload_count(inference->workload, ORR_TABLE_PROCESS) > 1)
        orr_dag_diagnose(dag, ORR_DIAGNOSTIC_UNMATCHED_COLLECTIVE, unmatched,
                         "a collective has no counterpart on another rank, so it keeps its "
                         "recorded time");

    for (OrrId id = 1; id < dag->commands->len; id++) {
        OrrDagCommand *command = orr_dag_command(dag, id);
        OrrPoint meeting = orr_point(ORR_POINT_MEETING, command->meeting);
        if (!command->meeting)
            continue;
        /* This edge cannot be left out; it closes no cycle if the next one takes time. */
        orr_dag_add_edge(dag, (OrrEdge){.from = orr_point(ORR_POINT_COMMAND_START, id),
                                        .to = meeting,
                                        .cause = ORR_CAUSE_COLLECTIVE,
                                        .inferred = inferred});
        /* One that ended before the last rank came, as a broadcast's root may, waited for none. */
        if (orr_infer_edge(inference, meeting, orr_point(ORR_POINT_COMMAND_END, id),
                           ORR_CAUSE_COLLECTIVE, inferred))
            command->duration_ns = command->recorded.end_ns - orr_infer_time(inference, meeting);
    }
}
