/* One report for each pair of accesses, with the first bytes that they share. */
#include "sim/core/machine/races.h"

#include "sim/core/machine/stream.h"

#include <inttypes.h>

/* In place of a stream's number. */
#define HOST UINT32_MAX

/* An earlier touch, cut down to the bytes that a later one shares with it. */
typedef struct {
    OrrTouch earlier;
    const OrrBuffer *buffer;
    bool later_writes;
    guint serial;
} Race;

/* One later access, by a command or by the host, and the races found for it. */
typedef struct {
    OrrMachine *machine;
    OrrKnown known;
    OrrTouch touch; /* the part being looked at; if the host's, `by.command` is its view */
    GArray *races;  /* made on demand */
} Access;

static OrrId *host_knowledge(const OrrMachine *machine)
{
    return (OrrId *)(void *)machine->host_knowledge->data;
}

static int compare_races(const void *a, const void *b)
{
    const Race *left = a;
    const Race *right = b;
    if (left->earlier.by.command != right->earlier.by.command)
        return left->earlier.by.command < right->earlier.by.command ? -1 : 1;
    return (left->serial > right->serial) - (left->serial < right->serial);
}

static OrrTitle stream_title(const OrrMachine *machine, const OrrTouch *touch)
{
    return orr_live_stream_title(machine->streams->pdata[touch->stream]);
}

static char *actor_of(const OrrMachine *machine, const OrrTouch *touch)
{
    if (touch->stream == HOST)
        return g_strdup_printf("the host, through view %u,", touch->by.command);
    const char *name = orr_names_text(machine->journal.names, touch->by.name);
    return g_strdup_printf("%s on %s", orr_title("command", touch->by.command, name).text,
                           stream_title(machine, touch).text);
}

static char *remedy_for(const Access *access, const OrrTouch *earlier)
{
    if (!earlier->by.fence)
        return g_strdup_printf("synchronize %s", stream_title(access->machine, earlier).text);
    if (access->touch.stream == HOST)
        return g_strdup_printf("wait for fence %u", earlier->by.fence);
    return g_strdup_printf("make %s wait for fence %u",
                           stream_title(access->machine, &access->touch).text, earlier->by.fence);
}

static void describe(const Access *access, const Race *race)
{
    const OrrTouch *earlier = &race->earlier;
    g_autofree char *first = actor_of(access->machine, earlier);
    g_autofree char *second = actor_of(access->machine, &access->touch);
    g_autofree char *remedy = remedy_for(access, earlier);
    orr_journal_list_hazard(&access->machine->journal, ORR_HAZARD_RACE,
                            "%s %s, and %s %s, bytes [%" PRIu64 ", %" PRIu64
                            ") of %s with nothing to order them; %s first",
                            first, earlier->writes ? "writes" : "reads", second,
                            race->later_writes ? "writes" : "reads", earlier->start, earlier->end,
                            orr_buffer_title(race->buffer).text, remedy);
}

/* Keeps, of the races with each earlier command, the one that was found first. */
static void keep_firsts(GArray *races)
{
    g_array_sort(races, compare_races);
    Race *all = (Race *)(void *)races->data;
    guint kept = 0;
    for (guint i = 0; i < races->len; i++) {
        if (kept && all[i].earlier.by.command == all[kept - 1].earlier.by.command)
            continue;
        all[kept] = all[i];
        all[kept].serial = kept;
        kept++;
    }
    g_array_set_size(races, kept);
}

/* Looks for what races with `access->touch`, on a buffer that some command has used. */
static void search(Access *access, const OrrBuffer *buffer)
{
    GArray *found = access->machine->races;
    const OrrTouch *touch = &access->touch;
    orr_touches_search(&buffer->use->touches, touch, access->known, found);
    if (!found->len)
        return;
    if (!access->races)
        access->races = g_array_new(FALSE, FALSE, sizeof(Race));
    for (guint i = 0; i < found->len; i++) {
        Race race = {g_array_index(found, OrrTouch, i), buffer, touch->writes, access->races->len};
        race.earlier.start = MAX(race.earlier.start, touch->start);
        race.earlier.end = MIN(race.earlier.end, touch->end);
        g_array_append_val(access->races, race);
    }
    g_array_set_size(found, 0);
}

static void report(Access *access)
{
    g_autoptr(GArray) races = g_steal_pointer(&access->races);
    if (!races)
        return;
    keep_firsts(races);
    for (guint i = 0; i < races->len; i++)
        if (orr_journal_count_hazard(&access->machine->journal, ORR_HAZARD_RACE))
            describe(access, &g_array_index(races, Race, i));
}

static void check_piece(const OrrPiece *piece)
{
    OrrMachine *machine = piece->flight->machine;
    const OrrMark *mark = piece->flight->mark;
    Access access = {.machine = machine,
                     .known = {host_knowledge(machine), mark->knowledge},
                     .touch = {.by = {piece->id, piece->command->name, mark->fence},
                               .stream = mark->stream->number}};
    size_t count = 0;
    OrrEncoded *const *parts = orr_encoded_parts(&piece->command, &count);
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < parts[i]->operand_count; k++) {
            const OrrOperand *operand = &parts[i]->operands[k];
            if (!operand->bytes)
                continue;
            access.touch.writes = operand->writes;
            access.touch.start = operand->offset;
            access.touch.end = operand->offset + operand->bytes;
            search(&access, operand->buffer);
            orr_touches_add(&operand->buffer->use->touches, &access.touch, access.known.host);
        }
    }
    report(&access);
}

void orr_races_check(OrrFlight *flight)
{
    OrrLiveStream *stream = flight->mark->stream;
    for (guint i = 0; flight->awaited && i < flight->awaited->len; i++) {
        const OrrMark *mark = flight->awaited->pdata[i];
        orr_knowledge_learn(&stream->knowledge, mark->stream->number, mark->command,
                            mark->knowledge);
    }
    flight->mark->knowledge = orr_knowledge_ref(stream->knowledge);
    for (size_t i = 0; i < flight->piece_count; i++)
        check_piece(&flight->pieces[i]);
}

/* Nothing need remember this access: whatever is submitted later comes after it. */
void orr_races_check_view(OrrMachine *machine, OrrId id, const OrrLayout *layout, bool writes)
{
    const OrrBuffer *buffer = layout->span.buffer;
    if (!machine->tracks_races || !buffer->use)
        return;
    Access access = {.machine = machine,
                     .known.host = host_knowledge(machine),
                     .touch = {.by.command = id, .stream = HOST, .writes = writes}};
    guint tidy_length = 0;
    ORR_EACH_PLACE (place, layout) {
        access.touch.start = layout->span.offset + place.at;
        access.touch.end = access.touch.start + place.bytes;
        search(&access, buffer);
        /* Every element may race with the same few commands. */
        if (access.races && access.races->len > 2 * tidy_length) {
            keep_firsts(access.races);
            tidy_length = access.races->len;
        }
    }
    report(&access);
}

void orr_races_tell_host(OrrMachine *machine, const OrrMark *mark)
{
    OrrId *host = host_knowledge(machine);
    host[mark->stream->number] = MAX(host[mark->stream->number], mark->command);
    orr_knowledge_tell_host(mark->knowledge, host);
}
