/* The launch queue. A stream holds only so many launches; the next call blocks until the oldest
 * ends. Launches get that edge whether they blocked or not, so the queue fills and drains under a
 * change.
 */
#include "sim/replay/infer/rules.h"

/* CUDA's depth, for recordings that never reach theirs. */
#define USUAL_DEPTH 1024

/* With fewer outstanding than this, a slow launch has some other reason. */
#define LEAST_DEPTH 256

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

static void list_launches(const OrrInference *inference, OrrId stream, GArray *launches)
{
    const OrrDag *dag = inference->dag;
    g_array_set_size(launches, 0);
    guint finished = 0;
    for (OrrId id = g_array_index(dag->first_commands, OrrId, stream); id;
         id = orr_dag_command(dag, id)->next) {
        const OrrDagCommand *command = orr_dag_command(dag, id);
        if (command->call && command->call == orr_dag_command(dag, command->next)->call)
            continue;
        OrrTime returned_ns = orr_infer_call_span(inference, command->call).end_ns;
        while (finished < launches->len &&
               end_ns_of(inference, &g_array_index(launches, Launch, finished)) <= returned_ns)
            finished++;
        g_array_append_vals(launches, &(Launch){command->call, id, finished}, 1);
    }
}

/* Whether the call was under way when the last launch before its return ended. */
static bool saw_room_made(const OrrInference *inference, const Launch *launches, guint index)
{
    const Launch *launch = &launches[index];
    return launch->call && launch->finished > 0 &&
           end_ns_of(inference, &launches[launch->finished - 1]) >
               orr_infer_call_span(inference, launch->call).start_ns;
}

/* The most that were ever outstanding, if launches were held up at about that level. */
static guint find_depth(const OrrInference *inference, const Launch *launches, guint count)
{
    guint most = 0;
    for (guint i = 0; i < count; i++)
        if (launches[i].call)
            most = MAX(most, i + 1 - launches[i].finished);
    guint held = 0;
    for (guint i = 0; i < count; i++)
        held += i + 1 - launches[i].finished >= most - most / 64 &&
                saw_room_made(inference, launches, i) &&
                orr_span_ns(orr_infer_call_span(inference, launches[i].call)) > 2 * ORR_PROMPT_NS;
    return most >= LEAST_DEPTH && held >= 8 ? most : MAX(most, USUAL_DEPTH);
}

/* The launch, counting from 1, whose end the one at `index` has to wait for; or 0. */
static guint makes_room(const OrrInference *inference, const Launch *launches, guint index,
                        guint depth)
{
    /* Events take places too, so a real queue fills at a count that varies a little. */
    bool nearly_full = index + 1 - launches[index].finished >= depth - depth / 8;
    if (nearly_full && saw_room_made(inference, launches, index))
        return launches[index].finished;
    return index >= depth && index % CHECKED_EVERY == 0 ? index - depth + 1 : 0;
}

void orr_infer_launch_queue(OrrInference *inference)
{
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(Launch));
    for (OrrId stream = 1; stream < inference->dag->first_commands->len; stream++) {
        list_launches(inference, stream, list);
        const Launch *launches = (void *)list->data;
        guint depth = find_depth(inference, launches, list->len);
        for (guint i = 0; i < list->len; i++) {
            guint room = makes_room(inference, launches, i, depth);
            if (room && launches[i].call)
                orr_infer_edge(
                    inference, orr_point(ORR_POINT_COMMAND_END, launches[room - 1].last_command),
                    orr_point(ORR_POINT_CALL_END, launches[i].call), ORR_CAUSE_QUEUE_FULL, true);
        }
    }
}
