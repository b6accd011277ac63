/* Writes down each rank's kernels and exchanges, and then runs each rank until it has to wait. */
#include "tests/support/cluster.h"

#include "tests/support/test.h"

enum {
    STREAM = 7,
    LAYER_NS = 500000,
    SMALL_NS = 50000,
    GRADIENTS_NS = 700000,
};

typedef struct {
    int64_t transfer_ns;
    int64_t met_ns;
    int absent;
    int number;
} Exchange;

/* Ranks at equal distances. */
typedef struct {
    int first;
    int stride;
    int size;
} Group;

/* A kernel: a layer, or a part in one or two exchanges. */
typedef struct {
    int64_t ns;
    Exchange *exchanges[2];
    const char *operation;
    Group group;
    int peer;
} Step;

typedef struct {
    TestProgram *program;
    GArray *steps;
    guint done;
    int64_t arrived_ns; /* at its current exchange; 0 if it has yet to */
    int collectives;
    int sequences[3];
    GRand *random;
} Rank;

typedef struct {
    TestCluster is;
    Rank ranks[TEST_MOST_RANKS];
    GHashTable *exchanges;
    GRand *random;
    int step;
} Job;

/* The same `name` gives the same exchange throughout a step. Takes `name`. */
static Exchange *exchange(Job *job, char *name, int ranks, int64_t ns)
{
    char *key = g_strdup_printf("%d %s", job->step, name);
    g_free(name);
    Exchange *found = g_hash_table_lookup(job->exchanges, key);
    if (found) {
        g_free(key);
        return found;
    }
    found = g_new(Exchange, 1);
    double noise = 1 + job->is.jitter * g_rand_double_range(job->random, -1, 1);
    *found = (Exchange){(int64_t)((double)ns * noise), 0, ranks,
                        (int)g_hash_table_size(job->exchanges) + 1};
    g_hash_table_insert(job->exchanges, key, found);
    return found;
}

static Group group_of(int rank, int stride, int size)
{
    return (Group){rank - rank / stride % size * stride, stride, size};
}

static void all_reduce(Job *job, int rank, Group group, int which, int64_t ns)
{
    if (group.size == 1)
        return;
    char *name = g_strdup_printf("all %d %d %d", group.first, group.stride, which);
    Step step = {0, {exchange(job, name, group.size, ns)}, "allreduce", group, -1};
    g_array_append_val(job->ranks[rank].steps, step);
}

/* A forward pass has an even number, and a backward pass an odd one. */
static void pass(Job *job, int rank, int number)
{
    for (int layer = 0; layer < 2; layer++) {
        g_array_append_vals(job->ranks[rank].steps, &(Step){.ns = LAYER_NS * (1 + number % 2)}, 1);
        all_reduce(job, rank, group_of(rank, 1, job->is.shards), 2 * number + layer, SMALL_NS);
    }
}

/* With the next stage or the one before, if there is one. `which` tells their exchanges apart. */
static void transfer(Job *job, int rank, int way, const char *operation, int which)
{
    Group group = group_of(rank, job->is.shards, job->is.stages);
    int peer = rank + way * group.stride;
    if (peer < group.first || peer >= group.first + group.size * group.stride)
        return;
    char *name = g_strdup_printf("pair %d %d", MIN(rank, peer), which);
    Step step = {0, {exchange(job, name, 2, SMALL_NS)}, operation, group, peer};
    g_array_append_val(job->ranks[rank].steps, step);
}

static void forward_only(Job *job, int rank)
{
    for (int i = 0; i < job->is.microbatches; i++) {
        transfer(job, rank, -1, "recv", i);
        pass(job, rank, 2 * i);
        transfer(job, rank, 1, "send", i);
    }
}

/* An exchange is known by the forward pass that it carries, or else by the backward one. */
static void one_f_one_b(Job *job, int rank)
{
    int count = job->is.microbatches;
    int warm = MIN(count, job->is.stages - 1 - rank / job->is.shards % job->is.stages);
    for (int i = 0; i < warm; i++) {
        transfer(job, rank, -1, "recv", i);
        pass(job, rank, 2 * i);
        transfer(job, rank, 1, "send", i);
    }
    if (warm < count)
        transfer(job, rank, -1, "recv", warm);
    for (int i = warm; i < count; i++) {
        pass(job, rank, 2 * i);
        transfer(job, rank, 1, "coalesced", i);
        pass(job, rank, 2 * (i - warm) + 1);
        if (i + 1 < count)
            transfer(job, rank, -1, "coalesced", i + 1);
        else
            transfer(job, rank, -1, "send", count + i - warm);
    }
    for (int i = count - warm; i < count; i++) {
        transfer(job, rank, 1, "recv", count + i);
        pass(job, rank, 2 * i + 1);
        transfer(job, rank, -1, "send", count + i);
    }
}

static void interleaved(Job *job, int rank)
{
    Group group = group_of(rank, job->is.shards, job->is.stages);
    int before = rank == group.first ? rank + (group.size - 1) * group.stride : rank - group.stride;
    for (int i = 0; i < job->is.microbatches; i++) {
        pass(job, rank, 2 * i);
        Step step = {0,
                     {exchange(job, g_strdup_printf("ring %d %d", rank, i), 2, SMALL_NS),
                      exchange(job, g_strdup_printf("ring %d %d", before, i), 2, SMALL_NS)},
                     "coalesced",
                     group,
                     -1};
        g_array_append_val(job->ranks[rank].steps, step);
    }
}

static char *arguments_of(Job *job, Rank *rank, const Step *step)
{
    GString *text = g_string_new("");
    g_string_printf(text, ", \"bytes\": %d", step->exchanges[0]->number);
    if (job->is.metadata == TEST_BARE)
        return g_string_free(text, FALSE);
    Group group = step->group;
    g_string_append_printf(text,
                           ", \"Collective name\": \"%s\", \"Process Group Name\": \"%d\", "
                           "\"Group size\": %d, \"Process Group Ranks\": \"[%d",
                           step->operation, group.stride, group.size, group.first);
    for (int i = 1; i < group.size; i++)
        g_string_append_printf(text, ", %d", group.first + i * group.stride);
    g_string_append(text, "]\"");
    int series = g_str_equal(step->operation, "allreduce") ? group.stride > 1 : 2;
    if (job->is.metadata >= TEST_NUMBERED)
        g_string_append_printf(text, ", \"Seq\": %d", ++rank->sequences[series]);
    if (step->peer >= 0 && !g_str_equal(step->operation, "coalesced"))
        g_string_append_printf(
            text, ", \"%s Rank\": %d", g_str_equal(step->operation, "send") ? "Dst" : "Src",
            job->is.metadata == TEST_RELATIVE ? (step->peer - group.first) / group.stride
                                              : step->peer);
    return g_string_free(text, FALSE);
}

/* Returns false if the rank has to wait for another. */
static bool communicate(Job *job, Rank *rank, const Step *step)
{
    bool arrives = !rank->arrived_ns;
    if (arrives)
        rank->arrived_ns = test_arrive(rank->program, STREAM);
    int64_t end_ns = 0;
    int absent = 0;
    for (int i = 0; i < (step->exchanges[1] ? 2 : 1); i++) {
        Exchange *exchange = step->exchanges[i];
        exchange->absent -= arrives;
        exchange->met_ns = MAX(exchange->met_ns, rank->arrived_ns);
        absent += exchange->absent;
        end_ns = MAX(end_ns, exchange->met_ns + exchange->transfer_ns);
    }
    if (job->is.eager && g_str_equal(step->operation, "send"))
        end_ns = rank->arrived_ns + step->exchanges[0]->transfer_ns;
    else if (absent)
        return false;

    end_ns += g_rand_int_range(rank->random, 0, (int)job->is.end_jitter_ns + 1);
    const char *kernel =
        job->is.all_reduce ? job->is.all_reduce : "ncclDevKernel_AllReduce_Sum_f32";
    g_autofree char *arguments = arguments_of(job, rank, step);
    test_leave(rank->program, STREAM,
               g_str_equal(step->operation, "allreduce") ? kernel : "ncclDevKernel_SendRecv",
               end_ns, arguments);
    rank->arrived_ns = 0;
    if (++rank->collectives == job->is.missed[rank - job->ranks])
        test_forget(rank->program);
    return true;
}

static void run_ranks(Job *job, int count)
{
    for (int running = count; running;) {
        running = 0;
        for (Rank *rank = job->ranks; rank < job->ranks + count; rank++) {
            for (; rank->done < rank->steps->len; rank->done++) {
                const Step *step = &g_array_index(rank->steps, Step, rank->done);
                if (step->ns)
                    test_launch(rank->program, STREAM, "layer", step->ns);
                else if (!communicate(job, rank, step))
                    break;
            }
            running += rank->done < rank->steps->len;
        }
    }
}

/* Puts `digits` before each value of a key that begins with `start`. */
static const char *renumber(const char *events, const char *key, const char *start, int digits)
{
    g_auto(GStrv) pieces =
        g_strsplit(events, test_keep(g_strdup_printf("\"%s\": %s", key, start)), 0);
    return test_keep(
        g_strjoinv(test_keep(g_strdup_printf("\"%s\": %d%s", key, digits, start)), pieces));
}

/* Each rank becomes a thread with a device and correlation ids of its own. */
static void write_as_one(const Job *job, int count, const char *path)
{
    g_autoptr(GString) trace = g_string_new("");
    for (int r = 0; r < count; r++) {
        const char *events = renumber(test_events(job->ranks[r].program), "device", "0", 1 + r);
        g_string_append(
            trace, renumber(renumber(events, "tid", "100", 1 + r), "correlation", "", 100 + r));
    }
    test_write(path, test_keep(g_strdup_printf("{\"traceEvents\": [%s]}", trace->str + 1)));
}

static void plan(Job *job, int r)
{
    static void (*const schedules[])(Job *, int) = {forward_only, one_f_one_b, interleaved};
    const TestCluster *is = &job->is;
    Rank *rank = &job->ranks[r];
    int per_replica = is->shards * is->stages;
    rank->steps = g_array_new(FALSE, FALSE, sizeof(Step));
    rank->random = g_rand_new_with_seed(is->seed * 1000 + 500 + (uint32_t)r);
    rank->program = test_program_new((TestProgramOptions){.rank = r,
                                                          .seed = is->seed * 1000 + (uint32_t)r,
                                                          .jitter = is->jitter,
                                                          .kernel = is->kernel[r],
                                                          .clock_ns = is->clock_ns[r]});
    if (is->replicas_apart)
        test_think(rank->program, r / per_replica * 3300000);
    for (job->step = 0; job->step < is->steps; job->step++) {
        schedules[is->schedule](job, r);
        if (!is->replicas_apart)
            all_reduce(job, r, group_of(r, per_replica, is->replicas), -1, GRADIENTS_NS);
    }
}

int64_t test_cluster_run(const TestCluster *cluster, const char *folder)
{
    g_autoptr(GHashTable) exchanges =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GRand) random = g_rand_new_with_seed(cluster->seed);
    Job job = {.is = *cluster, .exchanges = exchanges, .random = random};
    job.is.shards = MAX(1, cluster->shards);
    job.is.stages = MAX(1, cluster->stages);
    job.is.replicas = MAX(1, cluster->replicas);
    job.is.microbatches = MAX(1, cluster->microbatches);
    job.is.steps = cluster->steps ? cluster->steps : 4;
    int count = job.is.shards * job.is.stages * job.is.replicas;
    ck_assert_int_le(count, TEST_MOST_RANKS);
    for (int r = 0; r < count; r++)
        plan(&job, r);
    run_ranks(&job, count);

    if (folder)
        g_mkdir_with_parents(folder, 0700);
    if (folder && cluster->one_process)
        write_as_one(&job, count, test_keep(g_strdup_printf("%s/all.json", folder)));
    int64_t first_ns = INT64_MAX;
    int64_t last_ns = 0;
    for (int r = 0; r < count; r++) {
        Rank *rank = &job.ranks[r];
        int64_t end_ns = test_record(rank->program, STREAM).done_ns;
        bool writes = folder && !cluster->one_process;
        int64_t span_ns = test_program_finish(
            rank->program, writes ? test_keep(g_strdup_printf("%s/%d.json", folder, r)) : NULL);
        first_ns = MIN(first_ns, end_ns - span_ns);
        last_ns = MAX(last_ns, end_ns);
        g_array_unref(rank->steps);
        g_rand_free(rank->random);
    }
    return last_ns - first_ns;
}
