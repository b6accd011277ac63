/* The event queue, a binary heap. */
#include "sim/core/queue.h"

/* The serials from here on are those of orr_queue_schedule_last(). */
#define FIRST_OF_THE_LAST (UINT64_C(1) << 63)

/* Events run in order of time, and at equal times in order of creation. Nothing else may break a
 * tie: this is what makes a run repeatable. */
static bool precedes(const OrrEvent *a, const OrrEvent *b)
{
    return a->at_ns != b->at_ns ? a->at_ns < b->at_ns : a->serial < b->serial;
}

void orr_queue_clear(OrrQueue *queue)
{
    g_free(queue->heap);
    *queue = (OrrQueue){0};
}

static inline void push(OrrQueue *queue, OrrEvent event)
{
    if (queue->length == queue->capacity) {
        queue->capacity = MAX(16, 2 * queue->capacity);
        queue->heap = g_renew(OrrEvent, queue->heap, queue->capacity);
    }
    size_t hole = queue->length++;
    for (; hole > 0 && precedes(&event, &queue->heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
        queue->heap[hole] = queue->heap[(hole - 1) / 2];
    queue->heap[hole] = event;
}

void orr_queue_schedule(OrrQueue *queue, OrrTime at_ns, OrrHandler handler, void *data)
{
    push(queue, (OrrEvent){MAX(at_ns, queue->now_ns), queue->scheduled++, handler, data});
}

void orr_queue_schedule_last(OrrQueue *queue, OrrTime at_ns, OrrHandler handler, void *data)
{
    uint64_t serial = FIRST_OF_THE_LAST | queue->scheduled++;
    push(queue, (OrrEvent){MAX(at_ns, queue->now_ns), serial, handler, data});
}

static OrrEvent pop(OrrQueue *queue)
{
    OrrEvent *heap = queue->heap;
    OrrEvent first = heap[0];
    const OrrEvent *last = &heap[--queue->length];
    size_t hole = 0;
    for (size_t child = 1; child < queue->length; child = 2 * hole + 1) {
        if (child + 1 < queue->length && precedes(&heap[child + 1], &heap[child]))
            child++;
        if (!precedes(&heap[child], last))
            break;
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = *last;
    return first;
}

bool orr_queue_step(OrrQueue *queue)
{
    if (queue->length == 0)
        return false;
    OrrEvent event = pop(queue);
    queue->now_ns = event.at_ns;
    event.handler(event.data);
    return true;
}

void orr_queue_run_until(OrrQueue *queue, OrrTime until_ns)
{
    const OrrEvent end = {.at_ns = until_ns, .serial = FIRST_OF_THE_LAST};
    while (queue->length && precedes(queue->heap, &end))
        orr_queue_step(queue);
    queue->now_ns = MAX(queue->now_ns, until_ns);
}
