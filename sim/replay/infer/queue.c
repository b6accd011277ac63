/* The launch queue. A stream holds only so many launches; the next call blocks until the oldest
 * ends. Launches get that edge whether they blocked or not, so the queue fills and drains under a
 * change.
 */
#include "sim/replay/infer/queue.h"

#include "sim/replay/infer/evidence.h"

/* CUDA's depth, for recordings that never reach theirs. */
#define USUAL_DEPTH 1024

/* With fewer outstanding than this, a slow launch has some other reason. Real queues fill
 * at 1,022 to 1,141. */
#define LEAST_DEPTH 256

/* So many slow launches at one level are no coincidence. */
#define LEAST_HELD_LAUNCHES 8

/* Of the launches that found room, only every so many gets an edge. That lets the queue run over
 * by under 1%, and saves nearly a third of all edges. */
#define CHECKED_EVERY 8

/* One call's commands on a stream. A graph takes one place, whatever its size. */
typedef struct {
    OrrId call;
    OrrId last_command;
    guint finished; /* how many launches before it had ended when its call returned */
} Launch;

static OrrTime end_ns_of(const OrrInference *inference, const Launch *launch)
{
    return orr_infer_command_span(inference, launch->last_command).end_ns;
}

static GArray *list_launches(const OrrInference *inference, OrrId stream)
{
    const OrrDag *dag = inference->dag;
    GArray *launches = g_array_new(FALSE, FALSE, sizeof(Launch));
    guint finished = 0;
    for (OrrId id = g_array_index(dag->first_commands, OrrId, stream); id;
         id = orr_dag_command(dag, id)->next) {
        const OrrDagCommand *command = orr_dag_command(dag, id);
        if (!orr_dag_ends_launch(dag, id))
            continue;
        OrrTime returned_ns = orr_infer_call_span(inference, command->call).end_ns;
        while (finished < launches->len &&
               end_ns_of(inference, &g_array_index(launches, Launch, finished)) <= returned_ns)
            finished++;
        g_array_append_vals(launches, &(Launch){command->call, id, finished}, 1);
    }
    return launches;
}

/* Whether the call was under way when the last launch before its return ended. */
static bool saw_room_made(const OrrInference *inference, const Launch *launches, guint index)
{
    const Launch *launch = &launches[index];
    return launch->call && launch->finished > 0 &&
           end_ns_of(inference, &launches[launch->finished - 1]) >
               orr_infer_call_span(inference, launch->call).start_ns;
}

/* What a stream shows of its device's depth. */
typedef struct {
    guint most;  /* launches outstanding at once */
    bool filled; /* launches were held up at about that level */
} Depth;

static void measure_depth(const OrrInference *inference, const GArray *list, Depth *depth)
{
    const Launch *launches = (void *)list->data;
    guint most = 0;
    for (guint i = 0; i < list->len; i++)
        if (launches[i].call)
            most = MAX(most, i + 1 - launches[i].finished);
    guint held = 0;
    for (guint i = 0; most >= LEAST_DEPTH && i < list->len; i++)
        held += i + 1 - launches[i].finished >= most - most / 64 &&
                saw_room_made(inference, launches, i) &&
                orr_span_ns(orr_infer_call_span(inference, launches[i].call)) > 2 * ORR_PROMPT_NS;
    *depth = (Depth){MAX(depth->most, most), depth->filled || held >= LEAST_HELD_LAUNCHES};
}

static void wait_for_room(OrrInference *inference, const GArray *list, guint depth)
{
    Launch *launches = (void *)list->data;
    OrrLaunchQueue queue = {0};
    for (guint i = 0; i < list->len; i++) {
        const Launch *oldest = orr_launch_queue_add(&queue, depth, &launches[i]);
        /* Events take places too, so a real queue fills at a count that varies a little. */
        bool nearly_full = i + 1 - launches[i].finished >= depth - depth / 8;
        if (nearly_full && saw_room_made(inference, launches, i))
            oldest = &launches[launches[i].finished - 1];
        else if (i % CHECKED_EVERY)
            continue;
        if (oldest && launches[i].call)
            orr_infer_edge(inference, orr_point(ORR_POINT_COMMAND_END, oldest->last_command),
                           orr_point(ORR_POINT_CALL_END, launches[i].call), ORR_CAUSE_QUEUE_FULL,
                           ORR_DEDUCED);
    }
    orr_launch_queue_clear(&queue, NULL);
}

void orr_infer_launch_queue(OrrInference *inference)
{
    const OrrDag *dag = inference->dag;
    const OrrStream *streams = orr_streams(inference->workload);
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autofree Depth *depths = g_new0(Depth, dag->costs->len);
    for (OrrId stream = 1; stream < dag->first_commands->len; stream++) {
        g_ptr_array_add(lists, list_launches(inference, stream));
        measure_depth(inference, lists->pdata[stream - 1], &depths[streams[stream].device]);
    }
    for (OrrId device = 1; device < dag->costs->len; device++)
        orr_dag_costs(dag, device)->queue_depth =
            depths[device].filled ? depths[device].most : MAX(depths[device].most, USUAL_DEPTH);
    for (OrrId stream = 1; stream < dag->first_commands->len; stream++)
        wait_for_room(inference, lists->pdata[stream - 1],
                      (guint)orr_dag_costs(dag, streams[stream].device)->queue_depth);
}
