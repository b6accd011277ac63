/* Lists and counters spare each launch from looking at streams that lie idle. */
#include "sim/core/stream.h"

void orr_stream_order_visit(const OrrStreamOrder *stream, OrrOrderVisitor visit, void *data)
{
    const OrrDeviceOrder *device = stream->device;
    if (stream->tail)
        visit(stream->tail, ORR_CAUSE_STREAM_ORDER, data);
    if (stream->kind == ORR_STREAM_BLOCKING && stream->legacy_turns_seen < device->legacy_turns)
        visit(device->legacy->tail, ORR_CAUSE_STREAM_WAIT, data);
    if (stream->kind == ORR_STREAM_LEGACY)
        for (const OrrStreamOrder *other = device->busy; other; other = other->next_busy)
            visit(other->tail, ORR_CAUSE_STREAM_WAIT, data);
}

void orr_stream_order_append(OrrStreamOrder *stream, void *work)
{
    OrrDeviceOrder *device = stream->device;
    stream->tail = work;
    if (stream->kind == ORR_STREAM_LEGACY) {
        device->legacy = stream;
        device->legacy_turns++;
        for (; device->busy; device->busy = device->busy->next_busy)
            device->busy->is_busy = false;
    } else if (stream->kind == ORR_STREAM_BLOCKING && !stream->is_busy) {
        stream->legacy_turns_seen = device->legacy_turns;
        stream->is_busy = true;
        stream->next_busy = device->busy;
        device->busy = stream;
    }
}

void *orr_launch_queue_add(OrrLaunchQueue *queue, int64_t depth, void *launch)
{
    if (!queue->ring)
        queue->ring = g_ptr_array_new();
    uint64_t place = queue->count++ % (uint64_t)depth;
    if (place == queue->ring->len)
        g_ptr_array_add(queue->ring, NULL);
    void *oldest = queue->ring->pdata[place];
    queue->ring->pdata[place] = launch;
    return oldest;
}

void orr_launch_queue_clear(OrrLaunchQueue *queue, GDestroyNotify forget)
{
    if (queue->ring) {
        g_ptr_array_set_free_func(queue->ring, forget);
        g_ptr_array_unref(queue->ring);
    }
    *queue = (OrrLaunchQueue){0};
}
