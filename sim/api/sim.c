/* A simulator's life, its lock and its errors. */
#include "sim/api/sim.h"

#include "sim/api/embed.h"
#include "sim/core/effects.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

static uintptr_t this_thread(void)
{
    return (uintptr_t)pthread_self();
}

static void set_caller(orr_sim *sim, uintptr_t thread)
{
    atomic_store_explicit(&sim->caller, thread, memory_order_relaxed);
}

bool orr_sim_lock(orr_sim *sim)
{
    uintptr_t thread = this_thread();
    if (atomic_load_explicit(&sim->caller, memory_order_relaxed) == thread)
        return false;
    g_mutex_lock(&sim->lock);
    set_caller(sim, thread);
    return true;
}

void orr_sim_unlock(orr_sim *sim, bool locked)
{
    if (!locked)
        return;
    set_caller(sim, 0);
    g_mutex_unlock(&sim->lock);
}

void orr_sim_sleep(orr_sim *sim)
{
    /* Other calls run meanwhile, so this one begins when it wakes. */
    OrrJournal *journal = &sim->machine.journal;
    const char *call = sim->call;
    const OrrUnit *subject = sim->subject;
    const char *name = journal->call_name;
    OrrCallKind kind = journal->call.item.kind;
    orr_journal_end_call(journal, false);
    set_caller(sim, 0);
    g_cond_wait(&sim->hold_changed, &sim->lock);
    set_caller(sim, this_thread());
    sim->call = call;
    sim->subject = subject;
    orr_journal_begin_call(journal, name, kind);
}

static OrrProblem *own_last_error(orr_sim *sim)
{
    void *thread = (void *)this_thread();
    OrrProblem *last = g_hash_table_lookup(sim->last_errors, thread);
    if (!last)
        g_hash_table_insert(sim->last_errors, thread, last = g_new0(OrrProblem, 1));
    return last;
}

bool orr_sim_enter(orr_sim *sim, const char *name, int kind)
{
    if (!sim)
        return false;
    if (!orr_sim_lock(sim)) {
        orr_problem_set(own_last_error(sim), ORR_CONTRACT, 0, 0,
                        "%s() was called from a callback; call it after that has returned", name);
        return false;
    }
    sim->call = name;
    sim->subject = NULL;
    if (sim->shut_down && kind != ORR_CALL_REPORT) {
        orr_sim_leave(sim,
                      ORR_REFUSE(sim->problem, ORR_CONTRACT,
                                 "%s() came after the simulator shut down; create another", name));
        return false;
    }
    if (kind >= 0)
        orr_journal_begin_call(&sim->machine.journal, name, (OrrCallKind)kind);
    return true;
}

static void keep_error(orr_sim *sim)
{
    OrrMachine *machine = &sim->machine;
    orr_error *error = &sim->problem->error;
    if (!error->device && machine->units->len)
        error->device =
            (sim->subject ? sim->subject : orr_machine_unit(machine, 0))->description.id;
    machine->counters[ORR_COUNT_ERRORS]++;
    g_autofree char *text =
        machine->journal.sink ? g_strconcat(sim->call, ": ", error->message, NULL) : NULL;
    orr_journal_note(&machine->journal, machine->journal.call_id, "error",
                     orr_status_words[error->kind], text,
                     error->request ? (int64_t)error->request : ORR_NULL);
    OrrProblem *last = own_last_error(sim);
    orr_problem_clear(last);
    *last = *sim->problem;
    *sim->problem = (OrrProblem){0};
}

orr_status orr_sim_leave(orr_sim *sim, orr_status status)
{
    if (status != ORR_OK)
        keep_error(sim);
    orr_journal_end_call(&sim->machine.journal, status == ORR_OK);
    orr_sim_unlock(sim, true);
    return status;
}

const orr_error *orr_last_error(orr_sim *sim)
{
    static const orr_error none = {sizeof none, ORR_OK, .code = "ok", .message = "no error"};
    static const orr_error no_sim = {sizeof no_sim, ORR_INVALID, .code = "invalid",
                                     .message = "the simulator is NULL; use orr_create() first"};
    if (!sim)
        return &no_sim;
    bool locked = orr_sim_lock(sim);
    const OrrProblem *last = g_hash_table_lookup(sim->last_errors, (void *)this_thread());
    orr_sim_unlock(sim, locked);
    return last ? &last->error : &none;
}

const char *orr_status_name(orr_status status)
{
    return (unsigned)status < ORR_STATUS_COUNT ? orr_status_words[status] : NULL;
}

static orr_status raise_error(orr_sim *sim, const orr_error *error)
{
    ORR_TRY(orr_require_error(error, sim->problem));
    ORR_TRY(orr_require(error->message, "the error's `message`", sim->problem));
    return orr_problem_copy(sim->problem, error);
}

orr_status orr_raise(orr_sim *sim, const orr_error *error)
{
    return ORR_CALL(sim, ORR_CALL_REPORT, raise_error(sim, error));
}

orr_status orr_sim_check_room(orr_sim *sim, uint64_t more)
{
    /* A point of a dependency has room for 29 bits of id; an unrecorded run needs no points. */
    const OrrMachine *machine = &sim->machine;
    const OrrId *counts = machine->journal.counts;
    uint64_t limit = machine->journal.sink ? ORR_MAX_COMMANDS : UINT32_MAX - ORR_MAX_COMMANDS;
    OrrId used = MAX(counts[ORR_TABLE_COMMAND], MAX(machine->buffers.count, machine->fences.count));
    if (used + more <= limit && (!machine->journal.sink || counts[ORR_TABLE_CALL] < 5 * limit))
        return ORR_OK;
    return ORR_REFUSE(sim->problem, ORR_LIMIT,
                      "a run has at most %" PRIu64 " commands, buffers and fences; begin another",
                      limit);
}

orr_status orr_sim_unit(orr_sim *sim, uint32_t device, OrrUnit **out_unit)
{
    if (device >= sim->machine.units->len)
        return ORR_REFUSE(sim->problem, ORR_INVALID,
                          "there is no device %u; add it with orr_device_add()", device);
    sim->subject = *out_unit = orr_machine_unit(&sim->machine, device);
    return ORR_OK;
}

orr_status orr_sim_line(orr_sim *sim, orr_stream stream, OrrLine **out_line)
{
    if (stream.owner && stream.owner != sim->machine.buffers.owner)
        return ORR_REFUSE(sim->problem, ORR_FOREIGN,
                          "stream %" PRIu64 " belongs to another simulator; use it only there",
                          stream.id);
    if (stream.id >= sim->machine.lines->len)
        return ORR_REFUSE(sim->problem, ORR_FREED,
                          "stream %" PRIu64 " does not exist; make one with orr_stream_create()",
                          stream.id);
    *out_line = sim->machine.lines->pdata[stream.id];
    sim->subject = (*out_line)->unit;
    return ORR_OK;
}

orr_status orr_sim_flight(orr_sim *sim, orr_fence fence, orr_status if_gone, OrrFlight **out_flight)
{
    ORR_TRY(orr_handles_find(&sim->machine.fences, fence.id, fence.owner, if_gone, out_flight,
                             sim->problem));
    const OrrLine *line = (*out_flight)->mark->line;
    if (line)
        sim->subject = line->unit;
    return ORR_OK;
}

OrrEncoder orr_sim_encoder(orr_sim *sim, const OrrUnit *unit)
{
    const OrrMachine *machine = &sim->machine;
    return (OrrEncoder){&machine->buffers,      &unit->description, unit->ordinal,
                        machine->journal.names, machine->kernels,   unit->programs};
}

orr_status orr_sim_give(orr_sim *sim, void *out, const void *result, size_t size)
{
    ORR_TRY(orr_require_output(out, size, "the struct for the result", sim->problem));
    memcpy((char *)out + sizeof(size_t), (const char *)result + sizeof(size_t),
           size - sizeof(size_t));
    return ORR_OK;
}

static OrrTime perturb(void *probe, OrrTime ns)
{
    return orr_probe_duration(probe, ns);
}

static void tell_probe(void *probe, const char *kind, const char *message)
{
    orr_probe_hazard(probe, kind, message);
}

/* Its address alone would not do, since a later simulator may get the same. It reaches no result.
 */
static uint64_t new_owner(const orr_sim *sim)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    return ((uintptr_t)sim + ns * UINT64_C(0x9e3779b97f4a7c15)) | UINT64_C(1) << 63;
}

static void start_machine(orr_sim *sim, OrrSink *sink)
{
    OrrMachine *machine = &sim->machine;
    uint64_t owner = new_owner(sim);
    orr_machine_init(machine, sink, sink ? sink->names : sim->own_names, owner);
    orr_handles_init(&sim->views, "view", "closed", owner);
    orr_define_builtin_kernels(machine);
}

static orr_status open_store(orr_sim *sim, const char *database, OrrProblem *problem)
{
    g_autoptr(GError) error = NULL;
    const char *path = g_str_equal(database, ":memory:") ? NULL : database;
    sim->store = orr_store_new(path, ORR_STORE_LIVE, sim->own_names, &error);
    return sim->store ? ORR_OK : ORR_REFUSE(problem, ORR_IO, "%s", error->message);
}

/* The database is opened last, so that bad options leave an earlier one alone. */
static orr_status prepare(orr_sim *sim, const orr_options *options, bool embedded,
                          OrrDescription *description, OrrProblem *problem)
{
    ORR_TRY(orr_require_input(options, sizeof *options, "`options`", problem));
    ORR_TRY(orr_describe_device(options->device, options->settings, description, problem));
    return options->database && !embedded ? open_store(sim, options->database, problem) : ORR_OK;
}

orr_status orr_create_embedded(const orr_options *options, OrrSink *sink, const char *format,
                               orr_sim **out_sim)
{
    if (!out_sim)
        return ORR_INVALID;
    orr_sim *sim = *out_sim = g_new(orr_sim, 1);
    *sim = (orr_sim){
        .problem = &sim->machine.problem,
        .own_names = sink ? NULL : orr_names_new(),
        .format = format,
        .last_errors = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)orr_problem_free),
    };
    g_mutex_init(&sim->lock);
    g_cond_init(&sim->hold_changed);

    const orr_options *chosen = options ? options : &(orr_options){0};
    OrrDescription description;
    orr_description_init(&description);
    OrrProblem problem = {0};
    orr_status status = prepare(sim, chosen, sink != NULL, &description, &problem);
    if (status != ORR_OK) {
        orr_description_clear(&description);
        if (!sim->own_names)
            sim->own_names = orr_names_new();
        start_machine(sim, NULL);
        *own_last_error(sim) = problem;
        sim->shut_down = true;
        return status;
    }

    OrrMachine *machine = &sim->machine;
    start_machine(sim, sim->store ? orr_store_sink(sim->store) : sink);
    orr_machine_add_unit(machine, &description);
    sim->strict = chosen->strict;
    machine->tracks_races = !chosen->ignore_races;
    if ((sim->probe = orr_probe_attach())) {
        machine->perturb = perturb;
        machine->journal.on_hazard = tell_probe;
        machine->data = machine->journal.data = sim->probe;
    }
    return ORR_OK;
}

orr_status orr_create(const orr_options *options, orr_sim **out_sim)
{
    return orr_create_embedded(options, NULL, "library", out_sim);
}

static void judge(orr_sim *sim)
{
    const OrrJournal *journal = &sim->machine.journal;
    const uint64_t *counts = journal->hazards;
    if (sim->strict && journal->first_hazards->len)
        orr_problem_set(&sim->verdict, ORR_HAZARD, 0, 0,
                        "hazards were found (races: %" PRIu64 ", leaks: %" PRIu64
                        ", deadlocks: %" PRIu64 ")%s",
                        counts[ORR_HAZARD_RACE], counts[ORR_HAZARD_LEAK],
                        counts[ORR_HAZARD_DEADLOCK], journal->first_hazards->str);
}

static orr_status shut_down(orr_sim *sim)
{
    OrrMachine *machine = &sim->machine;
    if (!sim->shut_down) {
        sim->shut_down = true;
        orr_sim_close_views(sim);
        orr_machine_finish(machine);
        judge(sim);
        if (orr_sim_finish_record(sim) != ORR_OK)
            orr_problem_copy(&sim->verdict, &sim->problem->error);
        machine->journal.sink = NULL;
        machine->journal.on_hazard = NULL;
        machine->perturb = NULL;
        g_clear_pointer(&sim->probe, orr_probe_detach);
        g_cond_broadcast(&sim->hold_changed);
    }
    return sim->verdict.error.kind ? orr_problem_copy(sim->problem, &sim->verdict.error) : ORR_OK;
}

orr_status orr_shutdown(orr_sim *sim)
{
    return ORR_CALL(sim, ORR_CALL_REPORT, shut_down(sim));
}

void orr_destroy(orr_sim *sim)
{
    if (!sim || orr_shutdown(sim) == ORR_CONTRACT)
        return;
    orr_machine_clear(&sim->machine);
    orr_handles_clear(&sim->views);
    orr_problem_clear(&sim->verdict);
    g_clear_pointer(&sim->store, orr_store_free);
    orr_names_free(sim->own_names);
    g_hash_table_unref(sim->last_errors);
    g_cond_clear(&sim->hold_changed);
    g_mutex_clear(&sim->lock);
    g_free(sim);
}
