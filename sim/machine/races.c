/* One report for each pair of accesses, with the first bytes that they share. */
#include "sim/machine/races.h"

#include "sim/machine/stream.h"

#include <inttypes.h>

/* In place of a stream's number. */
#define HOST UINT32_MAX

/* An earlier access, cut down to the bytes that a later one shares with it. */
typedef struct {
    OrrAccess earlier;
    const OrrBuffer *buffer;
    bool later_writes;
    guint serial;
} Race;

/* One later access, by a command or by the host, and the races found for it. */
typedef struct {
    OrrMachine *machine;
    OrrKnown known;
    OrrAccess access; /* the part being looked at; if the host's, `by.command` is its view */
    GArray *races;    /* made on demand */
} Check;

static OrrId *host_clock(const OrrMachine *machine)
{
    return (OrrId *)(void *)machine->host_clock->data;
}

static int compare_races(const void *a, const void *b)
{
    const Race *left = a;
    const Race *right = b;
    if (left->earlier.by.command != right->earlier.by.command)
        return left->earlier.by.command < right->earlier.by.command ? -1 : 1;
    return (left->serial > right->serial) - (left->serial < right->serial);
}

static OrrTitle stream_title(const OrrMachine *machine, const OrrAccess *access)
{
    return orr_live_stream_title(machine->streams->pdata[access->stream]);
}

static char *actor_of(const OrrMachine *machine, const OrrAccess *access)
{
    if (access->stream == HOST)
        return g_strdup_printf("the host, through view %u,", access->by.command);
    const char *name = orr_names_text(machine->journal.names, access->by.name);
    return g_strdup_printf("%s on %s", orr_title("command", access->by.command, name).text,
                           stream_title(machine, access).text);
}

static char *remedy_for(const Check *check, const OrrAccess *earlier)
{
    if (!earlier->by.fence)
        return g_strdup_printf("synchronize %s", stream_title(check->machine, earlier).text);
    if (check->access.stream == HOST)
        return g_strdup_printf("wait for fence %u", earlier->by.fence);
    return g_strdup_printf("make %s wait for fence %u",
                           stream_title(check->machine, &check->access).text, earlier->by.fence);
}

static void describe(const Check *check, const Race *race)
{
    const OrrAccess *earlier = &race->earlier;
    g_autofree char *first = actor_of(check->machine, earlier);
    g_autofree char *second = actor_of(check->machine, &check->access);
    g_autofree char *remedy = remedy_for(check, earlier);
    orr_journal_list_hazard(&check->machine->journal, ORR_DIAGNOSTIC_RACE,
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

/* Looks for what races with `access->access`, on a buffer that some command has used. */
static void search(Check *check, const OrrBuffer *buffer)
{
    GArray *found = check->machine->races;
    const OrrAccess *access = &check->access;
    orr_accesses_search(&buffer->use->accesses, access, check->known, found);
    if (!found->len)
        return;
    if (!check->races)
        check->races = g_array_new(FALSE, FALSE, sizeof(Race));
    for (guint i = 0; i < found->len; i++) {
        Race race = {g_array_index(found, OrrAccess, i), buffer, access->writes, check->races->len};
        race.earlier.start = MAX(race.earlier.start, access->start);
        race.earlier.end = MIN(race.earlier.end, access->end);
        g_array_append_val(check->races, race);
    }
    g_array_set_size(found, 0);
}

static void report(Check *check)
{
    g_autoptr(GArray) races = g_steal_pointer(&check->races);
    if (!races)
        return;
    keep_firsts(races);
    for (guint i = 0; i < races->len; i++)
        if (orr_journal_count_hazard(&check->machine->journal, ORR_DIAGNOSTIC_RACE))
            describe(check, &g_array_index(races, Race, i));
}

static void check_piece(const OrrPiece *piece)
{
    OrrMachine *machine = piece->flight->machine;
    const OrrMark *mark = piece->flight->mark;
    Check check = {.machine = machine,
                   .known = {host_clock(machine), mark->vector_clock},
                   .access = {.by = {piece->id, piece->command->name, mark->fence},
                              .stream = mark->stream->number}};
    size_t count = 0;
    OrrEncoded *const *parts = orr_encoded_parts(&piece->command, &count);
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < parts[i]->operand_count; k++) {
            const OrrOperand *operand = &parts[i]->operands[k];
            if (!operand->bytes)
                continue;
            check.access.writes = operand->writes;
            check.access.start = operand->offset;
            check.access.end = operand->offset + operand->bytes;
            search(&check, operand->buffer);
            orr_accesses_add(&operand->buffer->use->accesses, &check.access, check.known.host);
        }
    }
    report(&check);
}

void orr_races_check(OrrFlight *flight)
{
    OrrLiveStream *stream = flight->mark->stream;
    for (guint i = 0; flight->awaited && i < flight->awaited->len; i++) {
        const OrrMark *mark = flight->awaited->pdata[i];
        orr_vector_clock_join(&stream->vector_clock, mark->stream->number, mark->command,
                              mark->vector_clock);
    }
    flight->mark->vector_clock = orr_vector_clock_ref(stream->vector_clock);
    for (size_t i = 0; i < flight->piece_count; i++)
        check_piece(&flight->pieces[i]);
}

/* Nothing need remember this access: whatever is submitted later comes after it. */
void orr_races_check_view(OrrMachine *machine, OrrId id, const OrrLayout *layout, bool writes)
{
    const OrrBuffer *buffer = layout->span.buffer;
    if (!machine->tracks_races || !buffer->use)
        return;
    Check check = {.machine = machine,
                   .known.host = host_clock(machine),
                   .access = {.by.command = id, .stream = HOST, .writes = writes}};
    guint tidy_length = 0;
    ORR_EACH_PLACE (place, layout) {
        check.access.start = layout->span.offset + place.at;
        check.access.end = check.access.start + place.bytes;
        search(&check, buffer);
        /* Every element may race with the same few commands. */
        if (check.races && check.races->len > 2 * tidy_length) {
            keep_firsts(check.races);
            tidy_length = check.races->len;
        }
    }
    report(&check);
}

void orr_races_tell_host(OrrMachine *machine, const OrrMark *mark)
{
    OrrId *host = host_clock(machine);
    host[mark->stream->number] = MAX(host[mark->stream->number], mark->command);
    orr_vector_clock_tell_host(mark->vector_clock, host);
}
