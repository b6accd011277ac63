/* Sorts collectives into series, and matches each series in order. A series is one operation of one
 * process group, or what one rank sends to another within a group. */
#include "sim/replay/infer/ranks/named.h"

#include "sim/replay/infer/ranks/align.h"
#include "sim/replay/infer/ranks/match.h"

#include <string.h>

/* Of a group, as the recording lists them. */
typedef struct {
    GArray *ranks; /* int32_t; empty if the list is missing or cut short */
    GHashTable *set;
    bool relative; /* its peers are named by their place in it */
} Members;

typedef struct {
    OrrDag *dag;
    OrrClocks *clocks;
    GHashTable *members; /* by the name of their list */
    GHashTable *ranks;   /* those that were recorded */
    GArray *keys;        /* by series; then by side or device; then in order */
    bool *settled;       /* by command: its times alone have no more to tell */
} Matcher;

typedef struct {
    const OrrSortKey *keys;
    size_t count;
    OrrEnding ending;
} Series;

/* The low bits of a series' key hold its ending. */
enum {
    ENDING_BITS = 2
};

static const char *operation_of(const OrrDag *dag, OrrId command)
{
    return orr_workload_text(dag->workload, orr_match_facts(dag, command)->operation);
}

static int32_t rank_of(const OrrDag *dag, OrrId command)
{
    return orr_processes(dag->workload)[orr_match_process(dag, command)].rank;
}

/* Peers. */

static void members_free(void *data)
{
    Members *members = data;
    g_array_unref(members->ranks);
    g_hash_table_unref(members->set);
    g_free(members);
}

static Members *members_of(const Matcher *matcher, OrrId command)
{
    OrrName name = orr_match_facts(matcher->dag, command)->ranks;
    Members *members = g_hash_table_lookup(matcher->members, GUINT_TO_POINTER(name));
    if (members)
        return members;
    members = g_new(Members, 1);
    *members =
        (Members){g_array_new(FALSE, FALSE, sizeof(int32_t)), g_hash_table_new(NULL, NULL), false};
    g_hash_table_insert(matcher->members, GUINT_TO_POINTER(name), members);

    const char *text = orr_workload_text(matcher->dag->workload, name);
    for (char *at = strstr(text, "...") ? NULL : (char *)text;
         at && (at = strpbrk(at, "0123456789"));) {
        guint64 number = g_ascii_strtoull(at, &at, 10);
        int32_t rank = (int32_t)MIN(number, INT32_MAX);
        g_array_append_val(members->ranks, rank);
        g_hash_table_add(members->set, GINT_TO_POINTER(rank));
    }
    return members;
}

/* PyTorch names a peer by its global rank. A group in which that cannot be so counts within itself.
 */
static void note_numbering(const Matcher *matcher, OrrId command, int32_t peer)
{
    if (peer == ORR_NULL32)
        return;
    Members *members = members_of(matcher, command);
    members->relative |= (guint)peer < members->ranks->len &&
                         !g_hash_table_contains(members->set, GINT_TO_POINTER(peer));
}

/* The global rank that a command sends to or receives from, or ORR_NULL32. */
static int32_t peer_of(const Matcher *matcher, OrrId command, bool sends)
{
    const OrrCollective *facts = orr_match_facts(matcher->dag, command);
    int32_t peer = sends ? facts->target_rank : facts->source_rank;
    bool names_none = facts->source_rank == ORR_NULL32 && facts->target_rank == ORR_NULL32;
    if (peer == ORR_NULL32 &&
        !(names_none && g_str_equal(operation_of(matcher->dag, command), sends ? "send" : "recv")))
        return ORR_NULL32;
    const Members *members = members_of(matcher, command);
    const int32_t *ranks = (void *)members->ranks->data;
    if (peer == ORR_NULL32)
        return members->ranks->len == 2 ? ranks[ranks[0] == rank_of(matcher->dag, command)] : peer;
    return members->relative && (guint)peer < members->ranks->len ? ranks[peer] : peer;
}

/* Series. */

static void add_key(Matcher *matcher, OrrId command, uint64_t what, OrrEnding ending, OrrId part)
{
    const OrrWorkload *workload = matcher->dag->workload;
    const OrrCollective *facts = orr_match_facts(matcher->dag, command);
    uint64_t hash = orr_hash_mix(orr_hash_mix(what, orr_names_hash(workload->names, facts->group)),
                                 orr_names_hash(workload->names, facts->ranks));
    OrrSortKey key = {(int64_t)(hash >> (ENDING_BITS + 1) << ENDING_BITS | ending),
                      (int64_t)((uint64_t)part << 32 | orr_commands(workload)[command].call),
                      command};
    g_array_append_val(matcher->keys, key);
}

/* Returns whether it has a peer. A kernel that both sends and receives is in two series. */
static bool list_transfer(Matcher *matcher, OrrId command)
{
    int32_t rank = rank_of(matcher->dag, command);
    bool listed = false;
    for (OrrId receives = 0; receives < 2; receives++) {
        int32_t peer = peer_of(matcher, command, !receives);
        if (peer == ORR_NULL32 || peer == rank)
            continue;
        uint64_t route =
            (uint64_t)(uint32_t)(receives ? peer : rank) << 32 | (uint32_t)(receives ? rank : peer);
        add_key(matcher, command, route, ORR_ENDING_SENT, receives);
        /* In a file with one process, ranks are its devices, and a peer's number tells nothing. */
        matcher->settled[command] |= g_hash_table_size(matcher->ranks) > 1 &&
                                     !g_hash_table_contains(matcher->ranks, GINT_TO_POINTER(peer));
        listed = true;
    }
    return listed;
}

static bool has_root(const char *operation)
{
    return strstr(operation, "cast") || g_str_equal(operation, "reduce") ||
           g_str_equal(operation, "gather") || g_str_equal(operation, "scatter");
}

/* A batch of sends and receives names its group, but only some of the group take part. */
static bool involves_its_group(const OrrDag *dag, OrrId command)
{
    const char *operation = operation_of(dag, command);
    const char *name = orr_workload_text(dag->workload, orr_commands(dag->workload)[command].name);
    return !strstr(operation, "send") && !strstr(operation, "recv") &&
           !(g_str_equal(operation, "coalesced") &&
             (strstr(name, "SendRecv") || strstr(name, "Generic")));
}

static void list_command(Matcher *matcher, OrrId command)
{
    const OrrDag *dag = matcher->dag;
    const OrrCollective *facts = orr_match_facts(dag, command);
    if (!orr_commands(dag->workload)[command].collective || list_transfer(matcher, command) ||
        !(facts->group || facts->ranks || facts->sequence != ORR_NULL) ||
        !involves_its_group(dag, command))
        return;
    add_key(matcher, command, orr_names_hash(dag->workload->names, facts->operation),
            has_root(operation_of(dag, command)) ? ORR_ENDING_APART : ORR_ENDING_TOGETHER,
            orr_dag_device(dag, command));
}

/* Matching. */

static GArray *parts_of(Series series)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(OrrPart));
    for (size_t i = 0; i < series.count; i++) {
        if (i == 0 || series.keys[i].minor >> 32 != series.keys[i - 1].minor >> 32)
            g_array_append_vals(parts, &(OrrPart){&series.keys[i], 0}, 1);
        g_array_index(parts, OrrPart, parts->len - 1).count++;
    }
    return parts;
}

/* A replayed graph repeats the numbers that it was captured with, and those tell nothing. */
static bool is_numbered(const OrrDag *dag, OrrPart part)
{
    int64_t last = ORR_NULL;
    for (int64_t i = 0; i < part.count; i++) {
        int64_t sequence = orr_match_facts(dag, part.keys[i].id)->sequence;
        if (sequence == ORR_NULL || sequence < last)
            return false;
        last = sequence;
    }
    return part.count == 1 || last > orr_match_facts(dag, part.keys->id)->sequence;
}

static bool has_two_peers(const OrrDag *dag, OrrId command)
{
    const OrrCollective *facts = orr_match_facts(dag, command);
    return facts->source_rank != ORR_NULL32 && facts->target_rank != ORR_NULL32;
}

static void match_parts(const OrrAlignTask *task)
{
    int64_t skipped = 0;
    if (!orr_align(task, &skipped))
        return;
    for (int64_t i = MAX(0, skipped), j = MAX(0, -skipped);
         task->numbered ? orr_align_next_number(task, &i, &j)
                        : i < task->first.count && j < task->second.count;
         i++, j++) {
        OrrId one = task->first.keys[i].id;
        OrrId other = task->second.keys[j].id;
        if (!task->numbered && !orr_align_allows(task, one, other))
            continue;
        if (task->ending == ORR_ENDING_SENT &&
            (has_two_peers(task->dag, one) || has_two_peers(task->dag, other)))
            orr_match_pair(task->dag, one, other, false);
        else
            orr_match_add(task->dag, one, other, false);
    }
}

/* Each part is held against the longest. */
static void match_group(const Matcher *matcher, Series series, const OrrPart *parts, size_t count)
{
    const OrrPart *longest = parts;
    bool numbered = true;
    for (const OrrPart *part = parts; part < parts + count; part++) {
        longest = part->count > longest->count ? part : longest;
        numbered = numbered && is_numbered(matcher->dag, *part);
    }
    /* Sizes may differ between the ranks of an all-to-all, a gather or a scatter. */
    const char *operation = operation_of(matcher->dag, series.keys->id);
    OrrAlignTask task = {.dag = matcher->dag,
                         .clocks = matcher->clocks,
                         .ending = series.ending,
                         .numbered = numbered,
                         .sized = strstr(operation, "reduce") || strstr(operation, "cast")};
    for (const OrrPart *part = parts; part < parts + count; part++) {
        task.first = *longest;
        task.second = *part;
        if (part != longest)
            match_parts(&task);
    }
}

static void match_series(Matcher *matcher, Series series)
{
    const OrrDag *dag = matcher->dag;
    g_autoptr(GArray) list = parts_of(series);
    const OrrPart *parts = (void *)list->data;
    const OrrCollective *facts = orr_match_facts(dag, series.keys->id);
    if (series.ending == ORR_ENDING_SENT) {
        /* The other side may be there, in a batch that names no peer. */
        if (list->len < 2)
            return;
        /* Each side numbers its own, so only their order is shared. */

        match_parts(&(OrrAlignTask){matcher->dag, matcher->clocks, parts[0], parts[1],
                                    series.ending,
                                    .sized = !has_two_peers(dag, parts[0].keys->id) &&
                                             !has_two_peers(dag, parts[1].keys->id)});
    } else {
        /* Several groups may go by one name. */
        if (facts->group_size > 0 && list->len > (guint)facts->group_size)
            return;
        match_group(matcher, series, parts, list->len);
    }
    for (size_t i = 0; i < series.count; i++)
        matcher->settled[series.keys[i].id] = true;
}

/* Those that say most about the clocks go first: by how their ranks end, and then the longest. */
static void match_each_series(Matcher *matcher)
{
    const OrrSortKey *keys = (void *)matcher->keys->data;
    g_autofree OrrSortKey *order = g_new(OrrSortKey, matcher->keys->len);
    size_t count = 0;
    for (guint i = 0; i < matcher->keys->len; i++) {
        if (i == 0 || keys[i].major != keys[i - 1].major)
            order[count++] = (OrrSortKey){keys[i].major & ((1 << ENDING_BITS) - 1), 0, i};
        order[count - 1].minor--;
    }
    orr_sort_keys(order, count);
    for (size_t i = 0; i < count; i++)
        match_series(matcher, (Series){&keys[order[i].id], (size_t)-order[i].minor,
                                       (OrrEnding)order[i].major});
}

void orr_match_named(OrrDag *dag, OrrClocks *clocks, GArray *commands)
{
    g_autoptr(GHashTable) members = g_hash_table_new_full(NULL, NULL, NULL, members_free);
    g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(OrrSortKey));
    g_autofree bool *settled = g_new0(bool, dag->commands->len);
    Matcher matcher = {dag, clocks, members, ranks, keys, settled};
    for (OrrId id = 1; id <= orr_workload_count(dag->workload, ORR_TABLE_PROCESS); id++)
        g_hash_table_add(ranks, GINT_TO_POINTER(orr_processes(dag->workload)[id].rank));

    OrrId *ids = (void *)commands->data;
    for (guint i = 0; i < commands->len; i++) {
        note_numbering(&matcher, ids[i], orr_match_facts(dag, ids[i])->source_rank);
        note_numbering(&matcher, ids[i], orr_match_facts(dag, ids[i])->target_rank);
    }
    for (guint i = 0; i < commands->len; i++)
        list_command(&matcher, ids[i]);
    orr_sort_keys((void *)keys->data, keys->len);
    match_each_series(&matcher);

    guint left = 0;
    for (guint i = 0; i < commands->len; i++)
        if (!settled[ids[i]])
            ids[left++] = ids[i];
    g_array_set_size(commands, left);
}
