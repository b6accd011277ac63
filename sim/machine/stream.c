/* Streams, and the rows of the commands that end on them. */
#include "sim/machine/stream.h"

#include "sim/machine/mark.h"

OrrLiveStream *orr_live_stream_new(OrrMachine *machine, OrrLiveDevice *device, const char *name,
                                   OrrStreamKind kind)
{
    OrrLiveStream *stream = g_new(OrrLiveStream, 1);
    *stream = (OrrLiveStream){.name = g_strdup(name),
                              .device = device,
                              .order = {.device = &device->order, .kind = kind},
                              .idle_since_ns = ORR_NULL};
    if (kind != ORR_STREAM_DIRECT) {
        stream->number = machine->streams->len;
        g_ptr_array_add(machine->streams, stream);
        g_array_set_size(machine->host_clock, machine->streams->len);
    }
    return stream;
}

void orr_live_stream_discard(OrrLiveStream *stream)
{
    g_clear_pointer(&stream->encoded, g_ptr_array_unref);
    g_clear_pointer(&stream->capture, orr_program_free);
}

void orr_live_stream_free(OrrLiveStream *stream)
{
    if (!stream)
        return;
    orr_live_stream_discard(stream);
    g_clear_pointer(&stream->awaited, g_ptr_array_unref);
    g_queue_clear(&stream->waiting);
    orr_mark_unref(stream->order.tail);
    orr_launch_queue_clear(&stream->launches, (GDestroyNotify)orr_mark_unref);
    orr_vector_clock_unref(stream->vector_clock);
    g_free(stream->name);
    g_free(stream);
}

OrrId orr_live_stream_row(OrrMachine *machine, OrrLiveStream *stream)
{
    if (stream->row)
        return stream->row;
    bool direct = stream->order.kind == ORR_STREAM_DIRECT;
    OrrStream row = {direct ? -1 : (int64_t)stream->number, stream->device->ordinal + 1,
                     orr_journal_name(&machine->journal, stream->name),
                     (uint8_t)stream->order.kind};
    return stream->row = orr_journal_add(&machine->journal, ORR_TABLE_STREAM, &row);
}

OrrTitle orr_live_stream_title(const OrrLiveStream *stream)
{
    return orr_title("stream", stream->number, stream->name);
}

void orr_live_stream_await(OrrLiveStream *stream, OrrMark *mark)
{
    if (!stream->awaited)
        stream->awaited = orr_mark_list_new();
    g_ptr_array_add(stream->awaited, orr_mark_ref(mark));
}

void orr_live_stream_record(OrrMachine *machine, OrrLiveStream *stream, OrrId id,
                            OrrCommandRow *row, const OrrOperand *operands, size_t count)
{
    row->item.recorded = row->span;
    row->item.stream = orr_live_stream_row(machine, stream);
    row->call = row->item.call;
    row->segment = row->item.segment;
    row->host_memory = row->item.host_memory;
    if (!row->meeting)
        row->peer_wait_ns = ORR_NULL;
    row->idle_ns =
        stream->idle_since_ns == ORR_NULL ? ORR_NULL : row->span.start_ns - stream->idle_since_ns;
    stream->idle_since_ns = row->span.end_ns;
    orr_journal_put(&machine->journal, ORR_TABLE_COMMAND, id, row);
    for (size_t i = 0; i < count; i++) {
        const OrrOperand *operand = &operands[i];
        orr_journal_add(&machine->journal, ORR_TABLE_BINDING,
                        &(OrrBinding){operand->no_offset ? ORR_NULL : (int64_t)operand->offset,
                                      (int64_t)operand->bytes, id, operand->buffer->id, (int32_t)i,
                                      operand->reads, operand->writes});
    }
}
