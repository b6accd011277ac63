/* One report for each pair of commands, with the first bytes that they share. */
#include "sim/core/races.h"

#include <inttypes.h>

/* An earlier touch, and the operand that conflicts with it. */
typedef struct {
    OrrTouch earlier;
    const OrrOperand *operand;
    guint serial;
} Race;

static int compare_races(const void *a, const void *b)
{
    const Race *left = a;
    const Race *right = b;
    if (left->earlier.by.command != right->earlier.by.command)
        return left->earlier.by.command < right->earlier.by.command ? -1 : 1;
    return (left->serial > right->serial) - (left->serial < right->serial);
}

static void describe(const OrrJob *job, const Race *race)
{
    OrrMachine *machine = job->flight->machine;
    const OrrNames *names = machine->journal.names;
    const OrrTouch *earlier = &race->earlier;
    const OrrOperand *operand = race->operand;
    OrrTitle there = orr_line_title(machine->lines->pdata[earlier->stream]);
    OrrTitle here = orr_line_title(job->flight->mark->line);
    g_autofree char *remedy = earlier->by.fence ? g_strdup_printf("make %s wait for fence %u",
                                                                  here.text, earlier->by.fence)
                                                : g_strdup_printf("synchronize %s", there.text);
    orr_journal_list_hazard(
        &machine->journal, ORR_HAZARD_RACE,
        "%s on %s %s, and %s on %s %s, bytes [%" PRIu64 ", %" PRIu64
        ") of %s with nothing to order them; %s first",
        orr_title("command", earlier->by.command, orr_names_text(names, earlier->by.name)).text,
        there.text, earlier->writes ? "writes" : "reads",
        orr_title("command", job->id, orr_names_text(names, job->command->name)).text, here.text,
        operand->writes ? "writes" : "reads", MAX(earlier->start, operand->offset),
        MIN(earlier->end, operand->offset + operand->bytes), orr_buffer_title(operand->buffer).text,
        remedy);
}

static void report(const OrrJob *job, GArray *races)
{
    g_array_sort(races, compare_races);
    OrrId last = 0;
    for (guint i = 0; i < races->len; i++) {
        const Race *race = &g_array_index(races, Race, i);
        if (race->earlier.by.command != last &&
            orr_journal_count_hazard(&job->flight->machine->journal, ORR_HAZARD_RACE))
            describe(job, race);
        last = race->earlier.by.command;
    }
}

/* Moves the touches in `found` to `*races`, which is made if need be. */
static void keep(GArray *found, const OrrOperand *operand, GArray **races)
{
    if (!*races)
        *races = g_array_new(FALSE, FALSE, sizeof(Race));
    for (guint i = 0; i < found->len; i++) {
        Race race = {g_array_index(found, OrrTouch, i), operand, (*races)->len};
        g_array_append_val(*races, race);
    }
    g_array_set_size(found, 0);
}

static void check_job(const OrrJob *job)
{
    OrrMachine *machine = job->flight->machine;
    const OrrMark *mark = job->flight->mark;
    OrrKnown known = {(const OrrId *)(void *)machine->host_knowledge->data, mark->knowledge};
    OrrTouch touch = {.by = {job->id, job->command->name, mark->fence},
                      .stream = mark->line->number};
    g_autoptr(GArray) races = NULL;
    size_t count = 0;
    OrrEncoded *const *parts = orr_encoded_parts(&job->command, &count);
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < parts[i]->operand_count; k++) {
            const OrrOperand *operand = &parts[i]->operands[k];
            touch.writes = operand->writes;
            touch.start = operand->offset;
            touch.end = operand->offset + operand->bytes;
            if (operand->bytes)
                orr_touches_add(&operand->buffer->use->touches, &touch, known, machine->races);
            if (machine->races->len)
                keep(machine->races, operand, &races);
        }
    }
    if (races)
        report(job, races);
}

void orr_races_check(OrrFlight *flight)
{
    OrrLine *line = flight->mark->line;
    for (guint i = 0; flight->awaited && i < flight->awaited->len; i++) {
        const OrrMark *mark = flight->awaited->pdata[i];
        orr_knowledge_learn(&line->knowledge, mark->line->number, mark->command, mark->knowledge);
    }
    flight->mark->knowledge = orr_knowledge_ref(line->knowledge);
    for (size_t i = 0; i < flight->job_count; i++)
        check_job(&flight->jobs[i]);
}

void orr_races_tell_host(OrrMachine *machine, const OrrMark *mark)
{
    OrrId *host = (OrrId *)(void *)machine->host_knowledge->data;
    host[mark->line->number] = MAX(host[mark->line->number], mark->command);
    orr_knowledge_tell_host(mark->knowledge, host);
}
