/* Communicators, and their meetings from the first rank's launch to the last one's end. */
#include "sim/machine/collectives.h"

#include "sim/core/meeting.h"
#include "sim/machine/fence.h"

#include <inttypes.h>

typedef struct {
    OrrName name;
    uint32_t ranks;
    uint64_t *launched; /* by rank */
    GList **latest;     /* by rank: its last meeting in `meetings`; NULL once that has ended */
    GQueue meetings;    /* that have not ended on every rank, oldest first */
} Communicator;

typedef struct OrrLiveMeeting {
    OrrMeeting core;
    OrrMoment met;
    Communicator *communicator;
    uint64_t number; /* in its communicator, from 0 */
    OrrName name;    /* of the first rank's launch */
    OrrId id;        /* among the rows, once all have met */
    uint32_t started;
    uint32_t ended;
    bool called_off;
    GList link; /* in `begun` */
} Meeting;

typedef struct OrrCollectives {
    GHashTable *communicators; /* a set */
    GQueue begun;              /* meetings that have started on some rank, and ended on none */
} Collectives;

static guint hash_communicator(const void *key)
{
    const Communicator *communicator = key;
    return (guint)orr_hash_mix(communicator->name, communicator->ranks);
}

static gboolean same_communicator(const void *a, const void *b)
{
    const Communicator *left = a;
    const Communicator *right = b;
    return left->name == right->name && left->ranks == right->ranks;
}

static void free_communicator(void *communicator)
{
    g_free(((Communicator *)communicator)->launched);
    g_free(((Communicator *)communicator)->latest);
    g_queue_clear_full(&((Communicator *)communicator)->meetings, g_free);
    g_free(communicator);
}

void orr_collectives_clear(OrrMachine *machine)
{
    if (machine->collectives)
        g_hash_table_unref(machine->collectives->communicators);
    g_clear_pointer(&machine->collectives, g_free);
}

static Communicator *communicator_of(OrrMachine *machine, const OrrMembership *member)
{
    if (!machine->collectives) {
        machine->collectives = g_new0(Collectives, 1);
        machine->collectives->communicators =
            g_hash_table_new_full(hash_communicator, same_communicator, free_communicator, NULL);
    }
    GHashTable *known = machine->collectives->communicators;
    Communicator *communicator = g_hash_table_lookup(
        known, &(Communicator){.name = member->communicator, .ranks = member->ranks});
    if (communicator)
        return communicator;
    communicator = g_new(Communicator, 1);
    *communicator =
        (Communicator){member->communicator, member->ranks, g_new0(uint64_t, member->ranks),
                       g_new0(GList *, member->ranks), G_QUEUE_INIT};
    g_hash_table_add(known, communicator);
    return communicator;
}

static void fail(const OrrPiece *piece, orr_status kind, const char *why)
{
    const OrrNames *names = piece->flight->machine->journal.names;
    g_autofree char *message =
        g_strdup_printf("collective '%s', number %" PRIu64
                        " of rank %u on '%s', %s; launch the same collectives on "
                        "every rank, in the same order",
                        orr_names_text(names, piece->command->name), piece->meeting->number,
                        piece->command->collective.rank,
                        orr_names_text(names, piece->meeting->communicator->name), why);
    orr_flight_fail(piece->flight, &(orr_error){.kind = kind, .message = message});
}

void orr_collective_join(OrrPiece *piece)
{
    OrrMachine *machine = piece->flight->machine;
    const OrrMembership *member = &piece->command->collective;
    Communicator *communicator = communicator_of(machine, member);
    uint64_t number = communicator->launched[member->rank]++;
    GList **latest = &communicator->latest[member->rank];
    *latest = *latest ? (*latest)->next : communicator->meetings.head;
    if (!*latest) {
        Meeting *meeting = g_new(Meeting, 1);
        *meeting = (Meeting){.met = ORR_MOMENT_INIT,
                             .communicator = communicator,
                             .number = number,
                             .name = piece->command->name};
        orr_meeting_open(&meeting->core, &machine->runtime, &meeting->met, member->ranks);
        g_queue_push_tail(&communicator->meetings, meeting);
        *latest = communicator->meetings.tail;
    }
    piece->meeting = (*latest)->data;
    orr_meeting_expect(&piece->meeting->core, &piece->start, ORR_CAUSE_COLLECTIVE);
    if (piece->command->name != piece->meeting->name)
        fail(piece, ORR_CONTRACT, "meets another rank's of another name");
}

void orr_collective_attend(const OrrPiece *piece, OrrTask *task)
{
    Meeting *meeting = piece->meeting;
    if (meeting->started++ == 0) {
        meeting->link.data = meeting;
        g_queue_push_tail_link(&piece->flight->machine->collectives->begun, &meeting->link);
    }
    orr_meeting_attend(&meeting->core, task, ORR_CAUSE_COLLECTIVE);
}

void orr_collective_describe(const OrrPiece *piece, OrrCommandRow *row)
{
    OrrMachine *machine = piece->flight->machine;
    OrrJournal *journal = &machine->journal;
    const OrrEncoded *command = piece->command;
    Meeting *meeting = piece->meeting;
    OrrCollective facts = {.elements = ORR_NULL,
                           .sequence = (int64_t)meeting->number,
                           .operation = command->operation ? command->operation : command->name,
                           .group = meeting->communicator->name,
                           .group_size = (int32_t)meeting->communicator->ranks,
                           .source_rank = ORR_NULL32,
                           .target_rank = ORR_NULL32};
    row->item.collective = orr_journal_add(journal, ORR_TABLE_COLLECTIVE, &facts);
    row->item.bytes = command->collective.bytes ? command->collective.bytes : ORR_NULL;
    if (meeting->called_off)
        return;
    if (!meeting->id)
        meeting->id = ++journal->meetings;
    row->meeting = meeting->id;
    row->peer_wait_ns = meeting->met.at_ns - piece->start.at_ns;
    OrrPoint met = orr_point(ORR_POINT_MEETING, meeting->id);
    orr_journal_depend(journal, ORR_CAUSE_COLLECTIVE, orr_point(ORR_POINT_COMMAND_START, piece->id),
                       met, 0);
    orr_journal_depend(journal, ORR_CAUSE_COLLECTIVE, met,
                       orr_point(ORR_POINT_COMMAND_END, piece->id),
                       piece->span.end_ns - meeting->met.at_ns);
}

void orr_collective_leave(OrrPiece *piece)
{
    if (piece->meeting->called_off)
        fail(piece, ORR_DISPATCH, "was not joined by every rank");
    Communicator *communicator = piece->meeting->communicator;
    if (piece->meeting->ended++ == 0)
        g_queue_unlink(&piece->flight->machine->collectives->begun, &piece->meeting->link);
    piece->meeting = NULL;
    GQueue *meetings = &communicator->meetings;
    while (meetings->head && ((Meeting *)meetings->head->data)->ended == communicator->ranks) {
        for (uint32_t rank = 0; rank < communicator->ranks; rank++)
            if (communicator->latest[rank] == meetings->head)
                communicator->latest[rank] = NULL;
        g_free(g_queue_pop_head(meetings));
    }
}

/* With no event left, all that have begun are stuck. */
static Meeting *find_stuck(const OrrMachine *machine)
{
    return machine->collectives ? g_queue_peek_head(&machine->collectives->begun) : NULL;
}

char *orr_collectives_explain(const OrrMachine *machine)
{
    const Meeting *meeting = find_stuck(machine);
    if (!meeting)
        return NULL;
    const OrrNames *names = machine->journal.names;
    return g_strdup_printf("collective '%s', number %" PRIu64 " on '%s', has started on only %u of "
                           "its %u ranks. Launch the same collectives on every rank, in the same "
                           "order",
                           orr_names_text(names, meeting->name), meeting->number,
                           orr_names_text(names, meeting->communicator->name), meeting->started,
                           meeting->communicator->ranks);
}

bool orr_collectives_call_off_one(OrrMachine *machine)
{
    Meeting *meeting = find_stuck(machine);
    if (!meeting)
        return false;
    g_autofree char *why = orr_collectives_explain(machine);
    if (orr_journal_count_hazard(&machine->journal, ORR_DIAGNOSTIC_DEADLOCK))
        orr_journal_list_hazard(&machine->journal, ORR_DIAGNOSTIC_DEADLOCK, "%s", why);
    for (GList *link = meeting->communicator->meetings.head; link; link = link->next) {
        Meeting *other = link->data;
        other->called_off |= other->met.at_ns == ORR_NULL;
        orr_meeting_call_off(&other->core);
    }
    return true;
}
